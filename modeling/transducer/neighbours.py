"""The relatives that the transducer recalls for a word, and the tensors in which its network gets them."""

from collections.abc import Iterable
from enum import Enum, auto
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from morpholens.core.models.vocabulary import EOS, Sequences

FACT_RANGE = 12  # Every fact is a whole number below this.
WORDS_AT_ONCE = 1000
END = chr(EOS)


class Kind(Enum):
    ITSELF = auto()  # The training row that is asked for.
    PROPOSED = auto()  # A form by analogy with other lemmas in that cell.
    SAME_LEMMA = auto()  # A form of this lemma in another cell.
    BORROWED = auto()  # One by analogy with the lemmas that end most like it, in another cell.


KINDS = (Kind.ITSELF, *[Kind.PROPOSED] * 3, *[Kind.SAME_LEMMA] * 5, *[Kind.BORROWED] * 3)  # What each slot holds.


class Relative(NamedTuple):
    """After the first two fields come the facts by which the network judges it."""

    form: str
    cell: int  # A bit for each tag.
    slot: int = 0  # Counted from 1; 0 if it is empty.
    shared: int = 0  # The length of the ending that the lemma shares with the words behind this form.
    unshared: int = 0  # What else the lemma has; 0 if those words contain it.
    head: int = 0  # 1 if one of them is the whole of that ending, as a compound's head is.
    votes: int = 0  # How many of them take this rule, on a logarithmic scale.
    share: int = 0  # Their share, in tenths.
    broad_share: int = 0  # The same for the longest ending that has BROAD_EVIDENCE words.
    # The tags by which its cell differs; a proposal's lag behind the best ending; 1 if ITSELF has variants.
    distance: int = 0


FACTS = len(Relative._fields) - 2
NOTHING = Relative(form="", cell=0)


class NeighbourTensors(NamedTuple):
    """Each is [..., slot, size]: a 1 for each tag, facts, and token ids. The first slot has the asked-for tags."""

    tags: Tensor
    facts: Tensor
    forms: Tensor


class NeighbourBatch:
    """The relatives of many words, stored compactly."""

    def __init__(self, relatives_of_each: Iterable[list[Relative]], tag_count: int) -> None:
        cell_numbers: dict[int, int] = {}
        forms = []
        columns = [np.zeros((FACTS + 1, 0), np.int32)]
        remaining = iter(relatives_of_each)
        while relatives := list(chain.from_iterable(islice(remaining, WORDS_AT_ONCE))):
            texts, cells, *facts = zip(*relatives, strict=True)
            forms += [text and text + END for text in texts]
            numbers = [cell_numbers.setdefault(cell, len(cell_numbers)) for cell in cells]
            columns.append(np.array([numbers, *facts], np.int32))
        table = np.concatenate(columns, 1).T.reshape(-1, len(KINDS), FACTS + 1)
        self.cells = table[..., 0].copy()
        self.facts = table[..., 1:].clip(max=FACT_RANGE - 1).astype(np.int8)
        tags = range(max(1, tag_count))
        self.tags = np.array([[cell >> tag & 1 for tag in tags] for cell in cell_numbers], np.float32)
        self.forms = Sequences.of_code_points(forms)

    def take(self, rows: np.ndarray) -> NeighbourTensors:
        slots = rows[..., None] * len(KINDS) + np.arange(len(KINDS))
        width = max(1, self.forms.lengths[slots].max())
        return NeighbourTensors(
            tags=torch.from_numpy(self.tags[self.cells[rows]]),
            facts=torch.from_numpy(self.facts[rows].astype(np.int64)),
            forms=torch.from_numpy(self.forms.padded(slots, width)),
        )
