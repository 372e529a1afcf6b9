"""Arguments and options that several commands share."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

Command = Callable[..., None]
DATA_HELP = "A built-in name (see `data list`), a Hub id, a folder of splits, or one file."

Data = Annotated[str, Argument(metavar="DATA", help=DATA_HELP)]
OwnData = Annotated[str | None, Argument(metavar="[DATA]", help=f"{DATA_HELP} By default, the model's own.")]
Model = Annotated[str, Argument(metavar="MODEL", help="A shipped model, a run's folder or a Hub id.")]
System = Annotated[str, Argument(metavar="SYSTEM", help="A model, or a file of anybody's predictions.")]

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


READING: dict[str, tuple[Any, Any]] = {
    "language": (
        Annotated[str | None, Option(help="Use this language's classes and tag aliases: de, en or ru.")],
        None,
    ),
    "columns": (Columns, None),
    "encoding": (Encoding, "utf-8"),
    "cells": (Annotated[str | None, Option(help="The columns of a wide table that hold forms, as in SG,PL.")], None),
    "segments": (
        Annotated[str | None, Option(help="characters (the default), graphemes, spaces, or a file of symbols.")],
        None,
    ),
    "vowels": (Annotated[str | None, Option(help="The vowel symbols, as in a,i,u,ɛ.")], None),
    "variants": (Annotated[str | None, Option(help="What separates several right forms in one field, as in /.")], None),
    "weight": (
        Annotated[str | None, Option(help="A column of token frequencies, by which to sample and count.")],
        None,
    ),
    "log_weight": (Annotated[bool, Option("--log-weight", help="Sample by log(1 + frequency).")], False),
    "split_by": (
        Annotated[str | None, Option(help="Keep together each lemma (the default), row, or value of a column.")],
        None,
    ),
    "split_seed": (Annotated[int | None, Option(help="Draw another split.")], None),
}


def reads_data(*without: str) -> Callable[[Command], Command]:
    """Gives a command's `**reading` the options with which data is read."""

    def decorate(command: Command) -> Command:
        signature, keyword = inspect.signature(command), inspect.Parameter.KEYWORD_ONLY
        own = [parameter for parameter in signature.parameters.values() if parameter.name != "reading"]
        added = [
            inspect.Parameter(name, keyword, annotation=kind, default=default)
            for name, (kind, default) in READING.items()
            if name not in without
        ]
        command.__signature__ = signature.replace(parameters=own + added)  # type: ignore[attr-defined]
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in own + added}
        return command

    return decorate


def passed(arguments: dict[str, Any], *without: str) -> dict[str, Any]:
    """A command's arguments for its function, which takes them under the same names."""
    own = {name: value for name, value in arguments.items() if name not in (*without, "reading")}
    return own | arguments.get("reading", {})
