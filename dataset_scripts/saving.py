"""Saves tables: as unquoted TSV for programs, or as a workbook in which text stays text."""

import csv
import re
from pathlib import Path
from typing import Any

import pandas as pd

from morpholens.core.errors import InputError
from morpholens.core.files import atomic_path

WORKBOOK_ROWS = 1_048_575
CONTROL = "[\x00-\x08\x0b\x0c\x0e-\x1f]"


def as_tsv(table: pd.DataFrame, *, header: bool = True) -> str:
    """Unquoted TSV. It cannot hold tabs or line breaks in a cell, so they are written as `\\t` and `\\n`."""
    escapes = str.maketrans({"\t": "\\t", "\n": "\\n", "\r": "\\r"})
    columns = [[_cell_text(value).translate(escapes) for value in table[name].tolist()] for name in table]
    lines = [*([map(str, table.columns)] if header else []), *zip(*columns, strict=True)]
    return "".join("\t".join(line) + "\n" for line in lines)


def _cell_text(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list | tuple):
        return ", ".join(map(str, value))
    return "" if pd.isna(value) else str(value)


def read_own_table(path: Path) -> pd.DataFrame:
    """TSV that `write_table` wrote, as text."""
    return pd.read_csv(path, sep="\t", dtype="str", keep_default_na=False, quoting=csv.QUOTE_NONE, lineterminator="\n")


def write_table(table: pd.DataFrame, path: Path, *, header: bool = True) -> None:
    """Save as a workbook if `path` ends in .xlsx, and otherwise as TSV."""
    with atomic_path(path) as scratch:
        if path.suffix.lower() == ".xlsx":
            _write_workbook(table, scratch, header)
        else:
            scratch.write_text(as_tsv(table, header=header), encoding="utf-8", newline="")


def set_text(cell: Any, text: str) -> Any:
    """Make a workbook's cell hold text, even if that starts like a formula."""
    cell.value = re.sub(CONTROL, lambda match: f"_x{ord(match[0]):04X}_", text)
    cell.data_type, cell.number_format = "s", "@"
    return cell


def _write_workbook(table: pd.DataFrame, path: Path, header: bool) -> None:
    import openpyxl

    if len(table) > WORKBOOK_ROWS:
        raise InputError(f"a workbook holds at most {WORKBOOK_ROWS:,} rows; save these {len(table):,} as TSV")
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()

    def cell(value: object) -> object:
        if isinstance(value, int | float) and abs(value) < float("inf"):
            return value
        return set_text(openpyxl.cell.WriteOnlyCell(sheet), _cell_text(value))

    for row in [*[table.columns] * header, *zip(*(table[name].tolist() for name in table), strict=True)]:
        sheet.append([cell(value) for value in row])
    book.save(path)
