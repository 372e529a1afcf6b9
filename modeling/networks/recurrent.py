"""LSTM layers, and the record of their activations, for the architectures that are built of them."""

import torch
from torch import Tensor

from morpholens.modeling import kernels
from morpholens.modeling.networks.network import Network, State
from morpholens.modeling.networks.operators import StepLinear, TokenLinear, linear, lstm_equations


class RecurrentNetwork(Network):
    directions = 1
    recorded: list[tuple[Tensor, ...]] | None = None

    def run_encoder(self, source: Tensor) -> None:
        self.encode(source)

    def trace(self, source: Tensor) -> dict[str, Tensor]:
        plain = type(self)(self.config, self.weights, kernels=False)
        plain.recorded = []
        plain.run_encoder(source)
        length = int(self.is_read(source[0, :, 0]).sum())
        traces = {}
        for name, steps in zip(("h", "c", "i", "f", "o"), zip(*plain.recorded, strict=True), strict=True):
            forwards, *backwards = torch.stack(steps, 1).unflatten(1, (-1, self.directions, length)).unbind(2)
            traces[name] = torch.cat([forwards, *(direction.flip(2) for direction in backwards)], -1)
        return traces

    def input_layer(self, side: str, layer: str) -> tuple[Tensor, Tensor]:
        """The weight over a layer's input, and the sum of its two biases."""
        weight, *biases = (self.weights[f"{side}.{name}_{layer}"] for name in ("weight_ih", "bias_ih", "bias_hh"))
        return weight, biases[0] + biases[1]

    def token_layer(self, side: str, layer: str, table: str) -> TokenLinear:
        """From token ids to their share in the scores of a layer whose input begins with their embeddings."""
        weight, bias = self.input_layer(side, layer)
        return TokenLinear(self.weights[f"{table}.weight"], weight[..., : self.config.embedding_size], bias)

    def run_layer(self, side: str, layer: str, x: Tensor, start: State = ()) -> tuple[Tensor, Tensor, Tensor]:
        """One layer over whole sequences: every h, then the last h and c."""
        return self.run_steps(side, layer, linear(x, *self.input_layer(side, layer)), start)

    def run_steps(self, side: str, layer: str, from_input: Tensor, start: State = ()) -> tuple[Tensor, Tensor, Tensor]:
        """The same, given the input's share in the scores."""
        weight = self.weights[f"{side}.weight_hh_{layer}"].to(from_input.dtype)
        seeds, _, words, _ = from_input.shape
        h, c = start or [from_input.new_zeros(seeds, words, weight.shape[-1])] * 2
        is_tapped = self.tap is not None and side == "encoder"
        if self.is_compiled and not is_tapped:
            every_h, c = kernels.lstm.Layer.apply(from_input, weight, h, c)
            return every_h, every_h[:, -1], c
        recurrent = StepLinear(weight)
        outputs = []
        for step, scores in enumerate(from_input.unbind(1)):
            h, c = self.cell(scores, recurrent(h), c)
            if is_tapped:
                h, c = self.through_tap(layer, step, from_input.shape[1], (h, c))
            outputs.append(h)
        return torch.stack(outputs, 1), h, c

    def through_tap(self, layer: str, step: int, steps: int, state: State) -> State:
        """`layer` is named as in `nn.LSTM`: l0, l0_reverse, l1."""
        assert self.tap
        number, backwards = int(layer.removesuffix("_reverse")[1:]) + 1, layer.endswith("_reverse")
        step = steps - 1 - step if backwards else step
        parts = enumerate(state, start=len(state) * backwards)
        return tuple(self.tap.at_step(number, step, x, part, backwards=backwards) for part, x in parts)

    def cell(self, from_input: Tensor, from_state: Tensor, c: Tensor) -> tuple[Tensor, Tensor]:
        if self.is_compiled:
            return kernels.lstm.Cell.apply(from_input, from_state, c)
        if self.kernels and self.dropout and c.is_cuda:
            flat = (part.flatten(0, 1) for part in (from_input.expand_as(from_state), from_state, c))
            h, new, _ = torch.ops.aten._thnn_fused_lstm_cell(*flat)
            return h.view(c.shape), new.view(c.shape)
        h, c, *gates = lstm_equations(from_input + from_state, c)
        if self.recorded is not None:
            self.recorded.append((h, c, *gates))
        return h, c
