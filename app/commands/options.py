"""Arguments and options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

Command = Callable[..., None]
DATA_HELP = "A built-in name (see `data list`), a Hub id, a folder of splits, or one file."

Data = Annotated[str, Argument(metavar="DATA", help=DATA_HELP)]
OwnData = Annotated[str | None, Argument(metavar="[DATA]", help=f"{DATA_HELP} By default, the model's own.")]
Model = Annotated[str, Argument(metavar="MODEL", help="A run's folder or a Hub id.")]
System = Annotated[str, Argument(metavar="SYSTEM", help="A model, or a file of anybody's predictions.")]

Language = Annotated[str | None, Option(help="Use this language's classes and tag aliases: de or ru.")]
Columns = Annotated[str | None, Option(help="A file's columns, as lemma,form,features or as lemma=Word,form=Plural.")]
Encoding = Annotated[str, Option(help="The encoding of text files that have no byte-order mark.")]
Split = Annotated[str | None, Option(help="train, validation, test (the default) or all.")]
Cell = Annotated[str | None, Option(help="Keep only the rows that have these features.")]
Classes = Annotated[Path | None, Option(help="A file of class patterns, with the columns class, lemma, form.")]
Beam = Annotated[int, Option(help="The beam's width; 1 is greedy.")]
Vote = Annotated[bool, Option("--vote", help="Let several seeds vote on whole forms, as in King et al.")]
VectorFile = Annotated[str | None, Option(help="Where the vector file is that the model was trained with.")]
IgnoreUnseenTags = Annotated[bool, Option("--ignore-unseen-tags", help="Pass over tags that the model does not know.")]

WordFeatures = Annotated[str, Option(help="The features of --word.")]
Epoch = Annotated[int | None, Option(help="Use this kept epoch of the model.")]

Recipe = Annotated[str, Option(help="fast, or paper for the published one.")]
Seeds = Annotated[int, Option(help="How many independent models to train.")]
Epochs = Annotated[int | None, Option(help="By default, the recipe's.")]
Resume = Annotated[bool, Option("--resume", help="Go on with an interrupted run.")]

OutTable = Annotated[Path | None, Option("--out", help="Save the table as TSV, or as a workbook if it ends in .xlsx.")]
OutPage = Annotated[Path | None, Option("--out", help="Save the table as .tsv or .xlsx, or the figures as .html.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace what is already there.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]


def passed(arguments: dict[str, Any], *without: str) -> dict[str, Any]:
    """A command's arguments for its function, which takes them under the same names."""
    return {name: value for name, value in arguments.items() if name not in without}
