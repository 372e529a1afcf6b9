"""Token ids: four special tokens, then symbols, then tags. No text can spell a tag or a special token."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from morpholens.dataset_scripts.features import parse_tags, unfold

SPECIAL_TOKENS = ["<pad>", "<s>", "</s>", "<unk>"]
PAD, BOS, EOS, UNK = range(4)


@dataclass(frozen=True)
class Vocabulary:
    """`symbols` are ordered from the commonest."""

    symbols: list[str]
    tags: list[str]

    @classmethod
    def from_rows(cls, lemmas: Iterable[str], cells: Iterable[str], forms: Iterable[str]) -> "Vocabulary":
        counts = Counter("".join(chain(lemmas, forms)))
        tags = {tag for cell in set(cells) for tag in unfold(parse_tags(cell))}
        return cls(sorted(counts, key=lambda symbol: (-counts[symbol], symbol)), sorted(tags))

    @cached_property
    def tokens(self) -> list[str]:
        return [*SPECIAL_TOKENS, *self.symbols, *(f"[{tag}]" for tag in self.tags)]

    @cached_property
    def ids(self) -> dict[str, int]:
        return {token: index for index, token in enumerate(self.tokens)}

    @property
    def never_generated(self) -> list[int]:
        return [PAD, BOS, UNK, *range(len(self.tokens) - len(self.tags), len(self.tokens))]

    @property
    def never_first(self) -> list[int]:
        """What would let a form be empty or blank."""
        return [EOS, *(self.ids[symbol] for symbol in self.symbols if symbol.isspace())]

    def word(self, text: str) -> list[int]:
        ids = self.ids
        return [*(ids.get(symbol, UNK) for symbol in text), EOS]

    def source(self, lemma: str, tags: Iterable[str]) -> list[int]:
        return [*(self.ids[f"[{tag}]"] for tag in tags), *self.word(lemma)]

    def text(self, ids: Iterable[int]) -> str:
        tokens = self.tokens
        return "".join([tokens[index] for index in ids if index > UNK])


class Sequences:
    """Many id sequences in one array, so that one long word costs no memory for the others."""

    def __init__(self, sequences: Sequence[Sequence[int]]) -> None:
        self.lengths = np.fromiter(map(len, sequences), np.int64, len(sequences))
        self.starts = self.lengths.cumsum() - self.lengths
        self.ids = np.fromiter(chain.from_iterable(sequences), np.int32, self.lengths.sum())

    def padded(self, rows: np.ndarray, width: int | None = None) -> np.ndarray:
        """The chosen sequences along a new last axis, padded on the right."""
        steps = np.arange(width or self.lengths[rows].max())
        ids = self.ids.take(self.starts[rows][..., None] + steps, mode="clip")
        return np.where(steps < self.lengths[rows][..., None], ids, PAD).astype(np.int64)
