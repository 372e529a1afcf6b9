"""Reads the values of a workbook's table."""

import datetime
import io
import re
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from morpholens.core.errors import InputError
from morpholens.core.marks import SPREADSHEET_ERROR
from morpholens.dataset_scripts.columns import MAX_TITLE_ROWS, is_header

WORKBOOKS = (".xlsx", ".xlsm")
REVIEW_SHEET = "morpholens review"  # Where `fill` lists its guesses.
ESCAPE = re.compile(r"_x(00[01][0-9A-F]|005F|FFF[EF])_", re.IGNORECASE)  # What XML cannot hold, and the underscore.
# openpyxl's streaming reader, which alone fits a large sheet into memory, reports neither of these.
MERGED_RANGE = re.compile(rb'<(?:\w+:)?mergeCell\s+ref="([A-Z]+\d+:[A-Z]+\d+)"')
FORMULA_WITHOUT_VALUE = re.compile(rb'<c r="([A-Z]+\d+)"(?![^>]*t="str")[^>]*><f[^<]*</f>(?:<v ?/>|<v></v>)?</c>')

Place = tuple[int, int]  # A line, from 1, and a column, from 0.


@dataclass(frozen=True)
class Sheet:
    """`damaged` says of each cell whose text is lost what became of it."""

    title: str
    rows: list[list[Any]]
    damaged: dict[Place, str]


def sheet_rows(path: Path) -> tuple[str, list[list[Any]]]:
    """The title and the values of the one sheet that holds a table."""
    sheet = read_sheet(path)
    return sheet.title, sheet.rows


def review_rows(path: Path) -> list[list[Any]]:
    book = _open(path)
    return _values(book[REVIEW_SHEET]) if REVIEW_SHEET in book.sheetnames else []


def _open(path: Path) -> Any:
    import openpyxl

    try:
        return openpyxl.load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
    except zipfile.BadZipFile, KeyError:
        raise InputError(f"{path}: not an xlsx workbook, or a damaged one") from None


def read_sheet(path: Path) -> Sheet:
    """The one sheet that holds a table. A merged cell's value stands in its whole range."""
    book = _open(path)
    sheets = (sheet for sheet in book if sheet.title != REVIEW_SHEET)
    filled = {sheet.title: rows for sheet in sheets if any(map(any, rows := _values(sheet)))}
    tables = {title: rows for title, rows in filled.items() if any(map(_is_header, rows))} or filled
    if len(tables) > 1:
        raise InputError(f"{path}: the sheets {', '.join(tables)} all hold rows; save one sheet per file")
    if not tables:
        return Sheet("", [], {})
    [(title, rows)] = tables.items()
    with book[title]._get_source() as source:
        xml = source.read()
    _spread_merged_values(rows, [found.decode() for found in MERGED_RANGE.findall(xml)])
    return Sheet(title, rows, _damaged_cells(rows, [found.decode() for found in FORMULA_WITHOUT_VALUE.findall(xml)]))


def _values(sheet: Any) -> list[list[Any]]:
    sheet.reset_dimensions()  # Some programs record too small a size, which would hide rows.
    rows = [list(map(_unescaped, row)) for row in sheet.values]
    for row in rows:
        while row and row[-1] is None:
            row.pop()
    width = max(map(len, rows), default=0)
    return [row + [None] * (width - len(row)) for row in rows]


def _unescaped(value: Any) -> Any:
    if isinstance(value, str) and "_x" in value:
        return ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), value)
    return value


def _is_header(row: list[Any]) -> bool:
    return is_header(value for value in row if isinstance(value, str))


def _spread_merged_values(rows: list[list[Any]], ranges: list[str]) -> None:
    """A title or a subheading that is merged across the table stays one cell, and an empty row stays empty."""
    from openpyxl.utils import range_boundaries

    header = next((index for index, row in enumerate(rows[:MAX_TITLE_ROWS]) if _is_header(row)), 0)
    used = [column for column in range(len(rows[0])) if any(row[column] is not None for row in rows[header:])]
    has_values = [any(value is not None for value in row) for row in rows]
    for left, top, right, bottom in map(range_boundaries, ranges):
        spans_table = len(used) > 2 and left - 1 <= used[0] and right > used[-1]
        if spans_table or not header < top <= len(rows) or left > len(rows[0]):
            continue
        for index in range(top - 1, min(bottom, len(rows))):
            if has_values[index]:
                width = len(rows[index][left - 1 : right])
                rows[index][left - 1 : right] = [rows[top - 1][left - 1]] * width


def _damaged_cells(rows: list[list[Any]], formulas: list[str]) -> dict[Place, str]:
    """Spreadsheets turn words such as `wahr` and `Mai 1` into values, and `=ku` or `-en` into a formula."""
    from openpyxl.utils import coordinate_to_tuple, get_column_letter

    causes = {}
    for line, row in enumerate(rows, 1):
        for column, value in enumerate(row):
            if isinstance(value, bool | datetime.date | datetime.time):
                causes[line, column] = f"holds {value}, a date or truth value"
            elif isinstance(value, str) and SPREADSHEET_ERROR.fullmatch(value):
                causes[line, column] = f"holds the error {value}"
    for line, number in map(coordinate_to_tuple, formulas):
        causes[line, number - 1] = "holds a formula without a value"
    return {
        (line, column): f"the cell {get_column_letter(column + 1)}{line} {cause}; retype it as text"
        for (line, column), cause in sorted(causes.items())
    }
