"""A run's README.md."""

from pathlib import Path
from typing import Any

from huggingface_hub import EvalResult, ModelCardData

from morpholens.cards.text import TEMPLATES
from morpholens.dataset_scripts.builtin import family_of
from morpholens.dataset_scripts.corpus import Corpus
from morpholens.dataset_scripts.files import write_text
from morpholens.dataset_scripts.tables import MAX_LEMMA_LENGTH
from morpholens.modeling.description import Description

METRICS = {
    "accuracy": "Whole-word accuracy",
    "last_letter_accuracy": "Last-letter accuracy",
    "class_accuracy": "Class accuracy",
    "edit_distance": "Mean edit distance",
}


def write_model_card(
    folder: Path,
    description: Description,
    corpus: Corpus,
    seeds: list[int],
    results: dict[str, dict[str, Any]],
) -> None:
    """`results` holds each split's metrics. The card quotes a row only from built-in data: others may be private."""
    name, family = (
        f"{description.architecture} on {corpus.name}",
        family_of(corpus.name) if corpus.origin == "built-in" else None,
    )
    evaluations = [
        EvalResult(
            task_type="text-generation",
            task_name="Morphological inflection",
            dataset_type=corpus.name,
            dataset_name=corpus.name,
            dataset_split=split,
            metric_type=metric,
            metric_name=title,
            metric_value=round(float(own[metric]), 4),
        )
        for split, own in results.items()
        for metric, title in METRICS.items()
    ]
    metadata = ModelCardData(
        model_name=name,
        language=description.language,
        library_name="morpholens",
        datasets=[corpus.name] if corpus.origin == "hub" else None,
        tags=["morphology", "inflection"],
        eval_results=evaluations or None,
    )
    train = corpus.split("train")
    example = train.iloc[len(train) // 2]
    text = TEMPLATES.get_template("model_card.md").render(
        metadata=metadata.to_yaml(),
        name=name,
        model=description,
        corpus=corpus,
        family=family,
        seeds=seeds,
        results=results,
        metrics=METRICS,
        lemma=example["lemma"] if family else "".join(s for s in description.symbols if s.isalpha())[:5] or "a",
        features=example["features"],
        max_length=MAX_LEMMA_LENGTH,
    )
    write_text(folder / "README.md", text)
