"""Writes a copy of a table with some blanks filled, and all else as it was."""

import codecs
import csv
import io
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import webencodings

from morpholens.core.errors import InputError
from morpholens.core.files import atomic_path
from morpholens.dataset_scripts.grids import WORKBOOKS, delimited_rows, separator_of, sheet_rows, split_lines
from morpholens.dataset_scripts.saving import set_text

Answers = Mapping[tuple[int, int], str]  # From a line (from 1) and a column (from 0) to its form.
TEXT_SEPARATORS = {".tsv": "\t", ".txt": "\t", ".csv": ","}
COLOUR = "FFF2CC"


def check_formats(table: Path, out: Path) -> None:
    kinds = [path.suffix.lower() for path in (table, out)]
    if kinds[0] in (".parquet", ".json", ".jsonl", ".ndjson"):
        raise InputError(f"{table}: fill takes a workbook, CSV or TSV")
    if kinds[1] not in (kinds[0], ".xlsx", *TEXT_SEPARATORS):
        raise InputError(f"{out}: --out should end in .xlsx, .csv or .tsv")


def write_filled(table: Path, out: Path, answers: Answers, encoding: str) -> None:
    """A workbook keeps its other sheets and its formatting; text keeps its encoding, quoting and line endings."""
    kinds = [path.suffix.lower() for path in (table, out)]
    with atomic_path(out) as scratch:
        if kinds[1] in WORKBOOKS:
            _filled_workbook(table, answers, encoding, macros=kinds[1] == ".xlsm").save(scratch)
        elif kinds[0] == kinds[1]:
            scratch.write_bytes(_filled_text(table, answers, encoding))
        else:
            rows = _raw_rows(table, encoding)
            for (line, column), form in answers.items():
                rows[line] += [""] * (column + 1 - len(rows[line]))
                rows[line][column] = form
            with scratch.open("w", encoding="utf-8", newline="") as file:
                csv.writer(file, delimiter=TEXT_SEPARATORS[kinds[1]]).writerows(rows.values())


def _raw_rows(table: Path, encoding: str) -> dict[int, list[Any]]:
    if table.suffix.lower() in WORKBOOKS:
        return {line: list(row) for line, row in enumerate(sheet_rows(table)[1], 1)}
    return {line: list(row) for line, row in delimited_rows(table, _decoded(table, encoding)[0])}


def _decoded(table: Path, encoding: str) -> tuple[str, Any]:
    return webencodings.decode(table.read_bytes(), encoding, errors="strict")


def _filled_workbook(table: Path, answers: Answers, encoding: str, *, macros: bool) -> Any:
    import openpyxl
    from openpyxl.styles import PatternFill

    if table.suffix.lower() in WORKBOOKS:
        book = openpyxl.load_workbook(table, keep_vba=macros, rich_text=True)
        sheet = book[sheet_rows(table)[0]]
    else:
        sheet = (book := openpyxl.Workbook()).active
        for line, row in _raw_rows(table, encoding).items():
            for column, text in enumerate(row, 1):
                if text:
                    set_text(sheet.cell(line, column), text)
    for (line, column), form in answers.items():
        cell = sheet.cell(line, column + 1)
        if isinstance(cell, openpyxl.cell.MergedCell) or cell.data_type == "f":
            cause = "holds a formula" if cell.data_type == "f" else "is merged with another"
            raise InputError(f"{table}: the cell {cell.coordinate} {cause}; give it its form, or clear it")
        set_text(cell, form).fill = PatternFill("solid", start_color=COLOUR)
    return book


def _filled_text(table: Path, answers: Answers, encoding: str) -> bytes:
    text, found = _decoded(table, encoding)
    separator = separator_of(table, split_lines(text))
    starts = [0, *(match.end() for match in re.finditer(r"\r\n|\r|\n", text))]
    quoted = "" if separator == "\t" else r' *"(?:[^"]|"")*"|'
    field, pieces, end = re.compile(rf"{quoted}[^{re.escape(separator)}\r\n]*"), [], 0
    line, at, match = 0, 0, field.match(text)
    for (wanted, column), form in sorted(answers.items()):
        if wanted != line:
            line, at, match = wanted, 0, field.match(text, starts[wanted - 1])
        assert match
        while at < column and text.startswith(separator, match.end()):
            at, match = at + 1, field.match(text, match.end() + 1) or match
        before = text[end : match.start() if at == column else match.end()] + separator * (column - at)  # A short row.
        pieces += [before, _as_field(form, separator)]
        at, end = column, match.end()
    mark = next(
        (
            own
            for own in (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
            if table.read_bytes().startswith(own)
        ),
        b"",
    )
    try:
        return mark + webencodings.encode("".join([*pieces, text[end:]]), found)
    except UnicodeEncodeError as error:
        raise InputError(f"{found.name} cannot hold {error.object[error.start]!r}; let --out end in .xlsx") from None


def _as_field(form: str, separator: str) -> str:
    if separator == "\t":
        return form
    csv.writer(written := io.StringIO(), delimiter=separator, lineterminator="").writerow([form])
    return written.getvalue()
