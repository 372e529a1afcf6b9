"""`errors`."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from morpholens.cards.report import Block, Table
from morpholens.cards.text import joined
from morpholens.cards.views import Presentable
from morpholens.core.language import Language
from morpholens.dataset_scripts.corpus import Data, load_corpus
from morpholens.dataset_scripts.reading import ReadOptions, SavedOptions
from morpholens.error_analysis.errors.findings import typical_error
from morpholens.error_analysis.errors.labelled import LabelledErrors
from morpholens.error_analysis.predictions import Predictions
from morpholens.systems.materials import GoldRows
from morpholens.systems.notes import Notes

WORST_GROUPS = 10
NEED_TRAINING_DATA = [
    "seen_in_training",
    "wrong-class and alternation beyond the language's own lists",
    "wrong-cell by analogy",
]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ErrorAnalysis(Presentable):
    """`rows` has every seed's errors, among a `total` of predictions. `untested` is what lacked training data."""

    id, title = "errors", "Errors"
    notes: Notes
    system: str
    total: int
    pooled_seeds: int
    attested_variants: int
    untested: list[str]
    categories: pd.DataFrame
    directions: pd.DataFrame
    confusions: pd.DataFrame
    accuracy: pd.DataFrame
    class_confusions: pd.DataFrame

    def blocks(self) -> list[Block]:
        from morpholens.error_analysis.errors.section import blocks

        return blocks(self)

    def as_json(self) -> dict[str, Any]:
        return self.beside_rows() | {"errors": self.rows}

    def paragraph(self) -> str:
        seeds = f", over {self.pooled_seeds} seeds" if self.pooled_seeds > 1 else ""
        sentences = [f"{len(self.rows):,} errors in {self.total:,} predictions{seeds}."]
        if self.attested_variants:
            sentences.append(f"Another {self.attested_variants:,} differ from their row, but are attested variants.")
        if self.untested:
            sentences.append(f"Without training data, these were not tested: {'; '.join(self.untested)}.")
        return joined(*sentences, str(self.notes))

    def summary(self) -> list[str | Table]:
        categories = self.categories[(self.categories["count"] > 0) | (self.categories["part_of_speech"] == "all")]
        most_errors_first = self.accuracy.sort_values("errors", ascending=False, kind="stable")
        worst = most_errors_first.groupby("by").head(WORST_GROUPS).sort_values("by", kind="stable")
        return [
            self.paragraph(),
            Table(categories, "Categories, which may co-occur. Chance is for random slips in the same places."),
            Table(self.directions, "Directions, each with an example:"),
            Table(self.confusions, "The commonest confusions:"),
            Table(self.class_confusions, "Gold class by predicted class:"),
            Table(worst, "Accuracy where most errors lie (all with --json):"),
        ]


def analyse_errors(predictions: Predictions, paradigms: pd.DataFrame | None = None) -> ErrorAnalysis:
    """Several seeds are analysed one by one, and pooled. `paradigms` adds known forms as evidence."""
    gold = predictions.gold
    labelled = LabelledErrors.of(predictions.stacked(), gold, paradigms)
    categories = labelled.by_category()
    return ErrorAnalysis(
        rows=_with_classes(labelled.errors.reset_index(drop=True), gold),
        notes=predictions.notes,
        system=predictions.name,
        total=len(labelled.rows),
        pooled_seeds=len(predictions.seeds),
        attested_variants=labelled.attested_variants,
        untested=list(NEED_TRAINING_DATA) if gold.training is None else [],
        categories=categories,
        directions=labelled.by_direction(),
        confusions=labelled.confusions(),
        accuracy=labelled.accuracy(),
        class_confusions=labelled.class_confusions(),
        findings=(typical_error(predictions, labelled, categories),),
        spelling=gold.spelling,
    )


def _with_classes(errors: pd.DataFrame, gold: GoldRows) -> pd.DataFrame:
    """`inflection_class` is the traditional one if the language's file has those, and otherwise the scheme's."""
    classify = gold.scheme.classify_rows
    errors = errors.assign(gold_class=classify(errors), predicted_class=classify(errors, "prediction"))
    return errors if gold.language.inflection_classes else errors.assign(inflection_class=errors["gold_class"])


def known_forms(paradigms: Data, language: Language, encoding: str) -> pd.DataFrame:
    return load_corpus(paradigms, ReadOptions(encoding=encoding), SavedOptions(language)).split("all")
