"""An LSTM's steps. PyTorch takes the matrix products, and one kernel all that lies between two of them."""

from typing import Any

import numpy as np
import torch
from numpy import ndarray
from torch import Tensor
from torch.autograd import Function

from morpholens.modeling.kernels.numbers import ONE, as_array, kernel, read, sigmoid, tanh, write
from morpholens.modeling.networks.operators import product

INPUT, FORGET, CANDIDATE, OUTPUT = range(4)  # In torch's order.


class Steps:
    """One layer's activations [seed, step, word, ...], and then their gradients. `h` and `c` begin with the start."""

    def __init__(self, h: Tensor, c: Tensor, added: Tensor, steps: int, learns: bool = True) -> None:
        """`added` is each step's scores from the input, or a bias with axes of length 1 for the step and the word."""
        seeds, words, size = h.shape
        self.added = as_array(added).reshape(*added.shape[:3], 4, size)
        self.gates = np.empty((seeds, steps, words, 4, size) if learns else (1, 1, 1, 4, size), np.float32)
        self.h = h.new_empty(seeds, steps + 1, words, size)
        self.c = torch.empty(self.h.shape)
        self.h[:, 0] = h
        self.c[:, 0] = c
        self.states = as_array(self.h), as_array(self.c)

    def forward(self, step: int, scores: Tensor) -> Tensor:
        """The next h, from the scores that `added` lacks."""
        _forward(step, as_array(scores), self.added, self.gates, *self.states)
        return self.h[:, step + 1]

    def start_backward(self, dc: Tensor) -> None:
        self.dc = dc.to(torch.float32, copy=True, memory_format=torch.contiguous_format)
        self.d_scores = self.h.new_empty(*self.gates.shape[:3], 4 * self.h.shape[-1])
        self.gradients = as_array(self.dc), as_array(self.d_scores).reshape(self.gates.shape)

    def backward(self, step: int, dh: Tensor) -> Tensor:
        """The gradient of that step's scores. `dc` moves a step back."""
        _backward(step, as_array(dh), self.gates, self.states[1], *self.gradients)
        return self.d_scores[:, step]


class Cell(Function):
    """One step: the next h and c, from the scores of the input and of the state."""

    @staticmethod
    def forward(ctx: Any, from_input: Tensor, from_state: Tensor, c: Tensor) -> tuple[Tensor, Tensor]:
        ctx.steps = Steps(c, c, from_input[:, None], 1, any(ctx.needs_input_grad))
        h = ctx.steps.forward(0, from_state)
        return h.clone(), ctx.steps.c[:, 1].to(h.dtype, copy=True)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, ...]:
        dh, dc = gradients
        ctx.steps.start_backward(dc)
        d_scores = ctx.steps.backward(0, dh)
        return d_scores, d_scores, ctx.steps.dc


class Layer(Function):
    """Every step's h and the last c, from the input's scores [seed, step, word, 4 size]."""

    @staticmethod
    def forward(ctx: Any, from_input: Tensor, weight: Tensor, h: Tensor, c: Tensor) -> tuple[Tensor, Tensor]:
        ctx.steps = steps = Steps(h, c, from_input, from_input.shape[1], any(ctx.needs_input_grad))
        ctx.save_for_backward(weight)
        for step in range(from_input.shape[1]):
            h = steps.forward(step, product(h, weight))
        return steps.h[:, 1:].clone(), steps.c[:, -1].to(h.dtype, copy=True)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, ...]:
        from_above, dc = gradients
        steps = ctx.steps
        transposed = ctx.saved_tensors[0].mT
        steps.start_backward(dc)
        dh = torch.zeros_like(dc, memory_format=torch.contiguous_format)
        for step in reversed(range(from_above.shape[1])):
            dh = product(steps.backward(step, dh.add_(from_above[:, step])), transposed)
        d_weight = product(steps.d_scores.flatten(1, 2).mT, steps.h[:, :-1].flatten(1, 2).mT)
        return steps.d_scores, d_weight, dh, steps.dc


class FedDecoder(Function):
    """The layers of a decoder with input feeding. It maps token scores to the top layer's outputs after dropout.

    `masks` is [seed, step, layer, word, size]. `tensors` holds each layer's weight over (input, h), its
    bias, its h and its c. The first layer's bias is part of the token scores, so it is None here.
    """

    @staticmethod
    def forward(ctx: Any, token_scores: Tensor, masks: Tensor, *tensors: Tensor) -> Tensor:
        weights, biases, h, c = (list(tensors[i::4]) for i in range(4))
        seeds, length, _, words, size = masks.shape
        added = [token_scores, *(bias[:, None] for bias in biases[1:])]
        ctx.layers = [Steps(*start, length) for start in zip(h, c, added, strict=True)]
        ctx.inputs = [masks.new_empty(seeds, length, words, 2 * size) for _ in weights]
        ctx.weights = weights
        ctx.masks = masks
        output = torch.zeros_like(h[0])
        outputs = []
        for step in range(length):
            for layer, steps in enumerate(ctx.layers):
                x = torch.cat([output, h[layer]], -1, out=ctx.inputs[layer][:, step])
                h[layer] = steps.forward(step, product(x, weights[layer]))
                output = h[layer] * masks[:, step, layer]
            outputs.append(output)
        return torch.stack(outputs, 1)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        (from_above,) = gradients
        transposed = [weight.mT for weight in ctx.weights]
        d_output = torch.zeros_like(from_above[:, 0])
        dh = [d_output] * len(ctx.layers)
        for steps in ctx.layers:
            steps.start_backward(d_output)
        for step in reversed(range(from_above.shape[1])):
            d_output = d_output + from_above[:, step]
            for layer in reversed(range(len(ctx.layers))):
                total = torch.addcmul(dh[layer], d_output, ctx.masks[:, step, layer])
                d_output, dh[layer] = product(ctx.layers[layer].backward(step, total), transposed[layer]).chunk(2, -1)
        result: list[Tensor | None] = [ctx.layers[0].d_scores, None]
        for layer, (steps, x) in enumerate(zip(ctx.layers, ctx.inputs, strict=True)):
            d_scores = steps.d_scores.flatten(1, 2)
            d_bias = d_scores.sum(1, keepdim=True) if layer else None
            result += [product(d_scores.mT, x.flatten(1, 2).mT), d_bias, dh[layer], steps.dc]
        return tuple(result)


@kernel
def _forward(step: int, scores: ndarray, added: ndarray, gates: ndarray, h: ndarray, c: ndarray) -> None:
    """`added` and `gates` may have axes of length 1."""
    seeds, _, words, size = h.shape
    by_gate = scores.reshape(seeds, words, 4, size)
    for seed in range(seeds):
        for word in range(words):
            first = by_gate[seed, word]
            second = added[seed, step % added.shape[1], word % added.shape[2]]
            gate = gates[seed % gates.shape[0], step % gates.shape[1], word % gates.shape[2]]
            for part in (INPUT, FORGET, OUTPUT):
                for i in range(size):
                    gate[part, i] = sigmoid(read(first[part, i]) + read(second[part, i]))
            for i in range(size):
                gate[CANDIDATE, i] = tanh(read(first[CANDIDATE, i]) + read(second[CANDIDATE, i]))
            old_c, new_c, new_h = c[seed, step, word], c[seed, step + 1, word], h[seed, step + 1, word]
            for i in range(size):
                new_c[i] = gate[FORGET, i] * old_c[i] + gate[INPUT, i] * gate[CANDIDATE, i]
            for i in range(size):
                write(new_h, i, gate[OUTPUT, i] * tanh(new_c[i]))


@kernel
def _backward(step: int, all_dh: ndarray, gates: ndarray, c: ndarray, all_dc: ndarray, d_scores: ndarray) -> None:
    seeds, _, words, _, size = gates.shape
    for seed in range(seeds):
        for word in range(words):
            gate, d_gate = gates[seed, step, word], d_scores[seed, step, word]
            old_c, new_c = c[seed, step, word], c[seed, step + 1, word]
            dh, dc = all_dh[seed, word], all_dc[seed, word]
            for i in range(size):
                squashed = tanh(new_c[i])
                passed = read(dh[i]) * gate[OUTPUT, i]
                dc[i] += passed * (ONE - squashed * squashed)
                write(d_gate, (OUTPUT, i), passed * squashed * (ONE - gate[OUTPUT, i]))
            for i in range(size):
                let_in = dc[i] * gate[INPUT, i]
                candidate = gate[CANDIDATE, i]
                write(d_gate, (INPUT, i), let_in * candidate * (ONE - gate[INPUT, i]))
                write(d_gate, (CANDIDATE, i), let_in * (ONE - candidate * candidate))
            for i in range(size):
                dc[i] *= gate[FORGET, i]
                write(d_gate, (FORGET, i), dc[i] * old_c[i] * (ONE - gate[FORGET, i]))
