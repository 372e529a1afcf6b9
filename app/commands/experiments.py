"""The commands that ask what a model has learnt, and that reproduce the papers."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import morpholens
from morpholens.commands import options as o
from morpholens.commands.output import print_json, print_table
from morpholens.core.errors import InputError


def _items(text: str | None) -> list[str]:
    return [item.strip() for item in (text or "").split(",") if item.strip()]


@o.reads_data()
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
    out: o.OutPage = None,
    overwrite: o.Overwrite = False,
    json: o.Json = False,
    **reading: Any,
) -> None:
    """Inflect nonce words; with DATA, also swap features and lengthen real words."""
    options = o.passed(locals(), "json", "swap", "lengthen")
    rows = morpholens.wug(**options, swap=_items(swap), lengthen=_items(lengthen))
    facts, rows.attrs = rows.attrs, {}
    if json:
        return print_json({"rows": rows} | facts)
    from morpholens.cards.text import model_note, wide_shares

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
    return print(f"\n{note}\n" if (note := model_note(facts)) else "", end="")


@o.reads_data()
def probe(
    model: o.Model,
    data: o.OwnData = None,
    label: Annotated[str | None, Option(help="Probe for this column, in place of the predicted class.")] = None,
    over_epochs: Annotated[str | None, Option(help="Also probe these kept epochs, as in 3,5,10.")] = None,
    word: Annotated[str | None, Option(help="Also follow this one word through the encoder.")] = None,
    features: o.WordFeatures = "",
    map_words: Annotated[int | None, Option(min=0, help="Words per class in t-SNE maps; in a page, 100.")] = None,
    cell: o.Cell = None,
    classes: o.Classes = None,
    epoch: o.Epoch = None,
    vectors: o.VectorFile = None,
    out: o.OutPage = None,
    overwrite: o.Overwrite = False,
    json: o.Json = False,
    **reading: Any,
) -> None:
    """Find what linear probes can read from the encoder, and where."""
    options = o.passed(locals(), "json", "over_epochs")
    if not all(map(str.isdecimal, _items(over_epochs))):
        raise InputError(f"--over-epochs {over_epochs!r} should read like 3,5,10")
    rows = morpholens.probe(**options, over_epochs=list(map(int, _items(over_epochs))))
    facts, rows.attrs = rows.attrs, {}
    if json:
        return print_json({"rows": rows} | facts)
    from morpholens.cards.text import model_note, probe_summary, wide_shares

    print_table(probe_summary(rows), "Macro F1 on validation words:")
    print(f"\nThe sparse probes drop {rows['sparsity'].mean():.1%} of their weights.", model_note(facts))
    return print_table(
        wide_shares(facts["word"], ["step", "token"]) if word else [], f"The probes' belief as {word} is read:"
    )


@o.reads_data()
def intervene(
    model: o.Model,
    data: o.OwnData = None,
    alpha: Annotated[float | None, Option(help="The step's size. By default, chosen on validation words.")] = None,
    word: Annotated[str | None, Option(help="Steer only this word.")] = None,
    features: o.WordFeatures = "",
    to: Annotated[str | None, Option(help="The class to steer --word to, as in --to=-s.")] = None,
    cell: o.Cell = None,
    classes: o.Classes = None,
    epoch: o.Epoch = None,
    out: o.OutPage = None,
    overwrite: o.Overwrite = False,
    json: o.Json = False,
    **reading: Any,
) -> None:
    """Push the encoder's final state towards a class, and see whether the form follows."""
    rows = morpholens.intervene(**o.passed(locals(), "json"))
    facts, rows.attrs = rows.attrs, {}
    if json:
        return print_json({"rows": rows} | facts)
    from morpholens.cards.text import intervention_summary

    return print_table(rows) if word else print_table(intervention_summary(rows), "Outcomes on test words:")


def reproduce(
    paper: Annotated[str, Argument(metavar="PAPER", help="dankers2021 or king2020.")],
    out: Annotated[Path | None, Option(help="By default, runs/PAPER.")] = None,
    seeds: o.Seeds = 5,
    recipe: Annotated[str | None, Option(help="fast or paper. By default, paper for Dankers' LSTM, else fast.")] = None,
    epochs: o.Epochs = None,
    vectors: Annotated[str, Option(help="For king2020: navec, a file, or an encoder's Hub id.")] = "navec",
    stemmed_vectors: Annotated[str | None, Option(help="A file of vectors trained on a stemmed corpus.")] = None,
    treebank: Annotated[list[Path] | None, Option(help="A Russian CoNLL-U file. By default, UD_Russian-GSD.")] = None,
    overwrite: o.Overwrite = False,
) -> None:
    """Run a paper's experiments, and print our figures beside the paper's, with verdicts."""
    for title, table in morpholens.reproduce(**o.passed(locals(), "treebank"), treebank=treebank or ()).items():
        print_table(table, title)


COMMANDS: list[o.Command] = [wug, probe, intervene, reproduce]
