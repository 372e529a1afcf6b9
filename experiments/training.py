"""From data to a run folder with its cards."""

import logging
import time
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from morpholens.cards.model_card import Remarks, write_model_card
from morpholens.core.classes import ClassScheme
from morpholens.core.errors import InputError
from morpholens.core.files import read_json
from morpholens.core.induction import choose_scheme
from morpholens.core.models.inflector import Inflector
from morpholens.core.models.run_folder import OUT_OF_FOLD, RUN, SPLIT, OtherSettings, RunFolder, keeps_split
from morpholens.core.models.settings import Settings
from morpholens.core.rows import ROW
from morpholens.core.worker_pool import start_workers
from morpholens.dataset_scripts.corpus import Corpus, Data, load_corpus
from morpholens.dataset_scripts.saving import write_table
from morpholens.error_analysis.accuracy.calibration import Calibration, reliability_of
from morpholens.error_analysis.metrics import class_f1, summarise
from morpholens.error_analysis.predictions import Predictions, predict
from morpholens.systems.checkpoints import load
from morpholens.systems.materials import Materials, NothingHeldOut
from morpholens.systems.options import AnalysisOptions
from morpholens.systems.prediction_tables import open_cross_validation
from morpholens.systems.rule_learners import RULE_LEARNERS
from morpholens.systems.training import check_settings, train_run
from morpholens.systems.training_rows import TrainingRows

logger = logging.getLogger(__name__)

HELD_OUT = ("validation", "test")
FURTHER_ACCURACIES = {"any_variant_accuracy": "with any variant", "token_accuracy": "by token"}
Figures = dict[str, Any]


class TrainingRun(dict[str, Any]):
    """A run's timings and final figures by name. It also serves as its folder's path, and so as a model."""

    def __init__(self, figures: dict[str, Any], path: Path, vectors: str | None = None) -> None:
        super().__init__(figures)
        self.path, self.vectors = path, vectors

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        return "\n".join(self.summary())

    def summary(self) -> list[str]:
        if not self:
            return []
        lines = [f"Saved {self.path}: trained in {self['seconds']:.1f} s."]
        is_ensemble = len(self["seeds"]) > self.get("folds", 1)
        for split in filter(self.get, HELD_OUT):
            figures = self[split]
            name = f"{'out-of-fold' if 'folds' in self else split} accuracy{' of the ensemble' if is_ensemble else ''}"
            parts = [f"{name}: {figures['accuracy']:.1%} of {figures['total']:,} rows"]
            parts += [f"{figures[key]:.1%} {text}" for key, text in FURTHER_ACCURACIES.items() if key in figures]
            if figures.get("trained_on"):
                parts.append(f"{figures['trained_on']:,} more repeat training rows")
            lines.append("; ".join(parts))
        return lines


def train_model(
    data: Data, out: Path, settings: Settings, options: AnalysisOptions, *, resume: bool, overwrite: bool
) -> TrainingRun:
    """Under `accelerate launch`, only the main process gets the figures."""
    started = time.perf_counter()
    if settings.architecture not in RULE_LEARNERS and not settings.base:
        start_workers()
    check_settings(settings)
    corpus = load_corpus(data, options.reading)
    scheme = choose_scheme(corpus.split("train"), corpus.language, corpus.segmenter, options.given_scheme)
    inputs = options.files
    if not train_run(corpus, scheme, settings, out, resume=resume, overwrite=overwrite, started=started, inputs=inputs):
        return TrainingRun({}, out, settings.vectors)
    recorded = read_json(out / RUN)
    figures = {name: value for name, value in recorded.items() if name not in ("settings", "format_version", "files")}
    if settings.folds:
        figures["test"] = _pool_folds(settings.folder(out), corpus, settings)
    else:
        save_split(out, corpus)
        model = load(out, vectors=settings.vectors, device=settings.device)
        figures |= write_cards(out, model, corpus, held_out_predictions(model, corpus))
    return TrainingRun(figures, out, settings.vectors)


def train_or_reuse(corpus: Corpus, scheme: ClassScheme, settings: Settings, out: Path, *, replace: bool) -> None:
    """Finish the run in `out`. One with other settings is refused, or with `replace` redone."""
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


def save_split(out: Path, corpus: Corpus) -> None:
    if keeps_split(corpus.origin, corpus.options):
        write_table(pd.concat(rows[ROW].assign(split=name) for name, rows in corpus.splits.items()), out / SPLIT)


def materials_of(model: Inflector, corpus: Corpus) -> Materials:
    """For a model on the data that it was just trained on."""
    assert model.description.scheme
    return Materials(corpus, model.description.scheme, trained_on=(TrainingRows(corpus.splits["train"], ROW, model),))


def held_out_predictions(model: Inflector, corpus: Corpus, splits: Sequence[str] = HELD_OUT) -> dict[str, Predictions]:
    materials, found = materials_of(model, corpus), {}
    for split in splits:
        try:
            if len(corpus.splits[split]):
                found[split] = predict(model, materials.held_out(split))
        except NothingHeldOut:
            logger.warning("All %s rows are also training rows, so there is no %s accuracy.", split, split)
    return found


def _pool_folds(folder: RunFolder, corpus: Corpus, settings: Settings) -> Figures:
    """Every row gets an answer, even one that a split by a column leaves in two folds."""
    tables = []
    for fold, (run, part) in enumerate(zip(folder.fold_runs, corpus.folds(folder.folds), strict=True), 1):
        model = load(run.path, vectors=settings.vectors, device=settings.device)
        gold = materials_of(model, part).gold("test")
        everything = predict(model, gold)
        save_split(run.path, part)
        write_cards(
            run.path, model, part, held_out_predictions(model, part) if gold.trained_on else {"test": everything}
        )
        tables.append(everything.rows.assign(fold=fold).set_axis(part.splits["test"].index))
    pooled = pd.concat(tables).sort_index()
    write_table(pooled[[*ROW, "fold"]], folder.path / SPLIT)
    write_table(corpus.spelling.restore_rows(pooled), folder.path / OUT_OF_FOLD)
    system, gold = open_cross_validation(folder.path, AnalysisOptions())
    return _figures(predict(system, gold.held_out())) | {"trained_on": gold.trained_on}


def _figures(predictions: Predictions) -> Figures:
    return summarise(predictions.judged) | {"f1": class_f1(predictions.judged, predictions.gold.scheme.classes)}


def write_cards(
    out: Path, model: Inflector, corpus: Corpus, by_split: dict[str, Predictions], remarks: Remarks | None = None
) -> dict[str, Figures]:
    """Write the run's card and each seed's, and return the run's figures by split."""
    run, has_several = RunFolder(out, model.seeds), len(model.seeds) > 1
    for seed in run.seeds if has_several else []:
        of_seed = {split: _figures(predictions.of_seed(seed)) for split, predictions in by_split.items()}
        write_model_card(run.of_seed(seed), model.description, corpus, [seed], of_seed, Remarks())
    figures, remarks = {}, remarks or Remarks()
    for split, predictions in by_split.items():
        notes = {name: value for name, value in asdict(predictions.notes).items() if name not in ("data", "split")}
        figures[split] = _figures(predictions) | notes
        reliability = reliability_of(model, predictions)  # It is empty if no reply held a form.
        calibration = Calibration.of(reliability) if len(reliability) else None
        figures[split]["calibration_error"] = calibration.error if calibration else None
        if calibration and split == "test":  # Validation rows fitted the temperature, so they would flatter it.
            remarks = replace(remarks, calibration=str(calibration))
        figures[split]["seed_accuracies"] = predictions.seed_accuracies if has_several else []
    write_model_card(out, model.description, corpus, run.seeds, figures, remarks)
    return figures
