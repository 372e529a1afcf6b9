"""A sample of each class's training words, and the nonce words, at each kept epoch."""

import math
from dataclasses import dataclass, replace

import pandas as pd

from morpholens.cards.report import Block, Section
from morpholens.cards.views import Presentable
from morpholens.core.classes import REGULAR, ClassScheme
from morpholens.core.results import context
from morpholens.core.rows import ROW, sample_by
from morpholens.core.uncertainty import effective_size
from morpholens.core.variants import is_attested
from morpholens.probes.classes import class_shares, predict_classes, with_gold_class
from morpholens.probes.learning.findings import peak_of_overregularisation
from morpholens.probes.wug.words import NonceWords
from morpholens.systems.materials import Materials
from morpholens.systems.protocol import KeepsEpochs, MissingCapability

PER_CLASS, MAX_EPOCHS = 400, 25


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ClassesOverTraining(Presentable):
    """`rows` has whole-word accuracy by seed, epoch and gold class, for all its words and by final letter (Figure 2).

    `overgeneralisation` has the share of each gold class that gets each class (Figure 3), and `wug_by_epoch` that of
    the nonce words (Figure 12).
    """

    id, title = "classes-over-training", "Classes over training"
    system: str
    overgeneralisation: pd.DataFrame
    overregularisation: pd.DataFrame | None = None
    wug_by_epoch: pd.DataFrame | None = None
    scheme: ClassScheme = context()

    def blocks(self) -> list[Block]:
        from morpholens.probes.learning.section import blocks

        return blocks(self)

    def section(self) -> Section:
        return replace(super().section(), title=f"Classes as {self.system} learns")


def classes_over_training(system: KeepsEpochs, materials: Materials, words: NonceWords | None) -> ClassesOverTraining:
    corpus, scheme, epochs = materials.corpus, materials.scheme, _chosen_epochs(system)
    training = materials.rows("train")
    rows = training[ROW].assign(token_count=training[corpus.weight].astype(float)) if corpus.weight else training[ROW]
    rows = with_gold_class(rows, scheme, corpus.language)
    sample, real, nonce = sample_by(rows, ["gold_class"], PER_CLASS), [], []
    for epoch in epochs:
        earlier = system.at_epoch(epoch)
        real.append(predict_classes(earlier, sample, scheme).assign(epoch=epoch))
        if words:
            nonce.append(predict_classes(earlier, words.plain, scheme).assign(epoch=epoch))
    answered = pd.concat(real, ignore_index=True)
    regularised = overregularisation(answered, rows) if REGULAR in scheme.classes else None
    irregular = sample[sample["gold_class"] != REGULAR]
    worth = effective_size(_weights(irregular, rows, ["gold_class"]))
    return ClassesOverTraining(
        rows=_accuracy_by_class(answered),
        system=system.name,
        overgeneralisation=class_shares(answered, ["seed", "epoch", "gold_class"], scheme),
        overregularisation=regularised,
        wug_by_epoch=_wug_by_epoch(nonce, scheme) if words else None,
        findings=tuple(peak_of_overregularisation(system.name, regularised, len(irregular), worth)),
        scheme=scheme,
    )


def _chosen_epochs(system: KeepsEpochs) -> list[int]:
    """Evenly spread, and ending in the last."""
    epochs = system.kept_epochs()
    if len(epochs) < 2:
        raise MissingCapability(system.name, KeepsEpochs)
    return sorted(epochs[:: -math.ceil(len(epochs) / MAX_EPOCHS)])


def _accuracy_by_class(answered: pd.DataFrame) -> pd.DataFrame:
    answered = answered.assign(correct=answered["form"] == answered["prediction"])
    by_group = pd.concat([answered.assign(final="any"), answered]).groupby(["seed", "epoch", "gold_class", "final"])
    return by_group["correct"].agg(accuracy="mean", total="size").reset_index()


def _wug_by_epoch(answered: list[pd.DataFrame], scheme: ClassScheme) -> pd.DataFrame:
    return class_shares(pd.concat(answered, ignore_index=True), ["seed", "epoch", "features"], scheme)


def _weights(sample: pd.DataFrame, rows: pd.DataFrame, by: list[str]) -> pd.Series:
    """For how many of `rows` each word of its class's sample stands."""
    return sample["gold_class"].map(rows["gold_class"].value_counts()) / sample.groupby(by)["lemma"].transform("size")


def overregularisation(answered: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """The share of irregular words that get a regular form which `rows` do not attest, by seed and epoch.

    It is counted by type and, with a `token_count`, by token. Each class's sample stands for all its words.
    """
    irregular = answered[answered["gold_class"] != REGULAR]
    weights = {"types": _weights(irregular, rows, ["seed", "epoch", "gold_class"])}
    if "token_count" in irregular:
        weights["tokens"] = weights["types"] * irregular["token_count"]
    is_regularised = (irregular["class"] == REGULAR) & ~is_attested(irregular, "prediction", rows)
    keys = [irregular["seed"], irregular["epoch"]]
    shares = {
        counted: (is_regularised * weight).groupby(keys).sum() / weight.groupby(keys).sum()
        for counted, weight in weights.items()
    }
    return pd.concat(shares, names=["counted"]).rename("share").reset_index()
