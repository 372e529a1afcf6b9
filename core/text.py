"""The plain operations on text that every other module relies on."""

import sys
import unicodedata
from bisect import bisect_left
from functools import lru_cache


def clean(text: str) -> str:
    """Text as it is held inside: trimmed, and in Unicode's composed form."""
    return unicodedata.normalize("NFC", text.strip().lstrip("\ufeff"))


def lower(word: str) -> str:
    """Lower case of the same length, so that positions still match."""
    lowered = word.lower()
    return lowered if len(lowered) == len(word) else "".join(letter.lower()[0] for letter in word)


def strip_diacritics(word: str) -> str:
    return word if word.isascii() else "".join(map(_plain_letter, word))


@lru_cache(maxsize=1 << 12)
def _plain_letter(letter: str) -> str:
    parts = unicodedata.normalize("NFD", letter)
    return unicodedata.normalize("NFC", "".join(part for part in parts if not unicodedata.combining(part)))


def ending_span(words: list[str], backwards: str) -> tuple[int, int]:
    """Where the words with this ending lie, among words that are spelt backwards and sorted."""
    return bisect_left(words, backwards), bisect_left(words, backwards + chr(sys.maxunicode))
