"""Which way an error goes: towards the default class, or away from it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from morpholens.core.classes import OTHER, REGULAR
from morpholens.core.edits import Changes, changes, edit_rule
from morpholens.core.roots import is_abjad
from morpholens.core.rows import ROW, sample_rows
from morpholens.systems.materials import GoldRows

OVER_REGULARISED, OVER_IRREGULARISED, MARKED_TWICE, MISSPELT = DIRECTIONS = (
    "over-regularised",
    "over-irregularised",
    "marked-twice",
    "misspelt",
)
FEWEST_ALIKE = 5  # Lemmas with one last symbol, for them to have a default class of their own.
MAJORITY = 0.5  # Of those lemmas, for a default that is not also the whole cell's.
MOST_ROWS = 30_000
EDGE = 2  # The symbols at a lemma's end that a suffix may take the place of.


class Regularity:
    """A word's default class is the commonest among the training lemmas of its cell that end as it does.

    A vowel pattern is never the default. If the scheme calls a class regular, it is that one.
    """

    def __init__(self, gold: GoldRows) -> None:
        self.training, self.scheme, self.language = gold.training, gold.scheme, gold.language

    def is_regular(self, rows: pd.DataFrame) -> np.ndarray:
        """Whether each row has its default class or, beside vowel patterns, any suffix."""
        if patterns := self.scheme.vowel_patterns:
            return ~np.isin(self.scheme.classify_rows(rows), [OTHER, *patterns])
        defaults = map(self._default, rows["lemma"].tolist(), rows["features"].tolist(), strict=True)
        return np.array(
            [name == default for name, default in zip(self.scheme.classify_rows(rows), defaults, strict=True)], bool
        )

    def directions(self, errors: pd.DataFrame) -> list[list[str]]:
        """For each error, all that apply."""
        on_top = self.scheme.classify_rows(errors.assign(lemma=errors["form"]), "prediction")
        classes = self.scheme.classify_rows(errors), self.scheme.classify_rows(errors, "prediction"), on_top
        words = (errors[name].tolist() for name in (*ROW, "prediction"))
        return [self._directions(*error) if error[3] else [] for error in zip(*words, *classes, strict=True)]

    def _directions(
        self, lemma: str, cell: str, form: str, prediction: str, gold: str, predicted: str, on_top: str
    ) -> list[str]:
        default, symbols = self._default(lemma, cell), self.scheme.segmenter.folded_symbols
        stem, right, wrong = map(symbols, (lemma, form, prediction))
        patterns = self.scheme.vowel_patterns
        if wrong != stem and self.language.differ_only_in_spelling(form, prediction):
            return [MISSPELT]
        if on_top == default and right != stem and len(wrong) > len(right) and predicted == OTHER:
            return [MARKED_TWICE] if gold == default else [OVER_REGULARISED, MARKED_TWICE]
        if default is None:
            return self._without_classes(stem, right, wrong, is_abjad(lemma)) if self.training is None else []
        if predicted == gold or wrong == stem:
            return []
        if predicted == OTHER:  # A rare class, if other words change their stems just so.
            is_plain = gold == default and _only_adds(stem, right)
            return (
                [OVER_IRREGULARISED]
                if is_plain and not _only_adds(stem, wrong) and self._is_attested(cell, stem, wrong)
                else []
            )
        if patterns:  # Any suffix is regular beside a vowel pattern.
            if predicted in patterns:
                return [OVER_IRREGULARISED]
            return [OVER_REGULARISED] if (gold in patterns or gold == OTHER) and right[-EDGE:] != wrong[-EDGE:] else []
        if predicted == default:
            return [OVER_REGULARISED]
        # Where each kind of word has a default of its own, one minor class for another goes in neither direction.
        return (
            [OVER_IRREGULARISED]
            if default == REGULAR or (gold == default and predicted in self._alike(lemma, cell))
            else []
        )

    @staticmethod
    def _without_classes(
        lemma: Sequence[str], form: Sequence[str], prediction: Sequence[str], has_roots: bool
    ) -> list[str]:
        """With no data to tell, a bare suffix counts as regular, and a change of the stem as irregular."""
        if _changes_stem(lemma, prediction):
            return [OVER_IRREGULARISED] if has_roots else []
        return (
            [OVER_REGULARISED]
            if _changes_stem(lemma, form) and len(prediction) >= len(lemma) and prediction != lemma
            else []
        )

    def _default(self, lemma: str, cell: str) -> str | None:
        if REGULAR in self.scheme.classes:
            return REGULAR
        if self.training is None:
            return None
        alike, of_cell = self._alike(lemma, cell), self._counts[cell, None]
        first, overall = (self._commonest(counts) for counts in (alike, of_cell))
        if first is None or self.scheme.vowel_patterns:
            return first or overall
        return first if first == overall or alike[first] >= MAJORITY * alike.total() else None

    def _commonest(self, counts: Counter[str]) -> str | None:
        return next(
            (name for name, _ in counts.most_common() if name not in (OTHER, *self.scheme.vowel_patterns)), None
        )

    def _alike(self, lemma: str, cell: str) -> Counter[str]:
        alike = self._counts[cell, self.scheme.segmenter.folded_symbols(lemma)[-1]]
        return alike if alike.total() >= FEWEST_ALIKE else self._counts[cell, None]

    def _is_attested(self, cell: str, lemma: Sequence[str], form: Sequence[str]) -> bool:
        return (cell, changes(edit_rule(lemma, form))) in self._rules

    @cached_property
    def _rules(self) -> set[tuple[str, Changes]]:
        symbols, rows = (
            self.scheme.segmenter.folded_symbols,
            () if self.training is None else sample_rows(self.training, MOST_ROWS)[ROW].to_numpy(),
        )
        return {(cell, changes(edit_rule(symbols(lemma), symbols(form)))) for lemma, cell, form in rows}

    @cached_property
    def _counts(self) -> dict[tuple[str, str | None], Counter[str]]:
        rows, counts = sample_rows(self.training, MOST_ROWS), defaultdict[tuple[str, str | None], Counter[str]](Counter)
        for lemma, cell, name in zip(rows["lemma"], rows["features"], self.scheme.classify_rows(rows), strict=True):
            for last in (None, self.scheme.segmenter.folded_symbols(lemma)[-1]):
                counts[cell, last][name] += 1
        return counts


def _only_adds(lemma: Sequence[str], form: Sequence[str]) -> bool:
    return form[: len(lemma)] == lemma


def _changes_stem(lemma: Sequence[str], form: Sequence[str]) -> bool:
    return any(edit.start < len(lemma) - EDGE for edit in edit_rule(lemma, form))
