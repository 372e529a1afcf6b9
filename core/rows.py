"""Rows: a table with a `lemma`, its `features` and its `form`, and any columns that ride along."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from morpholens.core.errors import InputError
from morpholens.core.features import parse_tags, standard_tags
from morpholens.core.language import Language
from morpholens.core.symbols import Segmenter

ROW = ["lemma", "features", "form"]
QUESTION = ["lemma", "features"]  # What a system is asked.
MAX_LEMMA_LENGTH, MAX_FORM_LENGTH = 256, 512


def questions(rows: pd.DataFrame) -> tuple[list[str], list[str]]:
    """The lemmas and their features."""
    return rows["lemma"].tolist(), rows["features"].tolist()


def with_predictions(rows: pd.DataFrame, forms_by_seed: Mapping[int, Sequence[str]]) -> pd.DataFrame:
    """`rows` once for each `seed`, with its `prediction`."""
    parts = [rows.assign(seed=seed, prediction=forms) for seed, forms in forms_by_seed.items()]
    return pd.concat(parts, ignore_index=True)


def in_cell(rows: pd.DataFrame, cell: str | None, language: Language) -> pd.DataFrame:
    """The rows of `cell` or, if no row has exactly its tags, those that have them among others."""
    if cell is None:
        return rows
    tags_of = {features: set(parse_tags(features)) for features in rows["features"].unique()}
    wanted = set(standard_tags(cell, language, keep=set().union(*tags_of.values())))
    exact = [features for features, tags in tags_of.items() if tags == wanted]
    matching = exact or [features for features, tags in tags_of.items() if tags >= wanted]
    if not matching:
        commonest = ", ".join(rows["features"].value_counts().index[:5])
        raise InputError(f"--cell {cell!r} matches no row; the commonest cells are {commonest}")
    return rows[rows["features"].isin(matching)]


def sample_rows(rows: pd.DataFrame, size: int) -> pd.DataFrame:
    """At most `size` rows, in a random order that is always the same."""
    return rows.sample(min(len(rows), size), random_state=0)


def sample_by(rows: pd.DataFrame, columns: list[str], size: int) -> pd.DataFrame:
    """At most `size` rows of each group, in the table's order."""
    return rows.sample(frac=1, random_state=0).groupby(columns).head(size).sort_index()


def by_seed(answered: pd.DataFrame, values: Any) -> np.ndarray:
    """A value for each row of a table that `with_predictions` laid out, as [row, seed]."""
    return np.asarray(values).reshape(answered["seed"].nunique(), -1).T


def lengths(words: pd.Series, segmenter: Segmenter) -> pd.Series:
    """In symbols."""
    return words.str.len() if segmenter.name == "characters" else words.map(segmenter.split).map(len)


def endings(words: pd.Series, segmenter: Segmenter, symbols: int) -> pd.Series:
    return pd.Series(["".join(segmenter.split(word)[-symbols:]) for word in words.tolist()], words.index, "str")
