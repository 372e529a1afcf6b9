"""`compare`."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from morpholens.cards.report import Block, Table
from morpholens.cards.views import Presentable
from morpholens.core.errors import InputError
from morpholens.core.results import Estimate, Finding, Titles
from morpholens.core.rows import ROW
from morpholens.dataset_scripts.corpus import Data
from morpholens.dataset_scripts.predictions import align
from morpholens.error_analysis.comparison.difference import Difference, Verdict, compare_outcomes
from morpholens.error_analysis.errors.labelled import LabelledErrors, reductions
from morpholens.error_analysis.predictions import Predictions, predict
from morpholens.systems.materials import GoldRows, corpus_for
from morpholens.systems.notes import Notes
from morpholens.systems.opening import SystemLike, is_cross_validation, is_table, open_system, open_with_gold
from morpholens.systems.options import AnalysisOptions

EXAMPLES = 10


@dataclass(frozen=True, kw_only=True)
class Gap(Finding):
    """`system` is the second, and `rival` the first."""

    rival: str
    verdict: Verdict

    def sentence(self, title: Titles = str) -> str:
        assert self.estimate and self.estimate.interval
        low, high = self.estimate.interval
        return (
            f"Second ({title(self.system)}) minus first ({title(self.rival)}), on {self.words:,} rows: "
            f"{self.estimate.value:+.2%} (95% interval {low:+.2%} to {high:+.2%}). Verdict: {self.verdict}."
        )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Comparison(Presentable):
    """`rows` are those that only one system gets right, and `right` says which."""

    id, title = "comparison", "Comparison"
    first: str
    second: str
    gap: Difference
    notes: Notes
    reductions: pd.DataFrame

    def summary(self) -> list[str | Table]:
        gap, examples = self.gap, self.rows.groupby("right").head(EXAMPLES).sort_values("right", kind="stable")
        return [
            _side(f"first, {self.first}", gap.first_accuracy, gap.only_first, gap.first_seeds),
            _side(f"second, {self.second}", gap.second_accuracy, gap.only_second, gap.second_seeds),
            f"McNemar's exact test: p = {gap.p_value:.2g}. Permutation test by lemma: p = {gap.p_value_by_lemma:.2g}.",
            self.notes.on_training_rows(),
            Table(self.reductions, "Errors by category, and how many fewer the second system makes:"),
            Table(examples, "Some of the rows that only one gets right (all with --out):"),
        ]

    def blocks(self) -> list[Block]:
        return [block for block in self.summary() if block]


def _side(name: str, accuracy: float, alone_right: int, seeds: list[float]) -> str:
    spread = f"; its {len(seeds)} seeds {np.mean(seeds):.2%} ± {np.std(seeds, ddof=1):.2%}" if len(seeds) > 1 else ""
    return f"{name}: {accuracy:.2%}, alone right on {alone_right:,} rows{spread}"


def compare_systems(first: SystemLike, second: SystemLike, data: Data | None, options: AnalysisOptions) -> Comparison:
    """On the rows that neither was trained on."""
    if is_table(first) != is_table(second) and not (is_cross_validation(first) or is_cross_validation(second)):
        model = open_system(second if is_table(first) else first, options)
        first, second = (first, model) if is_table(first) else (model, second)
        data = corpus_for(model, data, options.reading)  # So that the table is read as the model's data was.
        options = replace(options, epoch=None)
    first_system, first_gold = open_with_gold(first, data, options)
    second_system, second_gold = open_with_gold(second, data, options)
    _check_same_rows(first_gold, second_gold, second_system.name)
    known = [gold.is_training_row for gold in (first_gold, second_gold) if gold.is_training_row is not None]
    either = np.any(known, 0) if known else None
    split = first_gold.split if first_gold.is_training_row is not None else second_gold.split
    first_gold, second_gold = (
        replace(gold, is_training_row=either, split=split or gold.split).held_out()
        for gold in (first_gold, second_gold)
    )
    return compare_predictions(
        predict(first_system, first_gold, vote=options.vote), predict(second_system, second_gold, vote=options.vote)
    )


def _check_same_rows(first: GoldRows, second: GoldRows, name: str) -> None:
    numbered = second.rows[ROW].assign(prediction="").set_axis(range(1, len(second.rows) + 1))
    try:
        align(numbered, first.rows, name)
    except InputError as error:
        raise InputError(f"the two systems answer different rows: {error}".replace(", line ", ", row ")) from None


def compare_predictions(first: Predictions, second: Predictions) -> Comparison:
    seeds = first.seed_accuracies, second.seed_accuracies
    gap = compare_outcomes(first.rows["lemma"], first.is_right, second.is_right, seeds)
    rows = first.gold.rows.assign(
        first=first.answers.forms, second=second.answers.forms, right=np.where(first.is_right, "first", "second")
    )
    finding = Gap(
        system=second.name,
        rival=first.name,
        estimate=Estimate.of(gap.difference, gap.interval),
        words=gap.total,
        seeds=max(1, min(map(len, seeds))),
        table="rows",
        verdict=gap.verdict,
    )
    gold = first.gold
    return Comparison(
        rows=rows[first.is_right != second.is_right],
        first=first.name,
        second=second.name,
        gap=gap,
        notes=Notes(data=gold.data, split=gold.split, trained_on=gold.trained_on, left_out=gold.left_out),
        reductions=reductions(LabelledErrors.of(first.rows, gold), LabelledErrors.of(second.rows, second.gold)),
        findings=(finding,),
        spelling=second.gold.spelling | gold.spelling,
    )
