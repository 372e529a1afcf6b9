"""Trains a stack of seeds from their first weights, or their saved state, to their checkpoints."""

import json
import logging
import math
import time
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from morpholens.core.errors import InputError
from morpholens.core.files import write_bytes, write_json
from morpholens.core.models.run_folder import HISTORY, RunFolder
from morpholens.modeling.networks.configuration import InflectionConfig
from morpholens.modeling.networks.layers import Layers
from morpholens.modeling.training.batches import Examples, Stored
from morpholens.modeling.training.calibration import fit_temperature
from morpholens.modeling.training.graphs import CudaCapture, GraphedBackward
from morpholens.modeling.training.groups import WorkerGroup
from morpholens.modeling.training.learner import Learner
from morpholens.modeling.training.recipes import Recipe
from morpholens.modeling.workers import stop_if_another_task_failed

logger = logging.getLogger(__name__)

MAX_VALIDATIONS = 50
VALIDATION_BATCH = 256
WARM_UP_STEPS = 20  # Left out of the steady time per step.


@dataclass(frozen=True)
class Job:
    """What all of a run's stacks share."""

    layers_class: type[Layers]
    config: InflectionConfig
    recipe: Recipe
    train: Examples
    validation: Examples
    folder: RunFolder
    keep_epochs: bool
    device: torch.device
    stored: dict[int, Stored]  # By fold.
    data: dict[int, dict[str, Any] | None]  # By fold.

    @property
    def steps_per_epoch(self) -> int:
        return len(self.train.spans(self.recipe.batch_size))

    def state_path(self, stack: list[int]) -> Path:
        return self.folder.state / f"seeds-{stack[0]}-{stack[-1]}.safetensors"


@dataclass
class Progress:
    """`history` has a row per seed and validated epoch. `best` is each seed's best such row so far."""

    epoch: int = 0
    steps: int = 0
    timed_steps: int = 0
    timed_seconds: float = 0.0
    history: list[dict[str, Any]] = field(default_factory=list)
    best: dict[str, dict[str, Any]] = field(default_factory=dict)

    @property
    def ms_per_step(self) -> float:
        return 1000 * self.timed_seconds / max(1, self.timed_steps)


class StackTrainer:
    """Every member of the group holds the same weights. Its first member alone writes and reports."""

    def __init__(self, job: Job, seeds: list[int], group: WorkerGroup) -> None:
        self.job = job = replace(job, train=job.train.on(job.device), validation=job.validation.on(job.device))
        self.seeds = seeds
        self.group = group
        self.progress = Progress()
        self.learner = Learner(job.layers_class, job.config, job.recipe, seeds, job.device)
        self.chosen = self.learner.weights.clone()
        on_gpu = job.device.type == "cuda"
        self.backward = GraphedBackward(self.learner, job.train, CudaCapture()) if on_gpu else self.learner.backward
        self.state_path = job.state_path(seeds)

    def run(self) -> Progress:
        job = self.job
        epochs = job.recipe.epochs
        writes = self.group.rank == 0
        if self.state_path.exists():
            self.load_state()
        while self.progress.epoch < epochs and not all(map(self.has_stopped, self.seeds)):
            losses = self.train_epoch()
            epoch = self.progress.epoch
            if job.keep_epochs and writes:
                self.save(self.learner.weights, [epoch] * len(self.seeds), f"epoch-{epoch}")
            if epoch % math.ceil(epochs / MAX_VALIDATIONS) == 0 or epoch == epochs:
                self.record(losses, self.validate())
                if writes:
                    self.save_state()
        self.calibrate()
        if writes:
            self.save(self.chosen, [self.progress.best[str(seed)]["epoch"] for seed in self.seeds])
            for seed in self.seeds:
                rows = [row for row in self.progress.history if row["seed"] == seed]
                write_json(job.folder.of_seed(seed) / HISTORY, {"epochs": rows})
        return self.progress

    def train_epoch(self) -> list[float]:
        """Each seed's mean loss per word."""
        job, progress, recipe = self.job, self.progress, self.job.recipe
        self.learner.start_epoch(progress.epoch, self.group.rank)
        losses = torch.zeros(len(self.seeds), device=job.device)
        steps = recipe.epochs * job.steps_per_epoch
        batches = job.train.epoch(
            progress.epoch, self.seeds, job.folder.seeds[0], recipe.batch_size, recipe.sort_targets
        )
        start = time.perf_counter()
        first = progress.steps
        for rows in batches:
            stop_if_another_task_failed()
            if progress.steps == WARM_UP_STEPS < steps - WARM_UP_STEPS:
                start = time.perf_counter()
                first = progress.steps
                progress.timed_steps = 0
                progress.timed_seconds = 0
            losses += self.step(rows, recipe.rate_at(progress.steps, steps))
            progress.steps += 1
        self.group.add_up(losses)
        result = (losses / len(job.train.epoch_lengths)).tolist()
        progress.epoch += 1
        progress.timed_steps += progress.steps - first
        progress.timed_seconds += time.perf_counter() - start
        if not all(map(math.isfinite, result)):
            raise InputError(f"training diverged in epoch {progress.epoch}; try another --seed or --recipe")
        return result

    def step(self, rows: np.ndarray, learning_rate: float) -> Tensor | int:
        share = rows[:, self.group.rank :: self.group.size]
        if share.size:
            losses = self.backward(self.job.train.batch(share))
        else:
            self.learner.gradient.zero_()
        self.group.add_up(self.learner.gradient)
        self.learner.update(learning_rate)
        return losses if share.size else 0

    def validate(self) -> tuple[list[int], int]:
        """How many words each seed gets right, and how many were counted."""
        examples = self.job.validation
        right = self.learner.judge()
        counts = torch.zeros(len(self.seeds) + 1, device=self.job.device)
        for rows in examples.in_order(len(self.seeds), VALIDATION_BATCH)[self.group.rank :: self.group.size]:
            counts[:-1] += right(examples.batch(rows)).sum(1)
            counts[-1] += rows.shape[1]
        self.group.add_up(counts)
        *correct, total = counts.long().tolist()
        return correct, total

    def calibrate(self) -> None:
        network_class = self.job.layers_class.network_class
        if network_class.temperature:
            weights = self.learner.named(self.chosen)
            held_out = (network_class(self.job.config, weights), self.job.validation)
            weights[network_class.temperature][:, 0] = fit_temperature([held_out], self.group)

    def has_stopped(self, seed: int) -> bool:
        """Whether its patience ran out. It is then carried along in the stack, but no longer recorded."""
        patience = self.job.recipe.patience
        best = self.progress.best.get(str(seed))
        last = max((row["epoch"] for row in self.progress.history if row["seed"] == seed), default=0)
        return bool(patience and best and last - best["epoch"] >= patience)

    def record(self, losses: list[float], validation: tuple[list[int], int]) -> None:
        progress = self.progress
        correct, total = validation
        for i, seed in enumerate(self.seeds):
            if self.has_stopped(seed):
                continue
            row = {
                "seed": seed,
                "epoch": progress.epoch,
                "loss": losses[i],
                "correct": correct[i],
                "total": total,
            }
            progress.history.append(row)
            if not self.job.recipe.keep_best or correct[i] >= progress.best.get(str(seed), row)["correct"]:
                progress.best[str(seed)] = row
                self.chosen[i] = self.learner.weights[i]
        if self.group.rank == 0:
            who = f"seed {self.seeds[0]}" if len(self.seeds) == 1 else f"seeds {self.seeds[0]}-{self.seeds[-1]}"
            accuracy = f", validation accuracy {np.mean(correct) / total:.1%}" if total else ""
            message = "%s, %s, epoch %d/%d: loss %.3f%s"
            logger.info(
                message,
                self.job.config.description.architecture,
                who,
                progress.epoch,
                self.job.recipe.epochs,
                np.mean(losses),
                accuracy,
            )

    def save(self, weights: Tensor, epochs: list[int], subfolder: str = "") -> None:
        from morpholens.modeling.huggingface.saving import save_checkpoint  # Only a process that saves needs it.

        job = self.job
        named = self.learner.named(weights.cpu())
        for i, (seed, epoch) in enumerate(zip(self.seeds, epochs, strict=True)):
            fold = job.train.fold_of_seed.get(seed, 0)
            stored = job.stored[fold]
            tensors = {name: weight[i].clone() for name, weight in named.items()} | stored.buffers
            facts = {"seed": seed, "epoch": epoch, "data": job.data[fold]} | stored.config
            save_checkpoint(job.folder.of_seed(seed) / subfolder, job.layers_class, job.config, tensors, **facts)

    def save_state(self) -> None:
        tensors = self.learner.state() | {"chosen": self.chosen}
        write_bytes(self.state_path, save(tensors, {"progress": json.dumps(asdict(self.progress))}))

    def load_state(self) -> None:
        try:
            with safe_open(self.state_path, "pt") as file:
                tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
                self.progress = Progress(**json.loads(file.metadata()["progress"]))
        except SafetensorError:
            raise InputError(f"{self.state_path} is damaged; delete it to train these seeds again") from None
        self.chosen.copy_(tensors.pop("chosen"))
        self.learner.restore(tensors)
