"""The two models of Dankers et al. 2021: an LSTM without attention, and a BiLSTM with it."""

from functools import cached_property

import torch
from torch import Tensor, nn

from morpholens.modeling.networks.configuration import InflectionConfig
from morpholens.modeling.networks.fused_decoder import FusedDecoder
from morpholens.modeling.networks.network import Encoding, Memory, State, attend, small_products
from morpholens.modeling.networks.operators import StepLinear, TokenLinear, lookup
from morpholens.modeling.networks.pretrained import InflectionModel
from morpholens.modeling.networks.recurrent import RecurrentNetwork
from morpholens.modeling.word_memory import Recall


class LSTMConfig(InflectionConfig):
    """With `input_feeding`, each decoder step also reads the previous step's output."""

    model_type = "morpholens-lstm"
    num_layers: int = 2
    input_feeding: bool = True


class BiLSTMAttentionConfig(LSTMConfig):
    """Each of the encoder's directions has half of `hidden_size`."""

    model_type = "morpholens-bilstm-attention"
    embedding_size: int = 300
    hidden_size: int = 100


class LSTMNetwork(RecurrentNetwork):
    """The state is each layer's h and c, then the output to feed, if any."""

    config: LSTMConfig
    target_embedding = "embedding"
    is_steerable = True

    def encode(self, source: Tensor, vectors: Tensor | None = None, recall: Recall | None = None) -> Encoding:
        x = lookup(self.weights["embedding.weight"], source)
        state: State = ()
        for layer in range(self.config.num_layers):
            x, h, c = self.run_layer("encoder", f"l{layer}", self.drop(x) if layer else x)
            state += (h, c)
        return Encoding(self.with_feed(state), {})

    def decode(self, tokens: Tensor, encoding: Encoding) -> tuple[Tensor, State]:
        state, memory = encoding
        if tokens.shape[1] > 1 and not self.config.input_feeding:
            outputs, state = self.decode_by_layer(tokens, state, memory)
        elif self.dropout and self.kernels and tokens.is_cpu and self.config.input_feeding and not memory:
            outputs = self.decode_fused(tokens, state)  # Training has no use for the last state.
        else:
            outputs, state = self.decode_by_step(tokens, state, memory)
        return self.apply("output", outputs), state

    def decode_by_step(self, tokens: Tensor, state: State, memory: Memory) -> tuple[Tensor, State]:
        outputs = []
        for token_scores in self.token_scores(tokens).unbind(1):
            x = state[-1] if self.config.input_feeding else None
            new: State = ()
            for layer, (recurrent, bias) in enumerate(self.decoder_layers):
                h, c = state[2 * layer : 2 * layer + 2]
                inputs = h if x is None else torch.cat([self.drop(x) if layer else x, h], -1)
                x, c = self.cell(recurrent(inputs, bias if layer else token_scores), c)
                new += (x, c)
            outputs.append(self.drop(self.read_out(new[-2][:, None], memory)[:, 0]))
            state = (*new, outputs[-1]) if self.config.input_feeding else new
        return torch.stack(outputs, 1), state

    def decode_by_layer(self, tokens: Tensor, state: State, memory: Memory) -> tuple[Tensor, State]:
        """Without input feeding, a layer can read the whole word before the next one starts."""
        x = lookup(self.weights[f"{self.target_embedding}.weight"], tokens)
        new: State = ()
        for layer in range(self.config.num_layers):
            start = state[2 * layer : 2 * layer + 2]
            x, h, c = self.run_layer("decoder", f"l{layer}", self.drop(x) if layer else x, start)
            new += (h, c)
        return self.drop(self.read_out(x, memory)), new

    def decode_fused(self, tokens: Tensor, state: State) -> Tensor:
        assert self.dropout
        shape = (*tokens.shape[:2], self.config.num_layers, *state[0].shape[1:])
        masks = self.dropout.mask(shape, self.config.dropout, state[0])
        tensors = [
            tensor
            for layer, (weight, bias) in enumerate(self.decoder_weights)
            for tensor in (weight, bias, *state[2 * layer : 2 * layer + 2])
        ]
        return FusedDecoder.apply(self.token_scores(tokens), masks, *tensors)

    def read_out(self, h: Tensor, memory: Memory) -> Tensor:
        """The decoder's output, from its top layer's h [seed, step, word, size]."""
        return h

    def with_feed(self, state: State) -> State:
        return (*state, torch.zeros_like(state[0])) if self.config.input_feeding else state

    @cached_property
    def token_scores(self) -> TokenLinear:
        from_input, _, *biases = self.layer_weights("decoder", "l0")
        embeddings = self.weights[f"{self.target_embedding}.weight"]
        return TokenLinear(embeddings, from_input[..., : self.config.embedding_size], biases[0] + biases[1])

    @cached_property
    def decoder_weights(self) -> list[tuple[Tensor, Tensor | None]]:
        """Each layer's weight over (input, h), and its bias, less the parts that `token_scores` covers."""
        layers: list[tuple[Tensor, Tensor | None]] = []
        for layer in range(self.config.num_layers):
            from_input, from_state, *biases = self.layer_weights("decoder", f"l{layer}")
            from_input = from_input if layer else from_input[..., self.config.embedding_size :]
            layers.append(
                (torch.cat([from_input, from_state], -1), (biases[0] + biases[1])[:, None] if layer else None)
            )
        return layers

    @cached_property
    def decoder_layers(self) -> list[tuple[StepLinear, Tensor | None]]:
        return [(StepLinear(weight), bias) for weight, bias in self.decoder_weights]


class BiLSTMAttentionNetwork(LSTMNetwork):
    """Bilinear attention, after Luong et al. 2015."""

    target_embedding = "target_embedding"
    directions = 2
    is_steerable = False

    def encode(self, source: Tensor, vectors: Tensor | None = None, recall: Recall | None = None) -> Encoding:
        x = lookup(self.weights["embedding.weight"], source)
        state: State = ()
        for layer in range(self.config.num_layers):
            x = self.drop(x) if layer else x
            forwards = self.run_layer("encoder", f"l{layer}", x)
            backwards, *last = self.run_layer("encoder", f"l{layer}_reverse", x.flip(1))
            x, h, c = (torch.cat(pair, -1) for pair in zip(forwards, (backwards.flip(1), *last), strict=True))
            state += (h, c)
        annotations = x.transpose(1, 2).contiguous()
        memory = {"annotations": annotations, "attention_keys": self.apply("attention", annotations)}
        return Encoding(self.with_feed(state), memory)

    def read_out(self, h: Tensor, memory: Memory) -> Tensor:
        seeds, steps, _, size = h.shape
        queries = h.transpose(1, 2).reshape(seeds, memory["annotations"].shape[1], -1, size)
        context = attend(small_products(queries, memory["attention_keys"].mT), memory)
        joined = torch.cat([context, queries], -1).flatten(1, 2)
        return self.combine(joined).tanh().view(seeds, -1, steps, size).transpose(1, 2)

    @cached_property
    def combine(self) -> StepLinear:
        return StepLinear(self.weights["combine.weight"])


def _decoder(config: LSTMConfig) -> nn.LSTM:
    inputs = config.embedding_size + config.hidden_size * config.input_feeding
    return nn.LSTM(inputs, config.hidden_size, config.num_layers)


class LSTMForInflection(InflectionModel):
    """A unidirectional encoder whose last states start the decoder. One embedding table serves both."""

    config_class = LSTMConfig
    network_class = LSTMNetwork

    def __init__(self, config: LSTMConfig) -> None:
        super().__init__(config)
        self.embedding = nn.Embedding(config.vocab_size, config.embedding_size)
        self.encoder = nn.LSTM(config.embedding_size, config.hidden_size, config.num_layers)
        self.decoder = _decoder(config)
        self.output = nn.Linear(config.hidden_size, config.vocab_size)
        self.post_init()


class BiLSTMAttentionForInflection(InflectionModel):
    """The paper's comparison model."""

    config_class = BiLSTMAttentionConfig
    network_class = BiLSTMAttentionNetwork

    def __init__(self, config: BiLSTMAttentionConfig) -> None:
        super().__init__(config)
        size = config.hidden_size
        self.embedding = nn.Embedding(config.vocab_size, config.embedding_size)
        self.target_embedding = nn.Embedding(config.vocab_size, config.embedding_size)
        self.encoder = nn.LSTM(config.embedding_size, size // 2, config.num_layers, bidirectional=True)
        self.decoder = _decoder(config)
        self.attention = nn.Linear(size, size, bias=False)
        self.combine = nn.Linear(2 * size, size, bias=False)
        self.output = nn.Linear(size, config.vocab_size)
        self.post_init()
