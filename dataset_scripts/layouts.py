"""Finds a grid's header, names its columns, and tells a long table from a wide one."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest

import pandas as pd

from morpholens.core.errors import InputError
from morpholens.dataset_scripts import columns as roles
from morpholens.dataset_scripts.feature_columns import may_hold_features
from morpholens.dataset_scripts.glosses import categories_named
from morpholens.dataset_scripts.grids import Grid
from morpholens.dataset_scripts.paradigms import cell_columns, plainly_holds_forms

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Layout:
    """`body` is the rows below the header, by line. `names` has the name of each of the grid's columns."""

    grid: Grid
    header: Sequence[str] | None
    names: list[str]
    body: pd.DataFrame
    cells: list[str] = field(default_factory=list)  # The columns of a wide table that hold forms.
    given_features: list[str] | None = None  # If the user named the features, the columns to join to them.

    @property
    def form_columns(self) -> list[str]:
        return self.cells or [name for name in ("form", "prediction") if name in self.body][:1]

    @property
    def category(self) -> str | None:
        """The heading of the column `features`, if that names one category, as `gender` does."""
        heading = self.header[self.names.index("features")] if self.header and "features" in self.names else ""
        return heading if categories_named(heading) else None

    def feature_candidates(self) -> list[str]:
        if self.given_features is not None or "lemma" not in self.body:
            return []
        return [name for name in self.body if name not in self.cells and may_hold_features(self.body, name)]


@dataclass(frozen=True)
class _NamedColumns:
    """What `--columns` says: each column's name in order, or the heading of some roles."""

    in_order: list[str]
    headings: dict[str, str]

    @classmethod
    def parse(cls, columns: str | None) -> _NamedColumns:
        parts = [part.strip() for part in columns.split(",")] if columns else []
        pairs = [part.split("=", 1) for part in parts if "=" in part]
        headings = {role.strip().lower(): heading.strip() for role, heading in pairs}
        if set(headings) - set(roles.NAMES) or 0 < len(headings) < len(parts):
            raise InputError(f"--columns {columns!r} should read like lemma,form,features or lemma=Word,form=Plural")
        in_order = [name.lower() if name.lower() in roles.NAMES else name for name in parts]
        return cls([] if headings else in_order, headings)


def layout_of(grid: Grid, columns: str | None = None, cells: Sequence[str] | None = None) -> Layout:
    """Unless `cells` is None, the table may be wide."""
    named = _NamedColumns.parse(columns)
    header, names, start, given_features = _find_names(grid, named)
    may_be_wide = cells is not None and header is not None and "lemma" in names
    if may_be_wide and header is not None:
        form_heading = dict(zip(names, header, strict=False)).get("form")
        is_plural = roles.plain_heading(form_heading or "") == "plural" and "form" not in (columns or "")
        if cells or "form" not in names or is_plural:
            wide = _wide_layout(grid, header, names, start, cells or (), given_features)
            others = [name for name in wide.cells if name != form_heading and roles.role_of(name) != "prediction"]
            if cells or (len(wide.cells) > 1 and not is_plural):
                return wide
            if is_plural and any(plainly_holds_forms(wide.body, name) for name in others):
                return wide
    return Layout(grid, header, names, _body(grid, names, start), given_features=given_features)


def wide_layout_of(grid: Grid, columns: str | None, cells: Sequence[str]) -> Layout:
    """Of a table that has to be wide, even with one cell or none."""
    if columns or _header_index(grid, set()) is not None:
        header, names, start, given_features = _find_names(grid, _NamedColumns.parse(columns))
        if header is not None and "lemma" in names:
            return _wide_layout(grid, header, names, start, cells, given_features)
    raise InputError(f"{grid.source}: no header has a lemma column; name it, as in --columns lemma=Infinitive")


def _wide_layout(
    grid: Grid, header: Sequence[str], names: list[str], start: int, cells: Sequence[str], features: list[str] | None
) -> Layout:
    pairs = zip_longest(names, header, fillvalue="")
    names = [name if name in ("lemma", "features") else heading for name, heading in pairs]
    layout = Layout(grid, header, names, _body(grid, names, start), given_features=features)
    return replace(layout, cells=cell_columns(layout.body.drop(columns=features or []), grid.source, cells))


def _find_names(grid: Grid, named: _NamedColumns) -> tuple[Sequence[str] | None, list[str], int, list[str] | None]:
    """The header, the columns' names, the index of the first row of data, and the `given_features` of a layout."""
    index = _header_index(grid, {heading.lower() for heading in named.headings.values()})
    if index is None:
        if named.headings:
            raise InputError(f"{grid.source}: no header holds the columns {', '.join(named.headings.values())}")
        names = named.in_order or _names_without_header(grid)
        _refuse_unknown_header(grid, names)
        return None, names, 0, [] if named.in_order else None
    header, start = _whole_header(grid, index)
    if named.in_order:
        return header, named.in_order, start, []
    headings = dict(named.headings)
    further = None
    if "features" in headings:
        is_one_column = roles.plain_heading(headings["features"]) in map(roles.plain_heading, header)
        headings["features"], *rest = [headings["features"]] if is_one_column else headings["features"].split("+")
        further = [roles.column_named(header, name, "--columns", grid.source) for name in rest]
    return header, roles.names_from_header(header, headings, grid.source), start, further


def _whole_header(grid: Grid, index: int) -> tuple[Sequence[str], int]:
    """The headings, and the index of the row below them. Merged cells can make two rows of them: SG over NOM."""
    upper, *below = grid.rows[index : index + 2]
    repeats = len(set(filter(None, upper))) < len(list(filter(None, upper)))
    if not repeats or not below or len(below[0]) != len(upper):
        return upper, index + 1
    pairs = list(zip(upper, below[0], strict=True))
    if not any(roles.role_of(top) == "lemma" and bottom in ("", top) for top, bottom in pairs):
        return upper, index + 1
    return [".".join(dict.fromkeys(filter(None, pair))) for pair in pairs], index + 2


def _names_without_header(grid: Grid) -> list[str]:
    """From the rows of the commonest width. A few may have a remark after it, but no tags, as split features do."""
    width = Counter(map(len, grid.rows)).most_common(1)[0][0]
    names = roles.names_from_content([row for row in grid.rows if len(row) == width], grid.source)
    longer = [row for row in grid.rows if any(row[width:])]
    if "features" in names and all(_ends_in_remark(row, names) for row in longer):
        names += [""] * (max(map(len, grid.rows)) - width)
    used = {index for row in grid.rows for index in range(len(names)) if not names[index] and any(row[index:][:1])}
    return [f"column {index + 1}" if index in used else name for index, name in enumerate(names)]


def _ends_in_remark(row: Sequence[str], names: list[str]) -> bool:
    features = row[names.index("features")]
    return ";" in features and not any(roles.looks_like_tags(cell, row[0]) for cell in row[len(names) :])


def _refuse_unknown_header(grid: Grid, names: list[str]) -> None:
    present = names[: len(grid.rows[0])]
    if "features" in present:
        is_header = roles.looks_like_unknown_header(grid.rows, names.index("features"))
    elif present[:2] == ["lemma", "form"] and not any(map(roles.UNNAMED.fullmatch, present)):
        is_header = roles.looks_like_two_headings(grid.rows)
    else:
        unnamed = [index for index, name in enumerate(present) if roles.UNNAMED.fullmatch(name)]
        is_header = any(categories_named(grid.rows[0][index]) for index in unnamed)
    if is_header:
        known = [(role, name) for role, name in zip(names, grid.rows[0], strict=False) if role in roles.NAMES]
        pairs = ",".join(f"{role}={name}" for role, name in known)
        raise InputError(
            f"{grid.source}, line {grid.lines[0]}: if this is a header, pass --columns {pairs!r}; "
            f"if not, add the header {', '.join(filter(None, names))}"
        )


def _header_index(grid: Grid, user_names: set[str]) -> int | None:
    """Where the header stands. Only rows narrower than it, such as a title, may stand above it."""
    if grid.named:
        return 0
    user_names = user_names | {part.strip() for name in user_names for part in name.split("+")}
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
    if header and not any(header[width:]):  # Columns with an empty heading ride along.
        names = [*names[:width], *header[width:]]
        width = len(names)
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
    table = {}
    for index, name in enumerate(names[:width]):
        column = [row[index] for row in rows]
        if name or any(column):
            table[name or f"column {index + 1}"] = column
    return pd.DataFrame(table, index=lines, dtype="str")
