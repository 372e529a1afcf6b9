"""The way back from Unicode's composed form, in which all text is held, to the code points that the user wrote."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import pandas as pd

from morpholens.core.text import clean

WORD_COLUMNS = ("lemma", "form", "prediction")


@dataclass(frozen=True)
class UserSpelling:
    words: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, texts: Iterable[str]) -> "UserSpelling":
        """From words as the user wrote them."""
        return cls({clean(text): text.strip() for text in texts if clean(text) != text.strip().lstrip("\ufeff")})

    def __or__(self, other: "UserSpelling") -> "UserSpelling":
        """What both show. Where they differ, `other` prevails."""
        return UserSpelling(self.words | other.words)

    def restore(self, text: str) -> str:
        return self.words.get(text, text)

    def restore_rows(self, rows: pd.DataFrame, columns: Iterable[str] = WORD_COLUMNS) -> pd.DataFrame:
        if not self.words:
            return rows
        return rows.assign(**{name: rows[name].map(self.restore) for name in columns if name in rows})
