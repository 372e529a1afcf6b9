"""A system's errors with their labels, and the counts that are made of them."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from morpholens.core.features import part_of_speech
from morpholens.core.results import Estimate
from morpholens.core.rows import ROW, lengths
from morpholens.core.uncertainty import LEVEL, reduction_interval, share_estimate
from morpholens.core.variants import is_attested
from morpholens.error_analysis.errors.categories import ATTESTED, NO_FORM, OTHER_ASPECT, categories_of
from morpholens.error_analysis.errors.describer import ErrorDescriber
from morpholens.error_analysis.errors.directions import DIRECTIONS, Regularity
from morpholens.error_analysis.errors.grammar import Grammar
from morpholens.systems.materials import GoldRows

MAX_CONFUSIONS = 15
# Counted beside the categories, each from its column.
SEEN = {"rule seen in training": "seen_in_training", "edits seen in training": "edits_seen_in_training"}
OVERLAPS = {
    "both": "seen lemma, seen cell",
    "lemma": "seen lemma, new cell",
    "features": "new lemma, seen cell",
    "neither": "new lemma, new cell",
}


@dataclass(frozen=True, eq=False)
class LabelledErrors:
    """`errors` has a row per error, under its index in `rows`. `chance` has the same for corrupted forms.

    A prediction that the data attests for its lemma and cell is no error.
    """

    rows: pd.DataFrame
    errors: pd.DataFrame
    chance: pd.DataFrame
    gold: GoldRows

    @classmethod
    def of(cls, rows: pd.DataFrame, gold: GoldRows, paradigms: pd.DataFrame | None = None) -> LabelledErrors:
        """`rows` are gold rows with a `prediction`, and `paradigms` further known forms."""
        describer = ErrorDescriber(rows, gold.language, gold.scheme, gold.training, paradigms)
        errors = rows[~is_attested(rows, "prediction", gold.everything)]
        described = _with_directions(describer.table(errors), gold)
        return cls(rows, described, describer.table(describer.corrupted(errors)), gold)

    @property
    def categories(self) -> list[str]:
        return categories_of(self.gold.language) + [NO_FORM] * bool((self.errors["prediction"] == "").any())

    @property
    def attested_variants(self) -> int:
        return int((self.rows["form"] != self.rows["prediction"]).sum()) - len(self.errors)

    def by_category(self) -> pd.DataFrame:
        """Counts and shares of the errors (Table 6), overall and by part of speech, beside the share by chance."""
        of_errors, of_chance = (table["features"].map(part_of_speech) for table in (self.errors, self.chance))
        records = self._category_records("all", self.errors, self.chance) if len(self.errors) else []
        for part in sorted(set(of_errors) - {""}):
            records += self._category_records(part, self.errors[of_errors == part], self.chance[of_chance == part])
        columns = ["part_of_speech", "category", "count", "attested", "share", "chance_share"]
        return pd.DataFrame(records, columns=columns)

    def _category_records(self, part: str, errors: pd.DataFrame, chance: pd.DataFrame) -> list[tuple]:
        counts, by_chance, records = _label_counts(errors), _label_counts(chance), []
        for name in [*self.categories, *(SEEN if self.gold.training is not None else [])]:
            chance_share = by_chance[name] / len(chance) if len(chance) else np.nan
            records.append((part, name, counts[name], counts[name, ATTESTED], counts[name] / len(errors), chance_share))
        return records

    def by_direction(self) -> pd.DataFrame:
        """Each direction's share of the errors, with an example."""
        records, is_error = [], self.by_seed(self.rows.index.isin(self.errors.index))
        for name in DIRECTIONS:
            if len(found := self.errors[[name in labels for labels in self.errors["directions"]]]):
                share = share_estimate(
                    self.gold.rows["lemma"], self.by_seed(self.rows.index.isin(found.index)), is_error
                )
                records.append((name, len(found), share.value, share.ends, *found[["form", "prediction"]].iloc[0]))
        return pd.DataFrame(records, columns=["direction", "count", "share", "interval", "form", "prediction"])

    def by_seed(self, values: np.ndarray) -> np.ndarray:
        """[gold row, seed], from a value for each of `rows`, in which the seeds stand one below the other."""
        return values.reshape(-1, len(self.gold.rows)).T

    def share_of_errors(self, *categories: str, part: str = "", level: float = LEVEL) -> Estimate:
        is_error, has_it = self.rows.index.isin(self.errors.index), self.has(*categories, part=part)
        return share_estimate(self.gold.rows["lemma"], self.by_seed(has_it), self.by_seed(is_error), level)

    def confusions(self) -> pd.DataFrame:
        """The commonest diffs, each with an example."""
        by_diff = self.errors.groupby("diff")
        examples = by_diff.head(1).assign(count=by_diff["diff"].transform("size"))
        examples = examples.sort_values("count", ascending=False, kind="stable").head(MAX_CONFUSIONS)
        return examples[["diff", "count", *ROW, "prediction"]]

    def accuracy(self) -> pd.DataFrame:
        """Accuracy by cell, by the lemma's length, and by whether lemma and cell were seen in training.

        As everywhere, only the row's own form is `correct`. An attested variant is neither that nor among the `errors`.
        """
        keys = {"cell": self.rows["features"], "length": lengths(self.rows["lemma"], self.gold.scheme.segmenter)}
        if seen := self.gold.seen:
            keys["seen"] = seen.overlap(self.rows).map(OVERLAPS)
        outcomes = pd.DataFrame({"is_right": self.rows["form"] == self.rows["prediction"]})
        outcomes["is_error"] = self.rows.index.isin(self.errors.index)
        columns = {"correct": ("is_right", "sum"), "total": ("is_right", "size"), "accuracy": ("is_right", "mean")}
        tables = {
            by: outcomes.groupby(key.to_numpy()).agg(**columns, errors=("is_error", "sum")) for by, key in keys.items()
        }
        return pd.concat(tables, names=["by", "group"]).reset_index()

    def class_confusions(self) -> pd.DataFrame:
        """Rows by gold and predicted class, where one scheme holds in all cells."""
        scheme = self.gold.scheme
        if scheme.is_induced:
            return pd.DataFrame()
        gold, predicted = (
            pd.Categorical(scheme.classify_rows(self.rows, column), scheme.classes) for column in ("form", "prediction")
        )
        counts = pd.crosstab(gold, predicted, dropna=False)
        return counts.rename_axis(index="gold class", columns=None).rename(columns=str).reset_index()

    def has(self, *categories: str, part: str = "") -> np.ndarray:
        """Which rows are errors in any of these categories, and of this part of speech."""
        found = [
            not set(labels).isdisjoint(categories) and part in ("", part_of_speech(cell).split(".")[0])
            for labels, cell in zip(self.errors["categories"], self.errors["features"].tolist(), strict=True)
        ]
        return self.rows.index.isin(self.errors.index[np.array(found, bool)])


def _with_directions(errors: pd.DataFrame, gold: GoldRows) -> pd.DataFrame:
    """Another cell, animacy or aspect goes in no direction, and nor does a slip in harmony."""
    lexical = {"wrong-cell", gold.language.syncretism.get("category")}
    found, grammar = Regularity(gold).directions(errors), Grammar(gold.language)
    for row, error in enumerate(errors[["form", "prediction", "categories", "details"]].itertuples()):
        is_harmony = "wrong-class" not in error.categories and grammar.differ_by_alternations(
            error.form, error.prediction
        )
        if is_harmony or lexical.intersection(error.categories) or OTHER_ASPECT in error.details:
            found[row] = []
    return errors.assign(directions=pd.Series(found, errors.index, object))


def _label_counts(errors: pd.DataFrame) -> Counter[Any]:
    """By category, and by category and kind of evidence."""
    counts: Counter[Any] = Counter()
    for categories, evidence in zip(errors["categories"], errors["evidence"], strict=True):
        counts.update([*categories, *zip(categories, evidence, strict=True)])
    for name, column in SEEN.items():
        counts[name] = counts[name, ATTESTED] = sum(map(bool, errors[column]))
    return counts


def reduction(lemmas: pd.Series, first: np.ndarray, second: np.ndarray) -> dict[str, Any]:
    """How many fewer errors the second system makes, as a share of the first's (Table 10)."""
    return {
        "first": int(first.sum()),
        "second": int(second.sum()),
        "reduction": 1 - second.sum() / first.sum() if first.any() else np.nan,
        "interval": reduction_interval(lemmas, first, second),
    }


def reductions(first: LabelledErrors, second: LabelledErrors) -> pd.DataFrame:
    lemmas, categories = first.rows["lemma"], dict.fromkeys([*first.categories, *second.categories])
    return pd.DataFrame(
        [{"category": name} | reduction(lemmas, first.has(name), second.has(name)) for name in categories]
    )
