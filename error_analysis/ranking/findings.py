from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from morpholens.cards.text import opening, with_interval
from morpholens.core.results import Estimate, Finding, Titles
from morpholens.core.uncertainty import share_estimate
from morpholens.error_analysis.comparison.difference import Verdict, compare_single_models
from morpholens.error_analysis.predictions import Predictions

MIN_ROWS = 10
LEADS = {Verdict.NOT_SIGNIFICANT: "is not significant", Verdict.WITHIN_SEEDS: "is within the spread over seeds"}


@dataclass(frozen=True, kw_only=True)
class Lead(Finding):
    """`estimate` is the best system's accuracy, and `control` that of the second, its `rival`."""

    systems: int
    rival: str
    lead: Estimate
    p_value: float
    verdict: Verdict

    def sentence(self, title: Titles = str) -> str:
        assert self.lead.interval
        low, high = self.lead.interval
        p_value = "p < 0.001" if self.p_value < 0.001 else f"p = {self.p_value:.2g}"
        return (
            f"Of {self.systems} systems, {title(self.system)} gets most test forms right: "
            f"{with_interval(self.estimate)}. Its lead over {title(self.rival)} "
            f"{LEADS.get(self.verdict, 'is significant')}: {100 * self.lead.value:.1f} points "
            f"({100 * low:.1f} to {100 * high:.1f}; {p_value})."
        )


@dataclass(frozen=True, kw_only=True)
class Relatives(Finding):
    """`estimate` is the accuracy on words that end in a training lemma, and `control` that on the rest."""

    def sentence(self, title: Titles = str) -> str:
        return (
            f"{opening(title(self.system))} is right on {with_interval(self.estimate)} of the words that end in a "
            f"training lemma, and on {with_interval(self.control)} of the rest."
        )


def lead(best: Predictions, second: Predictions, systems: int) -> Finding:
    lemmas = best.rows["lemma"]
    gap = compare_single_models(lemmas.to_numpy(), second.is_right_by_seed, best.is_right_by_seed)
    return Lead(
        system=best.name,
        estimate=share_estimate(lemmas, best.is_right_by_seed),
        control=share_estimate(lemmas, second.is_right_by_seed),
        words=len(lemmas),
        seeds=best.is_right_by_seed.shape[1],
        table="rows",
        systems=systems,
        rival=second.name,
        lead=Estimate.of(gap.difference, gap.interval),
        p_value=gap.p_value_by_lemma,
        verdict=gap.verdict,
    )


def relatives(predictions: Predictions, related: np.ndarray) -> Iterator[Finding]:
    lemmas, right = predictions.rows["lemma"], predictions.is_right_by_seed
    if min(related.sum(), (~related).sum()) >= MIN_ROWS:
        yield Relatives(
            system=predictions.name,
            estimate=share_estimate(lemmas[related], right[related]),
            control=share_estimate(lemmas[~related], right[~related]),
            words=int(related.sum()),
            seeds=right.shape[1],
            table="rows",
        )
