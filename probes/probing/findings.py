from dataclasses import dataclass

import pandas as pd

from morpholens.cards.text import joined, missed_lead, with_interval
from morpholens.core.results import Estimate, Evidence, Finding, Titles, Unit, listed_evidence
from morpholens.core.uncertainty import least_lead, score_of_seeds
from morpholens.probes.probing.labels import ProbeRows
from morpholens.probes.probing.seed_probes import LAST_STEP


@dataclass(frozen=True, kw_only=True)
class WhatProbesRead(Finding):
    """`estimate` is the macro F1 at the last step, and `control` that of the strongest `baseline`.

    `lead` is the probes' least over any baseline and the control task.
    """

    topic, importance = "Macro F1 of probes", 2
    label: str | None
    baseline: str
    control_task: Estimate
    lead: Estimate

    @property
    def is_shown(self) -> bool:
        return self.lead.ends[0] > 0

    def place(self, title: Titles) -> str:
        return f"{title(self.system)}'s encoder"

    def evidence(self, title: Titles = str) -> list[Evidence]:
        scores = {"the probes": self.estimate, self.baseline: self.control, "random classes": self.control_task}
        return [*listed_evidence(scores), Evidence("the least lead", self.lead, Unit.POINTS)]

    def sentence(self, title: Titles = str) -> str:
        place, label = self.place(title), self.label or "the class that it will predict"
        figures = (
            f"macro F1 is {with_interval(self.estimate)}, against {with_interval(self.control)} for the strongest "
            f"baseline, “{self.baseline}”, and {with_interval(self.control_task)} on random classes"
        )
        if self.is_shown:
            return f"From {place}, linear probes read {label}: their {figures}."
        not_shown = f"Linear probes of {place} are not shown to beat their controls on {label}: their {figures}."
        return joined(not_shown, missed_lead(self.lead))


def at_last_epoch(scores: pd.DataFrame) -> pd.DataFrame:
    return scores[scores["epoch"] == scores.groupby("seed")["epoch"].transform("max")]


def what_probes_read(name: str, scores: pd.DataFrame, rows: ProbeRows) -> Finding:
    state, last = scores["component"].iloc[0], at_last_epoch(scores)
    last = last[(last["train_step"] == LAST_STEP) & (last["step"] == LAST_STEP)]
    by_seed = last.groupby(["task", "component", "seed"])[["macro_f1", "f1_margin"]].mean()
    f1 = {
        kind: score_of_seeds(seeds["macro_f1"], seeds["f1_margin"])
        for kind, seeds in by_seed.groupby(["task", "component"])
    }
    baselines = {component: score for (task, component), score in f1.items() if task == "baseline"}
    strongest = max(baselines, key=lambda component: baselines[component].value)
    return WhatProbesRead(
        system=name,
        estimate=f1["class", state],
        control=baselines[strongest],
        words=len(rows.held_out),
        seeds=scores["seed"].nunique(),
        table="rows",
        label=rows.label,
        baseline=strongest,
        control_task=f1["control", state],
        lead=least_lead(f1["class", state], [*baselines.values(), f1["control", state]]),
    )
