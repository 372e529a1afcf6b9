"""Accuracy and its kin, always counted over rows."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from morpholens.core.classes import ClassScheme
from morpholens.core.errors import InputError
from morpholens.core.features import parse_tags
from morpholens.core.rows import lengths
from morpholens.core.symbols import Segmenter
from morpholens.core.uncertainty import share_interval
from morpholens.systems.training_rows import TrainingRows

MAX_GROUPS = 10_000


def judge(rows: pd.DataFrame, scheme: ClassScheme | None) -> pd.DataFrame:
    """`rows`, which have a `form` and a `prediction`, with each metric's verdict on each."""
    segmenter = scheme.segmenter if scheme else Segmenter()
    forms, predictions = (list(map(segmenter.split, rows[name].tolist())) for name in ("form", "prediction"))
    distances = process.cpdist(forms, predictions, scorer=Levenshtein.distance).astype(int)
    judged = rows.assign(
        correct=distances == 0,
        last_letter_correct=[form[-1:] == answer[-1:] for form, answer in zip(forms, predictions, strict=True)],
        edit_distance=distances,
    )
    if scheme is None:
        return judged
    return judged.assign(
        gold_class=scheme.classify_rows(rows), predicted_class=scheme.classify_rows(rows, "prediction")
    )


def summarise(judged: pd.DataFrame) -> dict[str, Any]:
    """Shares are fractions of 1. For class accuracy, `other` is a class like any, as in Dankers et al.

    The columns `any_variant_correct` and `token_count` each add an accuracy.
    """
    correct = judged["correct"].to_numpy()
    has_classes = "gold_class" in judged
    further = {}
    if "any_variant_correct" in judged:
        further["any_variant_accuracy"] = float(judged["any_variant_correct"].mean())
    if "token_count" in judged:
        tokens = judged["token_count"].to_numpy(float)
        further["token_accuracy"] = float(tokens @ correct / tokens.sum()) if tokens.any() else np.nan
    return {
        "correct": int(correct.sum()),
        "total": len(judged),
        "accuracy": float(correct.mean()),
        "interval": share_interval(judged["lemma"], correct),
        **further,
        "last_letter_accuracy": float(judged["last_letter_correct"].mean()),
        "class_accuracy": float((judged["gold_class"] == judged["predicted_class"]).mean()) if has_classes else None,
        "edit_distance": float(judged["edit_distance"].mean()),
    }


def f1_by_class(gold: np.ndarray, predicted: np.ndarray, classes: Sequence[str]) -> dict[str, float]:
    """F1 of each class that either side has. Both hold places in `classes`, or -1 for none of them."""
    # Counted here, since scikit-learn takes a second to import.
    hits, mentions = (
        np.bincount(codes[codes >= 0], minlength=len(classes))
        for codes in (gold[gold == predicted], np.concatenate([gold, predicted]))
    )
    return {classes[code]: float(2 * hits[code] / mentions[code]) for code in mentions.nonzero()[0].tolist()}


def class_f1(judged: pd.DataFrame, classes: Sequence[str]) -> dict[str, float]:
    """F1 of the predicted form's class against the gold form's."""
    codes = pd.Index(classes).get_indexer
    return f1_by_class(codes(judged["gold_class"]), codes(judged["predicted_class"]), classes)


def groups(
    judged: pd.DataFrame, by: str, segmenter: Segmenter, training: TrainingRows | None
) -> Iterator[tuple[Any, pd.DataFrame]]:
    """The rows of each class, feature, cell, length, kind of overlap or value of a column. Columns come first."""
    if by == "feature" and by not in judged:
        tags_of = {cell: parse_tags(cell) for cell in judged["features"].unique()}
        for tag in sorted(set().union(*tags_of.values())):
            yield tag, judged[judged["features"].isin([cell for cell, tags in tags_of.items() if tag in tags])]
        return
    keys = {"class": judged["gold_class"], "cell": judged["features"], "length": judged["lemma"]}
    if by.lower() == "length":
        keys["length"] = lengths(judged["lemma"], segmenter)
    if by.lower() == "seen" and training is not None:
        keys["seen"] = training.overlap(judged)
    keys |= {name.lower(): judged[name] for name in judged}
    if by.lower() == "seen" and "seen" not in keys:
        raise InputError("--by seen needs the training rows; name DATA that has them")
    if by.lower() not in keys:
        raise InputError(f"--by {by!r} is not one of feature, seen, {', '.join(keys)}")
    if keys[by.lower()].nunique() > MAX_GROUPS:
        raise InputError(f"--by {by} has over {MAX_GROUPS:,} values; save the rows with --out and group them there")
    yield from judged.groupby(keys[by.lower()].to_numpy())
