"""Gets a system's predictions beside the gold rows, be it a model or anybody's file. A file needs no torch."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from morpholens.core.errors import InputError
from morpholens.core.files import read_json
from morpholens.core.rows import in_cell
from morpholens.dataset_scripts.corpus import Corpus, Data, load_corpus
from morpholens.dataset_scripts.grids import grid_of_table
from morpholens.dataset_scripts.predictions import align, keys_of, read_predictions, with_standard_cells
from morpholens.dataset_scripts.reading import (
    ReadOptions,
    SavedOptions,
    checked_rows,
    with_single_spaces,
)
from morpholens.dataset_scripts.saving import read_own_table
from morpholens.dataset_scripts.tables import rows_of_grid
from morpholens.experiments.model_data import Scoring, data_for, scheme_for, scheme_of
from morpholens.experiments.predictions import Predictions, predict, training_rows
from morpholens.languages import get_language, language_named

logger = logging.getLogger(__name__)

System = Any  # A model's folder or Hub id, an Inflector, a file of predictions, or a DataFrame of them.


def is_file(system: System) -> bool:
    if not isinstance(system, str | Path):
        return isinstance(system, pd.DataFrame)
    path = Path(system).expanduser()
    return not path.is_dir() and (path.exists() or path.suffix.lower() in (".tsv", ".csv", ".txt", ".xlsx"))


def is_pooled(system: System) -> bool:
    """Whether it is the folder of a cross-validation."""
    return isinstance(system, str | Path) and Path(system, "out-of-fold.tsv").expanduser().is_file()


def predictions_of(system: System, data: Data = None, **options: Unpack[Scoring]) -> Predictions:
    if is_file(system):
        return _of_file(system, data, options)
    if is_pooled(system):
        return _of_folds(Path(system).expanduser(), options)
    from morpholens.systems.checkpoints import load

    inflector = load(system, vectors=options.get("vectors"))
    corpus, split = data_for(inflector, data, options), options.get("split")
    if corpus.origin == "file" and split is None:
        logger.info(
            "%s is one file, so only its test split counts. To use all its rows, pass --split all.", corpus.name
        )
    rows = in_cell(corpus.split(split or "test"), options.get("cell"), corpus.language)
    scheme = scheme_for(inflector, corpus, options)
    found = predict(inflector, corpus, rows, scheme, beam=options.get("beam", 5), vote=options.get("vote", False))
    name = Path(inflector.source.name).name if inflector.source else found.name
    return replace(found, name=name, facts=found.facts | {"split": split or "test"})


def _of_folds(folder: Path, options: Scoring) -> Predictions:
    from morpholens.core.models.description import Description
    from morpholens.core.models.run_folder import OUT_OF_FOLD
    from morpholens.systems.checkpoints import seed_folders

    config = read_json(seed_folders(folder / "fold-1")[0] / "config.json")
    model = Description.from_config(config, get_language(config["language"]))
    gold, own = read_own_table(folder / OUT_OF_FOLD), SavedOptions.of(model)
    rows = in_cell(gold, options.get("cell"), own.language).reset_index(drop=True)
    scheme = model.scheme
    if not scheme or options.get("classes") or options.get("cell"):
        scheme = scheme_of(None, rows, own.language, model.packing.segmenter, options)
    facts = {
        "data": (model.data or {}).get("name"),
        "split": "out-of-fold",
        "holds_training_words": model.holds_training_words,
    }
    return Predictions(folder.name, rows, scheme, own.language, None, {}, facts, gold, own.options.get("weight"))


def _of_file(system: System, data: Data, options: Scoring) -> Predictions:
    reading = options
    columns = reading.get("columns") if data is None or "prediction" in (reading.get("columns") or "") else None
    corpus = (
        None
        if data is None
        else load_corpus(data, ReadOptions.among(reading | {"columns": None} if columns else reading))
    )
    source, rows = _read(system, columns, reading, corpus)
    return _beside_data(source, rows, corpus, options) if corpus else _on_its_own(source, rows, options)


def _on_its_own(source: str, rows: pd.DataFrame, options: Scoring) -> Predictions:
    if not {"lemma", "form"} <= set(rows):
        raise InputError(f"{source} does not hold both gold forms and predictions; name the gold DATA after it")
    reading, language = options, language_named(options.get("language"))
    segmenter, own = (
        SavedOptions().segmenter_for(rows["form"].tolist(), ReadOptions.among(reading)),
        SavedOptions().options_for(list(rows), ReadOptions.among(reading)),
    )
    gold = checked_rows(with_standard_cells(rows, language), source, segmenter, own)
    rows = in_cell(gold, options.get("cell"), language).reset_index(drop=True)
    scheme = scheme_of(None, rows, language, segmenter, options)
    return Predictions(Path(source).name, rows, scheme, language, None, gold=gold, weight=own.get("weight"))


def _beside_data(source: str, rows: pd.DataFrame, corpus: Corpus, options: Scoring) -> Predictions:
    language, training, gold = corpus.language, training_rows(corpus), corpus.split("all")
    rows, facts = with_standard_cells(rows, language, gold["features"].unique()), {}
    if {"lemma", "form"} <= set(rows):
        variants = {"variants": corpus.options["variants"]} if "variants" in corpus.options else {}
        rows = checked_rows(rows, source, corpus.segmenter, variants)
    if split := options.get("split") or _split_of(rows, corpus):
        rows, facts = align(rows, corpus.split(split), source), {"data": corpus.name, "split": split}
    if corpus.origin == "file" and split in ("all", None):
        training = None if split else gold  # The file is the gold rows, or the training rows.
    rows = in_cell(rows, options.get("cell"), language).reset_index(drop=True)
    scheme = scheme_of(training, rows, language, corpus.segmenter, options)
    weight = corpus.weight if split else None
    return Predictions(Path(source).name, rows, scheme, language, training, facts=facts, gold=gold, weight=weight)


def _read(system: System, columns: str | None, reading: ReadOptions, corpus: Corpus | None) -> tuple[str, pd.DataFrame]:
    spaced = (corpus.segmenter.name if corpus else str(reading.get("segments")).lower()) == "spaces"
    if isinstance(system, pd.DataFrame):
        source = "predictions"
        rows = rows_of_grid(grid_of_table(system, source), required=("prediction",), columns=columns)
    else:
        source = str(system)
        rows = read_predictions(
            Path(system).expanduser(), columns=columns, encoding=reading.get("encoding", "utf-8"), spaced=spaced
        )
    return source, with_single_spaces(rows) if spaced else rows


def _split_of(rows: pd.DataFrame, corpus: Corpus) -> str | None:
    """The gold rows that a file answers, or None if it has gold forms of its own for other rows."""
    everything, test = corpus.split("all"), corpus.splits["test"]
    whole = corpus.origin == "file" and abs(len(rows) - len(everything)) <= abs(len(rows) - len(test))
    if {"lemma", "form"} <= set(rows):
        gold = set(keys_of(everything if corpus.origin == "file" else test, rows))
        if sum(key in gold for key in keys_of(rows, rows)) <= len(rows) / 2:
            logger.info("The file has gold forms for other rows than %s, which serves as training data.", corpus.name)
            return None
    return "all" if whole else "test"
