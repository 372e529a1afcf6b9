"""Tells an acronym (CD, LKW), whose ending is written small, from a word in capitals (HUND), whose ending is not."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from functools import cached_property

import regex

from morpholens.core.language import LATIN_AND_IPA_VOWELS
from morpholens.core.text import strip_diacritics

VOWELS = LATIN_AND_IPA_VOWELS + "ı" + "аеиоуыэюяієәөүұъ" + "αεηιουω" + "աեէըիոօ"
HAS_LISTED_VOWELS = regex.compile(r"[\p{Latin}\p{Cyrillic}\p{Greek}\p{Armenian}]+")
PART = regex.compile(r"[\p{L}\p{M}\p{N}]+")
LIQUIDS = "lrлр"

# These were chosen on the training and validation nouns of `german-nouns`.
MAX_LETTERS = 4  # Of an acronym with a vowel.
MAX_LETTERS_IF_PRONOUNCEABLE = 3
AMPLE_LEMMAS = 5000  # Among fewer, a cluster may be missing by chance.
MIN_WITNESSES = 2  # Other words with a cluster. A single one is often an acronym, too.
MIN_SYLLABIC_SHARE = 0.003
MIN_COMPOUND_PART = 4
SAMPLE, MIN_SAMPLE = 60, 10

Tags = tuple[str, ...]


class Acronyms:
    """Judges words in lower case by a model's stored lemmas, if it has any, and by how it would `inflect` those."""

    def __init__(self, lemmas: Collection[str], vowels: str, inflect: Callable[[list[str], Tags], list[str]]) -> None:
        self.lemmas = lemmas
        self.inflect = inflect
        self.vowels = frozenset(VOWELS + vowels)
        vowel = f"[{regex.escape(VOWELS + vowels)}]"
        consonant = f"[^{regex.escape(VOWELS + vowels)}\\W]"
        self._vowel = regex.compile(vowel)
        self._syllabic_liquid = regex.compile(f"(?<={consonant})[{LIQUIDS}](?={consonant})")
        self._endings: dict[Tags, str | None] = {}

    def is_acronym(self, lemma: str, tags: Tags, form: str) -> bool:
        """The last part decides, since it bears the ending: US-BÜRGER is a word, and DVD-RW is not."""
        if lemma not in form or lemma == form or not (parts := PART.findall(lemma)):
            return False
        word = parts[-1]
        if len(word) == 1 or any(map(str.isdigit, word)):
            return True
        if not HAS_LISTED_VOWELS.fullmatch(word):
            return False
        if not self._has_vowel(word):
            return not (self._syllabic_liquid.search(word) and self._has_syllabic_liquids)
        if len(word) > MAX_LETTERS or len(self.lemmas) < AMPLE_LEMMAS:
            return False
        if self._has_foreign_cluster(word):
            return True
        has_two_syllables = any(self._vowel.split(strip_diacritics(word))[1:-1])
        if max(map(len, parts)) > MAX_LETTERS_IF_PRONOUNCEABLE or has_two_syllables:
            return False
        return form.removeprefix(lemma) == self._ending_of_acronyms(tags) and not self._forms_compounds(word)

    @cached_property
    def _parts(self) -> frozenset[str]:
        """The lemmas' parts that have a vowel, and so may be words."""
        return frozenset(filter(self._has_vowel, PART.findall(" ".join(self.lemmas))))

    def _has_vowel(self, word: str) -> bool:
        return not self.vowels.isdisjoint(word) or not self.vowels.isdisjoint(strip_diacritics(word))

    @cached_property
    def _text(self) -> str:
        """The parts, each between spaces, since searching one string is quick."""
        return f" {' '.join(self._parts)} "

    @cached_property
    def _has_syllabic_liquids(self) -> bool:
        """As in Czech vlk and Croatian vrt. It shows in words that begin with a liquid between consonants."""
        starts = Counter(lemma[:3] for lemma in self.lemmas)
        count = sum(n for start, n in starts.items() if self._syllabic_liquid.search(strip_diacritics(start)))
        return count > MIN_SYLLABIC_SHARE * len(self.lemmas)

    def _has_foreign_cluster(self, word: str) -> bool:
        """Whether other words do not begin, or do not end, with its consonants: CPU, USB."""
        clusters = self._vowel.split(strip_diacritics(word))
        onset = " " + word[: len(clusters[0])]
        coda = word[len(word) - len(clusters[-1]) :] + " "
        itself = word in self._parts
        return any(self._text.count(edge) - itself < MIN_WITNESSES for edge in (onset, coda))

    def _forms_compounds(self, word: str) -> bool:
        """Whether it is written as one with another stored word, as in Ferienjob. An acronym would take a hyphen."""
        if len(word) < MAX_LETTERS_IF_PRONOUNCEABLE:
            return False  # Two letters begin or end some word by chance.
        before = (self._text[self._text.rfind(" ", 0, at) + 1 : at] for at in self._positions(word + " "))
        after = (self._text[at + len(word) + 1 : self._text.find(" ", at + 1)] for at in self._positions(" " + word))
        return any(len(other) >= MIN_COMPOUND_PART and other in self._parts for other in (*before, *after))

    def _positions(self, text: str) -> list[int]:
        return [match.start() for match in regex.finditer(regex.escape(text), self._text)]

    def _ending_of_acronyms(self, tags: Tags) -> str | None:
        """The ending that lemmas without a vowel mostly take, if other words mostly do not: German -s."""
        if tags not in self._endings:
            without_vowel, others = self._samples
            self._endings[tags] = None
            if len(without_vowel) >= MIN_SAMPLE and (endings := self._count_endings(without_vowel, tags)):
                ending, count = endings.most_common(1)[0]
                is_rare_otherwise = 4 * self._count_endings(others, tags)[ending] < len(others)
                if 2 * count > endings.total() and is_rare_otherwise:
                    self._endings[tags] = ending
        return self._endings[tags]

    def _count_endings(self, lemmas: list[str], tags: Tags) -> Counter[str]:
        pairs = zip(lemmas, self.inflect(lemmas, tags), strict=True)
        return Counter(form.removeprefix(lemma) for lemma, form in pairs if form != lemma)

    @cached_property
    def _samples(self) -> tuple[list[str], list[str]]:
        """Short lemmas without a vowel, and lemmas of any kind."""
        lemmas = sorted(self.lemmas)
        short = (lemma for lemma in lemmas if 1 < len(lemma) <= MAX_LETTERS and lemma.isalpha())
        without_vowel = [lemma for lemma in short if not self._has_vowel(lemma)]
        return _spread(without_vowel), _spread(lemmas)


def _spread(words: Sequence[str]) -> list[str]:
    return list(words[:: len(words) // SAMPLE + 1])
