"""The relatives that the transducer recalls for a word, and the tensors in which its network gets them."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from morpholens.core.models.vocabulary import Sequences
from morpholens.modeling.training.device_sequences import DeviceSequences


class Kind(Enum):
    ITSELF = auto()  # The training row that is asked for.
    PROPOSED = auto()  # A form by analogy with other lemmas in that cell.
    SAME_LEMMA = auto()  # A form of this lemma in another cell.
    BORROWED = auto()  # One by analogy with the lemmas that end most like it, in another cell.


KINDS = (Kind.ITSELF, *[Kind.PROPOSED] * 3, *[Kind.SAME_LEMMA] * 5, *[Kind.BORROWED] * 3)  # What each slot holds.

# The facts by which the network judges a relative. Each is a whole number below FACT_RANGE.
FACTS, FACT_RANGE = 8, 12
SLOT = 0  # Counted from 1; 0 if it is empty.
SHARED = 1  # The length of the ending that the lemma shares with the words behind this form.
UNSHARED = 2  # What else the lemma has; 0 if those words contain it.
HEAD = 3  # 1 if one of them is the whole of that ending, as a compound's head is.
VOTES = 4  # How many of them take this rule, on a logarithmic scale.
SHARE = 5  # Their share, in tenths.
BROAD_SHARE = 6  # The same for the longest ending that has BROAD_EVIDENCE words.
DISTANCE = 7  # The tags by which its cell differs; a proposal's lag behind the best ending; 1 if ITSELF has variants.


class NeighbourTensors(NamedTuple):
    """Each is [..., slot, size]: a 1 for each tag, facts, and token ids. The first slot has the asked-for tags."""

    tags: Tensor
    facts: Tensor
    forms: Tensor


class NeighbourBatch(NamedTuple):
    """The relatives of many words, stored compactly. `tags` and `facts` are [word, slot, size], with tags as bits."""

    tags: np.ndarray
    facts: np.ndarray
    forms: Sequences

    @classmethod
    def joined(cls, parts: Sequence[NeighbourBatch]) -> NeighbourBatch:
        tags, facts, forms = zip(*parts, strict=True)
        return cls(np.concatenate(tags), np.concatenate(facts), Sequences.joined(forms))


class NeighbourTables:
    """A `NeighbourBatch` on a device."""

    def __init__(self, batch: NeighbourBatch, tag_count: int, device: torch.device) -> None:
        self.widths = batch.forms.lengths.reshape(-1, len(KINDS)).max(1, initial=1)
        self.tags, self.facts = (torch.from_numpy(array).to(device) for array in (batch.tags, batch.facts))
        self.forms = DeviceSequences(batch.forms, device)
        tags = torch.arange(max(1, tag_count), device=device)
        self.tag_bytes, self.tag_bits = tags // 8, (tags % 8).to(torch.uint8)

    def take(self, rows: np.ndarray) -> NeighbourTensors:
        words = torch.from_numpy(rows).to(self.tags.device, non_blocking=True)
        slots = words[..., None] * len(KINDS) + torch.arange(len(KINDS), device=words.device)
        tags = self.tags[words][..., self.tag_bytes] >> self.tag_bits & 1
        return NeighbourTensors(tags, self.facts[words], self.forms.padded(slots, self.widths[rows].max()))
