"""Models that each go without one fold of the rows, and their ensemble, as `fill` needs them."""

import tempfile
import time
from pathlib import Path
from typing import cast

import pandas as pd

from morpholens.core.induction import choose_scheme
from morpholens.core.models.settings import Settings
from morpholens.core.rows import ROW
from morpholens.dataset_scripts.corpus import Corpus
from morpholens.modeling.neural_inflector import NeuralInflector
from morpholens.modeling.training.batches import Examples
from morpholens.modeling.training.calibration import fit_temperature
from morpholens.modeling.training.groups import WorkerGroup
from morpholens.systems.checkpoints import load
from morpholens.systems.training import train_run

CALIBRATION_ROWS = 300  # Of each fold.


def train_folds(corpus: Corpus, folds: int, epochs: int | None) -> list[NeuralInflector]:
    """A default model for each of `corpus.folds(folds)`, calibrated on the rows that it did not see."""
    return _calibrated(_train(corpus, folds, epochs), [part.split("test") for part in corpus.folds(folds)])


def recalling(models: list[NeuralInflector], corpus: Corpus) -> NeuralInflector:
    """The models' ensemble, with the training rows of `corpus` as its memory."""
    ensemble = NeuralInflector.ensemble(models)
    return ensemble.with_weights(_examples(ensemble, corpus.examples).to_store().buffers)


def _train(corpus: Corpus, folds: int, epochs: int | None) -> list[NeuralInflector]:
    scheme = choose_scheme(corpus.split("train"), corpus.language, corpus.segmenter)
    settings = Settings(epochs=epochs, folds=folds)
    with tempfile.TemporaryDirectory() as scratch:
        train_run(corpus, scheme, settings, Path(scratch), resume=False, overwrite=False, started=time.perf_counter())
        models = [cast(NeuralInflector, load(run.path)) for run in settings.folder(Path(scratch)).fold_runs]
    for model in models:
        model.source = None  # Its folder has gone.
    return models


def _examples(model: NeuralInflector, rows: pd.DataFrame) -> Examples:
    return model.architecture.examples_class(rows, model.description, model.vectors)


def _calibrated(models: list[NeuralInflector], held_out: list[pd.DataFrame]) -> list[NeuralInflector]:
    """All get the one temperature that best fits their answers for the forms which they did not see."""
    name = models[0].network.temperature
    if name is None:
        return models
    pairs = []
    for model, rows in zip(models, held_out, strict=True):
        examples = _examples(model, rows[ROW].sample(min(len(rows), CALIBRATION_ROWS), random_state=0))
        examples.consult({0: {buffer: model.network.weights[buffer][0] for buffer in model.network.stored}})
        pairs.append((model.network, examples))
    fitted = fit_temperature(pairs, WorkerGroup())
    return [model.with_weights({name: fitted}) for model in models]
