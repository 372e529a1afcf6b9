"""Both tests, on held-out validation words."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from morpholens.cards.report import Block, Table
from morpholens.cards.text import wide_shares
from morpholens.cards.views import Presentable
from morpholens.core.classes import ClassScheme
from morpholens.core.models.description import Description
from morpholens.core.results import context
from morpholens.core.rows import sample_rows
from morpholens.dataset_scripts.builtin import length_test_words
from morpholens.probes.classes import with_gold_class
from morpholens.probes.enforced.features import enforce_feature, enforced_shares
from morpholens.probes.enforced.findings import length_shortcut
from morpholens.probes.enforced.length import enforce_length, length_effects, length_sample
from morpholens.probes.wug.words import description_of, has_listed_words
from morpholens.systems.materials import Materials
from morpholens.systems.notes import Notes
from morpholens.systems.protocol import Inflects

MAX_SWAPPED = 10_000


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Enforced(Presentable):
    """`rows` are the words that the tests drew from."""

    id, title = "enforced", "Enforced features and length"
    notes: Notes
    enforced_features: pd.DataFrame | None = None
    enforced_length: pd.DataFrame | None = None
    scheme: ClassScheme = context()

    def blocks(self) -> list[Block]:
        from morpholens.probes.enforced.section import blocks

        return blocks(self)

    def summary(self) -> list[str | Table]:
        tables: list[str | Table] = []
        if self.enforced_features is not None:
            shares = wide_shares(self.enforced_features, ["enforced", "when"])
            tables.append(Table(shares, "Real words with a feature enforced:"))
        if self.enforced_length is not None:
            tables.append(Table(self.enforced_length, "Real words lengthened: how often they keep their class."))
        return tables


def default_changes(model: Description) -> tuple[Sequence[str], Sequence[str]]:
    """The tags to swap and the material to add, if the language's file lists some that suit the model."""
    listed = model.language.wug if has_listed_words(model) else {}
    return listed.get("swap", ()), listed.get("lengthen", ())


def enforce(
    system: Inflects, materials: Materials, swap: Sequence[str], lengthen: Sequence[str], max_swapped: int = MAX_SWAPPED
) -> Enforced:
    gold, scheme = materials.held_out("validation"), materials.scheme
    shares = effects = None
    if swap:
        sample = sample_rows(gold.rows, max_swapped)
        shares = enforced_shares(
            enforce_feature(system, sample, scheme, swap, description_of(system, materials)), scheme
        )
    words = _words_to_lengthen(gold.rows, materials) if lengthen else gold.rows[:0]
    if len(words):
        effects = length_effects(enforce_length(system, words, scheme, lengthen))
    return Enforced(
        rows=gold.rows,
        notes=Notes.of(system, gold=gold),
        enforced_features=shares,
        enforced_length=effects,
        findings=() if effects is None else (length_shortcut(system, words, effects),),
        scheme=scheme,
    )


def _words_to_lengthen(rows: pd.DataFrame, materials: Materials) -> pd.DataFrame:
    """Where the data comes with words of one class for this test, they stand for that class."""
    scheme, corpus = materials.scheme, materials.corpus
    sample, listed = length_sample(rows, scheme, corpus.language), length_test_words(corpus.name)
    if listed is None or (listed := listed.merge(rows)).empty:
        return sample
    listed = with_gold_class(listed, scheme, corpus.language)
    their_class = listed["gold_class"].mode().iloc[0]
    return pd.concat([sample[sample["gold_class"] != their_class], listed[listed["gold_class"] == their_class]])
