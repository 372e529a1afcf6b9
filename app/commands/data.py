"""Loads, describes and exports data sets."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from morpholens.options import documented

if TYPE_CHECKING:
    from datasets import DatasetDict

    from morpholens.dataset_scripts.corpus import Data
    from morpholens.result_frame import ResultFrame
    from morpholens.systems.options import Table


@documented
def load_data(
    data: Data,
    *,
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
) -> DatasetDict:
    """A `datasets.DatasetDict` of train, validation and test, with the columns lemma, features and form.

    It keeps these options when it is passed on to `train` or to an analysis.
    """
    from morpholens.dataset_scripts.corpus import load_corpus
    from morpholens.dataset_scripts.reading import ReadOptions

    return load_corpus(data, ReadOptions.among(locals())).to_datasets()


@documented
def data_list() -> ResultFrame:
    """List the built-in data sets."""
    from morpholens.experiments.data_overview import built_in_data
    from morpholens.result_frame import ResultFrame

    return ResultFrame.of(built_in_data())


@documented
def data_show(
    data: Data,
    *,
    cell: str | None = None,
    classes: Table | None = None,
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
    """Count a data set's rows, features and classes.

    The table has a row for each class. `attrs` counts rows, features, duplicates and overlaps between splits.
    """
    from morpholens.experiments.data_overview import overview
    from morpholens.result_frame import ResultFrame
    from morpholens.systems.materials import Materials
    from morpholens.systems.options import AnalysisOptions

    return ResultFrame.of(overview(Materials.of_data(data, AnalysisOptions.among(locals()))), [data, classes, segments])


@documented
def data_export(
    data: Data,
    out: str | Path,
    *,
    format: str = "parquet",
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
    """Write a data set as Parquet with a card, ready for `load_dataset` and `push`, or as a Paralex package.

    Args:
        out: The folder to write, which is returned.
        format: parquet or paralex.
    """
    from morpholens.core.errors import InputError
    from morpholens.dataset_scripts.corpus import load_corpus
    from morpholens.dataset_scripts.paralex_export import export_paralex
    from morpholens.dataset_scripts.reading import ReadOptions
    from morpholens.experiments.sharing import export_corpus

    export = {"parquet": export_corpus, "paralex": export_paralex}.get(format.lower())
    if export is None:
        raise InputError(f"--format {format!r} is not one of parquet, paralex")
    return export(load_corpus(data, ReadOptions.among(locals())), Path(out).expanduser(), overwrite=overwrite)
