"""The LSTM's sizes and equations."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import torch
from torch import Tensor

from morpholens.modeling import kernels
from morpholens.modeling.networks.configuration import InflectionConfig
from morpholens.modeling.networks.network import Encoding, Extras, Memory, State
from morpholens.modeling.networks.operators import StepLinear, TokenLinear
from morpholens.modeling.networks.recurrent import RecurrentNetwork

ReadOut = Callable[[Tensor], Tensor]  # From the top layer's h at one step to the decoder's output.


@dataclass(kw_only=True)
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
        _, state = self.run_layers("encoder", self.token_layer("encoder", "l0", "embedding")(source))
        return Encoding(self.start_state(state), {})

    def run_layers(self, side: str, token_scores: Tensor, start: State = ()) -> tuple[Tensor, State]:
        """Each layer reads the whole word before the next one starts."""
        x, h, c = self.run_steps(side, "l0", token_scores, start[:2])
        state: State = (h, c)
        for layer in range(1, self.config.num_layers):
            x, h, c = self.run_layer(side, f"l{layer}", self.drop(x), start and layer_state(start, layer))
            state += (h, c)
        return x, state

    def decode(self, tokens: Tensor, encoding: Encoding) -> tuple[Tensor, State]:
        state, memory = encoding
        token_scores = self.token_scores(tokens)
        read_out = self.read_out(memory, tokens.shape[2])
        if not self.config.input_feeding:
            every_h, state = self.run_layers("decoder", token_scores, state)
            outputs = self.drop(torch.stack([read_out(h) for h in every_h.unbind(1)], 1) if memory else every_h)
        elif self.dropout and self.is_compiled and not memory:
            outputs = self.decode_in_one_node(token_scores, state)  # Training has no use for the last state.
        else:
            outputs, state = self.decode_by_step(token_scores, state, read_out)
        return self.apply("output", outputs), state

    def decode_by_step(self, token_scores: Tensor, state: State, read_out: ReadOut) -> tuple[Tensor, State]:
        outputs = []
        for scores in token_scores.unbind(1):
            x = state[-1]
            new: State = ()
            for layer, (recurrent, bias) in enumerate(self.decoder_layers):
                h, c = layer_state(state, layer)
                inputs = torch.cat([self.drop(x) if layer else x, h], -1)
                x, c = self.cell(scores if bias is None else bias, recurrent(inputs), c)
                new += (x, c)
            outputs.append(self.drop(read_out(x)))
            state = (*new, outputs[-1])
        return torch.stack(outputs, 1), state

    def decode_in_one_node(self, token_scores: Tensor, state: State) -> Tensor:
        assert self.dropout
        shape = (*token_scores.shape[:2], self.config.num_layers, *state[0].shape[1:])
        masks = self.dropout.mask(shape, self.config.dropout, state[0])
        tensors: list[Tensor | None] = []
        for layer, (weight, bias) in enumerate(self.decoder_weights):
            tensors += [weight, bias, *layer_state(state, layer)]
        return kernels.lstm.FedDecoder.apply(token_scores, masks, *tensors)

    def decoder_outputs(self, state: State) -> State:
        return tuple(layer_state(state, layer).h for layer in range(self.config.num_layers))

    def read_out(self, memory: Memory, hypotheses: int) -> ReadOut:
        return lambda h: h

    def start_state(self, last: State) -> State:
        """The decoder's, from the encoder's last."""
        layers = (self.at_answer(layer + 1, layer_state(last, layer)) for layer in range(self.config.num_layers))
        state = tuple(part for of_layer in layers for part in of_layer)
        return (*state, torch.zeros_like(state[0])) if self.config.input_feeding else state

    @cached_property
    def token_scores(self) -> TokenLinear:
        return self.token_layer("decoder", "l0", self.target_embedding)

    @cached_property
    def decoder_weights(self) -> list[tuple[Tensor, Tensor | None]]:
        """Each layer's weight over (input, h), and its bias, less the parts that `token_scores` covers."""
        layers: list[tuple[Tensor, Tensor | None]] = []
        for layer in range(self.config.num_layers):
            from_input, bias = self.input_layer("decoder", f"l{layer}")
            from_state = self.weights[f"decoder.weight_hh_l{layer}"]
            if layer:
                layers.append((torch.cat([from_input, from_state], -1), bias[:, None]))
            else:
                from_fed_output = from_input[..., self.config.embedding_size :]
                layers.append((torch.cat([from_fed_output, from_state], -1), None))
        return layers

    @cached_property
    def decoder_layers(self) -> list[tuple[StepLinear, Tensor | None]]:
        return [(StepLinear(weight), bias) for weight, bias in self.decoder_weights]
