"""How well one seed's probes, their controls and their baselines do on held-out words."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from morpholens.core.uncertainty import macro_f1_margin
from morpholens.error_analysis.metrics import f1_by_class
from morpholens.probes.activations import at_steps
from morpholens.probes.probing.labels import LEFT_OUT, Labels, thinned
from morpholens.probes.probing.linear_probes import Probes
from morpholens.probes.probing.seed_probes import SeedProbes
from morpholens.systems.baselines import commonest_label

UNTRAINED = "untrained encoder"
MAJORITIES = {"features": "features", "final letters": "letters", "features and final letters": "both"}
Record = dict[str, Any]


def state_records(seed: SeedProbes) -> Iterator[Record]:
    """Each step's probes on every step (Figures 6 and 7), and the control task with its selectivity (15)."""
    states, classes = seed.held_out[seed.state], seed.rows.classes
    control_labels = seed.rows.control_labels(seed.rows.held_out, seed.system.seeds[0])
    for i, train_step in enumerate(seed.steps):
        by_step = [
            _scores(seed.of_state[i], states[:, j], seed.labels.held_out, classes) for j in range(len(seed.steps))
        ]
        for step, scores in zip(seed.steps, by_step, strict=True):
            yield from (_place("class", seed.state, train_step, step) | score for score in scores)
        controls = _scores(seed.of_control_task[i], states[:, i], control_labels, classes)
        for real, control in zip(by_step[i], controls, strict=True):
            selectivity = real["macro_f1"] - control["macro_f1"]
            yield _place("control", seed.state, train_step, train_step) | control | {"selectivity": selectivity}


def thinned_control_records(seed: SeedProbes) -> Iterator[Record]:
    """The control task at the last step, learnt from equally many words of each of its classes."""
    rows, last = seed.rows, seed.steps[-1]
    train, held_out = (rows.control_labels(words, seed.system.seeds[0]) for words in (rows.train, rows.held_out))
    probes = seed.fit(seed.train[seed.state][:, -1:], thinned(train))
    for score in _scores(probes, seed.held_out[seed.state][:, -1], held_out, rows.classes):
        yield _place("thinned control", seed.state, last, last) | score


def component_records(seed: SeedProbes) -> Iterator[Record]:
    """h, c and the gates, each alone (Figures 6b and 13)."""
    if parts := {name: values for name, values in seed.train.items() if name != seed.state}:
        yield from _step_by_step(seed, parts, seed.held_out, "class")


def sparse_records(seed: SeedProbes) -> Iterator[Record]:
    last = seed.steps[-1]
    scores = _scores(seed.sparse, seed.held_out[seed.state][:, -1], seed.labels.held_out, seed.rows.classes)
    for score, weight in zip(scores, seed.sparse.weight[0], strict=True):
        yield _place("sparse", seed.state, last, last) | score | {"sparsity": (weight == 0).float().mean().item()}


def baseline_records(seed: SeedProbes) -> Iterator[Record]:
    """Guesses fitted on the probes' rows and labels, and probes on an encoder that was never trained."""
    last, labels = seed.steps[-1], seed.labels.held_out.numpy()
    for name, guesses in guesses_of(seed.labels).items():
        yield _place("baseline", name, last, last) | {"probe": 1} | f1_record(guesses, labels, seed.rows.classes)
    untrained = seed.system.untrained()
    train, held_out = (
        at_steps(untrained, rows, seed.steps)[seed.state] for rows in (seed.rows.train, seed.rows.held_out)
    )
    yield from _step_by_step(seed, {UNTRAINED: train}, {UNTRAINED: held_out}, "baseline")


def guesses_of(seed: Labels) -> dict[str, np.ndarray]:
    """For the held-out words, by each baseline that needs no network."""
    known, labels = seed.train.numpy(), seed.held_out.numpy()
    counted, shuffled = labels != LEFT_OUT, labels.copy()
    commonest = int(np.bincount(labels[counted]).argmax())
    shuffled[counted] = np.random.default_rng(0).permutation(labels[counted])
    guesses = {"one class": np.full_like(labels, commonest), "random": shuffled}
    train = seed.rows.train.assign(label=known)[known != LEFT_OUT]
    for name, by in MAJORITIES.items():
        majority: pd.Series = commonest_label(train, seed.rows.held_out, by, seed.rows.scheme.segmenter)
        guesses[name] = majority.fillna(commonest).to_numpy(int)
    return guesses


def _step_by_step(
    seed: SeedProbes, train: dict[str, Tensor], held_out: dict[str, Tensor], task: str
) -> Iterator[Record]:
    """Components of one size, whose probes all train together."""
    probes = seed.fit(torch.cat(list(train.values()), 1))
    for i, (name, (j, step)) in enumerate(product(train, enumerate(seed.steps))):
        scores = _scores(probes[i], held_out[name][:, j], seed.labels.held_out, seed.rows.classes)
        yield from (_place(task, name, step, step) | score for score in scores)


def _place(task: str, component: str, train_step: int, step: int) -> Record:
    return {"task": task, "component": component, "train_step": train_step, "step": step}


def _scores(probes: Probes, activations: Tensor, labels: Tensor, classes: list[str]) -> list[Record]:
    """Of each repeat of one input's probes, on activations [word, size]."""
    guesses = probes.logits(activations[:, None])[0].argmax(1).numpy()
    return [
        {"probe": repeat} | f1_record(guessed, labels.numpy(), classes) for repeat, guessed in enumerate(guesses, 1)
    ]


def f1_record(guesses: np.ndarray, labels: np.ndarray, classes: list[str]) -> Record:
    """Macro F1 is over the classes that occur among the labels."""
    counted = labels != LEFT_OUT
    scores = f1_by_class(labels[counted], guesses[counted], classes)
    occurring = {f"{classes[code]}_f1": scores[classes[code]] for code in np.unique(labels[counted])}
    if not occurring:
        return {"macro_f1": np.nan, "f1_margin": np.nan}
    margin = macro_f1_margin(labels[counted], guesses[counted])
    return {"macro_f1": float(np.mean(list(occurring.values()))), "f1_margin": margin} | occurring
