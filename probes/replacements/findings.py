from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from morpholens.cards.text import joined, missed_lead, percent
from morpholens.core.models.sites import Site
from morpholens.core.results import Estimate, Evidence, Finding, Titles, Unit, listed_evidence
from morpholens.core.uncertainty import difference, least, mean_change, seed_interval
from morpholens.probes.replacements.trials import INTERCHANGE


@dataclass(frozen=True, kw_only=True)
class ReplacementEffect(Finding):
    """`estimate` is the share of words that follow their donor, or the accuracy that erasure costs.

    `lead` is its least over each control, and over no effect at all.
    """

    topic, importance = "The effect of changing an activation", 2
    method: str
    concept: str
    layer: int
    position: str
    strongest_control: str
    lead: Estimate

    @property
    def is_shown(self) -> bool:
        return self.lead.ends[0] > 0

    def evidence(self, title: Titles = str) -> list[Evidence]:
        assert self.estimate
        effect, unit = self.estimate, Unit.POINTS
        if self.method == INTERCHANGE:
            effect, unit = Estimate.of(effect.value, (max(0, effect.ends[0]), effect.ends[1])), Unit.SHARE
        effects = listed_evidence({self.method: effect, self.strongest_control: self.control}, unit)
        return [*effects, Evidence("the least lead", self.lead, Unit.POINTS)]

    def sentence(self, title: Titles = str) -> str:
        assert self.estimate and self.control
        place = f"{title(self.system)}'s {Site(self.layer, self.position)}"
        (low, high), control = self.estimate.ends, f"the strongest control, “{self.strongest_control}”"
        if self.method == INTERCHANGE:
            doubt = "The class is not shown to follow an interchange."
            figures = (
                f"With another word's activation in {place}, {percent(self.estimate.value)} ({percent(max(0, low))} to "
                f"{percent(high)}) of {self.words:,} words take that word's class, against "
                f"{percent(self.control.value)} under {control}."
            )
        else:
            doubt = f"Erasing “{self.concept}” is not shown to cost more than its controls."
            figures = (
                f"Erasing “{self.concept}” from {place} costs {100 * self.estimate.value:.1f} points of accuracy "
                f"({100 * low:.1f} to {100 * high:.1f}), against {100 * self.control.value:.1f} under {control}."
            )
        return figures if self.is_shown else joined(doubt, figures, missed_lead(self.lead))


def effect_of_replacement(name: str, outcomes: pd.DataFrame, concept: str, site: Site) -> Finding:
    """`outcomes` has the same words for each seed, condition and draw. The first condition is the method."""
    method, seeds = outcomes["condition"].iloc[0], outcomes["seed"].nunique()
    real = outcomes[outcomes["condition"] == method]
    lemmas, counts = (real[column].to_numpy().reshape(seeds, -1).T for column in ("lemma", "counts"))
    effects = {  # [word, draw, seed]
        str(condition): rows["effect"].to_numpy(float).reshape(seeds, -1, len(lemmas)).T
        for condition, rows in outcomes.groupby("condition", sort=False)
    }
    change = partial(mean_change, lemmas[:, 0], among=counts)
    estimates = {condition: change(effect.mean(1)) for condition, effect in effects.items()}
    estimate, effect = estimates.pop(method), effects.pop(method)[:, 0]
    leads = [estimate]
    for condition, control in effects.items():
        leads.append(change(effect - control.mean(1)))
        if control.shape[1] > 1:  # It must also lie beyond where one more draw could.
            by_draw = [draw[counts].mean() for draw in np.moveaxis(control, 1, 0)]
            leads.append(difference(Estimate.of(estimates[condition].value, seed_interval(by_draw, 1)), estimate))
    strongest = max(estimates, key=lambda condition: estimates[condition].value)
    return ReplacementEffect(
        system=name,
        estimate=estimate,
        control=estimates[strongest],
        words=int(counts.any(1).sum()),
        seeds=seeds,
        table="rows",
        method=method,
        concept=concept,
        strongest_control=strongest,
        lead=least(leads),
        layer=site.layer,
        position=site.position,
    )
