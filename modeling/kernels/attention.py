"""Attention at each step of training. The gradients of what all steps read are summed in place."""

from typing import Any

import numpy as np
import torch
from numpy import ndarray
from torch import Tensor
from torch.autograd import Function

from morpholens.modeling.kernels.numbers import ONE, ZERO, as_float32, kernel, softmax_in_place, tanh


class Attention:
    """`networks.attention.attend`, for one query of each word, and sources of equal length."""

    def __init__(self, keys: Tensor, annotations: Tensor, energy: Tensor | None) -> None:
        tensors = keys, annotations, keys.new_empty(len(keys), 1, 0) if energy is None else energy
        self.arrays = tuple(map(as_float32, tensors))
        self.gradients = [np.zeros_like(array) for array in self.arrays]
        self.link = _CollectGradients.apply(self.gradients, *tensors)

    def __call__(self, queries: Tensor) -> Tensor:
        return _Step.apply(queries, self.link, self.arrays, self.gradients)


class _CollectGradients(Function):
    """Every step depends on its result, so autograd comes here after the last of them."""

    @staticmethod
    def forward(ctx: Any, gradients: list[ndarray], *tensors: Tensor) -> Tensor:
        ctx.gradients = gradients
        ctx.set_materialize_grads(False)
        return torch.zeros(())

    @staticmethod
    def backward(ctx: Any, *_: Any) -> tuple[Tensor | None, ...]:
        sums = list(map(torch.from_numpy, ctx.gradients))
        ctx.gradients[:] = [np.zeros(total.shape, np.float32) for total in sums]
        return None, *sums


class _Step(Function):
    @staticmethod
    def forward(ctx: Any, queries: Tensor, link: Tensor, arrays: tuple[ndarray, ...], gradients: list) -> Tensor:
        keys, annotations, energy = arrays
        hidden = np.empty((*keys.shape[:3], energy.shape[-1]), np.float32)
        weights = np.empty(keys.shape[:3], np.float32)
        ctx.arrays = as_float32(queries), *arrays, hidden, weights
        ctx.gradients = gradients
        context = np.zeros((*queries.shape[:2], annotations.shape[-1]), np.float32)
        _forward(*ctx.arrays, context)
        return torch.from_numpy(context).to(queries.dtype)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        d_queries = np.zeros_like(ctx.arrays[0])
        _backward(as_float32(gradients[0]), *ctx.arrays, d_queries, *ctx.gradients)
        return torch.from_numpy(d_queries), None, None, None


@kernel
def _forward(
    queries: ndarray,
    keys: ndarray,
    annotations: ndarray,
    energy: ndarray,
    hidden: ndarray,
    weights: ndarray,
    context: ndarray,
) -> None:
    seeds, words, positions, size = keys.shape
    for seed in range(seeds):
        for word in range(words):
            query, weight = queries[seed, word], weights[seed, word]
            for position in range(positions):
                key, units = keys[seed, word, position], hidden[seed, word, position]
                score = ZERO
                if energy.size:
                    for i in range(size):
                        units[i] = tanh(key[i] + query[i])
                        score += units[i] * energy[seed, 0, i]
                else:
                    for i in range(size):
                        score += key[i] * query[i]
                weight[position] = score
            softmax_in_place(weight)
            for position in range(positions):
                share = weight[position]
                for i in range(context.shape[2]):
                    context[seed, word, i] += share * annotations[seed, word, position, i]


@kernel
def _backward(
    d_context: ndarray,
    queries: ndarray,
    keys: ndarray,
    annotations: ndarray,
    energy: ndarray,
    hidden: ndarray,
    weights: ndarray,
    d_queries: ndarray,
    d_keys: ndarray,
    d_annotations: ndarray,
    d_energy: ndarray,
) -> None:
    seeds, words, positions, size = keys.shape
    d_weight = np.empty(positions, np.float32)
    for seed in range(seeds):
        for word in range(words):
            weight, d_query = weights[seed, word], d_queries[seed, word]
            mean = ZERO
            for position in range(positions):
                share = weight[position]
                total = ZERO
                for i in range(d_context.shape[2]):
                    total += d_context[seed, word, i] * annotations[seed, word, position, i]
                    d_annotations[seed, word, position, i] += share * d_context[seed, word, i]
                d_weight[position] = total
                mean += share * total
            for position in range(positions):
                d_score = weight[position] * (d_weight[position] - mean)
                d_key, units = d_keys[seed, word, position], hidden[seed, word, position]
                if energy.size:
                    for i in range(size):
                        d_sum = d_score * energy[seed, 0, i] * (ONE - units[i] * units[i])
                        d_key[i] += d_sum
                        d_query[i] += d_sum
                        d_energy[seed, 0, i] += d_score * units[i]
                else:
                    for i in range(size):
                        d_key[i] += d_score * queries[seed, word, i]
                        d_query[i] += d_score * keys[seed, word, position, i]
