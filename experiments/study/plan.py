"""Which systems a study trains, and on which rows."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import torch

from morpholens.core.classes import ClassScheme
from morpholens.core.errors import InputError
from morpholens.core.models.inflector import Inflector
from morpholens.core.models.settings import Settings
from morpholens.dataset_scripts.corpus import Corpus
from morpholens.experiments.data_overview import Sampled
from morpholens.experiments.training import train_or_reuse
from morpholens.modeling.architectures import ARCHITECTURES
from morpholens.modeling.vectors import open_vectors
from morpholens.modeling.workers import available_cores, run_tasks
from morpholens.systems.checkpoints import load
from morpholens.systems.materials import Materials
from morpholens.systems.rule_learners import BASELINES, RULE_LEARNERS
from morpholens.systems.training import check_settings

SAMPLE_ROWS = 20_000
DEFAULT_NETWORKS = ["lstm", "transducer"]
# What a sentence calls them.
TITLES = {
    "lstm": "the LSTM",
    "transducer": "the transducer",
    "transformer": "the Transformer",
    "bilstm-attention": "the BiLSTM",
    "med": "MED",
}
Plan = dict[str, Settings]


def is_architecture(system: object) -> bool:
    """A folder of that name comes first."""
    return isinstance(system, str) and system in (*ARCHITECTURES, *RULE_LEARNERS) and not Path(system).is_dir()


def plan_of(architectures: list[str], recipe: str, seeds: int, epochs: int | None, vectors: str | None) -> Plan:
    """Each network gets the options that it can take. A wrong one is refused here, before any folder is made."""
    rule_learners = {name: Settings(name) for name in RULE_LEARNERS if name in (*BASELINES, *architectures)}
    trained = {name: ARCHITECTURES[name] for name in architectures if name in ARCHITECTURES}
    if not trained:
        if (recipe, seeds, epochs) != ("fast", 1, None):
            raise InputError("--model is already trained; leave out --recipe, --seeds and --epochs")
        return rule_learners
    has_recipe = [name for name, architecture in trained.items() if recipe in architecture.recipes] or trained
    networks = {
        name: Settings(
            name,
            recipe if name in has_recipe else "fast",
            seeds,
            epochs=epochs,
            keep_epochs=architecture.layers_class.network_class.is_steerable,  # As in Dankers et al.'s analyses.
            vectors=vectors if architecture.takes_vectors else None,
        )
        for name, architecture in trained.items()
    }
    for settings in networks.values():
        check_settings(settings)
    if vectors and any(settings.vectors for settings in networks.values()):
        open_vectors(vectors)
    return networks | rule_learners


def train_all(plan: Plan, corpus: Corpus, scheme: ClassScheme, out: Path) -> dict[str, Inflector]:
    def train(names: list[str]) -> None:
        for name in names:
            train_or_reuse(corpus, scheme, plan[name], out / name, replace=True)

    slowest = "transducer"
    if slowest in plan and plan[slowest].seeds == 1 and available_cores() == 2 and not torch.cuda.is_available():
        # One core for it and one for the rest is quicker than both for one after the other.
        run_tasks([partial(train, [slowest]), partial(train, [name for name in plan if name != slowest])])
    else:
        train(list(plan))
    return {name: load(out / name, vectors=settings.vectors) for name, settings in plan.items()}


def sampled(materials: Materials, *, has_model: bool) -> tuple[Materials, Sampled | None]:
    """A given model has seen all its training rows, so its rivals get them too."""
    whole, sample = materials.corpus, materials.corpus.sample(SAMPLE_ROWS)
    if has_model:
        sample = replace(sample, splits=sample.splits | {"train": whole.splits["train"]})
    sizes = {split: (len(rows), len(whole.splits[split])) for split, rows in sample.splits.items()}
    cut = {split: (size, total) for split, (size, total) in sizes.items() if size < total}
    if not cut:
        return materials, None
    words = sum(size for size, _ in sizes.values())
    finding = Sampled(system="all", estimate=None, words=words, seeds=0, table="rows", sizes=cut)
    return replace(materials, corpus=sample), finding
