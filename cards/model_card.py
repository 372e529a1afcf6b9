"""A run's README.md."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from huggingface_hub import EvalResult, ModelCardData

from morpholens.cards.text import TEMPLATES
from morpholens.core.files import write_text
from morpholens.core.models import DEFAULT_BEAM
from morpholens.core.models.description import Description
from morpholens.core.rows import MAX_LEMMA_LENGTH
from morpholens.dataset_scripts.builtin import family_of
from morpholens.dataset_scripts.corpus import Corpus
from morpholens.dataset_scripts.hub import dataset_type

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
    calibration: str | None = None


def write_model_card(
    folder: Path,
    description: Description,
    corpus: Corpus,
    seeds: list[int],
    results: dict[str, dict[str, Any]],
    remarks: Remarks,
) -> None:
    """`results` holds each split's metrics."""
    name = f"{description.architecture} on {corpus.name}"
    family = family_of(corpus.name) if corpus.origin == "built-in" else None
    inherited_licence = family.licence if family and description.holds_training_words else None
    base = (description.recipe or {}).get("from")
    metadata = ModelCardData(
        base_model=base.partition("@")[0] if base and "/" in base else None,
        model_name=name,
        language=description.language.code,
        license=remarks.licence or inherited_licence,
        library_name="morpholens",
        datasets=[dataset_type(corpus.name)] if corpus.origin == "hub" else None,
        tags=["morphology", "inflection"],
        eval_results=_evaluations(corpus.name, results) or None,
    )
    lemma, features = remarks.example or _example(description, corpus)
    text = TEMPLATES.get_template("model_card.md").render(
        metadata=metadata.to_yaml(),
        name=name,
        base=base,
        model=description,
        corpus=corpus,
        family=family,
        seeds=seeds,
        results=results,
        metrics={key: title for key, title in METRICS.items() if any(key in found for found in results.values())},
        notes=remarks.notes,
        calibration=remarks.calibration,
        findings=remarks.findings,
        lemma=lemma,
        features=features,
        max_length=MAX_LEMMA_LENGTH,
        beam=DEFAULT_BEAM,
    )
    write_text(folder / "README.md", text)


def _evaluations(data: str, results: dict[str, dict[str, Any]]) -> list[EvalResult]:
    return [
        EvalResult(
            task_type="text-generation",
            task_name="Morphological inflection",
            dataset_type=dataset_type(data),
            dataset_name=data,
            dataset_split=split,
            metric_type=metric,
            metric_name=title,
            metric_value=round(float(figures[metric]), 4),
        )
        for split, figures in results.items()
        for metric, title in METRICS.items()
        if metric in figures
    ]


def _example(description: Description, corpus: Corpus) -> tuple[str, str]:
    """A card quotes a lemma only from built-in data: others may be private."""
    train = corpus.split("train")
    lemma, features = train[["lemma", "features"]].iloc[len(train) // 2]
    if corpus.origin != "built-in":
        lemma = corpus.segmenter.join([symbol for symbol in description.symbols if symbol[0].isalpha()][:5]) or "a"
    return lemma, features
