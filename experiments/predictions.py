"""A system's predictions beside the gold rows, and how a model's are made."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from morpholens.core.classes import ClassScheme
from morpholens.core.rows import MAX_FORM_LENGTH
from morpholens.core.variants import has_variants, is_attested
from morpholens.dataset_scripts.corpus import Corpus
from morpholens.error_analysis.calibration import reliability
from morpholens.error_analysis.metrics import judge

if TYPE_CHECKING:
    from morpholens.core.models.inflector import Inflector


CALIBRATION_ROWS = 2000


@dataclass(frozen=True)
class Predictions:
    """`rows` has the whole system's `prediction`. `gold` is the whole data set, and `weight` its token counts' column.

    `training` is None where no training data is known.
    """

    name: str
    rows: pd.DataFrame
    scheme: ClassScheme
    language: str | None
    training: pd.DataFrame | None
    by_seed: dict[int, list[str]] = field(default_factory=dict)
    facts: dict[str, Any] = field(default_factory=dict)
    gold: pd.DataFrame | None = None
    weight: str | None = None

    @cached_property
    def judged(self) -> pd.DataFrame:
        judged = judge(self.rows, self.scheme)
        if self.gold is not None and has_variants(self.gold[self.gold["lemma"].isin(self.rows["lemma"].unique())]):
            judged["any_variant_correct"] = is_attested(self.rows, "prediction", self.gold)
        return judged.assign(token_count=judged[self.weight].astype(float)) if self.weight else judged

    def of_seed(self, seed: int) -> "Predictions":
        return replace(self, rows=self.rows.assign(prediction=self.by_seed[seed]), by_seed={seed: self.by_seed[seed]})

    def seed_outcomes(self) -> pd.DataFrame:
        """Whether each seed (a column) gets each row right."""
        return pd.DataFrame({seed: self.rows["form"] == forms for seed, forms in self.by_seed.items()})


def predict(
    inflector: "Inflector",
    corpus: Corpus,
    rows: pd.DataFrame,
    scheme: ClassScheme,
    *,
    beam: int = 5,
    vote: bool = False,
) -> Predictions:
    """Rows with tags unseen in training are predicted from their other tags, and counted."""
    from morpholens.core.models import answers as inflectors

    lemmas, cells = rows["lemma"].tolist(), rows["features"].tolist()
    if vote:
        by_seed = inflector.inflect_by_seed(lemmas, cells, beam=beam)
        forms = inflectors.vote(list(by_seed.values()))
    else:
        forms, by_seed = inflector.with_beam(beam).predict_together(rows)
    facts = {"data": corpus.name} | facts_of(inflector, rows)
    name, rows = inflector.description.architecture, rows.assign(prediction=forms).reset_index(drop=True)
    return Predictions(
        name, rows, scheme, corpus.language, training_rows(corpus), by_seed, facts, corpus.split("all"), corpus.weight
    )


def facts_of(inflector: "Inflector", rows: pd.DataFrame) -> dict[str, Any]:
    """What every analysis says of a model's answers to these rows."""
    unseen = inflector.count_unseen(rows["lemma"].tolist(), rows["features"].tolist())
    return unseen | {"holds_training_words": inflector.description.holds_training_words}


def reliability_of(inflector: "Inflector", predictions: Predictions, size: int = CALIBRATION_ROWS) -> pd.DataFrame:
    """How often its best forms are right, by the probability that it gives them, on a sample of the rows."""
    rows = predictions.rows[predictions.rows["prediction"].str.len().between(1, MAX_FORM_LENGTH)]
    rows = rows.sample(min(len(rows), size), random_state=0)
    scores = inflector.score(
        *(rows[name].tolist() for name in ("lemma", "features", "prediction")), ignore_unseen_tags=True
    )
    return reliability(np.exp(scores), (rows["form"] == rows["prediction"]).to_numpy())


def training_rows(corpus: Corpus) -> pd.DataFrame | None:
    return corpus.splits["train"] if len(corpus.splits["train"]) else None
