"""Gets a system's predictions beside the gold rows, be it a model or anybody's file. A file needs no torch."""

import logging
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import pandas as pd

from morpholens.dataset_scripts.corpus import Corpus, Data, grid_of_table, language_code, load_corpus
from morpholens.dataset_scripts.files import read_json
from morpholens.dataset_scripts.mistakes import InputError
from morpholens.dataset_scripts.predictions import align, keys_of, read_predictions, with_standard_cells
from morpholens.dataset_scripts.reading import (
    Precedent,
    Reading,
    checked_rows,
    encoding_of,
    reading_of,
    with_single_spaces,
)
from morpholens.dataset_scripts.splitting import group_keys
from morpholens.dataset_scripts.symbols import Segmenter
from morpholens.dataset_scripts.tables import MAX_FORM_LENGTH, read_own_table, rows_of_grid
from morpholens.dataset_scripts.variants import has_variants, is_attested
from morpholens.error_analysis.calibration import reliability
from morpholens.error_analysis.classes import ClassScheme, choose_scheme, in_cell
from morpholens.error_analysis.metrics import judge
from morpholens.languages import get_language

if TYPE_CHECKING:
    from morpholens.modeling.inflector import Inflector

logger = logging.getLogger(__name__)

CALIBRATION_ROWS = 2000
System = Any  # A model's folder or Hub id, an Inflector, a file of predictions, or a DataFrame of them.


class Scoring(Reading, total=False):
    """The options of all commands that judge a system, as on the command line."""

    split: str | None
    cell: str | None
    classes: str | Path | None
    beam: int
    vote: bool
    vectors: str | None


@dataclass(frozen=True)
class Predictions:
    """`rows` has the whole system's `prediction`. `gold` is the whole data set, and `weight` its token counts' column.

    `training` is None where no training data is known.
    """

    name: str
    rows: pd.DataFrame
    scheme: ClassScheme
    language: str | None
    training: pd.DataFrame | None
    by_seed: dict[int, list[str]] = field(default_factory=dict)
    facts: dict[str, Any] = field(default_factory=dict)
    gold: pd.DataFrame | None = None
    weight: str | None = None

    @cached_property
    def judged(self) -> pd.DataFrame:
        judged = judge(self.rows, self.scheme)
        if self.gold is not None and has_variants(self.gold[self.gold["lemma"].isin(self.rows["lemma"].unique())]):
            judged["any_variant_correct"] = is_attested(self.rows, "prediction", self.gold)
        return judged.assign(token_count=judged[self.weight].astype(float)) if self.weight else judged

    def of_seed(self, seed: int) -> "Predictions":
        return replace(self, rows=self.rows.assign(prediction=self.by_seed[seed]), by_seed={seed: self.by_seed[seed]})

    def seed_outcomes(self) -> pd.DataFrame:
        """Whether each seed (a column) gets each row right."""
        return pd.DataFrame({seed: self.rows["form"] == forms for seed, forms in self.by_seed.items()})


def is_file(system: System) -> bool:
    if not isinstance(system, str | Path):
        return isinstance(system, pd.DataFrame)
    path = Path(system).expanduser()
    return not path.is_dir() and (path.exists() or path.suffix.lower() in (".tsv", ".csv", ".txt", ".xlsx"))


def is_pooled(system: System) -> bool:
    """Whether it is the folder of a cross-validation."""
    return isinstance(system, str | Path) and Path(system, "out-of-fold.tsv").expanduser().is_file()


def predictions_of(system: System, data: Data = None, **options: Unpack[Scoring]) -> Predictions:
    if unknown := options.keys() - Scoring.__optional_keys__:
        raise TypeError(f"unknown option {unknown.pop()!r}")
    if is_file(system):
        return _of_file(system, data, options)
    if is_pooled(system):
        return _of_folds(Path(system).expanduser(), options)
    from morpholens.modeling.loading import load

    inflector = load(system, vectors=options.get("vectors"))
    corpus, split = data_for(inflector, data, reading_of(options)), options.get("split")
    if corpus.origin == "file" and split is None:
        logger.info("%s is one file, so it is split by lemma. To use all its rows, pass --split all.", corpus.name)
    rows = in_cell(corpus.split(split or "test"), options.get("cell"), corpus.language)
    scheme = scheme_for(inflector, corpus, options)
    found = predict(inflector, corpus, rows, scheme, beam=options.get("beam", 5), vote=options.get("vote", False))
    name = Path(inflector.source.name).name if inflector.source else found.name
    return replace(found, name=name, facts=found.facts | {"split": split or "test"})


def data_for(inflector: "Inflector", data: Data, reading: Reading) -> Corpus:
    """`data`, or the model's own, read in the model's language and with its tags."""
    own = inflector.description.data or {}
    if data is None and own.get("origin") not in ("built-in", "hub"):
        raise InputError(f"the model was trained on local data ({own.get('name', 'unnamed')}); name DATA after it")
    corpus = load_corpus(own["name"] if data is None else data, **reading, precedent=inflector.description.precedent)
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
    return _scheme(corpus.splits["train"], corpus.split("all"), corpus.language, corpus.segmenter, options)


def predict(
    inflector: "Inflector",
    corpus: Corpus,
    rows: pd.DataFrame,
    scheme: ClassScheme,
    *,
    beam: int = 5,
    vote: bool = False,
) -> Predictions:
    """Rows with tags unseen in training are predicted from their other tags, and counted."""
    from morpholens.modeling import inflector as inflectors

    lemmas, cells = rows["lemma"].tolist(), rows["features"].tolist()
    if vote:
        by_seed = inflector.inflect_by_seed(lemmas, cells, beam=beam)
        forms = inflectors.vote(list(by_seed.values()))
    else:
        forms, by_seed = inflector.predict(inflectors.make_queries(inflector.description, lemmas, cells, True), beam)
    facts = {"data": corpus.name} | facts_of(inflector, rows)
    name, rows = inflector.description.architecture, rows.assign(prediction=forms).reset_index(drop=True)
    return Predictions(
        name, rows, scheme, corpus.language, _training(corpus), by_seed, facts, corpus.split("all"), corpus.weight
    )


def facts_of(inflector: "Inflector", rows: pd.DataFrame) -> dict[str, Any]:
    """What every analysis says of a model's answers to these rows."""
    unseen = inflector.count_unseen(rows["lemma"].tolist(), rows["features"].tolist())
    return unseen | {"holds_training_words": inflector.description.holds_training_words}


def reliability_of(inflector: "Inflector", predictions: Predictions, size: int = CALIBRATION_ROWS) -> pd.DataFrame:
    """How often its best forms are right, by the probability that it gives them, on a sample of the rows."""
    rows = predictions.rows[predictions.rows["prediction"].str.len().between(1, MAX_FORM_LENGTH)]
    rows = rows.sample(min(len(rows), size), random_state=0)
    scores = inflector.score(
        *(rows[name].tolist() for name in ("lemma", "features", "prediction")), ignore_unseen_tags=True
    )
    return reliability(np.exp(scores), (rows["form"] == rows["prediction"]).to_numpy())


def _training(corpus: Corpus) -> pd.DataFrame | None:
    return corpus.splits["train"] if len(corpus.splits["train"]) else None


def _scheme(
    training: pd.DataFrame | None, rows: pd.DataFrame, language: str | None, segmenter: Segmenter, options: Scoring
) -> ClassScheme:
    """Classes are induced from the training rows, or from the gold rows where there are none."""
    evidence = rows if training is None or training.empty else training
    return choose_scheme(in_cell(evidence, options.get("cell"), language), language, segmenter, options.get("classes"))


def _of_folds(folder: Path, options: Scoring) -> Predictions:
    from morpholens.modeling.description import Description
    from morpholens.modeling.loading import seed_folders
    from morpholens.modeling.run_folder import OUT_OF_FOLD

    model = Description.from_config(read_json(seed_folders(folder / "fold-1")[0] / "config.json"))
    gold, own = read_own_table(folder / OUT_OF_FOLD), model.precedent
    rows = in_cell(gold, options.get("cell"), own.language).reset_index(drop=True)
    scheme = model.scheme
    if not scheme or options.get("classes") or options.get("cell"):
        scheme = _scheme(None, rows, own.language, model.packing.segmenter, options)
    facts = {
        "data": (model.data or {}).get("name"),
        "split": "out-of-fold",
        "holds_training_words": model.holds_training_words,
    }
    return Predictions(folder.name, rows, scheme, own.language, None, {}, facts, gold, own.options.get("weight"))


def _of_file(system: System, data: Data, options: Scoring) -> Predictions:
    reading, facts = reading_of(options), dict[str, Any]()
    columns = reading.get("columns") if data is None or "prediction" in (reading.get("columns") or "") else None
    corpus = None if data is None else load_corpus(data, **reading | {"columns": None} if columns else reading)
    source, rows = _read(system, columns, reading, corpus)
    if corpus is None:
        if not {"lemma", "form"} <= set(rows):
            raise InputError(f"{source} does not hold both gold forms and predictions; name the gold DATA after it")
        language, training = language_code(reading.get("language")), None
        segmenter, own = (
            Precedent().segmenter_for(rows["form"].tolist(), reading),
            Precedent().options_for(list(rows), reading),
        )
        gold = rows = checked_rows(with_standard_cells(rows, get_language(language)), source, segmenter, own)
        weight = own.get("weight")
    else:
        language, training, segmenter, gold = corpus.language, _training(corpus), corpus.segmenter, corpus.split("all")
        rows = with_standard_cells(rows, get_language(language), gold["features"].unique())
        if {"lemma", "form"} <= set(rows):
            rows = checked_rows(rows, source, segmenter, {k: v for k, v in corpus.options.items() if k == "variants"})
        if split := options.get("split") or _split_of(rows, corpus):
            rows, facts = align(rows, corpus.split(split), source), {"data": corpus.name, "split": split}
        if corpus.origin == "file" and split in ("all", None):
            training = None if split else gold  # The file is the gold rows, or the training rows.
        weight = corpus.weight if split else None
    rows = in_cell(rows, options.get("cell"), language).reset_index(drop=True)
    scheme = _scheme(training, rows, language, segmenter, options)
    return Predictions(Path(source).name, rows, scheme, language, training, {}, facts, gold, weight)


def _read(system: System, columns: str | None, reading: Reading, corpus: Corpus | None) -> tuple[str, pd.DataFrame]:
    spaced = (corpus.segmenter.name if corpus else str(reading.get("segments")).lower()) == "spaces"
    if isinstance(system, pd.DataFrame):
        source = "predictions"
        rows = rows_of_grid(grid_of_table(system, source), required=("prediction",), columns=columns)
    else:
        source = str(system)
        rows = read_predictions(
            Path(system).expanduser(), columns=columns, encoding=encoding_of(reading), spaced=spaced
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
