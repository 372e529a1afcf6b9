"""Prints and saves results."""

import json
import math
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd


def _plain(value: Any) -> Any:
    """What strict JSON can hold: tables as lists of rows, and null for what is not a number."""
    if hasattr(value, "columns"):
        value = value.to_dict("records")
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    value = value.item() if hasattr(value, "item") else value
    return None if isinstance(value, float) and not math.isfinite(value) else value


def print_json(result: dict[str, Any]) -> None:
    print(json.dumps(_plain(result), ensure_ascii=False, allow_nan=False))


def print_table(rows: "pd.DataFrame | list[dict[str, Any]]", title: str = "") -> None:
    import pandas as pd
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    from morpholens.cards.text import shown_table

    def text(cell: str) -> Text:
        return Text(re.sub("[\x00-\x1f\x7f-\x9f]", "\ufffd", cell))  # Neither markup nor terminal codes.

    if (table := pd.DataFrame(rows)).empty:
        return
    headings, rows, numeric = shown_table(table.dropna(axis="columns", how="all"))
    view = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading, is_number in zip(headings, numeric, strict=True):
        view.add_column(text(heading), justify="right" if is_number else "left", overflow="fold")
    for row in rows:
        view.add_row(*map(text, row))
    print(f"\n{title}" if title else "")
    Console(width=None if sys.stdout.isatty() else 250).print(view)


def emit(parts: Iterable["pd.DataFrame"], out: Path | None, *, header: bool = True) -> None:
    """Print a table that comes in parts as TSV, or save it."""
    import pandas as pd

    from morpholens.dataset_scripts.saving import as_tsv, write_table

    if out is None:
        sys.stdout.writelines(as_tsv(part, header=header and not i) for i, part in enumerate(parts))
    else:
        write_table(pd.concat(parts), out, header=header)
