"""Results as text for people, and as JSON for programs."""

import json
import math
import re
import sys
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import pandas as pd

from morpholens.cards.report import Table


def json_text(content: Any) -> str:
    return json.dumps(_strict(content), ensure_ascii=False, allow_nan=False)


def _strict(value: Any) -> Any:
    """What strict JSON can hold: tables as lists of rows, and null for what is not a number."""
    if isinstance(value, pd.DataFrame):
        value = value.to_dict("records")
    if isinstance(value, dict):
        return {key: _strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_strict, value))
    value = value.item() if hasattr(value, "item") else value
    return None if isinstance(value, float) and not math.isfinite(value) else value


def print_blocks(blocks: Iterable[str | Table]) -> None:
    """Empty paragraphs and tables are passed over."""
    after_table = False
    for block in blocks:
        if isinstance(block, Table) and not block.rows.empty:
            _print_table(replace(block, rows=block.rows.dropna(axis="columns", how="all")))
            after_table = True
        elif isinstance(block, str) and block:
            print("\n" * after_table + _without_codes(block))
            after_table = False


def _print_table(table: Table) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table as RichTable
    from rich.text import Text  # Unlike a string, it is never read as markup.

    shown, view = table.shown(), RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading, is_numeric in zip(shown.headings, shown.is_numeric, strict=True):
        view.add_column(Text(_without_codes(heading)), justify="right" if is_numeric else "left", overflow="fold")
    for row in shown.rows:
        view.add_row(*(Text(_without_codes(cell)) for cell in row))
    print(f"\n{_without_codes(table.title)}" if table.title else "")
    Console(width=None if sys.stdout.isatty() else 250).print(view)
    if table.caption:
        print(_without_codes(table.caption))


def _without_codes(text: str) -> str:
    """Users' text must not control the terminal."""
    return re.sub("[\x00-\x1f\x7f-\x9f]", "\ufffd", text)
