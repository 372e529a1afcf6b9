"""A structural change, A → B, which may apply at several places of a lemma. Affixes may come along with it."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from morpholens.core.edits import edit_rule


class Change(NamedTuple):
    """Without an inner change, `old` and `new` are the word's end, and `is_final`."""

    old: str
    new: str
    is_final: bool
    old_prefix: str = ""
    new_prefix: str = ""
    old_suffix: str = ""
    new_suffix: str = ""

    @classmethod
    def between(cls, lemma: str, form: str) -> Change:
        edits = edit_rule(lemma, form)
        prefix, suffix = (
            next(((edit.deleted, edit.inserted) for edit in edits if edit.place == edge), ("", ""))
            for edge in ("prefix", "suffix")
        )
        inner = [edit for edit in edits if edit.place == "inner"]
        if not inner:
            return cls(*suffix, True, *prefix)
        start, end = inner[0].start, inner[-1].end
        in_form = start + len(prefix[1]) - len(prefix[0])
        length = end - start + sum(len(edit.inserted) - len(edit.deleted) for edit in inner)
        return cls(lemma[start:end], form[in_form : in_form + length], False, *prefix, *suffix)

    def places(self, lemma: str) -> Iterator[tuple[str, str]]:
        """What stands to the left and to the right, wherever it could apply. The last place comes first."""
        if not (lemma.startswith(self.old_prefix) and lemma.endswith(self.old_suffix)):
            return
        stem = lemma[len(self.old_prefix) : len(lemma) - len(self.old_suffix)]
        last = len(stem) - len(self.old)
        for start in [last] if self.is_final else range(last - 1, 0, -1):
            if start > 0 and stem.startswith(self.old, start):
                yield stem[:start], stem[start + len(self.old) :]

    def applied(self, left: str, right: str) -> str:
        return self.new_prefix + left + self.new + right + self.new_suffix

    def text(self, spell: Callable[[str], str]) -> str:
        def arrow(old: str, new: str) -> str:
            return f"{spell(old) or '∅'} → {spell(new) or '∅'}"

        edges = {"prefix": (self.old_prefix, self.new_prefix), "suffix": (self.old_suffix, self.new_suffix)}
        return arrow(self.old, self.new) + "".join(
            f" (and the {edge} {arrow(*pair)})" for edge, pair in edges.items() if any(pair)
        )
