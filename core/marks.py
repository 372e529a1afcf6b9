"""What people and programs write where there is no form."""

import re

import numpy as np
import pandas as pd
from rapidfuzz.distance import Indel

from morpholens.core.text import lower

MISSING = "<NA>"  # Stands for a bare NA in a file that quotes its text.
SPREADSHEET_ERROR = re.compile(
    r"#(NAME\?|(REF|VALUE|DIV/0|NUM|NULL|SPILL|CALC|FIELD|ERROR|BLOCKED|UNKNOWN|WERT|BEZUG|ZAHL|ЗНАЧ|ССЫЛКА)!"
    r"|NOM\?|ИМЯ\?|¿NOMBRE\?|¡(REF|VALOR)!)|Err:5[0-9][0-9]"
)
SIGNS = r"[-‐‑‒–—―−－?？*/\\….·_∅⌀×✗✘ ]+"
ABBREVIATIONS = r"(?i:#?n/a|n\.a\.|#NA|#NV|#Н/Д|#[A-Z]+#|no form)|\\N"
BRACKETED = rf"[(\[<]({SIGNS}|(?i:n/?a|nan|null|none|no form|missing|defective|unattested|unknown))[)\]>]"
NO_FORM = re.compile("|".join([SIGNS, ABBREVIATIONS, BRACKETED, SPREADSHEET_ERROR.pattern]))
# Programs write these for a missing value, but each is also a word somewhere.
MISSING_OR_WORD = ("NA", "NaN", "nan", "NAN", "NULL", "null", "None", "Ø", "ø", "0")
RELATED, NEARLY_THE_SAME = 0.6, 0.8


def lacks_form(lemmas: pd.Series, forms: pd.Series, *, words_are_words: bool = False) -> np.ndarray:
    """Whether each form is a mark for "no form". `words_are_words` says that the source has no bare NA or the like."""
    is_mark = forms.str.fullmatch(f"(?:{NO_FORM.pattern})") & (forms != lemmas)  # A dash may be a lemma's own form.
    marks = is_mark.to_numpy(dtype=bool, copy=True)
    if not words_are_words:
        for word in forms[forms.isin(MISSING_OR_WORD)].unique():
            places = (forms == word).to_numpy()
            marks[places] = _is_missing_value(word, lemmas[places].tolist())
    return marks


def _is_missing_value(word: str, lemmas: list[str]) -> list[bool]:
    """`nan` is a form of a lemma that resembles it. Once it stands for a missing value, the likeness must be close."""
    likeness = [
        1.0 if lower(lemma) == lower(word) or lemma in MISSING_OR_WORD else Indel.normalized_similarity(lemma, word)
        for lemma in lemmas
    ]
    needed = RELATED if min(likeness) >= RELATED else NEARLY_THE_SAME
    return [value < needed for value in likeness]
