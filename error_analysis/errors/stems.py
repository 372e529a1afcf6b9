"""Finds a lemma's stem, and cuts a form into what stands before, in and after it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from morpholens.core.edits import Block, edit_rule, kept_blocks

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
            lost = {position for edit in edit_rule(lemma, form) for position in range(edit.start, edit.end)}
            for depth in range(min(EDGE, len(lemma) - MIN_STEM)):
                start, end = (part, False, lemma[: depth + 1]), (part, True, lemma[-depth - 1 :])
                for key, position in ((start, depth), (end, len(lemma) - depth - 1)):
                    self.seen[key] += 1
                    self.lost[key] += position in lost

    def span(self, part: str, lemma: str) -> Span:
        half = len(lemma) // 2
        end = len(lemma) - self._affix_length(part, lemma, at_end=True, room=min(len(lemma) - MIN_STEM, half))
        return self._affix_length(part, lemma, at_end=False, room=min(end - MIN_STEM, half)), end

    def _affix_length(self, part: str, lemma: str, *, at_end: bool, room: int) -> int:
        for length in range(min(EDGE, room), 0, -1):
            key = part, at_end, lemma[-length:] if at_end else lemma[:length]
            if self.seen[key] >= MIN_ROWS and self.lost[key] > (1 - MIN_KEPT) * self.seen[key]:
                return length
        return 0


def cut(lemma: str, span: Span, form: str) -> Parts:
    """The form's stem runs from the first to the last letter that it keeps of the lemma's."""
    stem = lemma[span[0] : span[1]]
    if (at := form.find(stem)) >= 0:
        return Parts(form[:at], stem, form[at + len(stem) :], frozenset())
    if len(stem) > MIN_STEM and (found := re.search(f"{re.escape(stem[:-2])}(.?){re.escape(stem[-1])}", form)):
        # The last vowel changes or drops. The aligner might find it again in the suffix.
        change = (len(stem) - 2, stem[-2], found[1]) if found[1] else (len(stem) - 2, stem[-2:], stem[-1])
        return Parts(form[: found.start()], found[0], form[found.end() :], frozenset([change]))
    blocks = _without_strays(kept_blocks(stem, form))
    if not blocks:
        return Parts("", "", form, frozenset())
    start, end = blocks[0].in_target, blocks[-1].in_target + blocks[-1].size
    changes = frozenset(
        (position, before, after)
        for position, before, after in _stem_changes(stem, form, blocks)
        if max(len(before), len(after)) <= MAX_CHANGE
    )
    return Parts(form[:start], form[start:end], form[end:], changes)


def _stem_changes(stem: str, form: str, blocks: list[Block]) -> Iterator[tuple[int, str, str]]:
    """What stands before, between and after the kept blocks."""
    first, last = blocks[0], blocks[-1]
    if first.in_source:
        yield 0, stem[: first.in_source], form[max(0, first.in_target - 1) : first.in_target]
    for left, right in pairwise(blocks):
        in_stem, in_form = left.in_source + left.size, left.in_target + left.size
        is_substitution = right.in_source > in_stem and right.in_target > in_form
        context = 0 if is_substitution else 1  # A bare insertion or deletion says too little alone.
        yield in_stem, stem[in_stem : right.in_source + context], form[in_form : right.in_target + context]
    in_stem, in_form = last.in_source + last.size, last.in_target + last.size
    if in_stem < len(stem):
        yield in_stem, stem[in_stem:], form[in_form : in_form + 1]


def _without_strays(blocks: list[Block]) -> list[Block]:
    """Drop single letters at either end that match only across a gap: they belong to an affix."""

    def are_far_apart(left: Block, right: Block) -> bool:
        return right.in_target - left.in_target - left.size > 1

    while len(blocks) > 1 and blocks[0].size == 1 and are_far_apart(blocks[0], blocks[1]):
        blocks = blocks[1:]
    while len(blocks) > 1 and blocks[-1].size == 1 and are_far_apart(blocks[-2], blocks[-1]):
        blocks = blocks[:-1]
    return blocks
