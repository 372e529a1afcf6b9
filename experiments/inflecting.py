"""`inflect` and `score`, on words or on a file of any length."""

import logging
from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd

from morpholens.core.errors import InputError
from morpholens.core.models.answers import DEFAULT_BEAM
from morpholens.core.models.inflector import Inflector
from morpholens.core.models.queries import Features, checked_cell
from morpholens.systems.checkpoints import Model, load

logger = logging.getLogger(__name__)

CHUNK = 50_000  # Rows in hand at once, over all seeds.


def inflect(
    model: Model,
    lemmas: Iterable[str],
    features: Features = None,
    *,
    beam: int = DEFAULT_BEAM,
    ignore_unseen_tags: bool = False,
) -> list[str]:
    """The best form of each lemma."""
    return load(model).inflect(lemmas, features, beam=beam, ignore_unseen_tags=ignore_unseen_tags)


def score(
    model: Model,
    lemmas: Iterable[str],
    features: Features,
    forms: Iterable[str],
    *,
    ignore_unseen_tags: bool = False,
) -> list[float]:
    """The natural logarithm of each form's probability."""
    return load(model).score(lemmas, features, forms, ignore_unseen_tags=ignore_unseen_tags)


def checked_rows(inflector: Inflector, rows: pd.DataFrame, path: Path | None, ignore_unseen_tags: bool) -> pd.DataFrame:
    """`rows` with standard cells, all checked against the model before any is answered."""
    description, cells = inflector.description, {}
    asked = rows if description.segmenter != "characters" else rows.drop_duplicates("features")
    for line, lemma, features in asked[["lemma", "features"]].itertuples():
        try:
            cells[features] = checked_cell(description, lemma, features, ignore_unseen_tags)
        except InputError as error:
            raise InputError(f"{path}, line {line}: {error}" if path else str(error)) from None
    if description.tags and not any(cells.values()) and not (description.data or {}).get("bare_lemmas"):
        logger.warning("No features were given, though the model was trained with them.")
    return rows.assign(features=rows["features"].map(cells))


def _chunks(inflector: Inflector, rows: pd.DataFrame) -> Iterator[pd.DataFrame]:
    size = CHUNK // min(len(inflector.seeds), 25)
    return (rows.iloc[start : start + size] for start in range(0, len(rows), size))


def _leading(table: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    return table[names + [name for name in table if name not in names]]


def inflect_rows(inflector: Inflector, rows: pd.DataFrame, *, n_best: int | None, beam: int) -> Iterator[pd.DataFrame]:
    """Parts of a table of lemma, features and prediction; with `n_best`, a row per candidate."""
    for part in _chunks(inflector, rows.drop(columns="form", errors="ignore")):
        words = part["lemma"].tolist(), part["features"].tolist()
        if n_best is None:
            part = part.assign(prediction=inflector.inflect(*words, beam=beam, ignore_unseen_tags=True))
            yield _leading(part, ["lemma", "features", "prediction"])
            continue
        ranked = inflector.n_best(*words, n_best, beam=beam, ignore_unseen_tags=True)
        found = [
            (row, form, rank, score) for row, own in enumerate(ranked) for rank, (form, score) in enumerate(own, 1)
        ]
        positions, *values = map(list, zip(*found, strict=True))
        added = dict(zip(("prediction", "rank", "log_probability"), values, strict=True))
        yield _leading(part.iloc[positions].assign(**added), ["lemma", "features", *added])


def score_rows(inflector: Inflector, rows: pd.DataFrame) -> Iterator[pd.DataFrame]:
    for part in _chunks(inflector, rows):
        lemmas, features, forms = (part[name].tolist() for name in ("lemma", "features", "form"))
        scores = inflector.score(lemmas, features, forms, ignore_unseen_tags=True)
        yield _leading(part.assign(log_probability=scores), ["lemma", "features", "form", "log_probability"])
