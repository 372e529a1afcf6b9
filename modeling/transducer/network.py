"""The transducer's equations."""

from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from morpholens.core.models.stored_rows import PackedRow
from morpholens.core.models.vocabulary import PAD, UNK, Sequences
from morpholens.modeling.networks.network import Encoding, Extras, State
from morpholens.modeling.networks.operators import linear, lookup
from morpholens.modeling.networks.recurrent import RecurrentNetwork
from morpholens.modeling.transducer.configuration import TransducerConfig
from morpholens.modeling.transducer.edit_lattice import Lattice, follow_edits
from morpholens.modeling.transducer.matching import LEVELS, ages, graded, matches, place_features
from morpholens.modeling.transducer.neighbours import FACT_RANGE, KINDS, Kind, NeighbourBatch, NeighbourTensors
from morpholens.modeling.transducer.word_memory import memory_of, unpack_lemmas, unpack_words

ENDING = 3  # The symbols at the end of a relative's form that go into its summary.
TAG_SCALE, PLACE_SCALE = 0.4, 0.3  # These tables start from N(0, 1), and several rows are added.
DOUBT = 0.001  # What is left, at each symbol, for other forms than a recorded one.
MAX_CELLS = 30_000  # With more pairs of a step and a position, inference goes step by step, to stay in the cache.


class DecoderState(NamedTuple):
    """Before the first token, there are only the LSTM's h and c."""

    h: Tensor
    c: Tensor
    lemma_matches: Tensor | None = None
    match_ages: Tensor | None = None
    form_matches: Tensor | None = None  # In the relatives' forms.
    reach: Tensor | None = None
    edits: Tensor | None = None

    @property
    def lattice(self) -> Lattice | None:
        if self.reach is None or self.edits is None:
            return None
        return Lattice(self.reach, self.edits)


class TransducerNetwork(RecurrentNetwork):
    """At each position of the lemma it copies, doubles, deletes or inserts, given what it has written so far.

    The edits are never chosen: a symbol's probability sums over all that lead to it. Each recalled relative then
    votes for or against the symbol with which it would go on.
    """

    config: TransducerConfig
    copies = True
    reads_tags = False
    directions = 2
    stored = ("words",)
    temperature = "log_inverse_temperature"

    def encode(self, source: Tensor, vectors: Tensor | None = None, extras: Extras = ()) -> Encoding:
        """Here `source` holds lemmas alone, padded on the right. `extras` are their neighbours, with their tags."""
        neighbours = NeighbourTensors(*extras)
        cell = self.cell_vector(neighbours.tags[:, :, 0])
        annotations = self.annotate(source, cell)
        relatives, present = self.summarise(neighbours, cell)
        weights = self.apply("relevance", relatives).masked_fill(~present[..., None], -1e4).softmax(2)
        evidence = [cell, (relatives * weights).sum(2) * present.any(2, keepdim=True)]
        if self.config.vectors:
            evidence.append(self.lemma_vector(vectors))
        context = self.drop(self.apply("context", torch.cat(evidence, -1)).relu())
        within = (source != PAD)[..., None]
        whole = self.drop(annotations.masked_fill(~within, -1).amax(1))
        h, c = self.apply("bridge", torch.cat([whole, context], -1)).chunk(2, -1)
        keys = self.apply("position", self.drop(annotations)) + self.apply("position_offset", context)[:, None]
        memory = {
            "position_keys": keys.transpose(1, 2).contiguous(),
            "symbols": source.mT.contiguous(),
            "context": torch.cat([cell, context], -1),
            "relatives": self.apply("voter", relatives),
            "forms": neighbours.forms * present[..., None],
            "is_recorded": present[..., 0] & (neighbours.facts[:, :, 0, -1] == 0),
        }
        return Encoding((h.tanh(), c.contiguous()), memory)

    def encode_padded(self, source: Tensor, vectors: Tensor | None = None) -> Encoding:
        seeds = self.seed_count
        vocabulary = self.config.vocabulary
        relatives = memory_of(self.words, vocabulary).relatives_of_each(source.tolist())
        neighbours = NeighbourBatch(relatives, len(vocabulary.tags)).take(np.arange(len(source)))
        extras = tuple(part.to(source.device).expand(seeds, -1, -1, -1) for part in neighbours)
        vectors = None if vectors is None else vectors.expand(seeds, -1, -1)
        return self.encode(self.without_tags(source).T.expand(seeds, -1, -1), vectors, extras)

    @property
    def words(self) -> np.ndarray:
        return self.weights["words"][0].cpu().numpy()

    def stored_rows(self) -> list[PackedRow] | None:
        return unpack_words(self.words, self.config.vocabulary) or None

    def stored_lemmas(self) -> set[str] | None:
        return unpack_lemmas(self.words, self.config.vocabulary) or None

    def without_tags(self, source: Tensor) -> Tensor:
        first_tag = self.config.vocabulary.first_tag
        lemmas = Sequences([[i for i in ids if PAD < i < first_tag] for ids in source.tolist()])
        return torch.from_numpy(lemmas.padded(np.arange(len(source)))).to(source.device)

    def run_encoder(self, source: Tensor) -> None:
        seeds = len(source)
        words = source[0].T
        vocabulary = self.config.vocabulary
        tags = F.one_hot(words, len(vocabulary.tokens) + 1).amax(1)[:, vocabulary.first_tag :]
        cell = self.cell_vector(tags[:, : max(1, len(vocabulary.tags))].expand(seeds, -1, -1))
        self.annotate(self.without_tags(words).T.expand(seeds, -1, -1), cell)

    def annotate(self, source: Tensor, cell: Tensor) -> Tensor:
        """Each position's view of the lemma. The backward direction reads each word from its own end."""
        x = self.drop(self.embed("embedding", source) + cell[:, None])
        steps = torch.arange(source.shape[1], device=x.device)[:, None]
        lengths = (source != PAD).sum(1, keepdim=True)
        mirror = torch.where(steps < lengths, lengths - 1 - steps, steps)
        forwards, _, _ = self.run_layer("encoder", "l0", x)
        backwards, _, _ = self.run_layer("encoder", "l0_reverse", _reorder(x, mirror))
        return torch.cat([forwards, _reorder(backwards, mirror)], -1)

    def cell_vector(self, tags: Tensor) -> Tensor:
        return tags.to(self.dtype) @ self.weights["tags.weight"] * TAG_SCALE

    def embed(self, table: str, ids: Tensor) -> Tensor:
        hidden = (ids > UNK) & ~self.kept(ids.shape, self.config.symbol_hiding, ids)
        return lookup(self.weights[f"{table}.weight"], ids.masked_fill(hidden, UNK))

    def kept(self, shape: Sequence[int], rate: float, like: Tensor) -> Tensor:
        return self.drop(torch.ones(shape, device=like.device), rate) > 0

    def summarise(self, neighbours: NeighbourTensors, cell: Tensor) -> tuple[Tensor, Tensor]:
        """A vector for each slot, and whether the slot is filled and not hidden."""
        tags, facts, forms = neighbours
        config = self.config
        words = (*forms.shape[:2], 1)
        shown = {
            Kind.ITSELF: self.kept(words, config.answer_hiding, forms),
            Kind.SAME_LEMMA: self.kept(words, config.paradigm_hiding, forms),
        }
        any_shown = self.kept(words, config.memory_hiding, forms)
        present = (forms[..., 0] != PAD) & any_shown & torch.cat([shown.get(kind, any_shown) for kind in KINDS], -1)
        last = (forms != PAD).sum(-1, keepdim=True) - 2 - torch.arange(ENDING, device=forms.device)
        ending = lookup(self.weights["ending.weight"], forms.gather(-1, last.clamp(min=0)) * (last >= 0))
        # Each fact is as many ones as it is large, so that rare values behave like their neighbours.
        counted = facts[..., 1:, None] > torch.arange(FACT_RANGE - 1, device=forms.device)
        slot = facts[..., :1] == torch.arange(len(KINDS) + 1, device=forms.device)
        parts = (tags, (tags - tags[:, :, :1]).abs(), slot, counted.flatten(-2), ending.flatten(-2))
        joined = torch.cat([part.to(self.dtype) for part in parts], -1)
        return (self.apply("relative", joined) + self.apply("asked", cell)[:, :, None]).relu(), present

    def decode(self, tokens: Tensor, encoding: Encoding) -> tuple[Tensor, State]:
        cells = tokens.numel() * encoding.memory["symbols"].shape[2]
        if tokens.shape[1] == 1 or cells <= MAX_CELLS or torch.is_grad_enabled():
            return self.decode_at_once(tokens, encoding)
        steps = []
        for token in tokens.split(1, 1):
            logits, state = self.decode_at_once(token, encoding)
            encoding = encoding._replace(state=state)
            steps.append(logits)
        return torch.cat(steps, 1), state

    def decode_at_once(self, tokens: Tensor, encoding: Encoding) -> tuple[Tensor, State]:
        before = DecoderState(*encoding.state)
        memory = encoding.memory
        words = memory["symbols"].shape[1]
        hypotheses = before.h.shape[1] // words
        context, symbols, forms, is_recorded = (
            memory[name].repeat_interleave(hypotheses, 1) for name in ("context", "symbols", "forms", "is_recorded")
        )
        x = self.drop(self.embed("target_embedding", tokens))
        x = torch.cat([x, context[:, None].expand(*tokens.shape, -1)], -1)
        written, h, c = self.run_layer("decoder", "l0", x, (before.h, before.c))
        queries = self.apply("query", self.drop(written)).unflatten(2, (words, -1))
        to_edits, to_votes = queries.split([self.config.joint_size, self.config.relative_size], -1)

        in_lemma = matches(symbols, tokens, before.lemma_matches)
        in_forms = matches(forms, tokens, before.form_matches)
        age = ages(in_lemma, before.match_ages)
        edits = self.edit_logits(place_features(in_lemma, age, self.dtype), to_edits, memory["position_keys"])
        scores, lattice = follow_edits(edits, symbols, tokens, before.lattice, self.config.vocab_size)
        symbol, votes = self.vote(forms, in_forms, to_votes, memory["relatives"])
        logits = scores.scatter_add(-1, symbol, votes.to(scores.dtype))
        if not self.dropout:
            logits = logits * self.weights["log_inverse_temperature"].exp()[:, None, None]
            on_track = is_recorded[:, None] & (in_forms[..., 0, :].amax(-1) > LEVELS[-1])
            logits = _as_recorded(logits, symbol[..., :1], on_track)
        after = DecoderState(
            h,
            c,
            lemma_matches=in_lemma[:, -1],
            match_ages=age[:, -1],
            form_matches=in_forms[:, -1],
            reach=lattice.reach,
            edits=lattice.edits,
        )
        return logits, cast(State, after)

    def edit_logits(self, places: Tensor, queries: Tensor, keys: Tensor) -> Tensor:
        """For each pair of a step and a position in the lemma, as [seed, step, word, position, edit]."""
        joint = linear(places, self.weights["place.weight"].mT * PLACE_SCALE).unflatten(2, queries.shape[2:4])
        joint = (joint + keys[:, None, :, None]).add_(queries[..., None, :]).relu_()
        return self.apply("output", joint).flatten(2, 3)

    def vote(self, forms: Tensor, in_forms: Tensor, queries: Tensor, relatives: Tensor) -> tuple[Tensor, Tensor]:
        """The symbol at each relative's best match, and its vote for that, as [seed, step, word, slot]."""
        match, place = (in_forms * (forms != PAD)[:, None]).max(-1, keepdim=True)
        symbol = forms[:, None].expand_as(in_forms).gather(-1, place)[..., 0]
        allies = ((symbol[..., None] == symbol[..., None, :]) * match.mT).sum(-1, keepdim=True) / 4
        hidden = self.apply("match", torch.cat([*graded(match), match, allies], -1).to(self.dtype))
        hidden = (hidden + lookup(self.weights["next_symbol.weight"], symbol)).unflatten(2, queries.shape[2:4])
        hidden = (hidden + queries[..., None, :] + relatives[:, None, :, None]).relu_()
        return symbol, self.apply("vote", hidden).flatten(2, 3)[..., 0] * (symbol != PAD)


def _as_recorded(logits: Tensor, symbol: Tensor, on_track: Tensor) -> Tensor:
    """Where training had one form for this very lemma and cell, its next symbol is all but certain."""
    mixed = (DOUBT * logits.softmax(-1)).scatter_add(-1, symbol, logits.new_full(symbol.shape, 1 - DOUBT))
    return torch.where(on_track[..., None], (mixed + 1e-30).log(), logits)


def _reorder(x: Tensor, steps: Tensor) -> Tensor:
    """Each word's steps of x [seed, step, word, size], in the order that `steps` [seed, step, word] gives."""
    return lookup(x.flatten(1, 2), steps * x.shape[2] + torch.arange(x.shape[2], device=x.device))
