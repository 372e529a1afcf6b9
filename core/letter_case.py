"""Gives a form, which a model wrote in small letters, the capitals of its lemma."""

import regex

from morpholens.core.edits import counterparts
from morpholens.core.text import composed, decomposed, lower

# In capitals Greek has no accents, and a diaeresis takes over where one kept two vowels apart: τσάι, ΤΣΑΪ.
GREEK_ACCENT = regex.compile(r"(?<=\p{Greek}\p{M}*)[\u0300\u0301\u0313\u0314\u0342]")
GREEK_HIATUS = regex.compile("(?<=[ΑΕΟΥ]\u0301[ΙΥ])(?!\u0308)")


def is_in_capitals(word: str) -> bool:
    """Two capitals or more, and no small letter but ß, which long had no capital."""
    return word.replace("ß", "").isupper() and sum(map(str.isupper, word)) > 1


def restore_case(lemma: str, form: str, *, dotless_i: bool = False, is_acronym: bool = False) -> str:
    """Write the lower-case `form` as `lemma` is written: Hunde, HUNDE, E-Mails. An acronym's affixes stay small."""
    folded = lower(lemma, dotless_i)
    if folded == lemma or not form:
        return form
    if is_acronym and folded in form:
        return form.replace(folded, lemma, 1)
    capital_of = {"i": "İ"} if dotless_i or "İ" in lemma else {}
    if is_in_capitals(lemma):
        return _in_capitals(lemma, folded, form, capital_of)
    letters = list(form)
    if lemma[0] != folded[0]:
        letters[0] = capital_of.get(form[0], form[0].title())
    if lemma.startswith("IJ") and lemma[2:] == folded[2:]:  # Dutch IJ is one letter.
        return "IJ" + form[2:] if form.startswith("ij") else "".join(letters)
    if lemma[1:] != folded[1:]:
        for index, position in _places_of_capitals(lemma, folded, form):
            if index:
                letters[position] = lemma[index] if form[position] == folded[index] else form[position].upper()
    return composed("".join(letters))


def _in_capitals(lemma: str, folded: str, form: str, capital_of: dict[str, str]) -> str:
    sharp_s = next((letter for letter in lemma if letter in "ßẞ"), "SS")
    capital_of = capital_of | {"ß": sharp_s}
    letters = [capital_of.get(letter, letter.upper()) for letter in form]
    for index, position in _places_of_capitals(lemma, folded, form):
        if form[position] == folded[index]:
            letters[position] = lemma[index]
    capitals = decomposed("".join(letters))
    if not GREEK_ACCENT.search(decomposed(lemma)):
        capitals = GREEK_ACCENT.sub("", GREEK_HIATUS.sub("\u0308", capitals))
    return composed(capitals)


def _places_of_capitals(lemma: str, folded: str, form: str) -> list[tuple[int, int]]:
    """Where each capital stands in the lemma, and where its counterpart stands in the form, if it has one."""
    places = enumerate(counterparts(folded, form))
    return [(index, position) for index, (position, present) in places if present and lemma[index] != folded[index]]
