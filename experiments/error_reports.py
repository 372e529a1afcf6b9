"""`errors`: what kinds of mistakes a system makes."""

from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from morpholens.core.files import check_out
from morpholens.dataset_scripts.corpus import Data, load_corpus
from morpholens.dataset_scripts.reading import ReadOptions, SavedOptions
from morpholens.error_analysis.errors import ErrorAnalysis
from morpholens.experiments.model_data import Scoring
from morpholens.experiments.predictions import Predictions
from morpholens.experiments.results import deliver
from morpholens.experiments.systems import System, predictions_of


def errors(
    system: System,
    data: Data = None,
    *,
    paradigms: Data = None,
    out: str | Path | None = None,
    overwrite: bool = False,
    **options: Unpack[Scoring],
) -> pd.DataFrame:
    """A row per error, with its edits, annotations and categories. `attrs` holds the summaries, as lists of rows.

    Several seeds are analysed one by one, and pooled. `paradigms` adds known forms as evidence. `out` is
    saved as a page if it ends in .html, and otherwise as a table.
    """
    check_out(out, overwrite, system, data, paradigms, options.get("classes"))
    predictions = predictions_of(system, data, **options)
    known = None
    if paradigms is not None:
        precedent, encoding = SavedOptions(predictions.language), options.get("encoding", "utf-8")
        known = load_corpus(paradigms, ReadOptions(encoding=encoding), precedent).split("all")
    table, summaries = error_tables(predictions, known)

    def section() -> Any:
        from morpholens.cards.error_section import error_section  # Altair takes a second to import.

        return error_section(table, summaries, predictions.scheme.segmenter)

    return deliver({"rows": table} | summaries, out, section)


def pooled(predictions: Predictions) -> Predictions:
    """Every seed's predictions, one below the other."""
    if len(predictions.by_seed) < 2:
        return predictions
    rows = [predictions.rows.assign(prediction=forms, seed=seed) for seed, forms in predictions.by_seed.items()]
    return replace(predictions, rows=pd.concat(rows, ignore_index=True), by_seed={})


def analyse(predictions: Predictions, paradigms: pd.DataFrame | None = None) -> ErrorAnalysis:
    rows, segmenter = predictions.rows, predictions.scheme.segmenter
    return ErrorAnalysis.of(rows, predictions.language, predictions.training, segmenter, paradigms, predictions.gold)


def error_tables(
    predictions: Predictions, paradigms: pd.DataFrame | None = None
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The errors, and their summaries by name."""
    seeds, predictions = len(predictions.by_seed), pooled(predictions)
    analysis = analyse(predictions, paradigms)
    summaries = predictions.facts | {
        "system": predictions.name,
        "total": len(predictions.rows),
        "pooled_seeds": seeds,
        "attested_variants": analysis.attested_variants,
        "untested": analysis.untested,
        "categories": analysis.by_category(),
        "confusions": analysis.confusions(),
        "accuracy": analysis.accuracy(),
        "class_confusions": class_confusions(predictions),
    }
    return analysis.errors.reset_index(drop=True), summaries


def class_confusions(predictions: Predictions) -> pd.DataFrame:
    """Rows by gold and predicted class, where one scheme holds in all cells."""
    scheme = predictions.scheme
    if scheme.is_induced:
        return pd.DataFrame()
    gold, predicted = (
        pd.Categorical(predictions.judged[name], scheme.classes) for name in ("gold_class", "predicted_class")
    )
    return (
        pd.crosstab(gold, predicted, dropna=False)
        .rename_axis(index="gold class", columns=None)
        .rename(columns=str)
        .reset_index()
    )
