from dataclasses import dataclass

import pandas as pd

from morpholens.cards.text import opening, with_interval
from morpholens.core.results import Estimate, Evidence, Finding, Titles, listed_evidence
from morpholens.systems.protocol import System


@dataclass(frozen=True, kw_only=True)
class WhatItReliesOn(Finding):
    """`parts` of the input stand with their shares, from the largest, which is also the `estimate`."""

    topic = "Inflections that follow a change of input"
    parts: dict[str, Estimate]

    @property
    def is_null(self) -> bool:
        return not (self.estimate and self.estimate.value)

    def evidence(self, title: Titles = str) -> list[Evidence]:
        return listed_evidence(self.parts)

    def sentence(self, title: Titles = str) -> str:
        assert self.estimate
        if not self.estimate.value:
            return f"{opening(title(self.system))} inflects alike whichever part of its input is changed."
        first, *others = (f"of {part} in {with_interval(share)}" for part, share in self.parts.items())
        changes = "; ".join([f"{first} of words", *others])
        return f"What {title(self.system)} relies on: its inflection follows a change {changes}."


def what_it_relies_on(system: System, table: pd.DataFrame) -> Finding:
    ranked = table.sort_values("share", ascending=False, kind="stable")
    parts = {row.changed: Estimate.of(row.share, row.interval) for row in ranked.itertuples()}
    return WhatItReliesOn(
        system=system.name,
        estimate=next(iter(parts.values())),
        words=int(ranked["words"].iloc[0]),
        seeds=len(system.seeds),
        table="rows",
        parts=parts,
    )
