"""Whether answers given with probability p are right in a share p of cases."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from morpholens.core.rows import MAX_FORM_LENGTH, sample_rows
from morpholens.core.uncertainty import gaps_by_chance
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


@dataclass(frozen=True)
class Calibration:
    """`gap` is the mean gap between confidence and accuracy. A perfect model has one too, by chance."""

    answers: int
    gap: float
    gap_by_chance: float
    most_by_chance: float

    @classmethod
    def of(cls, table: pd.DataFrame) -> Calibration:
        """From a `reliability` table."""
        confidence, totals = table["confidence_share"].to_numpy(), table["total"].to_numpy()
        gap = float(np.average(abs(confidence - table["accuracy"]), weights=totals))
        return cls(int(totals.sum()), gap, *gaps_by_chance(confidence, totals))

    @property
    def error(self) -> float:
        """The expected calibration error, less what chance adds to it. The two add up as squares."""
        return max(0.0, self.gap**2 - self.gap_by_chance**2) ** 0.5

    @property
    def is_off(self) -> bool:
        return self.gap > self.most_by_chance

    def __str__(self) -> str:
        opening = f"On {self.answers:,} test rows, the probability of the best form is"
        if self.is_off:
            return f"{opening} off by {100 * self.error:.1f} points (expected calibration error, net of chance)."
        return (
            f"{opening} not shown to be off: it differs from the accuracy by {100 * self.gap:.1f} points, and chance "
            f"gives up to {100 * self.most_by_chance:.1f}."
        )
