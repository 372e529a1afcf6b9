"""A training run, from a corpus to a folder of checkpoints."""

import logging
import time
from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from morpholens.dataset_scripts.corpus import Corpus
from morpholens.dataset_scripts.mistakes import InputError
from morpholens.dataset_scripts.tables import MAX_LEMMA_LENGTH
from morpholens.error_analysis.classes import ClassScheme
from morpholens.modeling.architectures import MODELS
from morpholens.modeling.description import Description
from morpholens.modeling.rule_learners import RULE_LEARNERS
from morpholens.modeling.run_folder import RunFolder
from morpholens.modeling.training.batches import Examples
from morpholens.modeling.training.loop import Job
from morpholens.modeling.training.recipes import Recipe, choose_recipe
from morpholens.modeling.training.scheduling import train_seeds
from morpholens.modeling.training.teams import start_accelerator
from morpholens.modeling.vectors import LemmaVectors, open_vectors

logger = logging.getLogger(__name__)

MAX_SEEDS = 1000


@dataclass(frozen=True)
class Settings:
    """The options of `morpholens train`. `config` overrides the architecture's sizes."""

    architecture: str = "lstm"
    recipe: str = "fast"
    seeds: int = 1
    seed: int = 1
    epochs: int | None = None
    keep_epochs: bool = False
    vectors: str | None = None
    config: dict[str, Any] | None = None

    def check(self) -> None:
        if self.architecture not in (known := MODELS | RULE_LEARNERS):
            raise InputError(f"--architecture {self.architecture!r} is not one of {', '.join(known)}")
        if self.architecture in RULE_LEARNERS and (self.seeds != 1 or self.epochs or self.keep_epochs):
            raise InputError(f"{self.architecture} is deterministic and has no epochs; leave out --seeds and --epochs")
        if not 1 <= self.seeds <= MAX_SEEDS:
            raise InputError(f"--seeds {self.seeds} is outside 1 to {MAX_SEEDS}")
        if not 0 <= self.seed < 1 << 32:
            raise InputError(f"--seed {self.seed} is outside 0 to {(1 << 32) - 1}")
        for name in self.config or {}:
            learner = RULE_LEARNERS.get(self.architecture)
            if not (name in learner.options if learner else hasattr(MODELS[self.architecture].config_class, name)):
                raise InputError(f"{self.architecture} has no setting {name!r}")
        if self.vectors and self.architecture != "med":
            raise InputError(f"{self.architecture} takes no --vectors; pass --architecture med")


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
    accelerator, rows = start_accelerator(), corpus.split("train")
    if settings.architecture in RULE_LEARNERS:
        if accelerator.is_main_process:
            _fit_rules(
                corpus,
                scheme,
                settings,
                RunFolder(out, [1]),
                resume=resume,
                overwrite=overwrite,
                started=started,
            )
        return accelerator.is_main_process
    recipe = choose_recipe(
        settings.architecture,
        settings.recipe,
        len(rows),
        epochs=settings.epochs,
        vectors=bool(settings.vectors),
    )
    recipe = replace(recipe, config=recipe.config | (settings.config or {}))
    description = Description.of_training(settings.architecture, corpus, scheme, asdict(recipe))
    vectors = open_vectors(settings.vectors) if settings.vectors else None
    description = replace(description, vectors=vectors.record if vectors else None)
    folder = RunFolder(out, list(range(settings.seed, settings.seed + settings.seeds)))
    record = asdict(settings) | {
        "epochs": recipe.epochs,
        "vectors": description.vectors,
        "data": corpus.checksum,
    }
    record |= {"language": corpus.language, "classes": scheme.name, "recipe settings": description.recipe}
    main = accelerator.is_main_process
    with folder.claimed(record, resume=resume, overwrite=overwrite) if main else nullcontext():
        accelerator.wait_for_everyone()
        finished = folder.finished
        accelerator.wait_for_everyone()
        if not finished:
            job = _job(corpus, description, recipe, vectors, folder, settings.keep_epochs, accelerator.device)
            summary: dict[str, Any] = train_seeds(job, accelerator)
            if vectors:
                summary["vector_coverage"] = float(job.train.vectors.any(1).mean())
            if main:
                folder.finish({"seconds": time.perf_counter() - started, **summary})
    return main


def _fit_rules(
    corpus: Corpus,
    scheme: ClassScheme,
    settings: Settings,
    folder: RunFolder,
    *,
    resume: bool,
    overwrite: bool,
    started: float,
) -> None:
    learner = RULE_LEARNERS[settings.architecture]
    options = learner.options | (settings.config or {})
    description = Description.of_training(
        settings.architecture, corpus, scheme, {"name": settings.architecture, **options}
    )
    fitted = learner.fit(description, corpus.split("train"), **options)
    with folder.claimed(asdict(settings) | {"data": corpus.checksum}, resume=resume, overwrite=overwrite):
        fitted.save(folder.path)
        folder.finish({"seconds": time.perf_counter() - started, "steps": 0, "ms_per_step": 0.0})


def _job(
    corpus: Corpus,
    description: Description,
    recipe: Recipe,
    vectors: LemmaVectors | None,
    folder: RunFolder,
    keep_epochs: bool,
    device: Any,
) -> Job:
    rows, model_class = corpus.split("train"), MODELS[description.architecture]
    growth = max(0, int((rows["form"].str.len() - rows["lemma"].str.len()).max()))
    config_class: Any = model_class.config_class
    config = config_class(**description.to_config(), **recipe.config, max_form_length=MAX_LEMMA_LENGTH + growth)
    train, validation = (Examples(corpus.splits[name], description, vectors) for name in ("train", "validation"))
    if vectors:
        covered = train.vectors.any(1)
        if not covered.any():
            raise InputError(f"{vectors.record['name']} has a vector for none of the training lemmas")
        logger.info(
            "Vectors cover %d of %d training lemmas (%.1f%%).",
            covered.sum(),
            covered.size,
            100 * covered.mean(),
        )
    return Job(model_class, config, recipe, train, validation, folder, keep_epochs, device)
