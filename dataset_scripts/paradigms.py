"""Wide tables: a row per lemma and a column per cell, in which a blank is a form that nobody recorded."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import pandas as pd
from rapidfuzz.distance import Indel

from morpholens.core.errors import InputError
from morpholens.core.features import FIRST, LAST, bare_values, parse_tags
from morpholens.dataset_scripts.columns import column_named

NO_FORM = re.compile(r"[-–—?*/]+|n/a|#N/A")  # The cell does not exist, or its owner has marked it as open.
NOT_CELLS = re.compile(
    r"(gloss|meaning|translation|english|note|comment|remark|source|speaker|lexeme|freq|frequency|count|id|no|nr|date|"
    r"ipa|transcription|pronunciation|spelling|orthography|audio|example|"
    r"class|pos|stem|root|split|prediction|column \d+)(e?s)?\.?",
    re.IGNORECASE,
)
GLOSSES = {*FIRST, *LAST, "NOM", "ACC", "GEN", "DAT", "INS", "LOC", "ERG", "ABS", "NEG", "PAST", "PLURAL", "SINGULAR"}
MIN_LIKENESS = 0.4


def cell_named(heading: str) -> str:
    """The features that a heading names: `1SG.PRS` is `1;SG;PRS`, so that cells share their parts."""
    text = re.sub(r"(?<![^\W_])([123])(SG|DU|PL)\b", r"\1;\2", heading.upper())
    return re.sub(r"(?<!\bV)\.|\.(?!PTCP|CVB|MSDR)|_", ";", text)


def names_a_cell(heading: str) -> bool:
    return bool(heading) and bare_values(cell_named(heading).replace(" ", ";")) <= GLOSSES


@dataclass(frozen=True)
class Paradigms:
    """`table` is indexed by line. `cells` are the headings of the columns that hold forms."""

    table: pd.DataFrame
    cells: list[str]

    @classmethod
    def of(cls, table: pd.DataFrame, source: str, cells: Sequence[str] = ()) -> "Paradigms":
        """Unless they are given, cells are the columns that have a grammatical name, or words like the lemmas."""
        others = [name for name in table if name not in ("lemma", "features")]
        chosen = [column_named(others, name, "--cells", source) for name in cells]
        chosen = chosen or [name for name in others if _holds_forms(table, name)]
        named: dict[tuple[str, ...], str] = {}
        for heading in chosen:
            if (first := named.setdefault(parse_tags(cell_named(heading)), heading)) != heading:
                raise InputError(f"{source}: the columns {first!r} and {heading!r} name the same cell")
        return cls(table, chosen)

    def slots(self) -> pd.DataFrame:
        """A row for each lemma and cell that is recorded or blank, with the `column` that it stands in."""
        table, parts = self.table, []
        for heading in self.cells:
            features = cell_named(heading) + ";" + table.get("features", "")
            parts.append(table.drop(columns=self.cells).assign(features=features, form=table[heading], column=heading))
        rows = pd.concat(parts).sort_index(kind="stable")
        return rows[~rows["form"].str.fullmatch(NO_FORM.pattern)]


def _holds_forms(table: pd.DataFrame, heading: str) -> bool:
    if NOT_CELLS.fullmatch(heading):
        return False
    pairs = [pair for pair in table[["lemma", heading]].head(1000).values if pair[1] and not NO_FORM.fullmatch(pair[1])]
    if not pairs or names_a_cell(heading):
        return True
    return fmean(Indel.normalized_similarity(*pair, processor=str.lower) for pair in pairs) >= MIN_LIKENESS
