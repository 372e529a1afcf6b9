"""Whether answers given with probability p are right in a share p of cases."""

import numpy as np
import pandas as pd

from morpholens.core.rows import MAX_FORM_LENGTH, sample_rows
from morpholens.error_analysis.predictions import Predictions
from morpholens.systems.protocol import Scores

BINS, CALIBRATION_ROWS = 10, 2000


def reliability(probabilities: np.ndarray, correct: np.ndarray) -> pd.DataFrame:
    """The mean `confidence_share` and the accuracy in each tenth of the scale that holds answers."""
    answers = pd.DataFrame({"probability": probabilities, "correct": correct})
    bins = answers.groupby(np.digitize(probabilities, np.arange(1, BINS) / BINS))
    table = bins.agg(confidence_share=("probability", "mean"), accuracy=("correct", "mean"), total=("correct", "size"))
    return table.reset_index(drop=True)


def reliability_of(system: Scores, predictions: Predictions) -> pd.DataFrame:
    """On a sample of the rows. An ensemble's probability is the mean of its seeds'."""
    rows = predictions.rows
    rows = sample_rows(rows[rows["prediction"].str.len().between(1, MAX_FORM_LENGTH)], CALIBRATION_ROWS)
    probabilities = np.exp(system.score_by_seed(rows, "prediction")).mean(0)
    return reliability(probabilities, (rows["form"] == rows["prediction"]).to_numpy())


def calibration_error(table: pd.DataFrame) -> float:
    """The expected calibration error of a `reliability` table: the mean gap between confidence and accuracy."""
    return float(np.average((table["confidence_share"] - table["accuracy"]).abs(), weights=table["total"]))
