from dataclasses import dataclass

import pandas as pd

from morpholens.cards.text import opening, percent, with_interval
from morpholens.core.results import Estimate, Finding, Titles
from morpholens.core.uncertainty import family_level
from morpholens.error_analysis.errors.labelled import LabelledErrors
from morpholens.error_analysis.predictions import Predictions


@dataclass(frozen=True, kw_only=True)
class TypicalError(Finding):
    """The category that most exceeds chance, which is the `control`. `words` counts the errors."""

    category: str
    is_shown: bool

    def sentence(self, title: Titles = str) -> str:
        assert self.control
        if not self.is_shown:
            return f"Among {title(self.system)}'s {self.words:,} errors, no category is shown to exceed chance."
        return (
            f"Of {title(self.system)}'s {self.words:,} errors, {with_interval(self.estimate)} are “{self.category}”, "
            f"against {percent(self.control.value)} by chance."
        )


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
    share = labelled.share_of_errors(top["category"], level=family_level(len(overall)))
    return TypicalError(
        system=predictions.name,
        estimate=share,
        control=Estimate(float(top["chance_share"])),
        words=len(errors),
        seeds=seeds,
        table="categories",
        category=top["category"],
        is_shown=bool(share.ends[0] > top["chance_share"]),
    )
