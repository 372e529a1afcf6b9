"""Picks a figure out of an analysis's table, with what is needed for its interval."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from morpholens.core.results import Estimate
from morpholens.core.uncertainty import score_of_seeds, share_margin
from morpholens.experiments.verdicts import NOT_MEASURED


@dataclass(frozen=True, eq=False)
class Measure:
    """Each seed's figure, and its margin over words. A seed that could not be measured is absent."""

    by_seed: pd.Series
    margin: float

    def __sub__(self, other: Measure) -> Measure:
        """Seed by seed. The words count as independent, which errs on the wide side where they are the same."""
        return Measure((self.by_seed - other.by_seed).dropna(), np.hypot(self.margin, other.margin))

    @property
    def estimate(self) -> Estimate:
        return score_of_seeds(self.by_seed, [self.margin], lowest=-1) if len(self.by_seed) else NOT_MEASURED


NOTHING = Measure(pd.Series(dtype=float), np.nan)


def rows_with(table: pd.DataFrame, where: Mapping[str, object]) -> pd.DataFrame:
    if not set(where) <= set(table):
        return table[:0]
    return table[(table[list(where)] == pd.Series(where, dtype=object)).all(axis=1)]


def share_in(table: pd.DataFrame, column: str, where: Mapping[str, object], words: str = "words") -> Measure:
    """The column `words` says of how many each share is."""
    rows = rows_with(table, where)
    by_seed = _by_seed(rows, column)
    return Measure(by_seed, share_margin(by_seed.mean(), rows[words].mean())) if len(by_seed) else NOTHING


def f1_in(table: pd.DataFrame, column: str, where: Mapping[str, object]) -> Measure:
    rows = rows_with(table, where)
    by_seed = _by_seed(rows, column)
    return Measure(by_seed, rows["f1_margin"].mean()) if len(by_seed) else NOTHING


def _by_seed(rows: pd.DataFrame, column: str) -> pd.Series:
    return rows.groupby("seed")[column].mean().dropna() if column in rows else NOTHING.by_seed
