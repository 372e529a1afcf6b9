"""Writes words into a copy of a workbook by editing its XML, since openpyxl drops whatever it does not model.

Three parts of the zip change: the sheet, the styles, and the workbook's calculation settings. The rest are copied.
"""

import posixpath
import shutil
from bisect import bisect
from collections.abc import Mapping
from copy import copy, deepcopy
from pathlib import Path
from typing import Any
from urllib.parse import unquote
from zipfile import ZipFile

from lxml import etree
from openpyxl.utils.cell import coordinate_to_tuple, get_column_letter
from openpyxl.worksheet.cell_range import CellRange

from morpholens.core.errors import InputError
from morpholens.dataset_scripts.saving import workbook_text

Element = Any
Place = tuple[int, int]  # A row and a column, both from 1.
COLOUR = "FFFFF2CC"
TEXT_FORMAT = "49"  # Excel's built-in "@", under which `-en` stays text when the cell is edited.
BEFORE_CALCULATION = ("{*}sheets", "{*}functionGroups", "{*}externalReferences", "{*}definedNames")
XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"


def fill_workbook(workbook: Path, out: Path, title: str, words: Mapping[Place, str]) -> None:
    """Copy `workbook` to `out`, with `words` in coloured cells of the sheet called `title`."""
    with ZipFile(workbook) as archive, ZipFile(out, "w") as copied:
        edited = _edited_parts(archive, title, words) if words else {}
        for entry in archive.infolist():
            if entry.filename in edited:
                tree = edited[entry.filename].getroottree()
                copied.writestr(copy(entry), etree.tostring(tree, encoding="UTF-8", standalone=True))
            else:
                with archive.open(entry) as source, copied.open(copy(entry), "w") as target:
                    shutil.copyfileobj(source, target)
        copied.comment = archive.comment


def _edited_parts(archive: ZipFile, title: str, words: Mapping[Place, str]) -> dict[str, Element]:
    book_name = _related(archive, "")["officeDocument"]
    book, parts = _parse(archive, book_name), _related(archive, book_name)
    entry = next(entry for entry in book.iterfind("{*}sheets/{*}sheet") if entry.get("name") == title)
    sheet_name = parts[entry.xpath("string(@*[local-name()='id'])")]
    sheet = _parse(archive, sheet_name)
    cells = _write_words(sheet, _without_merged(sheet, words, str(archive.filename)), str(archive.filename))
    _recalculate_on_opening(book)
    edited = {book_name: book, sheet_name: sheet}
    if "styles" in parts:
        edited[parts["styles"]] = _parse(archive, parts["styles"])
        _colour(cells, edited[parts["styles"]])
    return edited


def _parse(archive: ZipFile, name: str) -> Element:
    return etree.fromstring(archive.read(name), etree.XMLParser(resolve_entities=False))


def _related(archive: ZipFile, name: str) -> dict[str, str]:
    """The parts to which the part `name` refers, each under its id and under its type, such as `styles`."""
    folder, file = posixpath.split(name)
    parts = {}
    for relation in _parse(archive, posixpath.join(folder, "_rels", f"{file}.rels")).iterfind("{*}Relationship"):
        target = posixpath.normpath(posixpath.join(folder, unquote(relation.get("Target")))).lstrip("/")
        parts[relation.get("Id")] = parts[posixpath.basename(relation.get("Type"))] = target
    return parts


def _add(parent: Element, name: str, **attributes: str) -> Element:
    """A last child, in its parent's namespace."""
    return etree.SubElement(parent, etree.QName(etree.QName(parent).namespace, name), attributes)


def _reference(place: Place) -> str:
    return f"{get_column_letter(place[1])}{place[0]}"


def _places_in(reference: str, words: Mapping[Place, str]) -> list[Place]:
    """Those of the words' places that lie in a range such as B2:C5."""
    area = CellRange(reference)
    if area.size["rows"] * area.size["columns"] < len(words):
        return [place for place in area.cells if place in words]
    rows, columns = range(area.min_row, area.max_row + 1), range(area.min_col, area.max_col + 1)
    return [(row, column) for row, column in words if row in rows and column in columns]


def _without_merged(sheet: Element, words: Mapping[Place, str], source: str) -> dict[Place, str]:
    """Merged cells show their first one alone, so they can take one word."""
    words = dict(words)
    for merged in sheet.iterfind("{*}mergeCells/{*}mergeCell"):
        reference = merged.get("ref")
        first = coordinate_to_tuple(reference.partition(":")[0])
        places = _places_in(reference, words)
        if any(words[place] != words.get(first) for place in places):
            raise InputError(f"{source}: the cells {reference} are merged, and cannot show their forms; unmerge them")
        for place in set(places) - {first}:
            del words[place]
    return words


def _write_words(sheet: Element, words: Mapping[Place, str], source: str) -> list[Element]:
    """Returns the cells that were written."""
    data = sheet.find("{*}sheetData")
    rows = _numbered_rows(data)
    for formula in data.iter("{*}f"):
        reference = formula.get("ref") if formula.get("t") in ("array", "dataTable") else formula.getparent().get("r")
        for place in _places_in(reference, words):
            raise InputError(f"{source}: the cell {_reference(place)} holds a formula; give it its form, or clear it")
    cells = []
    for (row_number, column), word in sorted(words.items()):
        if row_number not in rows:
            rows[row_number] = _add(data, "row", r=str(row_number))
        cell = _cell(sheet, rows[row_number], (row_number, column))
        del cell[:]
        cell.set("t", "inlineStr")
        text = _add(_add(cell, "is"), "t")
        text.text = workbook_text(word)
        text.set(XML_SPACE, "preserve")
        cells.append(cell)
    if list(rows) != sorted(rows):
        data[:] = [rows[number] for number in sorted(rows)]
    if (dimension := sheet.find("{*}dimension")) is not None:
        last = _reference((max(row for row, _ in words), max(column for _, column in words)))
        dimension.set("ref", CellRange(dimension.get("ref")).union(CellRange(last)).coord)
    return cells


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
                cell.set("r", _reference((number, 1 if previous is None else _column_of(previous) + 1)))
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
    cell = _add(row, "c", r=_reference(place))
    row.insert(row.index(cells[position - 1]) + 1 if position else 0, cell)
    row.attrib.pop("spans", None)  # A hint at which columns the row has.
    for columns in sheet.iterfind("{*}cols/{*}col"):
        if int(columns.get("min")) <= column <= int(columns.get("max")):
            cell.set("s", columns.get("style", "0"))
    if row.get("customFormat") in ("1", "true"):
        cell.set("s", row.get("s", "0"))
    return cell


def _colour(cells: list[Element], styles: Element) -> None:
    """Each cell gets a coloured copy of its style, and so keeps its font, borders and alignment."""
    fills, formats = styles.find("{*}fills"), styles.find("{*}cellXfs")
    if fills is None or formats is None or not len(formats):
        return
    for pattern in ("none", "gray125")[len(fills) :]:  # Excel takes the first two for these, whatever they say.
        _add(_add(fills, "fill"), "patternFill", patternType=pattern)
    _add(_add(_add(fills, "fill"), "patternFill", patternType="solid"), "fgColor", rgb=COLOUR)
    coloured: dict[str, str] = {}
    for cell in cells:
        style = cell.get("s", "0")
        if style not in coloured:
            coloured[style] = str(len(formats))
            formats.append(deepcopy(formats[int(style)]))
            formats[-1].attrib.update(
                {"fillId": str(len(fills) - 1), "applyFill": "1", "numFmtId": TEXT_FORMAT, "applyNumberFormat": "1"}
            )
        cell.set("s", coloured[style])
    for listing in (fills, formats):
        listing.set("count", str(len(listing)))


def _recalculate_on_opening(book: Element) -> None:
    """Formulas keep their stored values, which may depend on the cells that were blank."""
    settings = book.find("{*}calcPr")
    if settings is None:
        settings = _add(book, "calcPr")
        list(book.iterchildren(*BEFORE_CALCULATION))[-1].addnext(settings)
    settings.set("fullCalcOnLoad", "1")
