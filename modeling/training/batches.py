"""Cuts rows into batches. By default their sources are equally long, so that the encoder needs no masks."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn import functional as F

from morpholens.core.models.description import Description
from morpholens.core.models.queries import make_queries
from morpholens.core.models.vocabulary import Sequences
from morpholens.modeling.networks.network import Extras
from morpholens.modeling.training.device_sequences import DeviceSequences
from morpholens.modeling.vectors import LemmaVectors

ORDER, WORDS, DROPOUT = range(3)
TARGET_STEP = 2  # For CUDA graphs, targets are padded to a multiple of this, which halves their number.


def generator(purpose: int, seed: int, epoch: int) -> np.random.Generator:
    """Random numbers that depend on nothing before this epoch, so that a resumed run draws the same."""
    return np.random.default_rng([purpose, seed, epoch])


class Batch(NamedTuple):
    """Token ids [seed, step, word], and lemma vectors [seed, word, size] whose size may be zero."""

    source: Tensor
    target: Tensor
    vectors: Tensor
    extras: Extras = ()

    @property
    def tensors(self) -> list[Tensor]:
        return [self.source, self.target, self.vectors, *self.extras]

    def map(self, function: Callable[[Tensor], Tensor]) -> Batch:
        source, target, vectors, *extras = map(function, self.tensors)
        return Batch(source, target, vectors, tuple(extras))


class Stored(NamedTuple):
    """What a checkpoint keeps of its training rows: buffers, and the fields of its config that describe them."""

    buffers: dict[str, Tensor]
    config: dict[str, Any]


class Tables(NamedTuple):
    """All that batches are cut from, on the device that trains."""

    sources: DeviceSequences
    targets: DeviceSequences
    lemma_ids: Tensor
    vectors: Tensor
    extras: Callable[[np.ndarray], Extras]


class Examples:
    """The rows of a split as token ids.

    With a column `chance`, an epoch draws `epoch_size` rows in proportion to it, and with `fold` each seed draws only
    from its own, as `fold_of_seed` says. A row whose `original` is not its lemma has a synthetic stem.
    """

    device = torch.device("cpu")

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
            return Sequences.of(self.vocabulary.source(query.lemma, query.tags) for query in queries)

        self.vocabulary = description.vocabulary
        self.tagged_sources = sources(rows["lemma"])
        self.sources = self.as_read(self.tagged_sources)
        self.targets = Sequences.of(self.vocabulary.word(description.pack(form)) for form in rows["form"].tolist())

        originals = rows.get("original", rows["lemma"])
        self.originals = sources(originals) if "original" in rows else self.tagged_sources
        self.is_real = (originals == rows["lemma"]).to_numpy()
        self.lemma_ids, lemmas = pd.factorize(originals.map(description.fold))
        self.vectors = vectors(list(lemmas)) if vectors and len(rows) else np.zeros((len(lemmas), 0), np.float32)

        self.folds = np.broadcast_to(rows.get("fold", 0), len(rows))
        self.fold_of_seed = fold_of_seed or {}
        self.chances = np.broadcast_to(rows.get("chance", 1.0), len(rows)) if {"chance", "fold"} & set(rows) else None
        self.epoch_size = epoch_size or len(rows) // max(1, len(set(self.fold_of_seed.values())))

    def __len__(self) -> int:
        return len(self.lemma_ids)

    # An architecture that stores its training rows, or wants other batches, overrides these and `spans`.

    def as_read(self, sources: Sequences) -> Sequences:
        return sources

    def to_store(self, fold: int = 0) -> Stored:
        """What a model keeps that trains on this fold."""
        return Stored({}, {})

    def consult(self, buffers_by_fold: Mapping[int, Mapping[str, Tensor]]) -> None:
        """Look up these rows in what the model keeps, once, before any batch is made."""

    def sizes(self) -> dict[str, Any]:
        """The fields of the config that follow from these rows, once they have been looked up."""
        return {}

    def extras_on(self, device: torch.device) -> Callable[[np.ndarray], Extras]:
        """A function from row numbers to what else their batch holds."""
        return lambda rows: ()

    def is_new(self, batch: Batch) -> Tensor:
        """For each word, whether the model must answer without a stored form."""
        return torch.ones_like(batch.target[0, 0], dtype=torch.bool)

    def in_fewer_shapes(self, batch: Batch) -> Batch:
        """Padded, since each shape needs a CUDA graph of its own."""
        return batch._replace(target=F.pad(batch.target, (0, 0, 0, -batch.target.shape[1] % TARGET_STEP)))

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
        ends = np.unique(self.epoch_lengths, return_counts=True)[1].cumsum().tolist()
        spans = []
        for start, end in pairwise([0, *ends]):
            spans += [slice(first, min(first + batch_size, end)) for first in range(start, end, batch_size)]
        return spans

    def epoch(
        self, epoch: int, seeds: Sequence[int], order_seed: int, batch_size: int, sort_targets: bool
    ) -> Iterator[np.ndarray]:
        """Row numbers [seed, word] of each batch. Seeds share the order of shapes, and draw their own words."""
        rows = np.stack([self._sorted_draw(seed, generator(WORDS, seed, epoch), sort_targets) for seed in seeds])
        spans = self.spans(batch_size)
        return (rows[:, spans[i]] for i in generator(ORDER, order_seed, epoch).permutation(len(spans)))

    def _sorted_draw(self, seed: int, random: np.random.Generator, sort_targets: bool) -> np.ndarray:
        rows = np.arange(len(self)) if self.chances is None else self._draw(seed, random)
        numbers = _row_numbers(rows)
        keys = [random.random(len(rows)), self.sources.lengths[numbers]]  # The last key comes first.
        if sort_targets:
            keys.insert(1, self.targets.lengths[numbers])
        return rows[np.lexsort(keys)]

    def _draw(self, seed: int, random: np.random.Generator) -> np.ndarray:
        """Systematic sampling within each length. Where a fold has no word that long, ~row only holds the place."""
        assert self.chances is not None
        chances = self.chances * (self.folds == self.fold_of_seed.get(seed, 0))
        drawn = []
        for length, count in zip(*np.unique(self.epoch_lengths, return_counts=True), strict=True):
            rows = random.permutation(np.flatnonzero(self.sources.lengths == length))
            bounds = chances[rows].cumsum()
            points = (random.random() + np.arange(count)) / count * bounds[-1]
            drawn.append(rows[np.searchsorted(bounds, points, "right")] if bounds[-1] else np.full(count, ~rows[0]))
        return np.concatenate(drawn)

    def in_order(self, seeds: int, batch_size: int) -> list[np.ndarray]:
        rows = np.lexsort((self.targets.lengths, self.sources.lengths))
        return [np.tile(rows[span], (seeds, 1)) for span in self.spans(batch_size)]

    def on(self, device: torch.device) -> Self:
        """A copy whose batches are made there."""
        moved = copy(self)
        moved.device = device
        vars(moved).pop("tables", None)
        return moved

    @cached_property
    def tables(self) -> Tables:
        return Tables(
            sources=DeviceSequences(self.sources, self.device),
            targets=DeviceSequences(self.targets, self.device),
            lemma_ids=torch.tensor(self.lemma_ids, device=self.device),
            vectors=torch.from_numpy(self.vectors).to(self.device),
            extras=self.extras_on(self.device),
        )

    def batch(self, rows: np.ndarray) -> Batch:
        """Only row numbers go to the device."""
        tables, numbers = self.tables, _row_numbers(rows)
        words, is_counted = (
            torch.from_numpy(array).to(self.device, non_blocking=True) for array in (numbers, rows >= 0)
        )
        targets = tables.targets.padded(words, self.targets.lengths[numbers].max())
        return Batch(
            source=tables.sources.padded(words, self.sources.lengths[numbers].max()).mT.contiguous(),
            target=(targets * is_counted[..., None]).mT.contiguous(),  # Padding has no loss.
            vectors=tables.vectors[tables.lemma_ids[words]],
            extras=tables.extras(numbers),
        )


class PaddedExamples(Examples):
    """For a network that takes sources of mixed length. Its memory grows with their square, so long ones go in few."""

    most_pairs = 2_000_000  # Of two positions, in one batch.

    def spans(self, batch_size: int) -> list[slice]:
        spans = []
        end = len(self.epoch_lengths)
        while end:
            size = int(np.clip(self.most_pairs // self.epoch_lengths[end - 1] ** 2, 1, min(batch_size, end)))
            spans.append(slice(end - size, end))
            end -= size
        return spans


def _row_numbers(rows: np.ndarray) -> np.ndarray:
    """Also of those that only hold a place."""
    return np.where(rows < 0, ~rows, rows)
