"""A training run, from a corpus to a folder of checkpoints."""

import logging
from dataclasses import asdict, replace
from typing import Any

import pandas as pd

from morpholens.core.classes import ClassScheme
from morpholens.core.errors import InputError
from morpholens.core.models.run_folder import RunFolder
from morpholens.core.models.settings import Settings
from morpholens.core.rows import MAX_LEMMA_LENGTH, ROW
from morpholens.dataset_scripts.corpus import Corpus
from morpholens.modeling.architectures import MODELS
from morpholens.modeling.training.batches import Examples
from morpholens.modeling.training.loop import Job
from morpholens.modeling.training.recipes import Recipe, choose_recipe
from morpholens.modeling.training.synthetic import with_synthetic_stems
from morpholens.modeling.vectors import LemmaVectors

logger = logging.getLogger(__name__)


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
    descriptions = [part.description(settings.architecture, scheme, asdict(recipe)) for part in parts]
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
