"""Models that each go without one fold of the rows, and their ensemble, as `fill` needs them."""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from morpholens.core.classes import choose_scheme
from morpholens.core.models.settings import Settings
from morpholens.core.variants import is_attested
from morpholens.dataset_scripts.corpus import Corpus
from morpholens.modeling.neural_inflector import NeuralInflector
from morpholens.modeling.training.batches import Examples
from morpholens.modeling.training.calibration import SHARPNESS, best_sharpness, merit
from morpholens.systems.checkpoints import load
from morpholens.systems.protocol import require
from morpholens.systems.training import check_settings, train_run

CALIBRATION_ROWS = 300


def train_folds(corpus: Corpus, folds: int, epochs: int | None) -> list[NeuralInflector]:
    """A default model for each of `corpus.folds(folds)`, calibrated on the rows that it did not see."""
    return _calibrated(_train(corpus, folds, epochs), [part.split("test") for part in corpus.folds(folds)])


def recalling(models: list[NeuralInflector], corpus: Corpus) -> NeuralInflector:
    """The models' ensemble, with the training rows of `corpus` as its memory."""
    ensemble = NeuralInflector.ensemble(models)
    return ensemble.with_weights(words=torch.from_numpy(Examples(corpus.examples, ensemble.description, None).words()))


def _train(corpus: Corpus, folds: int, epochs: int | None) -> list[NeuralInflector]:
    scheme = choose_scheme(corpus.split("train"), corpus.language, corpus.segmenter)
    settings = Settings("transducer", epochs=epochs, folds=folds)
    check_settings(settings)
    with tempfile.TemporaryDirectory() as scratch:
        train_run(corpus, scheme, settings, Path(scratch), resume=False, overwrite=False, started=time.perf_counter())
        return [require(load(run.path), NeuralInflector) for run in settings.folder(Path(scratch)).fold_runs]


def _scores(model: NeuralInflector, rows: pd.DataFrame, column: str = "form") -> np.ndarray:
    return np.array(
        model.score(*(rows[name].tolist() for name in ("lemma", "features", column)), ignore_unseen_tags=True)
    )


def _calibrated(models: list[NeuralInflector], held_out: list[pd.DataFrame]) -> list[NeuralInflector]:
    """All get the one temperature that best fits their answers for the forms which they did not see."""
    totals, count = torch.zeros(len(SHARPNESS)), 0
    for model, rows in zip(models, held_out, strict=True):
        rows = _judge(model, rows.sample(min(len(rows), CALIBRATION_ROWS), random_state=0))
        scores = [_scores(model.with_weights(sharpness=own[None]), rows, "prediction") for own in SHARPNESS]
        right = torch.from_numpy(is_attested(rows, "prediction"))
        totals, count = totals + merit(torch.from_numpy(np.stack(scores)), right).sum(1), count + len(rows)
    return [model.with_weights(sharpness=best_sharpness(totals, count)[None]) for model in models]


def _judge(model: NeuralInflector, rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows.assign(
        prediction=model.inflect(rows["lemma"].tolist(), rows["features"].tolist(), ignore_unseen_tags=True)
    )
    probabilities = {"probability": "form", "prediction_probability": "prediction"}
    return rows.assign(**{name: np.exp(_scores(model, rows, column)) for name, column in probabilities.items()})
