"""Chooses a segmenter from the options, and reads an inventory of symbols."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import regex

from morpholens.core.errors import InputError
from morpholens.core.symbols import GRAPHEME, KINDS, Segmenter
from morpholens.core.text import clean
from morpholens.dataset_scripts.grids import read_text, split_lines

INNER_CAPITAL, MIN_INNER_CAPITALS = regex.compile(r"\p{Ll}\p{Lu}"), 0.02


def choose_segmenter(segments: str | Path, vowels: str | None, words: Sequence[str], encoding: str) -> Segmenter:
    """From the options `--segments` and `--vowels`. `words` show whether letter case tells sounds apart."""
    name = str(segments).lower() if str(segments).lower() in KINDS else "inventory"
    inventory = read_inventory(Path(segments).expanduser(), encoding) if name == "inventory" else ()
    sample = words[:: len(words) // 5000 + 1]
    inner_capitals = sum(bool(INNER_CAPITAL.search(word)) for word in sample) > MIN_INNER_CAPITALS * len(sample)
    listed = regex.split(r"[,\s]+", clean(vowels or "").strip(","))
    own = listed if len(listed) > 1 else GRAPHEME.findall(listed[0])
    return Segmenter(name, inventory, tuple(own), inner_capitals or name in ("spaces", "inventory"))


def read_inventory(path: Path, encoding: str) -> tuple[str, ...]:
    """Symbols between spaces, commas or line breaks; or the column `Grapheme` of an orthography profile."""
    if not path.is_file():
        raise InputError(f"--segments {path} is not one of {', '.join(KINDS)}, nor a file")
    lines = [line for line in split_lines(read_text(path, encoding)) if line.strip(" \t,;")]
    for index, line in enumerate(lines):
        for separator in "\t,;":
            names = [name.strip('" ').lower() for name in line.split(separator)]
            if column := next((name for name in ("grapheme", "symbol") if name in names), None):
                rows = (row.split(separator) for row in lines[index + 1 :])
                return _symbols(path, ("".join(row[names.index(column) :][:1]).strip('"') for row in rows))
    return _symbols(path, regex.split(r"[\s,;]+", "\n".join(lines)))


def _symbols(path: Path, entries: Iterable[str]) -> tuple[str, ...]:
    symbols = tuple(dict.fromkeys(filter(None, (clean(entry).replace("◌", "") for entry in entries))))
    if not symbols:
        raise InputError(f"{path}: holds no symbols")
    return symbols
