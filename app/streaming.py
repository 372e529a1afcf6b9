"""The commands `inflect` and `score`. Unlike the functions of those names, they print as they go."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from morpholens.core.errors import InputError
from morpholens.core.files import check_out
from morpholens.core.models import DEFAULT_BEAM
from morpholens.options import documented

if TYPE_CHECKING:
    import pandas as pd


@documented
def inflect(
    model: str,
    lemma: str | None = None,
    features: list[str] | None = None,
    *,
    input: str | None = None,
    n_best: int | None = None,
    submission: bool = False,
    beam: int = DEFAULT_BEAM,
    ignore_unseen_tags: bool = False,
    vectors: str | None = None,
    prompt: str | None = None,
    shots: int = 0,
    draws: int | None = None,
    examples: str | None = None,
    language: str | None = None,
    columns: str | None = None,
    encoding: str = "utf-8",
    out: str | None = None,
    overwrite: bool = False,
) -> None:
    """Inflect one lemma, or every row of a file.

    Args:
        lemma: The word.
        features: Its features.
        input: A file of lemmas and features.
        n_best: Print this many forms of each, with their scores.
        submission: As shared tasks want: no header, and features as given.
        out: Save the table as .tsv, .csv, .json or .xlsx.
    """
    from morpholens.batches import checked_rows, inflect_rows
    from morpholens.core.user_spelling import UserSpelling
    from morpholens.dataset_scripts.tables import read_rows_and_spelling, rows_of_words
    from morpholens.systems.loading import load

    if (lemma is None) == (input is None):
        raise InputError("give either a LEMMA or --input FILE")
    if submission and n_best is not None:
        raise InputError("a --submission has one form for each row; leave out --n-best")
    check_out(out, overwrite, input, model, vectors, examples)
    inflector = load(
        model, vectors=vectors, prompt=prompt, shots=shots, draws=draws, examples=examples, language=language
    )
    path = None if input is None else Path(input)
    if path:
        rows, spelling = read_rows_and_spelling(
            path, required=("lemma",), columns=columns, encoding=encoding, model=getattr(inflector, "description", None)
        )
    else:
        rows, spelling = rows_of_words(lemma or "", " ".join(features or [])), UserSpelling()
    checked = checked_rows(inflector, rows, path, ignore_unseen_tags)
    asked = rows[["lemma", "features"]] if submission else checked
    parts = inflect_rows(inflector, asked, spelling, n_best=n_best, beam=beam)
    if submission:
        _emit((part.drop(columns="reply", errors="ignore") for part in parts), out, header=False)
    elif path or out or n_best is not None:
        _emit(parts, out)
    else:
        print(next(parts)["prediction"].item())


@documented
def score(
    model: str,
    *,
    input: str,
    ignore_unseen_tags: bool = False,
    vectors: str | None = None,
    prompt: str | None = None,
    shots: int = 0,
    draws: int | None = None,
    examples: str | None = None,
    language: str | None = None,
    columns: str | None = None,
    encoding: str = "utf-8",
    out: str | None = None,
    overwrite: bool = False,
) -> None:
    """Print the log probability of every form in a file.

    Args:
        input: A file of lemmas, features and forms.
        out: Save the table as .tsv, .csv, .json or .xlsx.
    """
    from morpholens.batches import checked_rows, score_rows
    from morpholens.dataset_scripts.tables import read_rows_and_spelling
    from morpholens.systems.loading import load

    check_out(out, overwrite, input, model, vectors, examples)
    inflector = load(
        model, vectors=vectors, prompt=prompt, shots=shots, draws=draws, examples=examples, language=language
    )
    rows, spelling = read_rows_and_spelling(
        input, columns=columns, encoding=encoding, model=getattr(inflector, "description", None)
    )
    _emit(score_rows(inflector, checked_rows(inflector, rows, Path(input), ignore_unseen_tags), spelling), out)


def _emit(parts: Iterable[pd.DataFrame], out: str | None, *, header: bool = True) -> None:
    """Print a table that comes in parts as TSV, or save it."""
    import pandas as pd

    from morpholens.dataset_scripts.saving import as_tsv, write_table

    if out is None:
        sys.stdout.writelines(as_tsv(part, header=header and not i) for i, part in enumerate(parts))
    else:
        write_table(pd.concat(parts), Path(out).expanduser(), header=header)
