"""Between the user's letter case and spelling of a word, and the model's."""

from collections.abc import Callable, Collection
from functools import cache, cached_property

import regex

from morpholens.core.acronyms import Acronyms, Tags
from morpholens.core.letter_case import is_in_capitals, restore_case
from morpholens.core.models.description import Description
from morpholens.core.models.queries import Query
from morpholens.core.normal_forms import Convention
from morpholens.core.spelling_variants import StoredWords, as_read, as_typed
from morpholens.core.text import composed, decomposed
from morpholens.core.user_spelling import UserSpelling

MARK = regex.compile(r"\p{M}")
TWO_MARKS = regex.compile(r"\p{M}{2}")


class Speller:
    """It asks for the model's `stored_lemmas`, and has it `inflect` some of them, only when a word calls for that."""

    def __init__(
        self,
        description: Description,
        stored_lemmas: Callable[[], Collection[str] | None],
        inflect: Callable[[list[str], Tags], list[str]],
    ) -> None:
        self.description = description
        self.alphabet = description.alphabet
        self._stored_lemmas = stored_lemmas
        self._inflect = inflect

    def read_lemma(self, lemma: str) -> str:
        """In the model's letter case and spelling."""
        word = self.description.fold(lemma)
        if self.alphabet is None:
            return word
        word = self.alphabet.read(word)
        if "ss" in word and "ß" in self.alphabet.characters and is_in_capitals(lemma):
            word = self._stored.with_sharp_s(word)
        return self._stored.spelling_of(word) if self.alphabet.may_spell_otherwise(word) else word

    def read_form(self, query: Query, form: str) -> str:
        """In the model's letter case and spelling, as far as its alphabet and the lemma tell."""
        form = self.description.fold(form)
        if self.alphabet is None:
            return form
        typed, read = self._spellings(query)
        return as_read(self.alphabet.read(typed), read, self.alphabet.read(form))

    def write(self, query: Query, form: str) -> str:
        """The model's form, unpacked, in the letter case and spelling of the lemma as it was typed."""
        form = composed(form)  # A stem's last mark and an ending's first may have met in the wrong order.
        if query.written == query.lemma:
            return form
        typed, read = self._spellings(query)
        written = as_typed(typed, read, form)
        if typed == query.written:
            return written
        is_acronym = is_in_capitals(query.written) and self._acronyms.is_acronym(read, query.tags, form)
        dotless_i = self.description.packing.segmenter.dotless_i
        return restore_case(query.written, written, dotless_i=dotless_i, is_acronym=is_acronym)

    def may_hide_letters(self, query: Query, form: str) -> bool:
        """Whether `write` may lose what `read_form` cannot guess: the stress, that SS is ß, or the order of marks."""
        if self._loose_marks and self._may_be_joined_otherwise(form):
            return True
        typed, read = self._spellings(query)
        return typed != read or (typed != query.written and is_in_capitals(query.written))

    def _may_be_joined_otherwise(self, form: str) -> bool:
        in_letters = (decomposed(letter)[1:] for letter in form)
        return bool(TWO_MARKS.search(form)) or not self._loose_marks.isdisjoint("".join(in_letters))

    @cached_property
    def _loose_marks(self) -> frozenset[str]:
        """The marks that are symbols of their own, so that the model can put them on any letter."""
        return frozenset(filter(MARK.fullmatch, self.description.symbols))

    def _spellings(self, query: Query) -> tuple[str, str]:
        """The lemma as typed and as read, both in the model's letter case."""
        typed = self.description.fold(query.written)
        return typed, self.description.packing.unpack(query.lemma) if self.alphabet else typed

    @cached_property
    def _stored(self) -> StoredWords:
        has_marks = self.alphabet is not None and self.alphabet.has_marks
        return StoredWords(self._stored_lemmas() or (), has_marks=has_marks)

    @cached_property
    def _acronyms(self) -> Acronyms:
        return Acronyms(self._stored.lemmas, self.description.language.vowels, self._inflect)


def code_point_restorer(description: Description, lemmas: list[str]) -> Callable[[str, str], str]:
    """A function that writes a lemma's form in the code points that the user writes for such letters.

    The lemma itself prevails over the other `lemmas`, and those over the training data.
    """
    given = UserSpelling.of(lemmas)
    if given.is_composed and description.convention is None:
        return lambda lemma, form: form
    shared = (description.convention or Convention()) | given.convention

    @cache
    def convention_of(lemma: str) -> Convention:
        return shared if shared.spell(lemma) == lemma else shared | Convention.of([lemma])

    return lambda lemma, form: convention_of(lemma).spell(form)
