from dataclasses import dataclass

import pandas as pd

from morpholens.cards.text import with_interval
from morpholens.core.results import Estimate, Finding, Titles
from morpholens.core.uncertainty import seed_estimate
from morpholens.probes.probing.labels import ProbeRows
from morpholens.probes.probing.seed_probes import LAST_STEP


@dataclass(frozen=True, kw_only=True)
class WhatProbesRead(Finding):
    """`estimate` is the macro F1 at the last step, and `control` that of the strongest `baseline`."""

    label: str | None
    baseline: str
    control_task: Estimate

    def sentence(self, title: Titles = str) -> str:
        return (
            f"From {title(self.system)}'s encoder, linear probes give {self.label or 'the class that it will predict'} "
            f"with a macro F1 of {with_interval(self.estimate)}, and random classes with "
            f"{with_interval(self.control_task)}. The strongest baseline, “{self.baseline}”, reaches "
            f"{with_interval(self.control)}."
        )


def at_last_epoch(scores: pd.DataFrame) -> pd.DataFrame:
    return scores[scores["epoch"] == scores.groupby("seed")["epoch"].transform("max")]


def what_probes_read(name: str, scores: pd.DataFrame, rows: ProbeRows) -> Finding:
    state, last = scores["component"].iloc[0], at_last_epoch(scores)
    last = last[(last["train_step"] == LAST_STEP) & (last["step"] == LAST_STEP)]
    f1 = last.groupby(["task", "component", "seed"])["macro_f1"].mean()
    baseline = f1["baseline"].groupby("component").mean().idxmax()
    return WhatProbesRead(
        system=name,
        estimate=seed_estimate(f1["class", state]),
        control=seed_estimate(f1["baseline", baseline]),
        words=len(rows.held_out),
        seeds=scores["seed"].nunique(),
        table="rows",
        label=rows.label,
        baseline=baseline,
        control_task=seed_estimate(f1["control", state]),
    )
