"""The transducer's equations."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from morpholens.core.models.sites import TAGS, Site
from morpholens.core.models.stored_rows import PackedRow
from morpholens.core.models.vocabulary import PAD, UNK, Sequences
from morpholens.modeling import kernels
from morpholens.modeling.networks.network import Encoding, Extras, Memory, State, log_probability, preceding
from morpholens.modeling.networks.operators import TokenLinear, add_at, linear, lookup
from morpholens.modeling.networks.recurrent import RecurrentNetwork
from morpholens.modeling.transducer.configuration import TransducerConfig
from morpholens.modeling.transducer.edit_lattice import IF_ENDED, MOST_LEFT_OUT, Lattice, follow_edits
from morpholens.modeling.transducer.matching import ALLIES_SCALE, LEVELS, ages, graded, matches, place_features
from morpholens.modeling.transducer.neighbours import (
    DISTANCE,
    FACT_RANGE,
    KINDS,
    Kind,
    NeighbourTables,
    NeighbourTensors,
)
from morpholens.modeling.transducer.stored_words import unpack_lemmas, unpack_words
from morpholens.modeling.transducer.word_alphabets import alphabet_size, in_alphabets, over_vocabulary, word_alphabets
from morpholens.modeling.transducer.word_memory import memory_of

ENDING = 3  # The symbols at the end of a relative's form that go into its summary.
PLACE_SCALE = 0.3  # That table starts from N(0, 1), and several rows are added.
DOUBT = 0.001  # What is left, at each symbol, for other forms than a recorded one.
MAX_CELLS = 30_000  # With more pairs of a step and a position, the plain equations go step by step.


class DecoderState(NamedTuple):
    """Before the first token, there are only the LSTM's h and c."""

    h: Tensor
    c: Tensor
    lemma_matches: Tensor | None = None
    match_ages: Tensor | None = None
    form_matches: Tensor | None = None  # In the relatives' forms.
    reach: Tensor | None = None
    edits: Tensor | None = None
    left_out: Tensor | None = None

    @property
    def lattice(self) -> Lattice | None:
        if self.reach is None or self.edits is None or self.left_out is None:
            return None
        return Lattice(self.reach, self.edits, self.left_out)


class TransducerNetwork(RecurrentNetwork):
    """At each position of the lemma it copies, doubles, deletes or inserts, given what it has written so far.

    The edits are never chosen: a symbol's probability sums over all that lead to it. Each recalled relative then
    votes for or against the symbol with which it would go on.
    """

    config: TransducerConfig
    copies = True
    reads_tags = False
    directions = 2
    seconds_saved_by_kernels = 3e-3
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
        to_decoder = self.weights["decoder.weight_ih_l0"][..., self.config.embedding_size :]
        memory = {
            "position_keys": keys.transpose(1, 2).contiguous(),
            "symbols": source.mT.contiguous(),
            "context": linear(torch.cat([cell, context], -1), to_decoder),
            "relatives": self.apply("voter", relatives),
            "forms": neighbours.forms * present[..., None],
            "is_recorded": present[..., 0] & (neighbours.facts[:, :, 0, DISTANCE] == 0),
        }
        if self.config.tag_gates:
            memory["tags"] = neighbours.tags[:, :, 0].to(self.dtype)
        if self.config.insertable is not None:
            memory["alphabets"] = word_alphabets(memory["symbols"], self.config.insertable, self.config.vocab_size)
        return Encoding(self.at_answer(1, (h.tanh(), c.contiguous())), memory)

    def encode_padded(self, source: Tensor, vectors: Tensor | None = None) -> Encoding:
        seeds = self.seed_count
        vocabulary = self.config.vocabulary
        rows = np.arange(len(source))
        relatives = memory_of(self.words, vocabulary).relatives(Sequences.of_padded(source.cpu().numpy()), rows)
        neighbours = NeighbourTables(relatives, len(vocabulary.tags), source.device).take(rows)
        extras = tuple(part.expand(seeds, -1, -1, -1) for part in neighbours)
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
        lemmas = Sequences.of_padded(source.cpu().numpy()).below(self.config.vocabulary.first_tag)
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
        cell = tags.to(self.dtype) @ self.weights["tags.weight"] * self.config.tag_scale
        return self.tap.at(Site(1, TAGS), cell) if self.tap and self.config.tags else cell

    def embed(self, table: str, ids: Tensor) -> Tensor:
        if self.dropout:
            ids = ids.masked_fill((ids > UNK) & ~self.kept(ids.shape, self.config.symbol_hiding, ids), UNK)
        return lookup(self.weights[f"{table}.weight"], ids)

    def kept(self, shape: Sequence[int], rate: float, like: Tensor) -> Tensor:
        return self.drop(torch.ones(shape, device=like.device), rate) > 0

    def summarise(self, neighbours: NeighbourTensors, cell: Tensor) -> tuple[Tensor, Tensor]:
        """A vector for each slot, and whether the slot is filled and not hidden."""
        tags, facts, forms = neighbours
        config = self.config
        words = (*forms.shape[:2], 1)
        shown = {
            Kind.ITSELF: self.kept(words, config.answer_hiding, forms),
            Kind.PROPOSED: self.kept(words, config.proposal_hiding, forms),
            Kind.SAME_LEMMA: self.kept(words, config.paradigm_hiding, forms),
        }
        any_shown = self.kept(words, config.memory_hiding, forms)
        present = (forms[..., 0] != PAD) & any_shown & torch.cat([shown.get(kind, any_shown) for kind in KINDS], -1)
        last = (forms != PAD).sum(-1, keepdim=True) - 2 - torch.arange(ENDING, device=forms.device)
        ending = lookup(self.weights["ending.weight"], forms.gather(-1, last.clamp(min=0)) * (last >= 0))
        # Each fact is as many ones as it is large, so that rare values behave like their neighbours.
        counted = facts[..., 1:, None] > torch.arange(FACT_RANGE - 1, device=forms.device)
        slot = facts[..., :1] == torch.arange(len(KINDS) + 1, device=forms.device)
        parts = (tags, tags != tags[:, :, :1], slot, counted.flatten(-2), ending.flatten(-2))
        joined = torch.cat([part.to(self.dtype) for part in parts], -1)
        return (self.apply("relative", joined) + self.apply("asked", cell)[:, :, None]).relu(), present

    def decode(self, tokens: Tensor, encoding: Encoding) -> tuple[Tensor, State]:
        logits, state = self.decode_in_alphabets(tokens, encoding)
        return over_vocabulary(logits, encoding.memory.get("alphabets")), state

    def score(self, target: Tensor, encoding: Encoding) -> Tensor:
        """It never needs the logits of the whole vocabulary."""
        logits, _ = self.decode_in_alphabets(preceding(target), encoding)
        return log_probability(logits.log_softmax(-1), in_alphabets(target, encoding.memory.get("alphabets")))

    def decode_in_alphabets(self, tokens: Tensor, encoding: Encoding) -> tuple[Tensor, State]:
        cells = tokens.numel() * encoding.memory["symbols"].shape[2]
        if tokens.shape[1] == 1 or cells <= MAX_CELLS or self.is_compiled or torch.is_grad_enabled():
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
        context, symbols, forms, is_recorded = (
            _for_each_hypothesis(memory[name], tokens) for name in ("context", "symbols", "forms", "is_recorded")
        )
        written, h, c = self.run_steps("decoder", "l0", self.token_scores(tokens) + context[:, None], before[:2])
        to_edits, to_votes = self.queries(written, memory, tokens).split(
            [self.config.joint_size, self.config.relative_size], -1
        )

        in_lemma = matches(symbols, tokens, before.lemma_matches)
        in_forms = matches(forms, tokens, before.form_matches)
        age = ages(in_lemma, before.match_ages)
        places = place_features(in_lemma, age, torch.float32 if self.has_kernels else self.dtype)
        scores, lattice = self.follow_edits(places, to_edits, symbols, tokens, before.lattice, memory)
        symbol, votes = self.vote(forms, in_forms, tokens, to_votes, memory["relatives"])
        symbol = in_alphabets(symbol, memory.get("alphabets"))
        logits = add_at(scores, symbol, votes.to(scores.dtype))
        if not self.dropout:
            logits = logits * self.weights["log_inverse_temperature"].exp()[:, None, None]
            if is_recorded.any():
                on_track = is_recorded[:, None] & (in_forms[..., 0, :].amax(-1) > LEVELS[-1])
                logits = _as_recorded(logits, symbol[..., :1], on_track)
        after = DecoderState(h, c, in_lemma[:, -1], age[:, -1], in_forms[:, -1], *lattice)
        return logits, cast(State, after)

    def queries(self, written: Tensor, memory: Memory, tokens: Tensor) -> Tensor:
        """What the decoder's states bring to the edits and votes, with the tags that they open a gate to."""
        queries = self.apply("query", self.drop(written))
        if not self.config.tag_gates:
            return queries
        gates = self.apply("tag_gate", self.drop(written)).sigmoid()
        heeded = gates * _for_each_hypothesis(memory["tags"], tokens)[:, None]
        return queries + linear(heeded, self.weights["tag_value.weight"].mT)

    def token_scores(self, tokens: Tensor) -> Tensor:
        """The last token's share in the decoder's scores."""
        layer = self.target_layer
        if self.dropout:
            return linear(self.drop(self.embed("target_embedding", tokens)), layer.weight, layer.bias)
        return layer(tokens)

    @cached_property
    def target_layer(self) -> TokenLinear:
        return self.token_layer("decoder", "l0", "target_embedding")

    @property
    def has_kernels(self) -> bool:
        """Those for edits and votes have gradients only for training, where whole forms are given."""
        return self.is_compiled and (bool(self.dropout) or not torch.is_grad_enabled())

    def is_within_bounds(self, state: State) -> Tensor | bool:
        return cast(Lattice, DecoderState(*state).lattice).left_out[..., IF_ENDED] <= MOST_LEFT_OUT

    def follow_edits(
        self, places: Tensor, queries: Tensor, symbols: Tensor, tokens: Tensor, start: Lattice | None, memory: Memory
    ) -> tuple[Tensor, Lattice]:
        keys, alphabets = memory["position_keys"], memory.get("alphabets")
        insertable = self.config.insertable
        size = self.config.vocab_size if insertable is None else alphabet_size(symbols, insertable)
        symbols, tokens = in_alphabets(symbols[:, None], alphabets)[:, 0], in_alphabets(tokens, alphabets)
        place_weight = self.weights["place.weight"] * PLACE_SCALE
        if self.has_kernels:
            layer = queries, keys, place_weight, self.weights["output.weight"], self.weights["output.bias"]
            return kernels.edit_lattice.follow_edits(places, layer, symbols, tokens, start, size, self.prunes)
        # For each pair of a step and a position in the lemma.
        joint = _with_keys(linear(places, place_weight.mT), queries, keys).relu_()
        return follow_edits(self.apply("output", joint), symbols, tokens, start, size)

    def vote(
        self, forms: Tensor, in_forms: Tensor, tokens: Tensor, queries: Tensor, relatives: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The symbol at each relative's best match, and its vote for that, as [seed, step, word, slot]."""
        if self.has_kernels:
            weights = (self.weights[name] for name in ("next_symbol.weight", "vote.weight", "vote.bias"))
            layer = queries, relatives, self.weights["match.weight"].mT, *weights
            return kernels.votes.Vote.apply(forms, in_forms, tokens, *layer)
        match, place = (in_forms * (forms != PAD)[:, None]).max(-1, keepdim=True)
        symbol = forms[:, None].expand_as(in_forms).gather(-1, place)[..., 0]
        allies = ((symbol[..., None] == symbol[..., None, :]) * match.mT).sum(-1, keepdim=True) * ALLIES_SCALE
        hidden = self.apply("match", torch.cat([*graded(match), match, allies], -1).to(self.dtype))
        hidden = _with_keys(hidden + lookup(self.weights["next_symbol.weight"], symbol), queries, relatives).relu_()
        return symbol, self.apply("vote", hidden)[..., 0] * (symbol != PAD)


def _for_each_hypothesis(of_words: Tensor, tokens: Tensor) -> Tensor:
    hypotheses = tokens.shape[2] // of_words.shape[1]
    return of_words if hypotheses == 1 else of_words.repeat_interleave(hypotheses, 1)


def _with_keys(hidden: Tensor, queries: Tensor, keys: Tensor) -> Tensor:
    """Adds a step's query and a place's key [seed, word, place, size] to [seed, step, hypothesis, place, size]."""
    by_word = hidden.unflatten(2, (keys.shape[1], -1)) + keys[:, None, :, None]
    return by_word.flatten(2, 3).add_(queries[..., None, :])


def _as_recorded(logits: Tensor, symbol: Tensor, on_track: Tensor) -> Tensor:
    """Where training had one form for this very lemma and cell, its next symbol is all but certain."""
    mixed = (DOUBT * logits.softmax(-1)).scatter_add(-1, symbol, logits.new_full(symbol.shape, 1 - DOUBT))
    return torch.where(on_track[..., None], (mixed + 1e-30).log(), logits)


def _reorder(x: Tensor, steps: Tensor) -> Tensor:
    """Each word's steps of x [seed, step, word, size], in the order that `steps` [seed, step, word] gives."""
    return lookup(x.flatten(1, 2), steps * x.shape[2] + torch.arange(x.shape[2], device=x.device))
