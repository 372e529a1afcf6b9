"""Shares a run's seeds among the processes, cores and GPUs at hand."""

import gc
import math
from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.utils import gather_object

from morpholens.modeling.processes import forkable_cores, run_forked
from morpholens.modeling.training.loop import Job, Progress, StackTrainer
from morpholens.modeling.training.teams import ForkedTeam, LaunchedTeam, Team

CPU_STACK, GPU_STACK = 4, 128  # Seeds that share each operation. A CPU's cache holds no more.
MIN_SHARE, MAX_TEAM = 16, 4  # Below 16 words a process, overhead outweighs the saving.
MIN_FORKED_STEPS = 100


def train_seeds(job: Job, accelerator: Accelerator) -> dict[str, float]:
    """Train every seed of the run, and return its steps and the steady time of a step of all seeds."""
    gc.freeze()  # Otherwise the collector keeps walking all that was imported.
    try:
        workers = _launched(job, accelerator) if accelerator.num_processes > 1 else _on_this_machine(job)
    finally:
        gc.unfreeze()
    return {
        "steps": max(stack.steps for worker in workers for stack in worker),
        "ms_per_step": max(sum(stack.ms_per_step for stack in worker) for worker in workers),
    }


def _shares(seeds: list[int], parts: int) -> list[list[int]]:
    return [share.tolist() for share in np.array_split(seeds, parts)]


def _train(job: Job, seeds: list[int], team: Team, rank: int | None = None) -> list[Progress]:
    team.rank = team.rank if rank is None else rank
    stacks = math.ceil(len(seeds) / (CPU_STACK if job.device.type == "cpu" else GPU_STACK))
    return [StackTrainer(job, stack, team).run() for stack in (_shares(seeds, stacks) if seeds else [])]


def _launched(job: Job, accelerator: Accelerator) -> list[list[Progress]]:
    seeds = job.folder.seeds
    if len(seeds) == 1:
        return [_train(job, seeds, LaunchedTeam(accelerator))]
    return gather_object([_train(job, _shares(seeds, accelerator.num_processes)[accelerator.process_index], Team())])


def _on_this_machine(job: Job) -> list[list[Progress]]:
    """One process per core, since a second thread adds little to products this small. Spare cores share batches."""
    seeds, cores = job.folder.seeds, forkable_cores() if job.device.type == "cpu" else 1
    teams = min(len(seeds), cores)
    size = max(1, min(cores // teams, job.recipe.batch_size // MIN_SHARE, MAX_TEAM))
    if teams * size == 1 or job.steps_per_epoch * job.recipe.epochs * len(seeds) < MIN_FORKED_STEPS:
        return [_train(job, seeds, Team())]
    with torch.device("meta"):
        weights = job.model_class(job.config).num_parameters()
    tasks: list[Callable[[], list[Progress]]] = []
    for share in _shares(seeds, teams):
        team = ForkedTeam(size, weights * len(share)) if size > 1 else Team()
        tasks += [partial(_train, job, share, team, rank) for rank in range(size)]
    return run_forked(tasks)
