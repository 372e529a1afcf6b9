from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from morpholens.cards.text import opening
from morpholens.core.results import Estimate, Evidence, Finding, Titles, Unit, listed_evidence
from morpholens.core.uncertainty import family_level, mean_change


class Series(NamedTuple):
    """The `outcomes` [word, sample] at each size, of which those `among` count."""

    lemmas: pd.Series
    outcomes: dict[int, np.ndarray]
    among: np.ndarray


@dataclass(frozen=True, kw_only=True)
class UShape(Finding):
    """The surest dip: its `sizes` before, at and after it. `estimate` is the fall, and `control` the rise."""

    topic, importance = "A dip in learning", 3
    measure: str | None = None
    sizes: tuple[int, ...] = ()

    @property
    def is_shown(self) -> bool:
        return bool(self.estimate and self.control and min(self.estimate.ends[0], self.control.ends[0]) > 0)

    def evidence(self, title: Titles = str) -> list[Evidence]:
        return listed_evidence({"the fall": self.estimate, "the rise": self.control}, Unit.POINTS)

    def sentence(self, title: Titles = str) -> str:
        system = opening(title(self.system))
        if not (self.estimate and self.control):
            return f"{system} was not tested for a U shape, which takes three sizes."
        fall, rise = (
            f"{100 * x.value:.1f} points ({100 * x.ends[0]:.1f} to {100 * x.ends[1]:.1f})"
            for x in (self.estimate, self.control)
        )
        before, dip, after = (f"{size:,}" for size in self.sizes)
        course = f"its {self.measure} falls by {fall} from {before} to {dip} lemmas, and rises by {rise} up to {after}"
        if self.is_shown:
            return f"{system} learns in a U shape: {course}."
        if min(self.estimate.value, self.control.value) <= 0:
            return f"{system} shows no U shape: at no size does its accuracy fall and then rise again."
        return f"{system} is not shown to learn in a U shape. At most, {course}."


def u_shape(system: str, measures: Mapping[str, Series]) -> Finding:
    """A fall and a later rise must both be shown, after a correction for all pairs of sizes and measures."""
    dips, samples, words = [], 0, 0
    for measure, (lemmas, outcomes, among) in measures.items():
        samples, words, pairs = among.shape[1], max(words, int(among.any(1).sum())), list(combinations(outcomes, 2))
        level = family_level(len(pairs) * len(measures))
        for before, dip, after in combinations(outcomes, 3) if among.any() else ():
            fall, rise = (
                mean_change(lemmas, 1.0 * outcomes[size] - outcomes[dip], among, level) for size in (before, after)
            )
            dips.append((fall, rise, measure, (before, dip, after)))
    if not dips:
        return UShape(system=system, estimate=None, words=words, seeds=samples, table="rows")
    fall, rise, measure, sizes = max(dips, key=lambda dip: _sureness(*dip[:2]))
    return UShape(
        system=system,
        estimate=fall,
        control=rise,
        words=words,
        seeds=samples,
        table="rows",
        measure=measure,
        sizes=sizes,
    )


def _sureness(fall: Estimate, rise: Estimate) -> tuple[bool, float]:
    return min(fall.value, rise.value) > 0, min(fall.ends[0], rise.ends[0])
