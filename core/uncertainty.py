"""Every interval and test. Rows of one lemma are not independent, so the lemma is the unit throughout.

scipy.stats takes half a second to import, so each function that needs it imports it.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from morpholens.core.results import Estimate

LEVEL = 0.95
RESAMPLES, SLOW_RESAMPLES = 2000, 500  # Of sums, which are drawn all at once, and of any other statistic.
Interval = list[float]


def share_interval(lemmas: Any, outcomes: np.ndarray) -> Interval:
    """For the share of true `outcomes`, [row] or [row, seed].

    When they are all alike, resampling cannot vary them, so it is Wilson's interval over the lemmas.
    """
    if outcomes.any() and not outcomes.all():
        return mean_interval(lemmas, outcomes)
    from scipy.stats import binomtest

    count = pd.Series(lemmas).nunique()
    return list(map(float, binomtest(count if outcomes.any() else 0, count).proportion_ci(LEVEL, "wilson")))


def share_estimate(lemmas: Any, outcomes: np.ndarray) -> Estimate:
    return Estimate.of(outcomes.mean(), share_interval(lemmas, outcomes))


def mean_interval(lemmas: Any, values: np.ndarray) -> Interval:
    """For the mean of `values`, [row] or [row, seed], over resampled lemmas and seeds."""
    sums = _resampled_sums(lemmas, np.column_stack([np.ones(len(values)), values]))
    rows, by_seed = sums[:, 0], sums[:, 1:]
    return _percentiles((by_seed * _seed_weights(by_seed.shape[1])).sum(1) / rows)


def ratio_interval(
    totals: np.ndarray, counts: np.ndarray, minus: tuple[np.ndarray, np.ndarray] | None = None
) -> Interval:
    """For the sum of `totals` over that of `counts`, each [word, seed]; or for that less the same of other words."""
    ratios = _resampled_ratios(totals, counts)
    return _percentiles(ratios if minus is None else ratios - _resampled_ratios(*minus))


def reduction_interval(lemmas: Any, first: np.ndarray, second: np.ndarray) -> Interval:
    """For how many fewer of `second` are true than of `first`, as a share of those."""
    sums = _resampled_sums(lemmas, np.column_stack([first, second]))
    with np.errstate(divide="ignore", invalid="ignore"):
        return _percentiles(1 - sums[:, 1] / sums[:, 0])


def statistic_interval(lemmas: pd.Series, seeds: int, statistic: Callable[[np.ndarray, np.ndarray], float]) -> Interval:
    """For any `statistic` of some rows and some seeds, both given as positions."""
    random, rows_by_lemma = np.random.default_rng(0), list(lemmas.groupby(lemmas).indices.values())
    samples = []
    for _ in range(SLOW_RESAMPLES):
        drawn = random.integers(len(rows_by_lemma), size=len(rows_by_lemma))
        rows = np.concatenate([rows_by_lemma[lemma] for lemma in drawn])
        samples.append(statistic(rows, random.integers(seeds, size=seeds)))
    return _percentiles(np.array(samples))


def seed_interval(values: Any, other_seeds: float = np.inf) -> Interval:
    """Student's, for the mean of two seeds' figures or more; or for the mean that `other_seeds` would have."""
    from scipy.stats import t

    values = np.asarray(values, float)
    error = values.std(ddof=1) * (1 / len(values) + 1 / other_seeds) ** 0.5
    return [float(values.mean() + error * end) for end in t.interval(LEVEL, len(values) - 1)]


def seed_estimate(values: Any) -> Estimate:
    """The mean of each seed's figure."""
    mean = float(np.mean(values))
    return Estimate.of(mean, seed_interval(values)) if len(values) > 1 else Estimate(mean)


def seed_test(values: Any) -> float:
    """The p-value of Student's test of whether the seeds' mean is zero."""
    from scipy.stats import ttest_1samp

    return float(ttest_1samp(values, 0).pvalue)


def two_shares(counts: np.ndarray) -> tuple[Estimate, float]:
    """From [group, (yes, no)]: the first group's share less the second's, by Wald, and Fisher's exact p-value."""
    from scipy.stats import fisher_exact, norm

    sizes = counts.sum(1)
    shares = counts[:, 0] / sizes
    gap, error = shares[0] - shares[1], (shares * (1 - shares) / sizes).sum() ** 0.5
    return Estimate.of(gap, norm.interval(LEVEL, gap, error)), float(fisher_exact(counts).pvalue)


def mcnemar(only_first: int, only_second: int) -> float:
    """McNemar's exact two-sided test, which takes rows to be independent."""
    from scipy.stats import binomtest

    return float(binomtest(only_first, only_first + only_second).pvalue) if only_first + only_second else 1.0


def permutation_test(lemmas: Any, differences: np.ndarray) -> float:
    """The exact two-sided chance of a total this far from zero, were each lemma's rows to swap sides at random."""
    from scipy.stats import binom

    by_lemma = _sums_by_lemma(lemmas, differences[:, None])[:, 0].astype(int)
    chances = np.ones(1)  # Of each total of the lemmas that fall on the first side.
    for size, count in zip(*np.unique(np.abs(by_lemma[by_lemma != 0]), return_counts=True), strict=True):
        of_this_size = binom.pmf(np.arange(count + 1), count, 0.5)
        joint = np.zeros(len(chances) + size * count)
        for offset in range(min(size, len(chances))):
            joint[offset::size] = np.convolve(chances[offset::size], of_this_size)
        chances = joint
    smaller_side = (np.abs(by_lemma).sum() - abs(by_lemma.sum())) // 2
    return min(1.0, 2 * float(chances[: smaller_side + 1].sum()))


def _sums_by_lemma(lemmas: Any, values: np.ndarray) -> np.ndarray:
    """`values` [row, column] summed to [lemma, column]."""
    codes = pd.factorize(pd.Series(lemmas))[0]
    return np.column_stack([np.bincount(codes, column) for column in values.T])


def _resampled_sums(lemmas: Any, values: np.ndarray) -> np.ndarray:
    """The column sums [resample, column] of `values` when lemmas are drawn with replacement.

    Lemmas with equal sums are interchangeable, so one multinomial draw over these few kinds is a resample.
    """
    counts = pd.DataFrame(_sums_by_lemma(lemmas, values)).value_counts(sort=False).sort_index()
    kinds, total = counts.index.to_frame().to_numpy(), counts.sum()
    random = np.random.default_rng(0)
    return np.concatenate([random.multinomial(total, counts / total, 100) @ kinds for _ in range(RESAMPLES // 100)])


def _resampled_ratios(totals: np.ndarray, counts: np.ndarray) -> np.ndarray:
    sums = _resampled_sums(np.arange(len(totals)), np.column_stack([totals, counts]).astype(float))
    above, below = np.split(sums, 2, axis=1)
    weights = _seed_weights(above.shape[1])
    with np.errstate(invalid="ignore"):
        return (above * weights).sum(1) / (below * weights).sum(1)


def _seed_weights(seeds: int) -> np.ndarray:
    """Each seed's share [resample, seed] when seeds are drawn with replacement."""
    return np.random.default_rng(1).multinomial(seeds, np.full(seeds, 1 / seeds), RESAMPLES) / seeds


def _percentiles(samples: np.ndarray) -> Interval:
    samples = samples[np.isfinite(samples)]
    if not len(samples):
        return [np.nan, np.nan]
    return np.quantile(samples, [(1 - LEVEL) / 2, (1 + LEVEL) / 2]).tolist()
