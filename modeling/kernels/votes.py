"""`TransducerNetwork.vote`, for only the slots that are filled and the forms that have not ended."""

from typing import Any, NamedTuple

import numpy as np
import torch
from numpy import ndarray
from torch import Tensor
from torch.autograd import Function

from morpholens.core.models.vocabulary import EOS, PAD
from morpholens.modeling.kernels.numbers import (
    ZERO,
    add_features,
    as_array,
    as_float32,
    kernel,
    spread_over_features,
)
from morpholens.modeling.transducer.matching import ALLIES_SCALE, LEVELS

THRESHOLDS = np.array(LEVELS, np.float32)


class Layer(NamedTuple):
    """Each has a leading seed axis."""

    queries: ndarray  # [step, hypothesis, size]
    relatives: ndarray  # [word, slot, size]
    match_weight: ndarray  # [feature, size]
    symbol_weight: ndarray  # [token, size]
    vote_weight: ndarray  # [1, size]
    vote_bias: ndarray


class Vote(Function):
    """Each relative's next symbol and its vote for that. `tensors` are those of a `Layer`."""

    @staticmethod
    def forward(ctx: Any, forms: Tensor, in_forms: Tensor, tokens: Tensor, *tensors: Tensor) -> tuple[Tensor, Tensor]:
        ctx.layer = Layer(*map(as_float32, tensors))
        symbols = torch.zeros(in_forms.shape[:-1], dtype=torch.int64)
        matches, votes = torch.zeros(2, *symbols.shape)
        ctx.found = symbols.numpy(), matches.numpy()
        _best_places(as_array(forms), as_array(in_forms), as_array(tokens), *ctx.found)
        _each_vote(ctx.layer, *ctx.found, votes.numpy(), ctx.layer, False)
        ctx.mark_non_differentiable(symbols)
        return symbols, votes.clone()

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        d_layer = Layer(*map(np.zeros_like, ctx.layer))
        _each_vote(ctx.layer, *ctx.found, as_float32(gradients[1]), d_layer, True)
        return None, None, None, *map(torch.from_numpy, d_layer)


@kernel
def _best_places(forms: ndarray, in_forms: ndarray, tokens: ndarray, symbols: ndarray, matches: ndarray) -> None:
    for seed, step, word in np.ndindex(tokens.shape):
        for slot in range(0 if tokens[seed, step, word] in (PAD, EOS) else forms.shape[2]):
            best = -1.0
            for place in range(forms.shape[3]):
                if forms[seed, word, slot, place] == PAD:
                    break
                if in_forms[seed, step, word, slot, place] > best:
                    best = matches[seed, step, word, slot] = in_forms[seed, step, word, slot, place]
                    symbols[seed, step, word, slot] = forms[seed, word, slot, place]


@kernel
def _each_vote(
    layer: Layer, symbols: ndarray, matches: ndarray, votes: ndarray, d_layer: Layer, is_backward: bool
) -> None:
    """Backwards, `votes` are their gradients. The hidden layer is quicker to find again than to keep."""
    hypotheses = symbols.shape[2] // layer.relatives.shape[1]
    features, hidden = np.empty(len(THRESHOLDS) + 2, np.float32), np.empty(layer.queries.shape[3], np.float32)
    for seed, step, word, slot in np.ndindex(symbols.shape):
        symbol = symbols[seed, step, word, slot]
        if symbol == PAD:
            continue
        allies = ZERO
        for other in range(symbols.shape[3]):
            allies += matches[seed, step, word, other] if symbols[seed, step, word, other] == symbol else ZERO
        for level in range(len(THRESHOLDS)):
            features[level] = matches[seed, step, word, slot] > THRESHOLDS[level]
        features[-2], features[-1] = matches[seed, step, word, slot], allies * ALLIES_SCALE
        for i in range(len(hidden)):
            hidden[i] = layer.queries[seed, step, word, i] + layer.relatives[seed, word // hypotheses, slot, i]
            hidden[i] += layer.symbol_weight[seed, symbol, i]
        add_features(hidden, features, layer.match_weight[seed])
        if not is_backward:
            vote = layer.vote_bias[seed, 0]
            for i in range(len(hidden)):
                vote += max(hidden[i], ZERO) * layer.vote_weight[seed, 0, i]
            votes[seed, step, word, slot] = vote
            continue
        d_vote = votes[seed, step, word, slot]
        d_layer.vote_bias[seed, 0] += d_vote
        for i in range(len(hidden)):
            d_layer.vote_weight[seed, 0, i] += d_vote * max(hidden[i], ZERO)
            hidden[i] = d_vote * layer.vote_weight[seed, 0, i] if hidden[i] > 0 else ZERO
        for i in range(len(hidden)):
            d_layer.queries[seed, step, word, i] += hidden[i]
            d_layer.relatives[seed, word // hypotheses, slot, i] += hidden[i]
            d_layer.symbol_weight[seed, symbol, i] += hidden[i]
        spread_over_features(d_layer.match_weight[seed], features, hidden)
