"""The transducer's memory of its training words, and the relatives that it recalls for a lemma and a cell.

Words are held as text whose code points are token ids, so that sorting, slicing and aligning them is quick.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from heapq import nsmallest
from itertools import islice, zip_longest
from typing import NamedTuple

import numpy as np
import torch
from rapidfuzz.distance import Prefix
from torch import Tensor

from morpholens.core.edits import AnchoredRule, anchored_rule, transfer
from morpholens.core.models.vocabulary import EOS, Sequences, Vocabulary
from morpholens.core.text import ending_span

# What a slot can hold: nothing; the training row that is asked for; a form by analogy with other lemmas in that cell;
# a form of this lemma in another cell; or one by analogy with the lemmas that end most like it, in another cell.
EMPTY, ITSELF, PROPOSED, OWN, BORROWED = range(5)
KINDS = (ITSELF, *[PROPOSED] * 3, *[OWN] * 5, *[BORROWED] * 3)
FACT_RANGE = 12  # Every fact is a whole number below this.
RULES_PER_ENDING, BORROWED_FROM, BROAD_EVIDENCE, AMPLE_EVIDENCE = 6, 2, 8, 200
END = chr(EOS)


class Relative(NamedTuple):
    """After the first two fields come the facts by which the network judges it."""

    form: str
    cell: int  # A bit for each tag.
    slot: int = 0
    shared: int = 0  # The length of the ending that the lemma shares with the words behind this form.
    unshared: int = 0  # What else the lemma has; 0 if those words contain it.
    head: int = 0  # 1 if one of them is the whole of that ending, as a compound's head is.
    votes: int = 0  # How many of them take this rule, on a logarithmic scale.
    share: int = 0  # Their share, in tenths.
    broad_share: int = 0  # The same for the longest ending that has BROAD_EVIDENCE words.
    distance: int = (
        0  # Tags by which its cell differs; a proposal's lag behind the best ending; 1 if ITSELF has rivals.
    )


FACTS = len(Relative._fields) - 2
NOTHING = Relative("", 0)


class Recall(NamedTuple):
    """Each is [..., slot, size]: a 1 for each tag, facts, and token ids. The first slot has the asked-for tags."""

    tags: Tensor
    facts: Tensor
    forms: Tensor


class Recollections:
    """The relatives of many words, stored compactly."""

    def __init__(self, relatives: Iterable[list[Relative]], tag_count: int) -> None:
        cells: dict[int, int] = {}
        forms, numbers = [], []
        remaining = iter(relatives)
        while chunk := [relative for own in islice(remaining, 1000) for relative in own]:
            texts, own_cells, *facts = zip(*chunk, strict=True)
            forms += [text and text + END for text in texts]
            numbers.append(np.array([[cells.setdefault(cell, len(cells)) for cell in own_cells], *facts], np.int32))
        table = np.concatenate(numbers or [np.zeros((FACTS + 1, 0), np.int32)], 1).T.reshape(-1, len(KINDS), FACTS + 1)
        self.cells, self.facts = table[..., 0].copy(), table[..., 1:].clip(max=FACT_RANGE - 1).astype(np.int8)
        self.tags = np.array([[cell >> tag & 1 for tag in range(max(1, tag_count))] for cell in cells], np.float32)
        self.forms = Sequences.of_code_points(forms)

    def take(self, rows: np.ndarray, width: int | None = None) -> Recall:
        slots = rows[..., None] * len(KINDS) + np.arange(len(KINDS))
        forms = self.forms.padded(slots, width or max(1, self.forms.lengths[slots].max()))
        return Recall(*map(torch.from_numpy, (self.tags[self.cells[rows]], self.facts[rows].astype(np.int64), forms)))


def pack_words(sources: Sequences, targets: Sequences, chosen: np.ndarray) -> np.ndarray:
    """What a checkpoint stores: each chosen row's source ids, then its target ids."""
    rows = np.repeat(np.tile(np.arange(len(chosen)), 2), np.concatenate([sources.lengths, targets.lengths]))
    order = rows.argsort(kind="stable")
    return np.concatenate([sources.ids, targets.ids])[order[chosen[rows[order]]]]


@lru_cache(maxsize=2)
def open_memory(packed: bytes, first_tag: int, tag_count: int) -> "WordMemory":
    """Indexing takes a moment, and `generate` would otherwise do it for every batch."""
    return WordMemory(packed.decode("utf-32-le", "surrogatepass").split(END)[:-1], first_tag, tag_count)


def memory_of(words: np.ndarray, vocabulary: Vocabulary) -> "WordMemory":
    return open_memory(words.astype("<u4").tobytes(), vocabulary.first_tag, len(vocabulary.tags))


class WordMemory:
    """Lemmas are spelt backwards and sorted, so that those with one ending lie together.

    A lemma's own rows never count towards an analogy. So a training word has the relatives that it would have if it
    were new, but for the first slot, which training nearly always hides.
    """

    def __init__(self, texts: list[str], first_tag: int, tag_count: int) -> None:
        self.first_tag, self.tag_count = first_tag, tag_count
        self.tag_letters = "".join(map(chr, range(first_tag, first_tag + tag_count)))
        self.cell_of, self.rule_of = lru_cache(1 << 14)(self._cell_of), lru_cache(1 << 17)(anchored_rule)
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

    def recollect(
        self, sources: Iterable[Sequence[int]], originals: Iterable[Sequence[int]] = ()
    ) -> Iterator[list[Relative]]:
        """The relatives of each source: ids of tags, a lemma and the end. A synthetic stem has its original's."""
        for source, original in zip_longest(sources, originals):
            lemma, cell = self.parse(_text(source))
            if original is None or original == source:
                yield self.relatives(lemma, cell)
                continue
            real, _ = self.parse(_text(original))
            itself, *others = self.relatives(real, cell)
            forms = (own.form and transfer(self.rule_of(real, own.form), lemma) for own in others)
            restemmed = (Relative(form or "", *own[1:]) for form, own in zip(forms, others, strict=True))
            yield [Relative("", itself.cell), *restemmed]

    def relatives(self, lemma: str, cell: int) -> list[Relative]:
        paradigm = self.paradigms.get(lemma[::-1], {})
        itself = Relative(paradigm.get(cell, ""), cell, cell in paradigm, distance=(lemma, cell) in self.with_variants)
        slots = [itself, *[NOTHING] * (len(KINDS) - 1)]
        own = [
            Relative(paradigm[other], other, distance=(other ^ cell).bit_count())
            for other in _nearest(paradigm, cell, KINDS.count(OWN))
        ]
        found = {PROPOSED: self.proposed(lemma, cell), OWN: own, BORROWED: self.borrowed(lemma, cell)}
        for kind, relatives in found.items():
            for slot, relative in enumerate(islice(relatives, KINDS.count(kind)), KINDS.index(kind)):
                slots[slot] = Relative(*relative[:2], slot + 1, *relative[3:])
        return slots

    def proposed(self, lemma: str, cell: int) -> Iterator[Relative]:
        """The forms that the cell's other lemmas suggest, from the longest shared ending down."""
        backwards, words = lemma[::-1], self.cells.get(cell, [])
        known = self.paradigms.get(backwards, {}).get(cell)
        own_rule = None if known is None else self.rule_of(lemma, known)
        levels = []
        for shared, start, end in _widening_endings(words, backwards):
            total = end - start - (known is not None)
            levels.append((shared, self.tally(cell, start, end), total, len(words[start]) == shared < len(lemma)))
            if total >= AMPLE_EVIDENCE:
                break
        _, (broad, _), broad_total, _ = next(
            (level for level in levels if level[2] >= BROAD_EVIDENCE), levels[-1] if levels else (0, ({}, 0), 1, 0)
        )
        tried: set[AnchoredRule | str] = set()
        for shared, (_, commonest), total, head in levels:
            counts = [(rule, count - (rule == own_rule)) for rule, count in commonest if rule not in tried]
            # Ties go to the broader evidence. The order of `commonest` would betray the word's own rule.
            ranked = [(-count, (rule == own_rule) - broad.get(rule, 0), str(rule), rule) for rule, count in counts]
            for negated, broadly, _, rule in sorted(ranked):
                if negated and (form := transfer(rule, lemma)) and form not in tried:
                    tried |= {rule, form}
                    yield Relative(
                        form, cell, 0, shared, len(lemma) - shared, head, negated.bit_length(),
                        -10 * negated // total, -10 * broadly // broad_total, levels[0][0] - shared,
                    )  # fmt: skip

    def borrowed(self, lemma: str, cell: int) -> Iterator[Relative]:
        """The lemma as it would be in other cells, if it went like those that end most like it."""
        backwards = lemma[::-1]
        at = bisect_left(self.lemmas, backwards)
        around = [word for word in self.lemmas[max(0, at - 4) : at + 5] if word != backwards]
        around.sort(key=lambda word: (-Prefix.similarity(word, backwards), len(word)))
        for word in around:
            shared, paradigm = Prefix.similarity(word, backwards), self.paradigms[word]
            for other in _nearest(paradigm, cell, BORROWED_FROM):
                form = transfer(self.rule_of(word[::-1], paradigm[other]), lemma) or paradigm[other]
                distance = (other ^ cell).bit_count()
                yield Relative(form, other, 0, shared, len(lemma) - shared, len(word) == shared, distance=distance)

    def _cell_of(self, tags: str) -> int:
        return sum(1 << ord(tag) - self.first_tag for tag in set(tags))

    def _tally(self, cell: int, start: int, end: int) -> tuple[Counter[AnchoredRule], list[tuple[AnchoredRule, int]]]:
        counts = Counter(self.rule_of(word[::-1], self.paradigms[word][cell]) for word in self.cells[cell][start:end])
        return counts, counts.most_common(RULES_PER_ENDING)


def _text(ids: Sequence[int]) -> str:
    return "".join(map(chr, ids)).partition(END)[0]


def _nearest(paradigm: dict[int, str], cell: int, count: int) -> list[int]:
    """The other cells that differ from `cell` by the fewest tags."""
    others = [((other ^ cell).bit_count(), other) for other in paradigm if other != cell]
    return [other for _, other in (nsmallest(count, others) if len(others) > 50 else sorted(others)[:count])]


def _widening_endings(words: list[str], backwards: str) -> Iterator[tuple[int, int, int]]:
    """The length of each ending of the lemma that brings in further words, and the span of all that have it."""
    start = bisect_left(words, backwards)
    end = start + (words[start : start + 1] == [backwards])
    while outside := words[max(0, start - 1) : start] + words[end : end + 1]:
        shared = max(Prefix.similarity(word, backwards) for word in outside)
        start, end = ending_span(words, backwards[:shared])
        yield shared, start, end
