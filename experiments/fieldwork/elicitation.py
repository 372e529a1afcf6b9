"""`elicit`: chooses the blanks of a table whose answers would teach most."""

import heapq
from dataclasses import dataclass

import numpy as np

from morpholens.cards.report import Block, Table
from morpholens.cards.views import Presentable
from morpholens.core.errors import InputError
from morpholens.experiments.fieldwork.analogy import UNSEEN_WEIGHT, VOTERS, Analogies, neighbours
from morpholens.experiments.fieldwork.table import FieldTable

# How far an answer is taken to remove doubt about its lexeme's other cells, and about its cell in like lexemes.
WITHIN_LEXEME, ACROSS_LEXEMES = 0.6, 0.6
CAUTION = 3  # Analogy doubts much that `fill` gets right, so its doubts are raised to this power.


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Elicitation(Presentable):
    """`rows` has the questions, the most useful first. `blanks` counts all that could have been asked."""

    id, title = "elicit", "Questions for a speaker"
    blanks: int

    def summary(self) -> list[str | Table]:
        if not self.blanks:
            return ["The table has no blanks."]
        heading = f"Blanks to ask for ({len(self.rows):,} of {self.blanks:,}), the most useful first:"
        return [Table(self.rows.drop(columns=["features", "answer"]), heading)]

    def blocks(self) -> list[Block]:
        return [Table(self.rows)]


def elicit_from(table: FieldTable, count: int) -> Elicitation:
    if count < 1:
        raise InputError("--count must be 1 or more")
    analogies = Analogies(table)
    places = analogies.places(table.blanks)
    guesses = [analogies.guess(*place) for place in places]
    chosen = _Doubts(analogies, places, [(1 - guess.probability) ** CAUTION for guess in guesses]).choose(count)
    asked = table.blanks.iloc[chosen]
    by_analogy = [analogies.packing.unpack(guesses[blank].form) for blank in chosen]
    rows = asked[["line", "lemma", "column", "features"]].assign(
        prediction=asked["form"].where(asked["form"] != "", by_analogy), answer=""
    )
    beside = table.beside.drop(columns=list(rows), errors="ignore")
    rows = rows.join(beside, on="line")[["line", "lemma", *beside, "column", "features", "prediction", "answer"]]
    return Elicitation(rows=rows.reset_index(drop=True), blanks=len(places), spelling=table.corpus.spelling)


class _Doubts:
    """For each blank, the chance that its guess is wrong, as it would be once the chosen questions are answered."""

    def __init__(self, analogies: Analogies, places: list[tuple[int, int]], doubts: list[float]) -> None:
        self.analogies = analogies
        self.doubts = np.array(doubts)
        self.lexemes, self.cells = np.array(places, int).reshape(-1, 2).T
        self.blank_at = np.full(analogies.patterns.shape, -1)
        self.blank_at[self.lexemes, self.cells] = np.arange(len(places))
        self.evidence = np.array([analogies.models(*place)[1][:VOTERS].sum() + UNSEEN_WEIGHT for place in places])
        self.blank_in = [np.flatnonzero(blanks >= 0) for blanks in self.blank_at.T]

    def choose(self, count: int) -> list[int]:
        """One by one, each the blank whose answer removes most of the doubt that the earlier ones leave."""
        chosen: list[int] = []
        gains = [(-self._gain(blank), blank) for blank in range(len(self.doubts))]
        heapq.heapify(gains)
        while gains and len(chosen) < count:
            _, blank = heapq.heappop(gains)
            gain = self._gain(blank)
            if gains and gain < -gains[0][0]:  # Gains only fall, so no other need be weighed anew.
                heapq.heappush(gains, (-gain, blank))
                continue
            chosen.append(blank)
            others, shares = self._reach(blank)
            self.doubts[others] *= 1 - shares
            self.doubts[blank] = 0
        return chosen

    def _gain(self, blank: int) -> float:
        """An answer teaches something only if the guess was wrong."""
        others, shares = self._reach(blank)
        return self.doubts[blank] * (1 + self.doubts[others] @ shares)

    def _reach(self, blank: int) -> tuple[np.ndarray, np.ndarray]:
        """The other blanks that an answer bears on, and the share of their doubt that it would remove."""
        lexeme, cell = self.lexemes[blank], self.cells[blank]
        cells = np.flatnonzero(self.blank_at[lexeme] >= 0)
        lexemes = neighbours(self.blank_in[cell], lexeme)
        in_lexeme, in_cell = self.blank_at[lexeme, cells], self.blank_at[lexemes, cell]
        likeness = self.analogies.likeness(lexeme, lexemes, cell)
        shares = [
            WITHIN_LEXEME * self.analogies.predictiveness[cell, cells],
            ACROSS_LEXEMES * likeness / (likeness + self.evidence[in_cell]),
        ]
        return np.concatenate([in_lexeme, in_cell]), np.concatenate(shares)
