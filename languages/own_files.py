"""Checks a language file that a user wrote."""

import re
import unicodedata
from itertools import cycle
from typing import Any

from morpholens.core.classes import compile_pattern
from morpholens.core.errors import InputError
from morpholens.core.symbols import Segmenter


class Tag(str):
    """Text that is read in upper case."""


class Regex(str):
    """Text that must be a regular expression."""


# A list stands for any number of its one item, a tuple for just its items, and a key that is a type for any such key.
SHAPE: dict[Any, Any] = {
    "code": str,
    "names": [str],
    "vowels": str,
    "tag_aliases": {Tag: Tag},
    "lone_tag_aliases": {Tag: Tag},
    "inherent_tags": [Tag],
    "classes": {"name": str, "tags": [Tag], "implied_tags": [Tag], "ignore_diacritics": bool, "patterns": [(str,) * 3]},
    "alternations": [(str, str)],
    "spelling_rules": [(Regex, str)],
    "alternation_category": str,
    "auxiliary": Regex,
    "syncretism": {"category": str, "tag": Tag, "between": (Tag, Tag)},
    "inflection_classes": [
        {
            "name": str,
            "parts_of_speech": [Tag],
            "citation": Regex,
            "before": Regex,
            "after": Regex,
            "endings": {Tag: Regex},
        }
    ],
}
REQUIRED = {
    "": ["code"],
    "classes": ["tags", "patterns"],
    "syncretism": ["category", "tag", "between"],
    "inflection_classes": ["name", "parts_of_speech", "citation", "endings"],
}


def checked(content: dict[str, Any]) -> dict[str, Any]:
    """The fields of a `Language`."""
    fields = _checked(content, SHAPE, "")
    if not all(all(pair) for pair in fields.get("alternations", [])):
        raise InputError("alternations must not be empty; write the letter beside the one that comes and goes")
    for pattern, replacement in fields.get("spelling_rules", []):
        try:
            re.sub(pattern, replacement, "")
        except (re.error, IndexError) as error:
            raise InputError(f"in spelling_rules, {replacement!r} cannot replace {pattern!r}: {error}") from None
    if classes := fields.get("classes"):
        fields["classes"] = {"name": "your own classes", "ignore_diacritics": False} | classes
        for _, lemma, form in classes["patterns"]:
            compile_pattern(lemma, form, Segmenter())
    return fields


def _checked(value: Any, shape: Any, place: str) -> Any:
    if isinstance(shape, dict):
        return _checked_table(value, shape, place)
    if isinstance(shape, list | tuple):
        if not isinstance(value, list) or (isinstance(shape, tuple) and len(value) != len(shape)):
            size = f" of {len(shape)}" if isinstance(shape, tuple) else ""
            raise InputError(f"in {place}, {value!r} should be a list{size}, in square brackets")
        return [_checked(item, of_item, place) for item, of_item in zip(value, cycle(shape))]
    if shape is bool and isinstance(value, bool):
        return value
    if shape is bool or not isinstance(value, str):
        raise InputError(f"in {place}, {value!r} should be {'true or false' if shape is bool else 'text in quotes'}")
    if shape is Regex:
        try:
            re.compile(value)
        except re.error as error:
            raise InputError(f"in {place}, {value!r} is no regular expression: {error}") from None
    return unicodedata.normalize("NFC", value.upper() if shape is Tag else value)


def _checked_table(table: Any, shape: dict[Any, Any], place: str) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise InputError(f"{place} should be a table, as under [{place}]")
    if Tag in shape:
        return {key.upper(): _checked(value, shape[Tag], place) for key, value in table.items()}
    where = f" in {place}" if place else ""
    if unknown := [key for key in table if key not in shape]:
        raise InputError(f"{unknown[0]!r}{where} is not one of {', '.join(shape)}")
    if missing := [key for key in REQUIRED[place] if key not in table]:
        raise InputError(f"{missing[0]!r} is missing{where}")
    return {key: _checked(value, shape[key], f"{place}.{key}".lstrip(".")) for key, value in table.items()}
