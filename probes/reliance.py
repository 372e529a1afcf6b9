"""What a model's choice of inflection rests on: one part of the input is changed, and the affix is watched."""

import numpy as np
import pandas as pd

from morpholens.core.edits import edit_rule
from morpholens.core.features import part_of_speech
from morpholens.core.models.inflector import Inflector
from morpholens.core.rows import ROW
from morpholens.core.symbols import Packing, Segmenter
from morpholens.core.uncertainty import share_interval

WORDS, ATTEMPTS = 400, 20
PLACES = {
    "the first symbol": lambda size: 0,
    "a middle symbol": lambda size: size // 2,
    "the last symbol": lambda size: size - 1,
}


def reliance(inflector: Inflector, rows: pd.DataFrame, training: pd.DataFrame, segmenter: Segmenter) -> pd.DataFrame:
    """For each kind of change, the share of words whose predicted edits at the word's edges change with it.

    The new symbol or cell is another training row's, of the same part of speech.
    """
    rows, packing = rows[ROW].sample(min(len(rows), WORDS), random_state=0), Packing(segmenter)
    donors = {part: own.values for part, own in training[ROW[:2]].groupby(training["features"].map(part_of_speech))}
    random, records = np.random.default_rng(0), []

    def changed(lemma: str, cell: str, place: str) -> tuple[str, str]:
        pool, word = donors.get(part_of_speech(cell), ()), packing.pack(lemma)
        for other, other_cell in (pool[i] for i in random.integers(len(pool) or 1, size=ATTEMPTS * bool(len(pool)))):
            if place not in PLACES:
                new = lemma, other_cell
            else:
                at, symbol = PLACES[place](len(word)), (donor := packing.pack(other))[PLACES[place](len(donor))]
                new = packing.unpack(word[:at] + symbol + word[at + 1 :]), cell
            if new != (lemma, cell) and new[0] == new[0].strip():
                return new
        return lemma, cell

    def affixes(inputs: list[tuple[str, str]]) -> np.ndarray:
        lemmas, cells = map(list, zip(*inputs, strict=True))
        by_seed = inflector.inflect_by_seed(lemmas, cells).values()
        return np.array(
            [[_affix(packing.pack(a), packing.pack(b)) for a, b in zip(lemmas, own, strict=True)] for own in by_seed]
        ).T

    plain = list(zip(rows["lemma"].tolist(), rows["features"].tolist(), strict=True))
    before = affixes(plain)
    for place in ("the features", *PLACES):
        inputs = [changed(*row, place) for row in plain]
        if (differs := np.array([a != b for a, b in zip(inputs, plain, strict=True)])).any():
            moved = (affixes(inputs) != before)[differs]
            records.append(
                (place, int(differs.sum()), moved.mean(), list(share_interval(rows["lemma"][differs], moved)))
            )
    return pd.DataFrame(records, columns=["changed", "words", "share", "interval"])


def _affix(lemma: str, form: str) -> str:
    return " ".join(f"{edit.place}:{edit.inserted}" for edit in edit_rule(lemma, form) if edit.place != "inner")
