from dataclasses import dataclass

import pandas as pd

from morpholens.cards.text import opening, percent, with_interval
from morpholens.core.results import Estimate, Evidence, Finding, Titles, Unit
from morpholens.systems.protocol import System


@dataclass(frozen=True, kw_only=True)
class LengthShortcut(Finding):
    """`estimate` is the share of a class's words that lose their class, and `control` that of the other words."""

    topic, importance = "Words that lose their class when lengthened", 2
    inflection_class: str
    added: str

    def evidence(self, title: Titles = str) -> list[Evidence]:
        assert self.estimate and self.control
        return [
            Evidence(f"the class {self.inflection_class}, with “{self.added}”", self.estimate),
            Evidence("the change in other classes", Estimate(-self.control.value), Unit.POINTS),
        ]

    def sentence(self, title: Titles = str) -> str:
        assert self.control
        return (
            f"{opening(title(self.system))} takes length as a shortcut: with “{self.added}” added and the stem "
            f"intact, {with_interval(self.estimate)} of the class {self.inflection_class} lose their class. The other "
            f"classes change by {-100 * self.control.value:+.1f} points."
        )


@dataclass(frozen=True, kw_only=True)
class NoLengthShortcut(Finding):
    """`largest_loss` is the most that any class could lose, by its interval. It is None if nothing could be tested."""

    topic = "Words that lose their class when lengthened"
    is_shown = False
    largest_loss: float | None

    def evidence(self, title: Titles = str) -> list[Evidence]:
        return [] if self.largest_loss is None else [Evidence("the most for any class", Estimate(self.largest_loss))]

    def sentence(self, title: Titles = str) -> str:
        if self.largest_loss is None:
            return f"A length shortcut could not be tested in {title(self.system)}: no two classes kept their stems."
        return (
            f"No length shortcut shows in {title(self.system)}: added length costs no class significantly more than "
            f"the rest. A class could still lose up to {percent(self.largest_loss)} of its words."
        )


def length_shortcut(system: System, words: pd.DataFrame, effects: pd.DataFrame) -> Finding:
    was_tested, seeds = "shortcut" in effects, len(system.seeds)
    if not was_tested or not effects["shortcut"].eq(True).any():
        return NoLengthShortcut(
            system=system.name,
            estimate=None,
            words=len(words),
            seeds=seeds,
            table="enforced_length",
            largest_loss=_largest_loss(effects) if was_tested else None,
        )
    worst = effects.loc[effects.loc[effects["shortcut"].eq(True), "difference"].idxmin()]
    low, high = worst["corrected_interval"]
    return LengthShortcut(
        system=system.name,
        estimate=Estimate.of(-worst["difference"], (-high, -low)),
        control=Estimate(-float(worst["control_difference"])),
        words=int((words["gold_class"] == worst["class"]).sum()),
        seeds=seeds,
        table="enforced_length",
        inflection_class=worst["class"],
        added=worst["added"],
    )


def _largest_loss(effects: pd.DataFrame) -> float:
    return max(0.0, *(-low for low, _ in effects["corrected_interval"].dropna()))
