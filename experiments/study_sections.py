"""The analyses of a study. Each turns results into a section, with its findings."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from morpholens.cards import behaviour_sections, probe_sections, sections
from morpholens.cards.error_section import error_section
from morpholens.cards.report import Section
from morpholens.core.classes import ClassScheme
from morpholens.core.errors import InputError
from morpholens.core.models.inflector import Inflector
from morpholens.core.uncertainty import share_interval
from morpholens.dataset_scripts.corpus import Corpus
from morpholens.dataset_scripts.summary import describe
from morpholens.error_analysis.comparison import compare_outcomes
from morpholens.experiments import behavioural_tests, findings, probe_tests
from morpholens.experiments.data import class_table
from morpholens.experiments.error_reports import error_tables
from morpholens.experiments.evaluation import metric_table
from morpholens.experiments.predictions import Predictions, facts_of, predict, reliability_of
from morpholens.probes.activations import neural
from morpholens.probes.behaviour import has_relative
from morpholens.probes.nonce_words import NonceWords
from morpholens.probes.probe_data import ProbeRows
from morpholens.probes.reliance import reliance as reliance_table
from morpholens.systems.rule_learners import RULE_LEARNERS
from morpholens.systems.rule_learners.atp import ATP

PROBE_WORDS, EARLIER_EPOCHS = 400, 2  # Per class, and besides the last. `probe` itself goes further.
SWAPPED_WORDS, HELD_OUT_WORDS = 1500, 3000
Skipped = list[str]


@dataclass(frozen=True)
class Subject:
    """One system of a study."""

    name: str
    inflector: Inflector
    corpus: Corpus
    scheme: ClassScheme

    @cached_property
    def predictions(self) -> Predictions:
        return replace(predict(self.inflector, self.corpus, self.corpus.split("test"), self.scheme), name=self.name)

    @cached_property
    def metrics(self) -> pd.DataFrame:
        return metric_table(self.predictions, ["class"])

    @cached_property
    def right(self) -> np.ndarray:
        """[row, seed]"""
        return self.predictions.seed_outcomes().to_numpy()

    @cached_property
    def nonce_words(self) -> NonceWords:
        return behavioural_tests.default_words(self.inflector.description, self.corpus, self.scheme)


@dataclass(frozen=True)
class Study:
    """`focus` names the systems that are examined closely, whichever is best. `note` says how the data was sampled."""

    corpus: Corpus
    scheme: ClassScheme
    systems: Mapping[str, Subject]
    focus: list[str]
    note: str

    @cached_property
    def ranked(self) -> list[Subject]:
        return sorted(self.systems.values(), key=lambda subject: -subject.right.mean())

    @property
    def focused(self) -> list[Subject]:
        return [self.systems[name] for name in self.focus]

    @property
    def examined(self) -> list[Subject]:
        return [subject for subject in self.ranked if subject.name in self.focus or subject is self.ranked[0]]

    @cached_property
    def probe_rows(self) -> ProbeRows:
        rows = probe_tests.probe_rows(self.corpus, self.scheme, per_class=PROBE_WORDS)
        held_out = rows.held_out.sample(min(len(rows.held_out), HELD_OUT_WORDS), random_state=0)
        return replace(rows, held_out=held_out.reset_index(drop=True))


def _each(
    subjects: Iterable[Subject], what: str, skipped: Skipped, analyse: Callable[[Subject], Section], limit: int = 99
) -> Section | None:
    """One section for the first `limit` subjects to which the analysis applies. It raises InputError for the others."""
    parts, reasons = dict[str, Section](), dict[str, list[str]]()
    for subject in subjects:
        try:
            if len(parts) < limit:
                parts[subject.name] = analyse(subject)
        except InputError as error:
            reasons.setdefault(str(error), []).append(subject.name)
    skipped += [f"Skipped {what} for {', '.join(names)}: {reason}." for reason, names in reasons.items()]
    return Section.joined(parts) if parts else None


def systems(study: Study, _: Skipped) -> Section:
    rows, (best, second, *_others) = study.corpus.split("test"), study.ranked
    related, records = np.array(has_relative(rows, study.corpus.split("train"))), []
    for subject in study.ranked:
        right, overall = (
            subject.right,
            subject.metrics[subject.metrics["seed"].notna() & (subject.metrics["by"] == "all")],
        )
        record = {
            "system": subject.name,
            "accuracy": right.mean(),
            "interval": list(share_interval(rows["lemma"], right)),
        }
        record |= overall.filter(["any_variant_accuracy", "token_accuracy"]).mean().to_dict()
        if 0 < related.sum() < len(rows):
            record |= {
                "with_relative_accuracy": right[related].mean(),
                "without_relative_accuracy": right[~related].mean(),
            }
        records.append(record)
    table, pair = pd.DataFrame(records), np.broadcast_arrays(second.right, best.right)
    seeds = second.right.mean(0).tolist(), best.right.mean(0).tolist()
    lead = compare_outcomes(rows["lemma"].repeat(pair[0].shape[1]), pair[0].ravel(), pair[1].ravel(), seeds)
    atp = next(own.inflector for own in study.systems.values() if isinstance(own.inflector, ATP))
    found = [
        *findings.ranking(table, lead),
        *findings.relatives(findings.named(best.name), rows["lemma"], best.right, related),
    ]
    return replace(behaviour_sections.systems(table, float(related.mean()), atp.tree()), findings=found)


def data(study: Study, _: Skipped) -> Section:
    section = sections.data(describe(study.corpus), class_table(study.corpus.split("all"), study.scheme), study.scheme)
    return replace(section, blocks=[study.note, *section.blocks], findings=[study.note]) if study.note else section


def accuracy(study: Study, skipped: Skipped) -> Section | None:
    def analyse(subject: Subject) -> Section:
        return sections.accuracy(subject.metrics, reliability_of(subject.inflector, subject.predictions), study.scheme)

    return _each(study.examined, "accuracy", skipped, analyse)


def learning(study: Study, skipped: Skipped) -> Section | None:
    def analyse(subject: Subject) -> Section:
        history = subject.inflector.source and subject.inflector.source.history()
        if history is None or not history["total"].any():
            raise InputError("it has no record of validated epochs")
        return sections.learning(history)

    return _each(study.focused, "learning curves", skipped, analyse)


def classes_over_training(study: Study, skipped: Skipped) -> Section | None:
    def analyse(subject: Subject) -> Section:
        try:
            words = subject.nonce_words
        except InputError:
            words = None  # The wug test says why.
        tables = behavioural_tests.training_tables(subject.inflector, study.corpus, study.scheme, words)
        section = behaviour_sections.classes_over_training(tables, study.scheme.classes, subject.name)
        if "overregularisation" in tables:
            return replace(
                section,
                findings=list(findings.overregularisation(findings.named(subject.name), tables["overregularisation"])),
            )
        return section

    return _each(study.focused, "classes over training", skipped, analyse, limit=1)


def reliance(study: Study, skipped: Skipped) -> Section | None:
    def analyse(subject: Subject) -> Section:
        corpus = study.corpus
        table = reliance_table(subject.inflector, corpus.split("validation"), corpus.split("train"), corpus.segmenter)
        if table.empty:
            raise InputError("the training rows have no other symbol or cell to put in")
        return replace(
            behaviour_sections.reliance(table), findings=list(findings.reliance(findings.named(subject.name), table))
        )

    return _each(study.examined, "the test of reliance", skipped, analyse)


def enforced(study: Study, skipped: Skipped) -> Section | None:
    def analyse(subject: Subject) -> Section:
        tables = behavioural_tests.real_word_tables(
            subject.inflector, study.corpus, study.scheme, max_swapped=SWAPPED_WORDS
        )
        if not tables:
            raise InputError("only you know which tags and material suit this data; use wug --swap and --lengthen")
        found = (
            findings.shortcuts(findings.named(subject.name), tables["enforced_length"])
            if "enforced_length" in tables
            else []
        )
        return replace(behaviour_sections.enforced(tables, study.scheme.classes), findings=list(found))

    return _each(study.examined, "enforced features and length", skipped, analyse)


def errors(study: Study, skipped: Skipped) -> Section | None:
    def analyse(subject: Subject) -> Section:
        (table, summaries), metrics = error_tables(subject.predictions), subject.metrics
        by_class = metrics[metrics["seed"].isna() & (metrics["by"] == "class")]
        found = findings.errors(findings.named(subject.name), table, summaries["categories"], by_class)
        return replace(error_section(table, summaries, study.scheme.segmenter), findings=list(found))

    return _each(study.examined, "error analysis", skipped, analyse)


def wug(study: Study, skipped: Skipped) -> Section | None:
    examined = study.examined

    def analyse(subject: Subject) -> Section:
        rivals = {
            name: own.inflector
            for name, own in study.systems.items()
            if name in RULE_LEARNERS and subject is examined[0]
        }
        tables: dict[str, Any] = behavioural_tests.wug_tables(
            subject.inflector, subject.nonce_words, study.scheme, rivals
        )
        section = behaviour_sections.wug(tables | facts_of(subject.inflector, tables["rows"]), study.scheme.classes)
        return replace(section, findings=list(findings.wug(findings.named(subject.name), tables["rows"])))

    return _each(examined, "the wug test", skipped, analyse)


def probes(study: Study, skipped: Skipped) -> Section | None:
    def analyse(subject: Subject) -> Section:
        inflector = neural(subject.inflector)
        earlier = inflector.source.kept_epochs()[-2::-1] if inflector.source else []
        epochs = earlier[len(earlier) // 4 :: max(1, len(earlier) // 3)][:EARLIER_EPOCHS]
        tables = probe_tests.probe_tables(inflector, study.probe_rows, epochs, probe_tests.MAP_WORDS)
        holds = {"holds_training_words": inflector.description.holds_training_words}
        section = probe_sections.probes({**tables, **holds}, study.scheme.classes)
        found = list(findings.probes(findings.named(subject.name), tables["rows"]))
        return replace(section, title=f"{section.title} of {subject.name}", findings=found)

    return _each(study.focused, "probes", skipped, analyse, limit=1)


def interventions(study: Study, skipped: Skipped) -> Section | None:
    def analyse(subject: Subject) -> Section:
        tables = probe_tests.intervention_tables(neural(subject.inflector), study.corpus, study.probe_rows)
        found = list(findings.interventions(findings.named(subject.name), tables["rows"]))
        return replace(probe_sections.interventions(tables, study.scheme.classes), findings=found)

    return _each(study.focused[:1], "interventions", skipped, analyse)


# To add a section, add a function here.
ANALYSES: list[Callable[[Study, Skipped], Section | None]] = [
    systems, data, accuracy, learning, classes_over_training, reliance, enforced, errors, wug, probes, interventions,
]  # fmt: skip
