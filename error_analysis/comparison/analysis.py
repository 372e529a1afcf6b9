"""`compare`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd

from morpholens.cards.report import Block, Table
from morpholens.cards.text import shown
from morpholens.cards.views import Presentable
from morpholens.core.errors import InputError
from morpholens.core.results import Evidence, Finding, Titles, Unit, listed_evidence
from morpholens.core.rows import ROW
from morpholens.core.uncertainty import family_level
from morpholens.dataset_scripts.corpus import Data
from morpholens.dataset_scripts.predictions import align
from morpholens.error_analysis.comparison.difference import Difference, compare_outcomes
from morpholens.error_analysis.errors.labelled import LabelledErrors, reductions
from morpholens.error_analysis.predictions import Predictions, predict
from morpholens.systems.materials import GoldRows, corpus_for
from morpholens.systems.notes import Notes
from morpholens.systems.opening import SystemLike, is_cross_validation, is_table, open_system, open_with_gold
from morpholens.systems.options import AnalysisOptions
from morpholens.systems.protocol import System

EXAMPLES = 10


@dataclass(frozen=True, kw_only=True)
class Gap(Finding):
    """`system` is the second, and `rival` the first."""

    topic, importance = "Difference in accuracy", 4
    rival: str
    verdict: str
    is_of_seeds: bool

    @property
    def is_null(self) -> bool:
        return bool(self.estimate and self.estimate.ends[0] <= 0 <= self.estimate.ends[1])

    def evidence(self, title: Titles = str) -> list[Evidence]:
        return listed_evidence({f"{title(self.system)} minus {title(self.rival)}": self.estimate}, Unit.POINTS)

    def sentence(self, title: Titles = str) -> str:
        assert self.estimate
        (low, high), means = self.estimate.ends, ", as means over seeds" if self.is_of_seeds else ""
        return (
            f"Second ({title(self.system)}) minus first ({title(self.rival)}), on {self.words:,} rows{means}: "
            f"{self.estimate.value:+.2%} (95% interval {low:+.2%} to {high:+.2%}). Verdict: {self.verdict}."
        )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Comparison(Presentable):
    """`rows` are those that only one system gets right, and `right` says which.

    With more than two systems, `pairs` compares each two, and all intervals are widened so that they hold together.
    """

    id, title = "comparison", "Comparison"
    first: str
    second: str
    gap: Difference
    notes: Notes
    reductions: pd.DataFrame
    pairs: pd.DataFrame | None = None

    def summary(self) -> list[str | Table]:
        gap, examples = self.gap, self.rows.groupby("right").head(EXAMPLES).sort_values("right", kind="stable")
        return [
            _side(f"first, {self.first}", gap.first_accuracy, gap.only_first, gap.first_seeds),
            _side(f"second, {self.second}", gap.second_accuracy, gap.only_second, gap.second_seeds),
            f"As fitted, they differ by {gap.difference:+.2%} ({shown(gap.interval, 'interval')}). "
            f"McNemar's exact test: p = {gap.p_value:.2g}. Permutation test by lemma: p = {gap.p_value_by_lemma:.2g}.",
            *([] if self.pairs is None else [Table(self.pairs, "Each pair, with intervals that hold together.")]),
            self.notes.on_training_rows(),
            Table(self.reductions, "Errors by category, and how many fewer the second system makes."),
            Table(examples, "Some of the rows that only one gets right (all with --out)."),
        ]

    def blocks(self) -> list[Block]:
        return [block for block in self.summary() if block]


def _side(name: str, accuracy: float, alone_right: int, seeds: list[float]) -> str:
    spread = f"; its {len(seeds)} seeds {np.mean(seeds):.2%} ± {np.std(seeds, ddof=1):.2%}" if len(seeds) > 1 else ""
    return f"{name}: {accuracy:.2%}, alone right on {alone_right:,} rows{spread}"


def compare_systems(systems: Sequence[SystemLike], data: Data | None, options: AnalysisOptions) -> Comparison:
    """Two or more, on the rows that none was trained on."""
    options = replace(options, has_several_systems=True)
    if any(map(is_table, systems)) and any(map(_is_model, systems)):
        systems = [open_system(system, options, data) if _is_model(system) else system for system in systems]
        model = next(system for system in systems if isinstance(system, System))
        data = corpus_for(model, data, options.reading)  # So that the tables are read as the model's data was.
        options = replace(options, epoch=None)
    opened, golds = zip(*(open_with_gold(system, data, options) for system in systems), strict=True)
    for system, gold in zip(opened[1:], golds[1:], strict=True):
        _check_same_rows(golds[0], gold, system.name)
    knowing = [gold for gold in golds if gold.is_training_row is not None]
    seen_by_any = np.any([gold.is_training_row for gold in knowing], 0) if knowing else None
    split = knowing[0].split if knowing else golds[1].split
    held_out = [replace(gold, is_training_row=seen_by_any, split=split or gold.split).held_out() for gold in golds]
    return compare_predictions(*(predict(*pair, vote=options.vote) for pair in zip(opened, held_out, strict=True)))


def _is_model(system: SystemLike) -> bool:
    return not (is_table(system) or is_cross_validation(system))


def _check_same_rows(first: GoldRows, second: GoldRows, name: str) -> None:
    numbered = second.rows[ROW].assign(prediction="").set_axis(range(1, len(second.rows) + 1))
    try:
        align(numbered, first.rows, name)
    except InputError as error:
        raise InputError(f"the two systems answer different rows: {error}".replace(", line ", ", row ")) from None


def compare_predictions(first: Predictions, second: Predictions, *others: Predictions) -> Comparison:
    pairs = list(combinations((first, second, *others), 2))
    gap, *_ = gaps = [_difference(*pair, family_level(len(pairs))) for pair in pairs]
    rows = first.gold.rows.assign(
        first=first.answers.forms, second=second.answers.forms, right=np.where(first.is_right, "first", "second")
    )
    gold = first.gold
    return Comparison(
        rows=rows[first.is_right != second.is_right],
        first=first.name,
        second=second.name,
        gap=gap,
        notes=Notes(data=gold.data, split=gold.split, trained_on=gold.trained_on, left_out=gold.left_out),
        reductions=reductions(LabelledErrors.of(first.rows, gold), LabelledErrors.of(second.rows, second.gold)),
        pairs=_table_of(pairs, gaps) if others else None,
        findings=tuple(_finding(*pair, gap) for pair, gap in zip(pairs, gaps, strict=True)),
        spelling=second.gold.spelling | gold.spelling,
    )


def _difference(first: Predictions, second: Predictions, level: float) -> Difference:
    by_seed = first.is_right_by_seed, second.is_right_by_seed
    gap = compare_outcomes(first.rows["lemma"], first.is_right, second.is_right, by_seed, level)
    return replace(gap, first_seeds=first.seed_accuracies, second_seeds=second.seed_accuracies)


def _finding(first: Predictions, second: Predictions, gap: Difference) -> Gap:
    return Gap(
        system=second.name,
        rival=first.name,
        estimate=gap.judged,
        words=gap.total,
        seeds=max(1, min(len(first.seeds), len(second.seeds))),
        table="rows",
        verdict=gap.verdict,
        is_of_seeds=gap.recipe_difference is not None,
    )


def _table_of(pairs: list[tuple[Predictions, Predictions]], gaps: list[Difference]) -> pd.DataFrame:
    records = [
        (first.name, second.name, gap.judged.value, gap.judged.ends, gap.winner)
        for (first, second), gap in zip(pairs, gaps, strict=True)
    ]
    return pd.DataFrame(records, columns=["first", "second", "difference", "interval", "winner"])
