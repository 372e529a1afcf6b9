"""A pretrained language model as a system: it is prompted for each word."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np
import pandas as pd

from morpholens.core.errors import InputError
from morpholens.core.features import standard_cell, tags_of_cells
from morpholens.core.language import Language
from morpholens.core.models import DEFAULT_BEAM
from morpholens.core.models.answers import (
    Candidate,
    best_first,
    check_widths,
    mean_probability,
    of_winners,
    shortlist,
    vote,
)
from morpholens.core.models.prompt import Prompt
from morpholens.core.models.queries import Features, checked_words, features_of_each
from morpholens.core.models.sites import BySite
from morpholens.core.rows import MAX_FORM_LENGTH, MAX_LEMMA_LENGTH, with_predictions
from morpholens.modeling.pretrained import decoding
from morpholens.modeling.pretrained.network import PretrainedNetwork
from morpholens.systems.prompts import Examples, Prompter, Template

logger = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class LanguageModel:
    """Each of its `seeds` is a draw of `shots` examples from the `training` rows. Several vote on whole forms.

    Its methods take what an inflector's take, and also a table in place of the lemmas, for a prompt with its columns.
    """

    name: str
    network: PretrainedNetwork
    template: Template
    language: Language
    seeds: list[int]
    shots: int = 0
    training: pd.DataFrame | None = None
    files: str | None = None  # Tells its weights from others, if they came from files.
    is_pretrained = True

    def __repr__(self) -> str:
        return f"<{self.name}: a language model, with {self.shots} examples and the prompt {self.template.text!r}>"

    @property
    def identity(self) -> str | None:
        return self.files and repr((self.files, self.template, self.shots, self.seeds))

    def inflect(self, lemmas: Iterable[str] | pd.DataFrame, features: Features = None) -> list[str]:
        """The form in each word's greedy reply; empty where that holds none."""
        return self.answers(lemmas, features)["prediction"].tolist()

    def answers(self, lemmas: Iterable[str] | pd.DataFrame, features: Features = None) -> pd.DataFrame:
        """The words with their `prediction`, and the raw `reply` of the first draw that gave it."""
        rows = self._rows(lemmas, features)
        answered = self.predict(rows)
        forms, replies = (answered[name].to_numpy().reshape(len(self.seeds), -1) for name in ("prediction", "reply"))
        winners = vote(forms)
        return rows.assign(prediction=winners, reply=of_winners(winners, forms, replies))

    def n_best(
        self,
        lemmas: Iterable[str] | pd.DataFrame,
        features: Features = None,
        n: int | None = None,
        *,
        beam: int = DEFAULT_BEAM,
    ) -> list[list[Candidate]]:
        """Distinct forms of each word, best first, with their `score`."""
        n, rows = beam if n is None else n, self._rows(lemmas, features)
        check_widths(n, beam)
        by_seed = self.n_best_by_seed(rows, beam)
        if len(by_seed) == 1:
            return [ranked[:n] for ranked in by_seed[0]]
        proposals = [shortlist(beams, beam) for beams in zip(*by_seed, strict=True)]
        asked = rows.assign(form=proposals).explode("form")
        scores = iter(mean_probability(self.score_by_seed(asked, "form")))
        return [best_first(Candidate(form, next(scores)) for form in forms)[:n] for forms in proposals]

    def score(self, lemmas: Iterable[str] | pd.DataFrame, features: Features, forms: Iterable[str]) -> list[float]:
        """The natural logarithm of the probability of each form, and of the word's ending there."""
        rows, words = self._rows(lemmas, features), checked_words(forms, "form", MAX_FORM_LENGTH)
        if len(words) != len(rows):
            raise InputError(f"{len(rows)} lemmas but {len(words)} forms")
        return mean_probability(self.score_by_seed(rows.assign(form=words), "form"))

    def prompts(self, lemmas: Iterable[str] | pd.DataFrame, features: Features = None) -> list[str]:
        """The text that the model is given for each word, in the first draw."""
        return [prompt.text for prompt in self._prompts(self._rows(lemmas, features), self.seeds[0])]

    # What analyses ask: see protocol.py.

    def predict(self, rows: pd.DataFrame) -> pd.DataFrame:
        self._check_readable(rows["lemma"].unique().tolist())
        replies = {seed: decoding.replies(self.network, self._prompts(rows, seed)) for seed in self.seeds}
        answered = with_predictions(rows, {seed: [reply.form for reply in found] for seed, found in replies.items()})
        return answered.assign(reply=[reply.text for found in replies.values() for reply in found])

    def score_by_seed(self, rows: pd.DataFrame, column: str) -> np.ndarray:
        forms = rows[column].tolist()
        return np.stack([decoding.scores(self.network, self._prompts(rows, seed), forms) for seed in self.seeds])

    def n_best_by_seed(self, rows: pd.DataFrame, n: int) -> list[list[list[Candidate]]]:
        return [decoding.n_best(self.network, self._prompts(rows, seed), n, n) for seed in self.seeds]

    def member(self, index: int) -> Self:
        return replace(self, seeds=[self.seeds[index]])

    def untrained(self) -> Self:
        return replace(self.member(0), network=self.network.untrained())

    def read_sites(self, rows: pd.DataFrame) -> BySite:
        return decoding.read_sites(self.network, self._prompts(rows, self.seeds[0]))

    def inflect_with(self, rows: pd.DataFrame, replacements: BySite) -> list[str]:
        return [
            reply.form for reply in decoding.replies(self.network, self._prompts(rows, self.seeds[0]), replacements)
        ]

    def named(self, name: str) -> Self:
        return replace(self, name=name)

    def _rows(self, lemmas: Iterable[str] | pd.DataFrame, features: Features) -> pd.DataFrame:
        rows = lemmas if isinstance(lemmas, pd.DataFrame) else None
        words = checked_words(lemmas if rows is None else rows["lemma"], "lemma", MAX_LEMMA_LENGTH)
        cells = features_of_each(
            rows.get("features") if rows is not None and features is None else features, len(words)
        )
        cells = [standard_cell(cell, self.language, self._tags) for cell in cells]
        return pd.DataFrame(rows, index=None if rows is not None else range(len(words))).assign(
            lemma=words, features=cells
        )

    def _prompts(self, rows: pd.DataFrame, draw: int) -> list[Prompt]:
        self.template.check_columns(rows)
        asked = rows[list(self.template.fields.union(["features"]).intersection(rows))]
        for text in set(asked.astype(str).to_numpy().flat):
            self.network.check_text(text)
        return [self._prompter.prompt(word, self._draws.get(draw)) for word in asked.to_dict("records")]

    def _check_readable(self, lemmas: list[str]) -> None:
        tokens = self.network.tokens_of(lemmas)
        unread = [lemma for lemma, ids in zip(lemmas, tokens, strict=True) if not self.network.is_known(ids)]
        if len(unread) > len(lemmas) / 2:
            raise InputError(
                f"the tokenizer of {self.name} cannot read the letters of most lemmas, such as {unread[0]}"
            )
        if unread:
            logger.warning("%s cannot read some letters of %d lemmas, such as %s.", self.name, len(unread), unread[0])

    @cached_property
    def _tags(self) -> set[str]:
        return set() if self.training is None else tags_of_cells(self.training["features"])

    @cached_property
    def _draws(self) -> dict[int, Examples]:
        return {seed: Examples(self.training, self.shots, seed) for seed in self.seeds if self.shots}

    @cached_property
    def _prompter(self) -> Prompter:
        chat = partial(self.network.tokenizer.apply_chat_template, tokenize=False, add_generation_prompt=True)
        return Prompter(self.template, self.language, chat if self.network.is_chat else None)
