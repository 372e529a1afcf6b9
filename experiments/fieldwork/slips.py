"""What looks like a slip in a table: a look-alike character, a lemma that its forms contradict, an unlikely form."""

import unicodedata
from collections.abc import Iterator

import numpy as np
import pandas as pd
from rapidfuzz.distance import OSA

from morpholens.core.text import decomposed
from morpholens.core.variants import is_attested
from morpholens.dataset_scripts.review import CHARACTER, FORM, LEMMA_SLIP
from morpholens.experiments.fieldwork.analogy import LEMMA, Analogies
from morpholens.experiments.fieldwork.look_alikes import LookAlikes
from morpholens.experiments.fieldwork.table import PLACE, FieldTable

COLUMNS = [*PLACE, "form", "probability", "prediction", "kind", "why"]
MOST_FORMS = 20
LARGEST_SLIP = 2  # In symbols.
FEWEST_WITNESSES = 2


def suspects_in(table: FieldTable, analogies: Analogies, judged: pd.DataFrame) -> pd.DataFrame:
    """Each word once, but none that the user has confirmed. `prediction` is the proposed correction."""
    confirmed = set(map(tuple, table.review.loc[table.review["confirmed"], ["lemma", "column", "form"]].to_numpy()))

    def unconfirmed(rows: pd.DataFrame) -> pd.DataFrame:
        return rows.loc[[tuple(row) not in confirmed for row in rows[["lemma", "column", "form"]].to_numpy()]]

    in_spelling = unconfirmed(pd.DataFrame([*_odd_characters(table), *_odd_lemmas(table, analogies)], columns=COLUMNS))
    misled = in_spelling.loc[
        in_spelling["column"] == "lemma", "line"
    ]  # The models derived these lines' forms from a slip.
    forms = unconfirmed(_unlikely_forms(judged[~judged["line"].isin(misled)]))
    suspects = pd.concat([in_spelling, forms], ignore_index=True).drop_duplicates(["line", "column"])
    suspects = suspects[(suspects["kind"] == FORM).cumsum() <= MOST_FORMS]
    return suspects.astype({"line": int, "probability": float}).reset_index(drop=True)


def _lemmas(table: FieldTable) -> pd.DataFrame:
    rows = pd.concat([table.recorded, table.blanks]).drop_duplicates("line").sort_values("line")
    return rows.assign(column="lemma", form=rows["lemma"])[[*PLACE, "form"]]


def _odd_characters(table: FieldTable) -> Iterator[tuple]:
    words = pd.concat([_lemmas(table), table.recorded[[*PLACE, "form"]]]).sort_values("line", kind="stable")
    look_alikes = LookAlikes(words["form"].tolist())
    for *place, word in words.to_numpy():
        if (corrected := look_alikes.corrected(word)) != word:
            spellings = map(decomposed, (word, corrected))
            odd, usual = next(pair for pair in zip(*spellings, strict=False) if pair[0] != pair[1])
            yield *place, word, np.nan, corrected, CHARACTER, f"It has {_named(odd)} for {_named(usual)}."


def _named(character: str) -> str:
    return f"{unicodedata.name(character).lower()} (U+{ord(character):04X})"


def _odd_lemmas(table: FieldTable, analogies: Analogies) -> Iterator[tuple]:
    """Those that none of their forms leads back to, while most lead to one and the same similar word."""
    for line, lemma, column, _ in _lemmas(table).to_numpy():
        lexeme = analogies.lexeme_in[line]
        written, *forms = analogies.paradigms[lexeme].values()
        if len(set(forms)) < FEWEST_WITNESSES or any(analogies.support(lexeme, LEMMA, written)):
            continue
        guess = analogies.guess(lexeme, LEMMA).form
        witnesses = {parallel.source for parallel in analogies.support(lexeme, LEMMA, guess)}
        is_agreed = len(witnesses) >= max(FEWEST_WITNESSES, len(forms) / 2)
        if is_agreed and written not in forms and OSA.distance(written, guess) <= LARGEST_SLIP:
            corrected = analogies.packing.unpack(guess)
            why = f"By analogy, {len(witnesses)} of its {len(forms)} forms lead back to {corrected}, and none to this."
            yield line, lemma, column, lemma, np.nan, corrected, LEMMA_SLIP, why


def _unlikely_forms(judged: pd.DataFrame) -> pd.DataFrame:
    """Those to which a model that did not see them prefers another, by the ratio of their probabilities."""
    wrong = judged[~is_attested(judged, "prediction")]
    wrong = wrong.iloc[np.argsort(wrong["probability"] / wrong["prediction_probability"], kind="stable")]
    return wrong.assign(kind=FORM, why="A model that did not see it expects another form.")[COLUMNS]
