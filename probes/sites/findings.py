from dataclasses import dataclass

import pandas as pd

from morpholens.core.models.sites import Site
from morpholens.core.results import Estimate, Finding, Titles
from morpholens.core.uncertainty import least_lead, score_of_seeds
from morpholens.probes.probing.findings import WhatProbesRead

CLASS, CONTROL, UNTRAINED, BASELINE = "class", "control", "untrained network", "baseline"


@dataclass(frozen=True, kw_only=True)
class WhatSiteHolds(WhatProbesRead):
    layer: int
    position: str

    def place(self, title: Titles) -> str:
        return f"{title(self.system)}'s {Site(self.layer, self.position)}"


def best_site(name: str, scores: pd.DataFrame, label: str | None, words: int) -> Finding:
    """The untrained network also gets its best site."""

    def at_best(task: str) -> tuple[int, str]:
        return scores[scores["task"] == task].groupby(["layer", "position"], sort=False)["choosing_f1"].mean().idxmax()

    def f1(task: str, site: tuple[int, str]) -> Estimate:
        return _over_seeds(
            scores[(scores["task"] == task) & (scores["layer"] == site[0]) & (scores["position"] == site[1])]
        )

    site = at_best(CLASS)
    baselines = {str(name): _over_seeds(rows) for name, rows in scores.groupby("baseline")}
    baselines[UNTRAINED] = f1(UNTRAINED, at_best(UNTRAINED))
    strongest = max(baselines, key=lambda baseline: baselines[baseline].value)
    estimate, control_task = f1(CLASS, site), f1(CONTROL, site)
    return WhatSiteHolds(
        system=name,
        estimate=estimate,
        control=baselines[strongest],
        words=words,
        seeds=scores["seed"].nunique(),
        table="rows",
        label=label,
        baseline=strongest,
        control_task=control_task,
        lead=least_lead(estimate, [*baselines.values(), control_task]),
        layer=int(site[0]),
        position=site[1],
    )


def _over_seeds(rows: pd.DataFrame) -> Estimate:
    return score_of_seeds(rows["macro_f1"].fillna(0), rows["f1_margin"].fillna(1))
