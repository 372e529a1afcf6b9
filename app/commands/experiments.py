"""Whole investigations. Their workers start first, and import while the caller does."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from morpholens.core.errors import InputError
from morpholens.core.models import DEFAULT_ARCHITECTURE
from morpholens.options import documented, items

if TYPE_CHECKING:
    import pandas as pd

    from morpholens.dataset_scripts.corpus import Data
    from morpholens.result_frame import ResultFrame
    from morpholens.systems.opening import SystemLike
    from morpholens.systems.options import Table


PAPERS = ("dankers2021", "king2020")


@documented
def study(
    data: Data,
    out: str | Path | None = None,
    *,
    model: Sequence[SystemLike] | SystemLike | None = None,
    full: bool = False,
    recipe: str = "fast",
    seeds: int = 1,
    epochs: int | None = None,
    epoch: int | None = None,
    vectors: str | None = None,
    prompt: str | None = None,
    shots: int = 0,
    draws: int | None = None,
    cell: str | None = None,
    classes: Table | None = None,
    resume: bool = False,
    overwrite: bool = False,
    language: str | None = None,
    columns: str | None = None,
    encoding: str = "utf-8",
    cells: str | Sequence[str] | None = None,
    segments: str | Table | None = None,
    vowels: str | None = None,
    variants: str | None = None,
    weight: str | None = None,
    log_weight: bool = False,
    split_by: str | None = None,
    split_seed: int | None = None,
) -> Path:
    """Train the LSTM, the transducer and the rule learners, analyse them and write report.html.

    It returns the report's path. An unfinished study with the same settings goes on.

    Args:
        out: The study's folder. By default, runs/study-DATA.
        model: Study this system, or train and study this architecture, in place of those two; may be repeated.
        full: Use all rows, and not a sample of 20,000.
        epoch: Use this kept epoch of the given model.
        vectors: Lemma vectors, for the transducer or for the given model.
        cell: Analyse only the rows that have these features. Training uses all.
    """
    from morpholens.core.worker_pool import start_workers

    if model is None:
        start_workers()
    from morpholens.experiments.study.command import run_study
    from morpholens.systems.opening import listed_systems
    from morpholens.systems.options import AnalysisOptions

    options = AnalysisOptions.among(locals())
    return run_study(
        data,
        out,
        listed_systems(model),
        options,
        full=full,
        recipe=recipe,
        seeds=seeds,
        epochs=epochs,
        resume=resume,
        overwrite=overwrite,
    )


@documented
def curve(
    data: Data,
    *,
    architecture: Sequence[str] | str = (),
    sizes: str | Sequence[int] = (),
    samples: int = 3,
    epochs: int | None = None,
    cell: str | None = None,
    classes: Table | None = None,
    out: str | Path | None = None,
    overwrite: bool = False,
    language: str | None = None,
    columns: str | None = None,
    encoding: str = "utf-8",
    cells: str | Sequence[str] | None = None,
    segments: str | Table | None = None,
    vowels: str | None = None,
    variants: str | None = None,
    weight: str | None = None,
    log_weight: bool = False,
    split_by: str | None = None,
    split_seed: int | None = None,
) -> ResultFrame:
    """Train on growing vocabularies, the most frequent words first, and test for a U shape.

    The table has the accuracy, over-regularisation and over-irregularisation of each architecture at each size.

    Args:
        architecture: What to train; may be given several times. By default, the transducer.
        sizes: The numbers of lemmas, as in 100,200,400. By default, six from 50 to all.
        samples: How many vocabularies to draw, each with a seed of its own.
    """
    from morpholens.experiments.curve import learning_curve
    from morpholens.result_frame import Output
    from morpholens.systems.materials import Materials
    from morpholens.systems.options import AnalysisOptions

    options = AnalysisOptions.among(locals())
    output = Output(out, overwrite, [data, *options.files])
    if not all(map(str.isdecimal, items(sizes))):
        raise InputError(f"--sizes {sizes!r} should read like 100,200,400")
    names, counts = items(architecture) or [DEFAULT_ARCHITECTURE], list(map(int, items(sizes)))
    return output.deliver(learning_curve(Materials.of_data(data, options), names, counts, samples, epochs))


@documented
def fill(
    table: Table,
    out: str | Path | None = None,
    *,
    folds: int = 4,
    epochs: int | None = None,
    overwrite: bool = False,
    language: str | None = None,
    columns: str | None = None,
    encoding: str = "utf-8",
    cells: str | Sequence[str] | None = None,
    segments: str | Table | None = None,
    vowels: str | None = None,
    variants: str | None = None,
) -> ResultFrame:
    """Fill the blanks of a table of paradigms, and list the recorded words that look like slips.

    The result has a row for each blank, with its probability. `attrs` has the `suspects`, most suspect first; the
    cross-validated `accuracy` on the recorded forms; and the columns that stay `unfilled`. For a DataFrame,
    `.tables["filled"]` is its completed copy.

    Args:
        table: A row per lemma and a column per cell.
        out: The filled copy to write, as .xlsx, or as .csv or .tsv with NAME.review.csv or .tsv beside it.
        folds: How many models to train, each without one part of the forms.
    """
    from morpholens.core.files import check_out
    from morpholens.core.worker_pool import start_workers

    check_out(out, overwrite, table, segments)
    start_workers()
    import pandas as pd

    from morpholens.dataset_scripts.blanks import check_companion
    from morpholens.dataset_scripts.reading import ReadOptions
    from morpholens.experiments.fieldwork.filling import fill_table
    from morpholens.result_frame import ResultFrame

    source = table if isinstance(table, pd.DataFrame) else Path(table).expanduser()
    copy = None if out is None else Path(out).expanduser()
    if copy:
        check_companion(source if isinstance(source, Path) else None, copy, overwrite)
    return ResultFrame.of(fill_table(source, copy, ReadOptions.among(locals()), folds, epochs), [table, segments])


@documented
def elicit(
    table: Table,
    out: str | Path | None = None,
    *,
    count: int = 20,
    overwrite: bool = False,
    language: str | None = None,
    columns: str | None = None,
    encoding: str = "utf-8",
    cells: str | Sequence[str] | None = None,
    segments: str | Table | None = None,
    variants: str | None = None,
) -> ResultFrame:
    """List the blanks of a table of paradigms whose answers would teach most, to take to a speaker.

    The result has a row for each question, the most useful first, with the present guess as its `prediction`.

    Args:
        table: A row per lemma and a column per cell. Guesses of `fill` count as blanks until they are confirmed.
        out: The sheet to write, as .xlsx, .csv, .tsv or .html.
        count: How many questions there is time for.
    """
    import pandas as pd

    from morpholens.dataset_scripts.reading import ReadOptions
    from morpholens.dataset_scripts.review import companion_of
    from morpholens.experiments.fieldwork.elicitation import elicit_from
    from morpholens.experiments.fieldwork.table import read_field_table
    from morpholens.result_frame import Output

    source = table if isinstance(table, pd.DataFrame) else Path(table).expanduser()
    output = Output(out, overwrite, [table, segments, companion_of(source) if isinstance(source, Path) else None])
    return output.deliver(elicit_from(read_field_table(source, ReadOptions.among(locals())), count))


@documented
def reproduce(
    paper: str,
    out: str | Path | None = None,
    *,
    seeds: int = 5,
    recipe: str = "paper",
    epochs: int | None = None,
    vectors: str = "navec",
    stemmed_vectors: str | None = None,
    treebank: Sequence[str] | Sequence[Path] = (),
    overwrite: bool = False,
) -> dict[str, pd.DataFrame]:
    """Run a paper's experiments, and print our figures beside the paper's, with verdicts.

    It writes a report, and returns its tables by title, the verdicts last. Finished models in `out` are reused.

    Args:
        paper: dankers2021 or king2020.
        out: The folder to write. By default, runs/PAPER.
        recipe: paper, or fast for a quick look that tests other models than the paper's.
        vectors: For king2020: navec, a file, or an encoder's Hub id.
        stemmed_vectors: For king2020: a file of vectors that were trained on a stemmed corpus.
        treebank: For king2020: a Russian CoNLL-U file; may be given several times. By default, UD_Russian-GSD.
    """
    from morpholens.core.worker_pool import start_workers

    if paper not in PAPERS:
        raise InputError(f"no paper {paper!r}; choose from {', '.join(PAPERS)}")
    start_workers()
    from morpholens.experiments.dankers2021.analyses import Dankers2021
    from morpholens.experiments.king2020.analyses import King2020
    from morpholens.experiments.reproduction import reproduce_paper

    return reproduce_paper(
        Dankers2021(recipe) if paper == "dankers2021" else King2020(recipe, vectors, stemmed_vectors, treebank),
        Path(out or Path("runs", paper)).expanduser(),
        seeds=seeds,
        recipe=recipe,
        epochs=epochs,
        overwrite=overwrite,
        inputs=[vectors, stemmed_vectors, *treebank],
    )
