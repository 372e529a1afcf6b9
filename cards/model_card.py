"""A run's README.md."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from huggingface_hub import EvalResult, ModelCardData

from morpholens.cards.text import TEMPLATES
from morpholens.core.files import write_text
from morpholens.core.models.description import Description
from morpholens.core.rows import MAX_LEMMA_LENGTH
from morpholens.dataset_scripts.builtin import family_of
from morpholens.dataset_scripts.corpus import Corpus

METRICS = {
    "accuracy": "Whole-word accuracy",
    "any_variant_accuracy": "Any-variant accuracy",
    "token_accuracy": "Accuracy by token",
    "last_letter_accuracy": "Last-letter accuracy",
    "class_accuracy": "Class accuracy",
    "edit_distance": "Mean edit distance",
}


@dataclass(frozen=True)
class Remarks:
    """What a card says beyond its run. `notes` are Markdown, and `example` is a lemma with its features."""

    notes: Sequence[str] = ()
    findings: Sequence[str] = ()
    example: tuple[str, str] | None = None
    licence: str | None = None


def write_model_card(
    folder: Path,
    description: Description,
    corpus: Corpus,
    seeds: list[int],
    results: dict[str, dict[str, Any]],
    remarks: Remarks,
) -> None:
    """`results` holds each split's metrics. The card quotes a row only from built-in data: others may be private."""
    name, family = (
        f"{description.architecture} on {corpus.name}",
        family_of(corpus.name) if corpus.origin == "built-in" else None,
    )
    metrics = {key: title for key, title in METRICS.items() if any(key in own for own in results.values())}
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
        for metric, title in metrics.items()
        if metric in own
    ]
    metadata = ModelCardData(
        model_name=name,
        language=description.language.code,
        license=remarks.licence or (family.licence if family and description.holds_training_words else None),
        library_name="morpholens",
        datasets=[corpus.name] if corpus.origin == "hub" else None,
        tags=["morphology", "inflection"],
        eval_results=evaluations or None,
    )
    train = corpus.split("train")
    example = train.iloc[len(train) // 2]
    made_up = corpus.segmenter.join([symbol for symbol in description.symbols if symbol[0].isalpha()][:5]) or "a"
    lemma, features = remarks.example or (example["lemma"] if family else made_up, example["features"])
    text = TEMPLATES.get_template("model_card.md").render(
        metadata=metadata.to_yaml(),
        name=name,
        model=description,
        corpus=corpus,
        family=family,
        seeds=seeds,
        results=results,
        metrics=metrics,
        notes=remarks.notes,
        findings=remarks.findings,
        lemma=lemma,
        features=features,
        max_length=MAX_LEMMA_LENGTH,
    )
    write_text(folder / "README.md", text)
