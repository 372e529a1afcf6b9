"""A workbook as the zip of XML parts that it is. It is edited so, since openpyxl drops whatever it does not model."""

import posixpath
import shutil
from copy import copy
from itertools import count
from pathlib import Path
from typing import Any
from urllib.parse import unquote
from zipfile import ZIP_DEFLATED, ZipFile

from lxml import etree

from morpholens.dataset_scripts.saving import workbook_text

Element = Any
SPREADSHEET = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
RELATION_ID = f"{{{RELATIONS}}}id"
CONTENT_TYPES = {
    "worksheet": "application/vnd.openxmlformats-officedocument.spreadsheetml.worksheet+xml",
    "comments": "application/vnd.openxmlformats-officedocument.spreadsheetml.comments+xml",
    "vmlDrawing": "application/vnd.openxmlformats-officedocument.vmlDrawing",
}
NO_RELATIONS = b'<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"/>'
XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"


class Workbook:
    """Only the parts that are asked for with `edit`, or put into `changed`, are written anew."""

    def __init__(self, archive: ZipFile) -> None:
        self.archive = archive
        self.changed: dict[str, Element | bytes] = {}
        self.book = self.related("")["officeDocument"]

    def content(self, name: str) -> bytes:
        part = self.changed.get(name)
        if part is None:
            return self.archive.read(name)
        return (
            part if isinstance(part, bytes) else etree.tostring(part.getroottree(), encoding="UTF-8", standalone=True)
        )

    def has(self, name: str) -> bool:
        return name in self.changed or name in self.archive.namelist()

    def read(self, name: str) -> Element:
        return etree.fromstring(self.content(name), etree.XMLParser(resolve_entities=False))

    def edit(self, name: str) -> Element:
        if not etree.iselement(self.changed.get(name)):
            self.changed[name] = self.read(name)
        return self.changed[name]

    def related(self, name: str) -> dict[str, str]:
        """The parts to which the part `name` refers, each under its id and under its type, such as `styles`."""
        parts = {}
        for relation in self.read(_relations_of(name)) if self.has(_relations_of(name)) else ():
            path = posixpath.join(posixpath.dirname(name), unquote(relation.get("Target")))
            target = posixpath.normpath(path).lstrip("/")
            parts[relation.get("Id")] = parts[posixpath.basename(relation.get("Type"))] = target
        return parts

    def sheet_named(self, title: str) -> str | None:
        entries = self.read(self.book).iterfind("{*}sheets/{*}sheet")
        ids = (entry.xpath("string(@*[local-name()='id'])") for entry in entries if entry.get("name") == title)
        return next(map(self.related(self.book).get, ids), None)

    def add_part(self, owner: str, kind: str, pattern: str, content: bytes) -> tuple[str, str]:
        """Its name, which is `pattern` with a free number, and the id by which `owner` refers to it."""
        name = next(name for name in map(pattern.format, count(1)) if not self.has(name))
        known = self.related(owner)
        key = next(key for key in map("rId{}".format, count(1)) if key not in known)
        self.changed[name] = content
        if not self.has(_relations_of(owner)):
            self.changed[_relations_of(owner)] = NO_RELATIONS
        add(self.edit(_relations_of(owner)), "Relationship", Id=key, Type=f"{RELATIONS}/{kind}", Target=f"/{name}")
        add(self.edit("[Content_Types].xml"), "Override", PartName=f"/{name}", ContentType=CONTENT_TYPES[kind])
        return name, key

    def save(self, out: Path) -> None:
        with ZipFile(out, "w", ZIP_DEFLATED) as copied:
            for entry in self.archive.infolist():
                if entry.filename in self.changed:
                    copied.writestr(copy(entry), self.content(entry.filename))
                else:
                    with self.archive.open(entry) as source, copied.open(copy(entry), "w") as target:
                        shutil.copyfileobj(source, target)
            for name in sorted(self.changed.keys() - self.archive.namelist()):
                copied.writestr(name, self.content(name))
            copied.comment = self.archive.comment


def _relations_of(name: str) -> str:
    folder, file = posixpath.split(name)
    return posixpath.join(folder, "_rels", f"{file}.rels")


def add(parent: Element, tag: str, /, **attributes: str) -> Element:
    """A last child, in its parent's namespace."""
    return etree.SubElement(parent, etree.QName(etree.QName(parent).namespace, tag), attributes)


def add_text(parent: Element, text: str) -> None:
    element = add(parent, "t")
    element.text = workbook_text(text)
    element.set(XML_SPACE, "preserve")


def write_word(cell: Element, word: str) -> None:
    """As text, whatever it looks like."""
    del cell[:]
    cell.set("t", "inlineStr")
    add_text(add(cell, "is"), word)
