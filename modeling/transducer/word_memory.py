"""The transducer's memory of its training words, and the relatives that it recalls for a lemma and a cell.

Words are held as text whose code points are token ids, so that sorting, slicing and aligning them is quick.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from heapq import nsmallest
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Prefix

from morpholens.core.edits import AnchoredRule, anchored_rule, transfer
from morpholens.core.models.stored_rows import PackedRow
from morpholens.core.models.vocabulary import SPECIAL_TOKENS, Sequences, Vocabulary
from morpholens.core.text import ending_span
from morpholens.modeling.transducer.neighbours import END, KINDS, NOTHING, Kind, Relative

RULES_PER_ENDING = 6
BORROWED_FROM = 2  # Cells of each similar lemma.
BROAD_EVIDENCE, AMPLE_EVIDENCE = 8, 200  # Numbers of words.
# Each kind's slots, but for the first, which holds the row itself.
SLOTS = {kind: [slot for slot in range(1, len(KINDS)) if KINDS[slot] is kind] for kind in Kind}


class Ending(NamedTuple):
    """What the other lemmas of a cell that share so much of a lemma's ending do."""

    length: int
    words: int
    counts: Counter[AnchoredRule]  # These two count the lemma's own rule, too.
    commonest: list[tuple[AnchoredRule, int]]
    is_word: bool  # Whether one of them is the whole ending.


def pack_words(sources: Sequences, targets: Sequences, chosen: np.ndarray) -> np.ndarray:
    """What a checkpoint stores: each chosen row's source ids, then its target ids."""
    rows = np.repeat(np.tile(np.arange(len(chosen)), 2), np.concatenate([sources.lengths, targets.lengths]))
    order = rows.argsort(kind="stable")
    return np.concatenate([sources.ids, targets.ids])[order[chosen[rows[order]]]]


def unpack_words(words: np.ndarray, vocabulary: Vocabulary) -> list[PackedRow]:
    """The rows that `pack_words` stored."""
    texts = _texts(_as_bytes(words))
    letters = _letters(vocabulary)
    tag_letters = _tag_letters(vocabulary.first_tag, len(vocabulary.tags))

    @cache
    def tags(text: str) -> tuple[str, ...]:
        return tuple(vocabulary.tags[ord(tag) - vocabulary.first_tag] for tag in text)

    rows = []
    for source, form in zip(texts[::2], texts[1::2], strict=False):
        lemma = source.lstrip(tag_letters)
        rows.append(PackedRow(lemma.translate(letters), tags(source.removesuffix(lemma)), form.translate(letters)))
    return rows


def unpack_lemmas(words: np.ndarray, vocabulary: Vocabulary) -> set[str]:
    letters = _letters(vocabulary)
    lemmas = _texts(_as_bytes(words[words < np.int64(vocabulary.first_tag)]))[::2]
    return {lemma.translate(letters) for lemma in set(lemmas)}


def memory_of(words: np.ndarray, vocabulary: Vocabulary) -> "WordMemory":
    return _indexed(_as_bytes(words), vocabulary.first_tag, len(vocabulary.tags))


@lru_cache(maxsize=2)
def _indexed(words: bytes, first_tag: int, tag_count: int) -> "WordMemory":
    """Indexing takes a moment, and `generate` would otherwise do it for every batch."""
    return WordMemory(_texts(words), first_tag, tag_count)


class WordMemory:
    """Lemmas are spelt backwards and sorted, so that those with one ending lie together.

    A lemma's own rows never count towards an analogy. So a training word has the relatives that it would have if it
    were new, but for the first slot, which training nearly always hides.
    """

    def __init__(self, texts: list[str], first_tag: int, tag_count: int) -> None:
        self.first_tag = first_tag
        self.tag_letters = _tag_letters(first_tag, tag_count)
        self.cell_of = lru_cache(1 << 14)(self._cell_of)
        self.rule_of = lru_cache(1 << 17)(anchored_rule)
        self.tally = lru_cache(1 << 15)(self._tally)
        self.paradigms: dict[str, dict[int, str]] = defaultdict(dict)
        self.with_variants: set[tuple[str, int]] = set()
        self.cells: dict[int, list[str]] = defaultdict(list)
        for (source, form), _ in Counter(zip(texts[::2], texts[1::2], strict=False)).most_common():
            lemma, cell = self.parse(source)
            if cell not in self.paradigms[lemma[::-1]]:  # Of variants, the commonest or else the first is kept.
                self.paradigms[lemma[::-1]][cell] = form
                self.cells[cell].append(lemma[::-1])
            else:
                self.with_variants.add((lemma, cell))
        self.lemmas = sorted(self.paradigms)
        for words in self.cells.values():
            words.sort()

    def parse(self, source: str) -> tuple[str, int]:
        lemma = source.lstrip(self.tag_letters)
        return lemma, self.cell_of(source[: len(source) - len(lemma)])

    def relatives_of_each(
        self, sources: Iterable[Sequence[int]], originals: Iterable[Sequence[int]] = ()
    ) -> Iterator[list[Relative]]:
        """A source is the ids of tags, a lemma and the end. A synthetic stem has the relatives of its original."""
        for source, original in zip_longest(sources, originals):
            lemma, cell = self.parse(_text(source))
            if original is None or original == source:
                yield self.relatives(lemma, cell)
            else:
                real_lemma, _ = self.parse(_text(original))
                yield self.restemmed(real_lemma, cell, lemma)

    def restemmed(self, real_lemma: str, cell: int, lemma: str) -> list[Relative]:
        slots = [Relative(form="", cell=cell)]
        for relative in self.relatives(real_lemma, cell)[1:]:
            form = relative.form and transfer(self.rule_of(real_lemma, relative.form), lemma)
            slots.append(Relative(form or "", *relative[1:]))  # `_replace` takes twice as long.
        return slots

    def relatives(self, lemma: str, cell: int) -> list[Relative]:
        paradigm = self.paradigms.get(lemma[::-1], {})
        has_variants = (lemma, cell) in self.with_variants
        slots = [NOTHING] * len(KINDS)
        slots[0] = Relative(paradigm.get(cell, ""), cell, slot=cell in paradigm, distance=has_variants)
        found = (
            (Kind.PROPOSED, self.proposed(lemma, cell)),
            (Kind.SAME_LEMMA, self.other_forms(paradigm, cell)),
            (Kind.BORROWED, self.borrowed(lemma, cell)),
        )
        for kind, relatives in found:
            for slot, relative in zip(SLOTS[kind], relatives, strict=False):
                slots[slot] = Relative(relative.form, relative.cell, slot + 1, *relative[3:])
        return slots

    def other_forms(self, paradigm: dict[int, str], cell: int) -> Iterator[Relative]:
        for other in _nearest(paradigm, cell, len(SLOTS[Kind.SAME_LEMMA])):
            yield Relative(paradigm[other], other, distance=(other ^ cell).bit_count())

    def proposed(self, lemma: str, cell: int) -> Iterator[Relative]:
        """The forms that the cell's other lemmas suggest, from the longest shared ending down."""
        known_form = self.paradigms.get(lemma[::-1], {}).get(cell)
        known_rule = None if known_form is None else self.rule_of(lemma, known_form)
        endings = self.endings(lemma, cell, is_known=known_form is not None)
        if not endings:
            return
        broad = next((ending for ending in endings if ending.words >= BROAD_EVIDENCE), endings[-1])
        tried: set[AnchoredRule | str] = set()
        for ending in endings:
            for rule, votes, broad_votes in _ranked_rules(ending, broad, known_rule, tried):
                form = transfer(rule, lemma)
                if not form or form in tried:
                    continue
                tried |= {rule, form}
                yield Relative(
                    form,
                    cell,
                    shared=ending.length,
                    unshared=len(lemma) - ending.length,
                    head=ending.is_word,
                    votes=votes.bit_length(),
                    share=10 * votes // ending.words,
                    broad_share=10 * broad_votes // broad.words,
                    distance=endings[0].length - ending.length,
                )

    def endings(self, lemma: str, cell: int, is_known: bool) -> list[Ending]:
        """From the longest that other lemmas share, until there is ample evidence."""
        words = self.cells.get(cell, [])
        endings = []
        for length, start, end in _widening_endings(words, lemma[::-1]):
            others = end - start - is_known
            counts, commonest = self.tally(cell, start, end)
            is_word = len(words[start]) == length < len(lemma)
            endings.append(Ending(length, others, counts, commonest, is_word))
            if others >= AMPLE_EVIDENCE:
                break
        return endings

    def borrowed(self, lemma: str, cell: int) -> Iterator[Relative]:
        """The lemma as it would be in other cells, if it went like those that end most like it."""
        backwards = lemma[::-1]
        at = bisect_left(self.lemmas, backwards)
        around = [word for word in self.lemmas[max(0, at - 4) : at + 5] if word != backwards]
        around.sort(key=lambda word: (-Prefix.similarity(word, backwards), len(word)))
        for word in around:
            shared = Prefix.similarity(word, backwards)
            paradigm = self.paradigms[word]
            for other in _nearest(paradigm, cell, BORROWED_FROM):
                form = transfer(self.rule_of(word[::-1], paradigm[other]), lemma) or paradigm[other]
                yield Relative(
                    form,
                    other,
                    shared=shared,
                    unshared=len(lemma) - shared,
                    head=len(word) == shared,
                    distance=(other ^ cell).bit_count(),
                )

    def _cell_of(self, tags: str) -> int:
        return sum(1 << ord(tag) - self.first_tag for tag in set(tags))

    def _tally(self, cell: int, start: int, end: int) -> tuple[Counter[AnchoredRule], list[tuple[AnchoredRule, int]]]:
        counts = Counter(self.rule_of(word[::-1], self.paradigms[word][cell]) for word in self.cells[cell][start:end])
        return counts, counts.most_common(RULES_PER_ENDING)


def _ranked_rules(
    ending: Ending, broad: Ending, known_rule: AnchoredRule | None, tried: set[AnchoredRule | str]
) -> list[tuple[AnchoredRule, int, int]]:
    """Each untried rule, with its votes in `ending` and in `broad`, less the lemma's own."""
    rules = []
    for rule, count in ending.commonest:
        self_vote = rule == known_rule
        if count > self_vote and rule not in tried:
            rules.append((rule, count - self_vote, broad.counts.get(rule, 0) - self_vote))
    # Ties go to the broader evidence. The order of `commonest` would betray the word's own rule.
    return sorted(rules, key=lambda found: (-found[1], -found[2], str(found[0])))


def _as_bytes(words: np.ndarray) -> bytes:
    return words.astype("<u4").tobytes()


def _texts(words: bytes) -> list[str]:
    """Sources and targets in turn."""
    return words.decode("utf-32-le", "surrogatepass").split(END)[:-1]


def _letters(vocabulary: Vocabulary) -> dict[int, str]:
    return dict(enumerate(vocabulary.letters, len(SPECIAL_TOKENS)))


def _tag_letters(first_tag: int, tag_count: int) -> str:
    return "".join(map(chr, range(first_tag, first_tag + tag_count)))


def _text(ids: Sequence[int]) -> str:
    return "".join(map(chr, ids)).partition(END)[0]


def _nearest(paradigm: dict[int, str], cell: int, count: int) -> list[int]:
    """The other cells that differ from `cell` by the fewest tags."""
    others = [((other ^ cell).bit_count(), other) for other in paradigm if other != cell]
    nearest = nsmallest(count, others) if len(others) > 50 else sorted(others)[:count]
    return [other for _, other in nearest]


def _widening_endings(words: list[str], backwards: str) -> Iterator[tuple[int, int, int]]:
    """The length of each ending of the lemma that brings in further words, and the span of all that have it."""
    start = bisect_left(words, backwards)
    end = start + (words[start : start + 1] == [backwards])
    while outside := words[max(0, start - 1) : start] + words[end : end + 1]:
        shared = max(Prefix.similarity(word, backwards) for word in outside)
        start, end = ending_span(words, backwards[:shared])
        yield shared, start, end
