"""A training run, from a corpus to a folder of checkpoints."""

import time
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Any

from morpholens.core.classes import ClassScheme
from morpholens.core.errors import InputError
from morpholens.core.models.settings import MAX_SEEDS, Settings
from morpholens.dataset_scripts.corpus import Corpus
from morpholens.modeling.architectures import MODELS
from morpholens.modeling.training.groups import start_accelerator
from morpholens.modeling.training.run import _job, _recipe
from morpholens.modeling.training.scheduling import train_seeds
from morpholens.modeling.vectors import open_vectors
from morpholens.systems.rule_learners import RULE_LEARNERS
from morpholens.systems.rule_learners.learner import RuleLearner


def check_settings(settings: Settings) -> None:
    if settings.architecture not in (known := MODELS | RULE_LEARNERS):
        raise InputError(f"--architecture {settings.architecture!r} is not one of {', '.join(known)}")
    if settings.architecture in RULE_LEARNERS and (settings.seeds != 1 or settings.epochs or settings.keep_epochs):
        raise InputError(f"{settings.architecture} is deterministic and has no epochs; leave out --seeds and --epochs")
    if not 1 <= settings.seeds <= MAX_SEEDS:
        raise InputError(f"--seeds {settings.seeds} is outside 1 to {MAX_SEEDS}")
    if not 0 <= settings.seed < 1 << 32:
        raise InputError(f"--seed {settings.seed} is outside 0 to {(1 << 32) - 1}")
    for name in settings.config or {}:
        learner = RULE_LEARNERS.get(settings.architecture)
        if not (name in learner.options if learner else hasattr(MODELS[settings.architecture].config_class, name)):
            raise InputError(f"{settings.architecture} has no setting {name!r}")
    if settings.vectors and settings.architecture not in ("transducer", "med"):
        raise InputError(f"{settings.architecture} takes no --vectors; pass --architecture transducer or med")


def train_run(
    corpus: Corpus,
    scheme: ClassScheme,
    settings: Settings,
    out: Path,
    *,
    resume: bool,
    overwrite: bool,
    started: float,
) -> bool:
    """Train into `out`, and say whether this is the main process. `started` is when the data began to load."""
    accelerator, folder = start_accelerator(), settings.folder(out)
    parts = [corpus] if settings.folds is None else corpus.folds(settings.folds)
    record = asdict(settings) | {"data": corpus.fingerprint, "classes": scheme.to_json()}
    vectors, recipe = open_vectors(settings.vectors) if settings.vectors else None, None
    if settings.architecture in MODELS:
        recipe = _recipe(settings, parts[0])
        record |= {"epochs": recipe.epochs, "vectors": vectors and vectors.record, "recipe settings": asdict(recipe)}
    learners = [] if recipe else [fit_rules(part, scheme, settings) for part in parts]
    main = accelerator.is_main_process
    with folder.claimed(record, resume=resume, overwrite=overwrite) if main else nullcontext():
        accelerator.wait_for_everyone()
        finished = folder.finished
        accelerator.wait_for_everyone()
        if finished:
            return main
        summary: dict[str, Any] = {"steps": 0, "ms_per_step": 0.0}
        if recipe:
            job = _job(parts, scheme, settings, recipe, vectors, folder, accelerator.device)
            summary = train_seeds(job, accelerator)
            if vectors:
                summary["vector_coverage"] = float(job.train.vectors.any(1).mean())
        if main:
            for learner, seed in zip(learners, folder.seeds, strict=False):
                learner.save(folder.of_seed(seed))
            folder.finish({"seconds": time.perf_counter() - started, **summary})
    return main


def fit_rules(corpus: Corpus, scheme: ClassScheme, settings: Settings) -> RuleLearner:
    learner = RULE_LEARNERS[settings.architecture]
    options = learner.options | (settings.config or {})
    recipe = {"name": settings.architecture, **options}
    return learner.fit(corpus.description(settings.architecture, scheme, recipe), corpus.examples, **options)
