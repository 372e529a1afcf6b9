"""`fill`: completes a table of paradigms, and points out recorded forms that look like slips."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Unpack

import numpy as np
import pandas as pd

from morpholens.core.errors import InputError
from morpholens.core.files import check_out
from morpholens.core.models.queries import read_tags
from morpholens.core.variants import is_attested
from morpholens.dataset_scripts.blanks import check_formats, write_filled
from morpholens.dataset_scripts.corpus import Corpus, load_corpus
from morpholens.dataset_scripts.grids import read_grid
from morpholens.dataset_scripts.reading import ReadOptions, checked_rows
from morpholens.dataset_scripts.tables import paradigms_of_grid
from morpholens.modeling.neural_inflector import NeuralInflector
from morpholens.systems.cross_validation import _judge, recalling, train_folds

MAX_SUSPECTS, MAX_SLOTS, CALIBRATION_ROWS = 20, 200_000, 300
PLACE = ["line", "lemma", "column"]


def fill(
    table: str | Path,
    out: str | Path,
    *,
    folds: int = 4,
    epochs: int | None = None,
    overwrite: bool = False,
    **reading: Unpack[ReadOptions],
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
    models = train_folds(corpus, len(parts), epochs)
    judged = pd.concat(_judge(model, rows) for model, rows in zip(models, held_out, strict=True))
    wrong = judged[~is_attested(judged, "prediction")]
    suspects = wrong.iloc[np.argsort(wrong["probability"] / wrong["prediction_probability"], kind="stable")]
    description = models[0].description
    is_known = blanks["features"].map(lambda cell: not read_tags(description, cell)[1]).astype(bool)
    filled = _answers(models, corpus, blanks[is_known])
    answers = {
        (line, names.index(column)): form for line, column, form in filled[["line", "column", "prediction"]].values
    }
    write_filled(table, out, answers, reading.get("encoding", "utf-8"))
    filled.attrs = {
        "recorded": len(judged),
        "accuracy": 1 - len(wrong) / len(judged),
        "suspects": suspects[[*PLACE, "form", "probability", "prediction"]].head(MAX_SUSPECTS).to_dict("records"),
        "unfilled": blanks.loc[~is_known, "column"].unique().tolist(),
    }
    return filled


def _read(table: Path, reading: ReadOptions) -> tuple[Corpus, pd.DataFrame, list[str]]:
    """The recorded forms as training rows, the blanks, and the names of the file's columns."""
    grid = read_grid(table, reading.get("encoding", "utf-8"))
    paradigms, names = paradigms_of_grid(grid, reading.get("columns"), ReadOptions.among(reading).cell_columns)
    if not paradigms.cells:
        raise InputError(f"{table}: no column seems to hold forms; name those that do with --cells")
    slots = paradigms.slots()
    if not 2 <= (slots["form"] != "").sum() <= len(slots) <= MAX_SLOTS:
        raise InputError(f"{table}: fill needs two recorded forms or more, and takes at most {MAX_SLOTS:,} cells")
    corpus = load_corpus(table, ReadOptions(**reading | {"cells": paradigms.cells, "split_by": "row"}))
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


def _answers(models: list[NeuralInflector], corpus: Corpus, blanks: pd.DataFrame) -> pd.DataFrame:
    """The models now recall all recorded forms, but for those of a lemma's homonyms."""

    def records() -> Iterator[tuple]:
        recorded = corpus.split("train")
        for homonym, rows in blanks.groupby(blanks["homonym"].clip(lower=0)):
            known = replace(corpus, splits={"train": recorded[recorded["homonym"].isin([-1, homonym])]})
            ranked = recalling(models, known).n_best(rows["lemma"].tolist(), rows["features"].tolist(), 2)
            for place, own in zip(rows[PLACE].values, ranked, strict=True):
                yield (*place, *(value for form, score in own for value in (form, float(np.exp(score)))))

    columns = [*PLACE, "prediction", "probability", "runner_up", "runner_up_probability"]
    return pd.DataFrame(records(), columns=columns).sort_values("line", kind="stable", ignore_index=True)
