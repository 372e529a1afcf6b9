from dataclasses import dataclass

import pandas as pd

from morpholens.cards.text import opening, percent, with_interval
from morpholens.core.results import Evidence, Finding, Titles, listed_evidence
from morpholens.core.uncertainty import difference, family_level, share_of_seeds
from morpholens.error_analysis.errors.labelled import LabelledErrors
from morpholens.error_analysis.predictions import Predictions


@dataclass(frozen=True, kw_only=True)
class TypicalError(Finding):
    """The category that most exceeds chance, which is the `control`. `words` counts the errors."""

    topic, importance = "The typical error", 3
    category: str
    is_shown: bool

    def evidence(self, title: Titles = str) -> list[Evidence]:
        return listed_evidence({f"“{self.category}” among errors": self.estimate, "among random slips": self.control})

    def sentence(self, title: Titles = str) -> str:
        assert self.control
        errors = f"{title(self.system)}'s {self.words:,} errors" + f" over {self.seeds} seeds" * (self.seeds > 1)
        shares = (
            f"{with_interval(self.estimate)} are “{self.category}”, against {percent(self.control.value)} of random "
            "slips in the same places."
        )
        if self.is_shown:
            return f"Of {errors}, {shares}"
        return f"Among {errors}, no category is shown to exceed chance. At best, {shares}"


@dataclass(frozen=True, kw_only=True)
class NoError(Finding):
    def sentence(self, title: Titles = str) -> str:
        return f"{opening(title(self.system))} makes no error on these {self.words:,} rows."


def typical_error(predictions: Predictions, labelled: LabelledErrors, categories: pd.DataFrame) -> Finding:
    errors, seeds = labelled.errors, max(1, len(predictions.seeds))
    if errors.empty:
        return NoError(system=predictions.name, estimate=None, words=len(predictions.rows), seeds=seeds, table="rows")
    overall = categories[(categories["part_of_speech"] == "all") & categories["category"].isin(labelled.categories)]
    top = overall.loc[(overall["share"] - overall["chance_share"]).idxmax()]
    level = family_level(len(overall))
    share = labelled.share_of_errors(top["category"], level=level)
    by_chance = share_of_seeds([top["chance_share"]], len(labelled.chance), level)
    return TypicalError(
        system=predictions.name,
        estimate=share,
        control=by_chance,
        words=len(errors),
        seeds=seeds,
        table="categories",
        category=top["category"],
        is_shown=difference(by_chance, share).ends[0] > 0,
    )
