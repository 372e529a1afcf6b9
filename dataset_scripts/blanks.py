"""Writes a copy of a table with some blanks filled, and all else as it was."""

import codecs
import csv
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import groupby, zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
import webencodings

from morpholens.core.errors import InputError
from morpholens.core.files import atomic_path, check_out
from morpholens.core.marks import MISSING
from morpholens.dataset_scripts.review import Review, companion_of, read_review
from morpholens.dataset_scripts.saving import write_table
from morpholens.dataset_scripts.sheets import WORKBOOKS, sheet_rows
from morpholens.dataset_scripts.text_files import (
    QUOTED,
    decode,
    delimited_rows,
    quotes_all_text,
    separator_of,
    split_lines,
    uses_quoting,
    with_missing_marked,
)

Answers = Mapping[tuple[int, int], str]  # From a line (from 1) and a column (from 0) to its form.
TEXT_SEPARATORS = {".tsv": "\t", ".txt": "\t", ".csv": ","}
BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def check_formats(table: Path, out: Path) -> None:
    table_suffix, out_suffix = table.suffix.lower(), out.suffix.lower()
    if table_suffix in (".parquet", ".json", ".jsonl", ".ndjson"):
        raise InputError(f"{table}: fill takes a workbook, CSV or TSV")
    if table_suffix == ".xlsm" and out_suffix == ".xlsx":
        raise InputError(f"{out}: .xlsx cannot hold the macros of {table.name}; let --out end in .xlsm")
    if out_suffix not in (table_suffix, ".xlsx", *TEXT_SEPARATORS):
        raise InputError(f"{out}: --out should end in .xlsx, .csv or .tsv")


def write_filled(table: Path, out: Path, answers: Answers, encoding: str, review: Review | None = None) -> None:
    """A workbook keeps all that it holds; text keeps its encoding, quoting and line endings."""
    with atomic_path(out) as scratch:
        if out.suffix.lower() in WORKBOOKS:
            _write_workbook(table, scratch, answers, encoding, review)
        elif out.suffix.lower() == table.suffix.lower():
            scratch.write_bytes(_filled_text(table, answers, encoding))
        else:
            rows = _raw_rows(table, encoding)
            for (line, column), form in answers.items():
                rows[line] += [""] * (column + 1 - len(rows[line]))
                rows[line][column] = form
            with scratch.open("w", encoding="utf-8", newline="") as file:
                csv.writer(file, delimiter=TEXT_SEPARATORS[out.suffix.lower()]).writerows(rows.values())
        _write_companion(out, review)  # Before the table appears, whose guesses could not be told without it.


def write_filled_frame(table: pd.DataFrame, out: Path, answers: Answers, review: Review) -> None:
    """Of a DataFrame that has its `answers` already. Its lines count from 1, below the header."""
    if out.suffix.lower() not in WORKBOOKS:
        _write_companion(out, replace(review, rows=review.rows.assign(line=review.rows["line"] + 1)))
        write_table(table, out)
        return
    with atomic_path(out) as scratch:
        _write_new_workbook(table, scratch, answers, review, {line: line + 1 for line in range(1, len(table) + 1)})


def check_companion(table: Path | None, out: Path, overwrite: bool) -> None:
    if companion := companion_of(out):
        check_out(companion, overwrite, table, table and companion_of(table))
        if companion.exists():
            read_review(out)  # It refuses a file that is no list of ours.


def _write_companion(out: Path, review: Review | None) -> None:
    if review and (companion := companion_of(out)):
        write_table(review.rows, companion)


def _raw_rows(table: Path, encoding: str) -> dict[int, list[Any]]:
    """Each row's cells, under the line on which it starts."""
    if table.suffix.lower() in WORKBOOKS:
        return {line: list(row) for line, row in enumerate(sheet_rows(table)[1], 1)}
    text, _ = decode(table.read_bytes(), encoding)
    rows = delimited_rows(table, with_missing_marked(table, text) or text)  # Elsewhere, R's bare NA would be a word.
    return {line: ["" if cell == MISSING else cell for cell in row] for line, row in rows}


def _write_workbook(table: Path, out: Path, answers: Answers, encoding: str, review: Review | None) -> None:
    if table.suffix.lower() in WORKBOOKS:
        _fill_sheet(table, out, sheet_rows(table)[0], answers, review, lambda line: line)
        return
    rows = _raw_rows(table, encoding)
    row_of_line = {line: number for number, line in enumerate(rows, 1)}  # A quoted cell may span lines.
    columns = dict(enumerate(zip_longest(*rows.values(), fillvalue="")))
    _write_new_workbook(pd.DataFrame(columns), out, answers, review, row_of_line, header=False)


def _write_new_workbook(
    table: pd.DataFrame,
    out: Path,
    answers: Answers,
    review: Review | None,
    row_of_line: Mapping[int, int],
    header: bool = True,
) -> None:
    with TemporaryDirectory() as folder:
        plain = Path(folder, "table.xlsx")
        write_table(table, plain, header=header)
        _fill_sheet(plain, out, "Sheet", answers, review, row_of_line.__getitem__)


def _fill_sheet(
    table: Path, out: Path, title: str, answers: Answers, review: Review | None, row_of: Callable[[int], int]
) -> None:
    from morpholens.dataset_scripts.workbook_filling import fill_workbook

    def in_sheet[Value](by_place: Mapping[tuple[int, int], Value]) -> dict[tuple[int, int], Value]:
        return {(row_of(line), column + 1): value for (line, column), value in by_place.items()}

    listed = review.rows.assign(line=review.rows["line"].map(row_of)) if review else None
    fill_workbook(table, out, title, in_sheet(answers), in_sheet(review.notes if review else {}), listed)


def _filled_text(table: Path, answers: Answers, encoding: str) -> bytes:
    content = table.read_bytes()
    text, found_encoding = decode(content, encoding)
    mark = next((mark for mark in BYTE_ORDER_MARKS if content.startswith(mark)), b"")
    try:
        filled = webencodings.encode(_with_answers(table, text, answers), found_encoding)
    except UnicodeEncodeError as error:
        character = error.object[error.start]
        raise InputError(f"{found_encoding.name} cannot hold {character!r}; let --out end in .xlsx") from None
    return mark + filled.removeprefix(mark)  # Some codecs write the mark themselves.


def _with_answers(table: Path, text: str, answers: Answers) -> str:
    """Only the characters of the blank fields are replaced."""
    separator = separator_of(table, split_lines(text))
    has_quoting = separator != "\t" or uses_quoting(text)
    quotes_all = has_quoting and quotes_all_text(text)
    unquoted = rf"[^{re.escape(separator)}\r\n]*"
    field = re.compile(f" *{QUOTED}|{unquoted}" if has_quoting else unquoted)
    line_starts = [0, *(match.end() for match in re.finditer(r"\r\n|\r|\n", text))]
    pieces, copied_to = [], 0
    for line, places in groupby(sorted(answers), key=lambda place: place[0]):
        spans = _field_spans(text, line_starts[line - 1], field, separator)
        width = len(spans)
        for _, column in places:
            start, end = spans[column] if column < len(spans) else (spans[-1][1], spans[-1][1])
            padding = separator * (column + 1 - width)  # For a row that stops short of the blank.
            width = max(width, column + 1)
            form = answers[line, column]
            if quotes_all or (has_quoting and ('"' in form or separator in form)):
                form = '"' + form.replace('"', '""') + '"'
            pieces += [text[copied_to:start], padding, form]
            copied_to = end
    return "".join([*pieces, text[copied_to:]])


def _field_spans(text: str, start: int, field: re.Pattern[str], separator: str) -> list[tuple[int, int]]:
    """Where each field lies in the row that begins at `start`."""
    spans = []
    while match := field.match(text, start):
        spans.append(match.span())
        if not text.startswith(separator, match.end()):
            break
        start = match.end() + len(separator)
    return spans
