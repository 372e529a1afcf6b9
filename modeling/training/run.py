"""A training run, from a corpus to a folder of checkpoints."""

import logging
import time
from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from morpholens.dataset_scripts.corpus import ROW, Corpus
from morpholens.dataset_scripts.mistakes import InputError
from morpholens.dataset_scripts.tables import MAX_LEMMA_LENGTH
from morpholens.error_analysis.classes import ClassScheme
from morpholens.modeling.architectures import MODELS
from morpholens.modeling.description import Description
from morpholens.modeling.rule_learners import RULE_LEARNERS
from morpholens.modeling.rule_learners.learner import RuleLearner
from morpholens.modeling.run_folder import RunFolder
from morpholens.modeling.training.batches import Examples
from morpholens.modeling.training.loop import Job
from morpholens.modeling.training.recipes import Recipe, choose_recipe
from morpholens.modeling.training.scheduling import train_seeds
from morpholens.modeling.training.synthetic import with_synthetic_stems
from morpholens.modeling.training.teams import start_accelerator
from morpholens.modeling.vectors import LemmaVectors, open_vectors

logger = logging.getLogger(__name__)

MAX_SEEDS = 1000


@dataclass(frozen=True)
class Settings:
    """The options of `morpholens train`. `config` overrides the architecture's sizes."""

    architecture: str = "transducer"
    recipe: str = "fast"
    seeds: int = 1
    seed: int = 1
    epochs: int | None = None
    keep_epochs: bool = False
    vectors: str | None = None
    config: dict[str, Any] | None = None
    folds: int | None = None

    def folder(self, out: Path) -> RunFolder:
        return RunFolder(out, list(range(self.seed, self.seed + self.seeds * (self.folds or 1))), self.folds or 0)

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
        if self.vectors and self.architecture not in ("transducer", "med"):
            raise InputError(f"{self.architecture} takes no --vectors; pass --architecture transducer or med")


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
    return learner.fit(
        Description.of_training(settings.architecture, corpus, scheme, recipe), corpus.examples, **options
    )


def _recipe(settings: Settings, corpus: Corpus) -> Recipe:
    name, rows = settings.architecture, corpus.examples
    recipe = choose_recipe(
        name,
        settings.recipe,
        len(rows),
        epochs=settings.epochs,
        vectors=bool(settings.vectors),
        cells=rows["features"].nunique(),
    )
    config = dict(recipe.config)
    if name == "transducer":  # It should expect to know other forms of a lemma about as often as it will.
        held_out = corpus.splits["validation" if len(corpus.splits["validation"]) else "test"]["lemma"]
        config["paradigm_hiding"] = 0.15 if held_out.isin(rows["lemma"].unique()).mean() > 0.2 else 0.7
    return replace(recipe, config=config | (settings.config or {}))


def _job(
    parts: list[Corpus],
    scheme: ClassScheme,
    settings: Settings,
    recipe: Recipe,
    vectors: LemmaVectors | None,
    folder: RunFolder,
    device: Any,
) -> Job:
    """Folds share one vocabulary, since they share each operation."""
    descriptions = [Description.of_training(settings.architecture, part, scheme, asdict(recipe)) for part in parts]
    description = replace(
        descriptions[0],
        symbols=list(dict.fromkeys(symbol for own in descriptions for symbol in own.symbols)),
        tags=sorted({tag for own in descriptions for tag in own.tags}),
        lowercase=all(own.lowercase for own in descriptions),
        vectors=vectors.record if vectors else None,
        holds_training_words=(model_class := MODELS[settings.architecture]).network_class.copies,
    )
    copies = recipe.synthetic_copies
    tables = [with_synthetic_stems(part.examples, description, copies) if copies else part.examples for part in parts]
    rows = tables[0] if len(parts) == 1 else pd.concat(own.assign(fold=i) for i, own in enumerate(tables))
    fold_of_seed = {seed: i for i, run in enumerate(folder.fold_runs) for seed in run.seeds}
    train = Examples(rows, description, vectors, recipe.epoch_size, fold_of_seed)
    validation = Examples(parts[0].splits["validation"][ROW], description, vectors)
    words = {fold: train.words(fold) for fold in range(len(parts)) if description.holds_training_words}
    if words:
        train.recall_from(words)
        validation.recall_from(words)
    if vectors:
        _report_coverage(vectors, train)
    growth = max(0, int((rows["form"].str.len() - rows["lemma"].str.len()).max()))
    config_class: Any = model_class.config_class
    config = config_class(**description.to_config(), **recipe.config, max_form_length=MAX_LEMMA_LENGTH + growth)
    data = {fold: own.data for fold, own in enumerate(descriptions)}
    return Job(model_class, config, recipe, train, validation, folder, settings.keep_epochs, device, words, data)


def _report_coverage(vectors: LemmaVectors, train: Examples) -> None:
    covered = train.vectors.any(1)
    if not covered.any():
        raise InputError(f"{vectors.record['name']} has a vector for none of the training lemmas")
    logger.info("Vectors cover %d of %d training lemmas (%.1f%%).", covered.sum(), covered.size, 100 * covered.mean())
