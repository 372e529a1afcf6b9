"""Each system's test accuracy, and whether it depends on having seen a word's relative."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from morpholens.cards.report import Block, Table
from morpholens.cards.views import Presentable
from morpholens.core.symbols import Segmenter
from morpholens.core.uncertainty import share_interval
from morpholens.error_analysis.metrics import summarise
from morpholens.error_analysis.predictions import Predictions
from morpholens.error_analysis.ranking.findings import lead, pretrained, relatives
from morpholens.systems.notes import Notes

MIN_HEAD, MIN_MODIFIER = 4, 3


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Ranking(Presentable):
    """`rows` has a system each, from the best. `tree` is a rule learner's, whose name is `tree_of`."""

    id, title = "systems", "Systems"
    related_share: float
    notes: Notes
    tree: pd.DataFrame | None = None
    tree_of: str | None = None

    def blocks(self) -> list[Block]:
        from morpholens.error_analysis.ranking.section import blocks

        return blocks(self)

    def summary(self) -> list[str | Table]:
        return [Table(self.rows)]


def best_first(predictions: Sequence[Predictions]) -> list[Predictions]:
    return sorted(predictions, key=lambda found: -found.is_right_by_seed.mean())


def rank_systems(predictions: Sequence[Predictions], training: pd.DataFrame) -> Ranking:
    """Of two systems or more, on the same rows."""
    best, *others = ranked = best_first(predictions)
    related = has_relative(best.rows, training, best.gold.scheme.segmenter)
    return Ranking(
        rows=pd.DataFrame([_record(found, related) for found in ranked]),
        notes=best.notes,
        related_share=float(related.mean()),
        findings=(lead(best, others), *pretrained(ranked), *relatives(best, related)),
    )


def _record(predictions: Predictions, related: np.ndarray) -> dict[str, object]:
    """Means over the system's seeds."""
    right = predictions.is_right_by_seed
    record = {
        "system": predictions.name,
        "accuracy": right.mean(),
        "interval": share_interval(predictions.rows["lemma"], right),
    }
    if {"any_variant_correct", "token_count"} & set(predictions.judged):
        seeds = list(map(predictions.of_seed, predictions.seeds)) if len(predictions.seeds) > 1 else [predictions]
        by_seed = pd.DataFrame([summarise(seed.judged) for seed in seeds])
        record |= by_seed.filter(["any_variant_accuracy", "token_accuracy"]).mean().to_dict()
    if related.any() and not related.all():
        record["with_relative_accuracy"] = right[related].mean()
        record["without_relative_accuracy"] = right[~related].mean()
    return record


def has_relative(rows: pd.DataFrame, training: pd.DataFrame, segmenter: Segmenter) -> np.ndarray:
    """Whether each lemma ends in a training lemma with the same features, as a compound ends in its head."""

    def words(table: pd.DataFrame) -> list[tuple[Sequence[str], str]]:
        lemmas = map(segmenter.folded_symbols, table["lemma"].tolist())
        return list(zip(lemmas, table["features"].tolist(), strict=True))

    def ends_in_known(lemma: Sequence[str], cell: str) -> bool:
        return any((lemma[start:], cell) in known for start in range(MIN_MODIFIER, len(lemma) - MIN_HEAD + 1))

    known = set(words(training))
    return np.array([ends_in_known(lemma, cell) for lemma, cell in words(rows)], bool)
