"""Deals rows into splits or folds. Groups are ordered by a hash, so neither row order nor any library decides."""

import hashlib

import pandas as pd

from morpholens.core.errors import InputError
from morpholens.dataset_scripts.columns import column_named

SPLIT_NAMES = {
    "train": ("train", "training", "trn"),
    "validation": ("validation", "valid", "val", "dev", "development"),
    "test": ("test", "testing", "tst"),
}
MAX_FOLDS, SAMPLE_SEED = 100, 20_000


def split_named(name: str) -> str | None:
    return next((split for split, names in SPLIT_NAMES.items() if name.lower() in names), None)


def group_keys(rows: pd.DataFrame, by: str, source: str) -> pd.Series:
    """Rows with one key stay together. Even by row, variants and duplicates do: one would give the other away."""
    if by.lower() == "lemma":
        return rows["lemma"].str.lower()
    if by.lower() == "row":
        return rows["lemma"] + "\t" + rows["features"]
    keys = rows[column_named(rows.columns, by, "--split-by", source)]
    if (keys == "").any():
        raise InputError(f"{source}, line {(keys == '').idxmax()}: {by} is empty, and --split-by needs it")
    return keys


def _shuffled(keys: pd.Series, seed: int) -> list[str]:
    if not 0 <= seed < 1 << 32:
        raise InputError(f"--split-seed {seed} is outside 0 to {(1 << 32) - 1}")
    salt = seed.to_bytes(16, "little")
    return sorted(keys.unique(), key=lambda key: hashlib.blake2b(key.encode(), digest_size=8, salt=salt).digest())


def split_rows(
    rows: pd.DataFrame, held_out: list[str], by: str = "lemma", seed: int = 0, source: str = "table"
) -> dict[str, pd.DataFrame]:
    """Give a tenth of the groups to each split in `held_out`, and the rest to `train`."""
    keys = group_keys(rows, by, source)
    groups = _shuffled(keys, seed)
    if len(groups) <= len(held_out) and by.lower() not in ("lemma", "row"):
        raise InputError(f"{source}: --split-by {by} has only {len(groups)} value(s), too few for the splits")
    size = max(1, round(len(groups) / 10)) if len(groups) > len(held_out) else 0
    splits = {name: rows[keys.isin(groups[i * size : (i + 1) * size])] for i, name in enumerate(held_out)}
    return splits | {"train": rows[~keys.isin(groups[: len(held_out) * size])]}


def named_splits(rows: pd.DataFrame, by: str, source: str) -> dict[str, pd.DataFrame] | None:
    """The splits that the column `by` names, if that is what it holds."""
    if by.lower() in ("lemma", "row"):
        return None
    keys = group_keys(rows, by, source)
    names = keys.map({key: split_named(key) for key in keys.unique()})
    if not (names == "train").any():
        return None
    if names.isna().any():
        wrong = names.isna().to_numpy().argmax()
        raise InputError(f"{source}, line {rows.index[wrong]}: {keys.iloc[wrong]!r} is not train, validation or test")
    return {name: rows[names == name] for name in names.unique()}


def fold_numbers(rows: pd.DataFrame, folds: int, by: str, seed: int, source: str) -> pd.Series:
    """Each row's fold, from 1."""
    keys = group_keys(rows, by, source)
    groups = _shuffled(keys, seed)
    if not 2 <= folds <= min(MAX_FOLDS, len(groups)):
        raise InputError(f"--folds {folds} is outside 2 to {min(MAX_FOLDS, len(groups))}, for a split by {by}")
    return keys.map({key: i % folds + 1 for i, key in enumerate(groups)})


def sample_lemmas(rows: pd.DataFrame, size: int) -> pd.DataFrame:
    """The rows of as many lemmas as fit into `size`."""
    keys = group_keys(rows, "lemma", "")
    totals = keys.value_counts()[_shuffled(keys, SAMPLE_SEED)].cumsum()
    return rows[keys.isin(totals.index[: max(1, (totals <= size).sum())])].head(size)
