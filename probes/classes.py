"""The inflection classes that a system chooses, which most tests of its behaviour count."""

import numpy as np
import pandas as pd

from morpholens.core.classes import OTHER, ClassScheme
from morpholens.core.language import Language
from morpholens.core.rows import endings
from morpholens.systems.protocol import System

MAX_DRAWN_CLASSES = 6


def predict_classes(system: System, rows: pd.DataFrame, scheme: ClassScheme) -> pd.DataFrame:
    """`rows` once for each seed, with its `prediction` and that form's `class`."""
    answered = system.predict(rows)
    return answered.assign(**{"class": scheme.classify_rows(answered, "prediction")})


def with_gold_class(rows: pd.DataFrame, scheme: ClassScheme, language: Language) -> pd.DataFrame:
    """`rows` with their `gold_class`, and whether the lemma's `final` symbol is a vowel or a consonant."""
    last = endings(rows["lemma"], scheme.segmenter, 1)
    is_vowel = last.map({symbol: scheme.segmenter.is_vowel(symbol, language) for symbol in last.unique()})
    return rows.assign(gold_class=scheme.classify_rows(rows), final=np.where(is_vowel, "vowel", "consonant"))


def most_varied_cell(rows: pd.DataFrame, scheme: ClassScheme) -> str:
    """The cell in which most words have a class other than its commonest."""
    counts = pd.crosstab(rows["features"].to_numpy(), np.array(scheme.classify_rows(rows)))
    counts = counts.drop(columns=OTHER, errors="ignore")
    return str((counts.sum(axis=1) - counts.max(axis=1).fillna(0)).idxmax())


def class_shares(table: pd.DataFrame, by: list[str], scheme: ClassScheme) -> pd.DataFrame:
    """A row for each group and each class that occurs anywhere in `table`."""
    shares = pd.crosstab([table[name] for name in by], table["class"], normalize="index")
    shares = shares[[name for name in scheme.classes if name in shares]].rename_axis(columns="class")
    return shares.stack().rename("share").reset_index()
