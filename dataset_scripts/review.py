"""The list of guesses and suspects that goes with a filled table. By it, a guess is later told from a recorded form."""

import json
import os
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from rapidfuzz.distance import Levenshtein

from morpholens.core.errors import InputError
from morpholens.dataset_scripts.columns import plain_heading
from morpholens.dataset_scripts.grids import Grid, grid_of_table, read_grid
from morpholens.dataset_scripts.sheets import REVIEW_SHEET, WORKBOOKS, review_rows

GUESS, FORM, LEMMA_SLIP, CHARACTER = "guess", "unlikely form", "unlikely lemma", "look-alike"  # The kinds.
ATTRIBUTE = "morpholens_review"
COLUMNS = ["kind", "line", "lemma", "column", "form", "probability", "alternative", "why", "confirmed"]
NEEDED = ["kind", "line", "lemma", "column", "form", "confirmed"]
NOT_CONFIRMED = ("", "no", "n", "false", "0", "?", "-")
MOST_CORRECTED = 2  # The symbols by which a lemma may have been corrected since.
SURE, DOUBTFUL, SUSPECT = "FFFFF2CC", "FFF9CB9C", "FFF4A6A6"  # Yellow, orange and red.


class Note(NamedTuple):
    text: str
    colour: str


@dataclass(frozen=True)
class Review:
    """`rows` have COLUMNS. `notes` are for a workbook's cells, by line (from 1) and column (from 0)."""

    rows: pd.DataFrame
    notes: Mapping[tuple[int, int], Note]


def companion_of(table: Path) -> Path | None:
    """Where the list of a table stands. A workbook has it as a sheet."""
    return None if table.suffix.lower() in WORKBOOKS else table.with_suffix(".review" + table.suffix)


def with_review(table: pd.DataFrame, review: Review) -> pd.DataFrame:
    """A DataFrame carries its list in `attrs`. As text, since pandas copies those at every step."""
    table.attrs[ATTRIBUTE] = review.rows[NEEDED].to_json(orient="values")
    return table


def _review_grid(table: Any) -> Grid | None:
    if not isinstance(table, str | os.PathLike):
        listed = json.loads(table.attrs.get(ATTRIBUTE, "[]")) if isinstance(table, pd.DataFrame) else []
        return grid_of_table(pd.DataFrame([NEEDED, *listed], dtype=object), "the table") if listed else None
    path = Path(table).expanduser()
    if companion := companion_of(path):
        return read_grid(companion) if companion.is_file() else None
    rows = review_rows(path)
    return (
        grid_of_table(pd.DataFrame(rows, dtype=object), f"{path}, sheet {REVIEW_SHEET!r}")
        if any(map(any, rows))
        else None
    )


def read_review(table: Any) -> pd.DataFrame:
    """With `confirmed` as a truth value. It is empty for a table that `fill` did not write."""
    grid = _review_grid(table)
    if grid is None:
        return pd.DataFrame(columns=NEEDED).astype({"confirmed": bool})
    headings = [list(map(plain_heading, row)) for row in grid.rows[:5]]
    start = next((index for index, names in enumerate(headings) if set(NEEDED) <= set(names)), None)
    if start is None:
        raise InputError(f"{grid.source}: the list of guesses needs its columns {', '.join(NEEDED)}")
    names = headings[start]
    listed = pd.DataFrame([dict(zip(names, row, strict=False)) for row in grid.rows[start + 1 :]], columns=NEEDED)
    listed = listed.fillna("")
    return listed.assign(
        kind=listed["kind"].map(str.lower),
        line=pd.to_numeric(listed["line"], errors="coerce").fillna(0),
        confirmed=~listed["confirmed"].map(str.lower).isin(NOT_CONFIRMED),
    )


def is_guess(slots: pd.DataFrame, review: pd.DataFrame) -> np.ndarray:
    """Which of the table's `slots`, indexed by line, hold a guess that the user has neither changed nor confirmed.

    Since then, rows may have been added or sorted, a column renamed, or a lemma corrected.
    """
    guesses = review[~review["kind"].isin([FORM, LEMMA_SLIP, CHARACTER])]
    if guesses.empty:  # As for most tables, which need not be indexed then.
        return np.zeros(len(slots), bool)
    lemmas, columns, listed_columns = set(slots["lemma"]), set(slots["column"]), set(review["column"])
    by_form: dict[str, list[Any]] = defaultdict(list)
    for slot in slots.assign(line=slots.index, place=range(len(slots)))[
        ["lemma", "column", "form", "line", "place"]
    ].itertuples():
        by_form[slot.form].append(slot)

    def could_be(guess: Any, slot: Any) -> bool:
        is_column = slot.column == guess.column if guess.column in columns else slot.column not in listed_columns
        if guess.lemma in lemmas:
            return is_column and slot.lemma == guess.lemma
        return is_column and Levenshtein.distance(slot.lemma, guess.lemma) <= MOST_CORRECTED

    found = np.zeros(len(slots), bool)
    for guess in guesses.itertuples():
        if candidates := [slot for slot in by_form[guess.form] if could_be(guess, slot)]:
            slot = min(candidates, key=lambda slot: abs(slot.line - guess.line))  # Homonyms go by their lines.
            by_form[guess.form].remove(slot)
            found[slot.place] = not guess.confirmed
    return found
