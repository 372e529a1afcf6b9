"""Reads anybody's predictions, and lines them up with the gold rows."""

import logging
import re
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path

import numpy as np
import pandas as pd
from rapidfuzz import process
from rapidfuzz.distance import Indel

from morpholens.core.errors import InputError
from morpholens.core.features import parse_tags, standard_cells
from morpholens.core.text import clean
from morpholens.dataset_scripts.columns import NAMES, is_header
from morpholens.dataset_scripts.grids import STRUCTURED, Grid, read_grid, read_text, split_lines
from morpholens.dataset_scripts.tables import rows_of_grid
from morpholens.languages import Language

logger = logging.getLogger(__name__)

SPACED = re.compile(r"(\S|<\w+>)( +(\S|<\w+>))*")
SPACED_SOURCE = re.compile(r"((?:[A-Z\d][A-Z\d.+]* )+)((?:\S )*\S)")  # King's `N INS PL ш л ю з`.


def read_predictions(
    path: Path, *, columns: str | None = None, encoding: str = "utf-8", spaced: bool = False
) -> pd.DataFrame:
    """A `prediction` column, indexed by line, with whichever of lemma, features and form the file has.

    Spaces between all letters are removed, unless the gold forms are `spaced` too.
    """
    if path.suffix.lower() not in STRUCTURED:
        lines = split_lines(read_text(path, encoding))
        if _is_list_of_forms(lines):
            return _list_of_forms(lines, spaced)
    grid = read_grid(path, encoding)
    is_kings = all(len(row) in (2, 3) and SPACED_SOURCE.fullmatch(row[0]) for row in grid.rows)
    if is_kings and not spaced and " " in grid.rows[0][1]:
        return _spaced_table(grid)
    rows = rows_of_grid(grid, required=(), columns=columns)
    if "prediction" not in rows:
        if "form" not in rows:
            raise InputError(f"{path}: no prediction column among {', '.join(rows.columns)}")
        rows = rows.rename(columns={"form": "prediction"})  # A shared-task submission.
    for role in {"lemma", "form"} & set(rows):
        if (rows[role] == "").any():
            raise InputError(f"{path}, line {(rows[role] == '').idxmax()}: the {role} is empty")
    if "rank" in rows and "log_probability" in rows:
        logger.info("%s is an n-best list; only rank 1 counts.", path)
        return rows[rows["rank"] == "1"]
    return rows


def _is_list_of_forms(lines: Sequence[str]) -> bool:
    filled = [line for line in lines[:200] if line.strip()]
    headed = any(len(cells := re.split("[,;|]", line)) > 1 and is_header(cells) for line in filled)
    separated = sum(bool(re.search("[,;]", line)) for line in filled) > len(filled) / 2
    return not (headed or separated or any("\t" in line.strip() for line in filled))


def _list_of_forms(lines: Sequence[str], spaced: bool) -> pd.DataFrame:
    """A blank line is an empty prediction."""
    start = int(bool(lines) and lines[0].strip().lower() in (*NAMES["prediction"], "form"))
    forms = [line.strip() for line in lines[start:]]
    long = [form for form in forms if len(form) > 1]
    if long and not spaced and sum(bool(SPACED.fullmatch(form)) for form in long) > 0.9 * len(long):
        forms = list(map(_without_spacing, forms))
    return pd.DataFrame({"prediction": list(map(clean, forms))}, index=range(start + 1, len(lines) + 1), dtype="str")


def _without_spacing(text: str) -> str:
    """Between spaced letters, a real space is written as several spaces, `_` or `<space>`."""
    return " ".join(word.replace(" ", "") for word in re.split(r" {2,}| (?:_|<space>) ", text))


def _spaced_table(grid: Grid) -> pd.DataFrame:
    records = []
    for source, form, *prediction in grid.rows:
        match = SPACED_SOURCE.fullmatch(source)
        assert match
        records.append((_without_spacing(match[2]), match[1], *map(_without_spacing, (form, "".join(prediction)))))
    return pd.DataFrame(records, columns=["lemma", "features", "form", "prediction"], index=grid.lines, dtype="str")


def with_standard_cells(rows: pd.DataFrame, language: Language, known_cells: Sequence[str] = ()) -> pd.DataFrame:
    if "features" not in rows:
        return rows
    keep = {tag for cell in known_cells for tag in parse_tags(cell)}
    return rows.assign(features=rows["features"].map(standard_cells(rows["features"].unique(), language, keep)))


def keys_of(rows: pd.DataFrame, like: pd.DataFrame) -> list[tuple[str, ...]]:
    """What identifies each row, as far as the file `like` tells."""
    names = [name for name in ("lemma", "features", "form") if name in like and (like[name] != "").any()]
    return list(zip(*(rows[name].tolist() for name in names), strict=True))


def align(predictions: pd.DataFrame, gold: pd.DataFrame, source: str) -> pd.DataFrame:
    """`gold` with the predictions beside it. The rows must be the same, in the same order."""
    if "lemma" in predictions:
        _check_keys(predictions, gold, source)
    else:
        if not predictions["prediction"].iloc[len(gold) :].any():
            predictions = predictions.iloc[: len(gold)]  # Blank lines at the end.
        _check_forms(predictions, gold, source)
    extra = [name for name in predictions if name == "prediction" or name not in gold]
    return gold.assign(**{name: predictions[name].to_numpy() for name in extra})


def _check_keys(predictions: pd.DataFrame, gold: pd.DataFrame, source: str) -> None:
    pairs = zip_longest(keys_of(predictions, predictions), keys_of(gold, predictions))
    for row, (found, wanted) in enumerate(pairs):
        if found is None:
            raise InputError(f"{source}: ends early; the first missing row is {row + 1}, {' '.join(wanted)}")
        if found != wanted:
            expected = f"gold row {row + 1} is {' '.join(wanted)}" if wanted else "the gold rows have ended"
            raise InputError(f"{source}, line {predictions.index[row]}: {' '.join(found)}, but {expected}")


def _check_forms(predictions: pd.DataFrame, gold: pd.DataFrame, source: str) -> None:
    """Bare forms have no keys, so a slip shows only in their number, or in forms that belong to other lemmas."""
    found, forms, lemmas = predictions["prediction"].tolist(), gold["form"].tolist(), gold["lemma"].tolist()
    shared, shift = min(len(found), len(forms)), len(found) - len(forms)
    likeness = process.cpdist(found[:shared], forms[:shared], scorer=Indel.normalized_similarity)
    if shift:
        ends = found[len(found) - shared :], forms[len(forms) - shared :]
        gain = likeness - process.cpdist(*ends, scorer=Indel.normalized_similarity)
        row = shared - int(np.argmax(np.concatenate([[0], gain.cumsum()])[::-1]))
        first = (
            f"extra one seems to be line {predictions.index[row]}"
            if shift > 0
            else f"missing one seems to be row {row + 1}, {lemmas[row]}"
        )
        raise InputError(f"{source}: {len(found)} predictions for {len(forms)} gold rows; the first {first}")
    owners, own = dict(zip(forms, lemmas, strict=True)), set(zip(forms, lemmas, strict=True))
    foreign = [form in owners and (form, lemma) not in own for form, lemma in zip(found, lemmas, strict=True)]
    strays = np.flatnonzero(np.array(foreign) & (likeness < 0.7))
    if len({found[row] for row in strays}) >= max(2, min(10, len(forms) // 5), len(forms) // 200):
        row = strays[0]
        raise InputError(
            f"{source}, line {predictions.index[row]}: {found[row]} is a form of {owners[found[row]]}, "
            f"but gold row {row + 1} is {lemmas[row]}; {len(strays)} rows seem out of order"
        )
