"""Puts `fill`'s doubts into a workbook: a note on each cell, and a sheet that lists them."""

import re
from collections.abc import Mapping

import pandas as pd
from lxml import etree
from openpyxl.utils.cell import coordinate_to_tuple, get_column_letter

from morpholens.dataset_scripts.sheets import REVIEW_SHEET
from morpholens.dataset_scripts.workbook_parts import RELATION_ID, SPREADSHEET, Workbook, add, add_text, write_word

AUTHOR = "morpholens"
SIGNATURE = f"\n({AUTHOR})"  # A note that no longer ends so has been written in, and is the user's.
WIDEST_COLUMN = 60
AFTER_NOTES = (
    "legacyDrawingHF",
    "drawingHF",
    "picture",
    "oleObjects",
    "controls",
    "webPublishItems",
    "tableParts",
    "extLst",
)
# Each note needs a box in the sheet's VML drawing. That is not always well-formed XML, so it is edited as text.
VML = " ".join(
    f'xmlns:{prefix}="urn:schemas-microsoft-com:{name}"'
    for prefix, name in (("v", "vml"), ("o", "office:office"), ("x", "office:excel"))
)
BOX_TYPE = (
    f'<v:shapetype {VML} id="_x0000_t202" coordsize="21600,21600" o:spt="202" path="m,l,21600r21600,l21600,xe">'
    '<v:stroke joinstyle="miter"/><v:path gradientshapeok="t" o:connecttype="rect"/></v:shapetype>'
)
BOX = (
    f'<v:shape {VML} id="note_{{row}}_{{column}}" type="#_x0000_t202" fillcolor="#ffffe1" o:insetmode="auto" '
    'style="position:absolute;width:220pt;height:90pt;visibility:hidden"><v:textbox/>'
    '<x:ClientData ObjectType="Note"><x:MoveWithCells/><x:SizeWithCells/><x:AutoFill>False</x:AutoFill>'
    "<x:Row>{row}</x:Row><x:Column>{column}</x:Column></x:ClientData></v:shape>"
)
ANY_BOX = re.compile(rb"<((?:\w+:)?shape)\s.*?</\1>", re.DOTALL)
PLACE_OF_BOX = re.compile(rb'ObjectType="Note".*?Row>(\d+)<.*?Column>(\d+)<', re.DOTALL)

Place = tuple[int, int]  # A row and a column, both from 1.


def reference(place: Place) -> str:
    return f"{get_column_letter(place[1])}{place[0]}"


def write_notes(book: Workbook, sheet: str, notes: Mapping[Place, str]) -> None:
    """In place of our earlier ones. A cell with a note of the user's keeps that."""
    name = book.related(sheet).get("comments")
    if name is None:
        empty = f'<comments xmlns="{SPREADSHEET}"><authors/><commentList/></comments>'
        name, _ = book.add_part(sheet, "comments", "xl/comments{}.xml", empty.encode())
    authors, listed = (book.edit(name).find(tag) for tag in ("{*}authors", "{*}commentList"))
    if AUTHOR not in (names := [author.text for author in authors]):
        add(authors, "author").text = AUTHOR
    author = str([*names, AUTHOR].index(AUTHOR))
    earlier = [note for note in listed if "".join(note.itertext()).endswith(SIGNATURE)]
    for note in earlier:
        listed.remove(note)
    taken = {note.get("ref") for note in listed}
    places = [place for place in sorted(notes) if reference(place) not in taken]
    for place in places:
        add_text(add(add(listed, "comment", ref=reference(place), authorId=author), "text"), notes[place] + SIGNATURE)
    _replace_boxes(book, sheet, {coordinate_to_tuple(note.get("ref")) for note in earlier}, places)


def _replace_boxes(book: Workbook, sheet: str, old: set[Place], new: list[Place]) -> None:
    def unless_old(box: re.Match[bytes]) -> bytes:
        place = PLACE_OF_BOX.search(box[0])
        return b"" if place and (int(place[1]) + 1, int(place[2]) + 1) in old else box[0]

    name = _drawing_of(book, sheet)
    before, closing, end = ANY_BOX.sub(unless_old, book.content(name)).rpartition(b"</")
    boxes = [BOX.format(row=row - 1, column=column - 1) for row, column in new]
    added = "".join(boxes if b'id="_x0000_t202"' in before else [BOX_TYPE, *boxes])
    book.changed[name] = before + added.encode() + closing + end


def _drawing_of(book: Workbook, name: str) -> str:
    sheet = book.edit(name)
    if (link := sheet.find("{*}legacyDrawing")) is not None:
        return book.related(name)[link.get(RELATION_ID)]
    drawing, key = book.add_part(name, "vmlDrawing", "xl/drawings/vmlDrawing{}.vml", f"<xml {VML}></xml>".encode())
    link = add(sheet, "legacyDrawing", **{RELATION_ID: key})
    if (later := next(sheet.iterchildren(*(f"{{*}}{tag}" for tag in AFTER_NOTES)), None)) is not None:
        later.addprevious(link)
    return drawing


def write_review_sheet(book: Workbook, rows: pd.DataFrame) -> None:
    """As the last sheet, or in place of the earlier one."""
    name = book.sheet_named(REVIEW_SHEET)
    if name is None:
        name, key = book.add_part(book.book, "worksheet", "xl/worksheets/sheet{}.xml", b"")
        sheets = book.edit(book.book).find("{*}sheets")
        number = 1 + max(int(sheet.get("sheetId")) for sheet in sheets)
        add(sheets, "sheet", name=REVIEW_SHEET, sheetId=str(number), **{RELATION_ID: key})
    book.changed[name] = sheet = etree.Element(f"{{{SPREADSHEET}}}worksheet", nsmap={None: SPREADSHEET})
    view = add(add(sheet, "sheetViews"), "sheetView", workbookViewId="0")
    add(view, "pane", ySplit="1", topLeftCell="A2", activePane="bottomLeft", state="frozen")
    widths, data = add(sheet, "cols"), add(sheet, "sheetData")
    for number, (heading, values) in enumerate(rows.items(), 1):
        width = min(WIDEST_COLUMN, 3 + max(len(str(value)) for value in [heading, *values]))
        add(widths, "col", min=str(number), max=str(number), width=str(width), customWidth="1")
    for line, values in enumerate([rows.columns, *rows.astype(object).to_numpy()], 1):
        row = add(data, "row", r=str(line))
        for column, value in enumerate(values, 1):
            cell = add(row, "c", r=reference((line, column)))
            if isinstance(value, str):
                write_word(cell, value)
            elif pd.notna(value):
                add(cell, "v").text = str(value)
