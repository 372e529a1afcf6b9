"""Reads a user's table of class patterns."""

from pathlib import Path

from morpholens.core.classes import ClassScheme, Pattern, compile_pattern
from morpholens.core.errors import InputError
from morpholens.core.symbols import Segmenter
from morpholens.dataset_scripts.grids import TableSource, open_grid
from morpholens.dataset_scripts.tables import rows_of_grid


def read_scheme(table: TableSource | None, encoding: str = "utf-8") -> ClassScheme | None:
    """A table with the columns class, lemma and form, and a pattern in each row."""
    if table is None:
        return None
    grid = open_grid(table, encoding, name="classes")
    rows = rows_of_grid(grid, required=("lemma", "form")).rename(columns=str.lower)
    if "class" not in rows:
        raise InputError(f"{grid.source}: a class scheme needs the header class, lemma, form")
    patterns = []
    for line, name, lemma, form in rows[["class", "lemma", "form"]].itertuples():
        try:
            if not name:
                raise InputError("the class is empty")
            compile_pattern(lemma, form, Segmenter())
        except InputError as error:
            raise InputError(f"{grid.source}, line {line}: {error}") from None
        patterns.append(Pattern(name, lemma, form))
    return ClassScheme(Path(grid.source).name, tuple(patterns))
