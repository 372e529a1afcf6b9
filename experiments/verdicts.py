"""A paper's figures and findings beside ours, each with a verdict that follows from one rule."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from morpholens.cards.report import Section, Table
from morpholens.core.results import Estimate, Finding, Titles
from morpholens.core.uncertainty import Interval, seed_interval

LEEWAY, PAPER_SEEDS = 0.01, 5
WIDEST_MARGIN = 0.1  # A range that is wider would take in almost any figure.
HEADINGS = {"paper_share": "paper", "our_share": "ours"}
RULES = (
    "A figure agrees if the paper's is within one point of ours, or within its range: what chance allows between the "
    "two sets of seeds, or else our 95% interval. If that range reaches over ten points either way, we cannot tell. "
    "A finding is an effect that the paper reports. It holds if our 95% interval lies above zero, is reversed if it "
    "lies below, and otherwise is not shown. A finding of no effect holds if our interval takes in zero, and lies "
    "within one point of it."
)


class OfFigure(StrEnum):
    AGREES = "agrees"
    HIGHER = "higher"
    LOWER = "lower"
    CANNOT_TELL = "cannot tell"
    NOT_MEASURED = "not measured"


class OfFinding(StrEnum):
    HOLDS = "holds"
    REVERSED = "reversed"
    NOT_SHOWN = "not shown"
    EFFECT_SHOWS = "an effect shows"
    CANNOT_TELL = "cannot tell"
    NEEDS_SEEDS = "needs two seeds"


class Verdict(NamedTuple):
    where: str
    what: str
    paper_share: float | None
    our_share: float
    interval: Interval | None
    verdict: OfFigure | OfFinding


@dataclass(frozen=True, kw_only=True)
class Tally(Finding):
    holding: int
    findings: int
    agreeing: int
    figures: int

    def sentence(self, title: Titles = str) -> str:
        return (
            f"{self.holding} of the paper's {self.findings} findings hold, and {self.agreeing} of its {self.figures} "
            "figures agree with ours."
        )


@dataclass(frozen=True, kw_only=True)
class NotReproduced(Finding):
    """`control` is the paper's effect."""

    where: str
    what: str
    verdict: OfFigure | OfFinding

    def sentence(self, title: Titles = str) -> str:
        return f"{self.where}, {self.what}: {self.verdict}."


def figure(where: str, what: str, paper: float, ours: Any, interval: Sequence[float] | None = None) -> Verdict:
    """`ours` is a share, or one for each seed."""
    values = _values(ours)
    mean = float(values.mean())
    if interval is None and len(values) > 1:
        interval = np.clip(seed_interval(values, PAPER_SEEDS), 0, 1).tolist()
    low, high = (mean, mean) if interval is None else interval
    if np.isnan(mean):
        verdict = OfFigure.NOT_MEASURED
    elif abs(mean - paper) <= LEEWAY or low <= paper <= high:
        verdict = OfFigure.AGREES if high - low <= 2 * WIDEST_MARGIN else OfFigure.CANNOT_TELL
    else:
        verdict = OfFigure.HIGHER if mean > paper else OfFigure.LOWER
    return Verdict(where, what, paper, mean, list(interval) if interval else None, verdict)


def finding(where: str, what: str, paper: float | None, ours: Any, interval: Sequence[float] | None = None) -> Verdict:
    """`ours` is the effect, or each seed's. The paper says that it is above zero."""
    values = _values(ours)
    if interval is None and len(values) > 1:
        interval = seed_interval(values)
    if interval is None:
        verdict = OfFinding.NEEDS_SEEDS
    elif interval[0] > 0:
        verdict = OfFinding.HOLDS
    else:
        verdict = OfFinding.REVERSED if interval[1] < 0 else OfFinding.NOT_SHOWN
    return Verdict(where, what, paper, float(values.mean()), list(interval) if interval else None, verdict)


def null_finding(where: str, what: str, ours: float, interval: Sequence[float]) -> Verdict:
    """The paper found no effect."""
    low, high = interval
    if low > 0 or high < 0:
        verdict = OfFinding.EFFECT_SHOWS
    else:
        verdict = OfFinding.HOLDS if low >= -LEEWAY and high <= LEEWAY else OfFinding.CANNOT_TELL
    return Verdict(where, what, None, ours, list(interval), verdict)


def table_of(verdicts: Iterable[Verdict], caption: str, folded: bool = False) -> Table:
    rows = pd.DataFrame(verdicts, columns=Verdict._fields).astype({"paper_share": float, "verdict": "str"})
    return Table(rows, caption, folded, HEADINGS)


def summary(verdicts: Sequence[Verdict], method: str, *, paper: str, words: int, seeds: int) -> Section:
    figures = [judged for judged in verdicts if isinstance(judged.verdict, OfFigure)]
    claims = [judged for judged in verdicts if isinstance(judged.verdict, OfFinding)]
    basis: dict[str, Any] = {"system": paper, "words": words, "seeds": seeds, "table": "verdicts"}
    tally = Tally(
        estimate=None,
        holding=sum(claim.verdict is OfFinding.HOLDS for claim in claims),
        findings=len(claims),
        agreeing=sum(judged.verdict is OfFigure.AGREES for judged in figures),
        figures=len(figures),
        **basis,
    )
    failures = [
        NotReproduced(
            estimate=Estimate.of(claim.our_share, claim.interval) if claim.interval else Estimate(claim.our_share),
            control=None if claim.paper_share is None else Estimate(claim.paper_share),
            where=claim.where,
            what=claim.what,
            verdict=claim.verdict,
            **basis,
        )
        for claim in claims
        if claim.verdict is not OfFinding.HOLDS
    ]
    tables = table_of(claims, "Findings."), table_of(figures, "Figures.")
    return Section("verdicts", "Verdicts", [method, RULES, *tables], [tally, *failures])


def _values(ours: Any) -> np.ndarray:
    """No seed may have had a word to measure it on."""
    return np.atleast_1d(np.asarray(ours, float)) if np.size(ours) else np.array([np.nan])
