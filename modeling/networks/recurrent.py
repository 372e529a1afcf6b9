"""LSTM layers, and the record of their activations, for the architectures that are built of them."""

import torch
from torch import Tensor

from morpholens.modeling.networks.network import Network, State
from morpholens.modeling.networks.operators import LSTMCell, StepLinear, linear, lstm_equations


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

    def layer_weights(self, side: str, layer: str) -> list[Tensor]:
        return [self.weights[f"{side}.{name}_{layer}"] for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")]

    def run_layer(self, side: str, layer: str, x: Tensor, start: State = ()) -> tuple[Tensor, Tensor, Tensor]:
        """One layer over whole sequences: every h, then the last h and c."""
        weights = from_input, from_state, *biases = self.layer_weights(side, layer)
        h, c = start or [x.new_zeros(x.shape[0], x.shape[2], from_state.shape[-1])] * 2
        if self.kernels and x.is_cpu:
            return _onednn_layer(x, h, c, weights)
        recurrent = StepLinear(from_state)
        outputs = []
        for scores in linear(x, from_input, biases[0] + biases[1]).unbind(1):
            h, c = self.cell(recurrent(h, scores), c)
            outputs.append(h)
        return torch.stack(outputs, 1), h, c

    def cell(self, scores: Tensor, c: Tensor) -> tuple[Tensor, Tensor]:
        if self.kernels and self.dropout and scores.is_cuda:
            flat = scores.flatten(0, 1)
            h, new, _ = torch.ops.aten._thnn_fused_lstm_cell(flat, torch.zeros_like(flat), c.flatten(0, 1))
            return h.view(c.shape), new.view(c.shape)
        if self.recorded is not None:
            h, c, (gates, *_) = lstm_equations(scores, c)
            input_gate, forget_gate, _, output_gate = gates.chunk(4, -1)
            self.recorded.append((h, c, input_gate, forget_gate, output_gate))
            return h, c
        return LSTMCell.apply(scores, c)


def _onednn_layer(x: Tensor, h: Tensor, c: Tensor, weights: list[Tensor]) -> tuple[Tensor, Tensor, Tensor]:
    """`nn.LSTM`'s own kernel, seed by seed: on a CPU nothing written in Python matches it."""
    seeds = []
    for inputs, first_h, first_c, *seed_weights in zip(*map(_by_seed, (x, h, c, *weights)), strict=True):
        start = (first_h[None], first_c[None])
        outputs, last_h, last_c = torch.lstm(
            inputs,
            start,
            seed_weights,
            has_biases=True,
            num_layers=1,
            dropout=0.0,
            train=torch.is_grad_enabled(),
            bidirectional=False,
            batch_first=False,
        )
        seeds.append((outputs[None], last_h, last_c))
    outputs, h, c = seeds[0] if len(seeds) == 1 else map(torch.cat, zip(*seeds, strict=True))
    return outputs, h, c


def _by_seed(tensor: Tensor) -> tuple[Tensor, ...]:
    return (tensor.squeeze(0),) if len(tensor) == 1 else tensor.unbind()  # A squeeze's gradient is no copy.
