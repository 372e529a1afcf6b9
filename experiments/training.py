"""`train`: from data to a run folder with its cards."""

import logging
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from morpholens.cards.model_card import Remarks, write_model_card
from morpholens.core.classes import ClassScheme, choose_scheme
from morpholens.core.errors import InputError
from morpholens.core.files import read_json
from morpholens.core.models.inflector import Inflector
from morpholens.core.models.run_folder import OUT_OF_FOLD, RUN, SPLIT, OtherSettings, RunFolder
from morpholens.core.models.settings import Settings
from morpholens.core.rows import ROW
from morpholens.dataset_scripts.corpus import Corpus, Data, load_corpus
from morpholens.dataset_scripts.reading import ReadOptions
from morpholens.dataset_scripts.saving import write_table
from morpholens.dataset_scripts.schemes import read_scheme
from morpholens.error_analysis.calibration import calibration_error
from morpholens.error_analysis.metrics import class_f1, summarise
from morpholens.experiments.predictions import Predictions, predict, reliability_of
from morpholens.experiments.systems import predictions_of
from morpholens.systems.checkpoints import load
from morpholens.systems.training import check_settings, train_run

logger = logging.getLogger(__name__)

BySplit = dict[str, Predictions]


def train(
    data: Data,
    out: str | Path,
    *,
    architecture: str = "transducer",
    recipe: str = "fast",
    seeds: int = 1,
    seed: int = 1,
    epochs: int | None = None,
    keep_epochs: bool = False,
    vectors: str | None = None,
    config: dict[str, Any] | None = None,
    folds: int | None = None,
    classes: str | Path | None = None,
    resume: bool = False,
    overwrite: bool = False,
    **reading: Unpack[ReadOptions],
) -> dict[str, Any]:
    """Train `seeds` models, numbered from `seed`, and return the run's timings and final figures.

    Under `accelerate launch`, only the main process gets them; the others get an empty dict.
    `config` overrides fields of the architecture's config, as in `{"hidden_size": 256}`.
    With `folds`, all rows are cross-validated, and `test` has the figures of the pooled predictions.
    """
    started, out = time.perf_counter(), Path(out).expanduser()
    settings = Settings(architecture, recipe, seeds, seed, epochs, keep_epochs, vectors and str(vectors), config, folds)
    check_settings(settings)
    corpus = load_corpus(data, ReadOptions(**reading))
    scheme = choose_scheme(corpus.split("train"), corpus.language, corpus.segmenter, read_scheme(classes))
    if not train_run(corpus, scheme, settings, out, resume=resume, overwrite=overwrite, started=started):
        return {}
    summary = {
        name: value for name, value in read_json(out / RUN).items() if name not in ("settings", "format_version")
    }
    if folds:
        return summary | _pool_folds(settings.folder(out), corpus, settings.vectors)
    save_split(out, corpus)
    inflector = load(out, vectors=settings.vectors)
    return summary | write_cards(out, inflector, corpus, held_out_predictions(inflector, corpus))


def trained(corpus: Corpus, scheme: ClassScheme, settings: Settings, out: Path, *, replace: bool) -> Inflector:
    """The model in `out`, once its training has ended. One with other settings is refused, or with `replace` redone."""
    if not (out / RUN).exists():
        logger.info("Training %s.", out.name)
    run = partial(train_run, corpus, scheme, settings, out, started=time.perf_counter())
    try:
        run(resume=True, overwrite=False)
    except OtherSettings:
        if not replace:
            raise InputError(f"{out} was trained with other settings; pass --overwrite, or another --out") from None
        run(resume=False, overwrite=True)
    save_split(out, corpus)
    return load(out, vectors=settings.vectors)


def save_split(out: Path, corpus: Corpus) -> None:
    """Published data that is split as it came needs no record."""
    if corpus.origin not in ("built-in", "hub") or corpus.options:
        write_table(pd.concat(rows[ROW].assign(split=name) for name, rows in corpus.splits.items()), out / SPLIT)


def held_out_predictions(
    inflector: Inflector, corpus: Corpus, splits: Sequence[str] = ("validation", "test")
) -> BySplit:
    scheme = inflector.description.scheme
    assert scheme
    return {name: predict(inflector, corpus, rows, scheme) for name in splits if len(rows := corpus.splits[name])}


def _pool_folds(folder: RunFolder, corpus: Corpus, vectors: str | None) -> dict[str, dict[str, Any]]:
    tables = []
    for fold, (run, part) in enumerate(zip(folder.fold_runs, corpus.folds(folder.folds), strict=True), 1):
        found = held_out_predictions(inflector := load(run.path, vectors=vectors), part)
        save_split(run.path, part)
        write_cards(run.path, inflector, part, found)
        tables.append(found["test"].rows.assign(fold=fold).set_axis(part.splits["test"].index))
    pooled = pd.concat(tables).sort_index()
    write_table(pooled[[*ROW, "fold"]], folder.path / SPLIT)
    write_table(pooled, folder.path / OUT_OF_FOLD)
    return {"test": _figures(predictions_of(folder.path))}


def _figures(predictions: Predictions) -> dict[str, Any]:
    return summarise(predictions.judged) | {"f1": class_f1(predictions.judged, predictions.scheme.classes)}


def write_cards(
    out: Path,
    inflector: Inflector,
    corpus: Corpus,
    found: BySplit,
    remarks: Remarks | None = None,
) -> dict[str, dict[str, Any]]:
    """Write the run's card and each seed's, and return the run's metrics by split."""
    run, description = RunFolder(out, inflector.seeds), inflector.description
    by_seed = {
        seed: {split: _figures(own.of_seed(seed)) for split, own in found.items()}
        for seed in (run.seeds if len(run.seeds) > 1 else [])
    }
    results = {
        split: _figures(own)
        | {name: count for name, count in own.facts.items() if name != "data"}
        | {"calibration_error": calibration_error(reliability_of(inflector, own))}
        | {"seed_accuracies": [figures[split]["accuracy"] for figures in by_seed.values()]}
        for split, own in found.items()
    }
    for seed, figures in by_seed.items():
        write_model_card(run.of_seed(seed), description, corpus, [seed], figures, Remarks())
    write_model_card(out, description, corpus, run.seeds, results, remarks or Remarks())
    return results
