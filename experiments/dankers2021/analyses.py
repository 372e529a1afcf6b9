"""The paper's experiments, in its order."""

import logging
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from morpholens.cards import figures
from morpholens.cards.report import Block, Figure, Section, Table
from morpholens.core.classes import OTHER
from morpholens.core.errors import InputError
from morpholens.core.models.inflector import Inflector
from morpholens.core.models.settings import Settings
from morpholens.error_analysis.metrics import class_f1, judge
from morpholens.error_analysis.predictions import predict
from morpholens.error_analysis.ranking.section import tree_figure
from morpholens.experiments.dankers2021 import verdicts
from morpholens.experiments.data_overview import class_table
from morpholens.experiments.verdicts import Verdict, table_of
from morpholens.probes.activations import per_seed, typed_rows
from morpholens.probes.enforced.analysis import default_changes, enforce
from morpholens.probes.interventions.analysis import intervene
from morpholens.probes.learning.analysis import classes_over_training
from morpholens.probes.probing.analysis import MAP_WORDS, probe
from morpholens.probes.probing.findings import at_last_epoch
from morpholens.probes.probing.illustrations import class_maps
from morpholens.probes.probing.labels import ProbeRows
from morpholens.probes.probing.records import sparse_records, thinned_control_records
from morpholens.probes.probing.section import map_blocks
from morpholens.probes.probing.seed_probes import LAST_STEP, SeedProbes
from morpholens.probes.wug.analysis import wug_test
from morpholens.probes.wug.words import default_words
from morpholens.systems.baselines import majority
from morpholens.systems.materials import Materials
from morpholens.systems.protocol import HasActivations, HasTree, Steerable, require

logger = logging.getLogger(__name__)

PROBED_EPOCHS, EARLY_EPOCH, PAPER_EPOCHS = (3, 4, 5, 10, 15, 20), 5, 25
MAJORITIES = {
    "gender": ("features", 1), "last letter": ("letters", 1), "last two letters": ("letters", 2),
    "gender and last letter": ("both", 1), "gender and last two letters": ("both", 2),
}  # fmt: skip
Outcome = tuple[list[Block], list[pd.DataFrame]]


class Dankers2021:
    name, title, data, analysis_seconds = "dankers2021", "Dankers et al. 2021", "dankers2021", 240

    def __init__(self, recipe: str) -> None:
        self.recipe = recipe
        self.method = (
            f"The LSTM and the BiLSTM have the {recipe} recipe. Where the paper only plots a figure, it is recomputed "
            "from the authors' released outputs."
        )

    def plan(self, seeds: int, epochs: int | None) -> dict[str, Settings]:
        return {
            "lstm": Settings("lstm", self.recipe, seeds, epochs=epochs, keep_epochs=True),
            "bilstm-attention": Settings("bilstm-attention", self.recipe, seeds, epochs=epochs),
            "atp": Settings("atp"),
        }

    def analyse(self, models: Mapping[str, Inflector], materials: Materials) -> tuple[list[Section], list[Verdict]]:
        sections, judged = [], []
        for name, title, run, judge_tables in Experiments(models, materials).in_order():
            logger.info("%s.", title)
            try:
                blocks, tables = run()
            except InputError as error:
                blocks, tables = [f"Skipped: {error}."], []
                logger.warning(blocks[0])
            found = list(judge_tables(*tables))
            if found:
                blocks.append(table_of(found, "Our results beside the paper's.", folded=True))
            sections.append(Section(name, title, blocks))
            judged += found
        return sections, judged


@dataclass(frozen=True)
class Experiments:
    """Each returns a section's blocks, and the tables that its verdicts rest on."""

    models: Mapping[str, Inflector]
    materials: Materials

    def in_order(self) -> list[tuple[str, str, Callable[[], Outcome], Callable[..., Iterable[Verdict]]]]:
        return [
            ("data", "Table 1: the data", self.data, verdicts.data),
            ("accuracy", "Table 2: accuracy", self.accuracy, verdicts.accuracy),
            ("training", "Figures 2, 3 and 12: over training", self.training, verdicts.training),
            ("wug", "Figures 4a and 11: the wug test", self.wug, verdicts.wug),
            ("enforced", "Figures 5 and 4b: enforced gender and length", self.enforced, verdicts.enforced),
            ("majorities", "Table 3: majority baselines", self.majorities, verdicts.majorities),
            ("probes", "Figures 1, 6, 7, 8, 13 and 15, and Table 4: probes", self.probes, verdicts.probes),
            ("sparse-probes", "Figure 9: sparse probes", self.sparse_probes, verdicts.sparsity),
            ("interventions", "Figures 10, 14, 16 and 17: interventions", self.interventions, verdicts.interventions),
            ("tree", "Figure 18: the rule learner's tree", self.tree, list),
        ]

    @property
    def lstm(self) -> Inflector:
        return self.models["lstm"]

    @cached_property
    def early(self) -> Steerable:
        """Epoch 5 of 25, or as early in a shorter training."""
        epoch = max(1, round(EARLY_EPOCH / PAPER_EPOCHS * max(self.lstm.kept_epochs())))
        return require(self.lstm.at_epoch(epoch), Steerable)

    @cached_property
    def probe_rows(self) -> ProbeRows:
        return ProbeRows.of(self.materials)

    def data(self) -> Outcome:
        table = class_table(self.materials.rows("all"), self.materials.scheme)
        table["paper_mean_length"] = table["class"].map(verdicts.LENGTHS)
        return [Table(table, "The plural classes, over all splits.")], [table]

    def accuracy(self) -> Outcome:
        by_seed, test_rows = [], []
        for name, model in self.models.items():
            for split in self.materials.corpus.splits:
                judged = judge(model.predict(self.materials.held_out(split).rows), None).assign(model=name)
                means = judged.groupby("seed", as_index=False).agg(
                    accuracy=("correct", "mean"), last_letter_accuracy=("last_letter_correct", "mean")
                )
                by_seed.append(means.assign(model=name, split=split))
                if split == "test":
                    test_rows.append(judged)
        table = pd.concat(by_seed, ignore_index=True)
        means = table.groupby(["model", "split"], sort=False, as_index=False).agg(
            accuracy=("accuracy", "mean"),
            deviation=("accuracy", "std"),
            last_letter_accuracy=("last_letter_accuracy", "mean"),
        )
        return [Table(means, "Accuracy, as means over seeds.")], [table, pd.concat(test_rows)]

    def training(self) -> Outcome:
        result = classes_over_training(self.lstm, self.materials, default_words(self.lstm, self.materials))
        return result.blocks(), [result.rows, result.overgeneralisation]

    def wug(self) -> Outcome:
        words = default_words(self.lstm, self.materials)
        result = wug_test(self.lstm, words, self.materials.scheme, {"atp": self.models["atp"]})
        return result.blocks(), [result.rows]

    def enforced(self) -> Outcome:
        result = enforce(self.lstm, self.materials, *default_changes(self.lstm.description))
        return result.blocks(), [result.enforced_features, result.enforced_length]

    def majorities(self) -> Outcome:
        gold, classes, records = self.materials.held_out("validation"), self.materials.scheme.classes, []
        for key, (by, letters) in MAJORITIES.items():
            scores = class_f1(predict(majority(self.materials, by, letters), gold).judged, classes)
            records.append({"key": key} | {f"{name}_f1": scores.get(name, 0.0) for name in classes if name != OTHER})
        table = pd.DataFrame(records)
        table["macro_f1"] = table.drop(columns="key").mean(axis=1)
        caption = "F1 of the commonest gold class for each key, on validation words."
        return [Table(table, caption)], [table]

    def probes(self) -> Outcome:
        lstm, rows = require(self.lstm, HasActivations), self.probe_rows
        epochs = sorted(set(PROBED_EPOCHS) & set(self.lstm.kept_epochs()))
        result = probe(lstm, self.materials, rows, over_epochs=epochs, word=typed_rows(lstm, ["hund"], "MASC"))
        final = at_last_epoch(result.rows).query("task == 'class' and component == 'h+c'")
        across = final.groupby(["train_step", "step"], sort=False, as_index=False)["-(e)n_f1"].mean()
        words = typed_rows(lstm, ["strauch", "tisch", "wagen"], "MASC")
        labels = [[*rows.classes, OTHER][code] for code in rows.control_labels(words, lstm.seeds[0]).tolist()]
        caption = "The first seed's control labels. Gender and the last two letters fix them."
        blocks = [
            *result.blocks(),
            Figure(figures.heat_map(across, "step", "train_step", "-(e)n_f1"), "F1 across steps, for -(e)n alone"),
            Table(words.assign(control_class=labels), caption),
        ]
        return blocks, [pd.concat([result.rows, self.thinned_control()])]

    def thinned_control(self) -> pd.DataFrame:
        """The authors thin labels to equal counts. Our usual control keeps all its words, and so is stronger."""
        rows = self.probe_rows

        def probe_seed(member: HasActivations) -> pd.DataFrame:
            records = thinned_control_records(SeedProbes(member, rows, [LAST_STEP]))
            return pd.DataFrame(records).assign(seed=member.seeds[0], epoch=member.epochs[0])

        return pd.concat(per_seed(require(self.lstm, HasActivations), "Probing", probe_seed))

    def sparse_probes(self) -> Outcome:
        rows, map_words = self.probe_rows, MAP_WORDS

        def probe_seed(member: HasActivations) -> tuple[float, pd.DataFrame]:
            probes = SeedProbes(member, rows, [LAST_STEP])
            sparsity = pd.DataFrame(sparse_records(probes))["sparsity"].mean()
            return sparsity, class_maps(probes, map_words).assign(seed=member.seeds[0])

        sparsities, maps = zip(*per_seed(self.early, "Probing", probe_seed), strict=True)
        points = pd.concat(maps, ignore_index=True)
        blocks = list(map_blocks(points, sum(sparsities) / len(sparsities))) if len(points) else []
        return [f"At epoch {self.early.epochs[0]}.", *blocks], [pd.DataFrame({"sparsity": sparsities})]

    def interventions(self) -> Outcome:
        result, epoch = intervene(self.early, self.materials, self.probe_rows), self.early.epochs[0]
        note = f"At epoch {epoch}. The verdicts are for an alpha of 2 on validation words, as in the paper."
        return [note, *result.blocks()], [result.sweep]

    def tree(self) -> Outcome:
        return [tree_figure(require(self.models["atp"], HasTree).tree(), "atp")], []
