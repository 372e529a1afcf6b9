"""`study`: trains a model, analyses it and writes one report."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Unpack

import pandas as pd

from morpholens.cards import behaviour_sections, probe_sections, sections
from morpholens.cards.error_section import error_section
from morpholens.cards.report import Section, write_report
from morpholens.dataset_scripts.corpus import Corpus, Data, load_corpus
from morpholens.dataset_scripts.files import refuse_existing
from morpholens.dataset_scripts.mistakes import InputError
from morpholens.dataset_scripts.reading import Reading
from morpholens.error_analysis.classes import ClassScheme
from morpholens.experiments import behavioural_tests, probe_tests
from morpholens.experiments.data import class_table, describe
from morpholens.experiments.error_reports import error_tables
from morpholens.experiments.evaluation import metric_table
from morpholens.experiments.systems import Predictions, data_for, predict, scheme_for
from morpholens.experiments.training import train
from morpholens.modeling.inflector import Inflector
from morpholens.modeling.loading import Model, load
from morpholens.modeling.rule_learners import ATP
from morpholens.probes.activations import neural
from morpholens.probes.nonce_words import NonceWords
from morpholens.probes.probe_data import ProbeRows

logger = logging.getLogger(__name__)

PROBE_WORDS, EARLIER_EPOCHS = 400, 2  # Per class, and besides the last. `probe` itself goes further.


@dataclass(frozen=True)
class Subject:
    """What each analysis is given: the model, its data, and its predictions on the test rows."""

    inflector: Inflector
    corpus: Corpus
    predictions: Predictions

    @property
    def scheme(self) -> ClassScheme:
        return self.predictions.scheme

    @cached_property
    def baselines(self) -> dict[str, Inflector]:
        return behavioural_tests.baselines(self.corpus, self.scheme)

    @cached_property
    def nonce_words(self) -> NonceWords | None:
        try:
            return behavioural_tests.default_words(self.inflector.description, self.corpus, self.scheme)
        except InputError as error:
            logger.info("No wug test: %s.", error)
            return None

    @cached_property
    def probe_rows(self) -> ProbeRows:
        return probe_tests.probe_rows(self.corpus, self.scheme, per_class=PROBE_WORDS)

    @cached_property
    def over_training(self) -> dict[str, pd.DataFrame]:
        return behavioural_tests.training_tables(self.inflector, self.corpus, self.scheme, self.nonce_words)


def _data(subject: Subject) -> Section:
    scheme = subject.predictions.scheme
    return sections.data(describe(subject.corpus), class_table(subject.corpus.split("all"), scheme), scheme)


def _accuracy(subject: Subject) -> Section:
    return sections.accuracy(metric_table(subject.predictions, ["class"]), subject.predictions.scheme)


def _learning(subject: Subject) -> Section | None:
    history = subject.inflector.source and subject.inflector.source.history()
    return None if history is None or history.empty else sections.learning(history)


def _baselines(subject: Subject) -> Section:
    systems, atp = {subject.predictions.name: subject.inflector}, subject.baselines["atp"]
    assert isinstance(atp, ATP)
    systems |= {name: own for name, own in subject.baselines.items() if name not in systems}
    accuracy = behavioural_tests.accuracy_by_relatives(
        systems, subject.corpus.split("test"), subject.corpus.split("train")
    )
    return behaviour_sections.baselines(accuracy, atp.tree())


def _classes_over_training(subject: Subject) -> Section | None:
    tables = subject.over_training
    return behaviour_sections.classes_over_training(tables, subject.scheme.classes) if tables else None


def _wug(subject: Subject) -> Section | None:
    if subject.nonce_words is None:
        return None
    tables = behavioural_tests.wug_tables(subject.inflector, subject.nonce_words, subject.scheme, subject.baselines)
    return behaviour_sections.wug(tables | subject.over_training, subject.scheme.classes)


def _enforced(subject: Subject) -> Section | None:
    tables = behavioural_tests.real_word_tables(subject.inflector, subject.corpus, subject.scheme)
    return behaviour_sections.enforced(tables, subject.scheme.classes) if tables else None


def _errors(subject: Subject) -> Section:
    return error_section(*error_tables(subject.predictions), subject.scheme.segmenter)


def _probes(subject: Subject) -> Section:
    inflector = neural(subject.inflector)
    earlier = inflector.source.kept_epochs()[-2::-1] if inflector.source else []
    epochs = earlier[len(earlier) // 4 :: max(1, len(earlier) // 3)][:EARLIER_EPOCHS]
    tables = probe_tests.probe_tables(inflector, subject.probe_rows, epochs, probe_tests.MAP_WORDS)
    return probe_sections.probes(tables, subject.scheme.classes)


def _interventions(subject: Subject) -> Section:
    tables = probe_tests.intervention_tables(neural(subject.inflector), subject.corpus, subject.probe_rows)
    return probe_sections.interventions(tables, subject.scheme.classes)


# To add a section, add a function here. Where it does not apply, it returns None or raises InputError with the reason.
ANALYSES: list[Callable[[Subject], Section | None]] = [
    _data, _accuracy, _baselines, _learning, _classes_over_training, _errors, _wug, _enforced, _probes, _interventions,
]  # fmt: skip


def _sections(subject: Subject) -> list[Section]:
    found: list[Section] = []
    skipped = []
    for analyse in ANALYSES:
        name = analyse.__name__.replace("_", " ").strip()
        logger.info("Analysing: %s.", name)
        try:
            found += filter(None, [analyse(subject)])
        except InputError as error:
            skipped.append(f"Skipped {name}: {error}.")
            logger.info(skipped[-1])
    return found + [Section("skipped", "Skipped", skipped)] * bool(skipped)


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
            architecture="lstm",
            recipe=recipe,
            seeds=seeds,
            epochs=epochs,
            keep_epochs=True,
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
    write_report(out / "report.html", title, _sections(subject))
    return out / "report.html"
