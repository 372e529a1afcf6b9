"""What a language model is given for one word, and the rule that cuts a form from its reply."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache

import regex

from morpholens.core.text import clean

OPENING = '"“„«‘`*'
UNFINISHED = "\N{REPLACEMENT CHARACTER}"  # How the first bytes of a character are decoded.


@dataclass(frozen=True)
class Prompt:
    """A form follows `text` after the `separator`. Besides letters, it may hold the characters of `inner`.

    If that is None, the form is the whole reply. `spans` has the characters at each position where a probe can read.
    Prompts with equal `examples` begin alike, and can share a cache.
    """

    text: str
    separator: str
    inner: str | None
    most_tokens: int
    spans: Mapping[str, range] = field(default_factory=dict)
    examples: Hashable = None
    has_special_tokens: bool = False

    def is_complete(self, reply: str) -> bool:
        """Whether the reply has gone past its form, or shows that it has none."""
        return self.inner is not None and self._start_of(reply).end() < len(reply)

    def form_in(self, reply: str, has_ended: bool) -> str:
        """Empty if the reply starts with no word, or if it was cut off before that ended."""
        if not (has_ended or self.is_complete(reply)):
            return ""
        form = reply if self.inner is None else self._start_of(reply)[1]
        return clean(form.replace(UNFINISHED, "")) if regex.search(r"[\p{L}\p{N}]", form) else ""

    def _start_of(self, reply: str) -> regex.Match:
        return regex.match(rf"[\s{regex.escape(OPENING)}]*({word_character(self.inner).pattern}*)", reply)


@lru_cache(maxsize=256)
def word_character(inner: str) -> regex.Pattern:
    return regex.compile(rf"[\p{{L}}\p{{M}}\p{{N}}{regex.escape("-'’" + UNFINISHED + inner)}]")


def inner_characters(*words: str) -> str:
    """Those of these words that would otherwise end a form."""
    return "".join(sorted(set(word_character("").sub("", "".join(words)))))
