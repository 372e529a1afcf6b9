"""The transducer's sizes and rates."""

from dataclasses import dataclass

import torch

from morpholens.core.models.vocabulary import UNK, Vocabulary
from morpholens.modeling.networks.configuration import InflectionConfig


@dataclass(kw_only=True)
class TransducerConfig(InflectionConfig):
    """`memory_size` counts the ids of the training rows; with none, the model recalls nothing.

    `insertable` has the ids of the symbols that it can insert, if not all. It can copy any.

    With `tag_gates`, each step heeds each tag as far as it chooses, so that a new cell gets its tags' exponents.

    In training, `symbol_hiding` of symbols are read as unknown, which teaches it to copy whatever stands there. A word
    goes without any relatives at the rate `memory_hiding`, without its cell's proposals at `proposal_hiding`, without
    its lemma's other forms at `paradigm_hiding`, and without its own row at `answer_hiding`.
    """

    model_type = "morpholens-transducer"
    shared_by_seeds = ("memory_size", "insertable")
    holds_training_words: bool = True
    memory_size: int = 0
    insertable: list[int] | None = None
    embedding_size: int = 64
    hidden_size: int = 192
    joint_size: int = 128
    relative_size: int = 48
    tag_scale: float = 0.4  # The tags' embeddings start from N(0, 1), and several are added.
    tag_gates: bool = False
    symbol_hiding: float = 0.05
    memory_hiding: float = 0.15
    proposal_hiding: float = 0.0
    paradigm_hiding: float = 0.15
    answer_hiding: float = 0.97

    @property
    def insertions(self) -> int:
        return len((self.symbols or []) if self.insertable is None else self.insertable)

    @property
    def never_generated(self) -> list[int]:
        """It can copy an unknown symbol."""
        return [token for token in self.vocabulary.never_generated if token != UNK]


def word_dtype(vocabulary: Vocabulary) -> torch.dtype:
    """The type in which a checkpoint holds the ids of its training rows."""
    return torch.uint8 if len(vocabulary.tokens) <= 256 else torch.int32
