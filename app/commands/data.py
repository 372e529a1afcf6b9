"""`morpholens data ...`"""

from pathlib import Path
from typing import Annotated, Any

from typer import Option, Typer

import morpholens
from morpholens.commands import options as o
from morpholens.commands.output import print_json, print_table

app = Typer(help="List, describe and export data sets.", rich_markup_mode=None)
MAX_ROWS = 30


@app.command("list")
def list_builtin(json: o.Json = False) -> None:
    """List the built-in data sets."""
    table = morpholens.data_list()
    if json:
        print_json({"rows": table})
    else:
        print_table(table[["name", "content"]])


@app.command()
@o.reads_data()
def show(
    data: o.Data,
    cell: o.Cell = None,
    classes: o.Classes = None,
    json: o.Json = False,
    **reading: Any,
) -> None:
    """Count a data set's rows, features and classes."""
    table = morpholens.data_show(data, cell=cell, classes=classes, **reading)
    facts = table.attrs
    if json:
        return print_json(facts | {"classes": table})
    print("Rows:", ", ".join(f"{count:,} {split}" for split, count in facts["splits"].items()))
    print(f"{facts['lemmas']:,} lemmas in {facts['cells']:,} cells.")
    print(f"{facts['duplicate_rows']:,} duplicate rows; {facts['conflicting_rows']:,} rows conflict on their form.")
    for split, seen in facts["seen_in_training"].items():
        print(f"Of {split} rows, {seen['lemma']:,} have a training lemma, {seen['lemma_and_cell']:,} in the same cell.")
    print("Features:", ", ".join(f"{tag} {count:,}" for tag, count in facts["features"].items()) or "none")
    more = f" (the commonest {MAX_ROWS} of {len(table)}; see --cell and --json)" if len(table) > MAX_ROWS else ""
    return print_table(table.nlargest(MAX_ROWS, "count").sort_index(), f"Classes: {facts['class_scheme']}{more}")


@app.command()
@o.reads_data()
def export(
    data: o.Data,
    out: Annotated[Path, Option(help="The folder to write.")],
    overwrite: o.Overwrite = False,
    **reading: Any,
) -> None:
    """Write a data set as Parquet with a card, ready for `load_dataset` and `push`."""
    print(morpholens.data_export(data, out, overwrite=overwrite, **reading))
