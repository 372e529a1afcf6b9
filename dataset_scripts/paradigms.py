"""Wide tables: a row per lemma and a column per cell, in which a blank is a form that nobody recorded."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
import pandas as pd

from morpholens.core.errors import InputError
from morpholens.core.features import ARROW, tags_as_written
from morpholens.core.marks import lacks_form
from morpholens.core.text import lower
from morpholens.dataset_scripts.columns import RIDES_ALONG, UNNAMED, column_named, resemblance
from morpholens.dataset_scripts.feature_columns import may_hold_features
from morpholens.dataset_scripts.glosses import NUMERAL, TRUTH_VALUES, is_grammatical

MIN_LIKENESS, SAMPLE_ROWS = 0.4, 1000


def cell_named(heading: str) -> str:
    """The features that a heading names: `1SG.PRS` is `1;SG;PRS`, so that cells share their parts."""
    if any(map(ARROW.fullmatch, heading.split())):
        return heading.upper()  # `1SG > 2SG` stays as it is written.
    text = re.sub(r"(?<![^\W_])([123])(SG|DU|PL)\b", r"\1;\2", heading.upper())
    return re.sub(r"(?<!\bV)\.|\.(?!PTCP|CVB|MSDR)|_", ";", text)


@dataclass(frozen=True)
class Paradigms:
    """`table` is indexed by line. `cells` are the headings of the columns that hold forms."""

    table: pd.DataFrame
    cells: list[str]
    words_are_words: bool = False

    def all_slots(self) -> pd.DataFrame:
        """A row for each lemma and cell, with the `column` that it stands in."""
        shared = self.table.drop(columns=self.cells)
        parts = []
        for heading in self.cells:
            features = cell_named(heading) + ";" + shared.get("features", "")
            parts.append(shared.assign(features=features, form=self.table[heading], column=heading))
        return pd.concat(parts).sort_index(kind="stable")

    def slots(self) -> pd.DataFrame:
        """Those that are recorded or blank: a cell that is marked as having no form is neither learnt nor filled."""
        rows = self.all_slots()
        return rows[~lacks_form(rows["lemma"], rows["form"], words_are_words=self.words_are_words)]


def cell_columns(table: pd.DataFrame, source: str, given: Sequence[str] = ()) -> list[str]:
    """Unless they are given, cells are the columns that have a grammatical name, or words like the lemmas."""
    others = [name for name in table if name not in ("lemma", "features")]
    chosen = [column_named(others, name, "--cells", source) for name in given]
    chosen = chosen or [name for name in others if _holds_forms(table, name)]
    headings: dict[tuple[str, ...], str] = {}
    for heading in chosen:
        first = headings.setdefault(tags_as_written(cell_named(heading)), heading)
        if first != heading:
            raise InputError(f"{source}: the columns {first!r} and {heading!r} name the same cell")
    return chosen


def _recorded(table: pd.DataFrame, heading: str) -> np.ndarray:
    """Some pairs of a lemma and what the column has for it."""
    rows = table.loc[table[heading] != "", ["lemma", heading]].head(SAMPLE_ROWS)
    return rows[~lacks_form(rows["lemma"], rows[heading])].to_numpy()


def _holds_forms(table: pd.DataFrame, heading: str) -> bool:
    if RIDES_ALONG.fullmatch(heading) or UNNAMED.fullmatch(heading):
        return False
    pairs = _recorded(table, heading)
    if not len(pairs):
        return True
    are_words = not all(word.upper() in TRUTH_VALUES or NUMERAL.fullmatch(word) for _, word in pairs)
    if not are_words or may_hold_features(table, heading):
        return False
    return is_grammatical(heading) or fmean(resemblance(*pair) for pair in pairs) >= MIN_LIKENESS


def plainly_holds_forms(table: pd.DataFrame, heading: str) -> bool:
    """Whether a column beside a plural is another cell, rather than a transcription or a translation."""
    if RIDES_ALONG.search(heading) or not _holds_forms(table, heading):
        return False
    if is_grammatical(heading):
        return True
    pairs = [(lower(lemma), lower(word)) for lemma, word in _recorded(table, heading)]
    is_inflected = [lemma[: max(3, len(lemma) - 2)] in word and lemma not in word.split() for lemma, word in pairs]
    return bool(pairs) and fmean(is_inflected) >= 0.6
