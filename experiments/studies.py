"""`study`: trains a model, analyses it and writes one report."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

from morpholens.cards import sections
from morpholens.cards.error_section import error_section
from morpholens.experiments.error_reports import error_tables
from morpholens.cards.report import Section, write_report
from morpholens.dataset_scripts.corpus import Corpus, Data, Reading, load_corpus
from morpholens.dataset_scripts.files import refuse_existing
from morpholens.experiments.data import class_table, describe
from morpholens.experiments.evaluation import metric_table
from morpholens.experiments.systems import Predictions, data_for, predict, scheme_for
from morpholens.experiments.training import train
from morpholens.modeling.inflector import Inflector
from morpholens.modeling.loading import Model, load


@dataclass(frozen=True)
class Subject:
    """What each analysis is given: the model, its data, and its predictions on the test rows."""

    inflector: Inflector
    corpus: Corpus
    predictions: Predictions


def _data(subject: Subject) -> Section:
    scheme = subject.predictions.scheme
    return sections.data(describe(subject.corpus), class_table(subject.corpus.split("all"), scheme), scheme)


def _accuracy(subject: Subject) -> Section:
    return sections.accuracy(metric_table(subject.predictions, ["class"]), subject.predictions.scheme)


def _learning(subject: Subject) -> Section | None:
    history = subject.inflector.source and subject.inflector.source.history()
    return None if history is None or history.empty else sections.learning(history)


def _errors(subject: Subject) -> Section:
    return error_section(*error_tables(subject.predictions))


# To add a section, add a function here. It returns None where it does not apply.
ANALYSES: list[Callable[[Subject], Section | None]] = [_data, _accuracy, _learning, _errors]


def study(
    data: Data,
    out: str | Path | None = None,
    *,
    model: Model | None = None,
    recipe: str = "fast",
    seeds: int = 1,
    epochs: int | None = None,
    classes: str | Path | None = None,
    resume: bool = False,
    overwrite: bool = False,
    **reading: Unpack[Reading],
) -> Path:
    """Train an LSTM into `out`/lstm, unless `model` is given, and return the path of `out`/report.html."""
    corpus = load_corpus(data, **reading) if model is None else data_for(model := load(model), data, reading)
    rows = corpus.split("test")
    out = Path(out or Path("runs", f"study-{corpus.name.replace('/', '-')}")).expanduser()
    refuse_existing(out / "report.html", overwrite or resume)
    if model is None:
        model = out / "lstm"
        train(
            corpus,
            model,
            recipe=recipe,
            seeds=seeds,
            epochs=epochs,
            classes=classes,
            resume=resume,
            overwrite=overwrite,
        )
    inflector = load(model)
    subject = Subject(
        inflector,
        corpus,
        predict(inflector, corpus, rows, scheme_for(inflector, corpus, {"classes": classes})),
    )
    title = f"{inflector.description.architecture} on {corpus.name}"
    write_report(
        out / "report.html", title, [section for analyse in ANALYSES if (section := analyse(subject))]
    )
    return out / "report.html"
