"""Which of some rows a system was trained on, so that held-out figures can leave them out."""

import logging
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from morpholens.core.errors import InputError
from morpholens.core.models.description import Description
from morpholens.core.models.inflector import Inflector
from morpholens.core.models.queries import read_tags
from morpholens.core.rows import QUESTION, ROW
from morpholens.dataset_scripts.builtin import family_of
from morpholens.dataset_scripts.corpus import Corpus, load_corpus
from morpholens.dataset_scripts.hub import may_be_id
from morpholens.dataset_scripts.reading import SavedOptions
from morpholens.systems.protocol import Described, StoresRows, System

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class TrainingRows:
    """A row is among them if it agrees with one in `columns`, as the model reads words and tags."""

    rows: pd.DataFrame
    columns: list[str]
    system: System | None

    def include(self, rows: pd.DataFrame) -> np.ndarray:
        if isinstance(self.system, Inflector) and self.columns != ROW:  # It may know a word in another spelling.
            rows = rows.assign(lemma=list(map(self.system.lemma_as_read, rows["lemma"].tolist())))
        return np.array([key in self._known for key in self._keys(rows)], bool)

    def overlap(self, rows: pd.DataFrame) -> pd.Series:
        """Which of each row's lemma and features occur among these, not necessarily together."""
        lemma, cell = (replace(self, columns=[name]).include(rows) for name in QUESTION)
        return pd.Series(np.select([lemma & cell, lemma, cell], ["both", "lemma", "features"], "neither"), rows.index)

    @cached_property
    def _known(self) -> set[tuple]:
        return set(self._keys(self.rows))

    def _keys(self, rows: pd.DataFrame) -> list[tuple]:
        return list(zip(*(self._as_read(rows[name], name) for name in self.columns), strict=True))

    def _as_read(self, column: pd.Series, name: str) -> list:
        if not isinstance(self.system, Described):
            return column.tolist()
        texts, model = column.tolist(), self.system.description
        if name != "features":
            return list(map(model.same_word_key, texts))
        tags = {cell: read_tags(model, cell)[0] for cell in set(texts)}
        return [tags[cell] for cell in texts]


def training_rows(system: System, corpus: Corpus) -> TrainingRows | None:
    """What the system was trained on, or None if that cannot be told.

    In other data, a row counts if its lemma and cell were in training, whatever its form: to leave out only the rows
    whose form agrees would keep just those that the model must get wrong. In the model's own data, whose makers set
    homonyms and variants apart, the whole row must repeat, so that its published figures stand.
    """
    description = system.description if isinstance(system, Described) else None
    if description and corpus.checksum == (description.data or {}).get("checksum"):
        return TrainingRows(corpus.splits["train"], ROW, system)
    rows = saved_split(system)
    if rows is not None:
        rows = rows[rows["split"] == "train"]
    if rows is None and isinstance(system, StoresRows):
        rows = system.stored_rows()
    if rows is None and description:
        rows = _public_training_rows(description)
    return None if rows is None else TrainingRows(rows, QUESTION, system)


def saved_split(system: System) -> pd.DataFrame | None:
    """The rows of its data with their `split`, if its run recorded them."""
    source = getattr(system, "source", None)
    return source.split() if source else None


def public_data_name(description: Description) -> str | None:
    """The model's data, if it is built in or on the Hub. A stranger's checkpoint must not pick a local file."""
    data = description.data or {}
    name = str(data.get("name"))
    is_public = (bool(family_of(name)) and not Path(name).is_file()) or may_be_id(name)
    return name if is_public and data.get("origin") in ("built-in", "hub") else None


def _public_training_rows(description: Description) -> pd.DataFrame | None:
    if not (name := public_data_name(description)):
        return None
    try:
        corpus = load_corpus(name, saved=SavedOptions.of(description))
    except InputError as error:
        logger.warning("Cannot tell which rows the model was trained on: %s", error)
        return None
    return corpus.splits["train"] if corpus.checksum == (description.data or {}).get("checksum") else None
