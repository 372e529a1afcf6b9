"""A training run, from a corpus to a folder of checkpoints. Only a network's run imports `modeling`."""

import os
import time
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any

from morpholens.core.classes import ClassScheme
from morpholens.core.errors import InputError
from morpholens.core.models.run_folder import RunFolder
from morpholens.core.models.settings import MAX_SEEDS, RECIPES, Settings
from morpholens.dataset_scripts.corpus import Corpus
from morpholens.systems.rule_learners import RULE_LEARNERS
from morpholens.systems.rule_learners.learner import RuleLearner

Claim = Callable[[dict[str, Any]], AbstractContextManager]  # Holds the folder for a run with these recorded settings.


def check_settings(settings: Settings) -> None:
    """Refuse a wrong option before any data is read, or any folder touched."""
    if settings.epochs is not None and settings.epochs < 1:
        raise InputError(f"--epochs {settings.epochs} must be at least 1")
    if not 1 <= settings.seeds <= MAX_SEEDS:
        raise InputError(f"--seeds {settings.seeds} is outside 1 to {MAX_SEEDS}")
    if not 0 <= settings.seed < 1 << 32:
        raise InputError(f"--seed {settings.seed} is outside 0 to {(1 << 32) - 1}")
    if settings.base:
        from morpholens.systems.fine_tuning import check_fine_tuning

        check_fine_tuning(settings)
    elif settings.architecture in RULE_LEARNERS:
        _check_rule_learner(settings)
    else:
        _check_network(settings)


def estimated_seconds(settings: Settings, corpus: Corpus) -> float:
    """About how long one seed trains on one core of this processor."""
    if settings.architecture in RULE_LEARNERS:
        return 0.0
    from morpholens.modeling.training.run import recipe_for, seconds_for

    check_settings(settings)
    return seconds_for(recipe_for(settings, corpus), len(corpus.examples))


def train_run(
    corpus: Corpus,
    scheme: ClassScheme,
    settings: Settings,
    out: Path,
    *,
    resume: bool,
    overwrite: bool,
    started: float,
    inputs: Iterable[Any] = (),
) -> bool:
    """Train into `out`, and say whether this is the main process.

    `started` is when the data began to load. `inputs` are further files that the run must not replace.
    """
    check_settings(settings)
    folder = settings.folder(out)
    parts = [corpus] if settings.folds is None else corpus.folds(settings.folds)
    record = settings.record | {"data": corpus.fingerprint, "classes": scheme.to_json()}
    claim = partial(
        folder.claimed, resume=resume, overwrite=overwrite, inputs=[*corpus.files, settings.vectors, *inputs]
    )
    if settings.base:
        from morpholens.systems.fine_tuning import fine_tune

        if Path(settings.base).expanduser().resolve().is_relative_to(out.resolve()):
            raise InputError(f"the run would replace {settings.base}; choose another --out")
        return fine_tune(corpus, scheme, settings, folder, lambda more: claim(record | more), started)
    train = _train_rules if settings.architecture in RULE_LEARNERS else partial(_train_networks, resume=resume)
    return train(parts, scheme, settings, folder, record, claim, started)


def fit_rules(corpus: Corpus, scheme: ClassScheme, settings: Settings) -> RuleLearner:
    check_settings(settings)
    learner = RULE_LEARNERS[settings.architecture]
    options = learner.options | (settings.config or {})
    recipe = {"name": settings.architecture, **options}
    return learner.fit(corpus.description(settings.architecture, scheme, recipe), corpus.examples, **options)


def _check_rule_learner(settings: Settings) -> None:
    name = settings.architecture
    if settings.seeds != 1 or settings.epochs or settings.keep_epochs:
        raise InputError(f"{name} is deterministic and has no epochs; leave out --seeds and --epochs")
    if settings.recipe not in RECIPES:
        raise InputError(f"--recipe {settings.recipe!r} is not one of {', '.join(RECIPES)}")
    learner = RULE_LEARNERS[name]
    _check_config(settings, learner.options)
    learner.check_options(**learner.options | (settings.config or {}))
    if settings.vectors:
        raise InputError(f"{name} takes no --vectors; they are for networks")


def _check_network(settings: Settings) -> None:
    from morpholens.modeling.architectures import ARCHITECTURES, check_recipe, check_takes_vectors
    from morpholens.modeling.devices import device_named

    device_named(settings.device)
    name = settings.architecture
    if name not in ARCHITECTURES:
        raise InputError(f"--architecture {name!r} is not one of {', '.join([*ARCHITECTURES, *RULE_LEARNERS])}")
    check_recipe(name, settings.recipe)
    _check_config(settings, (field.name for field in fields(ARCHITECTURES[name].config_class)))
    if settings.vectors:
        check_takes_vectors(name)


def _check_config(settings: Settings, known: Iterable[str]) -> None:
    if unknown := sorted(set(settings.config or ()).difference(known)):
        raise InputError(f"{settings.architecture} has no setting {unknown[0]!r}")


def _train_rules(
    parts: list[Corpus],
    scheme: ClassScheme,
    settings: Settings,
    folder: RunFolder,
    record: dict[str, Any],
    claim: Claim,
    started: float,
) -> bool:
    if os.environ.get("RANK", "0") != "0" and "WORLD_SIZE" in os.environ:  # Launched beside the main process.
        return False
    with claim(record):
        if not folder.finished:
            for part, seed in zip(parts, folder.seeds, strict=True):
                fit_rules(part, scheme, settings).save(folder.of_seed(seed))
            folder.finish({"seconds": time.perf_counter() - started, "steps": 0, "ms_per_step": 0.0})
    return True


def _train_networks(
    parts: list[Corpus],
    scheme: ClassScheme,
    settings: Settings,
    folder: RunFolder,
    record: dict[str, Any],
    claim: Claim,
    started: float,
    resume: bool,
) -> bool:
    from morpholens.modeling.training.groups import device_of, start_accelerator
    from morpholens.modeling.training.run import as_begun, make_job, recipe_for
    from morpholens.modeling.training.scheduling import start_workers_for, train_seeds
    from morpholens.modeling.vectors import open_vectors

    accelerator = start_accelerator()
    device = device_of(accelerator, settings.device)
    is_main = accelerator.is_main_process
    vectors = open_vectors(settings.vectors) if settings.vectors else None
    recipe = recipe_for(settings, parts[0])
    recipe, recorded = as_begun(recipe, folder) if resume else (recipe, recipe.record)
    record = record | {"epochs": recipe.epochs, "vectors": vectors and vectors.record, "recipe settings": recorded}
    with claim(record) if is_main else nullcontext():
        accelerator.wait_for_everyone()
        is_finished = folder.finished
        accelerator.wait_for_everyone()
        if is_finished:
            return is_main
        start_workers_for(recipe, len(parts[0].splits["train"]), len(folder.seeds), device)
        job = make_job(parts, scheme, settings, recipe, vectors, folder, device)
        summary = train_seeds(job, accelerator)
        if vectors:
            summary["vector_coverage"] = float(job.train.vectors.any(1).mean())
        if is_main:
            folder.finish({"seconds": time.perf_counter() - started, **summary})
    return is_main
