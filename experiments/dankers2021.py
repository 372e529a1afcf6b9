"""The experiments of Dankers et al. 2021, in the paper's order."""

import logging
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from morpholens.cards import behaviour_sections, figures, probe_sections
from morpholens.cards.report import Figure, Section, Table
from morpholens.core.classes import ClassScheme
from morpholens.core.errors import InputError
from morpholens.core.models.inflector import Inflector
from morpholens.core.models.settings import Settings
from morpholens.core.rows import ROW
from morpholens.dataset_scripts.corpus import Corpus
from morpholens.error_analysis.metrics import class_f1, judge
from morpholens.experiments import behavioural_tests, dankers_verdicts, probe_tests
from morpholens.experiments.data import class_table
from morpholens.experiments.results import Tables
from morpholens.experiments.verdicts import Verdict, table_of
from morpholens.modeling.neural_inflector import NeuralInflector
from morpholens.probes.activations import neural
from morpholens.probes.nonce_words import NonceWords
from morpholens.probes.probe_data import Labelled, ProbeRows
from morpholens.probes.probing import Probing
from morpholens.systems.checkpoints import load, source_of
from morpholens.systems.rule_learners.atp import ATP

logger = logging.getLogger(__name__)

PROBED_EPOCHS, EARLY_EPOCH, PAPER_EPOCHS = (3, 4, 5, 10, 15, 20), 5, 25
MAJORITIES = {
    "gender": ("features", 1), "last letter": ("letters", 1), "last two letters": ("letters", 2),
    "gender and last letter": ("both", 1), "gender and last two letters": ("both", 2),
}  # fmt: skip
Judged = tuple[list, list[Verdict]]


@dataclass(frozen=True)
class Dankers2021:
    """By default the LSTM has the paper's recipe, on whose epochs the analyses rest, and the BiLSTM the fast one."""

    recipe: str | None
    title, data, analysis_seconds = "Dankers et al. 2021", "dankers2021", 240

    @property
    def method(self) -> str:
        return (
            f"The LSTM has the {self.recipe or 'paper'} recipe, and the BiLSTM the {self.recipe or 'fast'} one. Where "
            "the paper only plots a figure, it is recomputed from the authors' released outputs."
        )

    def plan(self, seeds: int, epochs: int | None) -> dict[str, Settings]:
        return {
            "lstm": Settings("lstm", self.recipe or "paper", seeds, epochs=epochs, keep_epochs=True),
            "bilstm-attention": Settings("bilstm-attention", self.recipe or "fast", seeds, epochs=epochs),
            "atp": Settings("atp"),
        }

    def analyse(self, models: Mapping[str, Inflector], corpus: Corpus) -> tuple[list[Section], list[Verdict]]:
        own, sections, judged = Analyses(models, corpus), [], []
        parts: dict[tuple[str, str], Callable[[], Judged]] = {
            ("data", "Table 1: the data"): own.data,
            ("accuracy", "Table 2: accuracy"): own.accuracy,
            ("training", "Figures 2, 3 and 12: over training"): own.training,
            ("wug", "Figures 4a and 11: the wug test"): own.wug,
            ("enforced", "Figures 5 and 4b: enforced gender and length"): own.enforced,
            ("majorities", "Table 3: majority baselines"): own.majorities,
            ("probes", "Figures 1, 6, 7, 8, 13 and 15, and Table 4: probes"): own.probes,
            ("sparse-probes", "Figure 9: sparse probes"): own.sparse_probes,
            ("interventions", "Figures 10, 14, 16 and 17: interventions"): own.interventions,
            ("tree", "Figure 18: the rule learner's tree"): own.tree,
        }
        for (name, title), analyse in parts.items():
            logger.info("%s.", title)
            try:
                blocks, verdicts = analyse()
            except InputError as error:
                blocks, verdicts = [f"Skipped: {error}."], []
                logger.warning(blocks[0])
            beside = [replace(table_of(verdicts), folded=True)] if verdicts else []
            sections.append(Section(name, title, [*blocks, *beside]))
            judged += verdicts
        return sections, judged


@dataclass(frozen=True)
class Analyses:
    """Each returns a section's blocks, and its verdicts."""

    models: Mapping[str, Inflector]
    corpus: Corpus

    @cached_property
    def lstm(self) -> NeuralInflector:
        return neural(self.models["lstm"])

    @cached_property
    def early(self) -> NeuralInflector:
        """Epoch 5 of 25, or as early in a shorter training."""
        epoch = max(1, round(EARLY_EPOCH / PAPER_EPOCHS * (self.lstm.epochs[0] or 1)))
        return neural(load(self.lstm, epoch=epoch))

    @cached_property
    def scheme(self) -> ClassScheme:
        assert self.lstm.description.scheme
        return self.lstm.description.scheme

    @cached_property
    def words(self) -> NonceWords:
        return behavioural_tests.default_words(self.lstm.description, self.corpus, self.scheme)

    @cached_property
    def rows(self) -> ProbeRows:
        return probe_tests.probe_rows(self.corpus, self.scheme)

    def data(self) -> Judged:
        table = class_table(self.corpus.split("all"), self.scheme)
        table["paper_mean_length"] = table["class"].map(dankers_verdicts.LENGTHS)
        return [Table(table, "The plural classes, over all splits.")], list(dankers_verdicts.data(table))

    def accuracy(self) -> Judged:
        def records() -> Iterator[tuple]:
            for name, model in self.models.items():
                for split, rows in self.corpus.splits.items():
                    for seed, forms in model.inflect_by_seed(rows["lemma"].tolist(), rows["features"].tolist()).items():
                        judged = judge(rows.assign(prediction=forms), None)
                        yield name, split, seed, judged["correct"].mean(), judged["last_letter_correct"].mean()

        table = pd.DataFrame(records(), columns=["model", "split", "seed", "accuracy", "last_letter_accuracy"])
        means = table.groupby(["model", "split"], sort=False, as_index=False).agg(
            accuracy=("accuracy", "mean"),
            deviation=("accuracy", "std"),
            last_letter_accuracy=("last_letter_accuracy", "mean"),
        )
        return [Table(means, "Means over seeds.")], list(dankers_verdicts.accuracy(table))

    def training(self) -> Judged:
        tables = behavioural_tests.training_tables(self.lstm, self.corpus, self.scheme, self.words)
        section = behaviour_sections.classes_over_training(tables, self.scheme.classes, "lstm")
        return list(section.blocks), list(dankers_verdicts.training(tables))

    def wug(self) -> Judged:
        tables = behavioural_tests.wug_tables(self.lstm, self.words, self.scheme, {"atp": self.models["atp"]})
        return list(behaviour_sections.wug(tables, self.scheme.classes).blocks), list(
            dankers_verdicts.wug(tables["rows"])
        )

    def enforced(self) -> Judged:
        tables = behavioural_tests.real_word_tables(self.lstm, self.corpus, self.scheme)
        return list(behaviour_sections.enforced(tables, self.scheme.classes).blocks), list(
            dankers_verdicts.enforced(tables)
        )

    def majorities(self) -> Judged:
        rows, classes, records = self.corpus.split("validation"), self.scheme.classes[:-1], []
        for key, (by, letters) in MAJORITIES.items():
            learner = behavioural_tests.rule_learner("majority", self.corpus, self.scheme, by=by, letters=letters)
            forms = learner.inflect(rows["lemma"].tolist(), rows["features"].tolist())
            scores = class_f1(judge(rows.assign(prediction=forms), self.scheme), self.scheme.classes)
            records.append({"key": key} | {f"{name}_f1": scores.get(name, 0.0) for name in classes})
        table = pd.DataFrame(records)
        table["macro_f1"] = table.drop(columns="key").mean(axis=1)
        return [Table(table, "F1 of the commonest gold class for each key, on validation words.")], list(
            dankers_verdicts.majorities(table)
        )

    def probes(self) -> Judged:
        epochs = sorted(set(PROBED_EPOCHS) & set(source_of(self.lstm).kept_epochs()))
        tables: Tables = probe_tests.probe_tables(self.lstm, self.rows, epochs, 0, ("hund", "MASC"))
        rows = tables["rows"]
        final = rows[(rows["epoch"] == self.lstm.epochs[0]) & (rows["task"] == "class") & (rows["component"] == "h+c")]
        across = final.groupby(["train_step", "step"], sort=False, as_index=False)["-(e)n_f1"].mean()
        words = pd.DataFrame([(word, "MASC", "") for word in ("strauch", "tisch", "wagen")], columns=ROW)
        labels = [
            [*self.rows.classes, "other"][code] for code in self.rows.control_labels(words, self.lstm.seeds[0]).tolist()
        ]
        blocks = [
            *probe_sections.probes(tables, self.scheme.classes).blocks,
            Figure(figures.heat_map(across, "step", "train_step", "-(e)n_f1"), "F1 across steps, for -(e)n alone."),
            Table(
                words[ROW[:2]].assign(control_class=labels),
                "The first seed's control labels. Gender and the last two letters fix them.",
            ),
        ]
        return blocks, list(dankers_verdicts.probes(rows))

    def sparse_probes(self) -> Judged:
        def analyse(member: NeuralInflector) -> tuple[float, pd.DataFrame]:
            probing = Probing(Labelled(member, self.rows), [-1])
            sparsity = pd.DataFrame(probing.sparse_records())["sparsity"].mean()
            return sparsity, probing.maps(probe_tests.MAP_WORDS).assign(seed=member.seeds[0])

        sparsities, maps = zip(*probe_tests.per_seed(self.early, "Probing", analyse), strict=True)
        drawn = pd.concat(maps, ignore_index=True)
        blocks = list(probe_sections.maps(drawn, sum(sparsities) / len(sparsities))) if len(drawn) else []
        return [f"At epoch {self.early.epochs[0]}.", *blocks], list(dankers_verdicts.sparsity(sparsities))

    def interventions(self) -> Judged:
        tables = probe_tests.intervention_tables(self.early, self.corpus, self.rows)
        blocks = probe_sections.interventions(tables, self.scheme.classes).blocks
        note = (
            f"At epoch {self.early.epochs[0]}. The verdicts are for an alpha of 2 on validation words, as in the paper."
        )
        return [note, *blocks], list(dankers_verdicts.interventions(tables["sweep"]))

    def tree(self) -> Judged:
        atp = self.models["atp"]
        assert isinstance(atp, ATP)
        return [behaviour_sections.tree(atp.tree())], []
