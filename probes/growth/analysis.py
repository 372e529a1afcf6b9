"""Accuracy and the direction of errors at each size of vocabulary."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from morpholens.cards.report import Block, Table
from morpholens.cards.text import percent
from morpholens.cards.views import Presentable
from morpholens.core.uncertainty import share_estimate
from morpholens.core.variants import is_attested
from morpholens.error_analysis.errors.directions import OVER_IRREGULARISED, OVER_REGULARISED, Regularity
from morpholens.probes.growth.findings import Series, u_shape
from morpholens.systems.materials import GoldRows

ACCURACY, FIRST_IRREGULARS = "accuracy", "accuracy on first irregulars"
MEASURES = (ACCURACY, OVER_REGULARISED, OVER_IRREGULARISED, FIRST_IRREGULARS)


class Answered(NamedTuple):
    """One learner's forms for the test rows, and for the training rows of its sample's smallest vocabulary."""

    test: list[str]
    first_words: pd.DataFrame


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Growth(Presentable):
    """`rows` has each measure by system and size, as the mean of the samples; `by_sample` has each sample's."""

    id, title = "curve", "Growing vocabularies"
    data: str | None
    order: str
    by_sample: pd.DataFrame

    def blocks(self) -> list[Block]:
        from morpholens.probes.growth.section import blocks

        return blocks(self)

    def summary(self) -> list[str | Table]:
        wide = self.rows.pivot_table("share", ["system", "size"], "measure", sort=False).map(
            percent, na_action="ignore"
        )
        return [Table(wide.reset_index(), f"Lemmas come {self.order}.")]


def growth(answers: Mapping[str, Mapping[int, list[Answered]]], gold: GoldRows, order: str) -> Growth:
    """`answers` are by system and size, with one for each sample."""
    regularity, records, by_sample, findings = Regularity(gold), [], [], []
    for system, by_size in answers.items():
        series = _on_test_words(by_size, gold, regularity) | _on_first_words(by_size, regularity)
        for measure, (lemmas, outcomes, among) in series.items():
            for size, of_size in outcomes.items() if among.any() else ():
                share, place = (
                    share_estimate(lemmas, of_size, among),
                    {"system": system, "measure": measure, "size": size},
                )
                records.append(
                    place | {"words": round(among.sum(0).mean()), "share": share.value, "interval": share.ends}
                )
                shares = pd.Series((of_size & among).sum(0)) / among.sum(0)
                by_sample += [place | {"sample": number + 1, "share": value} for number, value in shares.items()]
        findings.append(u_shape(system, {name: series[name] for name in (ACCURACY, FIRST_IRREGULARS)}))
    return Growth(
        rows=pd.DataFrame(records),
        data=gold.data,
        order=order,
        by_sample=pd.DataFrame(by_sample),
        findings=tuple(findings),
    )


def _on_test_words(by_size: Mapping[int, list[Answered]], gold: GoldRows, regularity: Regularity) -> dict[str, Series]:
    """Over-regularisation is a share of the irregular words, and over-irregularisation of the regular ones."""
    rows, outcomes = gold.rows, {name: dict[int, np.ndarray]() for name in MEASURES[:3]}
    for size, samples in by_size.items():
        answered = pd.concat([rows.assign(prediction=sample.test) for sample in samples], ignore_index=True)
        errors = answered[~is_attested(answered, "prediction", gold.everything)]
        directions = pd.Series(regularity.directions(errors), errors.index, object)
        found = {ACCURACY: (answered["form"] == answered["prediction"]).to_numpy()}
        for name in (OVER_REGULARISED, OVER_IRREGULARISED):
            found[name] = answered.index.isin([row for row, labels in directions.items() if name in labels])
        for name, values in found.items():
            outcomes[name][size] = values.reshape(len(samples), -1).T
    is_regular = np.tile(regularity.is_regular(rows), (len(samples), 1)).T
    among = {ACCURACY: np.ones_like(is_regular), OVER_REGULARISED: ~is_regular, OVER_IRREGULARISED: is_regular}
    return {name: Series(rows["lemma"], outcomes[name], among[name]) for name in outcomes}


def _on_first_words(by_size: Mapping[int, list[Answered]], regularity: Regularity) -> dict[str, Series]:
    """The irregular words of the smallest vocabulary are in every larger one. Children's U is on such words."""
    first = [sample.first_words for sample in next(iter(by_size.values()))]
    rows = pd.concat(first)
    of_sample = np.repeat(range(len(first)), list(map(len, first)))[:, None] == np.arange(len(first))
    outcomes = {}
    for size, samples in by_size.items():
        answered = pd.concat(sample.first_words for sample in samples)
        outcomes[size] = of_sample & is_attested(answered, "prediction", rows)[:, None]
    return {FIRST_IRREGULARS: Series(rows["lemma"], outcomes, of_sample & ~regularity.is_regular(rows)[:, None])}
