"""Lets a model inflect words in a letter case, or with letters, that it never saw."""

import unicodedata
from collections.abc import Collection, Iterator

from morpholens.core.edits import counterparts
from morpholens.core.text import lower, strip_diacritics

UNKNOWN = "\0"


def _upper(letter: str) -> str:
    return letter.upper() if len(letter.upper()) == 1 else letter


def restore_case(lemma: str, form: str) -> str:
    """Write the lower-case `form` as `lemma` is written: Hund, HUND, E-Mail."""
    folded = lower(lemma)
    if folded == lemma or not form:
        return form
    capitals = [i for i, letter in enumerate(lemma) if letter != folded[i]]
    shouted = len(capitals) > 1 and all(_upper(letter) == letter for letter in lemma)
    letters = [_upper(letter) for letter in form] if shouted else list(form)
    if capitals[0] == 0:
        letters[0] = _upper(letters[0])
    if capitals != [0]:
        for i, (position, present) in enumerate(counterparts(folded, form)):
            if present and i and lemma[i] != folded[i]:
                letters[position] = lemma[i] if form[position] == folded[i] else _upper(form[position])
    if "İ" in lemma[:1] and form[0] == "i":
        letters[0] = "İ"
    return "".join(letters)


def stand_ins(lemma: str, symbols: Collection[str], vowels: str, copies: bool = False) -> dict[int, str]:
    """A `str.translate` table from each unseen letter to a known one: its plain form, or a common consonant.

    A model that `copies` can do without the consonant, and reads the letter as UNKNOWN.
    """
    spare = (s for s in symbols if s.isalpha() and s not in lemma and s.lower() not in vowels)

    def choices(letter: str) -> Iterator[str]:
        plain = strip_diacritics(letter)
        yield from (plain, letter.swapcase(), plain.swapcase())
        yield from [UNKNOWN] * copies
        yield from spare
        yield from symbols

    unseen = [letter for letter in dict.fromkeys(lemma) if letter not in symbols]
    return {ord(letter): next(s for s in choices(letter) if s in symbols or s == UNKNOWN) for letter in unseen}


def restore_letters(lemma: str, table: dict[int, str], form: str) -> str:
    """Put the lemma's unseen letters back where `form` has their stand-ins, or has dropped them."""
    letters = list(form)
    for letter, (position, present) in reversed(
        list(zip(lemma, counterparts(lemma.translate(table), form), strict=True))
    ):
        if ord(letter) in table:
            letters[position : position + present] = letter
    return unicodedata.normalize("NFC", "".join(letters).replace(UNKNOWN, "")).strip() or lemma
