"""What a word is a sequence of: characters, graphemes, what spaces separate, or the symbols of an inventory."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import regex

from morpholens.dataset_scripts.grids import clean, read_text, split_lines
from morpholens.dataset_scripts.mistakes import InputError
from morpholens.languages import get_language

KINDS = ("characters", "graphemes", "spaces")
# A run of tone letters or raised digits; or a grapheme cluster with what a tie bar joins to it, and its modifiers.
GRAPHEME = regex.compile(
    r"[˥-˩꜀-ꜟ⁰¹²³⁴-⁹]+|\s|\X(?:(?<=[\u0361\u035c])\X|(?=[\u02b0-\u02c7\u02d0\u02d1\u02de-\u02e4\u1d2c-\u1d61\u1d9b-\u1dbfⁿ])\X)*"
)
FIRST_PRIVATE, PRIVATE = 0xF0000, regex.compile("[\U000f0000-\U0010ffff]")
INNER_CAPITAL, MIN_INNER_CAPITALS = regex.compile(r"\p{Ll}\p{Lu}"), 0.02


@dataclass(frozen=True)
class Segmenter:
    """With `keeps_case`, S and s are different sounds, and nothing folds them. `vowels` are the user's, if any."""

    name: str = "characters"
    inventory: tuple[str, ...] = ()
    vowels: tuple[str, ...] = ()
    keeps_case: bool = False

    @classmethod
    def from_json(cls, name: str, notation: Mapping[str, Any] | None) -> "Segmenter":
        own = notation or {}
        if name not in (*KINDS, "inventory"):
            raise InputError(f"the segmenter {name!r} is unknown; upgrade morpholens")
        return cls(name, tuple(own.get("inventory", ())), tuple(own.get("vowels", ())), own.get("keeps_case", False))

    @property
    def notation(self) -> dict[str, Any]:
        """What a checkpoint records beside the name."""
        return {"inventory": list(self.inventory), "vowels": list(self.vowels), "keeps_case": self.keeps_case}

    def split(self, text: str) -> Sequence[str]:
        if self.name == "inventory":
            return [_composed(known or other) for known, other in self._listed.findall(_decomposed(text))]
        return text if self.name == "characters" else text.split() if self.name == "spaces" else GRAPHEME.findall(text)

    def join(self, symbols: Iterable[str]) -> str:
        return (" " if self.name == "spaces" else "").join(symbols)

    def fold(self, text: str) -> str:
        return text if self.keeps_case else text.lower()

    def problem(self, text: str) -> str | None:
        """Why `text` cannot be read, if it cannot."""
        if self.name != "characters" and PRIVATE.search(text):
            return "characters of Unicode's planes 15 and 16 need --segments characters"
        pairs = self._listed.findall(_decomposed(text)) if self.inventory else ()
        return next((f"{_composed(other)!r} is not in the inventory" for _, other in pairs if other), None)

    def is_vowel(self, symbol: str, language: str | None) -> bool:
        """Whatever marks it bears. By default, its first letter decides."""
        plain = regex.sub(r"[\p{M}\p{Lm}\p{Sk}\p{No}]", "", _decomposed(symbol))
        if self.vowels:
            return not {symbol, plain, self.fold(plain)}.isdisjoint(self.vowels)
        vowels = get_language(language).vowels
        return symbol.lower()[0] in vowels or (bool(plain) and plain.lower()[0] in vowels)

    @cached_property
    def _listed(self) -> regex.Pattern[str]:
        """The longest listed symbol, with any marks that are listed on their own; or else one that is not listed."""
        symbols = [_decomposed(symbol) for symbol in self.inventory]
        marks = [symbol for symbol in symbols if regex.fullmatch(r"\p{M}+", symbol)]
        return regex.compile(
            r"(\L<symbols>(?:\L<marks>)*(?!\p{M}))|(\X)", symbols=[*symbols, " "], marks=marks or ["\0"]
        )


def _decomposed(text: str) -> str:
    return unicodedata.normalize("NFD", text)


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def choose_segmenter(segments: str | Path, vowels: str | None, words: Sequence[str], encoding: str) -> Segmenter:
    """From the options `--segments` and `--vowels`. `words` show whether letter case tells sounds apart."""
    name = str(segments).lower() if str(segments).lower() in KINDS else "inventory"
    inventory = read_inventory(Path(segments).expanduser(), encoding) if name == "inventory" else ()
    sample = words[:: len(words) // 5000 + 1]
    inner_capitals = sum(bool(INNER_CAPITAL.search(word)) for word in sample) > MIN_INNER_CAPITALS * len(sample)
    listed = regex.split(r"[,\s]+", clean(vowels or "").strip(","))
    own = listed if len(listed) > 1 else GRAPHEME.findall(listed[0])
    return Segmenter(name, inventory, tuple(own), inner_capitals or name in ("spaces", "inventory"))


def read_inventory(path: Path, encoding: str) -> tuple[str, ...]:
    """Symbols between spaces, commas or line breaks; or the column `Grapheme` of an orthography profile."""
    if not path.is_file():
        raise InputError(f"--segments {path} is not one of {', '.join(KINDS)}, nor a file")
    lines = [line for line in split_lines(read_text(path, encoding)) if line.strip(" \t,;")]
    for index, line in enumerate(lines):
        for separator in "\t,;":
            names = [name.strip('" ').lower() for name in line.split(separator)]
            if column := next((name for name in ("grapheme", "symbol") if name in names), None):
                rows = (row.split(separator) for row in lines[index + 1 :])
                return _symbols(path, ("".join(row[names.index(column) :][:1]).strip('"') for row in rows))
    return _symbols(path, regex.split(r"[\s,;]+", "\n".join(lines)))


def _symbols(path: Path, entries: Iterable[str]) -> tuple[str, ...]:
    symbols = tuple(dict.fromkeys(filter(None, (clean(entry).replace("◌", "") for entry in entries))))
    if not symbols:
        raise InputError(f"{path}: holds no symbols")
    return symbols


def letter_of(symbol: str, index: int) -> str:
    """The one character that stands for a vocabulary's symbol in packed text."""
    return symbol if len(symbol) == 1 else chr(FIRST_PRIVATE + index)


class Packing:
    """Writes each symbol as one character, so that whatever works on strings works on symbols.

    A longer symbol gets a private code point: by its place in `known`, or else the next free one.
    With `hide_capitals`, so does a capital, which `str.lower` then leaves alone.
    """

    def __init__(self, segmenter: Segmenter, known: Sequence[str] = (), *, hide_capitals: bool = False) -> None:
        self.segmenter, self.hide_capitals = segmenter, hide_capitals and segmenter.keeps_case
        self.is_plain = segmenter.name == "characters" and not self.hide_capitals
        self.letters = {symbol: letter_of(symbol, index) for index, symbol in enumerate(known)}
        self.symbols = {letter: symbol for symbol, letter in self.letters.items()}

    def pack(self, text: str) -> str:
        if self.is_plain:
            return text
        return "".join([self.letters.get(symbol) or self._add(symbol) for symbol in self.segmenter.split(text)])

    def unpack(self, packed: str) -> str:
        return packed if self.is_plain else self.segmenter.join([self.symbols.get(c, c) for c in packed])

    def spell(self, text: str) -> str:
        """Any text that quotes packed words, with their symbols written out."""
        return text if self.is_plain else "".join([self.symbols.get(c, c) for c in text])

    def _add(self, symbol: str) -> str:
        hidden = self.hide_capitals and symbol != symbol.lower()
        letter = chr(FIRST_PRIVATE + len(self.letters)) if hidden else letter_of(symbol, len(self.letters))
        self.letters[symbol], self.symbols[letter] = letter, symbol
        return letter
