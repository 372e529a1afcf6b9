"""The HTML report: one file that needs no network, made of sections."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from morpholens.cards.text import TEMPLATES
from morpholens.core.files import write_text


@dataclass(frozen=True)
class Figure:
    """An Altair chart, with a caption that says how to read it."""

    chart: Any
    caption: str
    folded: bool = False
    kind = "figure"

    @cached_property
    def svg(self) -> str:
        import vl_convert

        return vl_convert.vegalite_to_svg(self.chart.to_dict(validate=False), allowed_base_urls=[])


@dataclass(frozen=True)
class Table:
    rows: pd.DataFrame
    caption: str
    folded: bool = False
    kind = "table"


@dataclass(frozen=True)
class Heading:
    text: str
    kind = "heading"


@dataclass(frozen=True)
class Section:
    """Strings among the `blocks` are paragraphs. Any other block names its template in `kind`.

    `findings` are sentences for the top of the report.
    """

    id: str
    title: str
    blocks: Sequence[Any]
    findings: Sequence[str] = ()

    @classmethod
    def joined(cls, parts: Mapping[str, "Section"]) -> "Section":
        """One section from several like it, each under its name."""
        first = next(iter(parts.values()))
        blocks = [block for name, part in parts.items() for block in (Heading(name), *part.blocks)]
        findings = [finding for part in parts.values() for finding in part.findings]
        return cls(first.id, first.title, blocks if len(parts) > 1 else first.blocks, findings)

    def rendered(self, files: Sequence[Sequence[str]] = ()) -> "Rendered":
        """`files` has, for each block, the names of the files that hold it."""
        html = TEMPLATES.get_template("section.html").render(section=self, files=files or [()] * len(self.blocks))
        return Rendered(self.id, self.title, html, list(self.findings))


@dataclass(frozen=True)
class Rendered:
    """A section as the page needs it, which can be kept as JSON."""

    id: str
    title: str
    html: str
    findings: list[str]


def write_report(path: Path, title: str, sections: Sequence[Rendered]) -> None:
    page = TEMPLATES.get_template("report.html").render(title=title, sections=sections, version=version("morpholens"))
    write_text(path, page)
