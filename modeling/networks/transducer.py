"""An edit transducer with a memory of its training words."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from morpholens.core.models.vocabulary import PAD, UNK, Sequences
from morpholens.modeling.networks.configuration import InflectionConfig
from morpholens.modeling.networks.edit_lattice import FIRST_INSERTION, Lattice, follow_edits
from morpholens.modeling.networks.matching import LEVELS, PLACE_FEATURES, ages, graded, matches, place_features
from morpholens.modeling.networks.network import Encoding, State
from morpholens.modeling.networks.operators import linear, lookup
from morpholens.modeling.networks.pretrained import InflectionModel
from morpholens.modeling.networks.recurrent import RecurrentNetwork
from morpholens.modeling.word_memory import FACT_RANGE, FACTS, ITSELF, KINDS, OWN, Recall, Recollections, memory_of

ENDING = 3  # The symbols at the end of a relative's form that go into its summary.
TAG_SCALE, PLACE_SCALE = 0.4, 0.3  # These tables start from N(0, 1), and several rows are added.
DOUBT = 0.001  # What is left, at each symbol, for other forms than a recorded one.
MAX_CELLS = 30_000  # With more pairs of a step and a position, inference goes step by step, to stay in the cache.


class TransducerConfig(InflectionConfig):
    """`memory_size` counts the ids of the training rows; with none, the model recalls nothing.

    In training, `symbol_hiding` of symbols are read as unknown, which teaches it to copy whatever stands there. A word
    goes without any relatives at the rate `memory_hiding`, without its lemma's other forms at `paradigm_hiding`, and
    without its own row at `answer_hiding`.
    """

    model_type = "morpholens-transducer"
    holds_training_words: bool = True
    memory_size: int = 0
    embedding_size: int = 64
    hidden_size: int = 192
    joint_size: int = 128
    relative_size: int = 48
    symbol_hiding: float = 0.05
    memory_hiding: float = 0.15
    paradigm_hiding: float = 0.15
    answer_hiding: float = 0.97

    @property
    def never_generated(self) -> list[int]:
        """It can copy an unknown symbol."""
        return [token for token in self.vocabulary.never_generated if token != UNK]

    @property
    def word_dtype(self) -> torch.dtype:
        return torch.uint8 if self.vocab_size <= 256 else torch.int32


class TransducerNetwork(RecurrentNetwork):
    """At each position of the lemma it copies, doubles, deletes or inserts, given what it has written so far.

    The edits are never chosen: a symbol's probability sums over all that lead to it. Each recalled relative then
    votes for or against the symbol with which it would go on. The state is h and c, the matches in the lemma with
    their ages, those in the relatives' forms, and a `Lattice`.
    """

    config: TransducerConfig
    copies, directions = True, 2

    def encode(self, source: Tensor, vectors: Tensor | None = None, recall: Recall | None = None) -> Encoding:
        """Here `source` holds lemmas alone, padded on the right. `recall` has their tags."""
        assert recall is not None
        cell = self.cell_vector(recall.tags[:, :, 0])
        annotations = self.annotate(source, cell)
        relatives, present = self.summarise(recall, cell)
        weights = self.apply("relevance", relatives).masked_fill(~present[..., None], -1e4).softmax(2)
        context = [cell, (relatives * weights).sum(2) * present.any(2, keepdim=True)]
        if self.config.vectors:
            context.append(self.lemma_vector(vectors))
        gist = self.drop(self.apply("context", torch.cat(context, -1)).relu())
        within = (source != PAD)[..., None]
        whole = self.drop(annotations.masked_fill(~within, -1).amax(1))
        h, c = self.apply("bridge", torch.cat([whole, gist], -1)).chunk(2, -1)
        keys = self.apply("position", self.drop(annotations)) + self.apply("gist", gist)[:, None]
        memory = {
            "position_keys": keys.transpose(1, 2).contiguous(),
            "symbols": source.mT.contiguous(),
            "context": torch.cat([cell, gist], -1),
            "relatives": self.apply("voter", relatives),
            "forms": recall.forms * present[..., None],
            "is_recorded": present[..., 0] & (recall.facts[:, :, 0, -1] == 0),
        }
        return Encoding((h.tanh(), c.contiguous()), memory)

    def encode_padded(self, source: Tensor, vectors: Tensor | None = None) -> Encoding:
        seeds, vocabulary = len(self.weights["words"]), self.config.vocabulary
        memory = memory_of(self.weights["words"][0].cpu().numpy(), vocabulary)
        recall = Recollections(memory.recollect(source.tolist()), len(vocabulary.tags)).take(np.arange(len(source)))
        recall = Recall(*(part.to(source.device).expand(seeds, -1, -1, -1) for part in recall))
        vectors = None if vectors is None else vectors.expand(seeds, -1, -1)
        return self.encode(self.without_tags(source).T.expand(seeds, -1, -1), vectors, recall)

    def without_tags(self, source: Tensor) -> Tensor:
        first_tag = self.config.vocabulary.first_tag
        lemmas = Sequences([[i for i in ids if PAD < i < first_tag] for ids in source.tolist()])
        return torch.from_numpy(lemmas.padded(np.arange(len(source)))).to(source.device)

    def steps_read(self, source: Tensor) -> int:
        return self.without_tags(source[0].T).shape[1]

    def run_encoder(self, source: Tensor) -> None:
        seeds, words, vocabulary = len(source), source[0].T, self.config.vocabulary
        tags = F.one_hot(words, len(vocabulary.tokens) + 1).amax(1)[:, vocabulary.first_tag :]
        cell = self.cell_vector(tags[:, : max(1, len(vocabulary.tags))].expand(seeds, -1, -1))
        self.annotate(self.without_tags(words).T.expand(seeds, -1, -1), cell)

    def annotate(self, source: Tensor, cell: Tensor) -> Tensor:
        """Each position's view of the lemma. The backward direction reads each word from its own end."""
        x = self.drop(self.embed("embedding", source) + cell[:, None])
        steps, lengths = torch.arange(source.shape[1], device=x.device)[:, None], (source != PAD).sum(1, keepdim=True)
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

    def summarise(self, recall: Recall, cell: Tensor) -> tuple[Tensor, Tensor]:
        """A vector for each slot, and whether the slot is filled and not hidden."""
        tags, facts, forms = recall
        config, words = self.config, (*forms.shape[:2], 1)
        shown = {
            ITSELF: self.kept(words, config.answer_hiding, forms),
            OWN: self.kept(words, config.paradigm_hiding, forms),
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
        (h, c, *earlier), memory = encoding
        (in_lemma, age, in_forms), lattice = earlier[:3] or (None, None, None), earlier[3:]
        words = memory["symbols"].shape[1]
        context, symbols, forms, is_recorded = (
            memory[name].repeat_interleave(h.shape[1] // words, 1)  # For each of a word's hypotheses.
            for name in ("context", "symbols", "forms", "is_recorded")
        )
        x = self.drop(self.embed("target_embedding", tokens))
        written, h, c = self.run_layer(
            "decoder", "l0", torch.cat([x, context[:, None].expand(*tokens.shape, -1)], -1), (h, c)
        )
        queries = self.apply("query", self.drop(written)).unflatten(2, (words, -1))
        to_edits, to_votes = queries.split([self.config.joint_size, self.config.relative_size], -1)
        in_lemma, in_forms = matches(symbols, tokens, in_lemma), matches(forms, tokens, in_forms)
        age = ages(in_lemma, age)
        edits = self.edit_logits(place_features(in_lemma, age, self.dtype), to_edits, memory["position_keys"])
        scores, last = follow_edits(
            edits, symbols, tokens, Lattice(*lattice) if lattice else None, self.config.vocab_size
        )
        symbol, votes = self.vote(forms, in_forms, to_votes, memory["relatives"])
        logits = scores.scatter_add(-1, symbol, votes.to(scores.dtype))
        if not self.dropout:
            on_track = is_recorded[:, None] & (in_forms[..., 0, :].amax(-1) > LEVELS[-1])
            logits = _as_recorded(logits * self.weights["sharpness"].exp()[:, None, None], symbol[..., :1], on_track)
        return logits, (h, c, in_lemma[:, -1], age[:, -1], in_forms[:, -1], *last)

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


class TransducerForInflection(InflectionModel):
    """`words` is its memory. `sharpness` is the logarithm of an inverse temperature, set on validation data."""

    config_class = TransducerConfig
    network_class = TransducerNetwork

    def __init__(self, config: TransducerConfig) -> None:
        super().__init__(config)
        size, embedding, relative = config.hidden_size, config.embedding_size, config.relative_size
        tags, vector = max(1, len(config.tags or [])), config.vectors["size"] if config.vectors else 0
        self.embedding = nn.Embedding(config.vocab_size, embedding)
        self.target_embedding = nn.Embedding(config.vocab_size, embedding)
        self.tags = nn.Embedding(tags, embedding)
        self.encoder = nn.LSTM(embedding, size // 2, bidirectional=True)
        self.ending = nn.Embedding(config.vocab_size, 16)
        facts = len(KINDS) + 1 + (FACTS - 1) * (FACT_RANGE - 1)
        self.relative = nn.Linear(2 * tags + facts + 16 * ENDING, 2 * relative)
        self.asked = nn.Linear(embedding, 2 * relative, bias=False)
        self.relevance = nn.Linear(2 * relative, 1, bias=False)
        self.context = nn.Linear(embedding + 2 * relative + vector, embedding)
        self.bridge = nn.Linear(size + embedding, 2 * size)
        self.decoder = nn.LSTM(3 * embedding, size)
        self.position = nn.Linear(size, config.joint_size)
        self.place = nn.Embedding(PLACE_FEATURES, config.joint_size)
        self.gist = nn.Linear(embedding, config.joint_size, bias=False)
        self.query = nn.Linear(size, config.joint_size + relative, bias=False)
        self.output = nn.Linear(config.joint_size, FIRST_INSERTION + len(config.symbols or []))
        self.voter = nn.Linear(2 * relative, relative)
        self.match = nn.Linear(len(LEVELS) + 2, relative, bias=False)
        self.next_symbol = nn.Embedding(config.vocab_size, relative)
        self.vote = nn.Linear(relative, 1)
        if config.vectors:
            self.stand_in = nn.Embedding(1, vector)
        self.sharpness = nn.Parameter(torch.zeros(1))
        self.register_buffer("words", torch.zeros(config.memory_size, dtype=config.word_dtype))
        self.post_init()
