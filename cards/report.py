"""What a section of a report is made of."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import pandas as pd

from morpholens.cards.plot import NARROW, WIDE, Plot
from morpholens.cards.text import TEMPLATES, ShownTable, shown_table, with_direction_marks
from morpholens.core.results import Finding, Titles


@dataclass(frozen=True)
class Figure:
    """The `caption` says how to read it, and the `subject` names its systems and data."""

    plot: Plot
    title: str
    caption: str = ""
    folded: bool = False
    subject: str = ""

    @cached_property
    def svg(self) -> str:
        return self.drawn(NARROW if self.plot.is_scaled else WIDE)

    def drawn(self, width: int) -> str:
        import vl_convert

        from morpholens.cards.theme import specification

        chart = self.plot.draw(self.plot.table, width)
        svg = vl_convert.vegalite_to_svg(specification(chart, self.title, self.subject, width), allowed_base_urls=[])
        return svg if svg.isascii() else with_direction_marks(svg)

    def html(self) -> str:
        narrow = None if self.plot.is_scaled else self.drawn(NARROW)
        return TEMPLATES.get_template("figure.html").render(svg=self.svg, narrow=narrow)


@dataclass(frozen=True)
class Table:
    """`headings` replace some columns' names wherever people read it. `anchors` are ids for its rows in a page."""

    rows: pd.DataFrame
    title: str = ""
    caption: str = ""
    folded: bool = False
    headings: Mapping[str, str] = field(default_factory=dict)
    subject: str = ""
    anchors: Sequence[str] = ()
    needs_page = False  # Whether it works only with the script and style of a whole page: not in a notebook or LaTeX.

    def shown(self) -> ShownTable:
        return shown_table(self.rows, self.headings)

    def html(self) -> str:
        return TEMPLATES.get_template("table.html").render(table=self.shown(), title=self.title, anchors=self.anchors)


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

    def about(self, subject: str) -> Self:
        """With figures and tables that say whose they are, also once they are taken out of the report."""
        named = [replace(part, subject=subject) if isinstance(part, Figure | Table) else part for part in self.blocks]
        return replace(self, blocks=named)
