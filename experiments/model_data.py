"""The data and the class scheme by which a system is judged."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from morpholens.core.classes import ClassScheme, choose_scheme
from morpholens.core.errors import InputError
from morpholens.core.rows import in_cell
from morpholens.core.symbols import Segmenter
from morpholens.dataset_scripts.builtin import family_of
from morpholens.dataset_scripts.corpus import Corpus, Data, load_corpus
from morpholens.dataset_scripts.hub import may_be_id
from morpholens.dataset_scripts.reading import ReadOptions, SavedOptions
from morpholens.dataset_scripts.schemes import read_scheme
from morpholens.dataset_scripts.splitting import group_keys

if TYPE_CHECKING:
    from morpholens.core.models.inflector import Inflector

logger = logging.getLogger(__name__)


class Scoring(dict):
    """The options of all commands that judge a system, as on the command line."""

    split: str | None
    cell: str | None
    classes: str | Path | None
    beam: int
    vote: bool
    vectors: str | None


def data_for(inflector: "Inflector", data: Data, reading: ReadOptions) -> Corpus:
    """`data`, or the model's own, read in the model's language and with its tags."""
    own = inflector.description.data or {}
    if data is None and own.get("origin") not in ("built-in", "hub"):
        raise InputError(f"the model was trained on local data ({own.get('name', 'unnamed')}); name DATA after it")
    if data is None and not _is_public(str(own.get("name"))):  # A stranger's checkpoint must not pick a local file.
        raise InputError(
            f"the model's data, {own.get('name')!r}, is no built-in name or Hub id here; name DATA after it"
        )
    corpus = load_corpus(
        own["name"] if data is None else data, ReadOptions.among(reading), SavedOptions.of(inflector.description)
    )
    if corpus.checksum == own.get("checksum"):
        return corpus
    if data is None and corpus.options == own.get("options", {}):
        raise InputError(f"{corpus.name} has changed since the model was trained; name it as DATA to use it as it is")
    if reading.get("split_by") or reading.get("split_seed") is not None:
        logger.warning("If this is the model's own data, this split tests it on rows that it was trained on.")
        return corpus
    is_one_table = corpus.origin == "file" or isinstance(data, pd.DataFrame)
    saved = inflector.source.split() if inflector.source and is_one_table else None
    return corpus if saved is None else _split_as_before(corpus, saved)


def _is_public(name: str) -> bool:
    return (bool(family_of(name)) and not Path(name).is_file()) or may_be_id(name)


def _split_as_before(corpus: Corpus, saved: pd.DataFrame) -> Corpus:
    """A table that has changed would be split otherwise, and rows that the model was trained on would be tested."""
    rows = pd.concat(own.assign(split=name) for name, own in corpus.splits.items())
    by = "lemma" if corpus.options.get("split_by", "lemma").lower() == "lemma" else "row"
    before = dict(zip(group_keys(saved, by, ""), saved["split"], strict=True))
    earlier = group_keys(rows, by, "").map(before)
    if earlier.notna().mean() <= 0.5:
        return corpus
    logger.info("%s is not quite the model's data. The rows that both have keep their split.", corpus.name)
    splits = np.where(earlier.notna(), earlier, rows["split"])
    everything = pd.concat(corpus.splits.values())
    return replace(corpus, splits={name: everything[splits == name] for name in corpus.splits})


def scheme_for(inflector: "Inflector", corpus: Corpus, options: Scoring) -> ClassScheme:
    """The scheme that the model was saved with, unless an option asks for another."""
    saved = inflector.description.scheme
    if saved and not (
        options.get("classes") or options.get("cell") or corpus.language != inflector.description.language
    ):
        return replace(saved, segmenter=corpus.segmenter)
    return scheme_of(corpus.splits["train"], corpus.split("all"), corpus.language, corpus.segmenter, options)


def scheme_of(
    training: pd.DataFrame | None, rows: pd.DataFrame, language: str | None, segmenter: Segmenter, options: Scoring
) -> ClassScheme:
    """Classes are induced from the training rows, or from the gold rows where there are none."""
    evidence = rows if training is None or training.empty else training
    return choose_scheme(
        in_cell(evidence, options.get("cell"), language), language, segmenter, read_scheme(options.get("classes"))
    )
