"""Judges a system's answers against gold forms."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from morpholens.core.models import DEFAULT_BEAM
from morpholens.options import documented

if TYPE_CHECKING:
    from morpholens.dataset_scripts.corpus import Data
    from morpholens.result_frame import ResultFrame
    from morpholens.systems.opening import SystemLike
    from morpholens.systems.options import Table


@documented
def evaluate(
    system: SystemLike,
    data: Data | None = None,
    *,
    split: str | None = None,
    by: Sequence[str] | str = ("class",),
    cell: str | None = None,
    classes: Table | None = None,
    beam: int = DEFAULT_BEAM,
    vote: bool = False,
    epoch: int | None = None,
    vectors: str | None = None,
    prompt: str | None = None,
    shots: int = 0,
    draws: int | None = None,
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
    """Measure a system's accuracy.

    The table has a row of metrics for all rows (`by` is "all"), and one for each group. `seed` is missing for the
    system as a whole, which with several seeds is their ensemble. `attrs` holds the seeds' `mean` and `deviation`, and
    how many of the rows it was `trained_on`.

    Args:
        data: A built-in name, a Hub id, a folder of splits, a file or a table. By default, the model's own.
        by: Group the rows by class (the default), feature, cell, length, seen or a column; may be given several times.
    """
    from morpholens.error_analysis.accuracy.analysis import evaluate_predictions
    from morpholens.error_analysis.predictions import predict_held_out
    from morpholens.result_frame import Output
    from morpholens.systems.options import AnalysisOptions

    options = AnalysisOptions.among(locals())
    output = Output(out, overwrite, [system, data, *options.files])
    predictions = predict_held_out(system, data, options)
    return output.deliver(evaluate_predictions(predictions, [by] if isinstance(by, str) else by))


@documented
def compare(
    first: SystemLike,
    second: SystemLike,
    data: Data | None = None,
    *,
    also: Sequence[SystemLike] = (),
    split: str | None = None,
    cell: str | None = None,
    classes: Table | None = None,
    beam: int = DEFAULT_BEAM,
    vote: bool = False,
    epoch: int | None = None,
    vectors: str | None = None,
    prompt: str | None = None,
    shots: int = 0,
    draws: int | None = None,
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
    """Test whether one system is better than another.

    The table has the rows that only one gets right, with `right` saying which. `attrs` holds the tests, the
    `verdict` as a sentence, and the `winner`: "first", "second" or None.

    Args:
        first: A model, a cross-validation, or anybody's table of predictions; in Python also a function.
        second: Another.
        also: A further system; may be given several times. Each pair is then compared, with a correction.
        data: A built-in name, a Hub id, a folder of splits, a file or a table. By default, the model's own.
    """
    from morpholens.error_analysis.comparison.analysis import compare_systems
    from morpholens.result_frame import Output
    from morpholens.systems.opening import listed_systems
    from morpholens.systems.options import AnalysisOptions

    options = AnalysisOptions.among(locals())
    systems = [first, second, *listed_systems(also)]
    output = Output(out, overwrite, [*systems, data, *options.files])
    return output.deliver(compare_systems(systems, data, options))


@documented
def errors(
    system: SystemLike,
    data: Data | None = None,
    *,
    split: str | None = None,
    paradigms: Data | None = None,
    cell: str | None = None,
    classes: Table | None = None,
    beam: int = DEFAULT_BEAM,
    vote: bool = False,
    epoch: int | None = None,
    vectors: str | None = None,
    prompt: str | None = None,
    shots: int = 0,
    draws: int | None = None,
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
    """Sort a system's errors into linguistic categories.

    The table has a row per error, with its edits, annotations and categories. Several seeds are analysed one by one,
    and pooled. `attrs` holds the summaries, such as `categories` and `confusions`.

    Args:
        data: A built-in name, a Hub id, a folder of splits, a file or a table. By default, the model's own.
        paradigms: A table of known forms, as further evidence.
    """
    from morpholens.error_analysis.errors.analysis import analyse_errors, known_forms
    from morpholens.error_analysis.predictions import predict_held_out
    from morpholens.result_frame import Output
    from morpholens.systems.options import AnalysisOptions

    options = AnalysisOptions.among(locals())
    output = Output(out, overwrite, [system, data, paradigms, *options.files])
    predictions = predict_held_out(system, data, options)
    known = None if paradigms is None else known_forms(paradigms, predictions.gold.language, encoding)
    return output.deliver(analyse_errors(predictions, known))
