"""The commands that ask what a model has learnt, and that reproduce the papers."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import morpholens
from morpholens.commands import options as o
from morpholens.commands.output import check_out, emit, print_json, print_table


def _items(text: str | None) -> list[str]:
    return [item.strip() for item in (text or "").split(",") if item.strip()]


def wug(
    model: o.Model,
    data: o.OwnData = None,
    input: Annotated[Path | None, Option(help="Your nonce words, with or without speakers' counts.")] = None,
    swap: Annotated[str | None, Option(help="Tags to swap for each other on real words, as in MASC,FEM.")] = None,
    lengthen: Annotated[str | None, Option(help="Material to add to real words, as in See,Haupt.")] = None,
    cell: o.Cell = None,
    classes: o.Classes = None,
    epoch: o.Epoch = None,
    vectors: o.VectorFile = None,
    language: o.Language = None,
    columns: o.Columns = None,
    encoding: o.Encoding = "utf-8",
    out: o.OutTable = None,
    overwrite: o.Overwrite = False,
    json: o.Json = False,
) -> None:
    """Inflect nonce words; with DATA, also swap features and lengthen real words."""
    options = o.passed(locals(), "out", "overwrite", "json") | {
        "swap": _items(swap),
        "lengthen": _items(lengthen),
    }
    check_out(out, overwrite, input, data, classes)
    rows = morpholens.wug(**options)
    facts, rows.attrs = rows.attrs, {}
    if out:
        emit([rows], out)
    if json:
        return print_json({"rows": rows} | facts)
    from morpholens.cards.text import unseen_note, wide_shares

    answers = rows[(rows["compound"] == "") & (rows["seed"] == rows["seed"][0])].groupby("lemma", sort=False)
    print_table(answers["prediction"].agg(list).reset_index().head(30), "The first seed's answers (all with --out):")
    print_table(wide_shares(facts["shares"], ["compound", "features", "group"]), "Classes, over all seeds:")
    print_table(
        [row for row in facts["group_effect"] if row["interval"]],
        "Differences between the groups, over seeds:",
    )
    print_table(facts["speakers"], "Correlation with speakers:")
    if "enforced_features" in facts:
        print_table(
            wide_shares(facts["enforced_features"], ["enforced", "when"]),
            "Real words with a feature enforced:",
        )
    print_table(facts.get("enforced_length", []), "Real words lengthened: how often they keep their class.")
    return print(unseen_note(facts), end="")


def reproduce(
    paper: Annotated[str, Argument(metavar="PAPER", help="king2020.")],
    out: Annotated[Path | None, Option(help="By default, runs/PAPER.")] = None,
    seeds: o.Seeds = 5,
    recipe: o.Recipe = "fast",
    epochs: o.Epochs = None,
    vectors: Annotated[str, Option(help="navec, a file, or an encoder's Hub id.")] = "navec",
    stemmed_vectors: Annotated[str | None, Option(help="A file of vectors trained on a stemmed corpus.")] = None,
    treebank: Annotated[list[Path] | None, Option(help="A Russian CoNLL-U file. By default, UD_Russian-GSD.")] = None,
    overwrite: o.Overwrite = False,
) -> None:
    """Run a paper's experiments, and print our figures beside the paper's."""
    for title, table in morpholens.reproduce(**o.passed(locals()) | {"treebank": treebank or ()}).items():
        print_table(table, title)


COMMANDS = [wug, reproduce]
