"""Turns a grid into rows with named columns."""

import logging
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path

import pandas as pd

from morpholens.core.errors import InputError
from morpholens.core.features import parse_tags
from morpholens.core.rows import MAX_FORM_LENGTH, MAX_LEMMA_LENGTH
from morpholens.dataset_scripts import columns as roles
from morpholens.dataset_scripts.grids import Grid, open_grid
from morpholens.dataset_scripts.paradigms import Paradigms, names_a_cell

logger = logging.getLogger(__name__)


def read_rows(
    table: str | Path | pd.DataFrame,
    *,
    required: Sequence[str] = ("lemma", "form"),
    columns: str | None = None,
    encoding: str = "utf-8",
    cells: Sequence[str] | None = None,
) -> pd.DataFrame:
    """The rows of a file as text, indexed by line. `features` is always there, as it was written.

    Unless `cells` is None, the file may be a wide table, which gives a row for each recorded form.
    """
    return rows_of_grid(open_grid(table, encoding), required=required, columns=columns, cells=cells)


def rows_of_words(lemma: str, features: str) -> pd.DataFrame:
    """One row, from the command line."""
    if len(lemma) > MAX_LEMMA_LENGTH:
        raise InputError(f"the lemma has {len(lemma)} characters; the limit is {MAX_LEMMA_LENGTH}")
    return pd.DataFrame({"lemma": [lemma], "features": [features]})


def rows_of_grid(
    grid: Grid, *, required: Sequence[str], columns: str | None = None, cells: Sequence[str] | None = None
) -> pd.DataFrame:
    names, start = _find_names(grid, columns)
    if (
        cells is not None
        and start
        and "lemma" in names
        and (cells or _may_be_wide(grid.rows[start - 1], names, columns))
    ):
        paradigms, _ = paradigms_of_grid(grid, columns, cells)
        if cells or len(paradigms.cells) > 1:
            rest = [name for name in paradigms.table if name not in ("lemma", "features", *paradigms.cells)]
            but = f" but {', '.join(rest)}" if rest else ""
            logger.info("%s: took each column%s for a cell. To choose, pass --cells.", grid.source, but)
            rows = paradigms.slots().query("form != ''")
            return _checked(rows, grid.source, required)
    if missing := [role for role in required if role not in names]:
        raise InputError(f"{grid.source}: no {missing[0]} column among {', '.join(names)}; {roles.ASK}")
    rows = _body(grid, names, start)
    if "features" not in rows:
        if len(rows.columns) > len(set(rows.columns) & set(roles.NAMES)):
            logger.warning("%s has no features column. To use one: --columns features=NAME", grid.source)
        rows["features"] = ""
    return _checked(rows, grid.source, required)


def _may_be_wide(header: Sequence[str], names: list[str], columns: str | None) -> bool:
    """`plural` is the form, unless other columns are named after cells too."""
    if "form" not in names:
        return True
    others = [name for name in names if name not in roles.NAMES]
    return (
        "form" not in (columns or "")
        and header[names.index("form")].lower() == "plural"
        and any(map(names_a_cell, others))
    )


def paradigms_of_grid(grid: Grid, columns: str | None, cells: Sequence[str]) -> tuple[Paradigms, list[str]]:
    """A wide table, and the names of all the grid's columns."""
    names, start = _find_names(grid, columns) if columns or _header_index(grid, set()) is not None else ([], 0)
    if not start or "lemma" not in names:
        raise InputError(f"{grid.source}: no header has a lemma column; name it, as in --columns lemma=Infinitive")
    header = grid.rows[start - 1]
    names = [name if name in ("lemma", "features") else old for name, old in zip_longest(names, header, fillvalue="")]
    paradigms = Paradigms.of(_body(grid, names, start), grid.source, cells)
    if paradigms.cells:
        _check_cells(paradigms.slots(), grid.source, ("lemma",))
    return paradigms, names


def _checked(rows: pd.DataFrame, source: str, required: Sequence[str]) -> pd.DataFrame:
    if rows.empty:
        raise InputError(f"{source}: holds no recorded form")
    _check_cells(rows, source, required)
    first = [role for role in roles.NAMES if role in rows]
    return rows[first + [name for name in rows if name not in first]]


def _find_names(grid: Grid, columns: str | None) -> tuple[list[str], int]:
    """The columns' names, and the index of the first row of data."""
    given = [part.strip() for part in columns.split(",")] if columns else []
    renames = {part.split("=")[0].strip().lower(): part.split("=", 1)[1] for part in given if "=" in part}
    if set(renames) - set(roles.NAMES) or 0 < len(renames) < len(given):
        raise InputError(f"--columns {columns!r} should read like lemma,form,features or lemma=Word,form=Plural")
    header = _header_index(grid, {name.strip().lower() for name in renames.values()})
    start = 0 if header is None else header + 1
    if given and not renames:
        names = [name.lower() if name.lower() in roles.NAMES else name for name in given]
    elif header is not None:
        return roles.names_from_header(grid.rows[header], renames, grid.source), start
    elif renames:
        raise InputError(f"{grid.source}: no header holds the columns {', '.join(renames.values())}")
    else:
        names = roles.names_from_content(_without_empty_tail(grid), grid.source)
    if header is None:
        _refuse_unknown_header(grid, names)
    return names, start


def _without_empty_tail(grid: Grid) -> list[Sequence[str]]:
    """The rows of the commonest width, without the empty columns that spreadsheets leave at the right."""
    width = Counter(map(len, grid.rows)).most_common(1)[0][0]
    rows = [row for row in grid.rows if len(row) == width]
    while not any(row[width - 1] for row in rows):
        width -= 1
    return rows if width == len(rows[0]) else [row[:width] for row in rows]


def _refuse_unknown_header(grid: Grid, names: list[str]) -> None:
    present = names[: len(grid.rows[0])]
    if "features" in present:
        is_header = roles.looks_like_unknown_header(grid.rows, names.index("features"))
    else:
        is_header = present[:2] == ["lemma", "form"] and roles.looks_like_two_headings(grid.rows)
    if is_header:
        pairs = ",".join(f"{role}={name}" for role, name in zip(names, grid.rows[0], strict=False))
        raise InputError(
            f"{grid.source}, line {grid.lines[0]}: if this is a header, pass --columns {pairs!r}; "
            f"if not, add the header {', '.join(names)}"
        )


def _header_index(grid: Grid, user_names: set[str]) -> int | None:
    """Where the header stands. Only rows narrower than it, such as a title, may stand above it."""
    if grid.named:
        return 0
    widest = 0
    for index, row in enumerate(grid.rows[: roles.MAX_TITLE_ROWS]):
        filled = [cell.lower() for cell in row if cell]
        if len(filled) > widest and (roles.is_header(row) or user_names & set(filled)):
            if len(filled) == 1 and any(sum(map(bool, below)) > 1 for below in grid.rows[index : index + 3]):
                continue
            if index:
                logger.info("%s: read what stands above line %d as a title.", grid.source, grid.lines[index])
            return index
        widest = max(widest, len(filled))
    return None


def _body(grid: Grid, names: list[str], start: int) -> pd.DataFrame:
    if twice := [name for name, count in Counter(names).items() if name and count > 1]:
        raise InputError(f"{grid.source}: two columns are called {twice[0]!r}")
    header = grid.rows[start - 1] if start else None
    needed = max(i for i, name in enumerate(names) if name in ("lemma", "features", "form") or i == 0) + 1
    width = max(i for i, name in enumerate(names) if name) + 1
    rows, lines = [], []
    for row, line in zip(grid.rows[start:], grid.lines[start:], strict=True):
        if row == header and len(row) > 1:
            logger.info("%s, line %d: passed over a repeated header.", grid.source, line)
            continue
        if len(row) != width:
            if len(row) < needed or any(row[width:]):
                expected = ", ".join(filter(None, names))
                raise InputError(f"{grid.source}, line {line}: {len(row)} field(s), but expected {expected}")
            row = (*row[:width], *[""] * (width - len(row)))
        rows.append(row)
        lines.append(line)
    if not rows:
        raise InputError(f"{grid.source}: holds a header but no rows")
    cells = ([row[i] for row in rows] for i in range(width))
    table = {
        name or f"column {i}": column
        for i, (name, column) in enumerate(zip(names, cells, strict=False), 1)
        if name or any(column)
    }
    return pd.DataFrame(table, index=lines, dtype="str")


def _check_cells(rows: pd.DataFrame, source: str, required: Sequence[str]) -> None:
    def refuse(wrong: pd.Series, cause: str) -> None:
        if wrong.any():
            raise InputError(f"{source}, line {wrong.idxmax()}: {cause}")

    for role in set(required) & {"lemma", "form"}:
        refuse(rows[role] == "", f"the {role} is empty")
    for role, limit in (("lemma", MAX_LEMMA_LENGTH), ("form", MAX_FORM_LENGTH)):
        if role in rows:
            refuse(rows[role].str.len() > limit, f"the {role} has over {limit} characters")
    for role in set(roles.NAMES) & set(rows):
        refuse(rows[role].str.contains("[\t\r\n]"), f"a tab or line break stands inside the {role}")
    for line, features in rows["features"].drop_duplicates().items():
        try:
            parse_tags(features)
        except InputError as error:
            raise InputError(f"{source}, line {line}: {error}") from None
