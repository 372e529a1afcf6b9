"""Inflects or scores the rows of a table of any length, a part at a time."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from morpholens.core.errors import InputError
from morpholens.core.models.inflector import Inflector
from morpholens.core.models.queries import Features, checked_cell
from morpholens.core.rows import QUESTION, ROW, questions
from morpholens.core.user_spelling import UserSpelling
from morpholens.dataset_scripts.tables import read_rows_and_spelling
from morpholens.systems.protocol import Described, System, is_pretrained

if TYPE_CHECKING:
    from morpholens.systems.language_models import LanguageModel

logger = logging.getLogger(__name__)

CHUNK = 50_000  # Rows in hand at once, over all seeds.
RANKED = ["prediction", "rank", "log_probability"]


class Words(NamedTuple):
    lemmas: Iterable[str]
    features: Features
    forms: Iterable[str] | None


def words_of(
    system: System, lemmas: Iterable[str] | pd.DataFrame, features: Features, forms: Iterable[str] | None = None
) -> Words:
    """A table or Dataset in place of the lemmas also gives what else is not given. Each of its rows gets an answer.

    A prompted model gets the whole table, since its prompt may name any column.
    """
    if not (isinstance(lemmas, pd.DataFrame) or hasattr(lemmas, "column_names")):
        return Words(lemmas, features, forms)
    table: Any = lemmas
    model = system.description if isinstance(system, Described) else None
    rows, spelling = read_rows_and_spelling(table, required=("lemma",), model=model)
    if len(rows) != len(table):
        raise InputError("the table has empty rows, or several forms in a row; its answers would not line up with it")
    rows = spelling.restore_rows(rows)
    return Words(
        lemmas=rows if is_pretrained(system) and not model else rows["lemma"].tolist(),
        features=rows["features"].tolist() if features is None else features,
        forms=rows["form"].tolist() if forms is None and "form" in rows else forms,
    )


def checked_rows(
    model: Inflector | LanguageModel, rows: pd.DataFrame, path: Path | None, ignore_unseen_tags: bool
) -> pd.DataFrame:
    """`rows` with standard cells, all checked against the model before any is answered."""
    if not isinstance(model, Inflector):
        return rows
    description, cells = model.description, {}
    asked = rows if description.segmenter != "characters" else rows.drop_duplicates("features")
    for line, lemma, features in asked[QUESTION].itertuples():
        try:
            cells[features] = checked_cell(description, lemma, features, ignore_unseen_tags)
        except InputError as error:
            raise InputError(f"{path}, line {line}: {error}" if path else str(error)) from None
    if description.tags and not any(cells.values()) and not (description.data or {}).get("bare_lemmas"):
        logger.warning("No features were given, though the model was trained with them.")
    return rows.assign(features=rows["features"].map(cells))


def inflect_rows(
    model: Inflector | LanguageModel, rows: pd.DataFrame, spelling: UserSpelling, *, n_best: int | None, beam: int
) -> Iterator[pd.DataFrame]:
    """Parts of a table of lemma, features and prediction; with `n_best`, a row per candidate."""
    for part in _parts(model, rows.drop(columns="form", errors="ignore"), spelling):
        if n_best is not None:
            answered = _with_candidates(model, part, n_best, beam)
        elif isinstance(model, Inflector):
            answered = part.assign(prediction=model.inflect(*questions(part), beam=beam, ignore_unseen_tags=True))
        else:
            answered = model.answers(part)
        leading = [*QUESTION, *(RANKED if n_best else ["prediction"])]
        yield _led_by(spelling.restore_rows(answered, ["prediction"]), leading)


def score_rows(model: Inflector | LanguageModel, rows: pd.DataFrame, spelling: UserSpelling) -> Iterator[pd.DataFrame]:
    for part in _parts(model, rows, spelling):
        if isinstance(model, Inflector):
            scores = model.score(*questions(part), part["form"].tolist(), ignore_unseen_tags=True)
        else:
            scores = model.score(part, None, part["form"].tolist())
        yield _led_by(part.assign(log_probability=scores), [*ROW, "log_probability"])


def _with_candidates(model: Inflector | LanguageModel, rows: pd.DataFrame, n_best: int, beam: int) -> pd.DataFrame:
    if isinstance(model, Inflector):
        beams = model.n_best(*questions(rows), n_best, beam=beam, ignore_unseen_tags=True)
    else:
        beams = model.n_best(rows, None, n_best, beam=beam)
    records = [
        (row, form, rank, score) for row, ranked in enumerate(beams) for rank, (form, score) in enumerate(ranked, 1)
    ]
    positions, *columns = map(list, zip(*records, strict=True))
    return rows.iloc[positions].assign(**dict(zip(RANKED, columns, strict=True)))


def _parts(model: Inflector | LanguageModel, rows: pd.DataFrame, spelling: UserSpelling) -> Iterator[pd.DataFrame]:
    """With the words as the user wrote them."""
    size = CHUNK // min(len(model.seeds), 25)
    return (spelling.restore_rows(rows.iloc[start : start + size]) for start in range(0, len(rows), size))


def _led_by(table: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    return table[names + [name for name in table if name not in names]]
