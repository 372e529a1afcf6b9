from dataclasses import dataclass

from morpholens.cards.text import joined, missed_lead, percent
from morpholens.core.models.sites import Site
from morpholens.core.results import Estimate, Finding, Titles
from morpholens.probes.replacements.trials import INTERCHANGE


@dataclass(frozen=True, kw_only=True)
class ReplacementEffect(Finding):
    """`estimate` is the share of words that follow their donor, or the accuracy that erasure costs.

    `lead` is its least over each control, and over no effect at all.
    """

    method: str
    concept: str
    layer: int
    position: str
    strongest_control: str
    lead: Estimate

    @property
    def is_shown(self) -> bool:
        return self.lead.ends[0] > 0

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
