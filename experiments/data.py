"""`data list`, `data show` and `data export`."""

from collections import Counter
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from morpholens.dataset_scripts.builtin import FAMILIES
from morpholens.dataset_scripts.corpus import ROW, Corpus, Data, load_corpus
from morpholens.dataset_scripts.features import parse_tags
from morpholens.dataset_scripts.files import atomic_path, refuse_existing
from morpholens.dataset_scripts.reading import Reading
from morpholens.dataset_scripts.variants import item_columns
from morpholens.error_analysis.classes import ClassScheme, choose_scheme, in_cell
from morpholens.error_analysis.metrics import lengths


def load_data(data: Data, **reading: Unpack[Reading]) -> Any:
    """A `datasets.DatasetDict` of train, validation and test, with the columns lemma, features and form."""
    return load_corpus(data, **reading).to_datasets()


def data_list() -> pd.DataFrame:
    """The built-in data sets."""
    return pd.DataFrame([{"name": f.usage, "content": f.content, "credit": f.credit} for f in FAMILIES.values()])


def data_show(
    data: Data, *, cell: str | None = None, classes: str | Path | None = None, **reading: Unpack[Reading]
) -> pd.DataFrame:
    """The classes over all splits (Dankers et al. 2021, Table 1). `attrs` counts rows, features and overlaps."""
    corpus = load_corpus(data, **reading)
    rows = in_cell(corpus.split("all"), cell, corpus.language)
    evidence = in_cell(corpus.splits["train"], cell, corpus.language) if len(corpus.splits["train"]) else rows
    scheme = choose_scheme(evidence, corpus.language, corpus.segmenter, classes)
    table = class_table(rows, scheme)
    table.attrs = describe(corpus) | {"class_scheme": scheme.name}
    return table


def class_table(rows: pd.DataFrame, scheme: ClassScheme) -> pd.DataFrame:
    """Each class's rows, share and mean lemma length, with a short lemma as its example."""
    records, labels = [], scheme.classify(*(rows[name].tolist() for name in ("lemma", "form", "features")))
    for name, own in rows.groupby(pd.Categorical(labels, scheme.classes), observed=True):
        sizes = lengths(own["lemma"], scheme.segmenter)
        example = own.iloc[(sizes - sizes.quantile(0.1)).abs().argmin()]
        records.append((name, len(own), len(own) / len(rows), sizes.mean(), f"{example['lemma']} → {example['form']}"))
    return pd.DataFrame(records, columns=["class", "count", "share", "mean_length", "example"])


def describe(corpus: Corpus) -> dict[str, Any]:
    rows, train = corpus.split("all"), corpus.splits["train"]
    tags: Counter[str] = Counter()
    for cell, count in rows["features"].value_counts().items():
        tags.update(dict.fromkeys(parse_tags(cell), count))
    item = item_columns(rows)
    inputs = train[["lemma", "features"]].drop_duplicates()
    overlap = {
        split: {
            "lemma": int(own["lemma"].isin(train["lemma"]).sum()),
            "lemma_and_cell": len(own[ROW].merge(inputs)),
        }
        for split, own in corpus.splits.items()
        if split != "train"
    }
    return {
        "name": corpus.name,
        "language": corpus.language,
        "splits": {split: len(own) for split, own in corpus.splits.items()},
        "lemmas": rows["lemma"].nunique(),
        "cells": rows["features"].nunique(),
        "features": dict(sorted(tags.items(), key=lambda item: (-item[1], item[0]))),
        "duplicate_rows": int(rows.duplicated([*item, "form"]).sum()),
        "conflicting_rows": int(rows.drop_duplicates([*item, "form"]).duplicated(item, keep=False).sum()),
        "seen_in_training": overlap,
    }


def data_export(data: Data, out: str | Path, *, overwrite: bool = False, **reading: Unpack[Reading]) -> Path:
    """Write a Parquet file per split and a card, as a folder that `datasets.load_dataset` reads."""
    from morpholens.cards.data_card import write_data_card

    corpus, out = load_corpus(data, **reading), Path(out).expanduser()
    refuse_existing(out, overwrite)
    for split, rows in corpus.to_datasets().items():
        if len(rows):
            with atomic_path(out / f"{split}.parquet") as scratch:
                rows.to_pandas().to_parquet(scratch, index=False, schema=rows.features.arrow_schema)
        else:
            (out / f"{split}.parquet").unlink(missing_ok=True)
    write_data_card(out, corpus, describe(corpus))
    return out
