"""Features that are spread over several columns, such as gender, case and number."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import pandas as pd

from morpholens.core.errors import InputError
from morpholens.core.features import PARTS_OF_SPEECH, parse_tags, standard_tags, tags_of_cells, unfold
from morpholens.core.language import Language
from morpholens.core.marks import NO_FORM, SPREADSHEET_ERROR
from morpholens.core.variants import item_columns
from morpholens.dataset_scripts.columns import NAMES, RIDES_ALONG, resemblance
from morpholens.dataset_scripts.glosses import (
    EVERYDAY_CATEGORIES,
    NUMERAL,
    TRUE,
    TRUTH_VALUES,
    are_grammatical,
    categories_named,
    is_grammatical,
)

MAX_VALUES, MAX_LABEL_LENGTH, SAMPLE_ROWS = 100, 30, 1000
NO_VALUE = ("", "NA", "NaN", "nan", "NULL", "null", "None")


@dataclass(frozen=True)
class KnownTags:
    """The tags of the model or the gold rows that a table is read for."""

    tags: frozenset[str]
    language: Language

    def has_most_of(self, cells: Sequence[str]) -> bool:
        tags = {tag for cell in cells for tag in standard_tags(cell, self.language, self.tags)}
        is_known = [tag in self.tags or set(unfold([tag])) <= self.tags for tag in tags]
        return bool(tags) and fmean(is_known) > 0.5


def may_hold_features(rows: pd.DataFrame, heading: str) -> bool:
    """Whether a column is named after a category, or holds tags or other labels that recur."""
    if heading in NAMES or (RIDES_ALONG.search(heading) and not categories_named(heading)):
        return False
    pairs = _sample(rows, heading)
    values = [value for _, value in pairs]
    if not values or len(set(values)) > MAX_VALUES or not all(map(_can_be_parsed, set(values))):
        return False
    if _plainly_holds_features(rows, heading):
        return True
    if is_grammatical(heading) or len(set(values)) == len(values) or any(map(NUMERAL.fullmatch, values)):
        return False
    return max(map(len, values)) <= MAX_LABEL_LENGTH and fmean(resemblance(*pair) for pair in pairs) < 0.4


def _plainly_holds_features(rows: pd.DataFrame, heading: str) -> bool:
    pairs = _sample(rows, heading)
    if not pairs:
        return False
    values = [value for _, value in pairs]
    categories = categories_named(heading)
    if _names_a_value(heading) and set(map(str.upper, values)) <= TRUTH_VALUES:
        return True
    if all(map(NUMERAL.fullmatch, values)):
        return _numerals_are_tags(values, categories, list(rows))
    if fmean(resemblance(*pair) for pair in pairs) >= 0.5 or (is_grammatical(heading) and not categories):
        return False  # These are forms.
    if not categories:
        return are_grammatical(values)
    if categories <= EVERYDAY_CATEGORIES:
        return fmean(map(is_grammatical, values)) >= 0.5 or set(map(str.upper, values)) <= {"S", "D", "P"}
    return True


def _names_a_value(heading: str) -> bool:
    """As `definite` does, over a column of yes and no."""
    return len(heading) > 2 and is_grammatical(heading) and not categories_named(heading)


def _numerals_are_tags(values: list[str], categories: set[str], headings: list[str]) -> bool:
    """They may be persons or noun classes, but also number the rows, or the subjects of an experiment."""
    if not categories <= EVERYDAY_CATEGORIES:
        return True
    if categories == {"SUBJECT"} and sum(bool(categories_named(heading)) for heading in headings) == 1:
        return False
    return set(values) <= set("01234") and not categories <= {"NUMBER", "NUM"}


def _sample(rows: pd.DataFrame, heading: str) -> list[tuple[str, str]]:
    """Some lemmas, each with its value in the column."""
    filled = rows.loc[rows[heading] != "", ["lemma", heading]].head(SAMPLE_ROWS)
    return [(lemma, _value(text)) for lemma, text in filled.to_numpy() if _value(text)]


def _value(text: str) -> str:
    if text in NO_VALUE or NO_FORM.fullmatch(text):
        return ""
    return re.sub(r"^(\d+)\.0$", r"\1", text)  # pandas makes floats of persons that stand beside blanks.


def _can_be_parsed(text: str) -> bool:
    try:
        parse_tags(text)
    except InputError:
        return False
    return True


def choose_feature_columns(
    rows: pd.DataFrame, candidates: Sequence[str], forms: Sequence[str], *, is_partial: bool, known: KnownTags | None
) -> list[str]:
    """The `candidates` that belong to the features. `forms` are the columns that hold forms.

    `is_partial` says that the column `features`, if there is one, is headed by a single category.
    """
    tags = tags_of_cells(rows["features"].unique()) if "features" in rows else set()
    is_partial = is_partial or tags <= set(PARTS_OF_SPEECH)
    chosen = []
    for heading in candidates:
        is_plain = _plainly_holds_features(rows, heading)
        if known is None:
            is_expected = is_plain and is_partial
        else:
            cells = [_keyed(heading, text) for text in rows[heading].unique()]
            is_new = is_partial or not _overlaps(cells, rows["features"].unique(), known)
            is_expected = is_new and known.has_most_of(cells)
        are_tags = is_plain or all(value.isupper() for _, value in _sample(rows, heading))
        may_be_needed = are_tags or (is_partial and known is None and bool(forms))
        # One contrast is enough for a plain category. Otherwise a label on a few variants would become a feature.
        least_share = 0 if is_plain and known is None else 0.5
        if is_expected or (may_be_needed and _share_told_apart(rows, heading, forms) > least_share):
            chosen.append(heading)
    return chosen


def _overlaps(first: Sequence[str], second: Sequence[str], known: KnownTags) -> bool:
    def tags(cells: Sequence[str]) -> set[str]:
        return {tag for cell in cells for tag in standard_tags(cell, known.language, known.tags)}

    return not tags(first).isdisjoint(tags(second))


def _share_told_apart(rows: pd.DataFrame, heading: str, forms: Sequence[str]) -> float:
    """The share of rows whose lemma and features come again with another value in the column, and another form."""
    distinct = rows.groupby(item_columns(rows), sort=False)[[heading, *forms]].transform("nunique") > 1
    differs = distinct[heading] & distinct[list(forms)].any(axis=1) if forms else distinct[heading]
    return float(differs.mean())


def joined_features(rows: pd.DataFrame, headings: Sequence[str], source: str) -> pd.Series:
    """The `features` with the values of these columns, each under its heading as a key, as in `case=GEN`."""
    features = rows.get("features", pd.Series("", index=rows.index, dtype="str"))
    for heading in headings:
        tags = {}
        for line, text in rows[heading].drop_duplicates().items():
            if SPREADSHEET_ERROR.fullmatch(text) or not _can_be_parsed(text):
                raise InputError(f"{source}, line {line}: {text!r} in {heading} is not a tag")
            tags[text] = _keyed(heading, text)
        features = (features + ";" + rows[heading].map(tags)).str.strip(";")
    return features


def _keyed(heading: str, text: str) -> str:
    """Keys are dropped later, unless two columns share a value, as a subject's and an object's person do."""
    key = "_".join(re.findall(r"\w+", heading))
    value = _value(text)
    if _names_a_value(heading) and value.upper() in TRUTH_VALUES:
        return key if value.upper() in TRUE else ""
    if not _can_be_parsed(value) or re.search("[=(<>→]", value):
        return value
    return ";".join(f"{key}={tag}" for tag in re.split(r"[;,|\s]+", value) if tag)
