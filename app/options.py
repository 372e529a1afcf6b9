"""The one line that explains each option, in `help()` and in `--help` alike."""

import inspect
import re
from collections.abc import Callable, Sequence

SHARED = {
    "data": "A built-in name (see `data list`), a Hub id, a folder of splits, a file or a table.",
    "model": "A shipped model's name, or the folder or Hub id of a run or a language model; in Python also a function.",
    "system": "A model, a cross-validation, or anybody's table of predictions; in Python also a function.",
    "lemmas": "The words, or a table with the columns lemma and features.",
    "features": "The features of each word, or one string for all.",
    # How data is read.
    "language": "An ISO 639 code, or your own TOML file. ar, de, en, ru and tr come with one.",
    "columns": "A table's columns, as lemma,form,features or as lemma=Word,form=Plural.",
    "encoding": "The encoding of text files that have no byte-order mark.",
    "cells": "The columns of a wide table that hold forms, as in SG,PL.",
    "segments": "What a symbol is: characters (the default), graphemes, spaces, or a file of symbols.",
    "vowels": "The vowel symbols, as in a,i,u,ɛ.",
    "variants": "What separates several right forms in one field, as in /.",
    "weight": "A column of token frequencies, by which to sample and count.",
    "log_weight": "Sample by log(1 + frequency).",
    "split_by": "Keep together each lemma (the default), row, or value of a column.",
    "split_seed": "Draw another split.",
    # Which rows count, and how a model answers.
    "split": "train, validation, test (the default) or all. The middle two leave out the system's training rows.",
    "cell": "Keep only the rows that have these features.",
    "classes": "A table of class patterns, with the columns class, lemma and form.",
    "beam": "The beam's width; 1 is greedy.",
    "vote": "Let several seeds vote on whole forms, as in King et al.",
    "epoch": "Use this kept epoch of the model.",
    "vectors": "Where the vector file is that the model was trained with.",
    "prompt": "For a language model: a template over {lemma}, {features}, {features_in_words} and any column.",
    "shots": "For a language model: how many training rows precede each word as examples.",
    "draws": "How often to draw those examples; by default 3. The draws are its seeds.",
    "examples": "The data from whose training rows the shots are drawn.",
    "ignore_unseen_tags": "Pass over tags that the model does not know.",
    # Training.
    "recipe": "fast, or paper for the published one.",
    "seeds": "How many independent models to train.",
    "epochs": "By default, the recipe's.",
    "resume": "Go on with an interrupted run.",
    # Saving.
    "out": "Save the table as .tsv, .csv or .xlsx, the whole result as .json, or its figures as .html.",
    "overwrite": "Replace the earlier output. An input is never replaced.",
}
ARGS = "\n\nArgs:\n"


def documented[Function: Callable](function: Function) -> Function:
    """Completes a docstring's `Args:` with the lines of SHARED, in the order of the parameters."""
    description, particular = parts_of(function)
    lines = SHARED | particular
    listed = [f"    {name}: {lines[name]}" for name in inspect.signature(function).parameters]
    function.__doc__ = description + ARGS + "\n".join(listed) if listed else description
    return function


def parts_of(function: Callable) -> tuple[str, dict[str, str]]:
    """A function's description, and the line on each parameter that its docstring lists."""
    description, _, arguments = inspect.cleandoc(function.__doc__ or "").partition(ARGS)
    return description, dict(re.findall(r"^    (\w+): (.*)", arguments, re.MULTILINE))


def items(value: str | Sequence) -> list[str]:
    """Of a list, or of a text with commas between them."""
    parts = value.split(",") if isinstance(value, str) else map(str, value)
    return [part.strip() for part in parts if part.strip()]
