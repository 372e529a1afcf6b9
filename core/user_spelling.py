"""The way back from Unicode's composed form, in which all text is held, to the code points that the user wrote."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from morpholens.core.normal_forms import Convention
from morpholens.core.text import composed, trimmed

WORD_COLUMNS = ("lemma", "form", "prediction")
SEPARATOR = "\0"


@dataclass(frozen=True)
class UserSpelling:
    """Each of the `sources` is one file's words as written, joined. Nothing is made of them until it is needed."""

    sources: tuple[str, ...] = field(default=(), repr=False)

    @classmethod
    def of(cls, texts: Iterable[str]) -> UserSpelling:
        """From words as the user wrote them."""
        source = SEPARATOR.join(texts)
        return cls() if source.isascii() else cls((source,))

    def __or__(self, other: UserSpelling) -> UserSpelling:
        """What both show. Where they differ, `other` prevails."""
        return UserSpelling(self.sources + other.sources)

    @cached_property
    def is_composed(self) -> bool:
        """Whether every word was written in NFC."""
        return all(unicodedata.is_normalized("NFC", source) for source in self.sources)

    @cached_property
    def convention(self) -> Convention:
        convention = Convention()
        for source in self.sources:
            convention |= Convention.of(source.split(SEPARATOR))
        return convention

    def restore(self, text: str) -> str:
        """A word of the user's as it was written, and any other by their convention. `text` need not be in NFC."""
        word = composed(text)
        if self.is_composed and word == text:
            return text
        return self._words.get(word) or self.convention.spell(text)

    def restore_rows(self, rows: pd.DataFrame, columns: Iterable[str] = WORD_COLUMNS) -> pd.DataFrame:
        """`rows`, which are in NFC, with the text in these columns restored. Other values stay as they are."""
        if self.is_composed:
            return rows
        return rows.assign(**{name: self._restored(rows[name]) for name in columns if name in rows})

    def _restored(self, column: pd.Series) -> pd.Series:
        if not (column.dtype == object or pd.api.types.is_string_dtype(column)):
            return column
        return column.map(lambda value: self.restore(value) if isinstance(value, str) else value)

    @cached_property
    def _words(self) -> dict[str, str]:
        """Of a word that one file writes in several ways, the first."""
        words: dict[str, str] = {}
        for source in self.sources:
            texts = (trimmed(text) for text in reversed(source.split(SEPARATOR)) if not text.isascii())
            words.update((composed(text), text) for text in texts)
        return words
