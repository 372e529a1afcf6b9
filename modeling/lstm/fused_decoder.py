"""The plain LSTM's input-feeding decoder as a single autograd node, for training on a CPU."""

from typing import Any

import torch
from torch import Tensor
from torch.autograd import Function

from morpholens.modeling.networks.operators import lstm_equations, lstm_gradients, lstm_slopes, product


class FusedDecoder(Function):
    """Maps token scores [seed, step, word, 4 size] to the top layer's outputs after dropout.

    `masks` is [seed, step, layer, word, size]. `tensors` holds each layer's weight over (input, h), its
    bias, its h and its c. The first layer's bias is part of the token scores, so it is None here.
    """

    @staticmethod
    def forward(ctx: Any, token_scores: Tensor, masks: Tensor, *tensors: Tensor) -> Tensor:
        weights, biases, h, c = (list(tensors[i::4]) for i in range(4))
        ctx.weights = weights
        ctx.masks = masks.flatten(1, 2).unbind(1)
        ctx.tapes = [[] for _ in weights]
        next_masks = iter(ctx.masks)
        output = torch.zeros_like(h[0])
        outputs = []
        with torch.inference_mode():  # Spares each small operation autograd's bookkeeping.
            for scores in token_scores.unbind(1):
                for layer, tape in enumerate(ctx.tapes):
                    x = torch.cat([output, h[layer]], -1)
                    previous_c = c[layer]
                    summed = product(x, weights[layer], biases[layer] if layer else scores)
                    h[layer], c[layer], inner = lstm_equations(summed, previous_c)
                    output = h[layer] * next(next_masks)
                    tape.append((x, previous_c, *inner))
                outputs.append(output)
        return torch.stack(outputs, 1)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        stacked = [[torch.stack(part, 1) for part in zip(*tape, strict=True)] for tape in ctx.tapes]
        slopes = [lstm_slopes(*saved) for _, *saved in stacked]
        by_step = [list(zip(*(part.unbind(1) for part in layer), strict=True)) for layer in slopes]
        transposed = [weight.mT for weight in ctx.weights]
        masks = list(ctx.masks)
        d_output = torch.zeros_like(gradients[0][:, 0])
        dh, dc = [d_output] * len(slopes), [d_output] * len(slopes)
        with torch.inference_mode():
            for from_above in reversed(gradients[0].unbind(1)):
                d_output = d_output + from_above
                for layer in reversed(range(len(slopes))):
                    total = torch.addcmul(dh[layer], d_output, masks.pop())
                    d_scores, dc[layer] = lstm_gradients(total, dc[layer], *by_step[layer].pop())
                    d_output, dh[layer] = product(d_scores, transposed[layer]).chunk(2, -1)
        result: list[Tensor | None] = [slopes[0][0], None]  # The slopes by the scores are now their gradients.
        for layer, ((x, *_), (d_scores, *_)) in enumerate(zip(stacked, slopes, strict=True)):
            d_scores = d_scores.flatten(1, 2)
            d_bias = d_scores.sum(1, keepdim=True) if layer else None
            result += [product(d_scores.mT, x.flatten(1, 2).mT), d_bias, dh[layer].clone(), dc[layer].clone()]
        return tuple(result)
