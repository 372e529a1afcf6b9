"""Attention over the encoder's annotations."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor

from morpholens.modeling import kernels
from morpholens.modeling.networks.network import Memory, Network

Attention = Callable[[Tensor], Tensor]  # From queries to contexts, both [seed, hypothesis, size].


def attention_over(memory: Memory, network: Network, hypotheses: int, energy: Tensor | None = None) -> Attention:
    if network.is_compiled and "is_symbol" not in memory and hypotheses == memory["annotations"].shape[1]:
        return kernels.attention.Attention(memory["attention_keys"], memory["annotations"], energy)
    return partial(attend, memory=memory, energy=energy)


def attend(queries: Tensor, memory: Memory, energy: Tensor | None) -> Tensor:
    """Additive (Bahdanau et al. 2015) with an `energy` [seed, 1, size], and otherwise bilinear (Luong et al. 2015)."""
    keys = memory["attention_keys"]
    queries = queries.unflatten(1, (keys.shape[1], -1))
    if energy is None:
        scores = _small_products(queries, keys.mT)
    else:
        scores = ((keys[:, :, None] + queries[..., None, :]).tanh() * energy[:, None, None]).sum(-1)
    if "is_symbol" in memory:
        scores = scores.masked_fill(~memory["is_symbol"][:, :, None], -torch.inf)
    return _small_products(scores.softmax(-1), memory["annotations"]).flatten(1, 2)


def _small_products(left: Tensor, right: Tensor) -> Tensor:
    """One matrix product per word. With a single query, a CPU multiplies and sums them faster."""
    if left.is_cpu and left.shape[-2] == 1:
        return (left.mT * right).sum(-2, keepdim=True)
    return left @ right
