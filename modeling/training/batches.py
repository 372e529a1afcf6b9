"""Cuts rows into batches whose sources are equally long, so that the encoder needs no masks."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from morpholens.modeling.description import Description
from morpholens.modeling.inflector import make_queries
from morpholens.modeling.spelling import lower
from morpholens.modeling.vectors import LemmaVectors
from morpholens.modeling.vocabulary import Sequences, Vocabulary

ORDER, WORDS, DROPOUT = range(3)


def generator(purpose: int, seed: int, epoch: int) -> np.random.Generator:
    """Random numbers that depend on nothing before this epoch, so that a resumed run draws the same."""
    return np.random.default_rng([purpose, seed, epoch])


class Batch(NamedTuple):
    """Token ids [seed, step, word], and lemma vectors [seed, word, size], whose size may be zero."""

    source: Tensor
    target: Tensor
    vectors: Tensor

    def to(self, device: torch.device) -> "Batch":
        return Batch(*(part.to(device) for part in self))


class Examples:
    """The rows of a split as token ids."""

    def __init__(self, rows: pd.DataFrame, description: Description, vectors: LemmaVectors | None) -> None:
        vocabulary, fold = (
            Vocabulary(description.symbols, description.tags),
            lower if description.lowercase else str,
        )
        queries = make_queries(description, rows["lemma"].tolist(), rows["features"].tolist(), ignore_unseen_tags=True)
        self.sources = Sequences([vocabulary.source(query.lemma, query.tags) for query in queries])
        self.targets = Sequences([vocabulary.word(fold(form)) for form in rows["form"].tolist()])
        self.lemma_ids, lemmas = pd.factorize(np.array([query.lemma for query in queries], dtype=object))
        self.vectors = vectors(list(lemmas)) if vectors and queries else np.zeros((len(lemmas), 0), np.float32)

    def __len__(self) -> int:
        return len(self.lemma_ids)

    def spans(self, batch_size: int) -> list[slice]:
        """Where the batches lie among the rows, once these are sorted by source length."""
        ends = np.unique(self.sources.lengths, return_counts=True)[1].cumsum().tolist()
        return [
            slice(first, min(first + batch_size, end))
            for start, end in zip([0, *ends], ends, strict=False)
            for first in range(start, end, batch_size)
        ]

    def epoch(
        self, epoch: int, seeds: Sequence[int], order_seed: int, batch_size: int, sort_targets: bool
    ) -> Iterator[np.ndarray]:
        """Row numbers [seed, word] of each batch. Seeds share the order of shapes, and draw their own words."""
        keys = (self.targets.lengths,) * sort_targets + (self.sources.lengths,)
        rows = np.stack([np.lexsort((generator(WORDS, seed, epoch).random(len(self)), *keys)) for seed in seeds])
        spans = self.spans(batch_size)
        return (rows[:, spans[i]] for i in generator(ORDER, order_seed, epoch).permutation(len(spans)))

    def in_order(self, seeds: int, batch_size: int) -> list[np.ndarray]:
        rows = np.lexsort((self.targets.lengths, self.sources.lengths))
        return [np.tile(rows[span], (seeds, 1)) for span in self.spans(batch_size)]

    def batch(self, rows: np.ndarray) -> Batch:
        source, target = (torch.from_numpy(side.padded(rows)).mT.contiguous() for side in (self.sources, self.targets))
        return Batch(source, target, torch.from_numpy(self.vectors[self.lemma_ids[rows]]))
