"""Which classes a system gives to words that do not exist."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from morpholens.cards.report import Block, Table
from morpholens.cards.text import wide_shares
from morpholens.cards.views import Presentable
from morpholens.core.classes import ClassScheme
from morpholens.core.results import context
from morpholens.core.rows import by_seed, questions
from morpholens.core.uncertainty import difference, family_level, seed_test, share_estimate, share_interval
from morpholens.probes.classes import predict_classes
from morpholens.probes.enforced.analysis import Enforced
from morpholens.probes.wug.findings import favourite_class, like_speakers
from morpholens.probes.wug.ratings import against_ratings
from morpholens.probes.wug.speakers import human_likeness
from morpholens.probes.wug.words import NonceWords
from morpholens.systems.notes import Notes
from morpholens.systems.protocol import GivesReasons, Inflects, Scores, System

CONDITION = ["compound", "features", "group"]
LISTED_WORDS = 30
RATINGS_CAPTION = "A liking for one group is enough for “all”."
GROUP_CAPTION = "The intervals hold together; the p-values take these words as fixed."


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class WugTest(Presentable):
    """`rows` has each seed's form and class for each word. `enforced` has the tests on real words, if they ran.

    `ratings` has each system's correlations with speakers' ratings, and `rated_forms` the points that they rest on.
    """

    id, title = "wug", "Wug test"
    shares: pd.DataFrame
    group_effect: pd.DataFrame
    speakers: pd.DataFrame
    notes: Notes
    ratings: pd.DataFrame | None = None
    rated_forms: pd.DataFrame | None = None
    enforced: Enforced | None = None
    scheme: ClassScheme = context()

    def with_real_words(self, enforced: Enforced) -> WugTest:
        real = enforced.notes
        notes = replace(self.notes, split=real.split, trained_on=real.trained_on, left_out=real.left_out)
        return replace(self, enforced=enforced, notes=notes, findings=self.findings + enforced.findings)

    def ratings_table(self) -> Table:
        assert self.ratings is not None
        shown = self.ratings.rename(columns={"interval": "r_range"}).dropna(axis=1, how="all")
        return Table(
            shown,
            "Correlation of each form's probability with its rating",
            RATINGS_CAPTION,
            headings={"r_range": "95% interval of r"},
        )

    def blocks(self) -> list[Block]:
        from morpholens.probes.wug.section import blocks

        return blocks(self)

    def summary(self) -> list[str | Table]:
        rows = self.rows[(self.rows["compound"] == "") & (self.rows["seed"] == self.rows["seed"].iloc[0])]
        answers = rows.groupby("lemma", sort=False)["prediction"].agg(list).reset_index().head(LISTED_WORDS)
        return [
            Table(answers, "The first seed's answers (all with --out):"),
            Table(wide_shares(self.shares, CONDITION), "Classes, over all seeds:"),
            Table(self.group_effect, "Differences between the groups:", GROUP_CAPTION),
            Table(self.speakers, "Correlation with speakers:"),
            *([] if self.ratings is None else [self.ratings_table()]),
            *(self.enforced.summary() if self.enforced else []),
            str(self.notes),
        ]


def wug_test(
    system: Inflects, words: NonceWords, scheme: ClassScheme, rivals: Mapping[str, System] | None = None
) -> WugTest:
    """`rivals` stand beside the system in the comparison with speakers."""
    items, systems = words.items, {**(rivals or {}), system.name: system}
    if isinstance(system, GivesReasons):
        items = items.assign(reason=system.reasons(*questions(items)))
    answered = predict_classes(system, items, scheme)
    ratings = rated_forms = None
    if words.ratings is not None and any(isinstance(other, Scores) for other in systems.values()):
        ratings, rated_forms = against_ratings({system.name: system} | systems, system, words.ratings, scheme)
    return WugTest(
        rows=answered,
        shares=wug_shares(answered, scheme),
        group_effect=group_effect(answered, scheme),
        speakers=human_likeness(systems, words, scheme),
        ratings=ratings,
        rated_forms=rated_forms,
        notes=Notes.of(system, words.items),
        findings=(favourite_class(system.name, answered), *like_speakers(system, ratings)),
        scheme=scheme,
        spelling=words.spelling,
    )


def wug_shares(answered: pd.DataFrame, scheme: ClassScheme) -> pd.DataFrame:
    """Each class's share in each condition, with an interval over words and seeds."""
    records, chosen = [], [name for name in scheme.classes if name in set(answered["class"])]
    for condition, rows in answered.groupby(CONDITION, sort=False):
        lemmas, classes = by_seed(rows, rows["lemma"])[:, 0], by_seed(rows, rows["class"])
        for name in chosen:
            records.append((*condition, name, (classes == name).mean(), share_interval(lemmas, classes == name)))
    return pd.DataFrame(records, columns=[*CONDITION, "class", "share", "interval"])


def group_effect(answered: pd.DataFrame, scheme: ClassScheme) -> pd.DataFrame:
    """The second group's share minus the first's, as of non-rhymes and rhymes.

    The intervals allow for words and seeds, and hold together. The paired t-test over seeds takes the words as fixed.
    """
    plain = answered[answered["compound"] == ""]
    groups, records = list(plain["group"].unique()), []
    classes = [name for name in scheme.classes if name in set(plain["class"])]
    level = family_level(plain["features"].nunique() * len(classes))
    for cell, rows in plain.groupby("features") if len(groups) == 2 else []:
        parts = [rows[rows["group"] == group] for group in groups]
        for name in classes if all(map(len, parts)) else []:
            chosen = [(by_seed(part, part["lemma"])[:, 0], by_seed(part, part["class"] == name)) for part in parts]
            gap = difference(*(share_estimate(lemmas, outcomes, level=level) for lemmas, outcomes in chosen))
            by_each_seed = (chosen[1][1].mean(0) - chosen[0][1].mean(0)).round(9)
            p_value = seed_test(by_each_seed) if len(set(by_each_seed)) > 1 else np.nan
            records.append((cell, name, f"{groups[1]} minus {groups[0]}", gap.value, gap.ends, p_value))
    return pd.DataFrame(records, columns=["features", "class", "contrast", "difference", "interval", "p_value"])
