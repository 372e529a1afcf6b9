"""Which way an error goes: towards the default class, or away from it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import groupby

import numpy as np
import pandas as pd

from morpholens.core.classes import OTHER, REGULAR, ClassScheme
from morpholens.core.edits import edit_rule
from morpholens.core.roots import is_abjad
from morpholens.core.rows import ROW, sample_rows

OVER_REGULARISED, OVER_IRREGULARISED, MARKED_TWICE, MISSPELT = DIRECTIONS = (
    "over-regularised",
    "over-irregularised",
    "marked-twice",
    "misspelt",
)
FEWEST_ALIKE = 5  # Lemmas with one last symbol, for them to have a default class of their own.
MOST_ROWS = 30_000
EDGE = 2  # The symbols at a lemma's end that a suffix may take the place of.


class Regularity:
    """A word's default class is the commonest among the training lemmas of its cell that end as it does.

    A vowel pattern is never the default. Without training rows, it is the class that the language calls regular.
    """

    def __init__(self, training: pd.DataFrame | None, scheme: ClassScheme) -> None:
        self.training, self.scheme = training, scheme

    def is_regular(self, rows: pd.DataFrame) -> np.ndarray:
        defaults = map(self._default, rows["lemma"].tolist(), rows["features"].tolist())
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
        if on_top == default and right != stem and len(wrong) > len(right) and predicted == OTHER:
            return [MARKED_TWICE] if gold == default else [OVER_REGULARISED, MARKED_TWICE]
        if gold == predicted == default:
            is_doubling = [key for key, _ in groupby(right)] == [key for key, _ in groupby(wrong)]
            return (
                [MISSPELT] if is_doubling or (default == REGULAR and self.scheme.segmenter.name == "characters") else []
            )
        if default is None:
            return self._without_classes(stem, right, wrong, is_abjad(lemma))
        if gold in self.scheme.vowel_patterns and predicted not in (OTHER, *self.scheme.vowel_patterns):
            return [OVER_REGULARISED] if wrong != stem else []
        if predicted == default:
            return [OVER_REGULARISED]
        if predicted in (OTHER, gold):
            return []
        # Where each kind of word has a default of its own, one minor class for another goes in neither direction.
        is_irregular = default == REGULAR or predicted in self.scheme.vowel_patterns
        return (
            [OVER_IRREGULARISED] if is_irregular or (gold == default and predicted in self._alike(lemma, cell)) else []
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
        if self.training is None:
            return REGULAR if REGULAR in self.scheme.classes else None
        ranked = [*self._alike(lemma, cell).most_common(), *self._counts[cell, None].most_common()]
        return next((name for name, _ in ranked if name != OTHER and name not in self.scheme.vowel_patterns), None)

    def _alike(self, lemma: str, cell: str) -> Counter[str]:
        """A regular class is so whatever a word ends in, though most English verbs in -ing are irregular."""
        alike = self._counts[cell, self.scheme.segmenter.folded_symbols(lemma)[-1]]
        return (
            alike if alike.total() >= FEWEST_ALIKE and REGULAR not in self.scheme.classes else self._counts[cell, None]
        )

    @cached_property
    def _counts(self) -> dict[tuple[str, str | None], Counter[str]]:
        rows, counts = sample_rows(self.training, MOST_ROWS), defaultdict[tuple[str, str | None], Counter[str]](Counter)
        for lemma, cell, name in zip(rows["lemma"], rows["features"], self.scheme.classify_rows(rows), strict=True):
            for last in (None, self.scheme.segmenter.folded_symbols(lemma)[-1]):
                counts[cell, last][name] += 1
        return counts


def _changes_stem(lemma: Sequence[str], form: Sequence[str]) -> bool:
    return any(edit.start < len(lemma) - EDGE for edit in edit_rule(lemma, form))
