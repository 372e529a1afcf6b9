"""`fill`: completes a table of paradigms, and points out recorded forms that look like slips."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from morpholens.cards.report import Block, Table
from morpholens.cards.views import Presentable
from morpholens.core.errors import InputError
from morpholens.core.models.inflector import Inflector
from morpholens.core.models.queries import read_tags
from morpholens.core.rows import QUESTION, questions
from morpholens.core.variants import is_attested
from morpholens.dataset_scripts.blanks import check_formats, write_filled
from morpholens.dataset_scripts.corpus import Corpus, load_corpus
from morpholens.dataset_scripts.grids import open_grid
from morpholens.dataset_scripts.reading import ReadOptions, checked_rows
from morpholens.dataset_scripts.saving import write_table
from morpholens.dataset_scripts.tables import paradigms_of_grid
from morpholens.systems.cross_validation import recalling, train_folds

MAX_SUSPECTS, MAX_SLOTS = 20, 200_000
PLACE = ["line", "lemma", "column"]
UNIQUE = -1  # The `homonym` number of a lemma that stands in one row only.


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Filling(Presentable):
    """`rows` has one for each filled blank. `accuracy` is that of cross-validation over the `recorded` forms.

    `unfilled` names the columns with a tag that no recorded form has. `filled` is a DataFrame's completed copy.
    """

    id, title = "fill", "Filled blanks"
    recorded: int
    accuracy: float
    suspects: pd.DataFrame
    unfilled: list[str]
    filled: pd.DataFrame | None = None

    def summary(self) -> list[str | Table]:
        unfilled = f"Left blank, since no recorded form has their tags: {', '.join(self.unfilled)}."
        return [
            f"{len(self.rows):,} blanks are filled.",
            f"Of the {self.recorded:,} recorded forms, models that did not see them get {self.accuracy:.1%} right.",
            unfilled if self.unfilled else "",
            Table(self.rows, "The blanks:"),
            Table(self.suspects, "Recorded forms that those models find unlikely, the most suspect first:"),
        ]

    def blocks(self) -> list[Block]:
        return [block for block in self.summary() if block]


def fill_table(
    table: Path | pd.DataFrame, out: Path | None, reading: ReadOptions, folds: int, epochs: int | None
) -> Filling:
    if out and isinstance(table, Path):
        check_formats(table, out)
    corpus, blanks, names = _read(table, reading)
    folds = min(folds, len(corpus.split("train").drop_duplicates(QUESTION)))
    models = train_folds(corpus, folds, epochs)
    judged = pd.concat(
        _judged(model, part.split("test")) for model, part in zip(models, corpus.folds(folds), strict=True)
    )
    wrong = judged[~is_attested(judged, "prediction")]
    suspects = wrong.iloc[np.argsort(wrong["probability"] / wrong["prediction_probability"], kind="stable")]
    is_known = np.array([not read_tags(models[0].description, cell)[1] for cell in blanks["features"]], bool)
    columns = [*PLACE, "prediction", "probability", "runner_up", "runner_up_probability"]
    guesses = pd.DataFrame(_guesses(models, corpus, blanks[is_known]), columns=columns)
    guesses = guesses.sort_values("line", kind="stable", ignore_index=True)
    answers = {
        (line, names.index(column)): corpus.spelling.restore(form)
        for line, column, form in guesses[["line", "column", "prediction"]].values
    }
    return Filling(
        rows=guesses,
        recorded=len(judged),
        accuracy=1 - len(wrong) / len(judged),
        suspects=suspects[[*PLACE, "form", "probability", "prediction"]].head(MAX_SUSPECTS),
        unfilled=blanks.loc[~is_known, "column"].unique().tolist(),
        filled=_write(table, out, answers, names, reading.encoding),
        spelling=corpus.spelling,
    )


def _read(table: Path | pd.DataFrame, reading: ReadOptions) -> tuple[Corpus, pd.DataFrame, list[str]]:
    """The recorded forms as training rows, the blanks, and the names of the table's columns."""
    grid = open_grid(table, reading.encoding)
    paradigms, names = paradigms_of_grid(grid, reading.columns, reading.cell_columns)
    if not paradigms.cells:
        raise InputError(f"{grid.source}: no column seems to hold forms; name those that do with --cells")
    slots = paradigms.slots()
    if not 2 <= (slots["form"] != "").sum() <= len(slots) <= MAX_SLOTS:
        raise InputError(f"{grid.source}: fill needs two recorded forms or more, and takes at most {MAX_SLOTS:,} cells")
    corpus = load_corpus(table, replace(reading, cells=paradigms.cells, split_by="row"))
    lemmas = paradigms.table["lemma"]
    homonym_numbers = lemmas.groupby(lemmas).cumcount().where(lemmas.duplicated(keep=False), UNIQUE)

    def by_line(rows: pd.DataFrame) -> pd.DataFrame:
        return (
            rows.assign(homonym=homonym_numbers[rows.index].to_numpy())
            .sort_index(kind="stable")
            .reset_index(names="line")
        )

    recorded = by_line(pd.concat(corpus.splits.values()))
    blanks = by_line(checked_rows(slots[slots["form"] == ""], corpus.name, corpus.segmenter, {}))
    return replace(corpus, splits={"train": recorded, "validation": recorded[:0], "test": recorded[:0]}), blanks, names


def _judged(model: Inflector, rows: pd.DataFrame) -> pd.DataFrame:
    """`rows` with the model's prediction, and its probabilities for that and for the recorded form."""
    rows = rows.assign(prediction=model.predict_together(rows).forms)
    return rows.assign(
        probability=np.exp(model.score_by_seed(rows, "form")[0]),
        prediction_probability=np.exp(model.score_by_seed(rows, "prediction")[0]),
    )


def _guesses(models: list, corpus: Corpus, blanks: pd.DataFrame) -> Iterator[tuple]:
    """The models now recall all recorded forms, but for those of a lemma's homonyms."""
    recorded = corpus.split("train")
    for homonym, rows in blanks.groupby(blanks["homonym"].clip(lower=0)):
        known = replace(corpus, splits={"train": recorded[recorded["homonym"].isin([UNIQUE, homonym])]})
        two_best = recalling(models, known).n_best(*questions(rows), 2)
        for place, ranked in zip(rows[PLACE].values, two_best, strict=True):
            best, runner_up, *_ = [*((form, float(np.exp(score))) for form, score in ranked), (None, None)]
            yield (*place, *best, *runner_up)


def _write(
    table: Path | pd.DataFrame, out: Path | None, answers: dict[tuple[int, int], str], names: list[str], encoding: str
) -> pd.DataFrame | None:
    """`answers` are by line and column. A DataFrame's lines count from 1, and its columns follow any named index."""
    if isinstance(table, Path):
        if out:
            write_filled(table, out, answers, encoding)
        return None
    filled = (table.reset_index() if len(names) > len(table.columns) else table).astype(object)
    for (line, column), form in answers.items():
        filled.iloc[line - 1, column] = form
    if out:
        write_table(filled, out)
    return filled
