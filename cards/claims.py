"""Findings as a page shows them: each with a small figure, and a link to the table row that holds its number."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import pandas as pd

from morpholens.cards.plot import NARROW
from morpholens.cards.report import Figure, Section, Table
from morpholens.core.results import Evidence, Finding, Titles, Unit

MOST_HEADLINES = 6
NUMBERS = {Unit.SHARE: "{:.1%}", Unit.POINTS: "{:.1f}", Unit.CORRELATION: "{:.2f}", Unit.COUNT: "{:,.0f}"}
AXES = {Unit.SHARE: "%", Unit.POINTS: "~f", Unit.CORRELATION: "~f", Unit.COUNT: "d"}
COLUMNS = ["finding", "system", "quantity", "estimate", "interval", "words", "seeds"]


@dataclass(frozen=True)
class Claim:
    """`anchor` is the id that its link leads to, and `figure` an SVG or empty."""

    sentence: str
    topic: str
    importance: int
    is_null: bool
    is_caveat: bool
    anchor: str
    figure: str


def finding_record(finding: Finding, titles: Titles = str) -> dict[str, Any]:
    return {"kind": type(finding).__name__, "sentence": finding.sentence(titles)} | asdict(finding)


def claims_of(section: Section) -> list[Claim]:
    claims = []
    for number, finding in enumerate(section.findings, 1):
        evidence = finding.evidence(section.titles)
        anchor = _anchor(section, number, 1) if evidence else section.id
        figure = _small_figure(finding, evidence) if evidence and not finding.is_null else ""
        sentence = finding.sentence(section.titles)
        claims.append(
            Claim(sentence, finding.topic, finding.importance, finding.is_null, finding.is_caveat, anchor, figure)
        )
    return claims


def headlines(claims: Sequence[Claim]) -> list[Claim]:
    """The most important of those that show something. A topic comes twice only if there are too few topics."""
    shown = [claim for claim in claims if not (claim.is_null or claim.is_caveat)]
    repeats = [[earlier.topic for earlier in shown[:place]].count(claim.topic) for place, claim in enumerate(shown)]
    chosen = sorted(range(len(shown)), key=lambda place: (repeats[place], -shown[place].importance))[:MOST_HEADLINES]
    return [shown[place] for place in sorted(chosen, key=lambda place: (-shown[place].importance, place))]


def with_evidence(section: Section) -> Section:
    """With a table of its findings' numbers, as their sentences give them."""
    rows = {
        _anchor(section, number, line): _row(finding, evidence, is_first=line == 1)
        for number, finding in enumerate(section.findings, 1)
        for line, evidence in enumerate(finding.evidence(section.titles), 1)
    }
    if not rows:
        return section
    subject = next((block.subject for block in section.blocks if isinstance(block, Figure | Table)), "")
    table = Table(
        pd.DataFrame(rows.values(), columns=COLUMNS).astype({"words": "Int64"}),
        "The numbers behind the findings",
        "An interval is wider than in the tables above where its finding was picked from several.",
        headings={"interval": "95% interval"},
        subject=subject,
        anchors=list(rows),
    )
    return replace(section, blocks=[*section.blocks, table])


def _anchor(section: Section, finding: int, line: int) -> str:
    return f"{section.id}-finding-{finding}-{line}"


def _values(evidence: Evidence) -> list[float]:
    """The estimate and the ends of its interval, if it has one, in their unit."""
    scale = 100 if evidence.unit is Unit.POINTS else 1
    return [scale * value for value in (evidence.estimate.value, *(evidence.estimate.interval or ()))]


def _row(finding: Finding, evidence: Evidence, is_first: bool) -> list[Any]:
    """A finding counts the words of its first number; a control may have others."""
    value, *ends = ("" if pd.isna(number) else NUMBERS[evidence.unit].format(number) for number in _values(evidence))
    value += " points" * bool(value and evidence.unit is Unit.POINTS)
    interval = " to ".join(filter(None, ends))
    return [
        finding.topic,
        finding.system,
        evidence.label,
        value,
        interval,
        finding.words if is_first else None,
        finding.seeds,
    ]


def _small_figure(finding: Finding, evidence: Sequence[Evidence]) -> str:
    from morpholens.cards.figures import estimates

    unit = evidence[0].unit
    rows = [
        dict(zip(["label", "value", "low", "high"], [found.label, *_values(found)], strict=False))
        for found in evidence
        if found.unit is unit
    ]
    table = pd.DataFrame(rows, columns=["label", "value", "low", "high"])
    return Figure(estimates(table, str(unit), AXES[unit]), finding.topic, subject=finding.system).drawn(NARROW)
