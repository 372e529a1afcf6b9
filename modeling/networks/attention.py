"""Attention over the encoder's annotations."""

import torch
from torch import Tensor

from morpholens.modeling.networks.network import Memory


def attend(scores: Tensor, memory: Memory) -> Tensor:
    """The annotations' mean under the softmax of `scores` [seed, word, query, source position]."""
    if "is_symbol" in memory:
        scores = scores.masked_fill(~memory["is_symbol"][:, :, None], -torch.inf)
    return small_products(scores.softmax(-1), memory["annotations"])


def small_products(left: Tensor, right: Tensor) -> Tensor:
    """One matrix product per word. With a single query, a CPU multiplies and sums them faster."""
    if left.is_cpu and left.shape[-2] == 1:
        return (left.mT * right).sum(-2, keepdim=True)
    return left @ right
