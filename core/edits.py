"""The one aligner, the edit rule that it gives, and the three ways in which a rule carries over to other words.

A word is a string or, where symbols are longer than a character, a tuple of symbols.
"""

from collections.abc import Sequence
from functools import cache
from typing import Literal, NamedTuple

from rapidfuzz.distance import Indel, Prefix

Place = Literal["prefix", "inner", "suffix"]


class Edit[Word: Sequence[str]](NamedTuple):
    """At `start` in the source, `deleted` gives way to `inserted`."""

    start: int
    deleted: Word
    inserted: Word
    place: Place

    @property
    def end(self) -> int:
        return self.start + len(self.deleted)

    @property
    def diff(self) -> str:
        """As in King et al.'s Table 5: `-и+а+е`."""
        return "".join([*(f"-{symbol}" for symbol in self.deleted), *(f"+{symbol}" for symbol in self.inserted)])


class Block(NamedTuple):
    """A stretch that source and target share."""

    in_source: int
    in_target: int
    size: int


type EditRule[Word: Sequence[str]] = tuple[Edit[Word], ...]
Changes = tuple[tuple[Place, str, str], ...]
AnchoredRule = tuple[tuple[int | None, str, str], ...]  # Each edit's distance from the word's end (None at its start).


def _alignment[Word: Sequence[str]](source: Word, target: Word) -> list:
    """The shared stretches, and last an empty one at the two words' ends."""
    return Indel.opcodes(source, target).as_matching_blocks()


def edit_rule[Word: Sequence[str]](source: Word, target: Word) -> EditRule[Word]:
    """The fewest deletions and insertions from `source` to `target`; neighbouring ones form one edit."""
    edits: list[Edit] = []
    i = j = 0
    for start, target_start, size in _alignment(source, target):
        if start > i or target_start > j:
            edge: Place = "inner" if i else "prefix"
            edits.append(Edit(i, source[i:start], target[j:target_start], edge if size else "suffix"))
        i, j = start + size, target_start + size
    return tuple(edits)


def kept_blocks[Word: Sequence[str]](source: Word, target: Word) -> list[Block]:
    """The stretches that `edit_rule` leaves alone."""
    return [Block(*block) for block in _alignment(source, target)[:-1]]


def counterparts(source: str, target: str) -> list[tuple[int, bool]]:
    """For each letter of `source`, its position in `target`, and whether a letter stands there for it."""
    positions: list[tuple[int, bool]] = []
    shift = 0
    for start, deleted, inserted, _ in edit_rule(source, target):
        positions += [(i + shift, True) for i in range(len(positions), start)]
        positions += [(start + shift + min(i, len(inserted)), i < len(inserted)) for i in range(len(deleted))]
        shift += len(inserted) - len(deleted)
    return positions + [(i + shift, True) for i in range(len(positions), len(source))]


def rule_text(rule: EditRule) -> str:
    return ", ".join(edit.diff for edit in rule)


def changes(rule: EditRule) -> Changes:
    """The rule without its positions: what two words share if they take the same rule."""
    return tuple((edit.place, edit.deleted, edit.inserted) for edit in rule)


def templates[Word: Sequence[str]](lemma: Word, form: Word) -> tuple[str, str]:
    """The rule as a class pattern, with `~` for each shared stretch: `~a~` and `~ä~er`."""
    left, right, end = "", "", 0
    for edit in edit_rule(lemma, form):
        shared = "~" if edit.start > end else ""
        left += shared + escaped(edit.deleted)
        right += shared + escaped(edit.inserted)
        end = edit.end
    shared = "~" if end < len(lemma) else ""
    return left + shared, right + shared


def escaped(symbols: Sequence[str]) -> str:
    return "".join(symbols).replace("\\", "\\\\").replace("~", "\\~").replace("*", "\\*").replace("{", "\\{")


def anchored_rule(lemma: str, form: str) -> AnchoredRule:
    """The rule as `transfer` applies it. Rule learners store it so, in rules.json."""
    return tuple(
        (None if edit.place == "prefix" else len(lemma) - edit.start, edit.deleted, edit.inserted)
        for edit in edit_rule(lemma, form)
    )


def anchored_rules(lemmas: Sequence[str], forms: Sequence[str]) -> list[AnchoredRule]:
    """Of many pairs. The aligner passes over a shared beginning, so pairs that differ only there are aligned once."""
    rule_of = cache(anchored_rule)
    starts = (max(0, shared - 1) for shared in map(Prefix.similarity, lemmas, forms, strict=True))
    return [rule_of(lemma[start:], form[start:]) for lemma, form, start in zip(lemmas, forms, starts, strict=True)]


def transfer(rule: AnchoredRule, lemma: str) -> str | None:
    """`rule` applied to another lemma, or None if that lacks the letters to delete."""
    form, end = "", 0
    for distance, deleted, inserted in rule:
        start = 0 if distance is None else len(lemma) - distance
        if start < end or not lemma.startswith(deleted, start):
            return None
        form += lemma[end:start] + inserted
        end = start + len(deleted)
    return form + lemma[end:] or None
