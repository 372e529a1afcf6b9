"""`fill`: completes a table of paradigms, and points out recorded forms that look like slips."""

import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Unpack

import numpy as np
import pandas as pd
import torch

from morpholens.dataset_scripts.blanks import check_formats, write_filled
from morpholens.dataset_scripts.corpus import Corpus, load_corpus
from morpholens.dataset_scripts.files import check_out
from morpholens.dataset_scripts.grids import read_grid
from morpholens.dataset_scripts.mistakes import InputError
from morpholens.dataset_scripts.reading import Reading, cells_of, checked_rows, encoding_of
from morpholens.dataset_scripts.tables import paradigms_of_grid
from morpholens.dataset_scripts.variants import is_attested
from morpholens.error_analysis.classes import choose_scheme
from morpholens.languages import get_language
from morpholens.modeling.inflector import read_tags
from morpholens.modeling.loading import load
from morpholens.modeling.neural_inflector import NeuralInflector
from morpholens.modeling.training.batches import Examples
from morpholens.modeling.training.calibration import SHARPNESS, best_sharpness, merit
from morpholens.modeling.training.run import Settings, train_run
from morpholens.probes.activations import neural

MAX_SUSPECTS, MAX_SLOTS, CALIBRATION_ROWS = 20, 200_000, 300
PLACE = ["line", "lemma", "column"]


def fill(
    table: str | Path,
    out: str | Path,
    *,
    folds: int = 4,
    epochs: int | None = None,
    overwrite: bool = False,
    **reading: Unpack[Reading],
) -> pd.DataFrame:
    """Write `table` to `out` with its blanks filled, and return a row for each with its probability.

    `attrs` has the `suspects`, least likely first; the cross-validated `accuracy` on the recorded forms; and the
    columns that were left `unfilled`, since no recorded form has their tags.
    """
    table, out = Path(table).expanduser(), Path(out).expanduser()
    check_out(out, overwrite, table)
    check_formats(table, out)
    corpus, blanks, names = _read(table, reading)
    parts = corpus.folds(min(folds, len(corpus.split("train").drop_duplicates(["lemma", "features"]))))
    held_out = [part.split("test") for part in parts]
    models = _calibrated(_train(corpus, len(parts), epochs), held_out)
    judged = pd.concat(_judge(model, rows) for model, rows in zip(models, held_out, strict=True))
    wrong = judged[~is_attested(judged, "prediction")]
    suspects = wrong.iloc[np.argsort(wrong["probability"] / wrong["prediction_probability"], kind="stable")]
    description = models[0].description
    language = get_language(description.language)
    is_known = blanks["features"].map(lambda cell: not read_tags(cell, description.tags, language)[1]).astype(bool)
    filled = _answers(NeuralInflector.ensemble(models), corpus, blanks[is_known])
    answers = {
        (line, names.index(column)): form for line, column, form in filled[["line", "column", "prediction"]].values
    }
    write_filled(table, out, answers, encoding_of(reading))
    filled.attrs = {
        "recorded": len(judged),
        "accuracy": 1 - len(wrong) / len(judged),
        "suspects": suspects[[*PLACE, "form", "probability", "prediction"]].head(MAX_SUSPECTS).to_dict("records"),
        "unfilled": blanks.loc[~is_known, "column"].unique().tolist(),
    }
    return filled


def _read(table: Path, reading: Reading) -> tuple[Corpus, pd.DataFrame, list[str]]:
    """The recorded forms as training rows, the blanks, and the names of the file's columns."""
    grid = read_grid(table, encoding_of(reading))
    paradigms, names = paradigms_of_grid(grid, reading.get("columns"), cells_of(reading))
    if not paradigms.cells:
        raise InputError(f"{table}: no column seems to hold forms; name those that do with --cells")
    slots = paradigms.slots()
    if not 2 <= (slots["form"] != "").sum() <= len(slots) <= MAX_SLOTS:
        raise InputError(f"{table}: fill needs two recorded forms or more, and takes at most {MAX_SLOTS:,} cells")
    corpus = load_corpus(table, **reading | {"cells": paradigms.cells, "split_by": "row"})
    lemmas, blanks = paradigms.table["lemma"], slots[slots["form"] == ""]
    blanks = checked_rows(blanks, table.name, corpus.segmenter, {})
    recorded, blanks = (
        rows.assign(
            homonym=lemmas.groupby(lemmas).cumcount().where(lemmas.duplicated(False), -1)[rows.index].to_numpy()
        )
        .sort_index(kind="stable")
        .reset_index(names="line")
        for rows in (pd.concat(corpus.splits.values()), blanks)
    )
    return replace(corpus, splits={"train": recorded, "validation": recorded[:0], "test": recorded[:0]}), blanks, names


def _train(corpus: Corpus, folds: int, epochs: int | None) -> list[NeuralInflector]:
    scheme = choose_scheme(corpus.split("train"), corpus.language, corpus.segmenter)
    settings = Settings("transducer", epochs=epochs, folds=folds)
    settings.check()
    with tempfile.TemporaryDirectory() as scratch:
        train_run(corpus, scheme, settings, Path(scratch), resume=False, overwrite=False, started=time.perf_counter())
        return [neural(load(run.path)) for run in settings.folder(Path(scratch)).fold_runs]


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


def _answers(ensemble: NeuralInflector, corpus: Corpus, blanks: pd.DataFrame) -> pd.DataFrame:
    """The models now recall all recorded forms, but for those of a lemma's homonyms."""

    def records() -> Iterator[tuple]:
        recorded = corpus.split("train")
        for homonym, rows in blanks.groupby(blanks["homonym"].clip(lower=0)):
            known = replace(corpus, splits={"train": recorded[recorded["homonym"].isin([-1, homonym])]})
            words = torch.from_numpy(Examples(known.examples, ensemble.description, None).words())
            ranked = ensemble.with_weights(words=words).n_best(rows["lemma"].tolist(), rows["features"].tolist(), 2)
            for place, own in zip(rows[PLACE].values, ranked, strict=True):
                yield (*place, *(value for form, score in own for value in (form, float(np.exp(score)))))

    columns = [*PLACE, "prediction", "probability", "runner_up", "runner_up_probability"]
    return pd.DataFrame(records(), columns=columns).sort_values("line", kind="stable", ignore_index=True)
