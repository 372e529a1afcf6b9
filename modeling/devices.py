"""Where networks run, and how much memory they may take there."""

import re

import torch

from morpholens.core.errors import InputError

USABLE_SHARE = 0.8  # Of a GPU's free memory. Its allocator cannot pack the rest.
CPU_BYTES = 2 << 30


def device_named(name: str | None) -> torch.device:
    """By default, a GPU if there is one."""
    if name is None:
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    if not re.fullmatch(r"cpu|cuda(:\d{1,2})?", name):
        raise InputError(f"--device {name!r} should read like cpu, cuda or cuda:1")
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise InputError(f"--device {name}: PyTorch finds {torch.cuda.device_count()} GPUs here")
    return device


def usable_bytes(device: torch.device) -> int:
    if device.type == "cpu":
        return CPU_BYTES
    free, _ = torch.cuda.mem_get_info(device)
    cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    return int(USABLE_SHARE * (free + cached))
