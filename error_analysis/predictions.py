"""A system's answers beside the gold rows."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from morpholens.core.models import answers
from morpholens.core.models.answers import Answers
from morpholens.core.models.description import Description
from morpholens.core.rows import with_predictions
from morpholens.core.variants import has_variants, is_attested
from morpholens.dataset_scripts.corpus import Data
from morpholens.error_analysis.metrics import judge
from morpholens.systems.materials import GoldRows
from morpholens.systems.notes import Notes
from morpholens.systems.opening import SystemLike, open_with_gold
from morpholens.systems.options import AnalysisOptions
from morpholens.systems.protocol import Described, Ensembles, System


@dataclass(frozen=True, eq=False)
class Predictions:
    """`answers.by_seed` is empty for a table that names no seeds. `replies` has each seed's raw text, if any."""

    name: str
    gold: GoldRows
    answers: Answers
    notes: Notes
    replies: dict[int, list[str]] | None = None

    @property
    def seeds(self) -> list[int]:
        return list(self.answers.by_seed)

    @cached_property
    def rows(self) -> pd.DataFrame:
        """The gold rows with the whole system's `prediction`, and the `reply` of the first seed that gave it."""
        rows, by_seed = self.gold.rows.assign(prediction=self.answers.forms), self.answers.by_seed
        if not self.replies:
            return rows
        return rows.assign(
            reply=answers.of_winners(self.answers.forms, by_seed.values(), map(self.replies.get, by_seed))
        )

    @cached_property
    def judged(self) -> pd.DataFrame:
        """`rows` with each metric's verdict."""
        judged, everything = judge(self.rows, self.gold.scheme), self.gold.everything
        if has_variants(everything[everything["lemma"].isin(self.rows["lemma"].unique())]):
            judged["any_variant_correct"] = is_attested(self.rows, "prediction", everything)
        return judged.assign(token_count=judged[self.gold.weight].astype(float)) if self.gold.weight else judged

    @cached_property
    def is_right(self) -> np.ndarray:
        return (self.rows["form"] == self.rows["prediction"]).to_numpy()

    @cached_property
    def is_right_by_seed(self) -> np.ndarray:
        """[row, seed]"""
        by_seed = self.answers.by_seed.values() or [self.answers.forms]
        return np.column_stack([self.rows["form"] == forms for forms in by_seed])

    @property
    def seed_accuracies(self) -> list[float]:
        return self.is_right_by_seed.mean(0).tolist() if self.seeds else []

    def of_seed(self, seed: int) -> Predictions:
        forms = self.answers.by_seed[seed]
        return replace(self, answers=Answers(forms, {seed: forms}))

    def stacked(self) -> pd.DataFrame:
        """Every seed's rows, one below the other."""
        if len(self.seeds) < 2:
            return self.rows
        rows = with_predictions(self.gold.rows, self.answers.by_seed)
        return rows.assign(reply=[text for seed in self.seeds for text in self.replies[seed]]) if self.replies else rows


def predict(system: System, gold: GoldRows, *, vote: bool = False) -> Predictions:
    """Several seeds answer as their ensemble; they `vote` on whole forms if asked to, or if they have no other way."""
    replies = None
    if isinstance(system, Ensembles) and not (vote and len(system.seeds) > 1):
        found = system.predict_together(gold.rows)
    else:
        answered = system.predict(gold.rows)
        by_seed = _by_seed(answered, "prediction")
        found = Answers(answers.vote(by_seed.values()), by_seed)
        if "reply" in answered:
            replies = _by_seed(answered, "reply")
    if isinstance(system, Described) and (system.description.data or {}).get("checksum") != gold.checksum:
        found = _with_gold_marks(found, gold.rows["form"].tolist(), system.description)
    return Predictions(system.name, gold, found, Notes.of(system, gold.rows, gold), replies)


def _by_seed(answered: pd.DataFrame, column: str) -> dict[int, list[str]]:
    return {int(seed): texts.tolist() for seed, texts in answered.groupby("seed", sort=False)[column]}


def _with_gold_marks(found: Answers, gold_forms: list[str], model: Description) -> Answers:
    """In other data than its own, a model that never saw stress marks or vowel points is right without them."""
    unmarked = list(map(model.without_unseen_marks, gold_forms))
    if unmarked == gold_forms:
        return found

    def marked(forms: list[str]) -> list[str]:
        return [gold if form == plain else form for form, plain, gold in zip(forms, unmarked, gold_forms, strict=True)]

    return Answers(marked(found.forms), {seed: marked(forms) for seed, forms in found.by_seed.items()})


def predict_held_out(system: SystemLike, data: Data | None, options: AnalysisOptions) -> Predictions:
    """The answers of whatever a user passes as a system, to the rows that the options choose."""
    opened, gold = open_with_gold(system, data, options)
    return predict(opened, gold.held_out(), vote=options.vote)
