"""The relatives that the transducer recalls for a word, and the tensors in which its network gets them."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from morpholens.core.models.vocabulary import Sequences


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
    def joined(cls, parts: Sequence["NeighbourBatch"]) -> "NeighbourBatch":
        tags, facts, forms = zip(*parts, strict=True)
        return cls(np.concatenate(tags), np.concatenate(facts), Sequences.joined(forms))

    def take(self, rows: np.ndarray, tag_count: int) -> NeighbourTensors:
        slots = rows[..., None] * len(KINDS) + np.arange(len(KINDS))
        width = max(1, self.forms.lengths[slots].max())
        tags = np.unpackbits(self.tags[rows], axis=-1, count=max(1, tag_count), bitorder="little")
        return NeighbourTensors(*map(torch.from_numpy, (tags, self.facts[rows], self.forms.padded(slots, width))))
