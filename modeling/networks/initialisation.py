"""First weights, by the name that a recipe gives."""

import torch
from torch import Tensor, nn

from morpholens.core.errors import InputError


def initial_value(scheme: str, module: nn.Module, name: str, parameter: Tensor) -> Tensor:
    value = torch.zeros(parameter.shape)
    if scheme == "uniform":
        return value.uniform_(-0.1, 0.1)
    if scheme == "identity":
        return _identity(module, name, value)
    if scheme == "orthogonal":
        return _orthogonal(module, name, value)
    if scheme == "xavier":
        return _xavier(module, name, value)
    raise InputError(f"the initialisation {scheme!r} is not one of uniform, identity, orthogonal, xavier")


def _xavier(module: nn.Module, name: str, value: Tensor) -> Tensor:
    """The Transformer's. Its embeddings are of about unit length."""
    if isinstance(module, nn.Embedding):
        return value.normal_(std=value.shape[1] ** -0.5)
    if isinstance(module, nn.LayerNorm) and name == "weight":
        return value.fill_(1)
    return nn.init.xavier_uniform_(value) if value.dim() == 2 else value


def _gate_blocks(module: nn.Module, value: Tensor) -> tuple[Tensor, ...]:
    if isinstance(module, nn.LSTM):
        return value.chunk(4)
    return value.chunk(3 if isinstance(module, nn.GRU | nn.GRUCell) else 1)


def _identity(module: nn.Module, name: str, value: Tensor) -> Tensor:
    """MED's: identity matrices and zero biases, but an orthogonal decoder recurrence."""
    if value.dim() == 2:
        recurrence = isinstance(module, nn.GRUCell) and name == "weight_hh"
        for block in _gate_blocks(module, value):
            block.copy_(_random_orthogonal(block) if recurrence else torch.eye(*block.shape))
    return value


def _orthogonal(module: nn.Module, name: str, value: Tensor) -> Tensor:
    """Unit embeddings, gates that they do not saturate, orthogonal blocks elsewhere, and open forget gates."""
    if isinstance(module, nn.Embedding):
        return value.normal_()
    if value.dim() == 1:
        if isinstance(module, nn.LSTM) and name.startswith("bias_ih"):
            _gate_blocks(module, value)[1].fill_(1)
        return value
    if isinstance(module, nn.Linear) or name in ("weight_ih", "weight_ih_l0", "weight_ih_l0_reverse"):
        return value.normal_(std=0.5 / value.shape[1] ** 0.5)
    return torch.cat([_random_orthogonal(block) for block in _gate_blocks(module, value)])


def _random_orthogonal(like: Tensor) -> Tensor:
    return nn.init.orthogonal_(torch.empty(like.shape))
