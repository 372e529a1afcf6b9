"""Lets a model inflect words with letters that it never saw."""

from collections.abc import Collection, Iterator

from morpholens.core.edits import counterparts
from morpholens.core.text import composed, has_dotless_i, strip_diacritics

UNKNOWN = "\0"


def stand_ins(lemma: str, symbols: Collection[str], vowels: str, copies: bool = False) -> dict[int, str]:
    """A `str.translate` table from each unseen letter to a known one: its plain form, or a common consonant.

    A model that `copies` can do without the consonant, and reads the letter as UNKNOWN.
    """
    spare = (s for s in symbols if s.isalpha() and s not in lemma and s.lower() not in vowels)
    swapped = dict(zip("Iıİi", "ıIiİ", strict=True)) if has_dotless_i(list(symbols)) else {}

    def choices(letter: str) -> Iterator[str]:
        plain = strip_diacritics(letter)
        if letter in swapped:
            yield swapped[letter]
        yield from (plain, letter.swapcase(), plain.swapcase())
        yield from [UNKNOWN] * copies
        yield from spare
        yield from symbols

    unseen = [letter for letter in dict.fromkeys(lemma) if letter not in symbols]
    return {ord(letter): next(s for s in choices(letter) if s in symbols or s == UNKNOWN) for letter in unseen}


def restore_letters(lemma: str, table: dict[int, str], form: str) -> str:
    """Put the lemma's unseen letters back where `form` has their stand-ins, or has dropped them."""
    letters = list(form)
    places = counterparts(lemma.translate(table), form)
    for letter, (position, present) in zip(reversed(lemma), reversed(places), strict=True):
        if ord(letter) in table:
            letters[position : position + present] = letter
    return composed("".join(letters).replace(UNKNOWN, "")).strip() or lemma
