"""What a word is a sequence of: characters, graphemes, what spaces separate, or the symbols of an inventory."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import regex

from morpholens.core.errors import InputError
from morpholens.core.language import Language
from morpholens.core.text import composed, decomposed, has_dotless_i, lower

KINDS = ("characters", "graphemes", "spaces")
# A run of tone letters or raised digits; or a grapheme cluster with what a tie bar joins to it, and its modifiers.
GRAPHEME = regex.compile(
    r"[˥-˩꜀-ꜟ⁰¹²³⁴-⁹]+|\s|\X(?:(?<=[\u0361\u035c])\X|(?=[\u02b0-\u02c7\u02d0\u02d1\u02de-\u02e4\u1d2c-\u1d61\u1d9b-\u1dbfⁿ])\X)*"
)
FIRST_PRIVATE = 0xF0000
SAMPLED_WORDS = 5000
PRIVATE = regex.compile("[\U000f0000-\U0010ffff]")
HANGUL, JAMO = regex.compile("[가-힣]+"), regex.compile("[\u1100-\u11ff]+")  # Korean syllables, and their letters.


@dataclass(frozen=True)
class Segmenter:
    """With `keeps_case`, S and s are different sounds, and nothing folds them. `vowels` are the user's, if any.

    With `dotless_i`, I is the capital of ı, as in Turkish.
    """

    name: str = "characters"
    inventory: tuple[str, ...] = ()
    vowels: tuple[str, ...] = ()
    keeps_case: bool = False
    dotless_i: bool = False

    @classmethod
    def from_json(cls, name: str, notation: Mapping[str, Any] | None) -> Segmenter:
        saved = notation or {}
        if name not in (*KINDS, "inventory"):
            raise InputError(f"the segmenter {name!r} is unknown; upgrade morpholens")
        return cls(
            name,
            inventory=tuple(saved.get("inventory", ())),
            vowels=tuple(saved.get("vowels", ())),
            keeps_case=saved.get("keeps_case", False),
            dotless_i=saved.get("dotless_i", False),
        )

    def with_case_of(self, words: Sequence[str], language_code: str | None = None) -> Segmenter:
        """With the pairs of capital and small letters that these words, or their language, call for."""
        counts = Counter("".join(words[:: len(words) // SAMPLED_WORDS + 1]))
        letters = [letter for letter, _ in counts.most_common() if letter.isalpha()]
        return replace(self, dotless_i=self.dotless_i or has_dotless_i(letters, language_code))

    @property
    def notation(self) -> dict[str, Any]:
        """What a checkpoint records beside the name."""
        notation = {"inventory": list(self.inventory), "vowels": list(self.vowels), "keeps_case": self.keeps_case}
        return notation | {"dotless_i": True} if self.dotless_i else notation

    @property
    def fingerprint(self) -> dict[str, Any]:
        """What a run resumes by. `dotless_i` follows from the words and the language, which it checks anyway."""
        return {"name": self.name} | replace(self, dotless_i=False).notation

    def split(self, text: str) -> Sequence[str]:
        """The symbols, as a sequence that can be hashed, sliced and aligned."""
        if self.name == "characters":
            return text
        if self.name == "inventory":
            return tuple(composed(known or other) for known, other in self._listed.findall(decomposed(text)))
        return tuple(text.split() if self.name == "spaces" else GRAPHEME.findall(text))

    def join(self, symbols: Iterable[str]) -> str:
        return (" " if self.name == "spaces" else "").join(symbols)

    def fold(self, text: str) -> str:
        """Without letter case, unless that tells sounds apart. Whatever compares words goes through this."""
        return text if self.keeps_case else lower(text, self.dotless_i)

    def folded_symbols(self, text: str) -> Sequence[str]:
        return self.split(self.fold(text))

    def problem(self, text: str) -> str | None:
        """Why `text` cannot be read, if it cannot."""
        if self.name != "characters" and PRIVATE.search(text):
            return "characters of Unicode's planes 15 and 16 need --segments characters"
        pairs = self._listed.findall(decomposed(text)) if self.inventory else ()
        return next((f"{composed(other)!r} is not in the inventory" for _, other in pairs if other), None)

    def is_vowel(self, symbol: str, language: Language) -> bool:
        """Whatever marks it bears. By default, its first letter decides."""
        plain = regex.sub(r"[\p{M}\p{Lm}\p{Sk}\p{No}]", "", decomposed(symbol))
        if self.vowels:
            return not {symbol, plain, self.fold(plain)}.isdisjoint(self.vowels)
        vowels = language.vowels
        return symbol.lower()[0] in vowels or (bool(plain) and plain.lower()[0] in vowels)

    @cached_property
    def _listed(self) -> regex.Pattern[str]:
        """The longest listed symbol, with any marks that are listed on their own; or else one that is not listed."""
        symbols = [decomposed(symbol) for symbol in self.inventory]
        marks = [symbol for symbol in symbols if regex.fullmatch(r"\p{M}+", symbol)]
        return regex.compile(
            r"(\L<symbols>(?:\L<marks>)*(?!\p{M}))|(\X)", symbols=[*symbols, " "], marks=marks or ["\0"]
        )


def as_jamo(text: str) -> str:
    return HANGUL.sub(lambda syllables: decomposed(syllables[0]), text)


def as_syllables(text: str) -> str:
    return JAMO.sub(lambda letters: composed(letters[0]), text)


def letter_of(symbol: str, index: int) -> str:
    """The one character that stands for a vocabulary's symbol in packed text."""
    return symbol if len(symbol) == 1 else chr(FIRST_PRIVATE + index)


class Packing:
    """Writes each symbol as one character, so that whatever works on strings works on symbols.

    A longer symbol gets a private code point: by its place in `known`, or else the next free one.
    With `jamo`, a Hangul syllable is written as its letters, since an ending may begin inside it.
    """

    def __init__(self, segmenter: Segmenter, known: Sequence[str] = (), jamo: bool = False) -> None:
        self.jamo = jamo
        self.segmenter = segmenter
        self.is_plain = segmenter.name == "characters"
        self.letters = {symbol: letter_of(symbol, index) for index, symbol in enumerate(known)}
        self.symbols = {letter: symbol for symbol, letter in self.letters.items()}

    def pack(self, text: str) -> str:
        if self.is_plain:
            return as_jamo(text) if self.jamo else text
        return "".join([self.letters.get(symbol) or self._add(symbol) for symbol in self.segmenter.split(text)])

    def unpack(self, packed: str) -> str:
        if self.is_plain:
            return as_syllables(packed) if self.jamo else packed
        return self.segmenter.join([self.symbols.get(c, c) for c in packed])

    def spell(self, text: str) -> str:
        """Any text that quotes packed words, with their symbols written out."""
        return text if self.is_plain else "".join([self.symbols.get(c, c) for c in text])

    def _add(self, symbol: str) -> str:
        letter = letter_of(symbol, len(self.letters))
        self.letters[symbol] = letter
        self.symbols[letter] = symbol
        return letter
