"""The error analysis of King et al. 2020, section 4, with every step automated."""

import random
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from morpholens.core.edits import changes, edit_rule, rule_text
from morpholens.core.features import part_of_speech
from morpholens.core.rows import ROW
from morpholens.core.symbols import Packing, Segmenter
from morpholens.core.uncertainty import percentiles, resampled_sums
from morpholens.core.variants import is_attested
from morpholens.error_analysis.annotations import annotate
from morpholens.error_analysis.categories import ATTESTED, Categoriser, Row, categories_of
from morpholens.error_analysis.metrics import lengths

CORRUPTIONS = 1000
MAX_CELLS_NAMED = 10
FIELDS = [
    "diff", "annotations", "categories", "evidence", "details", "gold_rule", "predicted_rule",
    "seen_in_training", "seen_in_cells", "edits_seen_in_training", "edits_in_correct_answers", "inflection_class",
]  # fmt: skip


class ErrorDescriber:
    """Works on packed words, so that no symbol is cut, and writes them out in its results."""

    def __init__(
        self,
        rows: pd.DataFrame,
        language: str | None,
        training: pd.DataFrame | None,
        paradigms: pd.DataFrame | None,
        segmenter: Segmenter,
    ) -> None:
        right, self.packing = rows["form"] == rows["prediction"], Packing(segmenter)
        known = pd.concat([part[ROW] for part in (rows, training, paradigms) if part is not None])
        known = known[known["lemma"].isin(rows.loc[~right, "lemma"].unique())]
        words, described = list(map(self.tuples, (training, known, rows))), language
        letters = self.packing.symbols or {letter: letter for vowel in segmenter.vowels for letter in vowel}
        if vowels := "".join(letter for letter, symbol in letters.items() if segmenter.is_vowel(symbol, language)):
            described = replace(described, vowels=vowels)
        self.categoriser = Categoriser(described, *words)
        self.has_training = training is not None
        self.seen_edits = {change[1:] for rule in self.categoriser.cells_of_rule for change in rule}
        pairs = ((lemma.lower(), form.lower()) for lemma, _, form in self.tuples(rows[right]))
        self.correct_edits = Counter(
            edit for pair in pairs for edit in {(e.deleted, e.inserted) for e in edit_rule(*pair)}
        )

    def tuples(self, rows: pd.DataFrame | None) -> list[Row]:
        if rows is None:
            return []
        lemmas, forms = (map(self.packing.pack, rows[name].tolist()) for name in ("lemma", "form"))
        return list(zip(lemmas, rows["features"].tolist(), forms, strict=True))

    def describe(self, lemma: str, cell: str, form: str, prediction: str) -> tuple[Any, ...]:
        """The values of FIELDS."""
        gold, predicted = edit_rule(lemma, form), edit_rule(lemma, prediction)
        labels, rule = (
            self.categoriser.categorise(lemma, cell, form, prediction),
            changes(edit_rule(lemma.lower(), prediction.lower())),
        )
        cells = self.categoriser.cells_of_rule.get(rule, Counter())
        erroneous = {change[1:] for change in rule} - {(e.deleted.lower(), e.inserted.lower()) for e in gold}
        own = self.categoriser.grammar.class_of(
            lemma.lower(), cell, self.categoriser.parts(lemma.lower(), cell, form.lower())
        )
        spell = self.packing.spell
        return (
            spell(rule_text(edit_rule(form, prediction))),
            list(map(spell, annotate(lemma, gold, predicted))),
            list(labels),
            [label.evidence for label in labels.values()],
            [spell(label.detail) for label in labels.values()],
            spell(rule_text(gold)),
            spell(rule_text(predicted)),
            bool(cells) if self.has_training else None,
            [name for name, _ in cells.most_common(MAX_CELLS_NAMED)] if self.has_training else None,
            erroneous <= self.seen_edits if self.has_training else None,
            min((self.correct_edits[edit] for edit in erroneous), default=None),
            own.name if own else None,
        )

    def table(self, errors: pd.DataFrame) -> pd.DataFrame:
        described = [
            self.describe(*row, self.packing.pack(guess))
            for row, guess in zip(self.tuples(errors), errors["prediction"].tolist(), strict=True)
        ]
        return errors.assign(**pd.DataFrame(described, index=errors.index, columns=FIELDS, dtype=object))


def corrupted(errors: pd.DataFrame, packing: Packing) -> pd.DataFrame:
    """Rows like the errors', each with one random letter of its gold form inserted, deleted or replaced."""
    rng, sample = (
        random.Random(0),
        errors[ROW].sample(CORRUPTIONS if len(errors) else 0, replace=True, random_state=0),
    )
    forms = list(map(packing.pack, sample["form"].tolist()))
    letters = "".join(forms).lower().replace(" ", "") or "a"

    def corrupt(form: str) -> str:
        at, (removed, added) = rng.randrange(len(form)), rng.choice([(0, 1), (1, 0), (1, 1)])
        result = form[:at] + rng.choice(letters) * added + form[at + removed :]
        return result if result != form else corrupt(form)

    return sample.assign(prediction=[packing.unpack(corrupt(form)) for form in forms]).reset_index(drop=True)


@dataclass(frozen=True)
class ErrorAnalysis:
    """`errors` has a row per error, under its index in `rows`. `chance` has the same for corrupted forms.

    A prediction that the data attests for its lemma and cell is no error.
    """

    rows: pd.DataFrame
    errors: pd.DataFrame
    chance: pd.DataFrame
    categories: list[str]
    training: pd.DataFrame | None
    segmenter: Segmenter
    attested_variants: int

    @classmethod
    def of(
        cls,
        rows: pd.DataFrame,
        language: str | None,
        training: pd.DataFrame | None,
        segmenter: Segmenter,
        paradigms: pd.DataFrame | None = None,
        gold: pd.DataFrame | None = None,
    ) -> "ErrorAnalysis":
        """`gold` is the whole data set, for its variants."""
        describer = ErrorDescriber(rows, language, training, paradigms, segmenter)
        errors = rows[~is_attested(rows, "prediction", gold)]
        variants = int((rows["form"] != rows["prediction"]).sum()) - len(errors)
        described, chance = describer.table(errors), describer.table(corrupted(errors, describer.packing))
        return cls(rows, described, chance, categories_of(language), training, segmenter, variants)

    @property
    def untested(self) -> list[str]:
        """What the lack of training data left out."""
        missing = [
            "seen_in_training",
            "wrong-class and alternation beyond the language's own lists",
            "wrong-cell by analogy",
        ]
        return missing if self.training is None else []

    def by_category(self) -> pd.DataFrame:
        """Counts and shares of the errors (Table 6), overall and by part of speech, beside the share by chance."""
        parts = [table["features"].map(part_of_speech) for table in (self.errors, self.chance)]
        groups = [("all", self.errors, self.chance)] if len(self.errors) else []
        groups += [(p, self.errors[parts[0] == p], self.chance[parts[1] == p]) for p in sorted(set(parts[0]) - {""})]
        records = []
        for part, errors, chance in groups:
            labels, by_chance = _label_counts(errors), _label_counts(chance)
            for name in [
                *self.categories,
                *(["rule seen in training", "edits seen in training"] if self.training is not None else []),
            ]:
                shares = labels[name] / len(errors), by_chance[name] / len(chance) if len(chance) else np.nan
                records.append((part, name, labels[name], labels[name, ATTESTED], *shares))
        return pd.DataFrame(
            records, columns=["part_of_speech", "category", "count", "attested", "share", "chance_share"]
        )

    def confusions(self, limit: int = 15) -> pd.DataFrame:
        """The commonest diffs, each with an example."""
        groups = self.errors.groupby("diff")
        table = groups.head(1).assign(count=groups["diff"].transform("size"))
        return table.sort_values("count", ascending=False, kind="stable")[["diff", "count", *ROW, "prediction"]].head(
            limit
        )

    def accuracy(self) -> pd.DataFrame:
        """Accuracy by cell, by the lemma's length, and by whether lemma and cell were seen in training."""
        rows = self.rows
        keys = {"cell": rows["features"], "length": lengths(rows["lemma"], self.segmenter)}
        if self.training is not None:
            lemma, cell = (
                rows[name].isin(self.training[name].unique()).map({True: "seen", False: "new"}) for name in ROW[:2]
            )
            keys["seen"] = lemma + " lemma, " + cell + " cell"
        right = pd.Series(~rows.index.isin(self.errors.index))
        tables = {
            by: right.groupby(key.to_numpy()).agg(correct="sum", total="size", accuracy="mean")
            for by, key in keys.items()
        }
        return pd.concat(tables, names=["by", "group"]).reset_index()

    def has(self, *categories: str, part: str = "") -> np.ndarray:
        """Which rows are errors in any of these categories, and of this part of speech."""
        pairs = zip(self.errors["categories"], self.errors["features"].tolist(), strict=True)
        found = [
            not set(own).isdisjoint(categories) and part in ("", part_of_speech(cell).split(".")[0])
            for own, cell in pairs
        ]
        return self.rows.index.isin(self.errors.index[np.array(found, bool)])


def _label_counts(errors: pd.DataFrame) -> Counter[Any]:
    counts: Counter[Any] = Counter()
    for categories, evidence in zip(errors["categories"], errors["evidence"], strict=True):
        counts.update([*categories, *zip(categories, evidence, strict=True)])
    for name, column in (
        ("rule seen in training", "seen_in_training"),
        ("edits seen in training", "edits_seen_in_training"),
    ):
        counts[name] = counts[name, ATTESTED] = sum(map(bool, errors[column]))
    return counts


def reduction(lemmas: pd.Series, first: np.ndarray, second: np.ndarray) -> dict[str, Any]:
    """How many fewer errors the second system makes, as a share of the first's (Table 10)."""
    sums = resampled_sums(lemmas, np.column_stack([first, second]))
    with np.errstate(divide="ignore", invalid="ignore"):
        share, interval = 1 - second.sum() / first.sum(), percentiles(1 - sums[:, 1] / sums[:, 0])
    return {
        "first": int(first.sum()),
        "second": int(second.sum()),
        "reduction": share if first.any() else np.nan,
        "interval": list(interval),
    }


def reductions(first: ErrorAnalysis, second: ErrorAnalysis) -> pd.DataFrame:
    lemmas = first.rows["lemma"]
    return pd.DataFrame(
        [{"category": name} | reduction(lemmas, first.has(name), second.has(name)) for name in first.categories]
    )
