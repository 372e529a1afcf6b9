"""Consonantal roots, which stay while the vowels of a word change."""

from collections.abc import Sequence
from functools import lru_cache

import regex
from rapidfuzz.distance import LCSseq

from morpholens.core.language import COMMON_VOWELS, Language
from morpholens.core.symbols import Segmenter

ANY_LANGUAGE = Language(vowels=COMMON_VOWELS + "اآٱىة")  # Arabic letters that are never part of a root.
LONG_VOWEL_MARK = regex.compile(r"(?<=\u0650\u0651?)ي(?!\p{M})|(?<=\u064f\u0651?)و(?!\p{M})")
HAMZAS = str.maketrans("أإؤئ", "ءءءء")


@lru_cache(maxsize=1 << 12)
def is_consonant(symbol: str, segmenter: Segmenter) -> bool:
    """Vowel points are no letters."""
    return bool(regex.match(r"\p{L}", symbol)) and symbol != "ː" and not segmenter.is_vowel(symbol, ANY_LANGUAGE)


def consonants_of(symbols: Sequence[str], segmenter: Segmenter) -> list[str]:
    return [symbol for symbol in symbols if is_consonant(symbol, segmenter)]


def root_of(symbols: Sequence[str], segmenter: Segmenter) -> list[str]:
    """A word's consonants, with hamza as one whatever it sits on, and without a y or w that only marks a long vowel."""
    word = LONG_VOWEL_MARK.sub("", "".join(symbols)) if segmenter.name == "characters" else symbols
    return [symbol.translate(HAMZAS) for symbol in consonants_of(word, segmenter)]


def is_abjad(word: str) -> bool:
    """Whether it has the vowel points of Arabic or Hebrew. Persian and Urdu are written without."""
    return bool(regex.search("[\u064b-\u0652\u05b0-\u05bb]", word))


def keeps_root(lemma: Sequence[str], consonants: Sequence[str]) -> bool:
    """Whether the lemma has these in order, but for one: a weak consonant may show in only one of the two words."""
    return LCSseq.similarity(list(lemma), list(consonants)) >= max(2, len(consonants) - 1)


def is_same_root(lemma: Sequence[str], stem: Sequence[str]) -> bool:
    """Of two words' consonants. A weak one may come or go at the end."""
    shorter, longer = sorted((list(lemma), list(stem)), key=len)
    return shorter == longer or (len(shorter) > 1 and shorter == longer[:-1])
