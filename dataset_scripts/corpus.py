"""A data set, wherever it came from: three splits of rows, a name and a language."""

import hashlib
import logging
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from morpholens.core.cells import distinct_cells
from morpholens.core.classes import ClassScheme
from morpholens.core.errors import InputError
from morpholens.core.features import standard_cells, tags_of_cells
from morpholens.core.language import Language
from morpholens.core.marks import lacks_form
from morpholens.core.models.description import Description
from morpholens.core.rows import ROW
from morpholens.core.symbols import Segmenter
from morpholens.core.user_spelling import UserSpelling
from morpholens.core.variants import OTHER_VARIANTS, item_columns, one_row_per_variant
from morpholens.dataset_scripts.provenance import Provenance
from morpholens.dataset_scripts.reading import REMEMBERED, ReadOptions, SavedOptions, checked_rows
from morpholens.dataset_scripts.sources import Origin, Source, open_source
from morpholens.dataset_scripts.splitting import (
    SPLIT_NAMES,
    fold_numbers,
    named_splits,
    sample_lemmas,
    split_named,
    split_rows,
)
from morpholens.languages import get_language, language_named

if TYPE_CHECKING:
    from datasets import Dataset, DatasetDict

logger = logging.getLogger(__name__)

PART_OPTIONS = ("sample", "folds", "fold", "part_of")
# A built-in name, a Hub id or a path; a table in memory; a mapping of splits to tables or paths; or a Corpus.
type Data = str | os.PathLike[str] | pd.DataFrame | "Dataset" | Mapping[str, Any] | "Corpus"


@dataclass(frozen=True)
class Corpus:
    """Each split has the text columns lemma, features and form, then any others. No local path is kept.

    `options` are those of `ReadOptions` that a model trained on it should remember.
    """

    name: str
    origin: Origin
    language: Language
    splits: dict[str, pd.DataFrame]
    segmenter: Segmenter = field(default_factory=Segmenter)
    options: dict[str, Any] = field(default_factory=dict)
    spelling: UserSpelling = field(default_factory=UserSpelling)
    files: tuple[Path, ...] = ()  # What was read, so that no output replaces it.
    has_form: dict[str, np.ndarray] = field(default_factory=dict)  # For every row of each split that was read.
    set_aside: pd.DataFrame = field(default_factory=pd.DataFrame)  # As the source has them, with `is_guess`.

    @property
    def rows_without_form(self) -> int:
        """How many rows of the source were marked as having no form, and so are in no split."""
        return sum(int((~flags).sum()) for flags in self.has_form.values())

    @property
    def default_split(self) -> str:
        """The test split, unless the data is one other split alone."""
        filled = [name for name, rows in self.splits.items() if len(rows)]
        return filled[0] if len(filled) == 1 and self.origin == "memory" else "test"

    @cached_property
    def checksum(self) -> str:
        digest = hashlib.sha256()
        for name, rows in self.splits.items():
            further = [column for column in rows if column in (OTHER_VARIANTS, self.weight, *item_columns(rows))]
            for column in dict.fromkeys([*ROW, *further]):
                digest.update("\n".join([name, *rows[column].tolist(), ""]).encode())
        return digest.hexdigest()

    @property
    def fingerprint(self) -> dict[str, Any]:
        """All that a result on this data depends on."""
        return {
            "checksum": self.checksum,
            "language": self.language.record,
            "options": self.options,
            "segments": self.segmenter.fingerprint,
        }

    @property
    def record(self) -> dict[str, Any]:
        sizes = {name: len(rows) for name, rows in self.splits.items()}
        return {"name": self.name, "origin": self.origin, "checksum": self.checksum, "rows": sizes}

    @property
    def weight(self) -> str | None:
        """The column of token frequencies."""
        return self.options.get("weight")

    @cached_property
    def examples(self) -> pd.DataFrame:
        """The training rows as a learner takes them: one for each variant, with any weight as its `chance`."""
        rows = one_row_per_variant(self.split("train"))
        if not self.weight:
            return rows[ROW].reset_index(drop=True)
        counts = rows[self.weight].astype(float)
        variants = rows.index.value_counts()[rows.index].to_numpy()
        chances = (np.log1p(counts) if self.options.get("log_weight") else counts) / variants
        if not chances.any():
            raise InputError(f"{self.name}: every training row has a {self.weight} of 0")
        return rows[ROW].assign(chance=chances.to_numpy()).reset_index(drop=True)

    def split(self, name: str) -> pd.DataFrame:
        """One split, or with `all` every row; those of a single file come in the file's order."""
        if name == "all":
            rows = pd.concat(self.splits.values())
            return (rows.sort_index(kind="stable") if self.origin == "file" else rows).reset_index(drop=True)
        known = split_named(name)
        if known is None or self.splits[known].empty:
            filled = ", ".join(split for split, rows in self.splits.items() if len(rows))
            raise InputError(f"{self.name} has no {name} rows; choose --split from {filled}, all")
        return self.splits[known].reset_index(drop=True)

    def folds(self, count: int) -> list[Corpus]:
        """For cross-validation over all rows: each has one fold as its test rows, and no validation rows."""
        rows = self.split("all")
        options = self.options
        numbers = fold_numbers(rows, count, options.get("split_by", "lemma"), options.get("split_seed", 0), self.name)
        return [
            replace(
                self,
                splits={"train": rows[numbers != fold], "validation": rows[:0], "test": rows[numbers == fold]},
                options=options | {"folds": count, "fold": fold, "part_of": self.checksum},
            )
            for fold in range(1, count + 1)
        ]

    def sample(self, size: int) -> Corpus:
        """With at most `size` rows in each split, chosen by whole lemmas."""
        splits = {name: sample_lemmas(rows, size) if len(rows) > size else rows for name, rows in self.splits.items()}
        return replace(self, splits=splits, options=self.options | {"sample": size, "part_of": self.checksum})

    def description(self, architecture: str, scheme: ClassScheme, recipe: dict[str, Any]) -> Description:
        """What a model that is trained on this data records."""
        data = {"name": self.name, "origin": self.origin, "checksum": self.checksum, "options": self.options}
        return Description.of_training(
            architecture,
            self.examples,
            segmenter=self.segmenter,
            language=self.language,
            spelling=self.spelling,
            scheme=scheme,
            data=data,
            recipe=recipe,
        )

    def to_datasets(self) -> DatasetDict:
        """In the user's spelling. It, and whatever `filter`, `map` or `select` make of it, remember this data set."""
        import datasets

        rows = pd.concat(self.splits.values())
        provenance = Provenance(
            name=self.name,
            origin=self.origin,
            checksum=self.checksum,
            language=self.language.record,
            options={name: value for name, value in self.options.items() if name in REMEMBERED},
            segmenter=self.segmenter.name,
            notation=self.segmenter.notation,
            tags=sorted(tags_of_cells(rows["features"].unique())),
            has_marks=bool(lacks_form(rows["lemma"], rows["form"], words_are_words=True).any()),
        )
        words = ("lemma", "form", "prediction", OTHER_VARIANTS)
        written = {split: self.spelling.restore_rows(rows, words) for split, rows in self.splits.items()}
        return datasets.DatasetDict({split: provenance.dataset(rows, split) for split, rows in written.items()})


def load_corpus(data: Data, reading: ReadOptions | None = None, saved: SavedOptions | None = None) -> Corpus:
    """Read `data`, give each cell one spelling, check it, and make the splits that it lacks."""
    if isinstance(data, Corpus):
        return data
    reading = reading or ReadOptions()
    saved = saved or SavedOptions()
    named = language_named(reading.language)
    is_spaced = saved.segmenter is not None and saved.segmenter.name == "spaces"
    source = open_source(data, replace(reading, segments="spaces") if is_spaced else reading, saved.known_tags)
    languages = (named, get_language(source.language), saved.language)
    language = next((language for language in languages if language.code), named)
    if saved.language.own_file and not named.code:  # Built-in data names only a code.
        language = saved.language if language.code == saved.language.code else language
    if source.origin == "built-in" or not saved.segmenter:
        implied: dict[str, Any] = {
            name: value for name, value in source.reading.items() if getattr(reading, name) is None
        }
        reading = replace(reading, **implied)
    cells = _cells(source, language, saved)

    if source.provenance:
        saved = saved.with_provenance(source.provenance, reading)
    elif len(source.splits) == len(SPLIT_NAMES) and source.name != saved.name:
        saved = saved.without_split()  # Other data keeps the splits that it comes with.
    names = list(dict.fromkeys(name for rows in source.splits.values() for name in rows))
    options = saved.options_for(names, reading)
    words = [word for rows in source.splits.values() for word in rows["form"].tolist()]
    segmenter = saved.segmenter_for(words, reading).with_case_of(words, language.code)
    splits = {}
    for split, rows in source.splits.items():
        rows = rows.assign(features=rows["features"].map(cells)).reindex(columns=names, fill_value="").astype("str")
        place = source.name if len(source.splits) == 1 else f"{source.name}, {split}"
        splits[split] = checked_rows(rows, place, segmenter, options)

    part = {name: options.pop(name) for name in PART_OPTIONS if name in options}
    corpus = Corpus(
        name=source.name,
        origin=source.origin,
        language=language,
        splits=_all_splits(splits, source, options, reading),
        segmenter=segmenter,
        options=options,
        spelling=source.spelling,
        files=source.files,
        has_form=source.has_form,
        set_aside=source.set_aside,
    )
    if source.provenance:
        corpus = _public_if_unchanged(corpus, source.provenance)
    return _same_part(corpus, part) if part else corpus


def _cells(source: Source, language: Language, saved: SavedOptions) -> dict[str, str]:
    """Each spelling of features in the data, with its cell."""
    tables = list(source.splits.values())
    if source.is_verbatim:
        spellings = {text for rows in tables for text in rows["features"].unique()}
        is_standard = source.origin != "built-in" and source.language == language.record and not saved.known_tags
        return standard_cells(spellings, language, tags_of_cells(spellings) if is_standard else saved.tags)
    if saved.known_tags:
        return distinct_cells(tables, language, saved.tags)
    if source.provenance and source.provenance.language == language.record:
        return distinct_cells(tables, language, source.provenance.tags)
    return distinct_cells(tables, language)


def _public_if_unchanged(corpus: Corpus, provenance: Provenance) -> Corpus:
    if provenance.origin not in ("built-in", "hub") or corpus.checksum != provenance.checksum:
        return corpus
    return replace(corpus, origin="built-in" if provenance.origin == "built-in" else "hub")


def _same_part(corpus: Corpus, part: Mapping[str, Any]) -> Corpus:
    """The sample or fold that a model was trained on, if this is the data that it was taken from."""
    if corpus.checksum != part.get("part_of"):
        return corpus
    return corpus.sample(part["sample"]) if "sample" in part else corpus.folds(part["folds"])[part["fold"] - 1]


def _all_splits(
    splits: dict[str, pd.DataFrame], source: Source, options: Mapping[str, Any], reading: ReadOptions
) -> dict[str, pd.DataFrame]:
    by, seed = options.get("split_by"), options.get("split_seed")
    is_other_split = bool(by) or seed is not None
    if source.provenance:  # It was split by the options that it remembers.
        asked = {"split_by": reading.split_by, "split_seed": reading.split_seed}
        before = source.provenance.options
        is_other_split = any(value not in (None, before.get(name)) for name, value in asked.items())
    if is_other_split and (source.is_split or len(splits) == len(SPLIT_NAMES)):
        logger.info("%s is split anew, so its figures are not comparable with those on its own splits.", source.name)
        splits = _complete({"train": pd.concat(splits.values(), ignore_index=True)}, source.name, by, seed)
    elif not source.is_split:
        splits = _complete(splits, source.name, by, seed)
    empty = next(iter(splits.values())).iloc[:0]
    return {split: splits.get(split, empty) for split in SPLIT_NAMES}


def _complete(splits: dict[str, pd.DataFrame], name: str, by: str | None, seed: int | None) -> dict[str, pd.DataFrame]:
    """With the validation rows, and for a single table the test rows, taken from the training rows."""
    if by and list(splits) == ["train"] and (named := named_splits(splits["train"], by, name)):
        splits, by = named, None
    if "train" not in splits or "validation" in splits:
        return splits
    held_out = ["validation"] if "test" in splits else ["test", "validation"]
    return splits | split_rows(splits["train"], held_out, by or "lemma", seed or 0, name)
