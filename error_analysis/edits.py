"""The one aligner, and the edit rules that it gives."""

import unicodedata
from functools import lru_cache
from typing import Literal, NamedTuple

from rapidfuzz.distance import Indel


class Edit(NamedTuple):
    """At `start` in the source, `deleted` gives way to `inserted`."""

    start: int
    deleted: str
    inserted: str
    place: Literal["prefix", "inner", "suffix"]

    @property
    def change(self) -> tuple[str, str, str]:
        """What is the same when another word takes this edit."""
        return self.place, self.deleted, self.inserted

    @property
    def diff(self) -> str:
        """As in King et al.'s Table 5: `-и+а+е`."""
        return "".join([*(f"-{letter}" for letter in self.deleted), *(f"+{letter}" for letter in self.inserted)])


EditRule = tuple[Edit, ...]


def edit_rule(source: str, target: str) -> EditRule:
    """The fewest deletions and insertions from `source` to `target`; neighbouring ones form one edit."""
    edits, i, j = [], 0, 0
    for start, target_start, size in Indel.opcodes(source, target).as_matching_blocks():
        if start > i or target_start > j:
            place: Literal["prefix", "inner", "suffix"] = "suffix" if not size else "inner" if i else "prefix"
            edits.append(Edit(i, source[i:start], target[j:target_start], place))
        i, j = start + size, target_start + size
    return tuple(edits)


def rule_text(rule: EditRule) -> str:
    return ", ".join(edit.diff for edit in rule)


def changes(rule: EditRule) -> tuple[tuple[str, str, str], ...]:
    """The rule without its positions: what two words share if they take the same rule."""
    return tuple(edit.change for edit in rule)


def kept_blocks(source: str, target: str) -> list[tuple[int, int, int]]:
    """The stretches that `edit_rule` leaves alone: start in the source, start in the target, and length."""
    return [(i, j, size) for i, j, size in Indel.opcodes(source, target).as_matching_blocks() if size]


def apply_rule(rule: EditRule, source: str) -> str:
    for edit in reversed(rule):
        source = source[: edit.start] + edit.inserted + source[edit.start + len(edit.deleted) :]
    return source


def counterparts(source: str, target: str) -> list[tuple[int, bool]]:
    """For each letter of `source`, its position in `target`, and whether a letter stands there for it."""
    result: list[tuple[int, bool]] = []
    shift = 0
    for start, deleted, inserted, _ in edit_rule(source, target):
        result += [(i + shift, True) for i in range(len(result), start)]
        result += [(start + shift + min(i, len(inserted)), i < len(inserted)) for i in range(len(deleted))]
        shift += len(inserted) - len(deleted)
    return result + [(i + shift, True) for i in range(len(result), len(source))]


@lru_cache(maxsize=1 << 12)
def _plain_letter(letter: str) -> str:
    return unicodedata.normalize(
        "NFC", "".join(c for c in unicodedata.normalize("NFD", letter) if not unicodedata.combining(c))
    )


def strip_diacritics(word: str) -> str:
    return word if word.isascii() else "".join(map(_plain_letter, word))
