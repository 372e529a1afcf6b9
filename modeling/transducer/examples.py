"""The transducer's batches, in which each word comes with its relatives among the training rows."""

from collections.abc import Iterator, Mapping

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from morpholens.core.models.vocabulary import PAD, Sequences
from morpholens.modeling.networks.network import Extras
from morpholens.modeling.training.batches import Batch, Examples, Stored
from morpholens.modeling.transducer.configuration import word_dtype
from morpholens.modeling.transducer.neighbours import NeighbourBatch, NeighbourTensors, Relative
from morpholens.modeling.transducer.word_memory import memory_of, pack_words

MAX_LATTICE = 4_000_000
FORM_STEP = 8  # For CUDA graphs, relatives' forms are padded to a multiple of this.


class TransducerExamples(Examples):
    """A row's tags go with its relatives, and leave the source."""

    neighbours: NeighbourBatch

    def as_read(self, sources: Sequences) -> Sequences:
        return sources.below(self.vocabulary.first_tag)

    def to_store(self, fold: int = 0) -> Stored:
        words = pack_words(self.tagged_sources, self.targets, self.is_real & (self.folds == fold))
        buffers = {"words": torch.from_numpy(words).to(word_dtype(self.vocabulary))}
        return Stored(buffers, config={"memory_size": len(words)})

    def consult(self, buffers_by_fold: Mapping[int, Mapping[str, Tensor]]) -> None:
        def relatives() -> Iterator[list[Relative]]:
            for fold in np.unique(self.folds):  # The rows are in this order.
                rows = np.flatnonzero(self.folds == fold)
                memory = memory_of(buffers_by_fold[fold]["words"].cpu().numpy(), self.vocabulary)
                yield from memory.relatives_of_each(self.tagged_sources.rows(rows), self.originals.rows(rows))

        self.neighbours = NeighbourBatch(relatives(), len(self.vocabulary.tags))

    def extras(self, rows: np.ndarray) -> Extras:
        return self.neighbours.take(rows)

    def is_new(self, batch: Batch) -> Tensor:
        return NeighbourTensors(*batch.extras).forms[0, :, 0, 0] == PAD

    def in_fewer_shapes(self, batch: Batch) -> Batch:
        neighbours = NeighbourTensors(*batch.extras)
        forms = F.pad(neighbours.forms, (0, -neighbours.forms.shape[-1] % FORM_STEP))
        return super().in_fewer_shapes(batch)._replace(extras=neighbours._replace(forms=forms))

    def spans(self, batch_size: int) -> list[slice]:
        """It takes lemmas of mixed length. Its memory grows with the cube of that, so long ones go in few."""
        spans = []
        end = len(self.epoch_lengths)
        while end:
            size = int(np.clip(MAX_LATTICE // self.epoch_lengths[end - 1] ** 3, 1, min(batch_size, end)))
            spans.append(slice(end - size, end))
            end -= size
        return spans
