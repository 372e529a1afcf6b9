"""Reads a file of any supported format, or a table in memory, as a grid of text cells, whatever they mean."""

import json
import os
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from morpholens.core.errors import InputError
from morpholens.core.text import composed, trimmed
from morpholens.core.user_spelling import UserSpelling
from morpholens.dataset_scripts.sheets import WORKBOOKS, Place, read_sheet
from morpholens.dataset_scripts.text_files import (
    check_file,
    delimited_rows,
    quotes_all_text,
    read_text,
    split_lines,
    with_missing_marked,
    without_code_fence,
)
from morpholens.dataset_scripts.treebanks import treebank_rows

if TYPE_CHECKING:
    from datasets import Dataset

type TableSource = "str | os.PathLike[str] | pd.DataFrame | Dataset"
JSON = (".jsonl", ".ndjson", ".json")
STRUCTURED = (".parquet", *WORKBOOKS, *JSON)


@dataclass(frozen=True)
class Grid:
    """The rows that are not blank, in NFC, and the line on which each stands."""

    source: str
    rows: list[Sequence[str]]
    lines: list[int]
    named: bool = False  # The first row is a header.
    words_are_words: bool = False  # The source has a missing value of its own, so the text NA is not one.
    as_written: dict[int, Sequence[str]] = field(default_factory=dict)  # By line, the rows that were not in NFC.
    damaged: dict[Place, str] = field(default_factory=dict)

    @cached_property
    def spelling(self) -> UserSpelling:
        """That of all its cells."""
        return self.spelling_of(range(max(map(len, self.rows))))

    def spelling_of(self, columns: Iterable[int]) -> UserSpelling:
        rows = self.rows
        if self.as_written:
            rows = [self.as_written.get(line, row) for line, row in zip(self.lines, rows, strict=True)]
        return UserSpelling.of(row[column] for column in columns for row in rows if column < len(row))


def open_grid(table: TableSource, encoding: str = "utf-8", name: str = "table") -> Grid:
    """A file, or a table in memory, which messages call `name`."""
    if isinstance(table, str | os.PathLike):
        return read_grid(Path(table).expanduser(), encoding)
    return grid_of_table(table, name)


def read_grid(path: Path, encoding: str = "utf-8") -> Grid:
    check_file(path)
    suffix = path.suffix.lower()
    if suffix == ".parquet":
        return _read_parquet(path)
    if suffix == ".conllu":
        counted = ([*row, str(count)] for *row, count in treebank_rows(path, encoding))
        return _named_grid(str(path), ["lemma", "features", "form", "frequency"], enumerate(counted, 1))
    if suffix in WORKBOOKS:
        sheet = read_sheet(path)
        texts = (list(map(_as_text, row)) for row in sheet.rows)
        return replace(_grid(str(path), enumerate(texts, 1)), damaged=sheet.damaged)
    if suffix in (".xls", ".ods", ".numbers", ".gz", ".zip"):
        raise InputError(f"{path}: {suffix} files are not read; save it as TSV, CSV or xlsx")
    text = without_code_fence(read_text(path, encoding))
    if suffix in JSON:
        return _read_json(path, text)
    marked = with_missing_marked(path, text)
    grid = replace(_grid(str(path), delimited_rows(path, marked or text)), words_are_words=marked is not None)
    if {len(row) for row in grid.rows[1:]} == {len(grid.rows[0]) + 1} and quotes_all_text(text):
        grid.rows[0] = ("", *grid.rows[0])  # R's write.table gives the row names no heading.
    return grid


def grid_of_table(table: pd.DataFrame | Dataset, source: str) -> Grid:
    """A DataFrame or Dataset, to be checked as a file is."""
    if isinstance(table, pd.DataFrame):
        in_index = [name for name in table.index.names if name is not None and name not in table.columns]
        frame = table.reset_index(level=in_index) if in_index else table
        return _grid_of_columns(source, [(_heading(name), column.tolist()) for name, column in frame.items()])
    if not hasattr(table, "features") or not hasattr(table, "to_dict"):
        raise InputError(f"{source}: a {type(table).__name__} is not a path, a DataFrame or a Dataset")
    return _grid_of_columns(source, _with_label_names(table.to_dict(), table.features))


def _heading(name: object) -> str:
    """A pivot table's heading ("GEN", "SG") is GEN.SG."""
    return ".".join(filter(None, map(str, name))) if isinstance(name, tuple) else str(name)


def _with_label_names(columns: Mapping[str, list[Any]], features: Mapping[str, Any]) -> list[tuple[str, list[Any]]]:
    named = []
    for name, values in columns.items():
        if "ClassLabel" in repr(features.get(name)):
            values = [_label_names(value, features[name]) for value in values]
        named.append((name, values))
    return named


def _label_names(value: Any, feature: Any) -> Any:
    """`value` with the name of each `ClassLabel` in it, at any depth. A negative label is a missing one."""
    if isinstance(value, list):
        return [_label_names(item, feature.feature) for item in value]
    if isinstance(value, dict):
        return {key: _label_names(item, feature[key]) for key, item in value.items()}
    if isinstance(value, int) and hasattr(feature, "int2str"):
        return feature.int2str(value) if value >= 0 else None
    return value


def _grid_of_columns(source: str, columns: list[tuple[str, list[Any]]]) -> Grid:
    """Its rows count from 1."""
    rows = zip(*(map(_as_text, values) for _, values in columns), strict=True)
    return _named_grid(source, [name for name, _ in columns], enumerate(rows, 1))


def _named_grid(source: str, names: list[str], numbered: Iterable[tuple[int, Sequence[str]]]) -> Grid:
    return replace(_grid(source, [(0, names), *numbered]), named=True, words_are_words=True)


def _grid(source: str, numbered: Iterable[tuple[int, Sequence[str]]]) -> Grid:
    grid = Grid(source, [], [])
    for line, cells in numbered:
        written = tuple(map(trimmed, cells))
        if any(written):
            is_composed = unicodedata.is_normalized("NFC", "\t".join(written))
            grid.rows.append(written if is_composed else tuple(map(composed, written)))
            grid.lines.append(line)
            if not is_composed:
                grid.as_written[line] = written
    if not grid.rows:
        raise InputError(f"{source}: holds no rows")
    return grid


def _as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, dict):
        return ";".join(f"{key}={_as_text(item)}" for key, item in value.items() if _as_text(item))
    if isinstance(value, set | frozenset):
        return ";".join(sorted(map(_as_text, value)))
    if isinstance(value, list | tuple | np.ndarray):
        return ";".join(map(_as_text, value))
    return "" if pd.isna(value) else str(value)


def _read_json(path: Path, text: str) -> Grid:
    """One array of objects, which count from 1, or an object on each line."""
    records = dict(enumerate(_json_array(path, text), 1)) if text.lstrip().startswith("[") else _json_lines(path, text)
    names = list(dict.fromkeys(name for record in records.values() for name in record))
    rows = ((line, [_as_text(record.get(name)) for name in names]) for line, record in records.items())
    return _named_grid(str(path), names, rows)


def _json_array(path: Path, text: str) -> list[dict[str, Any]]:
    try:
        records = json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: not JSON ({error.msg})") from None
    for number, record in enumerate(records, 1):
        if not isinstance(record, dict):
            raise InputError(f"{path}: item {number} of the array is not an object")
    return records


def _json_lines(path: Path, text: str) -> dict[int, dict[str, Any]]:
    records = {}
    for line, content in enumerate(split_lines(text), 1):
        if content.strip():
            try:
                records[line] = {**json.loads(content)}
            except ValueError, TypeError:
                raise InputError(f"{path}, line {line}: needs one object on each line, or one array of them") from None
    return records


def _read_parquet(path: Path) -> Grid:
    import pyarrow.parquet

    try:
        table = pyarrow.parquet.ParquetFile(path).read()
    except pyarrow.ArrowException:
        raise InputError(f"{path}: not a Parquet file, or a damaged one") from None
    features = {}
    if b"ClassLabel" in (table.schema.metadata or {}).get(b"huggingface", b""):
        from datasets import Features  # Slow to import.

        features = Features.from_arrow_schema(table.schema)
    return _grid_of_columns(str(path), _with_label_names(table.to_pydict(), features))
