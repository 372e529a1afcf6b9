"""The commands that judge a system's predictions."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import morpholens
from morpholens.commands import options as o
from morpholens.commands.output import emit, print_json, print_table
from morpholens.core.files import check_out

if TYPE_CHECKING:
    import pandas as pd

SCORING = ("split", "cell", "classes", "beam", "vote", "vectors")
EXAMPLES = 10


def _scoring(arguments: dict[str, Any]) -> dict[str, Any]:
    return {name: arguments[name] for name in SCORING if name in arguments} | arguments["reading"]


@o.reads_data()
def evaluate(
    system: o.System,
    data: o.OwnData = None,
    split: o.Split = None,
    by: Annotated[list[str] | None, Option(help="class (the default), feature, cell, length or a column.")] = None,
    cell: o.Cell = None,
    classes: o.Classes = None,
    beam: o.Beam = 5,
    vote: o.Vote = False,
    vectors: o.VectorFile = None,
    out: o.OutTable = None,
    overwrite: o.Overwrite = False,
    json: o.Json = False,
    **reading: Any,
) -> None:
    """Measure a model's or a file's accuracy."""
    check_out(out, overwrite, system, data, classes)
    table = morpholens.evaluate(system, data, by=by or ["class"], **_scoring(locals()))
    if out:
        emit([table], out)
    overall = table[table["by"] == "all"].drop(columns=["by", "group", "f1"], errors="ignore")
    groups = table[table["seed"].isna() & (table["by"] != "all")].drop(columns="seed")
    if json:
        whole = overall.drop(columns="seed").to_dict("records")[0]
        print_json(whole | table.attrs | {"seeds": overall.iloc[1:], "groups": groups})
    else:
        _print_evaluation(overall, groups, table.attrs)


def _print_evaluation(overall: "pd.DataFrame", groups: "pd.DataFrame", facts: dict[str, Any]) -> None:
    from morpholens.cards.text import model_note, shown

    print(facts["system"], *([f"on {facts['data']}, {facts['split']} rows"] if "data" in facts else []))
    if "mean" in facts:
        print_table(overall.assign(seed=["ensemble", *map(str, overall["seed"].iloc[1:])]))
        mean, deviation = facts["mean"], facts["deviation"]["accuracy"]
        interval = shown(mean["interval"], "interval")
        print(f"\nMean of the seeds: {mean['accuracy']:.2%} ± {deviation:.2%} (over lemmas and seeds: {interval})")
    else:
        print_table(overall.iloc[:1].drop(columns="seed"))
    for name, part in groups.groupby("by", sort=False):
        print_table(part.drop(columns="by").rename(columns={"group": name}))
    if note := model_note(facts):
        print(f"\n{note}")


@o.reads_data()
def compare(
    first: o.System,
    second: o.System,
    data: o.OwnData = None,
    split: o.Split = None,
    cell: o.Cell = None,
    beam: o.Beam = 5,
    vote: o.Vote = False,
    vectors: o.VectorFile = None,
    out: o.OutTable = None,
    overwrite: o.Overwrite = False,
    json: o.Json = False,
    **reading: Any,
) -> None:
    """Test whether one system is better than another."""
    check_out(out, overwrite, first, second, data)
    table = morpholens.compare(first, second, data, **_scoring(locals()))
    if out:
        emit([table], out)
    if json:
        print_json(table.attrs | {"rows": table})
    else:
        _print_comparison(table, table.attrs)


def _print_comparison(table: "pd.DataFrame", facts: dict[str, Any]) -> None:
    for side in ("first", "second"):
        seeds, deviation = facts[f"{side}_seeds"], facts[f"{side}_deviation"]
        spread = f"; its {len(seeds)} seeds {sum(seeds) / len(seeds):.2%} ± {deviation:.2%}" if len(seeds) > 1 else ""
        print(
            f"{side}, {facts[side]}: {facts[f'{side}_accuracy']:.2%}, alone right on {facts[f'only_{side}']:,} "
            f"rows{spread}"
        )
    low, high = facts["interval"]
    print(
        f"Second minus first, on {facts['total']:,} rows: {facts['difference']:+.2%} (95% interval {low:+.2%} to "
        f"{high:+.2%})"
    )
    print(
        f"McNemar's exact test: p = {facts['p_value']:.2g}. Permutation test by lemma: p = "
        f"{facts['p_value_by_lemma']:.2g}."
    )
    print(f"Verdict: {facts['verdict']}.")
    print_table(facts["reductions"], "Errors by category, and how many fewer the second system makes:")
    print_table(
        table.groupby("right").head(EXAMPLES).sort_values("right", kind="stable"),
        "Some of these rows (all with --out):",
    )


@o.reads_data()
def errors(
    system: o.System,
    data: o.OwnData = None,
    split: o.Split = None,
    paradigms: Annotated[str | None, Option(help="A file of known forms, as further evidence.")] = None,
    cell: o.Cell = None,
    classes: o.Classes = None,
    beam: o.Beam = 5,
    vectors: o.VectorFile = None,
    out: o.OutPage = None,
    overwrite: o.Overwrite = False,
    json: o.Json = False,
    **reading: Any,
) -> None:
    """Sort a model's or a file's errors into linguistic categories."""
    table = morpholens.errors(system, data, paradigms=paradigms, out=out, overwrite=overwrite, **_scoring(locals()))
    facts, table.attrs = table.attrs, {}  # pandas would copy them for every column.
    if json:
        print_json(facts | {"errors": table})
    else:
        _print_errors(len(table), facts)


def _print_errors(count: int, facts: dict[str, Any]) -> None:
    from morpholens.cards.text import errors_summary

    print(errors_summary(count, facts))
    categories = [row for row in facts["categories"] if row["count"] or row["part_of_speech"] == "all"]
    print_table(categories, "Categories, which may co-occur. Chance is for forms with one random letter changed.")
    print_table(facts["confusions"], "The commonest confusions:")
    print_table(facts["class_confusions"], "Gold class by predicted class:")
    by_errors = sorted(facts["accuracy"], key=lambda row: row["correct"] - row["total"])
    worst = [row for by in ("cell", "length", "seen") for row in [r for r in by_errors if r["by"] == by][:EXAMPLES]]
    print_table(worst, "Accuracy where most errors lie (all with --json):")


COMMANDS: list[o.Command] = [evaluate, compare, errors]
