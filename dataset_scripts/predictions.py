"""Reads anybody's predictions, and lines them up with the gold rows."""

import logging
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path

import numpy as np
import pandas as pd
from rapidfuzz import process
from rapidfuzz.distance import Indel

from morpholens.core.cells import distinct_cells
from morpholens.core.errors import InputError
from morpholens.core.features import standard_cells, tags_of_cells
from morpholens.core.language import Language
from morpholens.core.text import clean
from morpholens.core.user_spelling import UserSpelling
from morpholens.dataset_scripts.columns import NAMES, is_header
from morpholens.dataset_scripts.corpus import Corpus
from morpholens.dataset_scripts.feature_columns import KnownTags
from morpholens.dataset_scripts.grids import STRUCTURED, Grid, TableSource, open_grid
from morpholens.dataset_scripts.layouts import layout_of
from morpholens.dataset_scripts.splitting import split_named
from morpholens.dataset_scripts.tables import Table, tables_of
from morpholens.dataset_scripts.text_files import read_text, split_lines

logger = logging.getLogger(__name__)

SPACED = re.compile(r"(\S|<\w+>)( +(\S|<\w+>))*")
SPACED_SOURCE = re.compile(r"((?:[A-Z\d][A-Z\d.+]* )+)((?:\S )*\S)")  # King's `N INS PL ш л ю з`.


def read_predictions_and_spelling(
    table: TableSource,
    *,
    columns: str | None = None,
    encoding: str = "utf-8",
    spaced: bool = False,
    gold: Corpus | None = None,
    split: str | None = None,
) -> tuple[pd.DataFrame, UserSpelling]:
    """A `prediction` column, indexed by line, with whichever of lemma, features, form and seed the table has.

    Spaces between all letters are removed, unless the gold forms are `spaced` too. Rows that have no gold form are
    left out: by the table's own marks, or by those of `gold`, or of its `split`, if the table answers them too.
    """
    rows, spelling = _read(table, columns, encoding, spaced, gold)
    if "rank" in rows and "log_probability" in rows:
        logger.info("The predictions are an n-best list; only rank 1 counts.")
        rows = rows[rows["rank"] == "1"]
    if gold and gold.rows_without_form and "form" not in rows:
        rows = _without_answers_to_no_form(rows, gold, split)
    return rows, spelling


def _read(
    table: TableSource, columns: str | None, encoding: str, spaced: bool, gold: Corpus | None
) -> tuple[pd.DataFrame, UserSpelling]:
    if isinstance(table, str | os.PathLike) and Path(table).suffix.lower() not in STRUCTURED:
        lines = split_lines(read_text(Path(table).expanduser(), encoding))
        if lines and _is_list_of_forms(lines):
            return _list_of_forms(lines, spaced), UserSpelling.of(lines)
    grid = open_grid(table, encoding, name="predictions")
    is_kings = all(len(row) in (2, 3) and SPACED_SOURCE.fullmatch(row[0]) for row in grid.rows)
    if is_kings and not spaced and " " in grid.rows[0][1]:
        return _spaced_table(grid), grid.spelling
    gold_rows = gold.split("all") if gold else None
    known = None
    if gold and gold_rows is not None:
        known = KnownTags(frozenset(tags_of_cells(gold_rows["features"].unique())), gold.language)
    [found] = tables_of([layout_of(grid, columns)], required=(), known=known)
    if "prediction" in found.rows:
        rows = _scored_rows(found, gold_rows)
    elif "form" in found.rows:
        rows = found.rows.rename(columns={"form": "prediction"})  # A shared-task submission.
    else:
        raise InputError(f"{grid.source}: no prediction column among {', '.join(found.rows.columns)}")
    for role in ("lemma", "form"):
        if role in rows and (rows[role] == "").any():
            raise InputError(f"{grid.source}, line {(rows[role] == '').idxmax()}: the {role} is empty")
    if isinstance(table, pd.DataFrame) and list(rows) == ["features", "prediction"]:
        rows = rows.reindex(range(1, len(table) + 1), fill_value="")  # A blank row is an empty prediction.
    return rows, found.spelling


def _scored_rows(table: Table, gold: pd.DataFrame | None) -> pd.DataFrame:
    """Those with a gold form. Built-in data keeps its marks as forms, so that scores match the published ones."""
    if gold is not None and "form" in table.rows:
        table = replace(table, has_form=table.has_form | table.rows["form"].isin(gold["form"]).to_numpy())
    return table.rows_with_form()


def _without_answers_to_no_form(rows: pd.DataFrame, gold: Corpus, split: str | None) -> pd.DataFrame:
    """Where a seed answers each row of a gold file, its answers to the rows that have no form go."""
    if len(gold.has_form) == 1:
        [has_form] = gold.has_form.values()
    elif split == "all":
        has_form = np.concatenate([gold.has_form[name] for name in gold.splits if name in gold.has_form])
    else:
        has_form = gold.has_form.get(split_named(split or "test") or "", np.ones(0, dtype=bool))
    seeds = next((rows[name].to_numpy() for name in rows if name.lower() == "seed"), np.zeros(len(rows)))
    keep = np.ones(len(rows), dtype=bool)
    for seed in pd.unique(seeds):
        places = np.flatnonzero(seeds == seed)
        has_blank_tail = "lemma" not in rows and not rows["prediction"].iloc[places[len(has_form) :]].any()
        if len(places) == len(has_form) or (len(places) > len(has_form) and has_blank_tail):
            keep[places[: len(has_form)]] = has_form
    return rows[keep]


def _is_list_of_forms(lines: Sequence[str]) -> bool:
    filled = [line for line in lines[:200] if line.strip()]
    headed = any(len(cells := re.split("[,;|]", line)) > 1 and is_header(cells) for line in filled)
    separated = sum(bool(re.search("[,;]", line)) for line in filled) > len(filled) / 2
    return not (headed or separated or any("\t" in line.strip() for line in filled))


def _list_of_forms(lines: Sequence[str], spaced: bool) -> pd.DataFrame:
    """A blank line is an empty prediction."""
    start = int(lines[0].strip().lower() in (*NAMES["prediction"], "form"))
    forms = [line.strip() for line in lines[start:]]
    long = [form for form in forms if len(form) > 1]
    if long and not spaced and sum(bool(SPACED.fullmatch(form)) for form in long) > 0.9 * len(long):
        forms = list(map(_without_spacing, forms))
    return pd.DataFrame({"prediction": list(map(clean, forms))}, index=range(start + 1, len(lines) + 1), dtype="str")


def _without_spacing(text: str) -> str:
    """Between spaced letters, a real space is written as several spaces, `_` or `<space>`."""
    return " ".join(word.replace(" ", "") for word in re.split(r" {2,}| (?:_|<space>) ", text))


def _spaced_table(grid: Grid) -> pd.DataFrame:
    records = []
    for source, form, *prediction in grid.rows:
        match = SPACED_SOURCE.fullmatch(source)
        assert match
        records.append((_without_spacing(match[2]), match[1], *map(_without_spacing, (form, "".join(prediction)))))
    return pd.DataFrame(records, columns=["lemma", "features", "form", "prediction"], index=grid.lines, dtype="str")


def with_standard_cells(rows: pd.DataFrame, language: Language, known_cells: Sequence[str] = ()) -> pd.DataFrame:
    if "features" not in rows:
        return rows
    if len(known_cells) or "lemma" not in rows:
        cells = standard_cells(rows["features"].unique(), language, tags_of_cells(known_cells))
    else:
        cells = distinct_cells([rows], language)
    return rows.assign(features=rows["features"].map(cells))


def keys_of(rows: pd.DataFrame, like: pd.DataFrame) -> list[tuple[str, ...]]:
    """What identifies each row, as far as the file `like` tells."""
    names = [name for name in ("lemma", "features", "form") if name in like and (like[name] != "").any()]
    return list(zip(*(rows[name].tolist() for name in names), strict=True))


def align(predictions: pd.DataFrame, gold: pd.DataFrame, source: str) -> pd.DataFrame:
    """`gold` with the predictions beside it. The rows must be the same, in the same order."""
    if "lemma" in predictions:
        _check_keys(predictions, gold, source)
    else:
        if not predictions["prediction"].iloc[len(gold) :].any():
            predictions = predictions.iloc[: len(gold)]  # Blank lines at the end.
        _check_forms(predictions, gold, source)
    extra = [name for name in predictions if name == "prediction" or name not in gold]
    return gold.assign(**{name: predictions[name].to_numpy() for name in extra})


def _check_keys(predictions: pd.DataFrame, gold: pd.DataFrame, source: str) -> None:
    pairs = zip_longest(keys_of(predictions, predictions), keys_of(gold, predictions))
    for row, (found, wanted) in enumerate(pairs):
        if found is None:
            raise InputError(f"{source}: ends early; the first missing row is {row + 1}, {' '.join(wanted)}")
        if found != wanted:
            expected = f"gold row {row + 1} is {' '.join(wanted)}" if wanted else "the gold rows have ended"
            raise InputError(f"{source}, line {predictions.index[row]}: {' '.join(found)}, but {expected}")


def _check_forms(predictions: pd.DataFrame, gold: pd.DataFrame, source: str) -> None:
    """Bare forms have no keys, so a slip shows only in their number, or in forms that belong to other lemmas."""
    found = predictions["prediction"].tolist()
    forms = gold["form"].tolist()
    lemmas = gold["lemma"].tolist()
    shared = min(len(found), len(forms))
    likeness = process.cpdist(found[:shared], forms[:shared], scorer=Indel.normalized_similarity)
    if len(found) != len(forms):
        ends = found[len(found) - shared :], forms[len(forms) - shared :]
        gain = likeness - process.cpdist(*ends, scorer=Indel.normalized_similarity)
        row = shared - int(np.argmax(np.concatenate([[0], gain.cumsum()])[::-1]))
        if len(found) > len(forms):
            first = f"extra one seems to be line {predictions.index[row]}"
        else:
            first = f"missing one seems to be row {row + 1}, {lemmas[row]}"
        raise InputError(f"{source}: {len(found)} predictions for {len(forms)} gold rows; the first {first}")
    owners = dict(zip(forms, lemmas, strict=True))
    attested = set(zip(forms, lemmas, strict=True))
    foreign = [form in owners and (form, lemma) not in attested for form, lemma in zip(found, lemmas, strict=True)]
    strays = np.flatnonzero(np.array(foreign) & (likeness < 0.7))
    if len({found[row] for row in strays}) >= max(2, min(10, len(forms) // 5), len(forms) // 200):
        row = strays[0]
        raise InputError(
            f"{source}, line {predictions.index[row]}: {found[row]} is a form of {owners[found[row]]}, "
            f"but gold row {row + 1} is {lemmas[row]}; {len(strays)} rows seem out of order"
        )
