"""The difference between two systems' accuracies, its tests, and the verdict."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np

from morpholens.core.uncertainty import LEVEL, Interval, mcnemar, mean_interval, permutation_test


class Verdict(StrEnum):
    NOT_SIGNIFICANT = "no significant difference"
    WITHIN_SEEDS = "no finding: the gap is smaller than the spread over seeds"
    FIRST = "the first is better"
    SECOND = "the second is better"


@dataclass(frozen=True, kw_only=True)
class Difference:
    """`difference` is the second's accuracy minus the first's. `p_value` is McNemar's."""

    total: int
    first_accuracy: float
    second_accuracy: float
    only_first: int
    only_second: int
    difference: float
    interval: Interval
    p_value: float
    p_value_by_lemma: float
    first_seeds: list[float]
    second_seeds: list[float]
    first_deviation: float | None
    second_deviation: float | None
    verdict: Verdict


def compare_outcomes(
    lemmas: Any, first: np.ndarray, second: np.ndarray, seed_accuracies: tuple[list[float], list[float]] = ([], [])
) -> Difference:
    """Compare which rows each system gets right."""
    differences = second.astype(int) - first.astype(int)
    only_first, only_second = int((differences < 0).sum()), int((differences > 0).sum())
    deviations = [float(np.std(seeds, ddof=1)) if len(seeds) > 1 else None for seeds in seed_accuracies]
    gap, p_value = float(differences.mean()), permutation_test(lemmas, differences)
    return Difference(
        total=len(first),
        first_accuracy=float(first.mean()),
        second_accuracy=float(second.mean()),
        only_first=only_first,
        only_second=only_second,
        difference=gap,
        interval=mean_interval(lemmas, differences),
        p_value=mcnemar(only_first, only_second),
        p_value_by_lemma=p_value,
        first_seeds=seed_accuracies[0],
        second_seeds=seed_accuracies[1],
        first_deviation=deviations[0],
        second_deviation=deviations[1],
        verdict=_verdict(gap, p_value, max(deviation or 0 for deviation in deviations)),
    )


def compare_single_models(lemmas: Any, first: np.ndarray, second: np.ndarray) -> Difference:
    """Of outcomes [row, seed], with each lemma's rows pooled over all pairs of seeds that stand side by side."""
    if first.shape[1] != second.shape[1]:  # Then each seed meets each of the other's.
        paired = np.repeat(first, second.shape[1], 1), np.tile(second, first.shape[1])
    else:
        paired = first, second
    accuracies = first.mean(0).tolist(), second.mean(0).tolist()
    return compare_outcomes(np.repeat(lemmas, paired[0].shape[1]), paired[0].ravel(), paired[1].ravel(), accuracies)


def _verdict(gap: float, p_value: float, deviation: float) -> Verdict:
    if p_value >= 1 - LEVEL:
        return Verdict.NOT_SIGNIFICANT
    if abs(gap) < deviation:
        return Verdict.WITHIN_SEEDS
    return Verdict.SECOND if gap > 0 else Verdict.FIRST
