"""Processes that train one model together: each takes a share of every batch, and they add their gradients."""

import atexit
import mmap
import os
import select
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

import torch
from accelerate import Accelerator, InitProcessGroupKwargs
from torch import Tensor

from morpholens.core.errors import InputError
from morpholens.modeling.devices import device_named
from morpholens.modeling.workers import stop_if_another_task_failed

SPIN_SECONDS = 0.001  # Sleeping at once would add a wake-up to every step.
SLEEP_MILLISECONDS = 100
PATIENCE = timedelta(days=14)  # A process with few seeds, or none, waits while the others train theirs.
MEMORY_FOLDER = "/dev/shm"
TURNS = 2  # Sets of slots, so that a quick process can write the next sum while a slow one reads the last.


class WorkerGroup:
    """A process on its own."""

    rank = 0
    size = 1

    def add_up(self, tensor: Tensor) -> None:
        """Replace `tensor` by its sum over the group."""


class LaunchedGroup(WorkerGroup):
    """The processes of `accelerate launch`."""

    def __init__(self, accelerator: Accelerator) -> None:
        self.accelerator = accelerator
        self.rank = accelerator.process_index
        self.size = accelerator.num_processes

    def add_up(self, tensor: Tensor) -> None:
        tensor.copy_(self.accelerator.reduce(tensor, "sum"))


@dataclass(frozen=True)
class SharedMemory:
    """Where a group's processes find their slots, and a pipe [turn][rank] that says when a slot has been written.

    The paths are those of the caller's open descriptors, so even a killed run leaves no file behind.
    """

    slots: Path
    pipes: list[list[Path]]

    @classmethod
    @contextmanager
    def create(cls, size: int, capacity: int) -> Iterator[SharedMemory]:
        """For `size` processes that add up to `capacity` numbers."""
        with ExitStack() as descriptors:

            def path_of(descriptor: int) -> Path:
                descriptors.callback(os.close, descriptor)
                return Path("/proc/self").resolve() / "fd" / str(descriptor)

            def new_pipe() -> Path:
                reading_end, _ = map(path_of, os.pipe())
                return reading_end

            # Not every build of Python has `os.memfd_create`.
            with tempfile.TemporaryFile(dir=MEMORY_FOLDER if os.access(MEMORY_FOLDER, os.W_OK) else None) as file:
                slots = os.dup(file.fileno())
            os.ftruncate(slots, TURNS * size * capacity * torch.float32.itemsize)
            yield cls(path_of(slots), [[new_pipe() for _ in range(size)] for _ in range(TURNS)])

    @contextmanager
    def join(self, rank: int) -> Iterator[LocalGroup]:
        with ExitStack() as descriptors:

            def opened(path: Path) -> int:
                descriptor = os.open(path, os.O_RDWR)
                descriptors.callback(os.close, descriptor)
                return descriptor

            slots = torch.frombuffer(mmap.mmap(opened(self.slots), 0), dtype=torch.float32)
            yield LocalGroup(rank, slots, [list(map(opened, paths)) for paths in self.pipes])


class LocalGroup(WorkerGroup):
    """Tasks of one `run_tasks`, which meet in shared memory. There must be a core for each."""

    def __init__(self, rank: int, slots: Tensor, pipes: list[list[int]]) -> None:
        self.rank = rank
        self.size = len(pipes[0])
        self.slots = slots.view(TURNS, self.size, -1)
        self.pipes = pipes
        self.turn = 0

    def add_up(self, tensor: Tensor) -> None:
        self.turn = (self.turn + 1) % TURNS
        slots = self.slots[self.turn, :, : tensor.numel()]
        slots[self.rank].copy_(tensor.view(-1))
        self._wait_for_all(self.pipes[self.turn])
        total = torch.add(slots[0], slots[1], out=tensor.view(-1))  # One order, so that all get the same bits.
        for slot in slots[2:]:
            total.add_(slot)

    def _wait_for_all(self, pipes: list[int]) -> None:
        for rank, pipe in enumerate(pipes):
            if rank != self.rank:
                os.write(pipe, b".")
        arrivals = select.poll()
        arrivals.register(pipes[self.rank], select.POLLIN)
        missing = self.size - 1
        spin_until = time.perf_counter() + SPIN_SECONDS
        while missing:
            if arrivals.poll(0 if time.perf_counter() < spin_until else SLEEP_MILLISECONDS):
                missing -= len(os.read(pipes[self.rank], missing))
            stop_if_another_task_failed()


def start_accelerator() -> Accelerator:
    # Without `cpu`, a launch on a machine that has no GPU gives every process rank 0.
    accelerator = Accelerator(
        cpu=not torch.cuda.is_available(), kwargs_handlers=[InitProcessGroupKwargs(timeout=PATIENCE)]
    )
    if accelerator.num_processes != int(os.environ.get("WORLD_SIZE", 1)):
        raise InputError("the launched processes did not find each other; see docs/performance.md")
    if accelerator.num_processes > 1:
        # A group that is still open when Python ends can abort its process, and the launcher then kills the others.
        atexit.register(accelerator.state.destroy_process_group)
    return accelerator


def device_of(accelerator: Accelerator, name: str | None) -> torch.device:
    if accelerator.num_processes == 1:
        return device_named(name)
    if name not in (None, accelerator.device.type):
        raise InputError(f"--device {name}: under accelerate launch, it is the launch that chooses the devices")
    return torch.device("cpu") if accelerator.device.type == "cpu" else accelerator.device  # Not "cpu:0".
