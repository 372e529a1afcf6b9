"""Proportional analogy within a table: as another lexeme's form in one cell is to its form in a second, so is ours.

It needs no training, so it can weigh every blank of a table in a moment.
"""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from rapidfuzz.distance import Indel, Postfix, Prefix

from morpholens.core.edits import anchored_rule, changes, edit_rule, transfer
from morpholens.core.symbols import Packing
from morpholens.experiments.fieldwork.table import FieldTable

LEMMA = 0  # The lemma counts as a paradigm's first cell.
BLANK = -1
NEIGHBOURS, VOTERS = 60, 20  # Of the lexemes with the nearest endings, those that are most alike vote.
LONGEST_ENDING = 4
# A lexeme's weight grows by these factors with each shared final symbol, and with agreement in a telling cell.
PER_SYMBOL, PER_AGREEMENT = 3.0, 12.0
UNSEEN_WEIGHT = 0.3  # What is left for a pattern that no voter has.
POOR_FIT = 0.1
SAMPLED_PAIRS, PRIOR_PAIRS = 4000, 5


class Parallel(NamedTuple):
    """A lexeme whose `source` cell is to the cell in question as ours is to `form`."""

    lexeme: int
    source: int
    form: str


class Guess(NamedTuple):
    form: str
    probability: float


class Analogies:
    """Lexemes and cells go by number. Words are packed, so that each symbol is one character."""

    def __init__(self, table: FieldTable) -> None:
        self.packing = Packing(table.corpus.segmenter)
        slots = pd.concat([table.recorded, table.blanks.assign(form="")])
        lemmas = slots.drop_duplicates("line").set_index("line")["lemma"].map(self.packing.pack)
        lemmas = lemmas.sort_values(key=lambda words: words.str[::-1], kind="stable")  # Like endings lie together.
        self.lexeme_in = {line: number for number, line in enumerate(lemmas.index)}
        self.cell_in = {column: number for number, column in enumerate(slots["column"].unique(), 1)}
        self.paradigms = [{LEMMA: lemma} for lemma in lemmas]
        for line, column, form in table.recorded[["line", "column", "form"]].to_numpy():
            self.paradigms[self.lexeme_in[line]][self.cell_in[column]] = self.packing.pack(form)
        self._bigrams = {pair for forms in self.paradigms for form in forms.values() for pair in pairwise(form)}
        self.patterns = self._patterns()
        self.predictiveness = _predictiveness(self.patterns)
        self._recorded_in = [np.flatnonzero(patterns != BLANK) for patterns in self.patterns.T]
        self._rule, self._sources = cache(anchored_rule), cache(self._nearest_cells)

    def places(self, rows: pd.DataFrame) -> list[tuple[int, int]]:
        """The lexeme and the cell of each row."""
        return [(self.lexeme_in[line], self.cell_in[column]) for line, column in rows[["line", "column"]].to_numpy()]

    def guess(self, lexeme: int, cell: int) -> Guess:
        """The form with the most votes. It is empty if no recorded word's pattern fits."""
        others, weights = self.models(lexeme, cell)
        votes: Counter[str] = Counter()
        for other, weight in zip(others[:VOTERS].tolist(), weights.tolist(), strict=False):
            if parallel := next(self._parallels(lexeme, other, cell), None):
                votes[parallel.form] += weight * self._fit(lexeme, cell, parallel)
        form, weight = max(votes.items(), key=lambda vote: vote[1], default=("", 0))
        return Guess(form, weight / (votes.total() + UNSEEN_WEIGHT))

    def support(self, lexeme: int, cell: int, form: str) -> Iterator[Parallel]:
        """All the parallels that give `form`, from the likest lexeme on."""
        for other in self.models(lexeme, cell)[0].tolist():
            yield from (parallel for parallel in self._parallels(lexeme, other, cell) if parallel.form == form)

    def models(self, lexeme: int, cell: int) -> tuple[np.ndarray, np.ndarray]:
        """Other lexemes that are recorded in `cell`, the likest first, and their weights."""
        others = neighbours(self._recorded_in[cell], lexeme)
        weights = self.likeness(lexeme, others, cell)
        order = np.argsort(-weights, kind="stable")
        return others[order], weights[order]

    def likeness(self, lexeme: int, others: np.ndarray, cell: int) -> np.ndarray:
        """By the lemmas' shared ending, and by whether they take the same pattern in the cells that predict `cell`."""
        lemma = self.paradigms[lexeme][LEMMA]
        endings = [Postfix.similarity(lemma, self.paradigms[other][LEMMA]) for other in others.tolist()]
        recorded = np.flatnonzero(self.patterns[lexeme] != BLANK)
        agreement = _agreement(self.patterns[lexeme, recorded], self.patterns[others[:, None], recorded])
        telling = self.predictiveness[recorded, cell]
        # Cells repeat each other's evidence, so its sum is damped.
        evidence = agreement @ telling / np.sqrt(np.maximum(1, np.abs(agreement) @ telling))
        return PER_SYMBOL ** np.minimum(endings, LONGEST_ENDING) * PER_AGREEMENT**evidence

    def _fit(self, lexeme: int, cell: int, parallel: Parallel) -> float:
        """A vote counts for little if the two words differ just where the change falls, or in their number of words.

        So does one for a form with two symbols that never stand together in the table.
        """
        theirs = self.paradigms[parallel.lexeme]
        word, model = self.paradigms[lexeme][parallel.source], theirs[parallel.source]
        edge = Postfix if Prefix.similarity(model, theirs[cell]) else Prefix
        faults = [
            not edge.similarity(word, model),
            word.count(" ") != model.count(" "),
            not self._bigrams.issuperset(pairwise(parallel.form)),
        ]
        return POOR_FIT ** sum(faults)

    def _parallels(self, lexeme: int, other: int, cell: int) -> Iterator[Parallel]:
        ours, theirs = self.paradigms[lexeme], self.paradigms[other]
        for source in self._sources(other, cell):
            if source in ours and (form := transfer(self._rule(theirs[source], theirs[cell]), ours[source])):
                yield Parallel(other, source, form)

    def _nearest_cells(self, lexeme: int, cell: int) -> list[int]:
        """The lexeme's other cells, by how little their forms differ from this one: its principal part comes first."""
        paradigm = self.paradigms[lexeme]
        return sorted(
            paradigm.keys() - {cell}, key=lambda other: (Indel.distance(paradigm[other], paradigm[cell]), other)
        )

    def _patterns(self) -> np.ndarray:
        """As [lexeme, cell], a number for each way in which a recorded form differs from its lemma."""
        numbers: dict[tuple, int] = {}
        patterns = np.full((len(self.paradigms), 1 + len(self.cell_in)), BLANK)
        for lexeme, paradigm in enumerate(self.paradigms):
            for cell, form in paradigm.items():
                patterns[lexeme, cell] = numbers.setdefault(changes(edit_rule(paradigm[LEMMA], form)), len(numbers))
        return patterns


def neighbours(lexemes: np.ndarray, lexeme: int) -> np.ndarray:
    """Those of the sorted `lexemes` whose endings are nearest to that of `lexeme`."""
    start = max(0, min(int(lexemes.searchsorted(lexeme)) - NEIGHBOURS // 2, len(lexemes) - NEIGHBOURS))
    near = lexemes[start : start + NEIGHBOURS]
    return near[near != lexeme]


def _agreement(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """1 for the same pattern, -1 for another, and 0 where either is blank."""
    return np.where(first == second, 1, -1) * ((first != BLANK) & (second != BLANK))


def _predictiveness(patterns: np.ndarray) -> np.ndarray:
    """As [cell, other cell]: how much likelier two lexemes are to agree in the other if they agree in the first.

    Cells that few lexemes have in common are taken to be as predictive as cells are on the whole.
    """
    first, second = np.random.default_rng(0).integers(len(patterns), size=(2, SAMPLED_PAIRS))
    pairs = np.unique(np.stack([first, second])[:, first < second], axis=1)
    agreement = _agreement(patterns[pairs[0]], patterns[pairs[1]])
    agreement[:, LEMMA] = 0
    agrees, differs, is_known = (mask.astype(np.float32) for mask in (agreement > 0, agreement < 0, agreement != 0))
    others = 1 - np.eye(patterns.shape[1], dtype=np.float32)

    def chance_of_agreeing(given: np.ndarray) -> np.ndarray:
        hits, cases = given.T @ agrees * others, given.T @ is_known * others
        return (hits + PRIOR_PAIRS * (hits.sum() + 1) / (cases.sum() + 2)) / (cases + PRIOR_PAIRS)

    predictiveness = (chance_of_agreeing(agrees) - chance_of_agreeing(differs)).clip(0) * others
    predictiveness[LEMMA] = predictiveness[:, LEMMA] = 0
    return predictiveness
