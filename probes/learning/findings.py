from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from morpholens.cards.text import opening, with_interval
from morpholens.core.results import Finding, Titles
from morpholens.core.uncertainty import seed_estimate


@dataclass(frozen=True, kw_only=True)
class OverregularisationPeak(Finding):
    """`estimate` is the share at the peak `epoch`, and `control` that in the end."""

    epoch: int

    def sentence(self, title: Titles = str) -> str:
        assert self.estimate
        if not self.estimate.value:
            return f"{opening(title(self.system))} regularises none of {self.words:,} irregular words in any epoch."
        return (
            f"{opening(title(self.system))} overregularises most in epoch {self.epoch}: "
            f"{with_interval(self.estimate)} of the irregular training words, and {with_interval(self.control)} in "
            "the end."
        )


def peak_of_overregularisation(name: str, table: pd.DataFrame | None, words: int) -> Iterator[Finding]:
    if table is None or table.empty:
        return
    shares = table[table["counted"] == "types"].pivot(index="epoch", columns="seed", values="share")
    peak = int(shares.mean(axis=1).idxmax())
    yield OverregularisationPeak(
        system=name,
        estimate=seed_estimate(shares.loc[peak]),
        control=seed_estimate(shares.iloc[-1]),
        words=words,
        seeds=len(shares.columns),
        table="overregularisation",
        epoch=peak,
    )
