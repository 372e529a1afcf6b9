"""The generalized context model (Nosofsky 1990), as Nakisa et al. 2001 and Albright and Hayes 2003 applied it."""

from collections import defaultdict
from functools import cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from morpholens.core.models.description import Description
from morpholens.core.models.stored_rows import PackedRow, as_table
from morpholens.systems.rule_learners.changes import Change
from morpholens.systems.rule_learners.learner import UNFORESEEN, Example, RuleLearner, by_cell
from morpholens.systems.rule_learners.sounds import features_of

GAP_COSTS, ATTENTION_DECAYS, SENSITIVITIES = (0.6, 1.0), (1.0, 0.7, 0.45, 0.25), 2 ** np.arange(0, 6.5, 0.5)
FITTED_WORDS = 300
COMPARED_SYMBOLS = 16  # From the word's end.
LEAST_DIFFERENCE = 0.3  # Of two symbols, however alike their features are.
NEGLIGIBLE, NAMED_NEIGHBOURS = 1e-7, 3


class Parameters(NamedTuple):
    """Similarity is exp(-`sensitivity` × distance). Each symbol counts `decay` times as much as the one after it."""

    gap_cost: float
    decay: float
    sensitivity: float = 1.0


class Exemplars:
    """One cell's training words. `costs` [letter, letter] are those of substitution, and its last letter is unknown."""

    def __init__(self, pairs: list[tuple[str, str]], letters: list[str], costs: np.ndarray) -> None:
        self.pairs, self.costs, self.ids = pairs, costs, {letter: number for number, letter in enumerate(letters)}
        numbers: dict[Change, int] = {}
        self.change_of = np.array([numbers.setdefault(Change.between(*pair), len(numbers)) for pair in pairs])
        self.changes = list(numbers)
        self.lengths = np.array([min(len(lemma), COMPARED_SYMBOLS) for lemma, _ in pairs])
        width = self.lengths.max()
        self.backwards = np.array([(self._backwards(lemma) + [0] * width)[:width] for lemma, _ in pairs]).T

    def distances(self, lemma: str, parameters: Parameters) -> np.ndarray:
        """The weighted edit distance to every exemplar at once."""
        gap, decay, _ = parameters
        attention = (decay ** np.arange(len(self.backwards), dtype=np.float32))[:, None]
        skipped = np.pad((gap * attention).cumsum(0), ((1, 0), (0, 0)))
        row = np.repeat(skipped, len(self.pairs), 1)
        for position, letter in enumerate(self._backwards(lemma)):
            substituted = row[:-1] + self.costs[letter][self.backwards] * np.maximum(attention, decay**position)
            row = row + gap * decay**position
            np.minimum(row[1:], substituted, out=row[1:])
            for step in range(1, len(row)):
                np.minimum(row[step], row[step - 1] + gap * attention[step - 1], out=row[step])
        return row[self.lengths, np.arange(len(self.pairs))]

    def forms(self, lemma: str) -> list[str | None]:
        """What each change makes of the lemma, at its last place."""
        return [next((change.applied(*sides) for sides in change.places(lemma)), None) for change in self.changes]

    def _backwards(self, lemma: str) -> list[int]:
        return [self.ids.get(letter, -1) for letter in lemma[: -COMPARED_SYMBOLS - 1 : -1]]


def similarities(distances: np.ndarray, sensitivity: Any) -> np.ndarray:
    """Relative to the nearest word's, so that they never all vanish."""
    return np.exp(-sensitivity * (distances.astype(float) - distances.min()))


class GeneralizedContext(RuleLearner):
    """A form weighs as much as the summed similarity of the training words whose change gives it."""

    def __init__(self, description: Description, content: dict[str, Any]) -> None:
        super().__init__(description, content)
        self.parameters = Parameters(**content["parameters"])
        self.exemplars = cache(self._exemplars)

    @classmethod
    def learn(cls, examples: list[Example], description: Description, **options: Any) -> dict[str, Any]:
        cells, features = by_cell(examples), list(features_of(description).values())
        costs = _costs(features)
        exemplars = {cell: Exemplars(pairs, description.vocabulary.letters, costs) for cell, pairs in cells.items()}
        chosen = np.random.default_rng(0).permutation(len(examples))[:FITTED_WORDS]
        return {
            "parameters": _fitted([examples[row] for row in chosen], exemplars)._asdict(),
            "features": list(map(sorted, features)),
            "cells": {cell: {"words": len(pairs), "pairs": pairs} for cell, pairs in cells.items()},
        }

    def stored_rows(self) -> pd.DataFrame:
        rows = [
            PackedRow(lemma, tuple(filter(None, cell.split(";"))), form)
            for cell, words in self.content["cells"].items()
            for lemma, form in words["pairs"]
        ]
        return as_table(rows, self.description)

    def weights(self, lemma: str, cell: str) -> dict[str, float]:
        exemplars = self.exemplars(self.nearest_cell(cell))
        similar = similarities(exemplars.distances(lemma, self.parameters), self.parameters.sensitivity)
        weights: dict[str, float] = defaultdict(float)
        for form, weight in zip(exemplars.forms(lemma), np.bincount(exemplars.change_of, similar), strict=True):
            if form:
                weights[form] += weight + NEGLIGIBLE
        return weights

    def reason(self, lemma: str, cell: str, form: str) -> str:
        exemplars, spell = self.exemplars(self.nearest_cell(cell)), self.description.packing.unpack
        gives_it = np.array([other == form for other in exemplars.forms(lemma)])[exemplars.change_of]
        nearest = [row for row in exemplars.distances(lemma, self.parameters).argsort(kind="stable") if gives_it[row]]
        named = (" → ".join(map(spell, exemplars.pairs[row])) for row in nearest[:NAMED_NEIGHBOURS])
        return "like " + ", ".join(named) if nearest else "no word's change applies"

    def _exemplars(self, cell: str) -> Exemplars:
        costs = _costs(list(map(frozenset, self.content["features"])))
        return Exemplars(self.content["cells"][cell]["pairs"], self.description.vocabulary.letters, costs)


def _costs(features: list[frozenset[str]]) -> np.ndarray:
    """Half of the features in common is as bad as none."""
    names = sorted(set().union(*features))
    has = np.array([[name in own for name in names] for own in [*features, frozenset()]], np.float32)
    common = has @ has.T
    differing = 1 - common / np.maximum(1, has.sum(1) + has.sum(1)[:, None] - common)
    costs = LEAST_DIFFERENCE + (1 - LEAST_DIFFERENCE) * np.minimum(1, 2 * differing)
    np.fill_diagonal(costs, 0)
    return costs


def _fitted(sample: list[Example], exemplars: dict[str, Exemplars]) -> Parameters:
    """The parameters under which these words' forms are likeliest, each with its own lemma left out."""
    likelihood = {Parameters(*pair): np.zeros(len(SENSITIVITIES)) for pair in product(GAP_COSTS, ATTENTION_DECAYS)}
    for lemma, cell, form in sample:
        others = exemplars[cell]
        forms = np.array(others.forms(lemma), object)
        votes = forms.astype(bool)[others.change_of] & np.array([other != lemma for other, _ in others.pairs])
        is_right = (forms == form)[others.change_of][votes]
        for parameters, totals in likelihood.items() if is_right.any() else ():
            similar = similarities(others.distances(lemma, parameters)[votes], SENSITIVITIES[:, None])
            totals += np.log(UNFORESEEN + similar[:, is_right].sum(1) / similar.sum(1))
    best = max(likelihood, key=lambda parameters: likelihood[parameters].max())
    return best._replace(sensitivity=float(SENSITIVITIES[likelihood[best].argmax()]))
