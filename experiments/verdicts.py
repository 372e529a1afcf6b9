"""A paper's figures and findings beside ours, each with a verdict that follows from one rule."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from morpholens.cards.report import Section, Table
from morpholens.core.results import Estimate, Evidence, Finding, Titles, Unit, listed_evidence
from morpholens.core.uncertainty import Interval, seed_interval

LEEWAY, PAPER_SEEDS = 0.01, 5
WIDEST_MARGIN = 0.1  # A range that is wider would take in almost any figure.
NOT_MEASURED = Estimate.of(np.nan, (np.nan, np.nan))
HEADINGS = {"paper_share": "paper", "our_share": "ours"}
RULES = (
    "A finding is an effect that the paper reports. It holds if our 95% interval, over words and seeds, lies above "
    "zero, and otherwise fails if it lies below the paper's effect. A finding of no effect holds if the interval lies "
    "within one point of zero, and otherwise fails if it excludes zero. In all other cases, we cannot tell. "
    "A figure agrees if the paper's is within one point of ours, or within its range: what chance allows between the "
    "two sets of seeds, or else our 95% interval. If that range reaches over ten points either way, we cannot tell."
)
ONE_SEED = "With one seed, these verdicts are about the fitted models alone, and not about the paper's recipe."


class OfFigure(StrEnum):
    AGREES = "agrees"
    HIGHER = "higher"
    LOWER = "lower"
    CANNOT_TELL = "cannot tell"


class OfFinding(StrEnum):
    HOLDS = "holds"
    FAILS = "fails"
    CANNOT_TELL = "cannot tell"


class Verdict(NamedTuple):
    """What could not be measured has a verdict too, so that the tally is always of the whole paper."""

    where: str
    what: str
    paper_share: float | None
    our_share: float
    interval: Interval | None
    verdict: OfFigure | OfFinding


@dataclass(frozen=True, kw_only=True)
class Tally(Finding):
    topic, importance = "The paper’s findings and figures", 4
    holding: int
    failing: int
    findings: int
    agreeing: int
    differing: int
    figures: int

    def evidence(self, title: Titles = str) -> list[Evidence]:
        counts = {
            "findings that hold": self.holding,
            "that fail": self.failing,
            "figures that agree": self.agreeing,
            "that differ": self.differing,
        }
        return listed_evidence({label: Estimate(count) for label, count in counts.items()}, Unit.COUNT)

    def sentence(self, title: Titles = str) -> str:
        return (
            f"Of the paper's {self.findings} findings, {self.holding} hold, {self.failing} fail, and for "
            f"{self.findings - self.holding - self.failing} we cannot tell. Of its {self.figures} figures, "
            f"{self.agreeing} agree with ours, {self.differing} differ, and for "
            f"{self.figures - self.agreeing - self.differing} we cannot tell."
        )


@dataclass(frozen=True, kw_only=True)
class NotReproduced(Finding):
    """`control` is the paper's effect."""

    topic = "An effect, here and in the paper"
    where: str
    what: str
    verdict: OfFigure | OfFinding

    @property
    def is_null(self) -> bool:
        return self.verdict is OfFinding.CANNOT_TELL

    def evidence(self, title: Titles = str) -> list[Evidence]:
        return listed_evidence({f"ours: {self.what}": self.estimate, "the paper's": self.control}, Unit.POINTS)

    def sentence(self, title: Titles = str) -> str:
        assert self.estimate
        if np.isnan(self.estimate.value):
            return f"{self.where}, {self.what}: cannot tell, since it could not be measured."
        low, high = self.estimate.ends
        ours = f"{100 * self.estimate.value:.1f} points ({100 * low:.1f} to {100 * high:.1f})"
        theirs = f", and the paper's {100 * self.control.value:.1f}" if self.control else ""
        return f"{self.where}, {self.what}: {self.verdict}. Our effect is {ours}{theirs}."


def figure(where: str, what: str, paper: float, ours: Any, interval: Sequence[float] | None = None) -> Verdict:
    """`ours` is a share, or one for each seed that could be measured."""
    values = np.atleast_1d(np.asarray(ours, float))
    mean = float(values.mean()) if len(values) else np.nan
    if interval is None and len(values) > 1:
        interval = np.clip(seed_interval(values, PAPER_SEEDS), 0, 1).tolist()
    low, high = (mean, mean) if interval is None else interval
    if np.isnan(mean):
        verdict = OfFigure.CANNOT_TELL
    elif abs(mean - paper) <= LEEWAY or low <= paper <= high:
        verdict = OfFigure.AGREES if high - low <= 2 * WIDEST_MARGIN else OfFigure.CANNOT_TELL
    else:
        verdict = OfFigure.HIGHER if mean > paper else OfFigure.LOWER
    return Verdict(where, what, paper, mean, list(interval) if interval else None, verdict)


def finding(where: str, what: str, paper: float | None, effect: Estimate) -> Verdict:
    """The paper says that the effect is above zero, and `paper` is its size, if it gives one."""
    low, high = effect.ends
    if low > 0:
        verdict = OfFinding.HOLDS
    elif high < (paper or 0):
        verdict = OfFinding.FAILS
    else:
        verdict = OfFinding.CANNOT_TELL
    return Verdict(where, what, paper, effect.value, effect.ends, verdict)


def null_finding(where: str, what: str, effect: Estimate) -> Verdict:
    """The paper found no effect."""
    low, high = effect.ends
    if low >= -LEEWAY and high <= LEEWAY:
        verdict = OfFinding.HOLDS
    else:
        verdict = OfFinding.FAILS if low > 0 or high < 0 else OfFinding.CANNOT_TELL
    return Verdict(where, what, None, effect.value, effect.ends, verdict)


def table_of(verdicts: Iterable[Verdict], title: str, folded: bool = False) -> Table:
    rows = pd.DataFrame(verdicts, columns=Verdict._fields).astype({"paper_share": float, "verdict": "str"})
    return Table(rows, title, folded=folded, headings=HEADINGS)


def summary(verdicts: Sequence[Verdict], method: str, *, paper: str, words: int, seeds: int) -> Section:
    figures = [judged for judged in verdicts if isinstance(judged.verdict, OfFigure)]
    claims = [judged for judged in verdicts if isinstance(judged.verdict, OfFinding)]
    counts = Counter(judged.verdict for judged in verdicts)
    basis: dict[str, Any] = {"system": paper, "words": words, "seeds": seeds, "table": "verdicts"}
    tally = Tally(
        estimate=None,
        holding=counts[OfFinding.HOLDS],
        failing=counts[OfFinding.FAILS],
        findings=len(claims),
        agreeing=counts[OfFigure.AGREES],
        differing=counts[OfFigure.HIGHER] + counts[OfFigure.LOWER],
        figures=len(figures),
        **basis,
    )
    failures = [
        NotReproduced(
            estimate=Estimate.of(claim.our_share, claim.interval),
            control=None if claim.paper_share is None else Estimate(claim.paper_share),
            where=claim.where,
            what=claim.what,
            verdict=claim.verdict,
            **basis,
        )
        for claim in claims
        if claim.verdict is not OfFinding.HOLDS
    ]
    paragraphs = [method, RULES, ONE_SEED] if seeds == 1 else [method, RULES]
    tables = table_of(claims, "Findings."), table_of(figures, "Figures.")
    return Section("verdicts", "Verdicts", [*paragraphs, *tables], [tally, *failures])
