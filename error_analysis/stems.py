"""Finds a lemma's stem, and cuts a form into what stands before, in and after it."""

from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from morpholens.core.edits import edit_rule, kept_blocks

EDGE = 5  # How far into a lemma its citation affixes may reach.
MIN_ROWS, MIN_KEPT, MIN_STEM = 3, 0.7, 2
MAX_CHANGE = 2

Span = tuple[int, int]


class Parts(NamedTuple):
    """`changes` are the form's changes to the stem: its position there, what it had, and what it has now."""

    prefix: str
    stem: str
    suffix: str
    changes: frozenset[tuple[int, str, str]]


class StemFinder:
    """A letter near a lemma's edge is part of an affix if lemmas with that edge often lose it, as -ть or ʾa- is."""

    def __init__(self, rows: Iterable[tuple[str, str, str]]) -> None:
        """`rows` are (part of speech, lemma, form)."""
        self.seen: Counter[tuple[str, bool, str]] = Counter()
        self.lost: Counter[tuple[str, bool, str]] = Counter()
        for part, lemma, form in rows:
            lost = {e.start + i for e in edit_rule(lemma, form) for i in range(len(e.deleted))}
            for depth in range(min(EDGE, len(lemma) - MIN_STEM)):
                for key, position in (
                    ((part, False, lemma[: depth + 1]), depth),
                    ((part, True, lemma[~depth:]), len(lemma) + ~depth),
                ):
                    self.seen[key] += 1
                    self.lost[key] += position in lost

    def span(self, part: str, lemma: str) -> Span:
        def affix(at_end: bool, room: int) -> int:
            keys = [(part, at_end, lemma[-n:] if at_end else lemma[:n]) for n in range(1, min(EDGE, room) + 1)]
            unstable = (
                key for key in keys if self.seen[key] >= MIN_ROWS and self.lost[key] > (1 - MIN_KEPT) * self.seen[key]
            )
            return max((len(key[2]) for key in unstable), default=0)

        end = len(lemma) - affix(True, min(len(lemma) - MIN_STEM, len(lemma) // 2))
        return affix(False, min(end - MIN_STEM, len(lemma) // 2)), end


def cut(lemma: str, span: Span, form: str) -> Parts:
    """The form's stem runs from the first to the last letter that it keeps of the lemma's."""
    stem = lemma[span[0] : span[1]]
    if (at := form.find(stem)) >= 0:
        return Parts(form[:at], stem, form[at + len(stem) :], frozenset())
    blocks = _without_strays(kept_blocks(stem, form))
    if not blocks:
        return Parts("", "", form, frozenset())
    first, start, last, end = *blocks[0][:2], blocks[-1][0] + blocks[-1][2], blocks[-1][1] + blocks[-1][2]
    changes = {(0, stem[:first], form[max(0, start - 1) : start])} if first else set()
    for (i, j, size), (next_i, next_j, _) in pairwise(blocks):
        context = 0 if next_i > i + size and next_j > j + size else 1  # A bare insertion says too little alone.
        changes.add((i + size, stem[i + size : next_i + context], form[j + size : next_j + context]))
    if last < len(stem):
        changes.add((last, stem[last:], form[end : end + 1]))
    small = frozenset(change for change in changes if max(map(len, change[1:])) <= MAX_CHANGE)
    return Parts(form[:start], form[start:end], form[end:], small)


def _without_strays(blocks: list[tuple[int, int, int]]) -> list[tuple[int, int, int]]:
    """Drop single letters at either end that match only across a gap: they belong to an affix."""

    def far(left: tuple[int, int, int], right: tuple[int, int, int]) -> bool:
        return right[1] - left[1] - left[2] > 1

    while len(blocks) > 1 and blocks[0][2] == 1 and far(blocks[0], blocks[1]):
        blocks = blocks[1:]
    while len(blocks) > 1 and blocks[-1][2] == 1 and far(blocks[-2], blocks[-1]):
        blocks = blocks[:-1]
    return blocks
