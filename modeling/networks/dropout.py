"""Dropout masks [seed, ...], in which each seed has random numbers of its own."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

INTEGERS = {2: torch.int16, 4: torch.int32, 8: torch.int64}
HASH_RANGE = 1 << 32
STEP_STRIDE, MASK_STRIDE, MULTIPLIER = 0x9E3779B9, 0x7F4A7C15, 0x45D9F3B  # Odd, with well-mixed bits.


class Dropout:
    """On a CPU, where NumPy's generators have ten times torch's speed. Without `generators`, it takes torch's own."""

    def __init__(self, generators: Sequence[np.random.Generator] = ()) -> None:
        self.generators = generators

    def start_epoch(self, generators: Sequence[np.random.Generator]) -> None:
        self.generators = generators

    def start_step(self) -> None:
        pass

    def mask(self, shape: Sequence[int], rate: float, like: Tensor) -> Tensor:
        if not self.generators:
            return F.dropout(like.new_ones(shape), rate)
        size = math.prod(shape[1:])
        bits = [g.bit_generator.random_raw(size // 4 + 1).view(np.uint16)[:size] for g in self.generators]
        # Multiplying the scale's bit pattern by 0 or 1 is far cheaper than converting booleans to floats.
        scale = torch.tensor(1 / (1 - rate), dtype=like.dtype).view(INTEGERS[like.element_size()]).numpy()
        return torch.from_numpy((np.stack(bits) >= round(rate * 65536)) * scale).view(like.dtype).view(*shape)


class HashedDropout(Dropout):
    """On a GPU, where one generator would serve all seeds. A value is a hash of its place, its mask and its seed's key.

    The `keys` change in place at each step, so a CUDA graph draws new masks whenever it is replayed.
    """

    def __init__(self, seeds: int, device: torch.device) -> None:
        self.keys = torch.zeros(seeds, 1, dtype=torch.int64, device=device)
        self.masks_drawn = 0

    def start_epoch(self, generators: Sequence[np.random.Generator]) -> None:
        self.keys.copy_(torch.from_numpy(np.stack([g.integers(HASH_RANGE, size=1) for g in generators])))

    def start_step(self) -> None:
        self.keys += STEP_STRIDE
        self.masks_drawn = 0

    def mask(self, shape: Sequence[int], rate: float, like: Tensor) -> Tensor:
        self.masks_drawn += 1
        places = _hashed(torch.arange(math.prod(shape[1:]), device=self.keys.device))
        bits = _hashed(places ^ _hashed(_hashed(self.keys) + self.masks_drawn * MASK_STRIDE))
        return ((bits >= round(rate * HASH_RANGE)).to(like.dtype) / (1 - rate)).view(*shape)


def _hashed(numbers: Tensor) -> Tensor:
    """Two rounds of shifting and multiplying, within 32 bits."""
    numbers = numbers & HASH_RANGE - 1
    for _ in range(2):
        numbers = (numbers >> 16 ^ numbers) * MULTIPLIER & HASH_RANGE - 1
    return numbers
