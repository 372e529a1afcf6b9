"""A table of paradigms, as what was recorded and what is still blank."""

from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from morpholens.core.errors import InputError
from morpholens.core.features import standard_cell, tags_of_cells
from morpholens.dataset_scripts.corpus import Corpus, load_corpus
from morpholens.dataset_scripts.grids import open_grid
from morpholens.dataset_scripts.reading import ReadOptions, checked_rows
from morpholens.dataset_scripts.review import is_guess, read_review
from morpholens.dataset_scripts.tables import paradigms_of_grid

MAX_SLOTS = 200_000
PLACE = ["line", "lemma", "column"]
UNIQUE = -1  # The `homonym` number of a lemma that stands in one row only.


@dataclass(frozen=True)
class FieldTable:
    """The recorded forms are the training rows of `corpus`. They and the `blanks` have a `line` and a `column`.

    A guess that nobody has confirmed counts as a blank, and is its `form`.
    """

    corpus: Corpus
    blanks: pd.DataFrame
    columns: list[str]  # The names of all the table's columns.
    beside: pd.DataFrame  # By line, the lemma and what else is no form, such as a gloss.
    review: pd.DataFrame  # As an earlier `fill` listed it, and the user marked it.

    @property
    def recorded(self) -> pd.DataFrame:
        return self.corpus.split("train")


def read_field_table(table: Path | pd.DataFrame, reading: ReadOptions) -> FieldTable:
    grid = open_grid(table, reading.encoding)
    paradigms, columns = paradigms_of_grid(grid, reading.columns, reading.cell_columns)
    if not paradigms.cells:
        raise InputError(f"{grid.source}: no column seems to hold forms; name those that do with --cells")
    slots, review = paradigms.slots(), read_review(table)
    is_blank = (slots["form"] == "") | is_guess(slots, review)
    if not 2 <= (~is_blank).sum() <= len(slots) <= MAX_SLOTS:
        raise InputError(f"{grid.source}: it needs two recorded forms or more, and at most {MAX_SLOTS:,} cells")
    corpus = load_corpus(table, replace(reading, cells=paradigms.cells, split_by="row"))
    lemmas = paradigms.table["lemma"]
    homonym_numbers = lemmas.groupby(lemmas).cumcount().where(lemmas.duplicated(keep=False), UNIQUE)

    def by_line(rows: pd.DataFrame) -> pd.DataFrame:
        rows = rows.drop(columns="line", errors="ignore").assign(homonym=homonym_numbers[rows.index].to_numpy())
        return rows.sort_index(kind="stable").reset_index(names="line")

    recorded = by_line(pd.concat(corpus.splits.values()))
    blanks = by_line(checked_rows(slots[is_blank], corpus.name, corpus.segmenter, {}))
    tags = tags_of_cells(recorded["features"].unique())
    cells = {features: standard_cell(features, corpus.language, tags) for features in blanks["features"].unique()}
    return FieldTable(
        corpus=replace(corpus, splits={"train": recorded, "validation": recorded[:0], "test": recorded[:0]}),
        blanks=blanks.assign(features=blanks["features"].map(cells).astype("str")),
        columns=columns,
        beside=paradigms.table.drop(columns=paradigms.cells),
        review=review,
    )
