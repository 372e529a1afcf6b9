"""What every architecture's equations offer to training, search and transformers alike."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from copy import copy
from functools import cached_property
from typing import ClassVar, NamedTuple, Self

import torch
from torch import Tensor
from torch.nn import functional as F

from morpholens.core.models.sites import ANSWER, Site
from morpholens.core.models.stored_rows import PackedRow
from morpholens.core.models.vocabulary import BOS, PAD
from morpholens.modeling import kernels
from morpholens.modeling.networks.configuration import InflectionConfig
from morpholens.modeling.networks.dropout import Dropout
from morpholens.modeling.networks.operators import linear
from morpholens.modeling.networks.tap import Tap

State = tuple[Tensor, ...]  # Each is [seed, word, hidden size].
Memory = dict[str, Tensor]  # Each is [seed, word, source position, ...], and never changes while decoding.
Extras = tuple[Tensor, ...]  # Each is [seed, word, ...]: what an architecture's own `Examples` add to a batch.


class Encoding(NamedTuple):
    state: State
    memory: Memory


def take(tensor: Tensor, rows: Tensor) -> Tensor:
    """Each seed's own choice of words: `rows` is [seed, word]."""
    seeds, words = tensor.shape[:2]
    if seeds > 1:
        rows = rows + words * torch.arange(seeds, device=rows.device)[:, None]
    return tensor.flatten(0, 1).index_select(0, rows.flatten()).unflatten(0, rows.shape)


def take_encoding(encoding: Encoding, rows: Tensor) -> Encoding:
    state = tuple(take(part, rows) for part in encoding.state)
    return Encoding(state, {name: take(part, rows) for name, part in encoding.memory.items()})


def as_computed(weight: Tensor) -> Tensor:
    """Inference is in float32. Token ids stay whole numbers."""
    return weight.float() if weight.is_floating_point() else weight


def at_least_float32(logits: Tensor) -> Tensor:
    return logits.to(torch.promote_types(logits.dtype, torch.float32))


class Network(ABC):
    """An architecture's equations over the weights of several seeds, each with a leading seed axis.

    Token ids are [seed, step, word]. A network caches what it derives from the weights, so make a new one
    when they change. `dropout` is None outside training. `kernels=False` keeps to the plain equations.
    """

    is_steerable = False  # Whether the decoder reads only the encoder's final state.
    copies = False  # Whether it can copy a symbol that training did not show.
    seconds_saved_by_kernels = 5e-5  # Roughly, for each word and seed outside training.
    reads_tags = True  # Whether tags go through the encoder as tokens.
    by_position: ClassVar[tuple[str, ...]] = ()  # The parts of its memory that have an axis of source positions.
    stored: ClassVar[tuple[str, ...]] = ()  # The buffers that hold its training rows, which all seeds share.
    temperature: ClassVar[str | None] = None  # The weight, if any, to fit as the logarithm of an inverse temperature.

    def __init__(
        self,
        config: InflectionConfig,
        weights: Mapping[str, Tensor],
        dropout: Dropout | None = None,
        kernels: bool = True,
    ) -> None:
        self.config = config
        self.weights = weights
        self.dropout = dropout
        self.kernels = kernels
        self.prunes = False
        self.tap: Tap | None = None

    @abstractmethod
    def encode(self, source: Tensor, vectors: Tensor | None = None, extras: Extras = ()) -> Encoding:
        """Read sources of equal length. `vectors` is [seed, word, size], for a model with lemma vectors."""

    @abstractmethod
    def decode(self, tokens: Tensor, encoding: Encoding) -> tuple[Tensor, State]:
        """The logits [seed, step, word, vocabulary] that follow each token, and the last state.

        The state may hold several hypotheses for each word of the memory, side by side.
        """

    @abstractmethod
    def trace(self, source: Tensor) -> dict[str, Tensor]:
        """The encoder's activations [seed, layer, step, word, size] by component, for sources of equal length."""

    def decoder_outputs(self, state: State) -> State:
        """Each decoder layer's h."""
        return state[:1]

    def stored_rows(self) -> list[PackedRow] | None:
        """Its training rows, if it has them."""
        return None

    def stored_lemmas(self) -> set[str] | None:
        """Their lemmas, packed."""
        rows = self.stored_rows()
        return None if rows is None else {row.lemma for row in rows}

    def is_read(self, source: Tensor) -> Tensor:
        """Which of these token ids are steps of the encoder."""
        is_token = source != PAD
        return is_token if self.reads_tags else is_token & (source < self.config.vocabulary.first_tag)

    def encode_padded(self, source: Tensor, vectors: Tensor | None = None) -> Encoding:
        """Read sources [word, step] that are padded on the right, one length at a time and so without masks."""
        seeds = self.seed_count
        lengths = (source != PAD).sum(1)
        order = lengths.argsort(stable=True)
        width = int(lengths.max())
        parts = []
        sizes, counts = lengths.unique(return_counts=True)
        for length, rows in zip(sizes.tolist(), order.split(counts.tolist()), strict=True):
            their_vectors = None if vectors is None else vectors[rows].expand(seeds, -1, -1)
            state, memory = self.encode(source[rows, :length].T.expand(seeds, -1, -1), their_vectors)
            for name in self.by_position:
                memory[name] = F.pad(memory[name], (0, 0, 0, width - length))
            parts.append(Encoding(state, memory))
        state = tuple(torch.cat(group, 1) for group in zip(*(part.state for part in parts), strict=True))
        memory = {name: torch.cat([part.memory[name] for part in parts], 1) for name in parts[0].memory}
        encoding = take_encoding(Encoding(state, memory), order.argsort().expand(seeds, -1))
        if memory:
            encoding.memory["is_symbol"] = (source[:, :width] != PAD).expand(seeds, -1, -1)
        return encoding

    def teacher_forced(self, target: Tensor, encoding: Encoding) -> Tensor:
        """Log probabilities [seed, step, word, vocabulary] of each token, given the target's earlier ones."""
        logits, _ = self.decode(preceding(target), encoding)
        return at_least_float32(logits).log_softmax(-1)

    def score(self, target: Tensor, encoding: Encoding) -> Tensor:
        """Each form's log probability [seed, word]."""
        return log_probability(self.teacher_forced(target, encoding), target)

    def loss(self, target: Tensor, encoding: Encoding) -> Tensor:
        """What training lowers, for each form [seed, word]."""
        return -self.score(target, encoding)

    def tapped(self, tap: Tap) -> Self:
        """A copy whose activations pass through `tap`. It is for greedy decoding of one batch."""
        tapped = type(self)(self.config, self.weights, kernels=self.kernels)
        tapped.tap = tap
        return tapped

    def at_answer(self, layer: int, parts: State) -> State:
        """The state with which a layer of a recurrent decoder starts."""
        tap = self.tap
        return tuple(tap.at(Site(layer, ANSWER), x, part) for part, x in enumerate(parts)) if tap else parts

    def expect(self, words: int) -> None:
        """Before decoding so many."""
        kernels.note_saving(words * self.seed_count * self.seconds_saved_by_kernels)

    def pruning(self) -> Self:
        """A copy whose steps may leave out what is improbable. `is_within_bounds` says where that did no harm."""
        pruning = copy(self)
        pruning.prunes = True
        return pruning

    def is_within_bounds(self, state: State) -> Tensor | bool:
        """For each form [seed, word], were it to end here."""
        return True

    def drop(self, x: Tensor, rate: float | None = None) -> Tensor:
        rate = self.config.dropout if rate is None else rate
        return x * self.dropout.mask(x.shape, rate, x) if self.dropout and rate else x

    def lemma_vector(self, vectors: Tensor | None) -> Tensor:
        """A lemma without a vector arrives as zeros, and gets the learnt stand-in."""
        assert vectors is not None
        vectors = vectors.to(self.dtype)
        present = self.drop(vectors.abs().amax(-1, keepdim=True), self.config.vector_hiding) > 0
        chosen = torch.where(present, self.drop(vectors, self.config.vector_dropout), self.weights["stand_in.weight"])
        return chosen * chosen.shape[-1] ** -0.5  # At unit length. Longer, the model memorises lemmas by it.

    @property
    def is_compiled(self) -> bool:
        """Whether numba's kernels stand in for the plain equations. Under autocast, types change as they go."""
        is_wanted = self.kernels and (self.dropout is not None or kernels.are_worth_loading())
        return is_wanted and self._suits_kernels and not torch.is_autocast_enabled("cpu")

    @cached_property
    def _suits_kernels(self) -> bool:
        return self.device.type == "cpu" and self.dtype in (torch.float32, torch.bfloat16)

    @property
    def seed_count(self) -> int:
        return len(self._any_weight)

    @property
    def dtype(self) -> torch.dtype:
        return self._any_weight.dtype

    @property
    def device(self) -> torch.device:
        return self._any_weight.device

    @property
    def _any_weight(self) -> Tensor:
        return next(weight for weight in self.weights.values() if weight.is_floating_point())

    def apply(self, layer: str, x: Tensor) -> Tensor:
        """The `nn.Linear` of that name."""
        return linear(x, self.weights[f"{layer}.weight"], self.weights.get(f"{layer}.bias"))


def preceding(target: Tensor) -> Tensor:
    """The token before each of the target's."""
    return F.pad(target[:, :-1], (0, 0, 1, 0), value=BOS)


def log_probability(log_probabilities: Tensor, target: Tensor) -> Tensor:
    """Each word's summed log probability [seed, word]."""
    return (log_probabilities.gather(-1, target[..., None])[..., 0] * (target != PAD)).sum(1)
