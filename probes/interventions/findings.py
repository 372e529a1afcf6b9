from dataclasses import dataclass

import pandas as pd

from morpholens.cards.text import percent, with_interval
from morpholens.core.results import Estimate, Finding, Titles
from morpholens.core.uncertainty import seed_estimate
from morpholens.probes.interventions.steering import CONTROL_PROBE, PROBE, RANDOM


@dataclass(frozen=True, kw_only=True)
class Corrections(Finding):
    """`control` is the share that the control probe's step corrects, and `harm` that of right answers spoilt."""

    random: Estimate
    harm: float

    def sentence(self, title: Titles = str) -> str:
        harm = "" if pd.isna(self.harm) else f" The probe's step also spoils {percent(self.harm)} of the right answers."
        return (
            f"A step along the probe's gradient corrects {with_interval(self.estimate)} of {title(self.system)}'s "
            f"{self.words:,} wrong classes; one along the control probe's, {with_interval(self.control)}; and a random "
            f"one, {with_interval(self.random)}.{harm}"
        )


def corrections(name: str, outcomes: pd.DataFrame) -> Finding:
    by_direction = dict(list(outcomes[outcomes["class"] == "all"].groupby("direction")))
    corrected = {direction: seed_estimate(rows["corrected_share"]) for direction, rows in by_direction.items()}
    return Corrections(
        system=name,
        estimate=corrected[PROBE],
        control=corrected[CONTROL_PROBE],
        words=round(by_direction[PROBE]["words"].mean()),
        seeds=outcomes["seed"].nunique(),
        table="rows",
        random=corrected[RANDOM],
        harm=float(by_direction[PROBE]["harm_share"].mean()),
    )
