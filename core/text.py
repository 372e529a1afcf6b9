"""The plain operations on text that every other module relies on."""

import sys
import unicodedata
from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache

DOTLESS_I_LANGUAGES = ("tr", "tur", "az", "aze", "azj")  # As in Unicode's SpecialCasing.txt.
COMMON_LETTERS = 22  # So many of an alphabet's commonest letters are surely native to it.


def clean(text: str) -> str:
    """Text as it is held inside: trimmed, and in Unicode's composed form."""
    return composed(trimmed(text))


def trimmed(text: str) -> str:
    return text.strip().lstrip("\ufeff")


def lower(word: str, dotless_i: bool = False) -> str:
    """Lower case of the same length, so that positions still match. With `dotless_i`, I is the capital of ı."""
    if dotless_i:
        word = word.replace("I", "ı")
    return word.replace("İ", "i").lower()  # İ is the one letter that `str.lower` turns into two.


def has_dotless_i(letters: Sequence[str], language_code: str | None = None) -> bool:
    """Whether an alphabet, commonest letter first, pairs I with ı. A few Turkish names do not make it so."""
    return language_code in DOTLESS_I_LANGUAGES or not {"ı", "İ"}.isdisjoint(letters[:COMMON_LETTERS])


def decomposed(text: str) -> str:
    return unicodedata.normalize("NFD", text)


def composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def strip_diacritics(word: str) -> str:
    return word if word.isascii() else "".join(map(_plain_letter, word))


@lru_cache(maxsize=1 << 12)
def _plain_letter(letter: str) -> str:
    return composed("".join(part for part in decomposed(letter) if not unicodedata.combining(part)))


def ending_span(words: list[str], backwards: str) -> tuple[int, int]:
    """Where the words with this ending lie, among words that are spelt backwards and sorted."""
    return bisect_left(words, backwards), bisect_left(words, backwards + chr(sys.maxunicode))
