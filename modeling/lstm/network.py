"""The LSTM's sizes and equations."""

from functools import cached_property
from typing import NamedTuple

import torch
from torch import Tensor

from morpholens.modeling.lstm.fused_decoder import FusedDecoder
from morpholens.modeling.networks.configuration import InflectionConfig
from morpholens.modeling.networks.network import Encoding, Extras, Memory, State
from morpholens.modeling.networks.operators import StepLinear, TokenLinear, lookup
from morpholens.modeling.networks.recurrent import RecurrentNetwork


class LSTMConfig(InflectionConfig):
    """With `input_feeding`, each decoder step also reads the previous step's output."""

    model_type = "morpholens-lstm"
    shared_by_seeds = ("input_feeding",)
    num_layers: int = 2
    input_feeding: bool = True


class LayerState(NamedTuple):
    h: Tensor
    c: Tensor


def layer_state(state: State, layer: int) -> LayerState:
    return LayerState(*state[2 * layer : 2 * layer + 2])


class LSTMNetwork(RecurrentNetwork):
    """The state is each layer's h and c, then the output to feed, if any."""

    config: LSTMConfig
    target_embedding = "embedding"
    is_steerable = True

    def encode(self, source: Tensor, vectors: Tensor | None = None, extras: Extras = ()) -> Encoding:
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
                h, c = layer_state(state, layer)
                if x is not None and layer:
                    x = self.drop(x)
                inputs = h if x is None else torch.cat([x, h], -1)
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
            start = layer_state(state, layer)
            x, h, c = self.run_layer("decoder", f"l{layer}", self.drop(x) if layer else x, start)
            new += (h, c)
        return self.drop(self.read_out(x, memory)), new

    def decode_fused(self, tokens: Tensor, state: State) -> Tensor:
        assert self.dropout
        shape = (*tokens.shape[:2], self.config.num_layers, *state[0].shape[1:])
        masks = self.dropout.mask(shape, self.config.dropout, state[0])
        tensors: list[Tensor | None] = []
        for layer, (weight, bias) in enumerate(self.decoder_weights):
            tensors += [weight, bias, *layer_state(state, layer)]
        return FusedDecoder.apply(self.token_scores(tokens), masks, *tensors)

    def decoder_outputs(self, state: State) -> State:
        return tuple(layer_state(state, layer).h for layer in range(self.config.num_layers))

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
            if layer:
                layers.append((torch.cat([from_input, from_state], -1), (biases[0] + biases[1])[:, None]))
            else:
                from_fed_output = from_input[..., self.config.embedding_size :]
                layers.append((torch.cat([from_fed_output, from_state], -1), None))
        return layers

    @cached_property
    def decoder_layers(self) -> list[tuple[StepLinear, Tensor | None]]:
        return [(StepLinear(weight), bias) for weight, bias in self.decoder_weights]
