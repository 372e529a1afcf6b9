from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from morpholens.cards.text import opening, with_interval
from morpholens.core.results import Evidence, Finding, Titles, listed_evidence
from morpholens.core.uncertainty import difference, family_level, share_of_seeds


@dataclass(frozen=True, kw_only=True)
class OverregularisationPeak(Finding):
    """`estimate` is the share at the peak `epoch`, and `control` that in the end.

    `rivals` are the other epochs that the peak is not shown to exceed.
    """

    topic, importance = "Overregularisation in training", 2
    epoch: int
    rivals: tuple[int, ...]

    @property
    def is_null(self) -> bool:
        return bool(self.rivals) or not (self.estimate and self.estimate.value)

    def evidence(self, title: Titles = str) -> list[Evidence]:
        return listed_evidence({f"in epoch {self.epoch}": self.estimate, "in the end": self.control})

    def sentence(self, title: Titles = str) -> str:
        assert self.estimate
        system = opening(title(self.system))
        if not self.estimate.value:
            return f"{system} regularises none of {self.words:,} irregular words in any epoch."
        shares = f"{with_interval(self.estimate)} of the irregular training words"
        end = f"{with_interval(self.control)} in the end"
        if self.rivals:
            return f"{system} overregularises up to {shares}, and {end}. No single epoch is shown to be the peak."
        return f"{system} overregularises most in epoch {self.epoch}: {shares}, and {end}."


def peak_of_overregularisation(name: str, table: pd.DataFrame | None, words: int, worth: float) -> Iterator[Finding]:
    """The weighted sample of `words` is `worth` that many unweighted ones."""
    if table is None or table.empty:
        return
    shares = table[table["counted"] == "types"].pivot(index="epoch", columns="seed", values="share")
    by_epoch = {int(epoch): share_of_seeds(of_seeds, worth) for epoch, of_seeds in shares.iterrows()}
    peak = max(by_epoch, key=lambda epoch: by_epoch[epoch].value)
    leads = {epoch: difference(share, by_epoch[peak]) for epoch, share in by_epoch.items() if epoch != peak}
    yield OverregularisationPeak(
        system=name,
        estimate=share_of_seeds(shares.loc[peak], worth, family_level(len(shares))),  # It was picked for its size.
        control=by_epoch[max(by_epoch)],
        words=words,
        seeds=len(shares.columns),
        table="overregularisation",
        epoch=peak,
        rivals=tuple(epoch for epoch, lead in leads.items() if lead.ends[0] <= 0),
    )
