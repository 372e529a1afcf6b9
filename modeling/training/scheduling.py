"""Shares a run's seeds among the processes, cores and GPUs at hand."""

import gc
import math
from collections.abc import Callable
from contextlib import ExitStack, nullcontext
from functools import partial

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.utils import gather_object

from morpholens.core.errors import InputError
from morpholens.modeling.devices import usable_bytes
from morpholens.modeling.training.groups import LaunchedGroup, SharedMemory, WorkerGroup
from morpholens.modeling.training.learner import Learner
from morpholens.modeling.training.loop import Job, Progress, StackTrainer
from morpholens.modeling.training.recipes import Recipe
from morpholens.modeling.workers import available_cores, run_tasks, start_workers

CPU_STACK, GPU_STACK = 4, 128  # Seeds that share each operation. A CPU's cache holds no more.
MIN_SHARE = 16  # With fewer words of a batch for each process, overhead outweighs the saving.
MAX_GROUP = 4
MIN_PARALLEL_STEPS = 100


def start_workers_for(recipe: Recipe, rows: int, seeds: int, device: torch.device) -> None:
    """If the run will use workers, let them import while its examples are prepared."""
    steps = recipe.epochs * (recipe.epoch_size or rows) // recipe.batch_size
    has_work_to_share = seeds > 1 or recipe.batch_size >= 2 * MIN_SHARE
    if device.type == "cpu" and available_cores() > 1 and has_work_to_share and steps * seeds >= MIN_PARALLEL_STEPS:
        start_workers()


def train_seeds(job: Job, accelerator: Accelerator) -> dict[str, float]:
    """Train every seed of the run, and return its steps and the steady time of a step of all seeds."""
    gc.freeze()  # Otherwise the collector keeps walking all that was imported.
    try:
        with torch.cuda.device(job.device) if job.device.type == "cuda" else nullcontext():
            workers = _launched(job, accelerator) if accelerator.num_processes > 1 else _on_this_machine(job)
    finally:
        gc.unfreeze()
    return {
        "steps": max(stack.steps for worker in workers for stack in worker),
        "ms_per_step": max(sum(stack.ms_per_step for stack in worker) for worker in workers),
    }


def _shares(seeds: list[int], parts: int) -> list[list[int]]:
    return [share.tolist() for share in np.array_split(seeds, parts)]


def _train(job: Job, seeds: list[int], group: WorkerGroup) -> list[Progress]:
    """Stack after stack. One that the GPU's memory cannot hold after all is halved."""
    most = CPU_STACK if job.device.type == "cpu" else largest_stack(job, usable_bytes(job.device))
    finished = []
    while seeds:
        stack = _next_stack(job, seeds, most)
        try:
            finished.append(StackTrainer(job, stack, group).run())
            seeds = seeds[len(stack) :]
            continue
        except torch.OutOfMemoryError:
            if len(stack) == 1 or job.state_path(stack).exists():
                raise InputError(f"{job.device} ran out of memory; free some, and go on with --resume") from None
        most = len(stack) // 2
        gc.collect()  # Only here, where the error no longer holds the stack's tensors and graphs.
        torch.cuda.empty_cache()
    return finished


def _next_stack(job: Job, seeds: list[int], most: int) -> list[int]:
    """One that an interrupted run began, however much memory was free then; or else an even share."""
    for size in range(1, min(len(seeds), GPU_STACK) + 1):
        if job.state_path(seeds[:size]).exists():
            return seeds[:size]
    return _shares(seeds, math.ceil(len(seeds) / most))[0]


def largest_stack(job: Job, memory: int) -> int:
    """How many seeds fit, by what one needs for the batch with the longest words."""
    learner = Learner(job.layers_class, job.config, job.recipe, job.folder.seeds[:1], torch.device("cpu"))
    batches = job.train.epoch(0, learner.seeds, 0, job.recipe.batch_size, sort_targets=True)
    largest = max(batches, key=lambda rows: rows.size * job.train.sources.lengths[rows].max() ** 2)
    return int(np.clip(memory // learner.bytes_for(job.train.batch(largest)), 1, GPU_STACK))


def _train_in_group(job: Job, seeds: list[int], memory: SharedMemory, rank: int) -> list[Progress]:
    with memory.join(rank) as group:
        return _train(job, seeds, group)


def _launched(job: Job, accelerator: Accelerator) -> list[list[Progress]]:
    seeds = job.folder.seeds
    if len(seeds) == 1:
        return [_train(job, seeds, LaunchedGroup(accelerator))]
    share = _shares(seeds, accelerator.num_processes)[accelerator.process_index]
    return gather_object([_train(job, share, WorkerGroup())])


def _on_this_machine(job: Job) -> list[list[Progress]]:
    """One process per core, since a second thread adds little to products this small. Spare cores share batches."""
    seeds = job.folder.seeds
    cores = available_cores() if job.device.type == "cpu" else 1
    groups = min(len(seeds), cores)
    size = max(1, min(cores // groups, job.recipe.batch_size // MIN_SHARE, MAX_GROUP))
    if groups * size == 1 or job.steps_per_epoch * job.recipe.epochs * len(seeds) < MIN_PARALLEL_STEPS:
        return [_train(job, seeds, WorkerGroup())]
    if size == 1:
        return run_tasks([partial(_train, job, share, WorkerGroup()) for share in _shares(seeds, groups)])
    weights = sum(weight.numel() for weight in job.layers_class.without_values(job.config).parameters())
    with ExitStack() as memories:
        tasks: list[Callable[[], list[Progress]]] = []
        for share in _shares(seeds, groups):
            memory = memories.enter_context(SharedMemory.create(size, weights * len(share)))
            tasks += [partial(_train_in_group, job, share, memory, rank) for rank in range(size)]
        return run_tasks(tasks)
