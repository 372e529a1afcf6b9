"""`reproduce`: a paper's experiments, from training to a report."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from morpholens.cards.report import Table, write_report
from morpholens.dataset_scripts.files import refuse_existing
from morpholens.dataset_scripts.mistakes import InputError
from morpholens.dataset_scripts.tables import write_table

PAPERS = {"king2020": "King et al. 2020"}


def reproduce(
    paper: str,
    out: str | Path | None = None,
    *,
    seeds: int = 5,
    recipe: str = "fast",
    epochs: int | None = None,
    vectors: str = "navec",
    stemmed_vectors: str | None = None,
    treebank: Sequence[str | Path] = (),
    overwrite: bool = False,
) -> dict[str, pd.DataFrame]:
    """Write `out`/report.html and a TSV for each table, and return the tables by title.

    Models in `out` that were trained with the same settings are reused, so an interrupted run goes on.
    """
    if paper not in PAPERS:
        raise InputError(f"no paper {paper!r}; choose from {', '.join(PAPERS)}")
    out = Path(out or Path("runs", paper)).expanduser()
    for file in [out / "report.html", *out.glob("tables/*")]:
        refuse_existing(file, overwrite)
    from morpholens.experiments.king2020 import reproduce_king2020

    sections = reproduce_king2020(
        out,
        seeds=seeds,
        recipe=recipe,
        epochs=epochs,
        vectors=vectors,
        stemmed_vectors=stemmed_vectors,
        treebank=treebank,
    )
    tables = {}
    for section in sections:
        for block in section.blocks:
            if isinstance(block, Table):
                write_table(block.rows, out / "tables" / f"{section.id}.tsv")
                tables[f"{section.title}. {block.caption}"] = block.rows
    write_report(out / "report.html", f"{PAPERS[paper]}, reproduced", sections)
    return tables
