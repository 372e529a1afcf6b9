"""Intervals and tests. Rows of one lemma are not independent, so the lemma is the unit throughout."""

from typing import Any

import numpy as np
import pandas as pd

RESAMPLES = 2000
LEVEL = 0.95
Z = 1.959964


def sums_by_lemma(lemmas: Any, values: np.ndarray) -> np.ndarray:
    """`values` [row, column] summed to [lemma, column]."""
    codes = pd.factorize(pd.Series(lemmas))[0]
    return np.column_stack([np.bincount(codes, column) for column in values.T])


def resampled_sums(lemmas: Any, values: np.ndarray) -> np.ndarray:
    """The column sums [resample, column] of `values` when lemmas are drawn with replacement.

    Lemmas with equal sums are interchangeable, so one multinomial draw over these few kinds is a resample.
    """
    counts = pd.DataFrame(sums_by_lemma(lemmas, values)).value_counts(sort=False).sort_index()
    kinds, n, random = counts.index.to_frame().to_numpy(), counts.sum(), np.random.default_rng(0)
    return np.concatenate([random.multinomial(n, counts / n, 100) @ kinds for _ in range(RESAMPLES // 100)])


def percentiles(samples: np.ndarray) -> tuple[float, float]:
    samples = samples[np.isfinite(samples)]
    if not len(samples):
        return np.nan, np.nan
    low, high = np.quantile(samples, [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
    return float(low), float(high)


def resampled_means(lemmas: Any, values: np.ndarray, seed: int = 1) -> np.ndarray:
    """Means of `values`, [row] or [row, seed], over resampled lemmas and seeds."""
    sums = resampled_sums(lemmas, np.column_stack([np.ones(len(values)), values]))
    seeds = sums.shape[1] - 1
    return (sums[:, 1:] * seed_weights(seeds, seed)).sum(1) / sums[:, 0]


def seed_weights(seeds: int, seed: int = 1) -> np.ndarray:
    """Each seed's share [resample, seed] when seeds are drawn with replacement."""
    return np.random.default_rng(seed).multinomial(seeds, np.full(seeds, 1 / seeds), RESAMPLES) / seeds


def share_interval(lemmas: Any, outcomes: np.ndarray) -> tuple[float, float]:
    """A 95% interval for the share of true `outcomes`, [row] or [row, seed].

    When they are all alike, resampling cannot vary them, so it is Wilson's interval over the lemmas.
    """
    if outcomes.any() and not outcomes.all():
        return percentiles(resampled_means(lemmas, outcomes))
    width = Z**2 / (pd.Series(lemmas).nunique() + Z**2)
    return (1 - width, 1.0) if outcomes.any() else (0.0, width)


def mcnemar(only_first: int, only_second: int) -> float:
    """McNemar's exact two-sided test, which takes rows to be independent."""
    from scipy.stats import binom

    return min(1.0, 2 * float(binom.cdf(min(only_first, only_second), only_first + only_second, 0.5)))


def permutation_test(lemmas: Any, differences: np.ndarray) -> float:
    """The exact two-sided chance of a total this far from zero, were each lemma's rows to swap sides at random."""
    from scipy.stats import binom

    by_lemma = sums_by_lemma(lemmas, differences[:, None])[:, 0].astype(int)
    chances = np.ones(1)  # Of each total of the lemmas that fall on the first side.
    for size, n in zip(*np.unique(np.abs(by_lemma[by_lemma != 0]), return_counts=True), strict=True):
        own = binom.pmf(np.arange(n + 1), n, 0.5)
        joint = np.zeros(len(chances) + size * n)
        for offset in range(min(size, len(chances))):
            joint[offset::size] = np.convolve(chances[offset::size], own)
        chances = joint
    smaller_side = (np.abs(by_lemma).sum() - abs(by_lemma.sum())) // 2
    return min(1.0, 2 * float(chances[: smaller_side + 1].sum()))


def seed_interval(values: Any) -> list[float]:
    """Student's interval for the mean of two seeds' figures or more."""
    from scipy import stats

    own = np.asarray(values, float)
    reach = stats.t.ppf((1 + LEVEL) / 2, len(own) - 1) * own.std(ddof=1) / len(own) ** 0.5
    return [float(own.mean() - reach), float(own.mean() + reach)]
