"""Decides which of a Hub repository's files hold a data set's rows, and opens them."""

import logging
import re
from pathlib import Path
from typing import Any

from morpholens.core.errors import InputError
from morpholens.dataset_scripts.splitting import split_named

logger = logging.getLogger(__name__)

# The first is preferred: CSV beside Parquet is a sample or a copy.
FORMATS = {
    ".parquet": "parquet", ".arrow": "arrow", ".jsonl": "json", ".ndjson": "json",
    ".csv": "text", ".tsv": "text", ".json": "json", ".xlsx": "text", ".zip": "zip",
}  # fmt: skip
COMPRESSED = (".gz", ".xz", ".bz2", ".zst")
DATA_PATTERNS = [f"*{suffix}{packing}" for suffix in FORMATS for packing in ("", *COMPRESSED)]
NOT_DATA = ("README.md", "config.json", "dataset_info.json", "dataset_infos.json", "dataset_dict.json", "state.json")
SHARD = re.compile(r"(.+)-\d{5}-of-\d{5}.*")


def suffix_of(file: Path) -> str:
    """That of its format, under any compression."""
    return (file.with_suffix("") if file.suffix in COMPRESSED else file).suffix.lower()


def files_by_split(folder: Path, files: list[Path], source: str) -> dict[str, list[Path]]:
    """For a data set whose card names no files: those of one format, by the splits in their names."""
    files = [file for file in files if suffix_of(file) in FORMATS and file.name not in NOT_DATA]
    candidates = []
    for suffix in FORMATS:
        if same_format := [file for file in files if _kind(suffix_of(file)) == suffix]:
            candidates.append((_named_splits(folder, same_format), same_format))
    if not candidates:
        raise InputError(f"{source}: holds no Parquet, JSON Lines, CSV or TSV file")
    with_training_rows = (candidate for candidate in candidates if "train" in map(split_named, candidate[0]))
    splits, same_format = next(with_training_rows, candidates[0])
    splits = splits or {"train": same_format}
    for split, parts in splits.items():
        are_shards = len({(part.parent, re.sub(r"\d+", "", part.name)) for part in parts}) == 1
        if FORMATS[suffix_of(parts[0])] == "text" and not are_shards:
            first, second = (part.relative_to(folder) for part in parts[:2])
            raise InputError(f"{source}: both {first} and {second} could be the {split} split")
    if left_out := sorted(set(files).difference(*splits.values())):
        logger.warning("%s: left out %s.", source, ", ".join(file.relative_to(folder).as_posix() for file in left_out))
    return splits


def _kind(suffix: str) -> str:
    """One split may be CSV and another TSV."""
    return ".csv" if suffix == ".tsv" else suffix


def _named_splits(folder: Path, files: list[Path]) -> dict[str, list[Path]]:
    """As in `datasets`, shards such as data/wug-00000-of-00001 name their split, and other files have a word for it."""
    splits: dict[str, list[Path]] = {}
    for file in files:
        if file.parent.name == "data" and (shard := SHARD.fullmatch(file.name)):
            splits.setdefault(shard[1], []).append(file)
    if splits:
        return splits
    for file in files:
        words = re.split("[^a-z]+", file.relative_to(folder).as_posix().lower())
        named = {"test" if word in ("eval", "evaluation") else split_named(word) for word in words}
        if len(named - {None}) == 1 and "covered" not in words:
            splits.setdefault(next(filter(None, named)), []).append(file)
    return {split: _outermost(folder, parts) for split, parts in splits.items()}


def _outermost(folder: Path, files: list[Path]) -> list[Path]:
    """Beside train.csv, old/train.csv is no part of the split."""
    return [file for file in files if file.parent in (folder, folder / "data")] or files


def usual_splits[Part](parts: dict[str, Part], source: str) -> dict[str, Part]:
    """Train, validation and test, under those names. A single split of any other name is the whole data."""
    names: dict[str, str] = {}
    for name in parts:
        if (split := split_named(name)) and (split not in names or split == name):
            names[split] = name
    if not names and len(parts) > 1:
        raise InputError(f"{source}: none of its splits ({', '.join(parts)}) is train, validation or test")
    names = names or {"train": next(iter(parts))}
    if further := [name for name in parts if name not in names.values()]:
        logger.warning("%s: left out the split(s) %s.", source, ", ".join(further))
    return {split: parts[name] for split, name in names.items()}


def open_split(files: list[Path], config: dict[str, Any], labels: dict[str, Any]) -> Any:
    """A Dataset, with the card's `labels` for columns of class numbers; or paths for our own reader.

    Text is left to that reader, since `datasets` reads `null` as missing and `007` as 7.
    """
    import datasets

    data_format = FORMATS.get(suffix_of(files[0]), "text")
    if data_format == "zip":
        unpacked = [Path(datasets.DownloadManager().extract(str(file))) for file in files]
        members = sorted(file for folder in unpacked for file in folder.rglob("[!.]*") if suffix_of(file) in FORMATS)
        return open_split(members, config, labels)
    if data_format == "text":
        extract = datasets.DownloadManager().extract
        paths = [Path(extract(str(file))) if file.suffix in COMPRESSED else file for file in files]
        if not labels:
            return paths
        rows = _labelled_text(paths, "\t" if suffix_of(files[0]) == ".tsv" else config.get("sep", ","), labels)
    elif data_format == "parquet":
        rows = datasets.Dataset.from_parquet(list(map(str, files)))
    elif data_format == "json":
        rows = datasets.Dataset.from_json(list(map(str, files)), field=config.get("field"))
    else:
        rows = datasets.concatenate_datasets([datasets.Dataset.from_file(str(file)) for file in files])
    for column in labels.keys() & set(rows.column_names):
        if "int" in str(rows.data.schema.field(column).type):
            rows = rows.cast_column(column, labels[column])
    return rows


def _labelled_text(paths: list[Path], separator: str, labels: dict[str, Any]) -> Any:
    import datasets
    import pandas as pd

    table = pd.concat(pd.read_csv(path, sep=separator, dtype="str", na_filter=False) for path in paths)
    numbered = [column for column in labels if column in table and table[column].str.fullmatch(r"-?\d+").all()]
    return datasets.Dataset.from_pandas(table.astype(dict.fromkeys(numbered, int)), preserve_index=False)


def class_labels(metadata: dict[str, Any], config: dict[str, Any]) -> dict[str, Any]:
    """The columns that the card declares to hold class numbers, with their features."""
    from datasets.info import DatasetInfosDict
    from huggingface_hub import DatasetCardData

    infos = DatasetInfosDict.from_dataset_card_data(DatasetCardData(dataset_info=metadata.get("dataset_info")))
    features = getattr(infos.get(config.get("config_name", "default")), "features", None) or {}
    return {
        name: feature for name, feature in features.items() if hasattr(getattr(feature, "feature", feature), "names")
    }
