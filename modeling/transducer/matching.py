"""How well what has been written so far matches each place in other words. Nothing here is learnt."""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

from morpholens.core.models.vocabulary import BOS

DECAY = 0.6  # A match outlasts one changed symbol, and finds its place again two after a shift.
LEVELS = (0.3, 0.5, 0.7, 0.9, 0.9999)
TWO_SYMBOLS, MAX_AGE = 0.61, 4  # One matching symbol gives 0.4, and two 0.64; all but the last give at most 0.6.
ALLIES_SCALE = 0.25  # Of the summed matches of the relatives that go on with the same symbol.
PLACE_FEATURES = len(LEVELS) + MAX_AGE + 2


def matches(words: Tensor, tokens: Tensor, earlier: Tensor | None) -> Tensor:
    """From 0 to 1 [seed, step, word, ..., place]: how like the last `tokens` are to what precedes each place.

    `words` is [seed, word, ..., place], and `earlier` the result for the step before. 1 means that all is the same.
    """
    before = F.pad(words[..., :-1], (1, 0), value=BOS)[:, None]
    result = (before == tokens.view(*tokens.shape, *[1] * (words.dim() - 2))).float()
    for step in result.unbind(1):
        if earlier is not None:
            step.mul_(1 - DECAY)[..., 1:].add_(earlier[..., :-1], alpha=DECAY)
        earlier = step
    return result


def ages(match: Tensor, earlier: Tensor | None) -> Tensor:
    """How many symbols have been written since the last two matched at each place: those were insertions."""
    steps = []
    for fresh in (match > TWO_SYMBOLS).unbind(1):
        older = torch.full_like(fresh, MAX_AGE, dtype=match.dtype) if earlier is None else earlier + 1
        earlier = older * ~fresh
        steps.append(earlier)
    return torch.stack(steps, 1)


def graded(match: Tensor) -> Tensor:
    """Whether it exceeds each level, along a new first axis."""
    return torch.stack([match > level for level in LEVELS])


def place_features(match: Tensor, age: Tensor, dtype: torch.dtype) -> Tensor:
    """What tells a copied symbol from an inserted one, and a deletion from neither, as [..., place, feature]."""
    has_age = age == torch.arange(MAX_AGE, device=age.device).view(-1, *[1] * age.dim())
    recency = F.pad((age * math.log(DECAY)).exp() * (age < MAX_AGE), (2, 0))[None]
    parts = graded(match), has_age, recency[..., 1:-1], recency[..., :-2]
    return torch.cat([part.to(dtype) for part in parts]).movedim(0, -1)
