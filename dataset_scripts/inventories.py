"""Chooses a segmenter from the options, and reads an inventory of symbols."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd
import regex

from morpholens.core.errors import InputError
from morpholens.core.symbols import GRAPHEME, KINDS, Segmenter
from morpholens.core.text import clean
from morpholens.dataset_scripts.grids import STRUCTURED, Grid, open_grid
from morpholens.dataset_scripts.text_files import read_text, split_lines, without_code_fence

type Segments = str | os.PathLike[str] | pd.DataFrame | Sequence[str]  # A kind, or an inventory.
INNER_CAPITAL, MIN_INNER_CAPITALS = regex.compile(r"\p{Ll}\p{Lu}"), 0.02
HEADINGS = ("grapheme", "symbol")


def choose_segmenter(segments: Segments, vowels: str | None, words: Sequence[str], encoding: str) -> Segmenter:
    """From the options `--segments` and `--vowels`. `words` show whether letter case tells sounds apart."""
    is_kind = isinstance(segments, str | os.PathLike) and os.fspath(segments).lower() in KINDS
    name = str(segments).lower() if is_kind else "inventory"
    inventory = () if is_kind else read_inventory(segments, encoding)
    sample = words[:: len(words) // 5000 + 1]
    inner_capitals = sum(bool(INNER_CAPITAL.search(word)) for word in sample) > MIN_INNER_CAPITALS * len(sample)
    listed = regex.split(r"[,\s]+", clean(vowels or "").strip(","))
    vowel_symbols = listed if len(listed) > 1 else GRAPHEME.findall(listed[0])
    return Segmenter(name, inventory, tuple(vowel_symbols), inner_capitals or name in ("spaces", "inventory"))


def read_inventory(inventory: Segments, encoding: str = "utf-8") -> tuple[str, ...]:
    """A list; symbols between spaces, commas or line breaks; or the column `Grapheme` of an orthography profile."""
    if isinstance(inventory, pd.DataFrame):
        return _of_grid(open_grid(inventory, name="segments"))
    if not isinstance(inventory, str | os.PathLike):
        return _symbols("segments", map(str, inventory))
    path = Path(inventory).expanduser()
    if not path.is_file():
        raise InputError(f"--segments {path} is not one of {', '.join(KINDS)}, nor a file")
    if path.suffix.lower() in STRUCTURED:
        return _of_grid(open_grid(path, encoding))
    return _of_text(path, without_code_fence(read_text(path, encoding)))


def _of_grid(grid: Grid) -> tuple[str, ...]:
    for index, row in enumerate(grid.rows):
        if (column := _symbol_column(row)) is not None:
            return _symbols(grid.source, (cells[column] for cells in grid.rows[index + 1 :]))
    if grid.named and len(grid.rows[0]) > 1:
        raise InputError(f"{grid.source}: no column Grapheme or Symbol among {', '.join(grid.rows[0])}")
    return _symbols(grid.source, (cell for row in grid.rows[grid.named :] for cell in row))


def _of_text(path: Path, text: str) -> tuple[str, ...]:
    lines = [line for line in split_lines(text) if line.strip(" \t,;")]
    for index, line in enumerate(lines):
        for separator in "\t,;|":
            if (column := _symbol_column(line.split(separator))) is not None:
                rows = (row.split(separator) for row in lines[index + 1 :])
                return _symbols(path, (row[column].strip().strip('"') for row in rows if column < len(row)))
    return _symbols(path, regex.split(r"[\s,;]+", "\n".join(lines)))


def _symbol_column(row: Sequence[str]) -> int | None:
    names = [cell.strip().strip('"').lower() for cell in row]
    return next((names.index(heading) for heading in HEADINGS if heading in names), None)


def _symbols(source: Path | str, entries: Iterable[str]) -> tuple[str, ...]:
    symbols = tuple(dict.fromkeys(filter(None, (clean(entry).replace("◌", "") for entry in entries))))
    if not symbols:
        raise InputError(f"{source}: holds no symbols")
    return symbols
