"""Saves a table in the format that its file's suffix names. In each, text stays text."""

import csv
import json
import math
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from morpholens.core.errors import InputError
from morpholens.core.files import atomic_path

WORKBOOK_ROWS, WORKBOOK_CELL_LENGTH = 1_048_575, 32_767
NOT_IN_TSV = re.compile("[\t\n\r\0]")
# What XML cannot hold, and the underscore of text that only looks like the escape for it.
NOT_IN_WORKBOOK = re.compile("[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}(?:_|[\0-\x08\x0b-\x1f\ufffe\uffff]))")


def write_table(table: pd.DataFrame, path: Path, *, header: bool = True) -> None:
    """Save as .csv, .json, .jsonl, .parquet or .xlsx, and under any other suffix as TSV."""
    write = WRITERS.get(path.suffix.lower(), _write_tsv)
    with atomic_path(path) as scratch:
        write(table, scratch, header)


def as_tsv(table: pd.DataFrame, *, header: bool = True) -> str:
    """Unquoted TSV, a row on each line. Only a cell with a tab or line break is escaped, as a JSON string: "a\\nb"."""
    columns = [[_escaped(_cell_text(value)) for value in column.tolist()] for _, column in table.items()]
    lines = ["\t".join(_escaped(str(name)) for name in table.columns)] if header else []
    lines += map("\t".join, zip(*columns, strict=True))
    return "".join(line + "\n" for line in lines)


def read_own_table(path: Path) -> pd.DataFrame:
    """TSV that `write_table` wrote, as text."""
    table = pd.read_csv(
        path,
        sep="\t",
        dtype="str",
        na_filter=False,
        quoting=csv.QUOTE_NONE,
        lineterminator="\n",
        skip_blank_lines=False,
    )
    for name, column in table.items():
        if column.str.startswith('"').any():
            table[name] = column.map(unescaped)
    return table.rename(columns=unescaped)


def _escaped(text: str) -> str:
    """Text that only looks escaped is escaped too. Any other backslash, as in X-SAMPA's `r\\t`, stays as it is."""
    if NOT_IN_TSV.search(text) or unescaped(text) != text:
        return json.dumps(text, ensure_ascii=False)
    return text


def unescaped(cell: str) -> str:
    """The text for which a cell of our TSV stands."""
    if not (cell.startswith('"') and "\\" in cell):
        return cell
    try:
        text = json.loads(cell)
    except ValueError:
        return cell
    return text if _escaped(text) == cell else cell


def workbook_text(text: str) -> str:
    """With Excel's escapes, such as `_x0001_`."""
    if len(text) > WORKBOOK_CELL_LENGTH:
        raise InputError(f"a workbook's cell holds at most {WORKBOOK_CELL_LENGTH:,} characters; save this table as CSV")
    return NOT_IN_WORKBOOK.sub(lambda match: f"_x{ord(match[0]):04X}_", text)


def _plain(value: Any) -> Any:
    """As Python's own types, with None for what is missing."""
    if isinstance(value, str):
        return value
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return None if pd.isna(value) else value


def _cell_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    value = _plain(value)
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return "" if value is None else str(value)


def _rows(table: pd.DataFrame) -> Iterator[tuple[Any, ...]]:
    return zip(*(map(_plain, column.tolist()) for _, column in table.items()), strict=True)


def _numbers_and_texts(table: pd.DataFrame, header: bool) -> Iterator[list[Any]]:
    """The rows for a format that knows nothing else."""
    if header:
        yield list(map(str, table.columns))
    for row in _rows(table):
        yield [value if isinstance(value, int | float) and math.isfinite(value) else _cell_text(value) for value in row]


def _write_tsv(table: pd.DataFrame, path: Path, header: bool) -> None:
    path.write_text(as_tsv(table, header=header), encoding="utf-8", newline="")


def _write_csv(table: pd.DataFrame, path: Path, header: bool) -> None:
    """All text is quoted, so that the words NA and 007 can be told from a missing value and a number."""
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n").writerows(_numbers_and_texts(table, header))


def _json_rows(table: pd.DataFrame) -> Iterator[str]:
    """JSON has no infinity, so that is null."""
    names = list(map(str, table.columns))
    for row in _rows(table):
        values = (None if isinstance(value, float) and math.isinf(value) else value for value in row)
        yield json.dumps(dict(zip(names, values, strict=True)), ensure_ascii=False, default=str)


def _write_json(table: pd.DataFrame, path: Path, header: bool) -> None:
    path.write_text("[\n" + ",\n".join(_json_rows(table)) + "\n]\n", encoding="utf-8", newline="")


def _write_json_lines(table: pd.DataFrame, path: Path, header: bool) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(row + "\n" for row in _json_rows(table))


def _write_parquet(table: pd.DataFrame, path: Path, header: bool) -> None:
    import pyarrow
    import pyarrow.parquet

    arrays = []
    for _, column in table.items():
        try:
            arrays.append(pyarrow.array(column))
        except pyarrow.ArrowException:  # A column has one type, so numbers among words become text.
            arrays.append(pyarrow.array(column.map(_cell_text, na_action="ignore")))
    pyarrow.parquet.write_table(pyarrow.table(arrays, names=list(map(str, table.columns))), path)


def _write_workbook(table: pd.DataFrame, path: Path, header: bool) -> None:
    import openpyxl

    if len(table) > WORKBOOK_ROWS:
        raise InputError(f"a workbook holds at most {WORKBOOK_ROWS:,} rows; save these {len(table):,} as TSV")
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()

    def text_cell(text: str) -> Any:
        cell = openpyxl.cell.WriteOnlyCell(sheet, workbook_text(text))
        cell.data_type = "s"  # Even if it starts like a formula.
        cell.number_format = "@"
        return cell

    try:
        for row in _numbers_and_texts(table, header):
            sheet.append([text_cell(value) if isinstance(value, str) else value for value in row])
    finally:
        book.save(path)  # This also removes openpyxl's own scratch file.


WRITERS: dict[str, Callable[[pd.DataFrame, Path, bool], None]] = {
    ".csv": _write_csv,
    ".json": _write_json,
    ".jsonl": _write_json_lines,
    ".ndjson": _write_json_lines,
    ".parquet": _write_parquet,
    ".xlsx": _write_workbook,
}
