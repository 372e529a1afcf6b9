"""Replaces a word's features, or one of its symbols, by those of a training row."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from morpholens.cards.report import Block, Figure, Table
from morpholens.cards.views import Presentable
from morpholens.core.edits import edit_rule
from morpholens.core.errors import InputError
from morpholens.core.features import part_of_speech
from morpholens.core.rows import QUESTION, by_seed, sample_rows
from morpholens.core.symbols import Segmenter
from morpholens.core.uncertainty import share_interval
from morpholens.probes.reliance.findings import what_it_relies_on
from morpholens.systems.materials import Materials
from morpholens.systems.notes import Notes
from morpholens.systems.protocol import Inflects

WORDS, ATTEMPTS, EVIDENCE_ROWS = 400, 20, 10_000
FEATURES = "the features"
POSITIONS: dict[str, Callable[[int], int]] = {  # From a word's length.
    "the first symbol": lambda length: 0,
    "a middle symbol": lambda length: length // 2,
    "the last symbol": lambda length: length - 1,
}
TITLE = "Inflections that follow a change of input"
CAPTION = (
    "One part of a validation word is replaced by another training word's. The bar is the share of words whose "
    "predicted affix or stem change is then another: the longer, the more the model relies on that part."
)
StemChange = tuple[Sequence[str], Sequence[str]]  # The symbols that go, and those that come.
Question = tuple[str, str]  # A lemma and its cell.


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Reliance(Presentable):
    """`rows` has, for each part that was `changed`, the share of words whose predicted affix changes with it."""

    id, title = "reliance", "What the choice rests on"
    notes: Notes

    def blocks(self) -> list[Block]:
        from morpholens.cards.figures import bars

        return [
            *filter(None, [self.notes.on_training_rows()]),
            Figure(bars(self.rows, "changed", "share"), TITLE, CAPTION),
            Table(self.rows, TITLE, folded=True),
        ]


class Donors:
    """The training rows from which a word gets another symbol or cell. They are of its part of speech."""

    def __init__(self, training: pd.DataFrame, segmenter: Segmenter) -> None:
        by_part = training[QUESTION].groupby(training["features"].map(part_of_speech))
        self.pools = {part: rows.values for part, rows in by_part}
        self.segmenter, self.random = segmenter, np.random.default_rng(0)

    def changed(self, lemma: str, cell: str, part: str) -> Question:
        """The same, if no donor differs in that part."""
        pool = self.pools.get(part_of_speech(cell))
        for other_lemma, other_cell in [] if pool is None else pool[self.random.integers(len(pool), size=ATTEMPTS)]:
            changed = (lemma, other_cell) if part == FEATURES else (self._spliced(lemma, other_lemma, part), cell)
            if changed != (lemma, cell) and changed[0] == changed[0].strip():
                return changed
        return lemma, cell

    def _spliced(self, lemma: str, donor: str, part: str) -> str:
        symbols, donor_symbols, position = (
            list(self.segmenter.split(lemma)),
            self.segmenter.split(donor),
            POSITIONS[part],
        )
        symbols[position(len(symbols))] = donor_symbols[position(len(donor_symbols))]
        return self.segmenter.join(symbols)


def reliance(system: Inflects, materials: Materials) -> Reliance:
    gold, segmenter = materials.held_out("validation"), materials.corpus.segmenter
    rows, training = sample_rows(gold.rows[QUESTION], WORDS), materials.corpus.split("train")
    donors, stem_changes = Donors(training, segmenter), _stem_changes(training, segmenter)
    before, records = _exponents(system, rows, segmenter, stem_changes), []
    for part in (FEATURES, *POSITIONS):
        changed = pd.DataFrame([donors.changed(lemma, cell, part) for lemma, cell in rows.values], columns=QUESTION)
        differs = (changed.to_numpy() != rows.to_numpy()).any(1)
        if differs.any():
            follows = (_exponents(system, changed, segmenter, stem_changes) != before)[differs]
            records.append((part, int(differs.sum()), follows.mean(), share_interval(rows["lemma"][differs], follows)))
    if not records:
        raise InputError("the training rows have no other symbol or cell to put in")
    table = pd.DataFrame(records, columns=["changed", "words", "share", "interval"])
    return Reliance(rows=table, notes=Notes.of(system, gold=gold), findings=(what_it_relies_on(system, table),))


def _stem_changes(training: pd.DataFrame, segmenter: Segmenter) -> set[StemChange]:
    """Those that recur in training, as in sing/sang and ring/rang. Any other inner edit is a failure to copy."""
    pairs = sample_rows(training, EVIDENCE_ROWS)[["lemma", "form"]].values.tolist()
    edits = [edit for lemma, form in pairs for edit in edit_rule(segmenter.split(lemma), segmenter.split(form))]
    counts = Counter((edit.deleted, edit.inserted) for edit in edits if edit.place == "inner")
    return {change for change, count in counts.items() if count > 1}


def _exponents(system: Inflects, rows: pd.DataFrame, segmenter: Segmenter, stem_changes: set[StemChange]) -> np.ndarray:
    """What each prediction [row, seed] inserts, at the word's edges or by a stem change."""

    def exponent(lemma: str, form: str) -> str:
        edits = edit_rule(segmenter.split(lemma), segmenter.split(form))
        counted = [edit for edit in edits if edit.place != "inner" or (edit.deleted, edit.inserted) in stem_changes]
        return " ".join(f"{edit.place}:{''.join(edit.inserted)}" for edit in counted)

    answered = system.predict(rows)
    return by_seed(
        answered, list(map(exponent, answered["lemma"].tolist(), answered["prediction"].tolist(), strict=True))
    )
