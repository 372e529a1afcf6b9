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
from morpholens.core.symbols import Packing, Segmenter
from morpholens.core.uncertainty import share_interval

MAX_GROUPS = 10_000


def lengths(words: pd.Series, segmenter: Segmenter) -> pd.Series:
    """In symbols."""
    return words.str.len() if segmenter.name == "characters" else words.map(segmenter.split).map(len)


def judge(rows: pd.DataFrame, scheme: ClassScheme | None) -> pd.DataFrame:
    """`rows`, which have a `form` and a `prediction`, with each metric's verdict on each."""
    forms, predictions = rows["form"].tolist(), rows["prediction"].tolist()
    pack = Packing(scheme.segmenter if scheme else Segmenter()).pack
    packed = list(map(pack, forms)), list(map(pack, predictions))
    distances = process.cpdist(*packed, scorer=Levenshtein.distance).astype(int)
    judged = rows.assign(
        correct=distances == 0,
        last_letter_correct=[form[-1:] == prediction[-1:] for form, prediction in zip(*packed, strict=True)],
        edit_distance=distances,
    )
    if scheme is None:
        return judged
    lemmas, cells = rows["lemma"].tolist(), rows["features"].tolist() if "features" in rows else None
    return judged.assign(
        gold_class=scheme.classify(lemmas, forms, cells),
        predicted_class=scheme.classify(lemmas, predictions, cells),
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
        "interval": list(share_interval(judged["lemma"], correct)),
        **further,
        "last_letter_accuracy": float(judged["last_letter_correct"].mean()),
        "class_accuracy": float((judged["gold_class"] == judged["predicted_class"]).mean()) if has_classes else None,
        "edit_distance": float(judged["edit_distance"].mean()),
    }


def class_f1(judged: pd.DataFrame, classes: Sequence[str]) -> dict[str, float]:
    """F1 of the predicted class against the gold class, for each class that either has."""
    from sklearn.metrics import f1_score

    gold, predicted = (pd.Index(classes).get_indexer(judged[name]) for name in ("gold_class", "predicted_class"))
    present = np.setdiff1d(np.union1d(gold, predicted), [-1])
    scores = f1_score(gold, predicted, labels=present, average=None)
    return {classes[i]: float(score) for i, score in zip(present, scores, strict=True)}


def groups(judged: pd.DataFrame, by: str, segmenter: Segmenter) -> Iterator[tuple[Any, pd.DataFrame]]:
    """The rows of each class, feature, cell, lemma length, or value of a column. The user's columns come first."""
    if by == "feature" and by not in judged:
        tags = {cell: parse_tags(cell) for cell in judged["features"].unique()}
        for tag in sorted({tag for own in tags.values() for tag in own}):
            yield tag, judged[judged["features"].isin([cell for cell in tags if tag in tags[cell]])]
        return
    keys = {"class": judged["gold_class"], "cell": judged["features"], "length": judged["lemma"]}
    if by.lower() == "length":
        keys["length"] = lengths(judged["lemma"], segmenter)
    keys |= {name.lower(): judged[name] for name in judged}
    if by.lower() not in keys:
        raise InputError(f"--by {by!r} is not one of feature, {', '.join(keys)}")
    if keys[by.lower()].nunique() > MAX_GROUPS:
        raise InputError(f"--by {by} has over {MAX_GROUPS:,} values; save the rows with --out and group them there")
    yield from judged.groupby(keys[by.lower()].to_numpy())
