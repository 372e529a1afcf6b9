"""A GRU's step, between its matrix products."""

from typing import Any

import numpy as np
import torch
from numpy import ndarray
from torch import Tensor
from torch.autograd import Function

from morpholens.modeling.kernels.numbers import ONE, as_array, kernel, read, sigmoid, tanh, write

RESET, UPDATE, CANDIDATE = range(3)  # In torch's order.


class Cell(Function):
    """`operators.gru_equations`."""

    @staticmethod
    def forward(ctx: Any, from_input: Tensor, from_state: Tensor, previous: Tensor) -> Tensor:
        by_gate = _by_gate(from_input)
        gates = np.empty(by_gate.shape, np.float32)
        ctx.arrays = _by_gate(from_state), _by_word(previous), gates
        h = previous.new_empty(previous.shape)
        _forward(by_gate, *ctx.arrays, _by_word(h))
        return h

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, ...]:
        (dh,) = gradients
        d_input, d_state = torch.empty(2, *dh.shape[:-1], 3 * dh.shape[-1], dtype=dh.dtype)
        d_previous = dh.new_empty(dh.shape)
        _backward(_by_word(dh), *ctx.arrays, _by_gate(d_input), _by_gate(d_state), _by_word(d_previous))
        return d_input, d_state, d_previous


def _by_word(state: Tensor) -> ndarray:
    return as_array(state).reshape(-1, state.shape[-1])


def _by_gate(scores: Tensor) -> ndarray:
    return as_array(scores).reshape(-1, 3, scores.shape[-1] // 3)


@kernel
def _forward(from_input: ndarray, from_state: ndarray, previous: ndarray, gates: ndarray, h: ndarray) -> None:
    words, size = h.shape
    for word in range(words):
        first, second, gate = from_input[word], from_state[word], gates[word]
        for part in (RESET, UPDATE):
            for i in range(size):
                gate[part, i] = sigmoid(read(first[part, i]) + read(second[part, i]))
        for i in range(size):
            gate[CANDIDATE, i] = tanh(read(first[CANDIDATE, i]) + gate[RESET, i] * read(second[CANDIDATE, i]))
        for i in range(size):
            write(h, (word, i), gate[CANDIDATE, i] + gate[UPDATE, i] * (read(previous[word, i]) - gate[CANDIDATE, i]))


@kernel
def _backward(
    dh: ndarray,
    from_state: ndarray,
    previous: ndarray,
    gates: ndarray,
    d_input: ndarray,
    d_state: ndarray,
    d_previous: ndarray,
) -> None:
    words, size = dh.shape
    for word in range(words):
        gate, d_first, d_second = gates[word], d_input[word], d_state[word]
        for i in range(size):
            kept = read(dh[word, i]) * gate[UPDATE, i]
            write(d_previous, (word, i), kept)
            change = read(previous[word, i]) - gate[CANDIDATE, i]
            write(d_first, (UPDATE, i), kept * change * (ONE - gate[UPDATE, i]))
        for i in range(size):
            slope = (ONE - gate[UPDATE, i]) * (ONE - gate[CANDIDATE, i] * gate[CANDIDATE, i])
            write(d_first, (CANDIDATE, i), read(dh[word, i]) * slope)
        for i in range(size):
            recurrent = read(d_first[CANDIDATE, i]) * gate[RESET, i]
            write(d_second, (CANDIDATE, i), recurrent)
            write(d_first, (RESET, i), recurrent * read(from_state[word, CANDIDATE, i]) * (ONE - gate[RESET, i]))
        for part in (RESET, UPDATE):
            for i in range(size):
                d_second[part, i] = d_first[part, i]
