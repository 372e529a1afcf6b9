"""The transducer's batches, in which each word comes with its relatives among the training rows."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from morpholens.core.models.vocabulary import PAD, SPECIAL_TOKENS, Sequences
from morpholens.modeling import kernels
from morpholens.modeling.networks.network import Extras
from morpholens.modeling.training.batches import Batch, PaddedExamples, Stored
from morpholens.modeling.transducer.configuration import word_dtype
from morpholens.modeling.transducer.neighbours import NeighbourBatch, NeighbourTables, NeighbourTensors
from morpholens.modeling.transducer.stored_words import pack_words
from morpholens.modeling.transducer.word_memory import memory_of

LARGE_ALPHABET = 256
FORM_STEP = 8  # For CUDA graphs, relatives' forms are padded to a multiple of this.


class TransducerExamples(PaddedExamples):
    """A row's tags go with its relatives, and leave the source."""

    most_pairs = 400_000
    neighbours: NeighbourBatch
    inserted: set[int]  # The ids of the symbols that the stored rows insert.

    def as_read(self, sources: Sequences) -> Sequences:
        return sources.below(self.vocabulary.first_tag)

    def to_store(self, fold: int = 0) -> Stored:
        words = pack_words(self.tagged_sources, self.targets, self.is_real & (self.folds == fold))
        buffers = {"words": torch.from_numpy(words).to(word_dtype(self.vocabulary))}
        return Stored(buffers, config={"memory_size": len(words)})

    def consult(self, buffers_by_fold: Mapping[int, Mapping[str, Tensor]]) -> None:
        kernels.note_saving(math.inf)  # Training loads them in any case.
        originals = None if self.is_real.all() else self.originals
        parts = []
        self.inserted = set()
        for fold in np.unique(self.folds):  # The rows are in this order.
            memory = memory_of(buffers_by_fold[fold]["words"].cpu().numpy(), self.vocabulary)
            parts.append(memory.relatives(self.tagged_sources, np.flatnonzero(self.folds == fold), originals))
            self.inserted.update(memory.index.rules.inserted.ids.tolist())
        if parts:
            self.neighbours = NeighbourBatch.joined(parts)

    def sizes(self) -> dict[str, Any]:
        if len(self.vocabulary.symbols) <= LARGE_ALPHABET:
            return {}
        return {"insertable": sorted({len(SPECIAL_TOKENS), *self.inserted})}  # Never none: the commonest symbol joins.

    def extras_on(self, device: torch.device) -> Callable[[np.ndarray], Extras]:
        return NeighbourTables(self.neighbours, len(self.vocabulary.tags), device).take

    def is_new(self, batch: Batch) -> Tensor:
        return NeighbourTensors(*batch.extras).forms[0, :, 0, 0] == PAD

    def in_fewer_shapes(self, batch: Batch) -> Batch:
        neighbours = NeighbourTensors(*batch.extras)
        forms = F.pad(neighbours.forms, (0, -neighbours.forms.shape[-1] % FORM_STEP))
        return super().in_fewer_shapes(batch)._replace(extras=neighbours._replace(forms=forms))
