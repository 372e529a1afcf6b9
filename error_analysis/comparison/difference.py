"""The difference between two systems' accuracies, its tests, and the verdict."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from morpholens.core.results import Estimate
from morpholens.core.uncertainty import LEVEL, Interval, mcnemar, paired_difference, permutation_test

NEGLIGIBLE = 0.01
Winner = Literal["first", "second"] | None


@dataclass(frozen=True, kw_only=True)
class Difference:
    """`difference` is the second's accuracy minus the first's, as they were fitted. `p_value` is McNemar's.

    Where either has several seeds, `recipe_difference` is that of the seeds' means, and the verdict rests on it.
    """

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
    recipe_difference: float | None
    recipe_interval: Interval | None
    winner: Winner
    verdict: str

    @property
    def judged(self) -> Estimate:
        """What the verdict rests on."""
        if self.recipe_difference is None:
            return Estimate.of(self.difference, self.interval)
        return Estimate.of(self.recipe_difference, self.recipe_interval)


def compare_outcomes(
    lemmas: Any,
    first: np.ndarray,
    second: np.ndarray,
    by_seed: tuple[np.ndarray, np.ndarray] | None = None,
    level: float = LEVEL,
) -> Difference:
    """Compare which rows each system gets right. `by_seed` has the same of their seeds, as [row, seed]."""
    of_first, of_second = by_seed or (first[:, None], second[:, None])
    seeds = of_first.shape[1], of_second.shape[1]
    differences = second.astype(int) - first.astype(int)
    only_first, only_second = int((differences < 0).sum()), int((differences > 0).sum())
    fitted = paired_difference(lemmas, first, second, level)
    recipes = paired_difference(lemmas, of_first, of_second, level) if max(seeds) > 1 else None
    return Difference(
        total=len(first),
        first_accuracy=float(first.mean()),
        second_accuracy=float(second.mean()),
        only_first=only_first,
        only_second=only_second,
        difference=fitted.value,
        interval=fitted.ends,
        p_value=mcnemar(only_first, only_second),
        p_value_by_lemma=permutation_test(lemmas, differences),
        first_seeds=of_first.mean(0).tolist(),
        second_seeds=of_second.mean(0).tolist(),
        first_deviation=_deviation(of_first),
        second_deviation=_deviation(of_second),
        recipe_difference=recipes.value if recipes else None,
        recipe_interval=recipes.ends if recipes else None,
        winner=winner_of(recipes or fitted),
        verdict=f"{outcome_of(recipes or fitted)}, {scope_of(*seeds)}",
    )


def winner_of(gap: Estimate) -> Winner:
    low, high = gap.ends
    if low > 0:
        return "second"
    return "first" if high < 0 else None


def outcome_of(gap: Estimate) -> str:
    if winner := winner_of(gap):
        return f"the {winner} is better"
    largest = max(map(abs, gap.ends))
    if largest < NEGLIGIBLE:
        return "about equal, to within one point"
    return f"cannot tell, since a gap of up to {100 * largest:.1f} points could have been missed"


def scope_of(first_seeds: int, second_seeds: int) -> str:
    """What a claim about two systems is about."""
    if min(first_seeds, second_seeds) > 1:
        return f"for the recipes, from {first_seeds} and {second_seeds} seeds"
    if max(first_seeds, second_seeds) > 1:
        return "for the recipe of the system with several seeds, and the fitted model of the one with one seed"
    return "for these fitted models; one seed each says nothing of their recipes"


def _deviation(is_right: np.ndarray) -> float | None:
    return float(is_right.mean(0).std(ddof=1)) if is_right.shape[1] > 1 else None
