"""Nonce words that the user gives, in a table or by the name of a study."""

from pathlib import Path

import pandas as pd

from morpholens.core.classes import ClassScheme
from morpholens.core.errors import InputError
from morpholens.core.features import standard_cell
from morpholens.core.language import Language
from morpholens.core.models.description import Description
from morpholens.core.models.queries import checked_cell
from morpholens.core.rows import QUESTION
from morpholens.dataset_scripts.reading import ReadOptions
from morpholens.dataset_scripts.speakers import published_ratings
from morpholens.dataset_scripts.tables import read_rows_and_spelling
from morpholens.probes.wug.ratings import as_read_by, reads_spaced
from morpholens.probes.wug.responses import productions_of, ratings_of, with_usual_names
from morpholens.probes.wug.words import ITEM, NonceWords
from morpholens.systems.protocol import Described, System


def given_words(
    table: str | Path | pd.DataFrame,
    model: Description | Language,
    scheme: ClassScheme,
    cell: str | None,
    reading: ReadOptions,
) -> NonceWords:
    """Lemmas, with their features unless `cell` gives them; optionally a `group`, and speakers' responses.

    Where all that is known of the system is its language, any features will do.
    """
    source = "the nonce words" if isinstance(table, pd.DataFrame) else str(table)
    rows, spelling = read_rows_and_spelling(
        table,
        required=("lemma",),
        columns=reading.columns,
        encoding=reading.encoding,
        model=model if isinstance(model, Description) else None,
    )
    rows = with_usual_names(rows)
    rows = rows.assign(features=rows["features"].replace("", cell or ""), group=rows.get("group", ""), compound="")
    rows = rows.assign(features=rows["features"].map(_standard_cells(rows, model, source)))
    if "rating" in rows:
        return NonceWords(_items(rows), ratings=ratings_of(rows, source), spelling=spelling)
    if {"speakers", "share", "speaker"} & set(rows):
        has_counts = "speakers" in rows or "share" not in rows
        return NonceWords(_items(rows), productions_of(rows, scheme, source), has_counts=has_counts, spelling=spelling)
    distinct = rows.drop_duplicates([*QUESTION, "group"])
    return NonceWords(distinct[ITEM + [name for name in rows if name not in ITEM]], spelling=spelling)


def published_words(name: str, system: System) -> NonceWords:
    """With the words as this system reads them."""
    ratings = published_ratings(name)
    language = system.description.language if isinstance(system, Described) else Language()
    ratings = ratings.assign(features=[standard_cell(cell, language) for cell in ratings["features"]], compound="")
    items = as_read_by(system, ratings.assign(group=ratings.get("group", "")))
    if isinstance(system, Described) and "spelt_lemma" not in ratings and not reads_spaced(system):
        raise InputError(f"these words are in spaced IPA, which {system.name} was not trained on; train it on {name}")
    return NonceWords(_items(items), ratings=ratings)


def _items(rows: pd.DataFrame) -> pd.DataFrame:
    """Each word once. A `group` that differs among its forms is theirs, and not the word's."""
    is_of_words = (rows.groupby(QUESTION)["group"].nunique() == 1).all()
    items = rows[ITEM].drop_duplicates(QUESTION)
    return items if is_of_words else items.assign(group="")


def _standard_cells(rows: pd.DataFrame, model: Description | Language, source: str) -> dict[str, str]:
    cells = {}
    for line, lemma, features in rows[QUESTION].drop_duplicates("features").itertuples():
        try:
            if isinstance(model, Language):
                cells[features] = standard_cell(features, model)
            elif model.tags and not features:
                raise InputError("no features; add a features column, or pass --cell")
            else:
                cells[features] = checked_cell(model, lemma, features)
        except InputError as error:
            raise InputError(f"{source}, line {line}: {error}") from None
    return cells
