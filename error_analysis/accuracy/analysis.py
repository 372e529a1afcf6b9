"""`evaluate`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from morpholens.cards.report import Block, Table
from morpholens.cards.text import shown
from morpholens.cards.views import Presentable
from morpholens.core.classes import ClassScheme
from morpholens.core.results import context
from morpholens.core.uncertainty import share_interval
from morpholens.error_analysis.accuracy.findings import weakest_class
from morpholens.error_analysis.metrics import class_f1, groups, summarise
from morpholens.error_analysis.predictions import Predictions
from morpholens.systems.notes import Notes

METRICS = [
    "accuracy", "any_variant_accuracy", "token_accuracy", "last_letter_accuracy", "class_accuracy", "edit_distance",
]  # fmt: skip


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Evaluation(Presentable):
    """`rows` has the metrics of all rows (`by` is "all") and of each group, for each seed and for the whole system.

    The whole system's `seed` is missing. `mean` and `deviation` are over several seeds.
    """

    id, title = "accuracy", "Accuracy"
    system: str
    classes: str
    notes: Notes
    mean: dict[str, Any] | None = None
    deviation: dict[str, float] | None = None
    reliability: pd.DataFrame | None = None
    scheme: ClassScheme = context()
    seed_intervals: pd.Series | None = context(default=None)  # Over lemmas and seeds, by `by` and `group`.

    @property
    def overall(self) -> pd.DataFrame:
        """The whole system first, then each seed."""
        return self.rows[self.rows["by"] == "all"].drop(columns=["by", "group", "f1"], errors="ignore")

    @property
    def groups(self) -> pd.DataFrame:
        """Of the whole system."""
        return self.rows[self.rows["seed"].isna() & (self.rows["by"] != "all")].drop(columns="seed")

    @property
    def means(self) -> pd.DataFrame:
        """All rows and each group, as the mean of the seeds where there are several."""
        if self.seed_intervals is None:
            return self.rows[self.rows["seed"].isna()].drop(columns="seed")
        by_group = (
            self.rows.dropna(subset="seed").drop(columns=["seed", "interval"]).groupby(["by", "group"], sort=False)
        )
        return by_group.mean().astype({"total": int}).assign(interval=self.seed_intervals).reset_index()

    def blocks(self) -> list[Block]:
        from morpholens.error_analysis.accuracy.section import blocks

        return blocks(self)

    def as_json(self) -> dict[str, Any]:
        whole = self.overall.drop(columns="seed").to_dict("records")[0]
        return whole | self.beside_rows() | {"seeds": self.overall.iloc[1:], "groups": self.groups}

    def summary(self) -> list[str | Table]:
        where = f" on {self.notes.data}, {self.notes.split} rows" if self.notes.data else ""
        by_group = [
            Table(part.drop(columns="by").rename(columns={"group": name}), "The ensemble:" if self.mean else "")
            for name, part in self.groups.groupby("by", sort=False)
        ]
        return [self.system + where, *self._overall_summary(), *by_group, str(self.notes)]

    def _overall_summary(self) -> list[str | Table]:
        if not (self.mean and self.deviation):
            return [Table(self.overall.iloc[:1].drop(columns="seed"))]
        return [
            Table(self.overall.assign(seed=["ensemble", *map(str, self.overall["seed"].iloc[1:])])),
            f"Mean of the seeds: {self.mean['accuracy']:.2%} ± {self.deviation['accuracy']:.2%} "
            f"(over lemmas and seeds: {shown(self.mean['interval'], 'interval')})",
        ]


def evaluate_predictions(
    predictions: Predictions, by: Sequence[str] = ("class",), reliability: pd.DataFrame | None = None
) -> Evaluation:
    seeds = predictions.seeds
    by = [name for name in by if not (seeds and name.lower() == "seed")]  # Each seed has its rows in any case.
    whole = _metric_rows(predictions, by)
    records = [{"seed": None} | row for row in whole]
    for seed in seeds:
        of_seed = whole if len(seeds) == 1 else _metric_rows(predictions.of_seed(seed), by)
        records += [{"seed": seed} | row for row in of_seed]
    table = pd.DataFrame(records).astype({"seed": "Int64"})
    mean = deviation = intervals = None
    if len(seeds) > 1:
        intervals = _intervals_over_seeds(predictions, by)
        by_seed = table[table["seed"].notna() & (table["by"] == "all")].filter(METRICS)
        mean, deviation = by_seed.mean().to_dict() | {"interval": intervals["all", "all"]}, by_seed.std().to_dict()
    return Evaluation(
        rows=table,
        system=predictions.name,
        classes=predictions.gold.scheme.name,
        notes=predictions.notes,
        mean=mean,
        deviation=deviation,
        reliability=reliability,
        findings=tuple(weakest_class(predictions)),
        scheme=predictions.gold.scheme,
        seed_intervals=intervals,
        spelling=predictions.gold.spelling,
    )


def _intervals_over_seeds(predictions: Predictions, by: Sequence[str]) -> pd.Series:
    judged, gold = predictions.judged.reset_index(drop=True), predictions.gold
    parts = {("all", "all"): judged}
    for name in by:
        parts |= {(name, key): part for key, part in groups(judged, name, gold.scheme.segmenter, gold.seen)}
    is_right = predictions.is_right_by_seed
    return pd.Series({key: share_interval(part["lemma"], is_right[part.index]) for key, part in parts.items()})


def _metric_rows(predictions: Predictions, by: Sequence[str]) -> list[dict[str, Any]]:
    judged, scheme = predictions.judged, predictions.gold.scheme
    rows = [{"by": "all", "group": "all"} | summarise(judged)]
    for name in by:
        parts = groups(judged, name, scheme.segmenter, predictions.gold.seen)
        found = [{"by": name, "group": key} | summarise(part) for key, part in parts]
        if name == "class" and name not in judged:
            f1 = class_f1(judged, scheme.classes)
            found = [row | {"f1": f1[row["group"]]} for row in found]
            found.sort(key=lambda row: scheme.classes.index(row["group"]))
        rows += found
    return rows
