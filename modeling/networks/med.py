"""MED (Kann and Schütze 2016), with the lemma vectors of King et al. 2020."""

from functools import cached_property

import torch
from torch import Tensor, nn

from morpholens.modeling.networks.configuration import InflectionConfig
from morpholens.modeling.networks.network import Encoding, Network, State, attend
from morpholens.modeling.networks.operators import GRUCell, StepLinear, TokenLinear, linear
from morpholens.modeling.networks.pretrained import InflectionModel
from morpholens.modeling.word_memory import Recall


class MEDConfig(InflectionConfig):
    model_type = "morpholens-med"
    embedding_size: int = 300
    hidden_size: int = 100


class MEDNetwork(Network):
    """A bidirectional GRU, additive attention, a GRU decoder and a maxout readout.

    Attention weights sum to one, so a vector joined to every annotation comes through unchanged in the
    context. It is therefore projected once for each of its readers: the keys, the decoder and the readout.
    """

    config: MEDConfig

    def encode(self, source: Tensor, vectors: Tensor | None = None, recall: Recall | None = None) -> Encoding:
        forwards, backwards = self.run_encoder(source)
        annotations = self.drop(torch.cat([forwards, backwards], -1).transpose(1, 2).contiguous())
        memory = {"annotations": annotations, "attention_keys": self.apply("attention_key", annotations)}
        if self.config.vectors:
            size = self.config.hidden_size
            to_keys, memory["lemma"] = self.apply("vector", self.lemma_vector(vectors)).split([size, 5 * size], -1)
            memory["attention_keys"] = memory["attention_keys"] + to_keys[:, :, None]
        return Encoding((self.apply("bridge", backwards[:, 0]).tanh(),), memory)

    def trace(self, source: Tensor) -> dict[str, Tensor]:
        return {"h": torch.cat(self.run_encoder(source), -1)[:, None]}

    def run_encoder(self, source: Tensor) -> tuple[Tensor, Tensor]:
        """Both directions in one loop, as if the backward one were further seeds."""
        from_input, from_state, input_bias, state_bias = (
            torch.cat([self.weights[f"encoder.{name}_l0{direction}"] for direction in ("", "_reverse")])
            for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        )
        scores = TokenLinear(self.weights["embedding.weight"].repeat(2, 1, 1), from_input, input_bias)
        recurrent, state_bias, outputs = StepLinear(from_state), state_bias[:, None], []
        h = from_state.new_zeros(len(from_state), source.shape[2], self.config.hidden_size)
        for step in scores(torch.cat([source, source.flip(1)])).unbind(1):
            h = GRUCell.apply(step, recurrent(h, state_bias), h)
            outputs.append(h)
        forwards, backwards = torch.stack(outputs, 1).chunk(2)
        return forwards, backwards.flip(1)

    def decode(self, tokens: Tensor, encoding: Encoding) -> tuple[Tensor, State]:
        (h,), memory = encoding
        size, keys = self.config.hidden_size, memory["attention_keys"][:, :, None]
        scores = self.token_scores(tokens)
        if "lemma" in memory:
            scores = scores + memory["lemma"].repeat_interleave(h.shape[1] // keys.shape[1], 1)[:, None]
        to_decoder, to_readout = scores.split([3 * size, 2 * size], -1)
        from_state, state_bias, from_context = self.decoder_layers
        energy, steps = self.weights["attention_energy.weight"][:, None, None], []
        for step in to_decoder.unbind(1):
            state_scores, query = from_state(h, state_bias).split([3 * size, size], -1)
            hidden = (keys + query.unflatten(1, (keys.shape[1], -1, 1))).tanh()
            context = attend((hidden * energy).sum(-1), memory).flatten(1, 2)
            h = GRUCell.apply(from_context(context, step), state_scores, h)
            steps.append(torch.cat([h, context], -1))
        pieces = linear(self.drop(torch.stack(steps, 1)), self.weights["readout.weight"]) + to_readout
        return self.apply("output", self.drop(torch.maximum(*pieces.chunk(2, -1)))), (h,)

    @cached_property
    def token_scores(self) -> TokenLinear:
        """The previous token's share in the decoder's gates and in the readout."""
        weights = self.weights
        to_decoder = weights["decoder.weight_ih"][..., : self.config.embedding_size]
        weight = torch.cat([to_decoder, weights["token_readout.weight"]], 1)
        bias = torch.cat([weights["decoder.bias_ih"], weights["token_readout.bias"]], 1)
        return TokenLinear(weights["target_embedding.weight"], weight, bias)

    @cached_property
    def decoder_layers(self) -> tuple[StepLinear, Tensor, StepLinear]:
        """The state's weight and bias, for the gates and the attention query at once; the context's weight."""
        weights = self.weights
        from_state = torch.cat([weights["decoder.weight_hh"], weights["attention_query.weight"]], 1)
        bias = torch.cat([weights["decoder.bias_hh"], weights["attention_query.bias"]], 1)
        from_context = weights["decoder.weight_ih"][..., self.config.embedding_size :].contiguous()
        return StepLinear(from_state), bias[:, None], StepLinear(from_context)


class MEDForInflection(InflectionModel):
    """The morphological encoder-decoder. Tags are input tokens."""

    config_class = MEDConfig
    network_class = MEDNetwork

    def __init__(self, config: MEDConfig) -> None:
        super().__init__(config)
        size, embedding = config.hidden_size, config.embedding_size
        self.embedding = nn.Embedding(config.vocab_size, embedding)
        self.target_embedding = nn.Embedding(config.vocab_size, embedding)
        self.encoder = nn.GRU(embedding, size, bidirectional=True)
        self.bridge = nn.Linear(size, size)
        self.attention_key = nn.Linear(2 * size, size, bias=False)
        self.attention_query = nn.Linear(size, size)
        self.attention_energy = nn.Linear(size, 1, bias=False)
        self.decoder = nn.GRUCell(embedding + 2 * size, size)
        self.readout = nn.Linear(3 * size, 2 * size, bias=False)
        self.token_readout = nn.Linear(embedding, 2 * size)
        self.output = nn.Linear(size, config.vocab_size)
        if config.vectors:
            self.vector = nn.Linear(config.vectors["size"], 6 * size, bias=False)
            self.stand_in = nn.Embedding(1, config.vectors["size"])
        self.post_init()
