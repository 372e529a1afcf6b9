"""The operators that architectures compose. Tensors are [seed, word, size] or [seed, step, word, size]."""

from functools import cached_property
from typing import Any

import torch
from torch import Tensor
from torch.autograd import Function
from torch.nn import functional as F

# In float32, oneDNN's products are up to twice as fast as bmm's with AVX-512, and slower without.
ONEDNN_PRODUCTS = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"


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


def add_at(total: Tensor, index: Tensor, values: Tensor) -> Tensor:
    """`scatter_add` on the last axis. On a GPU, that would add in another order each time, and so round otherwise."""
    return total.scatter_add(-1, index, values) if total.is_cpu else add_in_order(total, index, values)


def add_in_order(total: Tensor, index: Tensor, values: Tensor) -> Tensor:
    is_there = index[..., None] == torch.arange(total.shape[-1], device=total.device)
    return total + (values[..., None] * is_there).sum(-2)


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


def lstm_equations(scores: Tensor, previous_c: Tensor) -> tuple[Tensor, ...]:
    """h, c, and the input, forget and output gates, from scores in torch's order."""
    input_gate, forget_gate, candidate, output_gate = scores.chunk(4, -1)
    input_gate, forget_gate, output_gate = input_gate.sigmoid(), forget_gate.sigmoid(), output_gate.sigmoid()
    c = forget_gate * previous_c + input_gate * candidate.tanh()
    return output_gate * c.tanh(), c, input_gate, forget_gate, output_gate


def gru_equations(from_input: Tensor, from_state: Tensor, previous: Tensor) -> Tensor:
    """`torch.nn.GRUCell`, given the input's and the state's scores in its order: reset, update, candidate."""
    gates = 2 * previous.shape[-1]
    reset, update = (from_input[..., :gates] + from_state[..., :gates]).sigmoid().chunk(2, -1)
    candidate = (from_input[..., gates:] + reset * from_state[..., gates:]).tanh()
    return candidate + update * (previous - candidate)
