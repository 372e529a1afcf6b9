"""The commands that make, run and share models."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import morpholens
from morpholens.commands import options as o
from morpholens.commands.output import emit, print_json, print_table
from morpholens.core.errors import InputError
from morpholens.core.files import check_out

FURTHER_ACCURACIES = {"any_variant_accuracy": "with any variant", "token_accuracy": "by token"}


@o.reads_data()
def study(
    data: o.Data,
    out: Annotated[Path | None, Option(help="The study's folder. By default, runs/study-DATA.")] = None,
    model: Annotated[str | None, Option(help="Study this model, and train no network.")] = None,
    full: Annotated[bool, Option("--full", help="Use all rows, and not a sample of 20,000.")] = False,
    recipe: o.Recipe = "fast",
    seeds: o.Seeds = 1,
    epochs: o.Epochs = None,
    vectors: Annotated[str | None, Option(help="Lemma vectors, for the transducer or for --model.")] = None,
    classes: o.Classes = None,
    resume: o.Resume = False,
    overwrite: o.Overwrite = False,
    **reading: Any,
) -> None:
    """Train the LSTM, the transducer and the rule learners, analyse them and write report.html."""
    print(morpholens.study(**o.passed(locals())))


@o.reads_data()
def train(
    data: o.Data,
    out: Annotated[Path, Option(help="The run's folder.")],
    architecture: Annotated[
        str, Option(help="transducer, lstm, bilstm-attention, med, analogy, atp or majority.")
    ] = "transducer",
    recipe: o.Recipe = "fast",
    seeds: o.Seeds = 1,
    seed: Annotated[int, Option(help="The first seed.")] = 1,
    epochs: o.Epochs = None,
    keep_epochs: Annotated[bool, Option("--keep-epochs", help="Also save every epoch, as epoch-N/.")] = False,
    vectors: Annotated[str | None, Option(help="Lemma vectors: navec, a file, or an encoder's Hub id.")] = None,
    folds: Annotated[int | None, Option(help="Cross-validate over all rows, in this many folds.")] = None,
    majority_by: Annotated[str | None, Option(help="For majority: features, letters or both (the default).")] = None,
    final_letters: Annotated[int | None, Option(help="For majority: how many; by default 2.")] = None,
    classes: o.Classes = None,
    resume: o.Resume = False,
    overwrite: o.Overwrite = False,
    json: o.Json = False,
    **reading: Any,
) -> None:
    """Train one model, or many seeds at once."""
    options = o.passed(locals(), "json", "majority_by", "final_letters")
    config = {name: value for name, value in (("by", majority_by), ("letters", final_letters)) if value is not None}
    result = morpholens.train(**options, config=config or None)
    if result and json:
        print_json(result)
    elif result:
        print(f"Saved {out}: trained in {result['seconds']:.1f} s.")
        for split in filter(result.get, ("validation", "test")):
            own = result[split]
            further = [f"{own[key]:.1%} {text}" for key, text in FURTHER_ACCURACIES.items() if key in own]
            name = f"{'out-of-fold' if folds else split} accuracy{' of the ensemble' * (seeds > 1)}"
            print("; ".join([f"{name}: {own['accuracy']:.1%} of {own['total']:,} rows", *further]))


def inflect(
    model: o.Model,
    lemma: Annotated[str | None, Argument(metavar="[LEMMA]")] = None,
    features: Annotated[list[str] | None, Argument(metavar="[FEATURES]")] = None,
    input: Annotated[Path | None, Option(help="A file of lemmas and features.")] = None,
    n_best: Annotated[int | None, Option(help="Print this many forms of each, with their scores.")] = None,
    submission: Annotated[
        bool, Option("--submission", help="As shared tasks want: no header, features as given.")
    ] = False,
    beam: o.Beam = 5,
    ignore_unseen_tags: o.IgnoreUnseenTags = False,
    vectors: o.VectorFile = None,
    columns: o.Columns = None,
    encoding: o.Encoding = "utf-8",
    out: o.OutTable = None,
    overwrite: o.Overwrite = False,
) -> None:
    """Inflect one lemma, or every row of a file."""
    from morpholens.dataset_scripts.tables import read_rows, rows_of_words

    if (lemma is None) == (input is None):
        raise InputError("give either a LEMMA or --input FILE")
    if submission and n_best is not None:
        raise InputError("a --submission has one form for each row; leave out --n-best")
    check_out(out, overwrite, input)
    if input:
        rows = read_rows(input, required=("lemma",), columns=columns, encoding=encoding)
    else:
        rows = rows_of_words(lemma or "", " ".join(features or []))
    from morpholens.experiments.inflecting import (
        checked_rows,
        inflect_rows,
    )  # Slow, so after the quick refusals.

    inflector = morpholens.load(model, vectors=vectors)
    checked = checked_rows(inflector, rows, input, ignore_unseen_tags)
    parts = inflect_rows(inflector, rows[["lemma", "features"]] if submission else checked, n_best=n_best, beam=beam)
    if input or out or submission or n_best is not None:
        emit(parts, out, header=not submission)
    else:
        print(next(parts)["prediction"].item())


def score(
    model: o.Model,
    input: Annotated[Path, Option(help="A file of lemmas, features and forms.")],
    ignore_unseen_tags: o.IgnoreUnseenTags = False,
    vectors: o.VectorFile = None,
    columns: o.Columns = None,
    encoding: o.Encoding = "utf-8",
    out: o.OutTable = None,
    overwrite: o.Overwrite = False,
) -> None:
    """Print the log probability of every form in a file."""
    from morpholens.dataset_scripts.tables import read_rows

    check_out(out, overwrite, input)
    rows = read_rows(input, columns=columns, encoding=encoding)
    from morpholens.experiments.inflecting import checked_rows, score_rows

    inflector = morpholens.load(model, vectors=vectors)
    emit(score_rows(inflector, checked_rows(inflector, rows, input, ignore_unseen_tags)), out)


@o.reads_data("split_by", "split_seed", "weight", "log_weight")
def fill(
    table: Annotated[Path, Argument(metavar="TABLE", help="A row per lemma and a column per cell.")],
    out: Annotated[Path, Option(help="The copy to write, as .xlsx, .csv or .tsv.")],
    folds: Annotated[int, Option(help="How many models to train, each without one part of the forms.")] = 4,
    epochs: o.Epochs = None,
    overwrite: o.Overwrite = False,
    json: o.Json = False,
    **reading: Any,
) -> None:
    """Fill the blanks of a table of paradigms, and list the recorded forms that look like slips."""
    rows = morpholens.fill(**o.passed(locals(), "json"))
    facts, rows.attrs = rows.attrs, {}
    if json:
        return print_json({"rows": rows} | facts)
    print(f"Saved {out}, with {len(rows):,} blanks filled.")
    print(
        f"Of the {facts['recorded']:,} recorded forms, models that did not see them get {facts['accuracy']:.1%} right."
    )
    if facts["unfilled"]:
        print(f"Left blank, since no recorded form has their tags: {', '.join(facts['unfilled'])}.")
    print_table(rows, "The blanks:")
    return print_table(facts["suspects"], "Recorded forms that those models find unlikely, the most suspect first:")


def push(
    folder: Annotated[Path, Argument(metavar="DIR", help="A run, or an exported data set.")],
    hub_id: Annotated[str, Argument(metavar="HUB_ID")],
    public: Annotated[bool, Option("--public", help="Let anyone see it.")] = False,
    overwrite: o.Overwrite = False,
) -> None:
    """Upload a run or a data set to the Hub, privately by default."""
    print(morpholens.push(folder, hub_id, public=public, overwrite=overwrite))


COMMANDS: list[o.Command] = [study, train, inflect, score, fill, push]
