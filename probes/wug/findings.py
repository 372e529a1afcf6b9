from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from morpholens.cards.text import joined, with_interval
from morpholens.core.results import Estimate, Evidence, Finding, Titles, Unit, listed_evidence
from morpholens.core.rows import by_seed
from morpholens.core.uncertainty import share_estimate
from morpholens.probes.wug.ratings import ALL
from morpholens.systems.protocol import System


@dataclass(frozen=True, kw_only=True)
class FavouriteClass(Finding):
    """`control` is the share of the `runner_up`, if any other class is chosen."""

    topic, importance = "Classes given to nonce words", 3
    inflection_class: str
    runner_up: str | None

    @property
    def is_shown(self) -> bool:
        assert self.estimate
        return self.control is None or self.control.lies_below(self.estimate)

    def evidence(self, title: Titles = str) -> list[Evidence]:
        shares = {self.inflection_class: self.estimate, self.runner_up: self.control}
        return listed_evidence({f"the class {name}": share for name, share in shares.items()})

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


@dataclass(frozen=True, kw_only=True)
class LikeSpeakers(Finding):
    """Pearson's r within each group of forms."""

    topic, importance = "Correlation with speakers’ ratings", 3
    by_group: dict[str, Estimate]

    @property
    def shown_groups(self) -> list[str]:
        return [group for group, r in self.by_group.items() if r.ends[0] > 0]

    @property
    def is_null(self) -> bool:
        return not self.shown_groups

    def evidence(self, title: Titles = str) -> list[Evidence]:
        return listed_evidence({f"{group} forms": r for group, r in self.by_group.items()}, Unit.CORRELATION)

    def sentence(self, title: Titles = str) -> str:
        def listed(groups: list[str]) -> str:
            parts = [(group, self.by_group[group]) for group in groups]
            return " and ".join(
                f"{group} forms (r = {r.value:.2f}, {r.ends[0]:.2f} to {r.ends[1]:.2f})" for group, r in parts
            )

        shown, start = self.shown_groups, f"The probabilities of {title(self.system)}"
        others = [group for group in self.by_group if group not in shown]
        if not shown:
            return f"{start} are not shown to follow speakers' ratings among {listed(others)}."
        return joined(
            f"{start} follow speakers' ratings among {listed(shown)}.",
            f"That is not shown among {listed(others)}." if others else "",
        )


def like_speakers(system: System, ratings: pd.DataFrame | None) -> Iterator[Finding]:
    """For the two largest groups, so that a false claim is no likelier than one interval's miss."""
    if ratings is None:
        return
    own = ratings[(ratings["system"] == system.name) & ratings["r"].notna()]
    within = own[own["group"] != ALL].nlargest(2, "forms").sort_index()
    if len(groups := within if len(within) else own):
        by_group = {row.group: Estimate.of(row.r, row.interval) for row in groups.itertuples()}
        words = int(groups["forms"].sum())
        yield LikeSpeakers(
            system=system.name, estimate=None, words=words, seeds=len(system.seeds), table="ratings", by_group=by_group
        )
