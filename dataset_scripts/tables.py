"""Turns grids into checked rows of lemma, features and form."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from morpholens.core.errors import InputError
from morpholens.core.features import parse_tags
from morpholens.core.marks import MISSING, SPREADSHEET_ERROR, lacks_form
from morpholens.core.models.description import Description
from morpholens.core.rows import MAX_FORM_LENGTH, MAX_LEMMA_LENGTH
from morpholens.core.user_spelling import UserSpelling
from morpholens.dataset_scripts import columns as roles
from morpholens.dataset_scripts.feature_columns import KnownTags, choose_feature_columns, joined_features
from morpholens.dataset_scripts.glosses import categories_named
from morpholens.dataset_scripts.grids import Grid, TableSource, open_grid
from morpholens.dataset_scripts.layouts import Layout, layout_of, wide_layout_of
from morpholens.dataset_scripts.paradigms import Paradigms

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Table:
    """`rows` are indexed by line. `has_form` tells of each of them whether it has a form, and not a mark for none."""

    source: str
    rows: pd.DataFrame
    has_form: np.ndarray
    spelling: UserSpelling

    def rows_with_form(self) -> pd.DataFrame:
        if self.has_form.all():
            return self.rows
        if not self.has_form.any():
            raise InputError(f"{self.source}: holds no recorded form")
        marks = self.rows["form"][~self.has_form]
        logger.info(
            "%s: left out %d row(s) marked as having no form (%s), the first on line %d.",
            self.source,
            len(marks),
            ", ".join(mark or "empty" for mark in marks.unique()[:5]),
            marks.index[0],
        )
        return self.rows[self.has_form]


def read_rows_and_spelling(
    table: TableSource,
    *,
    required: Sequence[str] = ("lemma", "form"),
    columns: str | None = None,
    encoding: str = "utf-8",
    cells: Sequence[str] | None = None,
    model: Description | None = None,
    keep_every_row: bool = True,
) -> tuple[pd.DataFrame, UserSpelling]:
    """The rows of a file or DataFrame as text in NFC, indexed by line, and how its words were spelt.

    `features` is always there, as it was written; the tags of `model` tell which further columns belong to it. Unless
    `cells` is None, the table may be wide. Without `keep_every_row`, rows marked as having no form are left out.
    """
    known = KnownTags(model.known_tags, model.language) if model else None
    [found] = tables_of([layout_of(open_grid(table, encoding), columns, cells)], required=required, known=known)
    return found.rows if keep_every_row else found.rows_with_form(), found.spelling


def read_rows(
    table: TableSource,
    *,
    required: Sequence[str] = ("lemma", "form"),
    columns: str | None = None,
    encoding: str = "utf-8",
    cells: Sequence[str] | None = None,
    model: Description | None = None,
    keep_every_row: bool = True,
) -> pd.DataFrame:
    """The rows of `read_rows_and_spelling`."""
    rows, _ = read_rows_and_spelling(
        table,
        required=required,
        columns=columns,
        encoding=encoding,
        cells=cells,
        model=model,
        keep_every_row=keep_every_row,
    )
    return rows


def rows_of_words(lemma: str, features: str) -> pd.DataFrame:
    """One row, from the command line."""
    if len(lemma) > MAX_LEMMA_LENGTH:
        raise InputError(f"the lemma has {len(lemma)} characters; the limit is {MAX_LEMMA_LENGTH}")
    return pd.DataFrame({"lemma": [lemma], "features": [features]})


def rows_of_grid(grid: Grid, *, required: Sequence[str], columns: str | None = None) -> pd.DataFrame:
    """Every row of a long table."""
    return tables_of([layout_of(grid, columns)], required=required)[0].rows


def paradigms_of_grid(grid: Grid, columns: str | None, cells: Sequence[str]) -> tuple[Paradigms, list[str]]:
    """A wide table, and the names of all the grid's columns."""
    layout = wide_layout_of(grid, columns, cells)
    body = _with_features(layout, _feature_columns([layout], None), None)
    paradigms = Paradigms(body, layout.cells, grid.words_are_words)
    if paradigms.cells:
        _check_cells(paradigms.slots(), grid.source, ("lemma",))
    return paradigms, layout.names


def tables_of(layouts: Sequence[Layout], *, required: Sequence[str], known: KnownTags | None = None) -> list[Table]:
    """The tables of one data set, which all take their features from the same columns."""
    feature_columns = _feature_columns(layouts, known)
    return [_table(layout, feature_columns, required, known) for layout in layouts]


def _feature_columns(layouts: Sequence[Layout], known: KnownTags | None) -> list[str]:
    chosen: list[str] = []
    considered: list[str] = []
    for layout in layouts:
        if candidates := layout.feature_candidates():
            considered += candidates
            is_partial = layout.category is not None
            body = _checked_features(layout.body, layout.grid.source)
            chosen += choose_feature_columns(body, candidates, layout.form_columns, is_partial=is_partial, known=known)
    if others := [name for name in dict.fromkeys(considered) if name not in chosen and categories_named(name)]:
        logger.info("Did not take %s for features. To choose, pass --columns features=NAME+NAME.", ", ".join(others))
    return list(dict.fromkeys(chosen))


def _with_features(layout: Layout, feature_columns: Sequence[str], known: KnownTags | None) -> pd.DataFrame:
    """The body with all its features in one column. Those that they come from ride along too."""
    source = layout.grid.source
    _refuse_damaged_cells(layout)
    others = [name for name in layout.body if name not in ("form", *layout.cells)]
    body = layout.body.assign(**{name: layout.body[name].replace(MISSING, "") for name in others})
    headings = [name for name in layout.given_features or feature_columns if name in body]
    if not headings:
        return _with_keyed_gender(body, layout, known) if layout.cells else body
    if layout.category:
        body = body.rename(columns={"features": layout.category})
        headings = [layout.category, *headings]
    if layout.given_features is None:
        named = ", ".join(["features", *headings] if "features" in body else headings)
        logger.info("%s: took the features from %s. To choose, pass --columns features=NAME+NAME.", source, named)
    return body.assign(features=joined_features(body, headings, source))


def _with_keyed_gender(body: pd.DataFrame, layout: Layout, known: KnownTags | None) -> pd.DataFrame:
    """Beside a cell's tags, a bare `n` would be the noun. A model that knows it only so is asked so."""
    if not layout.category or (known and "N" in known.tags and "NEUT" not in known.tags):
        return body
    genders = body[["features"]].set_axis([layout.category], axis="columns")
    return body.assign(features=joined_features(genders, [layout.category], layout.grid.source))


def _table(layout: Layout, feature_columns: Sequence[str], required: Sequence[str], known: KnownTags | None) -> Table:
    grid = layout.grid
    rows = _with_features(layout, feature_columns, known)
    if layout.cells:
        rows = _recorded_slots(Paradigms(rows, layout.cells), grid.source)
    if missing := [role for role in required if role not in rows]:
        raise InputError(f"{grid.source}: no {missing[0]} column among {', '.join(layout.body)}; {roles.ASK}")
    if "features" not in rows:
        if set(rows.columns) - {*roles.NAMES, "seed"}:
            logger.warning("%s has no features column. To use one: --columns features=NAME", grid.source)
        rows = rows.assign(features="")
    has_form = np.ones(len(rows), dtype=bool)
    if {"lemma", "form"} <= set(rows):
        has_form = ~lacks_form(rows["lemma"], rows["form"], words_are_words=grid.words_are_words)
        if layout.header is None and layout.given_features is None:  # The shared tasks' files have gaps.
            has_form &= ~((rows["form"] == "") & rows["features"].str.contains(";")).to_numpy()
    _check_cells(rows[has_form], grid.source, required)
    _check_cells(rows[~has_form], grid.source, [role for role in required if role != "form"])
    first = [role for role in roles.NAMES if role in rows]
    rows = rows[first + [name for name in rows if name not in first]]
    return Table(grid.source, rows, has_form, grid.spelling_of(_word_columns(layout)))


def _recorded_slots(paradigms: Paradigms, source: str) -> pd.DataFrame:
    rest = [name for name in paradigms.table if name not in ("lemma", "features", *paradigms.cells)]
    but = f" but {', '.join(rest)}" if rest else ""
    logger.info("%s: took each column%s for a cell. To choose, pass --cells.", source, but)
    rows = paradigms.all_slots()
    rows = rows[rows["form"] != ""]
    if rows.empty:
        raise InputError(f"{source}: holds no recorded form")
    return rows


def _word_columns(layout: Layout) -> list[int]:
    words = ("lemma", "form", "prediction", "other_variants", *layout.cells)
    return [index for index, name in enumerate(layout.names) if name in words]


def _refuse_damaged_cells(layout: Layout) -> None:
    read = {*_word_columns(layout), *(index for index, name in enumerate(layout.names) if name == "features")}
    for (line, column), cause in layout.grid.damaged.items():
        if column in read and line in layout.body.index:
            raise InputError(f"{layout.grid.source}, line {line}: {cause}")


def refuse_error_values(table: Table) -> None:
    """A spreadsheet's error in place of a lemma or its features, as a text export keeps it."""
    for role in ("lemma", "features"):
        texts = table.rows[role][table.has_form]
        is_error = texts.str.fullmatch(f"(?:{SPREADSHEET_ERROR.pattern}|#N/A)")
        if is_error.any():
            place = f"{table.source}, line {is_error.idxmax()}"
            raise InputError(f"{place}: {texts[is_error].iloc[0]} is a spreadsheet's error; retype the {role} as text")


def _check_cells(rows: pd.DataFrame, source: str, required: Sequence[str]) -> None:
    def refuse(wrong: pd.Series, cause: str) -> None:
        if wrong.any():
            raise InputError(f"{source}, line {wrong.idxmax()}: {cause}")

    for role, limit in (("lemma", MAX_LEMMA_LENGTH), ("form", MAX_FORM_LENGTH)):
        if role in required:
            refuse(rows[role] == "", f"the {role} is empty")
        if role in rows:
            refuse(rows[role].str.len() > limit, f"the {role} has over {limit} characters")
    for role in roles.NAMES:
        if role in rows:
            refuse(rows[role].str.contains("[\t\r\n]"), f"a tab or line break stands inside the {role}")
    _checked_features(rows, source)


def _checked_features(rows: pd.DataFrame, source: str) -> pd.DataFrame:
    if "features" in rows:
        for line, features in rows["features"].drop_duplicates().items():
            try:
                parse_tags(features)
            except InputError as error:
                raise InputError(f"{source}, line {line}: {error}") from None
    return rows
