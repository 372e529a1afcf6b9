"""Other spellings of one word: with stress marks or vowel points, е for ё, another apostrophe, a ligature.

A model reads a word in its own spelling: letter by letter through its `Alphabet`, and as a whole through its
`StoredWords`. `as_typed` brings the answer back into the user's.
"""

import unicodedata
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property

import regex

from morpholens.core.edits import counterparts, edit_rule
from morpholens.core.language import LATIN_AND_IPA_VOWELS
from morpholens.core.text import COMMON_LETTERS, composed, decomposed

# Characters that writers use for one another. The first of each group stands for it.
INTERCHANGEABLE = (
    "'’ʼ‘ʻ`´′ʹ＇ꞌ׳",
    "-\u2010\u2011\u2012\u2013\u2212\u05be",  # Hyphens, short dashes, the minus and the maqaf.
    " \u00a0\u2007\u2009\u202f",
    "șş",
    "țţ",
    "ȘŞ",
    "ȚŢ",
    "\u064a\u06cc",  # Arabic and Persian yeh.
    "\u0643\u06a9",  # Arabic and Persian kaf.
)
GROUP_OF = {character: group for group in INTERCHANGEABLE for character in group}
COMMAS_AND_CEDILLAS = ("șțȘȚ", "şţŞŢ")  # Romanian is written with one row or the other.
PLAIN_LETTERS = {"ё": "е", "Ё": "Е", "œ": "oe", "Œ": "Oe"}
# Ligatures, digraphs, and the positional and wide shapes of letters, which Unicode can take apart.
LIGATURE = regex.compile("[Ĳĳ\u01c4-\u01cc\u01f1-\u01f3\u0587\ufb00-\ufdff\ufe70-\ufefc\uff01-\uff5e]")
# Soft hyphens, zero-width characters, marks of direction, and the tatweel.
FILLER = regex.compile("[\u00ad\u034f\u061c\u0640\u200b-\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")

# These patterns apply to decomposed text. An acute on г, к, с or з makes another consonant.
STRESS = r"(?<=(?![гксзГКСЗ])[\p{Cyrillic}\p{Greek}]\p{M}*)[\u0300\u0301\u030f\u0311\u0342]"
VOWEL_POINT = r"[\u064b-\u0652\u0670\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u0730-\u074a]"
LATIN_ACCENT = rf"(?<=(?i:[{LATIN_AND_IPA_VOWELS}])\p{{M}}*)[\u0300\u0301]"  # It may mark stress, length or tone.
STRESS_MARK = regex.compile(STRESS)
MOVING_MARK = regex.compile(f"{STRESS}|{VOWEL_POINT}")  # Where it stands in a lemma, it need not stand in a form.
OPTIONAL_MARK = regex.compile(f"{STRESS}|{VOWEL_POINT}|[ˈˌ]")
MARK_OR_ACCENT = regex.compile(f"{OPTIONAL_MARK.pattern}|{LATIN_ACCENT}")
STRAY_DOT = "i\u0307"  # What `str.lower` makes of İ.
NEARLY_ALL, HARDLY_ANY = 0.9, 0.02


def _plain_character(character: str) -> str:
    if character in GROUP_OF:
        return GROUP_OF[character][0]
    if LIGATURE.match(character):
        return "".join(GROUP_OF.get(part, part)[0] for part in unicodedata.normalize("NFKC", character))
    return "" if FILLER.match(character) else PLAIN_LETTERS.get(character, character)


class _PlainCharacters(dict[int, str]):
    """A table for `str.translate` that fills as it is used."""

    def __missing__(self, code: int) -> str:
        self[code] = _plain_character(chr(code))
        return self[code]


PLAIN_CHARACTERS = _PlainCharacters()


def plain_spelling(word: str) -> str:
    """One spelling for all that differ in anything but their marks."""
    return word.translate(PLAIN_CHARACTERS)


def without(marks: regex.Pattern[str], word: str) -> str:
    return composed(marks.sub("", decomposed(word)))


class Alphabet:
    """The characters of a model's symbols, commonest first, and how it reads others."""

    def __init__(self, symbols: Sequence[str]) -> None:
        self.symbols = symbols
        self.characters = dict.fromkeys("".join(symbols))
        self._known = frozenset(self.characters)

    def read(self, word: str) -> str:
        """`word` without the marks and fillers that training lacked, and with known characters for their variants."""
        if self._known.issuperset(word):
            return word
        unmarked = composed(MARK_OR_ACCENT.sub(self._mark_if_known, decomposed(word)))
        if STRAY_DOT[1] not in self._known:
            unmarked = unmarked.replace(STRAY_DOT, "i")
        return composed("".join(map(self._known_variant, unmarked))).strip() or word

    def without_unseen_marks(self, word: str) -> str:
        """Without the stress marks and vowel points that training lacked, as the model's answers are."""
        if self._known.issuperset(word):
            return word
        return composed(MOVING_MARK.sub(self._mark_if_known, decomposed(word)))

    def key(self, word: str) -> str:
        """Marks that training had stay in it, since they tell за́мок from замо́к."""
        return plain_spelling(self.read(word))

    def may_spell_otherwise(self, word: str) -> bool:
        """Whether training may have had `word` in another spelling. If not, no stored word need be looked at."""
        if self.has_marks:
            return True
        return bool(self._variable) and any(part in plain_spelling(word) for part in self._variable)

    @cached_property
    def has_marks(self) -> bool:
        """Optional marks on any letter, or accents on common ones."""
        common = decomposed(" ".join(self.symbols[:COMMON_LETTERS]))
        if MARK_OR_ACCENT.search(common) or not self._known.isdisjoint("\u0300\u0301"):
            return True
        return bool(OPTIONAL_MARK.search(decomposed(" ".join(self.symbols))))

    @cached_property
    def _variable(self) -> list[str]:
        """The plain spellings that the alphabet can write in more than one way. That of a filler is empty."""
        ways = defaultdict(set)
        for character in self.characters:
            plain = _plain_character(character)
            ways[plain].add(character)
            if self._known.issuperset(plain):
                ways[plain].add(plain)
        return [plain for plain, spellings in ways.items() if len(spellings) > 1]

    @cached_property
    def _known_marks(self) -> frozenset[str]:
        """Those that it has alone or as part of a letter."""
        return self._known.union(MARK_OR_ACCENT.findall(decomposed(" ".join(self.symbols))))

    def _mark_if_known(self, match: regex.Match[str]) -> str:
        mark = match[0]
        is_part_of_letter = len(composed(match.string[max(0, match.start() - 1) : match.end()])) == 1
        return mark if mark in (self._known_marks if is_part_of_letter else self._known) else ""

    def _known_variant(self, character: str) -> str:
        if character in self._known:
            return character
        if group := GROUP_OF.get(character):
            return next((known for known in self.characters if known in group), character)
        plain = _plain_character(character)
        if LIGATURE.match(character):
            return "".join(map(self._known_variant, plain)) if plain != character else character
        return plain if self._known.issuperset(plain) else character


class StoredWords:
    """Finds a word among a model's training lemmas, in whatever spelling they have it."""

    def __init__(self, lemmas: Collection[str], *, has_marks: bool) -> None:
        self.lemmas = frozenset(lemmas)
        self._has_marks = has_marks

    def spelling_of(self, word: str) -> str:
        """The one stored word that `word` can be. If it is stored itself, or could be none or several, it stays."""
        if word in self.lemmas:
            return word
        key = self._key(word)
        twins = self._by_key.get(key, []) + [key] * (key in self.lemmas)
        fitting = [twin for twin in twins if plain_spelling(twin) == plain_spelling(word)]
        if not fitting and plain_spelling(word) == key:  # Without marks, it fits any.
            fitting = twins
        elif not fitting and self._marked_share < 0.5:
            fitting = [twin for twin in twins if plain_spelling(twin) == key]
        if len(fitting) == 1:
            return fitting[0]
        unstressed = without(STRESS_MARK, word)
        if unstressed != word and self.lemmas and self._marked_share < HARDLY_ANY:
            return unstressed  # A few stray marks in training have taught the model nothing.
        return word

    def with_sharp_s(self, word: str) -> str:
        """For a word that was typed in capitals, where SS stands for ß too."""
        return word if word in self.lemmas else self._by_double_s.get(word, word)

    def _key(self, word: str) -> str:
        return plain_spelling(without(self._marks, word) if self._has_marks else word)

    @cached_property
    def _marks(self) -> regex.Pattern[str]:
        """Accents on Latin letters count as stress marks if nearly every word has exactly one."""
        stressed = sum(len(MARK_OR_ACCENT.findall(decomposed(lemma))) == 1 for lemma in self.lemmas)
        return MARK_OR_ACCENT if stressed > NEARLY_ALL * len(self.lemmas) else OPTIONAL_MARK

    @cached_property
    def _marked_share(self) -> float:
        return sum(bool(self._marks.search(decomposed(lemma))) for lemma in self.lemmas) / max(1, len(self.lemmas))

    @cached_property
    def _by_key(self) -> dict[str, list[str]]:
        """Only the words that are not their own key."""
        found = defaultdict(list)
        for lemma in self.lemmas:
            if (key := self._key(lemma)) != lemma:
                found[key].append(lemma)
        return found

    @cached_property
    def _by_double_s(self) -> dict[str, str]:
        return {lemma.replace("ß", "ss"): lemma for lemma in sorted(word for word in self.lemmas if "ß" in word)}


def as_typed(typed: str, read: str, form: str) -> str:
    """`form`, which the model made of `read`, in the spelling of `typed`. Both are spellings of one lemma."""
    if typed == read:
        return form
    if without(MOVING_MARK, read) == read:
        typed = without(MOVING_MARK, typed)  # The model cannot say where they belong in the form.
    if without(MARK_OR_ACCENT, typed) == typed and without(MARK_OR_ACCENT, read) != read:
        read = without(MARK_OR_ACCENT, read)
        form = without(MARK_OR_ACCENT, form)
    habits = _habits(typed, read)
    return composed(_with_same_edits(read.translate(habits), typed, form.translate(habits))) or form


def as_read(typed: str, read: str, form: str) -> str:
    """The way back from `as_typed`, as far as the lemma shows it. A form with marks of its own keeps them."""
    if typed == read or without(MARK_OR_ACCENT, form) != form:
        return form
    return composed(_with_same_edits(typed, read, form))


def _habits(typed: str, read: str) -> dict[int, str]:
    """What the user evidently writes for some of the model's characters, wherever in a form they stand."""
    habits = {}
    for character in set(read) - set(typed):
        plain = _plain_character(character)
        if group := GROUP_OF.get(character):
            habits[ord(character)] = next((other for other in typed if other in group), character)
        elif plain != character:
            habits[ord(character)] = plain
    for theirs, ours in (COMMAS_AND_CEDILLAS, COMMAS_AND_CEDILLAS[::-1]):
        if not habits.keys().isdisjoint(map(ord, ours)):
            habits |= dict(zip(map(ord, ours), theirs, strict=True))
    return habits


def _with_same_edits(lemma: str, respelt: str, form: str) -> str:
    """Make in `form` the edits that respell its lemma, as far as it has kept the letters that they replace."""
    places = counterparts(lemma, form)
    for edit in reversed(edit_rule(lemma, respelt)):
        if edit.deleted or not edit.start:
            start = places[edit.start][0]
        elif edit.place == "suffix" and FILLER.match(edit.inserted):
            start = len(form)
        else:
            position, is_present = places[edit.start - 1]
            start = position + is_present
        if form.startswith(edit.deleted, start):
            form = form[:start] + edit.inserted + form[start + len(edit.deleted) :]
    return form
