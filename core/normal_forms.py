"""How a text chooses among the sequences of code points that Unicode holds equivalent, such as ä and a + ¨."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from functools import cache, cached_property
from itertools import combinations
from typing import Any

import regex

from morpholens.core.text import composed, decomposed

SAMPLED_WORDS = 20_000
# What may have several spellings: a Hangul syllable, a character with marks, or one that Unicode takes apart.
CLUSTER = regex.compile(
    r"[\u1100-\u1112][\u1161-\u1175][\u11a8-\u11c2]?|[\uac00-\ud7a3][\u11a8-\u11c2]?|\P{M}?\p{M}+|\p{dt=canonical}"
)


@dataclass(frozen=True)
class Convention:
    """What a text shows. It has no entry for what it does not show.

    `is_decomposed` says it of "letters" with diacritics, of "hangul", and of the "exclusions" that NFC never composes,
    such as क़. `goes_first` says which marks precede those that NFC puts before them, as the shadda precedes a vowel.
    `exceptions` are the clusters, in NFC, that are written otherwise than these two say.
    """

    is_decomposed: dict[str, bool] = field(default_factory=dict)
    goes_first: dict[str, bool] = field(default_factory=dict)
    exceptions: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, words: Sequence[str]) -> Convention:
        """What most of the words do."""
        words = [word for word in words if not word.isascii()]
        sample = words[:: len(words) // SAMPLED_WORDS + 1]
        clusters = Counter(CLUSTER.findall(" ".join(sample)))
        general = cls(
            is_decomposed=_majorities((*vote, n) for text, n in clusters.items() for vote in _decompositions(text)),
            goes_first=_majorities((*vote, n) for text, n in clusters.items() for vote in _orders(text)),
        )
        commonest: dict[str, str] = {}
        for text, _ in clusters.most_common():
            commonest.setdefault(composed(text), text)
        exceptions = {cluster: text for cluster, text in commonest.items() if general.spell(cluster) != text}
        return cls(general.is_decomposed, general.goes_first, exceptions)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    def __or__(self, other: Convention) -> Convention:
        """What both show. Where they differ, `other` prevails."""
        kept = {cluster: text for cluster, text in self.exceptions.items() if other.spell(text) == text}
        return Convention(
            self.is_decomposed | other.is_decomposed, self.goes_first | other.goes_first, kept | other.exceptions
        )

    def spell(self, text: str) -> str:
        """`text`, in any normal form, by this convention. What that says nothing of stays as it is."""
        return text if text.isascii() else CLUSTER.sub(self._spell_match, text)

    @cached_property
    def _spelt(self) -> dict[str, str]:
        return {}

    def _spell_match(self, match: regex.Match[str]) -> str:
        cluster = match[0]
        if cluster not in self._spelt:
            self._spelt[cluster] = self.exceptions.get(composed(cluster)) or self._by_rule(cluster)
        return self._spelt[cluster]

    def _by_rule(self, cluster: str) -> str:
        is_decomposed = dict(_decompositions(cluster)) | self.is_decomposed
        goes_first = dict(_orders(cluster)) | self.goes_first
        shown = [kind in self.is_decomposed for kind, _ in _decompositions(cluster)]
        shown += [mark in self.goes_first for mark, _ in _orders(cluster)]
        if not any(shown):
            return cluster
        text = decomposed(cluster) if is_decomposed.get(_kind(cluster)) else composed(cluster)
        if not is_decomposed.get("exclusions", True):
            text = _with_exclusions_composed(text)
        early = sorted((mark for mark in text[1:] if goes_first.get(mark)), key=unicodedata.combining, reverse=True)
        reordered = text[0] + "".join(early) + "".join(mark for mark in text[1:] if mark not in early)
        return reordered if composed(reordered) == composed(cluster) else text


def _kind(cluster: str) -> str:
    return "hangul" if "\uac00" <= composed(cluster)[0] <= "\ud7a3" else "letters"


def _decompositions(cluster: str) -> Iterator[tuple[str, bool]]:
    """For each kind of composition that is open to the cluster, whether it goes without."""
    whole = composed(cluster)
    apart = decomposed(cluster)
    if len(whole) < len(apart):
        yield _kind(cluster), len(cluster) == len(apart)
    elif _with_exclusions_composed(whole) != whole:
        yield "exclusions", len(cluster) == len(apart)


def _orders(cluster: str) -> Iterator[tuple[str, bool]]:
    """For each two marks that NFC would sort, the one that it puts last, and whether that stands first here."""
    for first, second in combinations(filter(unicodedata.combining, cluster), 2):
        if unicodedata.combining(first) > unicodedata.combining(second):
            yield first, True
        elif unicodedata.combining(first) < unicodedata.combining(second):
            yield second, False


def _majorities(votes: Iterable[tuple[str, bool, int]]) -> dict[str, bool]:
    lead: dict[str, int] = defaultdict(int)
    for question, answer, count in votes:
        lead[question] += count if answer else -count
    return {question: margin > 0 for question, margin in sorted(lead.items())}


def _with_exclusions_composed(cluster: str) -> str:
    return _exclusions().get(cluster[:2], cluster[:2]) + cluster[2:]


@cache
def _exclusions() -> dict[str, str]:
    """The letters of Indic scripts, Tibetan and Hebrew that NFC takes apart, by their parts."""
    letters = map(chr, (*range(0x0900, 0x1000), *range(0xFB1D, 0xFB4F)))
    return {composed(letter): letter for letter in letters if len(composed(letter)) == 2}
