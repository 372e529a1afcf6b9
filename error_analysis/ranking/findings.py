from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from morpholens.cards.text import opening, with_interval
from morpholens.core.results import Estimate, Evidence, Finding, Titles, Unit, listed_evidence
from morpholens.core.uncertainty import paired_difference, share_estimate
from morpholens.error_analysis.comparison.difference import scope_of, winner_of
from morpholens.error_analysis.predictions import Predictions
from morpholens.systems.notes import PRETRAINED

MIN_ROWS = 10


@dataclass(frozen=True, kw_only=True)
class Lead(Finding):
    """`estimate` is the best system's accuracy, and `control` that of the `rival` that it leads least surely."""

    topic, importance = "Accuracy on test forms", 4
    systems: int
    rival: str
    rival_seeds: int
    lead: Estimate
    is_shown: bool

    def evidence(self, title: Titles = str) -> list[Evidence]:
        accuracies = listed_evidence({title(self.system): self.estimate, title(self.rival): self.control})
        return [*accuracies, Evidence("the lead", self.lead, Unit.POINTS)]

    def sentence(self, title: Titles = str) -> str:
        low, high = self.lead.ends
        gap = f"{100 * self.lead.value:.1f} points ({100 * low:.1f} to {100 * high:.1f})"
        scope = scope_of(self.seeds, self.rival_seeds)
        if self.is_shown:
            return (
                f"Of {self.systems} systems, {title(self.system)} gets most test forms right: "
                f"{with_interval(self.estimate)}. It leads {title(self.rival)} by {gap}, {scope}."
            )
        return (
            f"Of {self.systems} systems, none is shown to be best. On test forms, {title(self.system)} scores "
            f"{with_interval(self.estimate)} and {title(self.rival)} {with_interval(self.control)}: a gap of {gap}."
        )


@dataclass(frozen=True, kw_only=True)
class Relatives(Finding):
    """`estimate` is the accuracy on words that end in a training lemma, and `control` that on the rest."""

    topic = "Accuracy with and without a known relative"

    @property
    def is_null(self) -> bool:
        assert self.estimate and self.control
        return not (self.control.lies_below(self.estimate) or self.estimate.lies_below(self.control))

    def evidence(self, title: Titles = str) -> list[Evidence]:
        return listed_evidence({"ends in a training lemma": self.estimate, "the rest": self.control})

    def sentence(self, title: Titles = str) -> str:
        return (
            f"{opening(title(self.system))} is right on {with_interval(self.estimate)} of the words that end in a "
            f"training lemma, and on {with_interval(self.control)} of the rest."
        )


@dataclass(frozen=True, kw_only=True)
class MayHaveSeen(Finding):
    is_caveat = True

    def sentence(self, title: Titles = str) -> str:
        return f"{opening(title(self.system))} {PRETRAINED}"


def pretrained(predictions: Sequence[Predictions]) -> Iterator[Finding]:
    for found in predictions:
        if found.notes.is_pretrained:
            yield MayHaveSeen(
                system=found.name, estimate=None, words=len(found.rows), seeds=len(found.seeds), table="rows"
            )


def lead(best: Predictions, others: Sequence[Predictions]) -> Finding:
    """It must beat every other system, which needs no further correction."""
    lemmas = best.rows["lemma"]
    leads = [(other, paired_difference(lemmas, other.is_right_by_seed, best.is_right_by_seed)) for other in others]
    rival, gap = min(leads, key=lambda pair: pair[1].ends[0])
    return Lead(
        system=best.name,
        estimate=share_estimate(lemmas, best.is_right_by_seed),
        control=share_estimate(lemmas, rival.is_right_by_seed),
        words=len(lemmas),
        seeds=best.is_right_by_seed.shape[1],
        table="rows",
        systems=1 + len(others),
        rival=rival.name,
        rival_seeds=rival.is_right_by_seed.shape[1],
        lead=gap,
        is_shown=winner_of(gap) == "second",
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
