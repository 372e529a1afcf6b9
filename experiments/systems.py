"""Gets a system's predictions beside the gold rows, be it a model or anybody's file. A file needs no torch."""

import logging
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import pandas as pd

from morpholens.dataset_scripts.corpus import Corpus, Data, Reading, language_code, load_corpus, rows_of_table
from morpholens.dataset_scripts.mistakes import InputError
from morpholens.dataset_scripts.predictions import align, keys_of, read_predictions, with_standard_cells
from morpholens.error_analysis.classes import ClassScheme, choose_scheme, in_cell
from morpholens.error_analysis.metrics import judge
from morpholens.languages import get_language

if TYPE_CHECKING:
    from morpholens.modeling.inflector import Inflector

logger = logging.getLogger(__name__)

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
    """`rows` has the whole system's `prediction`. `training` is None where no data set is known."""

    name: str
    rows: pd.DataFrame
    scheme: ClassScheme
    language: str | None
    training: pd.DataFrame | None
    by_seed: dict[int, list[str]] = field(default_factory=dict)
    facts: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def judged(self) -> pd.DataFrame:
        return judge(self.rows, self.scheme)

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


def reading_of(options: Scoring) -> Reading:
    return {
        "language": options.get("language"),
        "columns": options.get("columns"),
        "encoding": options.get("encoding", "utf-8"),
    }


def predictions_of(system: System, data: Data = None, **options: Unpack[Scoring]) -> Predictions:
    if unknown := options.keys() - Scoring.__optional_keys__:
        raise TypeError(f"unknown option {unknown.pop()!r}")
    if is_file(system):
        return _of_file(system, data, options)
    from morpholens.modeling.loading import load

    inflector = load(system, vectors=options.get("vectors"))
    corpus, split = data_for(inflector, data, reading_of(options)), options.get("split")
    if corpus.origin == "file" and split is None:
        logger.info("%s is one file, so it is split by lemma. To use all its rows, pass --split all.", corpus.name)
    rows = in_cell(corpus.split(split or "test"), options.get("cell"), corpus.language)
    scheme = scheme_for(inflector, corpus, options)
    found = predict(inflector, corpus, rows, scheme, beam=options.get("beam", 5), vote=options.get("vote", False))
    name = Path(system).name if isinstance(system, str | Path) else found.name
    return replace(found, name=name, facts=found.facts | {"split": split or "test"})


def data_for(inflector: "Inflector", data: Data, reading: Reading) -> Corpus:
    """`data`, or the model's own, read in the model's language and with its tags."""
    own = inflector.description.data or {}
    if data is None and own.get("origin") not in ("built-in", "hub"):
        raise InputError(f"the model was trained on local data ({own.get('name', 'unnamed')}); name DATA after it")
    language = inflector.description.language
    corpus = load_corpus(
        own["name"] if data is None else data,
        **reading,
        keep_tags=inflector.description.tags,
        likely_language=language,
    )
    if data is None and corpus.checksum != own["checksum"]:
        raise InputError(f"{corpus.name} has changed since the model was trained; name it as DATA to use it as it is")
    return corpus


def scheme_for(inflector: "Inflector", corpus: Corpus, options: Scoring) -> ClassScheme:
    """The scheme that the model was saved with, unless an option asks for another."""
    saved = inflector.description.scheme
    if saved and not (
        options.get("classes") or options.get("cell") or corpus.language != inflector.description.language
    ):
        return saved
    return _scheme(corpus.splits["train"], corpus.split("all"), corpus.language, options)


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
    facts = {"data": corpus.name} | inflector.count_unseen(lemmas, cells)
    rows = rows.assign(prediction=forms).reset_index(drop=True)
    return Predictions(
        inflector.description.architecture, rows, scheme, corpus.language, _training(corpus), by_seed, facts
    )


def _training(corpus: Corpus) -> pd.DataFrame | None:
    return corpus.splits["train"] if len(corpus.splits["train"]) else None


def _scheme(training: pd.DataFrame | None, rows: pd.DataFrame, language: str | None, options: Scoring) -> ClassScheme:
    """Classes are induced from the training rows, or from the gold rows where there are none."""
    evidence = rows if training is None or training.empty else training
    return choose_scheme(in_cell(evidence, options.get("cell"), language), language, options.get("classes"))


def _of_file(system: System, data: Data, options: Scoring) -> Predictions:
    reading = reading_of(options)
    columns = reading["columns"] if data is None or "prediction" in (reading["columns"] or "") else None
    if isinstance(system, pd.DataFrame):
        source, rows = (
            "predictions",
            rows_of_table(system, "predictions", required=("prediction",), columns=columns),
        )
    else:
        source, rows = (
            str(system),
            read_predictions(Path(system).expanduser(), columns=columns, encoding=reading["encoding"]),
        )
    facts: dict[str, Any] = {}
    if data is None:
        if not {"lemma", "form"} <= set(rows):
            raise InputError(f"{source} does not hold both gold forms and predictions; name the gold DATA after it")
        language, training = language_code(reading["language"]), None
        rows = with_standard_cells(rows, get_language(language))
    else:
        corpus = load_corpus(data, **reading | {"columns": None} if columns else reading)
        language, training = corpus.language, _training(corpus)
        rows = with_standard_cells(rows, get_language(language), corpus.split("all")["features"].unique())
        split = options.get("split") or _split_of(rows, corpus)
        if split:
            rows, facts = align(rows, corpus.split(split), source), {"data": corpus.name, "split": split}
        if corpus.origin == "file" and split in ("all", None):
            training = None if split else corpus.split("all")  # The file is the gold rows, or the training rows.
    rows = in_cell(rows, options.get("cell"), language).reset_index(drop=True)
    return Predictions(
        Path(source).name, rows, _scheme(training, rows, language, options), language, training, facts=facts
    )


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
