"""A data set's rows, overlaps and classes (Dankers et al. 2021, Table 1)."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from morpholens.cards.report import Block, Figure, Table
from morpholens.cards.text import commonest_classes, joined
from morpholens.cards.views import Presentable
from morpholens.core.classes import ClassScheme
from morpholens.core.results import Finding, Titles, context
from morpholens.core.rows import lengths
from morpholens.dataset_scripts.builtin import FAMILIES
from morpholens.dataset_scripts.summary import describe
from morpholens.systems.materials import Materials

MAX_PRINTED_CLASSES = 30


@dataclass(frozen=True, kw_only=True)
class Sampled(Finding):
    """For each split that was cut, `sizes` has its rows in the sample and in all."""

    is_caveat = True
    sizes: dict[str, tuple[int, int]]

    def sentence(self, title: Titles = str) -> str:
        cuts = [
            f"{sampled:,} of the {total:,} {split.replace('train', 'training')} rows"
            for split, (sampled, total) in self.sizes.items()
        ]
        return f"All systems have the same sample: {', '.join(cuts)}. --full uses all."


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class DataOverview(Presentable):
    """`rows` has the classes, over all splits. `counts` are those of `dataset_scripts.summary.describe`."""

    id, title = "data", "Data"
    class_scheme: str
    counts: dict[str, Any] = context()
    scheme: ClassScheme = context()

    @property
    def facts(self) -> dict[str, Any]:
        return self.counts | super().facts

    def as_json(self) -> dict[str, Any]:
        return self.beside_rows() | {"classes": self.rows}

    def summary(self) -> list[str | Table]:
        counts, classes = self.counts, self.rows.nlargest(MAX_PRINTED_CLASSES, "count").sort_index()
        overlaps = [
            f"Of {split} rows, {seen['lemma']:,} have a training lemma, {seen['lemma_and_cell']:,} in the same cell."
            for split, seen in counts["seen_in_training"].items()
        ]
        caption = f"Classes: {self.class_scheme}"
        if len(classes) < len(self.rows):
            caption += f" (the commonest {len(classes)} of {len(self.rows)}; see --cell and --json)"
        return [
            f"Rows: {_listed(counts['splits'], '{1:,} {0}')}",
            f"{counts['lemmas']:,} lemmas in {counts['cells']:,} cells.",
            self._without_form(),
            f"{counts['duplicate_rows']:,} duplicate rows; {counts['conflicting_rows']:,} rows conflict on their form.",
            *overlaps,
            f"Features: {_listed(counts['features'], '{0} {1:,}') or 'none'}",
            Table(classes, caption),
        ]

    def blocks(self) -> list[Block]:
        from morpholens.cards.figures import bars

        counts, seen = self.counts, self.counts["seen_in_training"]["test"]
        classes, note = commonest_classes(self.rows, "count")
        sizes = (
            f"{counts['name']} has {_listed(counts['splits'], '{1:,} {0}')} rows, with {counts['lemmas']:,} lemmas in "
            f"{counts['cells']:,} cells. {seen['lemma']:,} test rows have a lemma that occurs in training, "
            f"{seen['lemma_and_cell']:,} of them in the same cell."
        )
        chart = bars(classes, "class", "share", self.scheme.classes)
        return [
            joined(sizes, self._without_form()),
            Figure(chart, "Classes by their share of all rows", note),
            Table(classes, "The classes", f"The scheme: {self.class_scheme}. Length is the lemma's, in symbols."),
        ]

    def _without_form(self) -> str:
        count = self.counts["rows_without_form"]
        return f"Another {count:,} rows are marked as having no form." if count else ""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class BuiltInData(Presentable):
    id, title = "built-in-data", "Built-in data sets"

    def summary(self) -> list[str | Table]:
        return [Table(self.rows[["name", "content"]])]


def built_in_data() -> BuiltInData:
    families = [(family.usage, family.content, family.credit) for family in FAMILIES.values()]
    return BuiltInData(rows=pd.DataFrame(families, columns=["name", "content", "credit"]))


def overview(materials: Materials, sample: Sampled | None = None) -> DataOverview:
    scheme = materials.scheme
    rows = class_table(materials.rows("all"), scheme)
    result = DataOverview(rows=rows, class_scheme=scheme.name, counts=describe(materials.corpus), scheme=scheme)
    return replace(result, findings=(sample,)) if sample else result


def class_table(rows: pd.DataFrame, scheme: ClassScheme) -> pd.DataFrame:
    """Each class's rows, share and mean lemma length, with a short lemma as its example."""
    records = []
    for name, of_class in rows.groupby(pd.Categorical(scheme.classify_rows(rows), scheme.classes), observed=True):
        sizes = lengths(of_class["lemma"], scheme.segmenter)
        lemma, form = of_class[["lemma", "form"]].iloc[(sizes - sizes.quantile(0.1)).abs().argmin()]
        records.append((name, len(of_class), len(of_class) / len(rows), sizes.mean(), f"{lemma} → {form}"))
    return pd.DataFrame(records, columns=["class", "count", "share", "mean_length", "example"])


def _listed(counts: dict[str, int], pattern: str) -> str:
    return ", ".join(pattern.format(*item) for item in counts.items())
