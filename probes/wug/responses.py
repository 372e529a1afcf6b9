"""Speakers' productions and ratings, from a table that has a row for each answer, or their sums or means."""

import numpy as np
import pandas as pd

from morpholens.core.classes import OTHER, ClassScheme
from morpholens.core.errors import InputError
from morpholens.core.rows import QUESTION, ROW
from morpholens.dataset_scripts.columns import plain_heading

# Each column's other names.
NAMES = {
    "rating": ("mean rating", "average rating", "ratings", "acceptability", "judgement", "judgment", "score"),
    "speakers": ("count", "n"),
    "share": ("proportion", "probability", "production probability", "production prob", "percent", "percentage"),
    "speaker": ("participant", "subject", "respondent", "rater", "informant", "pid"),
    "group": ("type", "form type", "condition"),
}


def with_usual_names(rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows.rename(columns=str.lower)
    for name, others in NAMES.items():
        found = next((column for other in (name, *others) for column in rows if plain_heading(column) == other), name)
        rows = rows.rename(columns={found: name})
    return rows


def ratings_of(rows: pd.DataFrame, source: str) -> pd.DataFrame:
    """A row for each form, with its mean `rating`; and where it has several, those that this is the `mean_of`."""
    if "form" not in rows or (rows["form"] == "").any():
        raise InputError(f"{source}: each rating needs the form that was rated")
    rated = rows[rows["rating"] != ""]  # A speaker may pass.
    by_form = rated.assign(rating=_numbers(rated["rating"], source)).groupby(ROW, sort=False)
    ratings = by_form.agg(rating=("rating", "mean"), mean_of=("rating", list), group=("group", "first")).reset_index()
    return ratings if len(ratings) < len(rated) else ratings.drop(columns="mean_of")


def productions_of(rows: pd.DataFrame, scheme: ClassScheme, source: str) -> pd.DataFrame:
    """An answer is a form, a suffix (or `zero`, `other`) or a class. It has `speakers`, a `share`, or counts as one."""
    if "suffix" in rows and "form" not in rows:
        suffixes = rows["suffix"].str.lstrip("-").replace("zero", "")
        gap = scheme.segmenter.join(["", ""])
        rows = rows.assign(form=(rows["lemma"] + gap + suffixes).str.strip().where(suffixes != OTHER, ""))
    if "form" in rows:
        rows = rows.assign(**{"class": scheme.classify_rows(rows)})
    if "class" not in rows:
        raise InputError(f"{source}: speakers' answers need a column form, suffix or class")
    _refuse(~rows["class"].isin(scheme.classes), source, f"the class is not one of {', '.join(scheme.classes[:20])}")
    if "speakers" in rows:
        _refuse(~rows["speakers"].str.fullmatch(r"[0-9]{1,8}"), source, "speakers must be a whole number")
        speakers = rows["speakers"].astype(int)
    elif "share" in rows:
        speakers = _numbers(rows["share"].str.removesuffix("%"), source)
        _refuse(speakers < 0, source, "the share is negative")
    else:
        speakers = pd.Series(1, rows.index)
    rows = rows.assign(study=rows.get("study", "1"), speakers=speakers)
    return rows.groupby(["study", *QUESTION, "class"], as_index=False)["speakers"].sum()


def _numbers(texts: pd.Series, source: str) -> pd.Series:
    numbers = pd.to_numeric(texts.str.replace(",", ".").str.replace("−", "-"), errors="coerce").astype(float)
    _refuse(~np.isfinite(numbers), source, f"the {texts.name} is not a number")
    return numbers


def _refuse(is_wrong: pd.Series, source: str, cause: str) -> None:
    if is_wrong.any():
        raise InputError(f"{source}, line {is_wrong.idxmax()}: {cause}")
