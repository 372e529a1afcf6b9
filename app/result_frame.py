"""What an analysis returns in Python: its main table, which knows the whole result."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from morpholens.cards.claims import with_evidence
from morpholens.cards.exports import embedded
from morpholens.cards.page import Rendered, section_html, write_report
from morpholens.cards.terminal import json_text
from morpholens.cards.text import TEMPLATES
from morpholens.cards.views import Presentable
from morpholens.core.files import check_out, write_text
from morpholens.core.results import Finding
from morpholens.dataset_scripts.saving import write_table

PAGES = (".html", ".htm")


class ResultFrame(pd.DataFrame):
    """A DataFrame that draws itself in a notebook, and saves itself. What is computed from it is a plain DataFrame.

    `attrs` has the result's facts, and its other tables as lists of rows. `result` is the frozen result itself.
    """

    _metadata = ["result", "_inputs"]  # noqa: RUF012
    result: Presentable
    _inputs: Sequence[Path]

    @classmethod
    def of(cls, result: Presentable, inputs: Sequence[Any] = ()) -> ResultFrame:
        """`inputs` are what the analysis read, which `save` never replaces."""
        written = result.as_written()
        frame = cls(written.rows)
        frame.result = result
        frame._inputs = [Path(path).expanduser().absolute() for path in inputs if isinstance(path, str | os.PathLike)]
        frame.attrs = {
            name: value.to_dict("records") if isinstance(value, pd.DataFrame) else value
            for name, value in written.beside_rows().items()
        }
        return frame

    @property
    def findings(self) -> tuple[Finding, ...]:
        """As data; `str` gives each one's sentence."""
        return self.result.findings

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """All the result's tables by name."""
        return self.result.as_written().tables

    def save(self, path: str | os.PathLike, *, overwrite: bool = False) -> Path:
        """Save the result, and return the path.

        Args:
            path: Ending in .html for a page, .json for the whole result, or .xlsx, .csv or .tsv for this table.
            overwrite: Replace a file that is already there. An input is never replaced.
        """
        file = Path(path).expanduser()
        check_out(file, overwrite, *self._inputs)
        if is_page(file):
            section = with_evidence(self.result.section().about(self.result.subject()))
            write_report(file, self.result.heading(), [Rendered.of(section, embedded(section))])
        elif file.suffix.lower() == ".json":
            write_text(file, json_text(self.result.as_written().as_json()) + "\n")
        else:
            write_table(self._plain(), file)
        return file

    def __repr__(self) -> str:
        return "\n".join([self.result.heading(), *map(str, self.findings), "", repr(self._plain())])

    def _repr_html_(self) -> str:
        section = self.result.section()
        blocks = [block for block in section.blocks if not getattr(block, "needs_page", False)]
        return TEMPLATES.get_template("notebook.html").render(
            title=self.result.heading(),
            section=section_html(replace(section, blocks=[*map(str, section.findings), *blocks])),
            table=self._plain()._repr_html_(),
            is_only_a_table=not blocks,
        )

    def _plain(self) -> pd.DataFrame:
        """Without `attrs`, which pandas would copy for every column."""
        return pd.DataFrame(self)


@dataclass(frozen=True)
class Output:
    """Where a result is to go. Making one refuses a wrong `out` before any work is done."""

    out: str | Path | None
    overwrite: bool
    inputs: Sequence[Any]

    def __post_init__(self) -> None:
        check_out(self.out, self.overwrite, *self.inputs)

    def deliver(self, result: Presentable) -> ResultFrame:
        frame = ResultFrame.of(result, self.inputs)
        if self.out is not None:
            frame.save(self.out, overwrite=self.overwrite)
        return frame


def is_page(out: str | Path | None) -> bool:
    return out is not None and Path(out).suffix.lower() in PAGES
