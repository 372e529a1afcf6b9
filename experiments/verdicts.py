"""A paper's figures and findings beside ours, each with a verdict that follows from one rule."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from morpholens.cards.report import Section, Table
from morpholens.core.uncertainty import seed_interval

LEEWAY, PAPER_SEEDS = 0.01, 5
RULES = (
    "A figure agrees if the paper's is within one point of ours, or within its range: what chance allows between the "
    "two sets of seeds, or else our 95% interval. A finding is an effect that the paper reports. It holds if our 95% "
    "interval lies above zero, is reversed if it lies below, and otherwise is not shown."
)


class Verdict(NamedTuple):
    where: str
    what: str
    paper_share: float | None
    our_share: float
    interval: list[float] | None
    verdict: str


def _values(ours: Any) -> np.ndarray:
    """No seed may have had a word to measure it on."""
    return np.atleast_1d(np.asarray(ours, float)) if np.size(ours) else np.array([np.nan])


def figure(where: str, what: str, paper: float, ours: Any, interval: Sequence[float] | None = None) -> Verdict:
    """`ours` is a share, or one for each seed."""
    values = _values(ours)
    mean, seeds = float(values.mean()), len(values)
    if interval is None and seeds > 1:
        reach = stats.t.ppf(0.975, seeds - 1) * values.std(ddof=1) * (1 / seeds + 1 / PAPER_SEEDS) ** 0.5
        interval = [max(0, mean - reach), min(1, mean + reach)]
    agrees = abs(mean - paper) <= LEEWAY or (interval is not None and interval[0] <= paper <= interval[1])
    verdict = "agrees" if agrees else "higher" if mean > paper else "lower" if mean < paper else "not measured"
    return Verdict(where, what, paper, mean, list(interval) if interval else None, verdict)


def finding(where: str, what: str, paper: float | None, ours: Any, interval: Sequence[float] | None = None) -> Verdict:
    """`ours` is the effect, or each seed's. The paper says that it is above zero."""
    values = _values(ours)
    interval = seed_interval(values) if interval is None and len(values) > 1 else interval
    verdict = (
        "needs two seeds"
        if interval is None
        else "holds"
        if interval[0] > 0
        else "reversed"
        if interval[1] < 0
        else "not shown"
    )
    return Verdict(where, what, paper, float(values.mean()), list(interval) if interval else None, verdict)


def null_finding(where: str, what: str, ours: float, interval: Sequence[float]) -> Verdict:
    """The paper found no effect."""
    return Verdict(
        where, what, None, ours, list(interval), "holds" if interval[0] <= 0 <= interval[1] else "an effect shows"
    )


def table_of(verdicts: Iterable[Verdict]) -> Table:
    rows = pd.DataFrame(verdicts, columns=Verdict._fields).astype({"paper_share": float})
    return Table(rows, "Our results beside the paper's.")


def summary(verdicts: Sequence[Verdict], method: str) -> Section:
    is_figure = [own.verdict in ("agrees", "higher", "lower", "not measured") for own in verdicts]
    figures, claims = (
        [own for own, kind in zip(verdicts, is_figure, strict=True) if kind == wanted] for wanted in (True, False)
    )
    agreeing, holding = sum(own.verdict == "agrees" for own in figures), sum(own.verdict == "holds" for own in claims)
    findings = [
        f"{holding} of the paper's {len(claims)} findings hold, and {agreeing} of its {len(figures)} figures "
        "agree with ours.",
        *(f"{own.where}, {own.what}: {own.verdict}." for own in claims if own.verdict != "holds"),
    ]
    tables = Table(table_of(claims).rows, "Findings."), Table(table_of(figures).rows, "Figures.")
    return Section("verdicts", "Verdicts", [method, RULES, *tables], findings)
