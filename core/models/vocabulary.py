"""Token ids: four special tokens, then symbols, then tags. No text can spell a tag or a special token."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Sized
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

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
    def from_rows(cls, words: Iterable[str], cells: Iterable[str], segmenter: Segmenter) -> "Vocabulary":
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

    def __init__(self, sequences: Sequence[Sized], ids: np.ndarray | None = None) -> None:
        self.lengths = np.fromiter(map(len, sequences), np.int64, len(sequences))
        self.starts = self.lengths.cumsum() - self.lengths
        self.ids = np.fromiter(chain.from_iterable(sequences), np.int32, self.lengths.sum()) if ids is None else ids  # type: ignore[arg-type]

    @classmethod
    def of_code_points(cls, texts: Sequence[str]) -> "Sequences":
        """From texts whose code points are the ids."""
        return cls(texts, np.frombuffer("".join([*texts, chr(PAD)]).encode("utf-32-le", "surrogatepass"), "<i4"))

    def rows(self, rows: np.ndarray) -> Iterator[list[int]]:
        spans = zip(self.starts[rows].tolist(), self.lengths[rows].tolist(), strict=True)
        return (self.ids[start : start + length].tolist() for start, length in spans)

    def below(self, limit: int) -> "Sequences":
        return Sequences([[i for i in ids if i < limit] for ids in self.rows(np.arange(len(self.lengths)))])

    def padded(self, rows: np.ndarray, width: int | None = None) -> np.ndarray:
        """The chosen sequences along a new last axis, padded on the right."""
        steps = np.arange(width or self.lengths[rows].max())
        ids = self.ids.take(self.starts[rows][..., None] + steps, mode="clip")
        return np.where(steps < self.lengths[rows][..., None], ids, PAD).astype(np.int64)
