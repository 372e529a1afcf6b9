"""`data list`, `data show` and `data export`."""

from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from morpholens.core.classes import ClassScheme, choose_scheme
from morpholens.core.rows import in_cell
from morpholens.dataset_scripts.builtin import FAMILIES
from morpholens.dataset_scripts.corpus import Data, load_corpus
from morpholens.dataset_scripts.reading import ReadOptions
from morpholens.dataset_scripts.schemes import read_scheme
from morpholens.dataset_scripts.summary import describe
from morpholens.error_analysis.metrics import lengths
from morpholens.experiments.sharing import export_corpus, push_folder


def load_data(data: Data, **reading: Unpack[ReadOptions]) -> Any:
    """A `datasets.DatasetDict` of train, validation and test, with the columns lemma, features and form."""
    return load_corpus(data, ReadOptions(**reading)).to_datasets()


def data_list() -> pd.DataFrame:
    """The built-in data sets."""
    return pd.DataFrame([{"name": f.usage, "content": f.content, "credit": f.credit} for f in FAMILIES.values()])


def data_show(
    data: Data, *, cell: str | None = None, classes: str | Path | None = None, **reading: Unpack[ReadOptions]
) -> pd.DataFrame:
    """The classes over all splits (Dankers et al. 2021, Table 1). `attrs` counts rows, features and overlaps."""
    corpus = load_corpus(data, ReadOptions(**reading))
    rows = in_cell(corpus.split("all"), cell, corpus.language)
    evidence = in_cell(corpus.splits["train"], cell, corpus.language) if len(corpus.splits["train"]) else rows
    scheme = choose_scheme(evidence, corpus.language, corpus.segmenter, read_scheme(classes))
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


def data_export(data: Data, out: str | Path, *, overwrite: bool = False, **reading: Unpack[ReadOptions]) -> Path:
    return export_corpus(load_corpus(data, ReadOptions(**reading)), Path(out).expanduser(), overwrite=overwrite)


push = push_folder
