"""`fill`: completes a table of paradigms, and points out recorded forms that look like slips."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby, islice
from pathlib import Path

import numpy as np
import pandas as pd

from morpholens.cards.report import Block, Table
from morpholens.cards.views import Presentable
from morpholens.core.models.inflector import Inflector
from morpholens.core.models.queries import read_tags
from morpholens.core.rows import QUESTION, questions
from morpholens.core.variants import is_attested
from morpholens.dataset_scripts.blanks import check_formats, write_filled, write_filled_frame
from morpholens.dataset_scripts.corpus import Corpus
from morpholens.dataset_scripts.reading import ReadOptions
from morpholens.dataset_scripts.review import Review, with_review
from morpholens.experiments.fieldwork.analogy import Analogies
from morpholens.experiments.fieldwork.reviewing import review_of
from morpholens.experiments.fieldwork.slips import suspects_in
from morpholens.experiments.fieldwork.table import PLACE, UNIQUE, FieldTable, read_field_table
from morpholens.systems.cross_validation import recalling, train_folds

MOST_FOLLOWED = 3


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
            Table(self.suspects, "Recorded words that look like slips, the most suspect first:"),
        ]

    def blocks(self) -> list[Block]:
        return [block for block in self.summary() if block]


def fill_table(
    source: Path | pd.DataFrame, out: Path | None, reading: ReadOptions, folds: int, epochs: int | None
) -> Filling:
    if out and isinstance(source, Path):
        check_formats(source, out)
    table = read_field_table(source, reading)
    corpus, blanks, analogies = table.corpus, table.blanks, Analogies(table)
    folds = min(folds, len(table.recorded.drop_duplicates(QUESTION)))
    models = train_folds(corpus, folds, epochs)
    parts = zip(models, corpus.folds(folds), strict=True)
    judged = pd.concat(_judged(model, part.split("test")) for model, part in parts)
    is_known = np.array([not read_tags(models[0].description, cell)[1] for cell in blanks["features"]], bool)
    columns = [*PLACE, "prediction", "probability", "runner_up", "runner_up_probability"]
    guesses = pd.DataFrame(_guesses(models, corpus, blanks[is_known]), columns=columns)
    guesses = guesses.sort_values("line", kind="stable", ignore_index=True)
    guesses["follows"] = list(_followed(analogies, guesses))
    suspects = suspects_in(table, analogies, judged)
    return Filling(
        rows=guesses,
        recorded=len(judged),
        accuracy=float(is_attested(judged, "prediction").mean()),
        suspects=suspects,
        unfilled=blanks.loc[~is_known, "column"].unique().tolist(),
        filled=_write(source, out, table, guesses, review_of(table, guesses, suspects), reading.encoding),
        spelling=corpus.spelling,
    )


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


def _followed(analogies: Analogies, guesses: pd.DataFrame) -> Iterator[str]:
    """For each guess, pairs of recorded forms that differ just as it does from a recorded form of its own lexeme."""
    pack, unpack = analogies.packing.pack, analogies.packing.unpack
    for (lexeme, cell), form in zip(analogies.places(guesses), guesses["prediction"], strict=True):
        by_lexeme = groupby(analogies.support(lexeme, cell, pack(form)), key=lambda parallel: parallel.lexeme)
        pairs = []
        for other, parallels in islice(by_lexeme, MOST_FOLLOWED):
            paradigm = analogies.paradigms[other]
            source = min(parallel.source for parallel in parallels)  # The lemma, if it will do.
            pairs.append(f"{unpack(paradigm[source])} → {unpack(paradigm[cell])}")
        yield ", ".join(pairs)


def _write(
    source: Path | pd.DataFrame,
    out: Path | None,
    table: FieldTable,
    guesses: pd.DataFrame,
    review: Review,
    encoding: str,
) -> pd.DataFrame | None:
    """A DataFrame's lines count from 1, and its columns follow any named index."""
    outdated = table.blanks[table.blanks["form"] != ""].assign(prediction="")  # Earlier guesses go, or are made anew.
    answers = {
        (line, table.columns.index(column)): table.corpus.spelling.restore(form)
        for line, column, form in pd.concat([outdated, guesses])[["line", "column", "prediction"]].to_numpy()
    }
    if isinstance(source, Path):
        if out:
            write_filled(source, out, answers, encoding, review)
        return None
    filled = (source.reset_index() if len(table.columns) > len(source.columns) else source).astype(object)
    for (line, column), form in answers.items():
        filled.iloc[line - 1, column] = form
    if out:
        write_filled_frame(filled, out, answers, review)
    return with_review(filled, review)
