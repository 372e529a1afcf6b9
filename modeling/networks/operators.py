"""The operators that architectures compose. Tensors are [seed, word, size] or [seed, step, word, size].

A recurrent step is too small for autograd to be quick, so the cells and the stepwise linear layer have
hand-written gradients.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd import Function
from torch.nn import functional as F

sigmoid_slope = torch.ops.aten.sigmoid_backward.default  # (upstream, output) -> gradient
tanh_slope = torch.ops.aten.tanh_backward.default

# In float32, oneDNN's products are up to twice as fast as bmm's with AVX-512, and slower without.
ONEDNN_PRODUCTS = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"
INTEGERS = {2: torch.int16, 4: torch.int32, 8: torch.int64}


def product(x: Tensor, weight: Tensor, added: Tensor | None = None) -> Tensor:
    """`x @ weight.T + added` for each seed, with x [seed, word, in] and weight [seed, out, in]."""
    if ONEDNN_PRODUCTS and x.is_cpu and x.dtype == torch.float32 and not torch.is_grad_enabled():
        weight = weight if weight[0].T.is_contiguous() else weight.contiguous()  # A slice would be 100 times slower.
        parts = [torch.ops.mkldnn._linear_pointwise(a, w, None, "none", [], "") for a, w in zip(x, weight, strict=True)]
        result = parts[0][None] if len(parts) == 1 else torch.stack(parts)
    else:
        result = torch.bmm(x, weight.mT)
    return result if added is None else result.add_(added)


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """A linear layer over whole sequences."""
    result = product(x.flatten(1, -2), weight, None if bias is None else bias[:, None])
    return result.unflatten(1, x.shape[1:-1])


def lookup(table: Tensor, ids: Tensor) -> Tensor:
    """Each seed's rows of its own table [seed, vocabulary, size]."""
    seeds, rows, _ = table.shape
    if seeds > 1:
        ids = ids + rows * torch.arange(seeds, device=ids.device).view(-1, *[1] * (ids.dim() - 1))
    return F.embedding(ids, table.flatten(0, 1))


class TokenLinear:
    """A linear layer over embedded tokens. Unless the vocabulary is large, it projects that and looks up."""

    def __init__(self, embeddings: Tensor, weight: Tensor, bias: Tensor) -> None:
        self.embeddings = embeddings
        self.weight = weight
        self.bias = bias

    @cached_property
    def table(self) -> Tensor:
        return linear(self.embeddings, self.weight, self.bias)

    def __call__(self, tokens: Tensor) -> Tensor:
        if torch.is_grad_enabled() and self.embeddings.shape[1] > tokens[0].numel():
            return linear(lookup(self.embeddings, tokens), self.weight, self.bias)
        return lookup(self.table, tokens)


def tanh(x: Tensor) -> Tensor:
    """tanh outside autograd. In float32 on a CPU, going through the sigmoid is three times as fast."""
    if x.is_cpu and x.dtype == torch.float32:
        return (x + x).sigmoid_().mul_(2).sub_(1)
    return x.contiguous().tanh()


class Dropout:
    """Dropout masks. With `generators`, each seed draws from its own; NumPy's are ten times torch's speed."""

    def __init__(self, generators: Sequence[np.random.Generator] = ()) -> None:
        self.generators = generators

    def mask(self, shape: Sequence[int], rate: float, like: Tensor) -> Tensor:
        if not self.generators:
            return F.dropout(like.new_ones(shape), rate)
        size = int(np.prod(shape[1:]))
        bits = [g.bit_generator.random_raw(size // 4 + 1).view(np.uint16)[:size] for g in self.generators]
        # Multiplying the scale's bit pattern by 0 or 1 is far cheaper than converting booleans to floats.
        scale = torch.tensor(1 / (1 - rate), dtype=like.dtype).view(INTEGERS[like.element_size()]).numpy()
        return torch.from_numpy((np.stack(bits) >= round(rate * 65536)) * scale).view(like.dtype).view(*shape)


class StepLinear:
    """A linear layer applied at every step. Its weight's gradient is one large product, after the last."""

    def __init__(self, weight: Tensor) -> None:
        self.tape: list[tuple[Tensor, Tensor]] = []
        self.learns = weight.requires_grad and torch.is_grad_enabled()
        self.weight = _CollectGradient.apply(weight, self.tape) if self.learns else weight

    def __call__(self, x: Tensor, added: Tensor | None = None) -> Tensor:
        if self.learns:
            return _TapedProduct.apply(x, self.weight, added, self.tape)
        return product(x, self.weight, added)


class _CollectGradient(Function):
    @staticmethod
    def forward(ctx: Any, weight: Tensor, tape: list) -> Tensor:
        ctx.tape = tape
        ctx.set_materialize_grads(False)
        return weight.view_as(weight)

    @staticmethod
    def backward(ctx: Any, *_: Any) -> tuple[Tensor, None]:
        inputs, gradients = (torch.cat(part, 1) for part in zip(*ctx.tape, strict=True))
        ctx.tape.clear()
        return product(gradients.mT, inputs.mT), None


class _TapedProduct(Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, added: Tensor | None, tape: list) -> Tensor:
        ctx.save_for_backward(x, weight)
        ctx.tape = tape
        return product(x, weight, added)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None, Tensor | None, None]:
        (gradient,) = gradients
        x, weight = ctx.saved_tensors
        ctx.tape.append((x, gradient))
        return product(gradient, weight.mT), None, gradient if ctx.needs_input_grad[2] else None, None


def lstm_equations(scores: Tensor, previous_c: Tensor) -> tuple[Tensor, Tensor, tuple[Tensor, ...]]:
    """h, c and (gates, candidate, tanh c), from scores in torch's order: input, forget, candidate, output."""
    gates = scores.sigmoid()
    input_gate, forget_gate, _, output_gate = gates.chunk(4, -1)
    candidate = tanh(scores.narrow(-1, 2 * previous_c.shape[-1], previous_c.shape[-1]))
    c = (forget_gate * previous_c).addcmul_(input_gate, candidate)
    squashed = tanh(c)
    return output_gate * squashed, c, (gates, candidate, squashed)


def lstm_slopes(previous_c: Tensor, gates: Tensor, candidate: Tensor, squashed: Tensor) -> tuple[Tensor, ...]:
    """The derivatives that need no upstream gradient, so that all steps' can be found at once."""
    input_gate, forget_gate, _, output_gate = gates.chunk(4, -1)
    by_scores = sigmoid_slope(torch.cat([candidate, previous_c, candidate, squashed], -1), gates)
    by_scores.chunk(4, -1)[2].copy_(tanh_slope(input_gate, candidate))
    return by_scores, tanh_slope(output_gate, squashed), forget_gate


def lstm_gradients(dh: Tensor, dc: Tensor, by_scores: Tensor, h_by_c: Tensor, forget: Tensor) -> tuple[Tensor, Tensor]:
    """The gradients of `lstm_equations`' two arguments. The first is written over `by_scores`."""
    dc = torch.addcmul(dc, dh, h_by_c)
    return by_scores.mul_(torch.cat([dc, dc, dc, dh], -1)), dc * forget


class LSTMCell(Function):
    @staticmethod
    def forward(ctx: Any, scores: Tensor, previous_c: Tensor) -> tuple[Tensor, Tensor]:
        h, c, inner = lstm_equations(scores, previous_c)
        ctx.save_for_backward(previous_c, *inner)
        return h, c

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, Tensor]:
        dh, dc = gradients
        return lstm_gradients(dh, dc, *lstm_slopes(*ctx.saved_tensors))


class GRUCell(Function):
    """`torch.nn.GRUCell`, given the input's and the state's scores in its order: reset, update, candidate."""

    @staticmethod
    def forward(ctx: Any, from_input: Tensor, from_state: Tensor, previous: Tensor) -> Tensor:
        size = previous.shape[-1]
        gates = (from_input + from_state).sigmoid_()
        reset, update, _ = gates.chunk(3, -1)
        recurrent = from_state[..., 2 * size :]
        candidate = tanh(torch.addcmul(from_input[..., 2 * size :], reset, recurrent))
        change = previous - candidate
        ctx.save_for_backward(gates, recurrent, candidate, change)
        return torch.addcmul(candidate, update, change)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        (dh,) = gradients
        gates, recurrent, candidate, change = ctx.saved_tensors
        reset, update, _ = gates.chunk(3, -1)
        d_previous = dh * update
        d_candidate = tanh_slope(dh - d_previous, candidate)
        d_state = sigmoid_slope(torch.cat([d_candidate * recurrent, dh * change, dh], -1), gates)
        d_input = d_state.clone()
        size = dh.shape[-1]
        d_input[..., 2 * size :] = d_candidate
        torch.mul(d_candidate, reset, out=d_state[..., 2 * size :])
        return d_input, d_state, d_previous
