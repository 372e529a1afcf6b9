"""Whether answers given with probability p are right in a share p of cases."""

import numpy as np
import pandas as pd

BINS = 10


def reliability(probabilities: np.ndarray, correct: np.ndarray) -> pd.DataFrame:
    """The mean `confidence_share` and the accuracy in each tenth of the scale that holds answers."""
    answers = pd.DataFrame({"probability": probabilities, "correct": correct})
    bins = answers.groupby(np.minimum((probabilities * BINS).astype(int), BINS - 1))
    summary = {
        "confidence_share": ("probability", "mean"),
        "accuracy": ("correct", "mean"),
        "total": ("correct", "size"),
    }
    return bins.agg(**summary).reset_index(drop=True)


def calibration_error(table: pd.DataFrame) -> float:
    """The expected calibration error of a `reliability` table: the mean gap between confidence and accuracy."""
    return float(np.average((table["confidence_share"] - table["accuracy"]).abs(), weights=table["total"]))
