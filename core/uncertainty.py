"""Every interval and test. docs/uncertainty.md has the methods, and their measured error rates.

A figure would differ with other lemmas, and with other seeds. Each gives a margin of its own, with Student's t for its
own number, and the two are joined as the root of their sum of squares. That holds from two seeds up. Rows of one lemma
are not independent, so the lemma is the unit. Outcomes are [row] for one fitted model, or else [row, seed].

scipy.stats takes half a second to import, so only the tests that need it import it.
"""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import betaincinv, stdtrit

from morpholens.core.results import Estimate

LEVEL = 0.95
JACKKNIFE_GROUPS, SIMULATIONS = 50, 2000
Interval = list[float]


def family_level(comparisons: int) -> float:
    """Bonferroni's. Intervals at this level hold all together, and so also for one that is picked for its size."""
    return 1 - (1 - LEVEL) / max(1, comparisons)


def share_estimate(lemmas: Any, outcomes: Any, among: Any = None, level: float = LEVEL) -> Estimate:
    """The share of true `outcomes`, of all or `among` some.

    Over lemmas, it is Clopper and Pearson's interval for as many independent rows as would vary as much.
    """
    lemmas, outcomes, counted = _counted_rows(lemmas, outcomes, among)
    share = float(outcomes.sum() / counted.sum())
    residuals = (outcomes - share * counted) / counted.sum()
    by_lemma = _sums_by_lemma(lemmas, residuals.sum(1))
    variance = float((by_lemma**2).sum())
    rows, distinct = len(lemmas), len(by_lemma)
    if share in (0, 1) or distinct == 1:  # Nothing tells how alike a lemma's rows are, so each lemma counts once.
        independent = float(distinct)
    else:
        independent = min(rows, share * (1 - share) / variance) if variance else rows
        independent *= (_student(rows, level) / _student(distinct, level)) ** 2
    return _widened(_exact_share(share, independent, level), _margin(residuals.sum(0), level), lowest=0)


def share_interval(lemmas: Any, outcomes: Any) -> Interval:
    return share_estimate(lemmas, outcomes).ends


def share_of_seeds(shares: Any, words: float, level: float = LEVEL) -> Estimate:
    """The mean of each seed's share of the same number of independent `words`."""
    return _widened(_exact_share(float(np.mean(shares)), words, level), seed_margin(shares, level), lowest=0)


def effective_size(weights: Any) -> float:
    """Kish's: how many unweighted words a weighted sample is worth."""
    return float(np.sum(weights) ** 2 / np.sum(np.square(weights))) if len(weights) else 0.0


def mean_change(lemmas: Any, changes: Any, among: Any = None, level: float = LEVEL) -> Estimate:
    """The mean of `changes` between -1 and 1, such as what each word gains or loses under the same seed."""
    lemmas, changes, counted = _counted_rows(lemmas, changes, among)
    mean = float(changes.sum() / counted.sum())
    residuals = (changes - mean * counted) / counted.sum()
    by_lemma = _sums_by_lemma(lemmas, changes.sum(1)) / counted.sum()
    # As if one more lemma had changed each way, so that a few changes, or none, are not taken for certain.
    changed = by_lemma[by_lemma != 0]
    of_one_lemma = max((changed**2).mean(), len(lemmas) ** -2) if len(changed) else len(by_lemma) ** -2
    variance = (_sums_by_lemma(lemmas, residuals.sum(1)) ** 2).sum() + 2 * of_one_lemma
    over_lemmas = _student(len(by_lemma), level) * variance**0.5
    return _widened(Estimate.of(mean, (mean, mean)), np.hypot(over_lemmas, _margin(residuals.sum(0), level)))


def paired_difference(lemmas: Any, first: Any, second: Any, level: float = LEVEL) -> Estimate:
    """The second system's mean less the first's on the same rows. Each has seeds of its own, in any number."""
    first, second = _by_seed(first), _by_seed(second)
    over_lemmas = mean_change(lemmas, second.mean(1) - first.mean(1), level=level)
    return _widened(over_lemmas, np.hypot(seed_margin(first.mean(0), level), seed_margin(second.mean(0), level)))


def difference(first: Estimate, second: Estimate) -> Estimate:
    """The second less the first, from their intervals. It errs on the wide side where they rise and fall together."""
    (first_low, first_high), (second_low, second_high), gap = first.ends, second.ends, second.value - first.value
    below = np.hypot(second.value - second_low, first_high - first.value)
    above = np.hypot(second_high - second.value, first.value - first_low)
    return Estimate.of(gap, (max(-1, gap - below), min(1, gap + above)))


def least_lead(estimate: Estimate, controls: Iterable[Estimate]) -> Estimate:
    return least([difference(control, estimate) for control in controls])


def least(leads: list[Estimate]) -> Estimate:
    """End by end. It lies above zero only if every lead does."""
    return Estimate.of(min(lead.value for lead in leads), np.min([lead.ends for lead in leads], 0))


def reduction_interval(lemmas: Any, first: Any, second: Any) -> Interval:
    """For how many fewer of `second` are true than of `first`, as a share of those. It is found for their log ratio."""
    first, second = _by_seed(first), _by_seed(second)
    if not first.any():
        return [np.nan, np.nan]
    before, after = _sums_by_lemma(lemmas, first.mean(1)), _sums_by_lemma(lemmas, second.mean(1))
    # Each side gets half a lemma's worth more, so that a count of zero is not taken for certain.
    of_one_lemma = np.maximum(before, after)
    added = (of_one_lemma**2).sum() / of_one_lemma.sum() / 2
    total_before, total_after = before.sum() + added, after.sum() + added
    variance = ((after / total_after - before / total_before) ** 2).sum()
    variance += 2 * added**2 * (total_before**-2 + total_after**-2)
    margins = [
        _student(len(before), LEVEL) * variance**0.5,
        seed_margin(first.sum(0)) / total_before,
        seed_margin(second.sum(0)) / total_after,
    ]
    factor = np.exp(min(float(np.linalg.norm(margins)), 20))
    highest = 1 - total_after / total_before / factor if after.any() else 1
    return [float(1 - total_after / total_before * factor), float(highest)]


def correlation_interval(lemmas: Any, seeds: int, correlation: Callable[[np.ndarray, np.ndarray], float]) -> Interval:
    """For the `correlation` of some rows and seeds, both given as positions: a jackknife of Fisher's z over each."""

    def fishers_z(rows: np.ndarray, seeds: np.ndarray) -> float:
        return float(np.arctanh(np.clip(correlation(rows, seeds), -0.9999, 0.9999)))

    def margin(left_out_in_turn: list[float]) -> float:
        return (len(left_out_in_turn) - 1) * seed_margin(left_out_in_turn)

    groups = pd.factorize(pd.Series(lemmas))[0] % JACKKNIFE_GROUPS
    all_rows, all_seeds = np.arange(len(groups)), np.arange(seeds)
    centre = fishers_z(all_rows, all_seeds)
    if np.isnan(centre):
        return [np.nan, np.nan]
    if groups.max() < 2:
        return [-1.0, 1.0]
    over_lemmas = margin([fishers_z(all_rows[groups != group], all_seeds) for group in np.unique(groups)])
    # Where a few large values carry the correlation, as with probabilities, the jackknife alone is too sure.
    over_lemmas = np.maximum(over_lemmas, _student(len(groups), LEVEL) / max(1, len(groups) - 3) ** 0.5)
    over_seeds = margin([fishers_z(all_rows, all_seeds[all_seeds != seed]) for seed in all_seeds]) if seeds > 1 else 0
    both = np.nan_to_num(np.hypot(over_lemmas, over_seeds), nan=np.inf)  # It may rest on a single lemma or seed.
    return np.tanh([centre - both, centre + both]).tolist()


def macro_f1_margin(labels: np.ndarray, guesses: np.ndarray) -> float:
    """Over independent words, by the delta method. The mean is over the classes that occur among the labels."""
    classes = np.unique(labels)
    is_gold, is_guessed = labels[:, None] == classes, guesses[:, None] == classes
    hits, mentions = 2.0 * (is_gold & is_guessed), 1.0 * is_gold + is_guessed
    totals = mentions.sum(0)
    f1 = hits.sum(0) / totals
    residuals = ((hits - f1 * mentions) / totals).mean(1)
    # A class of few words may have had no hit, or no miss, by luck. So each gets two more of both.
    added = 2 * (((2 - 2 * f1) ** 2 + f1**2) / (totals + 2) ** 2).sum() / len(classes) ** 2
    return float(_student(len(labels), LEVEL) * ((residuals**2).sum() + added) ** 0.5)


def score_of_seeds(scores: Any, margins: Any, lowest: float = 0) -> Estimate:
    """The mean of each seed's score between `lowest` and 1, where each has its margin over the same words."""
    mean = float(np.mean(scores))
    return _widened(Estimate.of(mean, (mean, mean)), np.hypot(np.mean(margins), seed_margin(scores)), lowest)


def share_margin(share: float, words: float) -> float:
    """The longer side of the interval for a share of independent `words`."""
    low, high = _exact_share(share, words, LEVEL).ends
    return max(share - low, high - share)


def gaps_by_chance(chances: np.ndarray, counts: np.ndarray) -> tuple[float, float]:
    """How far the shares in groups of `counts` words lie from their true `chances`: on average, and at worst.

    The gap is the mean over words, and its worst is the upper end of its 95% range.
    """
    hits = np.random.default_rng(0).binomial(counts, chances.clip(0, 1), (SIMULATIONS, len(counts)))
    gaps = np.abs(hits - chances * counts).sum(1) / counts.sum()
    return float(gaps.mean()), float(np.quantile(gaps, (1 + LEVEL) / 2, method="higher"))


def seed_margin(values: Any, level: float = LEVEL) -> float:
    """Student's, for the mean of each seed's figure. One seed has none: its figure is about that fitted model alone."""
    values = np.asarray(values, float)
    return _margin((values - values.mean()) / len(values), level)


def seed_interval(values: Any, other_seeds: float = np.inf) -> Interval:
    """For the mean of two seeds' figures or more on fixed words; or for the mean that `other_seeds` would have."""
    mean, margin = float(np.mean(values)), seed_margin(values) * (1 + len(values) / other_seeds) ** 0.5
    return [mean - margin, mean + margin]


def seed_test(values: Any) -> float:
    """The p-value of Student's test of whether the seeds' mean is zero."""
    from scipy.stats import ttest_1samp

    return float(ttest_1samp(values, 0).pvalue)


def two_shares(counts: np.ndarray) -> tuple[Estimate, float]:
    """From [group, (yes, no)]: the first group's share less the second's, and Fisher's exact p-value."""
    from scipy.stats import fisher_exact

    first, second = (_exact_share(yes / (yes + no), yes + no, LEVEL) for yes, no in counts)
    return difference(second, first), float(fisher_exact(counts).pvalue)


def mcnemar(only_first: int, only_second: int) -> float:
    """McNemar's exact two-sided test, which takes rows to be independent."""
    from scipy.stats import binomtest

    return float(binomtest(only_first, only_first + only_second).pvalue) if only_first + only_second else 1.0


def permutation_test(lemmas: Any, differences: np.ndarray) -> float:
    """The exact two-sided chance of a total this far from zero, were each lemma's rows to swap sides at random."""
    from scipy.stats import binom

    by_lemma = _sums_by_lemma(lemmas, differences).astype(int)
    chances = np.ones(1)  # Of each total of the lemmas that fall on the first side.
    for size, count in zip(*np.unique(np.abs(by_lemma[by_lemma != 0]), return_counts=True), strict=True):
        of_this_size = binom.pmf(np.arange(count + 1), count, 0.5)
        joint = np.zeros(len(chances) + size * count)
        for offset in range(min(size, len(chances))):
            joint[offset::size] = np.convolve(chances[offset::size], of_this_size)
        chances = joint
    smaller_side = (np.abs(by_lemma).sum() - abs(by_lemma.sum())) // 2
    return min(1.0, 2 * float(chances[: smaller_side + 1].sum()))


def _by_seed(outcomes: Any) -> np.ndarray:
    return np.asarray(outcomes, float).reshape(len(outcomes), -1)


def _sums_by_lemma(lemmas: Any, values: np.ndarray) -> np.ndarray:
    return np.bincount(pd.factorize(np.asarray(lemmas))[0], values)


def _counted_rows(lemmas: Any, values: Any, among: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The lemmas, values and `among` of the rows that count under any seed. Values that do not count are zero."""
    values = _by_seed(values)
    counted = np.ones_like(values) if among is None else _by_seed(among)
    used = counted.any(1)
    return np.asarray(lemmas)[used], (values * counted)[used], counted[used]


def _student(units: int, level: float) -> float:
    return float(stdtrit(units - 1, (1 + level) / 2)) if units > 1 else np.inf


def _margin(residuals: np.ndarray, level: float) -> float:
    """From how far each independent unit moves a figure."""
    units = len(residuals)
    return _student(units, level) * float(units / (units - 1) * (residuals**2).sum()) ** 0.5 if units > 1 else 0.0


def _exact_share(share: float, rows: float, level: float) -> Estimate:
    hits, tail = share * rows, (1 - level) / 2
    low = betaincinv(hits, rows - hits + 1, tail) if share > 0 else 0
    high = betaincinv(hits + 1, rows - hits, 1 - tail) if share < 1 else 1
    return Estimate.of(share, (low, high))


def _widened(estimate: Estimate, margin: float, lowest: float = -1) -> Estimate:
    value, (low, high) = estimate.value, estimate.ends
    below, above = np.hypot(value - low, margin), np.hypot(high - value, margin)
    return Estimate.of(value, (max(lowest, value - below), min(1, value + above)))
