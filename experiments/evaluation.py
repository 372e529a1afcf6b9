"""`evaluate` and `compare`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Unpack

import pandas as pd

from morpholens.core.errors import InputError
from morpholens.core.rows import ROW
from morpholens.core.uncertainty import share_interval
from morpholens.dataset_scripts.corpus import Data
from morpholens.dataset_scripts.predictions import align
from morpholens.error_analysis.comparison import compare_outcomes
from morpholens.error_analysis.errors import reductions
from morpholens.error_analysis.metrics import class_f1, groups, summarise
from morpholens.experiments.error_reports import analyse
from morpholens.experiments.model_data import Scoring, data_for
from morpholens.experiments.predictions import Predictions
from morpholens.experiments.systems import System, is_file, is_pooled, predictions_of

METRICS = [
    "accuracy",
    "any_variant_accuracy",
    "token_accuracy",
    "last_letter_accuracy",
    "class_accuracy",
    "edit_distance",
]


def evaluate(
    system: System, data: Data = None, *, by: Sequence[str] = ("class",), **options: Unpack[Scoring]
) -> pd.DataFrame:
    """A row of metrics for all rows (`by` is "all"), and one for each group of each of `by`.

    `seed` is missing for the system as a whole, which with several seeds is their ensemble. `attrs` holds
    the seeds' mean and deviation, and how many rows had unseen tags or letters.
    """
    return metric_table(predictions_of(system, data, **options), [by] if isinstance(by, str) else by)


def metric_table(predictions: Predictions, by: Sequence[str]) -> pd.DataFrame:
    seeds, whole = list(predictions.by_seed), _metric_rows(predictions, by)
    records = [{"seed": None} | row for row in whole]
    for seed in seeds:
        records += [
            {"seed": seed} | row for row in (whole if len(seeds) == 1 else _metric_rows(predictions.of_seed(seed), by))
        ]
    table = pd.DataFrame(records).astype({"seed": "Int64"})
    table.attrs = {"system": predictions.name, "classes": predictions.scheme.name} | predictions.facts
    if len(seeds) > 1:
        overall = table.loc[table["seed"].notna() & (table["by"] == "all")].filter(METRICS)
        interval = share_interval(predictions.rows["lemma"], predictions.seed_outcomes().to_numpy())
        table.attrs |= {
            "mean": overall.mean().to_dict() | {"interval": list(interval)},
            "deviation": overall.std().to_dict(),
        }
    return table


def _metric_rows(predictions: Predictions, by: Sequence[str]) -> list[dict[str, Any]]:
    judged, classes = predictions.judged, predictions.scheme.classes
    rows = [{"by": "all", "group": "all"} | summarise(judged)]
    for name in by:
        found = [
            {"by": name, "group": group} | summarise(part)
            for group, part in groups(judged, name, predictions.scheme.segmenter)
        ]
        if name == "class" and name not in judged:
            f1 = class_f1(judged, classes)
            found = sorted(
                (row | {"f1": f1[row["group"]]} for row in found), key=lambda row: classes.index(row["group"])
            )
        rows += found
    return rows


def compare(first: System, second: System, data: Data = None, **options: Unpack[Scoring]) -> pd.DataFrame:
    """The rows that only one system gets right, with `right` saying which. `attrs` holds the tests and verdict."""
    if is_file(first) != is_file(second) and not (is_pooled(first) or is_pooled(second)):
        from morpholens.systems.checkpoints import load

        first, second = (own if is_file(own) else load(own, vectors=options.get("vectors")) for own in (first, second))
        data = data_for(second if is_file(first) else first, data, options)  # Read as the model's was.
    return comparison_table(predictions_of(first, data, **options), predictions_of(second, data, **options))


def comparison_table(first: Predictions, second: Predictions) -> pd.DataFrame:
    try:
        numbered = second.rows[[*ROW, "prediction"]].set_axis(range(1, len(second.rows) + 1))
        second = replace(second, rows=align(numbered, first.rows, second.name))
    except InputError as error:
        raise InputError(f"the two systems answer different rows: {error}".replace(", line ", ", row ")) from None
    right = [(system.rows["form"] == system.rows["prediction"]).to_numpy() for system in (first, second)]
    seeds = first.seed_outcomes().mean().tolist(), second.seed_outcomes().mean().tolist()
    table = first.rows.rename(columns={"prediction": "first"}).assign(second=second.rows["prediction"])
    table = table.assign(right=pd.Series(right[0]).map({True: "first", False: "second"}))[right[0] != right[1]]
    table.attrs = {"first": first.name, "second": second.name} | compare_outcomes(
        first.rows["lemma"], right[0], right[1], seeds
    )
    table.attrs["reductions"] = reductions(analyse(first), analyse(second)).to_dict("records")
    return table
