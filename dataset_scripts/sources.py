"""Opens DATA, wherever it is, as the rows of the splits that it comes with."""

import logging
import os
import re
from collections.abc import Mapping, Sequence, Sized
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import or_
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from morpholens.core.errors import InputError
from morpholens.core.user_spelling import UserSpelling
from morpholens.dataset_scripts import hub, paralex
from morpholens.dataset_scripts.builtin import FAMILIES, family_of, is_spaced, load_builtin_and_spelling
from morpholens.dataset_scripts.feature_columns import KnownTags
from morpholens.dataset_scripts.folders import is_export, split_files
from morpholens.dataset_scripts.grids import TableSource, open_grid
from morpholens.dataset_scripts.layouts import Layout, layout_of
from morpholens.dataset_scripts.provenance import Provenance
from morpholens.dataset_scripts.reading import ReadOptions
from morpholens.dataset_scripts.review import is_guess, read_review
from morpholens.dataset_scripts.splitting import SPLIT_NAMES, split_named
from morpholens.dataset_scripts.tables import Table, refuse_error_values, tables_of

logger = logging.getLogger(__name__)

Origin = Literal["built-in", "hub", "folder", "file", "memory"]
Parts = Mapping[str, Sequence[TableSource]]  # The tables of each split.


@dataclass(frozen=True)
class Source:
    name: str
    origin: Origin
    splits: dict[str, pd.DataFrame]
    language: str | dict[str, Any] | None = None
    spelling: UserSpelling = field(default_factory=UserSpelling)
    files: tuple[Path, ...] = ()
    has_form: dict[str, np.ndarray] = field(default_factory=dict)
    is_verbatim: bool = False  # Built-in or exported: its rows and cells are what published figures rest on.
    provenance: Provenance | None = None
    is_split: bool = False  # It has all the splits that it should have, even if some are empty.
    reading: Mapping[str, str] = field(default_factory=dict)  # The options that its format implies.
    set_aside: pd.DataFrame = field(default_factory=pd.DataFrame)  # The rows without a form, and `fill`'s guesses.


def open_source(data: Any, reading: ReadOptions, known: KnownTags | None = None) -> Source:
    if not isinstance(data, str | os.PathLike):
        return _from_memory(data, reading, known)
    name = os.fspath(data)
    path = Path(name).expanduser()
    # A run folder named after its data set must not hide the data set; `./name` reaches a folder of splits.
    if isinstance(data, str) and family_of(name) and not path.is_file():
        splits, language, spelling = load_builtin_and_spelling(name)
        implied = {"segments": "spaces"} if is_spaced(name) else {}
        return Source(name, "built-in", splits, language, spelling, is_verbatim=True, reading=implied)
    if package := paralex.package_at(path):
        return _from_paralex(package, reading, known)
    if path.is_dir():
        found = _read(path.resolve().name, "folder", split_files(path), reading, known, verbatim=is_export(path))
        return replace(found, language=hub.card_language(path / "README.md"))
    if path.exists():
        return _read(path.name, "file", {"train": [path]}, reading, known)
    if not hub.may_be_id(data if isinstance(data, str) else path):
        raise InputError(f"{name}: no such file or folder, and not a built-in data set ({', '.join(FAMILIES)})")
    loaded, language = hub.load_dataset(name)
    with hub.explained(name):
        verbatim = is_export(hub.HubId.parse(name).fetch(["README.md"], "dataset"))
    return replace(_read(name, "hub", _parts(loaded, name), reading, known, verbatim=verbatim), language=language)


def _from_paralex(package: Path, reading: ReadOptions, known: KnownTags | None) -> Source:
    lexicon = paralex.read_lexicon(package, reading)
    rows = lexicon.rows[~lexicon.rows["is_guess"]].drop(columns="is_guess")
    reading = replace(reading, columns="lemma=lemma,features=features,form=form", cells=None)
    found = _read(lexicon.name, "file", {"train": [rows]}, reading, known)
    set_aside = pd.concat([found.set_aside, lexicon.rows[lexicon.rows["is_guess"]]])
    return replace(found, language=lexicon.language, files=lexicon.files, reading=lexicon.reading, set_aside=set_aside)


def _from_memory(data: Any, reading: ReadOptions, known: KnownTags | None) -> Source:
    given = dict(data) if isinstance(data, Mapping) else {_split_it_was(data): data}
    parts = _parts(given, "table")
    first = next(iter(given.values()))
    if provenance := next(filter(None, map(Provenance.of, given.values())), None):
        found = _read(provenance.name, "memory", parts, reading, known, provenance=provenance)
        is_one_split = len(given) == 1 and first.split is not None
        has_validation = "validation" in map(split_named, map(str, given))
        return replace(found, language=provenance.language, is_split=is_one_split or has_validation)
    info = getattr(first, "info", None)
    language = getattr(info, "config_name", None) or ""
    return replace(
        _read("table", "memory", parts, reading, known),
        name=getattr(info, "dataset_name", None) or "table",
        language=language if re.fullmatch("[a-z]{2,3}", language) else None,
    )


def _parts(given: Mapping[Any, Any], name: str) -> Parts:
    """The tables that are not empty, under the usual name of their split."""
    parts: dict[str, list[TableSource]] = {}
    for key, part in given.items():
        split = split_named(str(key))
        if split is None or split in parts:
            raise InputError(f"{name}: the split {key!r} is not one of {', '.join(SPLIT_NAMES)}, each once")
        tables = part if isinstance(part, list) else [part]
        parts[split] = [table for table in tables if not isinstance(table, Sized) or len(table)]
    if not any(parts.values()):
        raise InputError(f"{name}: holds no rows")
    return {split: tables for split, tables in parts.items() if tables}


def _split_it_was(table: Any) -> str:
    """One split of what `load_data` returned stays that split. Any other table is yet to be split."""
    return (Provenance.of(table) and split_named(str(table.split))) or "train"


def _read(
    name: str,
    origin: Origin,
    parts: Parts,
    reading: ReadOptions,
    known: KnownTags | None,
    *,
    verbatim: bool = False,
    provenance: Provenance | None = None,
) -> Source:
    layouts, member_of = [], {}
    for split, members in parts.items():
        for member in members:
            grid = open_grid(member, reading.encoding, f"{name}, {split}")
            layout = layout_of(grid, reading.columns, reading.cell_columns)
            if (verbatim or provenance) and layout.given_features is None:
                layout = replace(layout, given_features=[])  # Its features have been joined already.
            layouts.append((split, layout))
            member_of[grid.source] = member
    if origin == "folder":
        layouts = _without_covered_test(layouts)
    tables = tables_of([layout for _, layout in layouts], required=("lemma", "form"), known=known)

    keeps_every_row = verbatim or bool(provenance and provenance.has_marks)
    by_split: dict[str, list[Table]] = {}
    set_aside = []
    for (split, layout), table in zip(layouts, tables, strict=True):
        if layout.cells:
            table, guesses = _without_guesses(table, read_review(member_of[layout.grid.source]))
            set_aside.append(guesses.assign(is_guess=True))
        if keeps_every_row or (reading.variants and not layout.cells):
            table = _with_marks_as_forms(table, None if keeps_every_row else reading.variants)
        if not keeps_every_row:
            refuse_error_values(table)
        by_split.setdefault(split, []).append(table)
        set_aside.append(table.rows[~table.has_form].assign(is_guess=False))
    members = [member for tables in parts.values() for member in tables]
    return Source(
        name,
        origin,
        {split: pd.concat([table.rows_with_form() for table in tables]) for split, tables in by_split.items()},
        spelling=reduce(or_, (table.spelling for table in tables)),
        files=tuple(Path(member).expanduser() for member in members if isinstance(member, str | os.PathLike)),
        has_form={split: np.concatenate([table.has_form for table in tables]) for split, tables in by_split.items()},
        is_verbatim=verbatim,
        provenance=provenance,
        set_aside=pd.concat(set_aside),
    )


def _without_guesses(table: Table, review: pd.DataFrame) -> tuple[Table, pd.DataFrame]:
    """What `fill` wrote into a wide table is no evidence, until the user has confirmed it."""
    guessed = is_guess(table.rows, review)
    if guessed.any():
        logger.info("%s: left out %d guess(es) of fill that have not been confirmed.", table.source, guessed.sum())
    return replace(table, rows=table.rows[~guessed], has_form=table.has_form[~guessed]), table.rows[guessed]


def _with_marks_as_forms(table: Table, mark: str | None) -> Table:
    """All marks, or one: a form that is only the separator of variants is a slip, to be refused as such."""
    return replace(table, has_form=table.has_form | (mark is None) | (table.rows["form"] == mark).to_numpy())


def _without_covered_test(layouts: list[tuple[str, Layout]]) -> list[tuple[str, Layout]]:
    """While a shared task runs, its test file has no forms."""
    kept = []
    for split, layout in layouts:
        if split == "test" and len(layouts) > 1 and layout.header is None and not layout.form_columns:
            logger.info("%s has no forms, so it is not the test split.", layout.grid.source)
        else:
            kept.append((split, layout))
    return kept
