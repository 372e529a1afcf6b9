"""Processes that train one model together: each takes a share of every batch, and they add their gradients."""

import atexit
import mmap
import multiprocessing
import os

import torch
from accelerate import Accelerator
from torch import Tensor

from morpholens.core.errors import InputError

SPINS = 20_000  # About a millisecond. Sleeping at once would add a wake-up to every step.


class Team:
    """A process on its own."""

    rank, size = 0, 1

    def add_up(self, tensor: Tensor) -> None:
        """Replace `tensor` by its sum over the team."""


class LaunchedTeam(Team):
    """The processes of `accelerate launch`."""

    def __init__(self, accelerator: Accelerator) -> None:
        self.accelerator, self.rank, self.size = (
            accelerator,
            accelerator.process_index,
            accelerator.num_processes,
        )

    def add_up(self, tensor: Tensor) -> None:
        tensor.copy_(self.accelerator.reduce(tensor, "sum"))


class ForkedTeam(Team):
    """Processes on one machine, which meet in shared memory. Make it before the fork, and set `rank` after."""

    def __init__(self, size: int, capacity: int) -> None:
        self.size, self.turn = size, 0
        self.arrived = [[multiprocessing.get_context("fork").Semaphore(0) for _ in range(size)] for _ in range(2)]
        # Two sets of slots, so that a quick process can write the next sum while a slow one reads the last.
        self.slots = torch.frombuffer(mmap.mmap(-1, 2 * size * capacity * 4), dtype=torch.float32).view(2, size, -1)

    def add_up(self, tensor: Tensor) -> None:
        self.turn = 1 - self.turn
        slots, arrived = self.slots[self.turn, :, : tensor.numel()], self.arrived[self.turn]
        slots[self.rank].copy_(tensor.view(-1))
        for other in arrived[: self.rank] + arrived[self.rank + 1 :]:
            other.release()
        for _ in range(self.size - 1):
            if not any(arrived[self.rank].acquire(False) for _ in range(SPINS)):
                arrived[self.rank].acquire()
        total = torch.add(slots[0], slots[1], out=tensor.view(-1))  # One order, so that all get the same bits.
        for slot in slots[2:]:
            total.add_(slot)


def start_accelerator() -> Accelerator:
    # Without `cpu`, a launch on a machine that has no GPU gives every process rank 0.
    accelerator = Accelerator(cpu=not torch.cuda.is_available())
    if accelerator.num_processes != int(os.environ.get("WORLD_SIZE", 1)):
        raise InputError("the launched processes did not find each other; see docs/performance.md")
    if accelerator.num_processes > 1:
        # A group that is still open when Python ends can abort its process, and the launcher then kills the others.
        atexit.register(accelerator.state.destroy_process_group)
    return accelerator
