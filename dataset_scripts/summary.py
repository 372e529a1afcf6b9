"""Counts a data set's rows, tags, duplicates and overlaps."""

from collections import Counter
from typing import Any

from morpholens.core.features import parse_tags
from morpholens.core.rows import ROW
from morpholens.core.variants import item_columns
from morpholens.dataset_scripts.corpus import Corpus


def describe(corpus: Corpus) -> dict[str, Any]:
    rows = corpus.split("all")
    train = corpus.splits["train"]
    tags: Counter[str] = Counter()
    for cell, count in rows["features"].value_counts().items():
        tags.update(dict.fromkeys(parse_tags(cell), count))
    item = item_columns(rows)
    inputs = train[["lemma", "features"]].drop_duplicates()
    overlap = {
        split: {
            "lemma": int(part["lemma"].isin(train["lemma"]).sum()),
            "lemma_and_cell": len(part[ROW].merge(inputs)),
        }
        for split, part in corpus.splits.items()
        if split != "train"
    }
    return {
        "name": corpus.name,
        "language": corpus.language.code,
        "splits": {split: len(part) for split, part in corpus.splits.items()},
        "lemmas": rows["lemma"].nunique(),
        "cells": rows["features"].nunique(),
        "features": dict(sorted(tags.items(), key=lambda item: (-item[1], item[0]))),
        "rows_without_form": corpus.rows_without_form,
        "duplicate_rows": int(rows.duplicated([*item, "form"]).sum()),
        "conflicting_rows": int(rows.drop_duplicates([*item, "form"]).duplicated(item, keep=False).sum()),
        "seen_in_training": overlap,
    }
