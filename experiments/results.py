"""Hands an analysis's tables to its caller, and saves them on request."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from morpholens.cards.report import Section, write_report
from morpholens.core.errors import InputError
from morpholens.dataset_scripts.saving import write_table

Tables = dict[str, pd.DataFrame]


def is_page(out: str | Path | None) -> bool:
    return out is not None and Path(out).suffix.lower() in (".html", ".htm")


def deliver(
    results: Mapping[str, Any], out: str | Path | None, section: Callable[[], Section] | None = None
) -> pd.DataFrame:
    """The table `rows`, with the other results in its `attrs`. `out` gets that table, or `section` as a page."""
    rows = results["rows"]
    if out is not None and is_page(out):
        if section is None:
            raise InputError("this result has no page; save it as .tsv or .xlsx")
        write_report(Path(out).expanduser(), "morpholens", [section().rendered()])
    elif out is not None:
        write_table(rows, Path(out).expanduser())
    others = {name: value for name, value in results.items() if name != "rows"}
    rows.attrs = {
        name: own.to_dict("records") if isinstance(own, pd.DataFrame) else own for name, own in others.items()
    }
    return rows
