"""The HTML report: one file that needs no network, made of sections."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from morpholens.cards.text import TEMPLATES, ShownTable, shown_table
from morpholens.core.files import write_text
from morpholens.core.results import Finding, Titles


@dataclass(frozen=True)
class Figure:
    """An Altair chart, with a caption that says how to read it."""

    chart: Any
    caption: str
    folded: bool = False

    @cached_property
    def svg(self) -> str:
        import vl_convert

        return vl_convert.vegalite_to_svg(self.chart.to_dict(validate=False), allowed_base_urls=[])

    def html(self) -> str:
        return TEMPLATES.get_template("figure.html").render(figure=self)


@dataclass(frozen=True)
class Table:
    """`headings` replace some columns' names wherever people read it."""

    rows: pd.DataFrame
    caption: str = ""
    folded: bool = False
    headings: Mapping[str, str] = field(default_factory=dict)
    needs_page = False  # Whether it works only with the script and style of a whole page, and so not in a notebook.

    def shown(self) -> ShownTable:
        return shown_table(self.rows, self.headings)

    def html(self) -> str:
        return TEMPLATES.get_template("table.html").render(table=self.shown(), folded=self.folded)


@dataclass(frozen=True)
class Heading:
    heading: str


Block = str | Heading | Figure | Table  # A string is a paragraph.


@dataclass(frozen=True)
class Section:
    """Its `findings` stand at the top of the report."""

    id: str
    title: str
    blocks: Sequence[Block]
    findings: Sequence[Finding] = ()
    titles: Titles = str

    @classmethod
    def joined(cls, parts: Mapping[str, "Section"], titles: Titles = str) -> "Section":
        """One section from several like it, each under its name."""
        first = next(iter(parts.values()))
        blocks = [block for name, part in parts.items() for block in (Heading(name), *part.blocks)]
        findings = [finding for part in parts.values() for finding in part.findings]
        return cls(first.id, first.title, blocks if len(parts) > 1 else first.blocks, findings, titles)

    def rendered(self, files: Sequence[Sequence[str]] = ()) -> "Rendered":
        """`files` has, for each block, the names of the files that hold it."""
        html = TEMPLATES.get_template("section.html").render(section=self, files=files or [()] * len(self.blocks))
        records = [finding_record(finding, self.titles) for finding in self.findings]
        return Rendered(self.id, self.title, html, [record["sentence"] for record in records], records)


@dataclass(frozen=True)
class Rendered:
    """A section as the page needs it, which can be kept as JSON. `findings` are the sentences of `finding_data`."""

    id: str
    title: str
    html: str
    findings: list[str]
    finding_data: list[dict[str, Any]] = field(default_factory=list)


def finding_record(finding: Finding, titles: Titles = str) -> dict[str, Any]:
    return {"kind": type(finding).__name__, "sentence": finding.sentence(titles)} | asdict(finding)


def write_report(path: Path, title: str, sections: Sequence[Rendered]) -> None:
    page = TEMPLATES.get_template("report.html").render(title=title, sections=sections, version=version("morpholens"))
    write_text(path, page)
