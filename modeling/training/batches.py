"""Cuts rows into batches whose sources are equally long, so that the encoder needs no masks, or else nearly so."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from morpholens.core.models.description import Description
from morpholens.core.models.queries import make_queries
from morpholens.core.models.vocabulary import Sequences
from morpholens.modeling.vectors import LemmaVectors
from morpholens.modeling.word_memory import Recall, Recollections, memory_of, pack_words

ORDER, WORDS, DROPOUT = range(3)
MAX_LATTICE = 4_000_000


def generator(purpose: int, seed: int, epoch: int) -> np.random.Generator:
    """Random numbers that depend on nothing before this epoch, so that a resumed run draws the same."""
    return np.random.default_rng([purpose, seed, epoch])


class Batch(NamedTuple):
    """Token ids [seed, step, word], lemma vectors [seed, word, size] whose size may be zero, and any `Recall`."""

    source: Tensor
    target: Tensor
    vectors: Tensor
    recall: Recall | None = None

    @property
    def tensors(self) -> list[Tensor]:
        return [self.source, self.target, self.vectors, *(self.recall or ())]

    def map(self, function: Callable[[Tensor], Tensor]) -> "Batch":
        source, target, vectors, *recall = map(function, self.tensors)
        return Batch(source, target, vectors, Recall(*recall) if recall else None)

    def to(self, device: torch.device) -> "Batch":
        return self.map(lambda part: part.to(device))


class Examples:
    """The rows of a split as token ids.

    With a column `chance`, an epoch draws `epoch_size` rows in proportion to it, and with `fold` each seed draws only
    from its own, as `fold_of_seed` says. A row whose `original` is not its lemma has a synthetic stem.
    """

    def __init__(
        self,
        rows: pd.DataFrame,
        description: Description,
        vectors: LemmaVectors | None,
        epoch_size: int | None = None,
        fold_of_seed: Mapping[int, int] | None = None,
    ) -> None:
        def sources(lemmas: pd.Series) -> Sequences:
            queries = make_queries(description, lemmas.tolist(), rows["features"].tolist(), ignore_unseen_tags=True)
            return Sequences([self.vocabulary.source(query.lemma, query.tags) for query in queries])

        self.vocabulary, originals = description.vocabulary, rows.get("original", rows["lemma"])
        self.sources = sources(rows["lemma"])
        self.originals = sources(originals) if "original" in rows else self.sources
        self.targets = Sequences([self.vocabulary.word(description.pack(form)) for form in rows["form"].tolist()])
        self.is_real = (originals == rows["lemma"]).to_numpy()
        self.lemma_ids, lemmas = pd.factorize(originals.map(description.fold))
        self.vectors = vectors(list(lemmas)) if vectors and len(rows) else np.zeros((len(lemmas), 0), np.float32)
        self.folds, self.fold_of_seed = np.broadcast_to(rows.get("fold", 0), len(rows)), fold_of_seed or {}
        self.chances = np.broadcast_to(rows.get("chance", 1.0), len(rows)) if {"chance", "fold"} & set(rows) else None
        self.epoch_size = epoch_size or len(rows) // max(1, len(set(self.fold_of_seed.values())))
        self.recollections: Recollections | None = None

    def __len__(self) -> int:
        return len(self.lemma_ids)

    def words(self, fold: int = 0) -> np.ndarray:
        """What a transducer that trains on these rows remembers."""
        return pack_words(self.sources, self.targets, self.is_real & (self.folds == fold))

    def recall_from(self, words: Mapping[int, np.ndarray]) -> None:
        """Look up each row's relatives among its fold's words. Its tags go with them, and leave the source."""
        vocabulary = self.vocabulary
        relatives = (
            memory_of(words[fold], vocabulary).recollect(self.sources.rows(rows), self.originals.rows(rows))
            for fold in np.unique(self.folds)  # The rows are in this order.
            for rows in [np.flatnonzero(self.folds == fold)]
        )
        self.recollections = Recollections(chain.from_iterable(relatives), len(vocabulary.tags))
        self.sources = self.sources.below(vocabulary.first_tag)

    @cached_property
    def epoch_lengths(self) -> np.ndarray:
        """The sorted source lengths of an epoch. They are the same for all seeds and epochs, and so are the shapes."""
        if self.chances is None:
            return np.sort(self.sources.lengths)
        mass = np.bincount(self.sources.lengths, self.chances)
        counts = np.maximum(np.round(mass / mass.sum() * self.epoch_size), mass > 0)
        return np.repeat(np.arange(len(mass)), counts.astype(int))

    def spans(self, batch_size: int) -> list[slice]:
        """Where the batches lie among an epoch's rows, once these are sorted by source length."""
        if self.recollections:
            return _padded_spans(self.epoch_lengths, batch_size)
        ends = np.unique(self.epoch_lengths, return_counts=True)[1].cumsum().tolist()
        return [
            slice(first, min(first + batch_size, end))
            for start, end in zip([0, *ends], ends, strict=False)
            for first in range(start, end, batch_size)
        ]

    def epoch(
        self, epoch: int, seeds: Sequence[int], order_seed: int, batch_size: int, sort_targets: bool
    ) -> Iterator[np.ndarray]:
        """Row numbers [seed, word] of each batch. Seeds share the order of shapes, and draw their own words."""
        rows = np.stack([self._sorted_draw(seed, generator(WORDS, seed, epoch), sort_targets) for seed in seeds])
        spans = self.spans(batch_size)
        return (rows[:, spans[i]] for i in generator(ORDER, order_seed, epoch).permutation(len(spans)))

    def _sorted_draw(self, seed: int, random: np.random.Generator, sort_targets: bool) -> np.ndarray:
        rows = np.arange(len(self)) if self.chances is None else self._draw(seed, random)
        own = np.where(rows < 0, ~rows, rows)
        keys = (self.targets.lengths[own],) * sort_targets + (self.sources.lengths[own],)
        return rows[np.lexsort((random.random(len(rows)), *keys))]

    def _draw(self, seed: int, random: np.random.Generator) -> np.ndarray:
        """Systematic sampling within each length. Where a fold has no word that long, ~row only holds the place."""
        assert self.chances is not None
        chances, drawn = self.chances * (self.folds == self.fold_of_seed.get(seed, 0)), []
        for length, count in zip(*np.unique(self.epoch_lengths, return_counts=True), strict=True):
            rows = random.permutation(np.flatnonzero(self.sources.lengths == length))
            bounds = chances[rows].cumsum()
            points = (random.random() + np.arange(count)) / count * bounds[-1]
            drawn.append(rows[np.searchsorted(bounds, points, "right")] if bounds[-1] else np.full(count, ~rows[0]))
        return np.concatenate(drawn)

    def in_order(self, seeds: int, batch_size: int) -> list[np.ndarray]:
        rows = np.lexsort((self.targets.lengths, self.sources.lengths))
        return [np.tile(rows[span], (seeds, 1)) for span in self.spans(batch_size)]

    def batch(self, rows: np.ndarray) -> Batch:
        counted, rows = rows >= 0, np.where(rows < 0, ~rows, rows)
        sides = self.sources.padded(rows), self.targets.padded(rows) * counted[..., None]  # Padding has no loss.
        source, target = (torch.from_numpy(side).mT.contiguous() for side in sides)
        recall = self.recollections.take(rows) if self.recollections else None
        return Batch(source, target, torch.from_numpy(self.vectors[self.lemma_ids[rows]]), recall)


def _padded_spans(lengths: np.ndarray, batch_size: int) -> list[slice]:
    """The transducer takes lemmas of mixed length. Its memory grows with the cube of that, so long ones go in few."""
    spans, end = [], len(lengths)
    while end:
        size = int(np.clip(MAX_LATTICE // lengths[end - 1] ** 3, 1, min(batch_size, end)))
        spans.append(slice(end - size, end))
        end -= size
    return spans
