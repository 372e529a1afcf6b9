"""Whether one system is better than another on the same rows."""

from typing import Any

import numpy as np

from morpholens.core.uncertainty import LEVEL, mcnemar, percentiles, permutation_test, resampled_means


def compare_outcomes(
    lemmas: Any,
    first: np.ndarray,
    second: np.ndarray,
    seed_accuracies: tuple[list[float], list[float]] = ([], []),
) -> dict[str, Any]:
    """Compare which rows each system gets right. `difference` is the second's accuracy minus the first's.

    The verdict rests on the test by lemma, and a gap smaller than the deviation over seeds is no finding.
    """
    differences = second.astype(int) - first.astype(int)
    only_first, only_second = int((differences < 0).sum()), int((differences > 0).sum())
    spreads = [float(np.std(own, ddof=1)) if len(own) > 1 else None for own in seed_accuracies]
    gap, p_value = float(differences.mean()), permutation_test(lemmas, differences)
    if p_value >= 1 - LEVEL:
        verdict = "no significant difference"
    elif abs(gap) < max(spread or 0 for spread in spreads):
        verdict = "no finding: the gap is smaller than the spread over seeds"
    else:
        verdict = f"the {'second' if gap > 0 else 'first'} is better"
    return {
        "total": len(first),
        "first_accuracy": float(first.mean()),
        "second_accuracy": float(second.mean()),
        "only_first": only_first,
        "only_second": only_second,
        "difference": gap,
        "interval": list(percentiles(resampled_means(lemmas, differences))),
        "p_value": mcnemar(only_first, only_second),
        "p_value_by_lemma": p_value,
        "first_seeds": seed_accuracies[0],
        "second_seeds": seed_accuracies[1],
        "first_deviation": spreads[0],
        "second_deviation": spreads[1],
        "verdict": verdict,
    }
