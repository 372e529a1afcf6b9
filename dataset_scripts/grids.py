"""Reads a file of any supported format as a grid of text cells, without asking what they mean."""

import csv
import datetime
import io
import json
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import webencodings

from morpholens.core.errors import InputError
from morpholens.core.text import clean
from morpholens.dataset_scripts.columns import MAX_TITLE_ROWS, is_header, role_of
from morpholens.dataset_scripts.paradigms import names_a_cell

MAX_BYTES = 1 << 30
SAMPLE_LINES = 200
WORKBOOKS = (".xlsx", ".xlsm")
STRUCTURED = (".parquet", *WORKBOOKS, ".jsonl", ".ndjson", ".json")
QUOTED = re.compile(r'"((?:[^"]|"")*)"')


@dataclass(frozen=True)
class Grid:
    """The rows that are not blank, and the line on which each stands. `named` says that the first is a header."""

    source: str
    rows: list[Sequence[str]]
    lines: list[int]
    named: bool = False


def read_text(path: Path, encoding: str = "utf-8") -> str:
    _check_file(path)
    try:
        text = webencodings.decode(path.read_bytes(), encoding, errors="strict")[0]
    except LookupError:
        raise InputError(f"--encoding {encoding!r} is unknown; try utf-8, cp1252, cp1251 or utf-16") from None
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise InputError(
            f"{path}, line {line}: not {encoding} text; name its encoding, as in --encoding cp1252"
        ) from None
    if "\0" in text:
        raise InputError(f"{path}: not {encoding} text; if it is UTF-16, pass --encoding utf-16")
    return text


def split_lines(text: str) -> list[str]:
    """Split at line endings only: `str.splitlines` also splits at characters that can be data."""
    return [line.removesuffix("\n") for line in io.StringIO(text, newline=None)]


def read_grid(path: Path, encoding: str = "utf-8") -> Grid:
    _check_file(path)
    suffix = path.suffix.lower()
    if suffix == ".parquet":
        return _read_parquet(path)
    if suffix in WORKBOOKS:
        return _read_workbook(path)
    if suffix in (".xls", ".ods", ".numbers", ".gz", ".zip"):
        raise InputError(f"{path}: {suffix} files are not read; save it as TSV, CSV or xlsx")
    text = read_text(path, encoding)
    if suffix in (".jsonl", ".ndjson", ".json"):
        return _read_json_lines(path, text)
    return _grid(str(path), delimited_rows(path, text))


def open_grid(table: str | Path | pd.DataFrame, encoding: str = "utf-8", name: str = "table") -> Grid:
    """A file, or a table in memory, which messages call `name`."""
    if isinstance(table, str | Path):
        return read_grid(Path(table).expanduser(), encoding)
    return grid_of_table(table, name)


def grid_of_table(table: Any, source: str) -> Grid:
    """A DataFrame or Dataset, to be checked as a file is."""
    content = table.to_dict("list") if isinstance(table, pd.DataFrame) else table.to_dict()
    return grid_of_columns(source, {str(name): values for name, values in content.items()})


def grid_of_columns(source: str, columns: dict[str, list[Any]]) -> Grid:
    """A grid of a table in memory. Its rows count from 1."""
    rows = zip(*(map(_as_text, values) for values in columns.values()), strict=True)
    return _grid(source, [(0, list(columns)), *enumerate(rows, 1)], named=True)


def _check_file(path: Path) -> None:
    if not path.exists() or path.is_dir():
        raise InputError(f"{path}: no such file")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES >> 30} GiB")


def _grid(source: str, numbered: Iterable[tuple[int, Sequence[str]]], named: bool = False) -> Grid:
    grid = Grid(source, [], [], named)
    for line, cells in numbered:
        if any(row := tuple(map(clean, cells))):
            grid.rows.append(row)
            grid.lines.append(line)
    if not grid.rows:
        raise InputError(f"{source}: holds no rows")
    return grid


def _as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, dict):
        return ";".join(f"{key}={item}" for key, item in value.items() if item is not None)
    if isinstance(value, list):
        return ";".join(map(_as_text, value))
    return "" if value is None or value != value else str(value)


def delimited_rows(path: Path, text: str) -> Iterator[tuple[int, Sequence[str]]]:
    lines = split_lines(text)
    separator = separator_of(path, lines)
    if separator == "\t":
        rows = (line.split("\t") for line in lines)
        yield from enumerate(map(_unquote, rows) if '"' in text and _uses_quoting(lines) else rows, 1)
        return
    ended = (line + "\n" for line in lines)
    reader = csv.reader(ended, delimiter=separator, strict=True, skipinitialspace=True)
    start = 1
    try:
        for cells in reader:
            yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f'{path}, line {start}: broken quoting ({error}); write a quote as ""') from None


def separator_of(path: Path, lines: list[str]) -> str:
    """The separator that reveals a header, or else the only one that every line holds equally often."""
    sample = [line for line in lines[:SAMPLE_LINES] if line.strip()]
    parsed = {mark: [next(csv.reader([line[:9999]], delimiter=mark)) for line in sample] for mark in "\t,;|"}
    for mark, rows in parsed.items():
        if any(len(row) > 1 and is_header(row) for row in rows):
            return mark
    if any("\t" in line for line in sample) or (sample and is_header(sample[:1])):
        return "\t"
    widths = {mark: {len(row) for row in rows} for mark, rows in parsed.items()}
    even = [mark for mark, found in widths.items() if len(found) == 1 and found != {1}]
    if len(even) > 1:
        raise InputError(f"{path}: both {even[0]!r} and {even[1]!r} could separate the columns; add a header")
    return even[0] if even else "," if path.suffix.lower() == ".csv" else "\t"


def _uses_quoting(lines: list[str]) -> bool:
    """Whether quotes in a tab-separated file wrap cells, as Excel's and R's do, rather than being text."""
    cells = [cell for line in lines if '"' in line for cell in line.split("\t") if '"' in cell]
    if not all(QUOTED.fullmatch(cell) for cell in cells):
        return False
    every_line = all(line.startswith('"') for line in lines if line.strip())
    return every_line or all(re.search('[",;]', cell[1:-1]) for cell in cells)


def _unquote(cells: list[str]) -> list[str]:
    return [cell[1:-1].replace('""', '"') if cell.startswith('"') else cell for cell in cells]


def _read_json_lines(path: Path, text: str) -> Grid:
    records = {}
    for line, content in enumerate(split_lines(text), 1):
        if content.strip():
            try:
                records[line] = {**json.loads(content)}
            except (ValueError, TypeError):
                raise InputError(f"{path}, line {line}: JSON Lines needs one object on each line") from None
    names = list(dict.fromkeys(name for record in records.values() for name in record))
    rows = ((line, [_as_text(record.get(name)) for name in names]) for line, record in records.items())
    return _grid(str(path), [(0, names), *rows], named=True)


def _read_parquet(path: Path) -> Grid:
    import pyarrow.parquet

    try:
        return grid_of_columns(str(path), pyarrow.parquet.ParquetFile(path).read().to_pydict())
    except pyarrow.ArrowException:
        raise InputError(f"{path}: not a Parquet file, or a damaged one") from None


def sheet_rows(path: Path) -> tuple[str, list[tuple[Any, ...]]]:
    """The title and the values of the one sheet that holds a table."""
    import openpyxl

    try:
        book = openpyxl.load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
    except (zipfile.BadZipFile, KeyError):
        raise InputError(f"{path}: not an xlsx workbook, or a damaged one") from None
    sheets = {}
    for sheet in book:
        sheet.reset_dimensions()  # Some programs record too small a size, which would hide rows.
        if any(map(any, rows := list(sheet.values))):
            sheets[sheet.title] = rows
    tables = {name: rows for name, rows in sheets.items() if any(is_header(map(_as_text, row)) for row in rows)}
    tables = tables or sheets
    if len(tables) > 1:
        raise InputError(f"{path}: the sheets {', '.join(tables)} all hold rows; save one sheet per file")
    return next(iter(tables.items()), ("", []))


def _read_workbook(path: Path) -> Grid:
    _, rows = sheet_rows(path)
    _refuse_converted_words(path, rows)
    width = max(map(len, rows), default=0)
    return _grid(str(path), enumerate(([*map(_as_text, row), *[""] * (width - len(row))] for row in rows), 1))


def _refuse_converted_words(path: Path, rows: list[tuple[Any, ...]]) -> None:
    """Spreadsheets turn words such as `wahr` and `Mai 1` into values, and the spelling is then lost."""
    words = [0, 1, 2]
    for line, row in enumerate(rows, 1):
        texts = list(map(_as_text, row))
        if line <= MAX_TITLE_ROWS and is_header(texts):
            is_wide = "form" not in map(role_of, texts) and "prediction" not in map(role_of, texts)
            words = [i for i, name in enumerate(texts) if role_of(name) or (is_wide and names_a_cell(name))]
        elif sum(map(bool, texts)) > 1 and not any(is_header(map(_as_text, r)) for r in rows[line:MAX_TITLE_ROWS]):
            for value in (row[i] for i in words if i < len(row)):
                if isinstance(value, bool | datetime.date):
                    raise InputError(f"{path}, line {line}: {value} is a date or truth value; retype it as text")
