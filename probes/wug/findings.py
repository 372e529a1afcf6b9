from dataclasses import dataclass

import pandas as pd

from morpholens.cards.text import with_interval
from morpholens.core.results import Estimate, Finding, Titles
from morpholens.core.rows import by_seed
from morpholens.core.uncertainty import share_estimate


@dataclass(frozen=True, kw_only=True)
class FavouriteClass(Finding):
    """`control` is the share of the `runner_up`, if any other class is chosen."""

    inflection_class: str
    runner_up: str | None

    @property
    def is_shown(self) -> bool:
        assert self.estimate
        return self.control is None or self.control.lies_below(self.estimate)

    def sentence(self, title: Titles = str) -> str:
        start = f"For words that do not exist, {title(self.system)}"
        if self.is_shown:
            return f"{start} most often chooses the class {self.inflection_class}: {with_interval(self.estimate)}."
        return (
            f"{start} shows no clear favourite: it chooses the class {self.inflection_class} in "
            f"{with_interval(self.estimate)}, and {self.runner_up} in {with_interval(self.control)}."
        )


def favourite_class(name: str, answered: pd.DataFrame) -> Finding:
    plain = answered[answered["compound"] == ""]
    lemmas, classes = by_seed(plain, plain["lemma"])[:, 0], by_seed(plain, plain["class"])
    commonest = plain["class"].value_counts().index.tolist()
    first, second = commonest[0], commonest[1] if len(commonest) > 1 else None

    def share(inflection_class: str) -> Estimate:
        return share_estimate(lemmas, classes == inflection_class)

    return FavouriteClass(
        system=name,
        estimate=share(first),
        control=None if second is None else share(second),
        words=len(set(lemmas)),
        seeds=classes.shape[1],
        table="rows",
        inflection_class=first,
        runner_up=second,
    )
