"""Token ids: four special tokens, then symbols, then tags. No text can spell a tag or a special token."""

from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise
from typing import Any

import numpy as np

from morpholens.core.features import parse_tags, unfold
from morpholens.core.symbols import Segmenter, letter_of

SPECIAL_TOKENS = ["<pad>", "<s>", "</s>", "<unk>"]
PAD, BOS, EOS, UNK = range(4)


@dataclass(frozen=True)
class Vocabulary:
    """`symbols` are ordered from the commonest. Words come and go packed, with one letter for each symbol."""

    symbols: list[str]
    tags: list[str]

    @classmethod
    def from_rows(cls, words: Iterable[str], cells: Iterable[str], segmenter: Segmenter) -> Vocabulary:
        counts = Counter(chain.from_iterable(map(segmenter.split, words)))
        tags = {tag for cell in set(cells) for tag in unfold(parse_tags(cell))}
        return cls(sorted(counts, key=lambda symbol: (-counts[symbol], symbol)), sorted(tags))

    @cached_property
    def letters(self) -> list[str]:
        """The symbols as they stand in packed words."""
        return [letter_of(symbol, index) for index, symbol in enumerate(self.symbols)]

    @cached_property
    def tokens(self) -> list[str]:
        return [*SPECIAL_TOKENS, *self.symbols, *(f"[{tag}]" for tag in self.tags)]

    @cached_property
    def ids(self) -> dict[str, int]:
        """Of special tokens, letters, and tags in square brackets."""
        tokens = [*SPECIAL_TOKENS, *self.letters, *self.tokens[self.first_tag :]]
        return {token: index for index, token in enumerate(tokens)}

    @property
    def first_tag(self) -> int:
        return len(SPECIAL_TOKENS) + len(self.symbols)

    @property
    def never_generated(self) -> list[int]:
        return [PAD, BOS, UNK, *range(self.first_tag, len(self.tokens))]

    @property
    def never_first(self) -> list[int]:
        """What would let a form be empty or blank."""
        return [EOS, *(self.ids[symbol] for symbol in self.symbols if symbol.isspace())]

    def word(self, text: str) -> list[int]:
        ids = self.ids
        return [*(ids.get(symbol, UNK) for symbol in text), EOS]

    def source(self, lemma: str, tags: Iterable[str]) -> list[int]:
        return [*(self.ids[f"[{tag}]"] for tag in tags), *self.word(lemma)]

    def text(self, ids: Iterable[int], unknown: str = "") -> str:
        """A packed word, without tags and special tokens."""
        letters = self._letters_by_id
        return "".join([unknown if i == UNK else letters.get(i, "") for i in ids])

    @cached_property
    def _letters_by_id(self) -> dict[int, str]:
        return dict(enumerate(self.letters, len(SPECIAL_TOKENS)))


class Sequences:
    """Many id sequences in one array, so that one long word costs no memory for the others."""

    def __init__(self, ids: np.ndarray, lengths: np.ndarray) -> None:
        self.ids = ids
        self.lengths = lengths
        self.starts = lengths.cumsum() - lengths

    def __len__(self) -> int:
        return len(self.lengths)

    @classmethod
    def of(cls, sequences: Iterable[Sequence[int]]) -> Sequences:
        ids, lengths = array("i"), array("q")
        for sequence in sequences:
            ids.extend(sequence)
            lengths.append(len(sequence))
        return cls(np.array(ids, np.int32), np.array(lengths, np.int64))

    @classmethod
    def of_padded(cls, padded: np.ndarray) -> Sequences:
        """From sequences along the last axis."""
        is_token = padded != PAD
        return cls(padded[is_token], is_token.sum(-1).ravel())

    @classmethod
    def of_texts(cls, texts: Sequence[str]) -> Sequences:
        """From texts whose code points are the ids."""
        ids = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), "<i4")
        return cls(ids.astype(np.int32), np.fromiter(map(len, texts), np.int64, len(texts)))

    @classmethod
    def joined(cls, parts: Sequence[Sequences]) -> Sequences:
        return cls(np.concatenate([part.ids for part in parts]), np.concatenate([part.lengths for part in parts]))

    def texts(self) -> list[str]:
        whole = as_text(self.ids)
        return [whole[start:end] for start, end in pairwise([*self.starts.tolist(), len(whole)])]

    def below(self, limit: int) -> Sequences:
        is_kept = self.ids < limit
        kept_before = np.concatenate([[0], is_kept.cumsum()])
        return Sequences(self.ids[is_kept], kept_before[self.starts + self.lengths] - kept_before[self.starts])

    def padded(self, rows: np.ndarray, width: int | None = None) -> np.ndarray:
        """The chosen sequences along a new last axis, padded on the right."""
        steps = np.arange(width or self.lengths[rows].max())
        return padded_ids(self.ids, self.starts[rows], self.lengths[rows], steps).astype(np.int64)


def padded_ids(ids: Any, starts: Any, lengths: Any, steps: Any) -> Any:
    """For NumPy's arrays and torch's tensors alike. PAD is zero."""
    is_token = steps < lengths[..., None]
    return ids[(starts[..., None] + steps) * is_token] * is_token if len(ids) else is_token * PAD


def as_text(ids: np.ndarray) -> str:
    """The text whose code points are the ids. Sorting, slicing and aligning words is quick in that shape."""
    return ids.astype("<u4").tobytes().decode("utf-32-le", "surrogatepass")
