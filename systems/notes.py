"""What a reader of any analysis should know of how a system's answers came about."""

from dataclasses import dataclass

import pandas as pd

from morpholens.cards.text import joined
from morpholens.core.rows import questions
from morpholens.systems.materials import GoldRows
from morpholens.systems.protocol import Described, System, is_pretrained

PRETRAINED = "may have seen the real words in pretraining, so nonce words are the test of what it generalises."


@dataclass(frozen=True, kw_only=True)
class Notes:
    """`trained_on` counts the system's training rows among those asked for, or is None if it cannot tell.

    `left_out` of them do not count in the figures.
    """

    data: str | None = None
    split: str | None = None
    trained_on: int | None
    left_out: int = 0
    rows_with_unseen_tags: int | None = None
    rows_with_unseen_letters: int | None = None
    holds_training_words: bool | None = None
    is_pretrained: bool | None = None

    @classmethod
    def of(cls, system: System, rows: pd.DataFrame | None = None, gold: GoldRows | None = None) -> Notes:
        """`rows` are the words that it answered, and `gold` the real words that the figures rest on, if any."""
        described = system if isinstance(system, Described) else None
        unseen = described.count_unseen(*questions(rows)) if described and rows is not None else {}
        return cls(
            data=gold.data if gold else None,
            split=gold.split if gold else None,
            trained_on=gold.trained_on if gold and (described or not is_pretrained(system)) else None,
            is_pretrained=is_pretrained(system) or None,
            left_out=gold.left_out if gold else 0,
            rows_with_unseen_tags=unseen.get("rows_with_unseen_tags"),
            rows_with_unseen_letters=unseen.get("rows_with_unseen_letters"),
            holds_training_words=getattr(described.description if described else system, "holds_training_words", None),
        )

    def __str__(self) -> str:
        tags, letters = self.rows_with_unseen_tags, self.rows_with_unseen_letters
        return joined(
            self.on_training_rows(),
            f"The model {PRETRAINED}" if self.is_pretrained and self.split else "",
            "The model holds its training words, and consults them." if self.holds_training_words else "",
            f"Rows with a tag unseen in training, predicted from their other tags: {tags:,}." if tags else "",
            f"Rows with a letter unseen in training, carried into the form: {letters:,}." if letters else "",
        )

    def on_training_rows(self) -> str:
        if self.left_out:
            return f"Left out, since they are training rows: {self.left_out:,} of the {self.split} rows."
        if self.trained_on:
            return f"Training rows, which say nothing of new words: {self.trained_on:,} of these rows."
        return ""
