"""The materials of an analysis: the data, read as the system's was, its classes, and its held-out rows."""

import logging
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from morpholens.core.classes import ClassScheme
from morpholens.core.errors import InputError
from morpholens.core.induction import choose_scheme
from morpholens.core.language import Language
from morpholens.core.models.description import Description
from morpholens.core.rows import QUESTION, in_cell
from morpholens.core.symbols import Segmenter
from morpholens.core.user_spelling import UserSpelling
from morpholens.dataset_scripts.corpus import Corpus, Data, load_corpus
from morpholens.dataset_scripts.reading import ReadOptions, SavedOptions
from morpholens.dataset_scripts.splitting import group_keys, split_named
from morpholens.systems.options import AnalysisOptions
from morpholens.systems.protocol import Described, System
from morpholens.systems.training_rows import TrainingRows, public_data_name, saved_split, training_rows

logger = logging.getLogger(__name__)


class NothingHeldOut(InputError):
    pass


@dataclass(frozen=True, kw_only=True)
class GoldRows:
    """Rows for a system to answer, and what is known around them.

    `everything` is the whole data set, for its variants, and `weight` its column of token counts. `training` is None
    where no training data is known, and `is_training_row` where the system cannot tell.
    """

    rows: pd.DataFrame
    scheme: ClassScheme
    language: Language
    everything: pd.DataFrame
    training: pd.DataFrame | None = None
    weight: str | None = None
    data: str | None = None
    split: str | None = None
    checksum: str | None = None
    spelling: UserSpelling = field(default_factory=UserSpelling)
    is_training_row: np.ndarray | None = None
    left_out: int = 0
    known_to_system: TrainingRows | None = None

    @property
    def seen(self) -> TrainingRows | None:
        """The system's training rows or, if it cannot tell, the data's."""
        if self.known_to_system or self.training is None:
            return self.known_to_system
        return TrainingRows(self.training, QUESTION, None)

    @property
    def trained_on(self) -> int | None:
        """How many of the rows that were asked for are training rows, whether left out or not."""
        return None if self.is_training_row is None else self.left_out + int(self.is_training_row.sum())

    def held_out(self) -> GoldRows:
        """Without the system's training rows, unless the training split or all rows were asked for."""
        seen = self.is_training_row
        if seen is None or not seen.any() or self.split == "all" or split_named(self.split or "") == "train":
            return self
        if seen.all():
            raise NothingHeldOut(
                f"all {len(seen):,} {self.split} rows of {self.data} are training rows, so they test nothing; "
                "name other DATA, or score them all the same with --split all"
            )
        rows = self.rows[~seen].reset_index(drop=True)
        return replace(self, rows=rows, is_training_row=seen[~seen], left_out=int(seen.sum()))


@dataclass(frozen=True)
class Materials:
    """`trained_on` has the training rows of each system that can tell. `corpus` may be a sample of the `whole`."""

    corpus: Corpus
    scheme: ClassScheme
    cell: str | None = None
    trained_on: tuple[TrainingRows, ...] = ()
    whole: Corpus | None = None

    @classmethod
    def for_system(cls, system: System, data: Data | None, options: AnalysisOptions) -> Materials:
        corpus = corpus_for(system, data, options.reading)
        known = training_rows(system, corpus)
        return cls(corpus, scheme_for(system, corpus, options), options.cell, (known,) if known else ())

    @classmethod
    def of_data(cls, data: Data, options: AnalysisOptions) -> Materials:
        corpus = load_corpus(data, options.reading)
        return cls(corpus, scheme_for(None, corpus, options), options.cell)

    def rows(self, split: str) -> pd.DataFrame:
        return in_cell(self.corpus.split(split), self.cell, self.corpus.language)

    def gold(self, split: str) -> GoldRows:
        """All of a split's rows in the cell."""
        corpus, rows = self.corpus, self.rows(split).reset_index(drop=True)
        seen = [known.include(rows) for known in self.trained_on]
        return GoldRows(
            rows=rows,
            scheme=self.scheme,
            language=corpus.language,
            everything=corpus.split("all"),
            training=corpus.splits["train"] if len(corpus.splits["train"]) else None,
            weight=corpus.weight,
            data=corpus.name,
            split=split,
            spelling=corpus.spelling,
            is_training_row=np.any(seen, 0) if seen else None,
            known_to_system=self.trained_on[0] if self.trained_on else None,
            checksum=corpus.checksum,
        )

    def held_out(self, split: str) -> GoldRows:
        return self.gold(split).held_out()


def corpus_for(system: System, data: Data | None, reading: ReadOptions) -> Corpus:
    """`data`, or else the model's, read in the model's language and with its tags."""
    if not isinstance(system, Described):
        if data is None:
            raise InputError(f"{system.name} has no data of its own; name DATA after it")
        return load_corpus(data, reading)
    recorded = system.description.data or {}
    named = _name_of_data(system.description) if data is None else data
    corpus = load_corpus(named, reading, SavedOptions.of(system.description))
    if corpus.checksum == recorded.get("checksum"):
        return corpus
    if data is None and corpus.options == recorded.get("options", {}):
        raise InputError(f"{corpus.name} has changed since the model was trained; name it as DATA to use it as it is")
    is_one_table = corpus.origin == "file" or isinstance(data, pd.DataFrame)
    asks_for_another_split = reading.split_by or reading.split_seed is not None
    before = saved_split(system) if is_one_table and not asks_for_another_split else None
    return corpus if before is None else _split_as_before(corpus, before)


def _name_of_data(description: Description) -> str:
    if name := public_data_name(description):
        return name
    recorded = description.data or {}
    if recorded.get("origin") in ("built-in", "hub"):
        raise InputError(
            f"the model's data, {recorded.get('name')!r}, is no built-in name or Hub id here; name DATA after it"
        )
    raise InputError(f"the model was trained on local data ({recorded.get('name', 'unnamed')}); name DATA after it")


def _split_as_before(corpus: Corpus, before: pd.DataFrame) -> Corpus:
    """A table that has changed would be split otherwise, and the model's test rows would no longer be tested."""
    rows = pd.concat(corpus.splits.values())
    now = np.repeat(list(corpus.splits), [len(part) for part in corpus.splits.values()])
    by = "lemma" if corpus.options.get("split_by", "lemma").lower() == "lemma" else "row"
    earlier = group_keys(rows, by, "").map(dict(zip(group_keys(before, by, ""), before["split"], strict=True)))
    if earlier.notna().mean() <= 0.5:
        return corpus
    logger.info("%s is not quite the model's data. The rows that both have keep their split.", corpus.name)
    splits = np.where(earlier.notna(), earlier, now)
    return replace(corpus, splits={name: rows[splits == name] for name in corpus.splits})


def scheme_for(system: System | None, corpus: Corpus, options: AnalysisOptions) -> ClassScheme:
    """The scheme that a model was saved with, unless an option asks for another."""
    if isinstance(system, Described) and system.description.language == corpus.language:
        saved = saved_scheme(system.description, options)
        if saved:
            return saved.for_words_of(corpus.language, corpus.segmenter)
    evidence = corpus.splits["train"] if len(corpus.splits["train"]) else corpus.split("all")
    return scheme_of(evidence, corpus.language, corpus.segmenter, options)


def saved_scheme(description: Description, options: AnalysisOptions) -> ClassScheme | None:
    return None if options.given_scheme or options.cell else description.scheme


def scheme_of(rows: pd.DataFrame, language: Language, segmenter: Segmenter, options: AnalysisOptions) -> ClassScheme:
    return choose_scheme(in_cell(rows, options.cell, language), language, segmenter, options.given_scheme)
