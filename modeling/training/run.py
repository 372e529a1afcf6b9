"""Prepares a network's training run from a corpus."""

import logging
from dataclasses import replace
from typing import Any

import pandas as pd
import torch

from morpholens.core.classes import ClassScheme
from morpholens.core.errors import InputError
from morpholens.core.models.description import Description
from morpholens.core.models.run_folder import RunFolder, run_record
from morpholens.core.models.settings import Settings
from morpholens.core.rows import MAX_LEMMA_LENGTH, ROW
from morpholens.core.symbols import HANGUL
from morpholens.dataset_scripts.corpus import Corpus
from morpholens.dataset_scripts.splitting import group_keys
from morpholens.modeling.architectures import ARCHITECTURES
from morpholens.modeling.checkpoints import MAX_FORM_LENGTH
from morpholens.modeling.training.batches import Examples
from morpholens.modeling.training.learner import compute_dtype
from morpholens.modeling.training.loop import Job
from morpholens.modeling.training.recipes import Recipe, TrainingSet
from morpholens.modeling.training.synthetic import with_synthetic_stems
from morpholens.modeling.vectors import LemmaVectors

logger = logging.getLogger(__name__)

SLOWDOWN_WITHOUT_BFLOAT16 = 1.8


def recipe_for(settings: Settings, corpus: Corpus) -> Recipe:
    rows = corpus.examples
    data = TrainingSet(
        rows=len(rows),
        cells=rows["features"].nunique(),
        has_vectors=bool(settings.vectors),
        known_lemmas=_share_known(corpus, "lemma"),
        known_cells=_share_known(corpus, "features"),
    )
    recipe = ARCHITECTURES[settings.architecture].recipe(settings.recipe, data, settings.epochs)
    return replace(recipe, config=recipe.config | (settings.config or {}))


def as_begun(recipe: Recipe, folder: RunFolder) -> tuple[Recipe, dict[str, Any]]:
    """The recipe that the run in `folder` began with, and its record. It goes on by that, though defaults change."""
    begun = (run_record(folder.path) or {}).get("settings", {}).get("recipe settings")
    if not begun or begun.keys() - recipe.record.keys() or begun.get("epochs") != recipe.epochs:
        return recipe, recipe.record
    return Recipe(**begun, pace=recipe.pace), begun


def seconds_for(recipe: Recipe, rows: int) -> float:
    """How long one seed trains on one core of this processor."""
    seconds = recipe.pace * recipe.epochs * (recipe.epoch_size or rows) / 1000
    has_bfloat16 = compute_dtype(torch.device("cpu")) == torch.bfloat16
    return seconds if has_bfloat16 else seconds * SLOWDOWN_WITHOUT_BFLOAT16


def make_job(
    parts: list[Corpus],
    scheme: ClassScheme,
    settings: Settings,
    recipe: Recipe,
    vectors: LemmaVectors | None,
    folder: RunFolder,
    device: torch.device,
) -> Job:
    """`parts` are the folds, or else the whole corpus."""
    architecture = ARCHITECTURES[settings.architecture]
    descriptions = [part.description(settings.architecture, scheme, recipe.record) for part in parts]
    if recipe.jamo and any(HANGUL.search("".join(description.symbols)) for description in descriptions):
        descriptions = [
            description.in_jamo(part.examples) for description, part in zip(descriptions, parts, strict=True)
        ]
    description = replace(
        _joined(descriptions),
        vectors=vectors.record if vectors else None,
        holds_training_words=bool(architecture.layers_class.network_class.stored),
    )
    rows = _training_rows(parts, description, recipe)
    fold_of_seed = {seed: fold for fold, run in enumerate(folder.fold_runs) for seed in run.seeds}
    train = architecture.examples_class(rows, description, vectors, recipe.epoch_size, fold_of_seed)
    validation = architecture.examples_class(held_out_rows(parts[0]), description, vectors)
    stored = {fold: train.to_store(fold) for fold in range(len(parts))}
    for examples in (train, validation):
        examples.consult({fold: kept.buffers for fold, kept in stored.items()})
    if vectors:
        _report_coverage(vectors, train)
    lemma_lengths, form_lengths = (rows[name].str.len() for name in ("lemma", "form"))
    growth = max(0, int((form_lengths - lemma_lengths).max())) * (3 if description.packing.jamo else 1)
    fields: dict[str, Any] = {"max_form_length": min(MAX_LEMMA_LENGTH + growth, MAX_FORM_LENGTH)} | train.sizes()
    return Job(
        layers_class=architecture.layers_class,
        config=architecture.config_class.among(description.to_config() | recipe.config | fields),
        recipe=recipe,
        train=train,
        validation=validation,
        folder=folder,
        keep_epochs=settings.keep_epochs,
        device=device,
        stored=stored,
        data={fold: of_fold.data for fold, of_fold in enumerate(descriptions)},
    )


def _share_known(corpus: Corpus, column: str) -> float:
    """How often a new row's lemma, or cell, is one of training's. Test rows have no say in this.

    Without validation rows, as in folds, it is how often a training row's also stands in another group of the split.
    """
    train, validation = corpus.splits["train"], corpus.splits["validation"]
    if len(validation):
        return float(validation[column].isin(train[column].unique()).mean())
    groups = group_keys(train, corpus.options.get("split_by", "lemma"), corpus.name)
    return float((groups.groupby(train[column].to_numpy()).transform("nunique") > 1).mean())


def _joined(descriptions: list[Description]) -> Description:
    """Folds share one vocabulary, since they share each operation."""
    return replace(
        descriptions[0],
        symbols=list(dict.fromkeys(symbol for description in descriptions for symbol in description.symbols)),
        tags=sorted({tag for description in descriptions for tag in description.tags}),
        lowercase=all(description.lowercase for description in descriptions),
    )


def _training_rows(parts: list[Corpus], description: Description, recipe: Recipe) -> pd.DataFrame:
    tables = [part.examples for part in parts]
    if recipe.synthetic_copies:
        tables = [
            with_synthetic_stems(table, description, recipe.synthetic_copies, recipe.real_share) for table in tables
        ]
    if len(tables) == 1:
        return tables[0]
    return pd.concat(table.assign(fold=fold) for fold, table in enumerate(tables))


def held_out_rows(corpus: Corpus) -> pd.DataFrame:
    """The validation rows, less those that repeat a training row whole."""
    rows = corpus.splits["validation"][ROW]
    is_repeat = pd.MultiIndex.from_frame(rows).isin(pd.MultiIndex.from_frame(corpus.examples[ROW]))
    return rows[~is_repeat]


def _report_coverage(vectors: LemmaVectors, train: Examples) -> None:
    covered = train.vectors.any(1)
    if not covered.any():
        raise InputError(f"{vectors.record['name']} has a vector for none of the training lemmas")
    logger.info("Vectors cover %d of %d training lemmas (%.1f%%).", covered.sum(), covered.size, 100 * covered.mean())
