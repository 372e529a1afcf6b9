"""Words `fill`'s guesses and suspects for whoever checks the table: a list, and a note and a colour for each cell."""

from typing import Any

import pandas as pd

from morpholens.dataset_scripts.review import COLUMNS, DOUBTFUL, GUESS, SURE, SUSPECT, Note, Review
from morpholens.experiments.fieldwork.table import FieldTable

DOUBT_BELOW = 0.8
MOST_NOTES = 5000  # Spreadsheets are slow to open with more. The least certain guesses get them.


def review_of(table: FieldTable, guesses: pd.DataFrame, suspects: pd.DataFrame) -> Review:
    """The suspects, then the guesses from the least certain on, and last the words that the user has confirmed."""
    guesses = guesses.sort_values("probability", kind="stable", ignore_index=True)
    listed_guesses = guesses.assign(
        kind=GUESS, form=guesses["prediction"], alternative=guesses["runner_up"], why=guesses["follows"].map(_reason)
    )
    parts = [suspects.assign(alternative=suspects["prediction"]), listed_guesses, _still_confirmed(table)]
    rows = pd.concat(parts, ignore_index=True).reindex(columns=COLUMNS)
    rows = rows.assign(probability=rows["probability"].astype(float).round(3), confirmed=rows["confirmed"].fillna(""))
    notes = {}
    for rank, guess in enumerate(guesses.itertuples()):
        colour = DOUBTFUL if guess.probability < DOUBT_BELOW else SURE
        notes[guess.line, table.columns.index(guess.column)] = Note(_note_on(guess) * (rank < MOST_NOTES), colour)
    for suspect in suspects.itertuples():
        text = f"A slip for {suspect.prediction}?\n{suspect.why}"
        notes[suspect.line, table.columns.index(suspect.column)] = Note(text, SUSPECT)
    return Review(table.corpus.spelling.restore_rows(rows, ("lemma", "form", "alternative")), notes)


def _reason(follows: str) -> str:
    return f"Like {follows}." if follows else "No parallel was found among the recorded words."


def _note_on(guess: Any) -> str:
    has_second = pd.notna(guess.runner_up)
    second = f"\nRunner-up: {guess.runner_up}, {_percent(guess.runner_up_probability)}." if has_second else ""
    return f"A guess, {_percent(guess.probability)} likely.{second}\n{_reason(guess.follows)}"


def _percent(probability: float) -> str:
    return "over 99%" if probability > 0.99 else "under 1%" if probability < 0.01 else f"{probability:.0%}"


def _still_confirmed(table: FieldTable) -> pd.DataFrame:
    """They stay on the list while they stay in the table, so that they are not called suspect again."""
    words = pd.concat(
        [table.recorded, table.beside.reset_index(names="line").assign(column="lemma", form=lambda rows: rows["lemma"])]
    )
    keys = ["lemma", "column", "form"]
    confirmed = table.review.loc[table.review["confirmed"], ["kind", *keys]].drop_duplicates(keys)
    return confirmed.merge(words[["line", *keys]], on=keys).assign(confirmed="yes")
