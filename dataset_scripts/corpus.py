"""A data set, wherever it came from: three splits of rows, a name and a language."""

import hashlib
import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from morpholens.core.classes import ClassScheme
from morpholens.core.errors import InputError
from morpholens.core.features import standard_cells
from morpholens.core.language import Language
from morpholens.core.models.description import Description
from morpholens.core.rows import ROW
from morpholens.core.symbols import Segmenter
from morpholens.core.user_spelling import UserSpelling
from morpholens.core.variants import OTHER_VARIANTS, item_columns, one_row_per_variant
from morpholens.dataset_scripts import hub
from morpholens.dataset_scripts.builtin import FAMILIES, family_of, load_builtin
from morpholens.dataset_scripts.grids import grid_of_table
from morpholens.dataset_scripts.reading import ReadOptions, SavedOptions, checked_rows
from morpholens.dataset_scripts.splitting import (
    SPLIT_NAMES,
    fold_numbers,
    named_splits,
    sample_lemmas,
    split_named,
    split_rows,
)
from morpholens.dataset_scripts.tables import read_rows, rows_of_grid
from morpholens.languages import get_language, language_named

logger = logging.getLogger(__name__)

PART_OPTIONS = ("sample", "folds", "fold", "part_of")
Origin = Literal["built-in", "hub", "folder", "file", "memory"]
Data = Any  # A name, Hub id or path; a DataFrame or Dataset; a mapping of splits to these; or a Corpus.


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
        segments = {"name": self.segmenter.name} | self.segmenter.notation
        return {
            "checksum": self.checksum,
            "language": self.language.code,
            "options": self.options,
            "segments": segments,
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

    def folds(self, count: int) -> list["Corpus"]:
        """For cross-validation over all rows: each has one fold as its test rows, and no validation rows."""
        rows, options = self.split("all"), self.options
        numbers = fold_numbers(rows, count, options.get("split_by", "lemma"), options.get("split_seed", 0), self.name)
        return [
            replace(
                self,
                splits={"train": rows[numbers != fold], "validation": rows[:0], "test": rows[numbers == fold]},
                options=options | {"folds": count, "fold": fold, "part_of": self.checksum},
            )
            for fold in range(1, count + 1)
        ]

    def sample(self, size: int) -> "Corpus":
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

    def to_datasets(self) -> Any:
        """A `datasets.DatasetDict`. Its config name is the language, so that `filter` and `map` keep it."""
        import datasets

        def convert(rows: pd.DataFrame) -> Any:
            features = datasets.Features(dict.fromkeys(rows.columns, datasets.Value("string")))
            info = datasets.DatasetInfo(dataset_name=self.name, config_name=self.language.code, features=features)
            return datasets.Dataset.from_pandas(rows, info=info, preserve_index=False)

        return datasets.DatasetDict({name: convert(rows) for name, rows in self.splits.items()})


def load_corpus(data: Data, reading: ReadOptions | None = None, saved: SavedOptions | None = None) -> Corpus:
    """Read `data`, give each cell one spelling, check it, and make the splits that it lacks."""
    if isinstance(data, Corpus):
        return data
    reading, saved = reading or ReadOptions(), saved or SavedOptions()
    named = language_named(reading.language)
    corpus = _open(data, reading) if isinstance(data, str | Path) else _from_memory(data, reading)
    language = get_language(named.code or corpus.language.code or saved.language.code)
    spellings = (text for rows in corpus.splits.values() for text in rows["features"].unique())
    cells = standard_cells(spellings, language, saved.tags)
    names = list(dict.fromkeys(name for rows in corpus.splits.values() for name in rows))
    if len(corpus.splits) == len(SPLIT_NAMES) and corpus.name != saved.name:
        saved = saved.without_split()  # Other data keeps the splits that it comes with.
    options = saved.options_for(names, reading)
    segmenter = saved.segmenter_for(
        [word for rows in corpus.splits.values() for word in rows["form"].tolist()], reading
    )
    splits = {}
    for split, rows in corpus.splits.items():
        rows = rows.assign(features=rows["features"].map(cells)).reindex(columns=names).fillna("").astype("str")
        source = corpus.name if len(corpus.splits) == 1 else f"{corpus.name}, {split}"
        splits[split] = checked_rows(rows, source, segmenter, options)
    splits = _complete(splits, corpus.name, options.get("split_by"), options.get("split_seed"))
    corpus = replace(corpus, language=language, splits=splits, segmenter=segmenter, options=options)
    if part := {name: options.pop(name) for name in PART_OPTIONS if name in options}:
        return _same_part(corpus, part)
    return corpus


def _same_part(corpus: Corpus, part: Mapping[str, Any]) -> Corpus:
    """The sample or fold that a model was trained on, if this is the data that it was taken from."""
    if corpus.checksum != part.get("part_of"):
        return corpus
    return corpus.sample(part["sample"]) if "sample" in part else corpus.folds(part["folds"])[part["fold"] - 1]


def _open(data: str | Path, reading: ReadOptions) -> Corpus:
    name, path = str(data), Path(data).expanduser()
    read = partial(read_rows, columns=reading.columns, encoding=reading.encoding, cells=reading.cell_columns)
    # A run folder named after its data set must not hide the data set; `./name` reaches a folder of splits.
    if isinstance(data, str) and family_of(name) and not path.is_file():
        splits, language = load_builtin(name)
        return Corpus(name, "built-in", get_language(language), splits)
    if path.is_dir():
        splits = {split: pd.concat(map(read, files)) for split, files in _split_files(path).items()}
        return Corpus(path.resolve().name, "folder", get_language(hub.card_language(path / "README.md")), splits)
    if path.exists():
        return Corpus(path.name, "file", get_language(None), {"train": read(path)}, files=(path,))
    if not hub.may_be_id(data):
        raise InputError(f"{name}: no such file or folder, and not a built-in data set ({', '.join(FAMILIES)})")
    loaded, language = hub.load_dataset(name)
    found = _open(loaded, reading) if isinstance(loaded, Path) else _from_memory(loaded, reading, name)
    return Corpus(name, "hub", get_language(language), found.splits)


def _split_files(folder: Path) -> dict[str, list[Path]]:
    found: dict[str, list[Path]] = {}
    for file in sorted([*folder.glob("*"), *folder.glob("data/*")]):
        words = re.split(r"[^a-z]+", file.name.lower())
        splits = set(filter(None, map(split_named, words)))
        if file.is_file() and len(splits) == 1 and file.name[0] not in ".~" and "covered" not in words:
            found.setdefault(splits.pop(), []).append(file)
    tables = list(folder.glob("*.[ct]sv"))
    if not found and len(tables) == 1:
        return {"train": tables}
    if not found:
        raise InputError(f"{folder}: no file has train, validation (or dev) or test in its name")
    for split, files in found.items():
        if len(files) > 1 and not all(re.search(r"\d+-of-\d+", file.name) for file in files):
            raise InputError(f"{folder}: both {files[0].name} and {files[1].name} could be the {split} split")
    return found


def _from_memory(data: Any, reading: ReadOptions, name: str = "table") -> Corpus:
    parts = dict(data) if isinstance(data, Mapping) else {"train": data}
    splits = {}
    for key, part in parts.items():
        split = split_named(str(key))
        if split is None or split in splits:
            raise InputError(f"{name}: the split {key!r} is not one of {', '.join(SPLIT_NAMES)}, each once")
        if isinstance(part, list) and part and all(isinstance(file, Path) for file in part):
            splits[split] = pd.concat(
                read_rows(file, columns=reading.columns, encoding=reading.encoding, cells=reading.cell_columns)
                for file in part
            )
        elif len(part):
            splits[split] = rows_of_grid(
                grid_of_table(part, f"{name}, {key}"),
                required=("lemma", "form"),
                columns=reading.columns,
                cells=reading.cell_columns,
            )
    if not splits:
        raise InputError(f"{name}: holds no rows")
    info = getattr(next(iter(parts.values())), "info", None)
    language = getattr(info, "config_name", None)
    language = language if re.fullmatch("[a-z]{2,3}", language or "") else None
    return Corpus(getattr(info, "dataset_name", None) or name, "memory", get_language(language), splits)


def _complete(splits: dict[str, pd.DataFrame], name: str, by: str | None, seed: int | None) -> dict[str, pd.DataFrame]:
    """Make the splits that are missing. Asked for another split of data that has all three, make them anew."""
    if (by or seed is not None) and len(splits) == len(SPLIT_NAMES):
        logger.info("%s is split anew, so its figures are not comparable with those on its own splits.", name)
        splits = {"train": pd.concat(splits.values(), ignore_index=True)}
    if by and list(splits) == ["train"] and (named := named_splits(splits["train"], by, name)):
        splits, by = named, None
    if "train" in splits and "validation" not in splits:
        held_out = ["validation"] if "test" in splits else ["test", "validation"]
        splits = splits | split_rows(splits["train"], held_out, by or "lemma", seed or 0, name)
    empty = next(iter(splits.values())).iloc[:0]
    return {split: splits.get(split, empty) for split in SPLIT_NAMES}
