"""`curve`: trains each architecture on growing vocabularies."""

import logging
import tempfile
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from morpholens.core.classes import ClassScheme
from morpholens.core.errors import InputError
from morpholens.core.models.inflector import Inflector
from morpholens.core.models.settings import Settings
from morpholens.core.rows import ROW, sample_rows
from morpholens.dataset_scripts.columns import plain_heading
from morpholens.dataset_scripts.corpus import Corpus
from morpholens.probes.growth.analysis import Answered, Growth, growth
from morpholens.systems.checkpoints import load
from morpholens.systems.materials import Materials
from morpholens.systems.rule_learners import RULE_LEARNERS
from morpholens.systems.training import check_settings, fit_rules, train_run
from morpholens.systems.training_rows import TrainingRows

logger = logging.getLogger(__name__)

FREQUENCY_COLUMNS = ("frequency", "freq", "count")
SMALLEST, MOST_SIZES, MAX_SAMPLES = 50, 6, 100
TEST_ROWS, VALIDATION_ROWS = 3000, 500


def learning_curve(
    materials: Materials, architectures: Sequence[str], sizes: Sequence[int], samples: int, epochs: int | None
) -> Growth:
    corpus, training = materials.corpus, materials.rows("train")
    sizes = _checked_sizes(sizes, training["lemma"].nunique())
    if not 1 <= samples <= MAX_SAMPLES:
        raise InputError(f"--samples {samples} is outside 1 to {MAX_SAMPLES}")
    plan = {name: Settings(name, epochs=None if name in RULE_LEARNERS else epochs) for name in architectures}
    for settings in plan.values():
        check_settings(settings)
    gold = replace(materials, trained_on=(TrainingRows(training, ROW, None),)).held_out("test")
    gold = replace(gold, rows=sample_rows(gold.rows, TEST_ROWS).reset_index(drop=True), is_training_row=None)
    column = corpus.weight or next((name for name in training if plain_heading(name) in FREQUENCY_COLUMNS), None)
    orders = [order_of_learning(training, column, sample) for sample in range(samples)]
    validation = sample_rows(corpus.splits["validation"], VALIDATION_ROWS)

    def task(name: str, size: int, sample: int) -> partial[Answered]:
        known, first = (training[training["lemma"].isin(orders[sample][:count])] for count in (size, sizes[0]))
        part = replace(corpus, splits={"train": known, "validation": validation, "test": gold.rows})
        return partial(_learn, part, materials.scheme, replace(plan[name], seed=sample + 1), first, size)

    runs = list(product(plan, sizes[::-1], range(samples)))
    found = dict(zip(runs, _run([task(*run) for run in runs], set(plan) <= set(RULE_LEARNERS)), strict=True))
    answers = {name: {size: [found[name, size, n] for n in range(samples)] for size in sizes} for name in plan}
    return growth(answers, gold, f"in order of their {column}" if column else "in a random order")


def order_of_learning(rows: pd.DataFrame, frequency: str | None, sample: int) -> pd.Index:
    """The lemmas, from the most frequent. Each sample breaks ties in its own way."""
    counts = pd.to_numeric(rows[frequency], errors="coerce") if frequency else pd.Series(0, rows.index)
    if counts.isna().any():
        raise InputError(f"the {frequency} of {rows['lemma'][counts.isna()].iloc[0]} is not a number")
    totals = counts.groupby(rows["lemma"].to_numpy()).sum()
    return totals.sample(frac=1, random_state=sample).sort_values(ascending=False, kind="stable").index


def _checked_sizes(sizes: Sequence[int], lemmas: int) -> list[int]:
    if not sizes:
        return np.unique(np.geomspace(min(SMALLEST, lemmas // 4 + 1), lemmas, MOST_SIZES).round().astype(int)).tolist()
    if not 2 <= min(sizes) <= max(sizes) <= lemmas:
        raise InputError(f"--sizes must lie between 2 and {lemmas:,}, the number of training lemmas")
    return sorted(set(sizes))


def _run(tasks: list[partial[Answered]], needs_no_torch: bool) -> list[Answered]:
    if not needs_no_torch:
        import torch

        from morpholens.modeling.workers import run_tasks

        if not torch.cuda.is_available():
            return run_tasks(tasks)
    return [task() for task in tasks]


def _learn(corpus: Corpus, scheme: ClassScheme, settings: Settings, first: pd.DataFrame, size: int) -> Answered:
    logger.info("Training %s on %d lemmas, sample %d.", settings.architecture, size, settings.seed)
    with tempfile.TemporaryDirectory() as folder:
        if settings.architecture in RULE_LEARNERS:
            model: Inflector = fit_rules(corpus, scheme, settings)
        else:
            train_run(
                corpus, scheme, settings, Path(folder), resume=False, overwrite=False, started=time.perf_counter()
            )
            model = load(Path(folder))
        return Answered(model.predict(corpus.splits["test"])["prediction"].tolist(), model.predict(first))
