"""Finds the files of a folder's splits."""

import logging
import re
from pathlib import Path

from morpholens.core.errors import InputError
from morpholens.dataset_scripts.splitting import split_named

logger = logging.getLogger(__name__)

GOLD = "gold"
SHARD = re.compile(r"\d+-of-\d+")
EXPORT_SENTENCE = b"Inflection data exported by morpholens."


def split_files(folder: Path) -> dict[str, list[Path]]:
    found: dict[str, list[Path]] = {}
    for file in sorted([*folder.glob("*"), *folder.glob("data/*")]):
        if file.is_file() and (split := _split_of(file)):
            found.setdefault(split, []).append(file)
    tables = [file for file in folder.glob("*.[ct]sv") if not file.stem.endswith(".review")]
    if not found and len(tables) == 1:
        return {"train": tables}
    if not found:
        raise InputError(f"{folder}: no file has train, validation (or dev), test or gold in its name")
    training = found.get("train", [])
    return {split: _chosen(folder, split, files, training) for split, files in found.items()}


def is_export(folder: Path) -> bool:
    """Whether `data export` wrote it, so that its rows have been read once already."""
    card = folder / "README.md"
    return card.is_file() and EXPORT_SENTENCE in card.read_bytes()


def _words(file: Path) -> list[str]:
    return re.findall(r"[a-z]+", file.name.lower())


def _split_of(file: Path) -> str | None:
    words = _words(file)
    if not words or file.name[0] in ".~" or "covered" in words or file.stem.endswith(".review"):
        return None
    by_suffix = split_named(file.suffix[1:])  # It prevails, since `trn` and `val` are also codes of languages.
    splits = {by_suffix} if by_suffix else set(filter(None, map(split_named, words)))
    if not splits and GOLD in words:
        return "test"
    return splits.pop() if len(splits) == 1 else None


def _chosen(folder: Path, split: str, files: list[Path], training: list[Path]) -> list[Path]:
    """A shared task's `.gold` has the answers to its `.test`, and `tur.dev` goes with `tur_small.train`."""
    if all(SHARD.search(file.name) for file in files):
        return files
    chosen = [file for file in files if GOLD in _words(file) or file.suffix == ".conllu"] or files
    if len(chosen) > 1 and len(training) == 1:
        stems = (training[0].stem, training[0].stem.rpartition("_")[0])
        chosen = [file for file in chosen if file.stem in stems] or chosen
    if len(chosen) > 1:
        raise InputError(f"{folder}: both {chosen[0].name} and {chosen[1].name} could be the {split} split")
    if len(files) > 1:
        logger.info("%s: took %s for the %s split.", folder, chosen[0].name, split)
    return chosen
