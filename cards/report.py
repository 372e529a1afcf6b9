"""The HTML report: one file that needs no network, made of sections."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from morpholens.cards.text import TEMPLATES
from morpholens.dataset_scripts.files import write_text


@dataclass(frozen=True)
class Figure:
    """An Altair chart, with a caption that says how to read it."""

    chart: Any
    caption: str
    folded: bool = False
    kind = "figure"

    @property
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
class Section:
    """Strings among the `blocks` are paragraphs. Any other block names its template in `kind`."""

    id: str
    title: str
    blocks: Sequence[Any]


def write_report(path: Path, title: str, sections: Sequence[Section]) -> None:
    page = TEMPLATES.get_template("report.html").render(title=title, sections=sections, version=version("morpholens"))
    write_text(path, page)
