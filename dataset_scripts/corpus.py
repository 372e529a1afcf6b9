"""A data set, wherever it came from: three splits of rows, a name and a language."""

import hashlib
import logging
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, TypedDict

import pandas as pd

from morpholens.dataset_scripts import hub
from morpholens.dataset_scripts.builtin import FAMILIES, family_of, load_builtin
from morpholens.dataset_scripts.features import standard_cells
from morpholens.dataset_scripts.grids import grid_of_columns
from morpholens.dataset_scripts.mistakes import InputError
from morpholens.dataset_scripts.tables import read_rows, rows_of_grid
from morpholens.languages import described_languages, get_language

logger = logging.getLogger(__name__)

ROW = ["lemma", "features", "form"]
SPLIT_NAMES = {
    "train": ("train", "training", "trn"),
    "validation": ("validation", "valid", "val", "dev", "development"),
    "test": ("test", "testing", "tst"),
}
Origin = Literal["built-in", "hub", "folder", "file", "memory"]
Data = Any  # A name, Hub id or path; a DataFrame or Dataset; a mapping of splits to these; or a Corpus.


class Reading(TypedDict, total=False):
    """How to read the user's files: the options `--language`, `--columns` and `--encoding`."""

    language: str | None
    columns: str | None
    encoding: str


@dataclass(frozen=True)
class Corpus:
    """Each split has the text columns lemma, features and form, then any others. No local path is kept."""

    name: str
    origin: Origin
    language: str | None
    splits: dict[str, pd.DataFrame]

    @cached_property
    def checksum(self) -> str:
        digest = hashlib.sha256()
        for name, rows in self.splits.items():
            for column in ROW:
                digest.update("\n".join([name, *rows[column].tolist(), ""]).encode())
        return digest.hexdigest()

    def split(self, name: str) -> pd.DataFrame:
        """One split, or with `all` every row; those of a single file come in the file's order."""
        if name == "all":
            rows = pd.concat(self.splits.values())
            return (rows.sort_index() if self.origin == "file" else rows).reset_index(drop=True)
        known = split_named(name)
        if known is None or self.splits[known].empty:
            filled = ", ".join(split for split, rows in self.splits.items() if len(rows))
            raise InputError(f"{self.name} has no {name} rows; choose --split from {filled}, all")
        return self.splits[known].reset_index(drop=True)

    def to_datasets(self) -> Any:
        """A `datasets.DatasetDict`. Its config name is the language, so that `filter` and `map` keep it."""
        import datasets

        def convert(rows: pd.DataFrame) -> Any:
            features = datasets.Features(dict.fromkeys(rows.columns, datasets.Value("string")))
            info = datasets.DatasetInfo(dataset_name=self.name, config_name=self.language, features=features)
            return datasets.Dataset.from_pandas(rows, info=info, preserve_index=False)

        return datasets.DatasetDict({name: convert(rows) for name, rows in self.splits.items()})


def split_named(name: str) -> str | None:
    return next((split for split, names in SPLIT_NAMES.items() if name.lower() in names), None)


def language_code(name: str | None) -> str | None:
    """The code of a language that the user names."""
    if name is None:
        return None
    for language in described_languages():
        if name.lower() in (language.code, *language.names):
            return language.code
    known = ", ".join(str(language.code) for language in described_languages())
    raise InputError(f"--language {name!r} is not one of {known}; for any other language, leave it out")


def load_corpus(
    data: Data,
    *,
    language: str | None = None,
    columns: str | None = None,
    encoding: str = "utf-8",
    keep_tags: Collection[str] = (),
    likely_language: str | None = None,
) -> Corpus:
    """Read `data`, give each cell one spelling, and make the splits that it lacks.

    `keep_tags` are a model's tags, since a small file may not show that they need their keys, and
    `likely_language` is that model's.
    """
    if isinstance(data, Corpus):
        return data
    code = language_code(language)
    corpus = _open(data, columns, encoding) if isinstance(data, str | Path) else _from_memory(data, columns)
    code = code or corpus.language or likely_language
    spellings = (text for rows in corpus.splits.values() for text in rows["features"].unique())
    cells = standard_cells(spellings, get_language(code), keep_tags)
    names = list(dict.fromkeys(name for rows in corpus.splits.values() for name in rows))
    splits = {
        split: rows.assign(features=rows["features"].map(cells)).reindex(columns=names).fillna("").astype("str")
        for split, rows in corpus.splits.items()
    }
    return replace(corpus, language=code, splits=_complete(splits))


def _open(data: str | Path, columns: str | None, encoding: str) -> Corpus:
    name, path = str(data), Path(data).expanduser()
    # A run folder named after its data set must not hide the data set; `./name` reaches a folder of splits.
    if isinstance(data, str) and family_of(name) and not path.is_file():
        splits, language = load_builtin(name)
        return Corpus(name, "built-in", language, splits)
    if path.is_dir():
        splits = {
            split: pd.concat(read_rows(file, columns=columns, encoding=encoding) for file in files)
            for split, files in _split_files(path).items()
        }
        return Corpus(path.resolve().name, "folder", hub.card_language(path / "README.md"), splits)
    if path.exists():
        return Corpus(path.name, "file", None, {"train": read_rows(path, columns=columns, encoding=encoding)})
    if not hub.may_be_id(data):
        raise InputError(f"{name}: no such file or folder, and not a built-in data set ({', '.join(FAMILIES)})")
    loaded, language = hub.load_dataset(name)
    read = _open(loaded, columns, encoding) if isinstance(loaded, Path) else _from_memory(loaded, columns, name)
    return Corpus(name, "hub", language, read.splits)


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


def _from_memory(data: Any, columns: str | None, name: str = "table") -> Corpus:
    parts = dict(data) if isinstance(data, Mapping) else {"train": data}
    splits = {}
    for key, part in parts.items():
        split = split_named(str(key))
        if split is None or split in splits:
            raise InputError(f"{name}: the split {key!r} is not one of {', '.join(SPLIT_NAMES)}, each once")
        if len(part):
            splits[split] = rows_of_table(part, f"{name}, {key}", required=("lemma", "form"), columns=columns)
    if not splits:
        raise InputError(f"{name}: holds no rows")
    info = getattr(next(iter(parts.values())), "info", None)
    language = getattr(info, "config_name", None)
    language = language if re.fullmatch("[a-z]{2,3}", language or "") else None
    return Corpus(getattr(info, "dataset_name", None) or name, "memory", language, splits)


def rows_of_table(table: Any, source: str, *, required: tuple[str, ...], columns: str | None = None) -> pd.DataFrame:
    """The checked rows of a DataFrame or Dataset."""
    content = table.to_dict("list") if isinstance(table, pd.DataFrame) else table.to_dict()
    grid = grid_of_columns(source, {str(name): values for name, values in content.items()})
    return rows_of_grid(grid, required=required, columns=columns)


def _complete(splits: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    if "train" in splits and "validation" not in splits:
        held_out = ["validation"] if "test" in splits else ["test", "validation"]
        splits = splits | split_by_lemma(splits["train"], held_out)
    empty = next(iter(splits.values())).iloc[:0]
    return {split: splits.get(split, empty) for split in SPLIT_NAMES}


def split_by_lemma(rows: pd.DataFrame, held_out: list[str]) -> dict[str, pd.DataFrame]:
    """Give a tenth of the lemmas to each split in `held_out`, and the rest to `train`.

    Lemmas are ordered by their hash, so the split depends on neither row order nor a library's random numbers.
    """
    keys = rows["lemma"].str.lower()
    lemmas = sorted(keys.unique(), key=lambda lemma: hashlib.blake2b(lemma.encode(), digest_size=8).digest())
    size = max(1, round(len(lemmas) / 10)) if len(lemmas) > len(held_out) else 0
    splits = {name: rows[keys.isin(lemmas[i * size : (i + 1) * size])] for i, name in enumerate(held_out)}
    return splits | {"train": rows[~keys.isin(lemmas[: len(held_out) * size])]}
