from dataclasses import dataclass

import pandas as pd

from morpholens.cards.text import joined, missed_lead, percent, with_interval
from morpholens.core.models.sites import Site
from morpholens.core.results import Estimate, Evidence, Finding, Titles, Unit, listed_evidence
from morpholens.core.uncertainty import least_lead, share_of_seeds
from morpholens.probes.interventions.steering import CONTROL_PROBE, PROBE, RANDOM


@dataclass(frozen=True, kw_only=True)
class Corrections(Finding):
    """`control` is the share that the control probe's step corrects, and `harm` that of right answers spoilt."""

    topic = "Wrong classes that steering corrects"
    random: Estimate
    harm: float
    site: str | None = None

    @property
    def lead(self) -> Estimate:
        assert self.estimate and self.control
        return least_lead(self.estimate, [self.control, self.random])

    @property
    def is_shown(self) -> bool:
        return self.lead.ends[0] > 0

    def evidence(self, title: Titles = str) -> list[Evidence]:
        steps = {"the probe's step": self.estimate, "the control probe's": self.control, "a random step": self.random}
        harm = None if pd.isna(self.harm) else Estimate(self.harm)
        return [
            *listed_evidence(steps | {"right answers spoilt": harm}),
            Evidence("the least lead", self.lead, Unit.POINTS),
        ]

    def sentence(self, title: Titles = str) -> str:
        where = f" in {self.site}" if self.site else ""
        figures = (
            f"A step along the probe's gradient{where} corrects {with_interval(self.estimate)} of "
            f"{title(self.system)}'s {self.words:,} wrong classes; one along the control probe's, "
            f"{with_interval(self.control)}; and a random one, {with_interval(self.random)}."
        )
        harm = "" if pd.isna(self.harm) else f"The probe's step also spoils {percent(self.harm)} of the right answers."
        if self.is_shown:
            return joined(figures, harm)
        return joined("Steering by the probe is not shown to beat its controls.", figures, missed_lead(self.lead), harm)


def corrections(name: str, outcomes: pd.DataFrame, site: Site | None = None) -> Finding:
    by_direction = dict(list(outcomes[outcomes["class"] == "all"].groupby("direction")))
    words = by_direction[PROBE]["words"].mean()
    corrected = {direction: share_of_seeds(rows["corrected_share"], words) for direction, rows in by_direction.items()}
    return Corrections(
        system=name,
        estimate=corrected[PROBE],
        control=corrected[CONTROL_PROBE],
        words=round(words),
        seeds=outcomes["seed"].nunique(),
        table="rows",
        site=str(site) if site else None,
        random=corrected[RANDOM],
        harm=float(by_direction[PROBE]["harm_share"].mean()),
    )
