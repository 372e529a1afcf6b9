"""Writes words into a copy of a workbook, and colours their cells. All that is not concerned is copied."""

from bisect import bisect
from collections.abc import Mapping
from copy import deepcopy
from pathlib import Path
from zipfile import ZipFile

import pandas as pd
from openpyxl.utils.cell import coordinate_to_tuple
from openpyxl.worksheet.cell_range import CellRange

from morpholens.core.errors import InputError
from morpholens.dataset_scripts.review import DOUBTFUL, SURE, SUSPECT, Note
from morpholens.dataset_scripts.sheets import REVIEW_SHEET
from morpholens.dataset_scripts.workbook_parts import Element, Workbook, add, write_word
from morpholens.dataset_scripts.workbook_review import Place, reference, write_notes, write_review_sheet

TEXT_FORMAT = "49"  # Excel's built-in "@", under which `-en` stays text when the cell is edited.
BEFORE_CALCULATION = ("{*}sheets", "{*}functionGroups", "{*}externalReferences", "{*}definedNames")


def fill_workbook(
    workbook: Path,
    out: Path,
    title: str,
    words: Mapping[Place, str],
    notes: Mapping[Place, Note],
    listed: pd.DataFrame | None,
) -> None:
    """Copy `workbook` to `out`, with `words` and `notes` in the sheet `title`, and a sheet of what is `listed`."""
    with ZipFile(workbook) as archive:
        book = Workbook(archive)
        name = book.sheet_named(title)
        assert name
        sheet = book.edit(name)
        _write_words(sheet, _without_merged(sheet, words, str(workbook)), str(workbook))
        _recalculate_on_opening(book.edit(book.book))
        if styles := book.related(book.book).get("styles"):
            colours = dict.fromkeys(words, SURE) | {place: note.colour for place, note in notes.items()}
            _colour(sheet, colours, book.edit(styles), was_filled=bool(book.sheet_named(REVIEW_SHEET)))
        if listed is not None:
            write_notes(book, name, {place: note.text for place, note in notes.items() if note.text})
            write_review_sheet(book, listed)
        book.save(out)


def _places_in(span: str, words: Mapping[Place, str]) -> list[Place]:
    """Those of the words' places that lie in a range such as B2:C5."""
    area = CellRange(span)
    if area.size["rows"] * area.size["columns"] < len(words):
        return [place for place in area.cells if place in words]
    rows, columns = range(area.min_row, area.max_row + 1), range(area.min_col, area.max_col + 1)
    return [(row, column) for row, column in words if row in rows and column in columns]


def _without_merged(sheet: Element, words: Mapping[Place, str], source: str) -> dict[Place, str]:
    """Merged cells show their first one alone, so they can take one word."""
    words = dict(words)
    for merged in sheet.iterfind("{*}mergeCells/{*}mergeCell"):
        span = merged.get("ref")
        first = coordinate_to_tuple(span.partition(":")[0])
        places = _places_in(span, words)
        if any(words[place] != words.get(first) for place in places):
            raise InputError(f"{source}: the cells {span} are merged, and cannot show their forms; unmerge them")
        for place in set(places) - {first}:
            del words[place]
    return words


def _write_words(sheet: Element, words: Mapping[Place, str], source: str) -> None:
    data = sheet.find("{*}sheetData")
    rows = _numbered_rows(data)
    for formula in data.iter("{*}f"):
        span = formula.get("ref") if formula.get("t") in ("array", "dataTable") else formula.getparent().get("r")
        for place in _places_in(span, words):
            raise InputError(f"{source}: the cell {reference(place)} holds a formula; give it its form, or clear it")
    for (row_number, column), word in sorted(words.items()):
        if row_number not in rows:
            rows[row_number] = add(data, "row", r=str(row_number))
        write_word(_cell(sheet, rows[row_number], (row_number, column)), word)
    if list(rows) != sorted(rows):
        data[:] = [rows[number] for number in sorted(rows)]
    if words and (dimension := sheet.find("{*}dimension")) is not None:
        last = reference((max(row for row, _ in words), max(column for _, column in words)))
        dimension.set("ref", CellRange(dimension.get("ref")).union(CellRange(last)).coord)


def _numbered_rows(data: Element) -> dict[int, Element]:
    """A row or cell may leave out its place, and then follows the one before. Here each is given it."""
    rows, number = {}, 0
    for row in data.iterfind("{*}row"):
        number = int(row.get("r", number + 1))
        row.set("r", str(number))
        rows[number] = row
        previous = None
        for cell in row.iterfind("{*}c"):
            if "r" not in cell.attrib:
                cell.set("r", reference((number, 1 if previous is None else _column_of(previous) + 1)))
            previous = cell
    return rows


def _column_of(cell: Element) -> int:
    return coordinate_to_tuple(cell.get("r"))[1]


def _cell(sheet: Element, row: Element, place: Place) -> Element:
    """The cell at `place`. A missing one is made, in the style that its row or column showed there."""
    column, cells = place[1], row.findall("{*}c")
    position = bisect(cells, column, key=_column_of)
    if position and _column_of(cells[position - 1]) == column:
        return cells[position - 1]
    cell = add(row, "c", r=reference(place))
    row.insert(row.index(cells[position - 1]) + 1 if position else 0, cell)
    row.attrib.pop("spans", None)  # A hint at which columns the row has.
    for columns in sheet.iterfind("{*}cols/{*}col"):
        if int(columns.get("min")) <= column <= int(columns.get("max")):
            cell.set("s", columns.get("style", "0"))
    if row.get("customFormat") in ("1", "true"):
        cell.set("s", row.get("s", "0"))
    return cell


def _colour(sheet: Element, colours: Mapping[Place, str], styles: Element, *, was_filled: bool) -> None:
    """Each cell gets a coloured copy of its style, and so keeps its font and borders. Our earlier colours go."""
    fills, formats = styles.find("{*}fills"), styles.find("{*}cellXfs")
    if fills is None or formats is None or not len(formats):
        return
    for pattern in ("none", "gray125")[len(fills) :]:  # Excel takes the first two for these, whatever they say.
        add(add(fills, "fill"), "patternFill", patternType=pattern)
    known = [fill.xpath("string(.//*[local-name()='fgColor']/@rgb)") for fill in fills]
    for new in sorted(set(colours.values()).difference(known)):
        add(add(add(fills, "fill"), "patternFill", patternType="solid"), "fgColor", rgb=new)
        known.append(new)
    ours = {str(index) for index, rgb in enumerate(known) if was_filled and rgb in (SURE, DOUBTFUL, SUSPECT)}
    stale = {str(index) for index, style in enumerate(formats) if style.get("fillId") in ours}
    restyled: dict[tuple[str, str | None], str] = {}
    for cell in sheet.iterfind("{*}sheetData/{*}row/{*}c"):
        style, colour = key = cell.get("s", "0"), colours.get(coordinate_to_tuple(cell.get("r")))
        if colour is None and style not in stale:
            continue
        if key not in restyled:
            restyled[key] = str(len(formats))
            formats.append(deepcopy(formats[int(style)]))
            fill = str(known.index(colour) if colour else 0)
            formats[-1].attrib.update(
                {"fillId": fill, "applyFill": "1", "numFmtId": TEXT_FORMAT, "applyNumberFormat": "1"}
            )
        cell.set("s", restyled[key])
    for listing in (fills, formats):
        listing.set("count", str(len(listing)))


def _recalculate_on_opening(book: Element) -> None:
    """Formulas keep their stored values, which may depend on the cells that were blank."""
    settings = book.find("{*}calcPr")
    if settings is None:
        settings = add(book, "calcPr")
        list(book.iterchildren(*BEFORE_CALCULATION))[-1].addnext(settings)
    settings.set("fullCalcOnLoad", "1")
