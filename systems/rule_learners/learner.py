"""What rule learners share: edit rules that carry over to other words, and probabilities from their counts."""

import math
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from morpholens.core.edits import AnchoredRule, edit_rule, rule_text
from morpholens.core.files import write_json
from morpholens.core.models.answers import Candidate
from morpholens.core.models.description import Description
from morpholens.core.models.inflector import Inflector
from morpholens.core.models.queries import Features, Query, make_queries
from morpholens.core.models.run_folder import RULES

UNFORESEEN = 1e-3  # The probability that is kept for forms which no rule gives.
Example = tuple[str, str, str]  # Lemma, the tags as one string, form.


def as_rule(stored: Sequence[Sequence[Any]]) -> AnchoredRule:
    return tuple((distance, deleted, inserted) for distance, deleted, inserted in stored)


def cell_of(query: Query) -> str:
    return ";".join(query.tags)


def by_cell(examples: list[Example]) -> dict[str, list[tuple[str, str]]]:
    """Each cell's distinct pairs of a lemma and its form."""
    cells = defaultdict(list)
    for lemma, cell, form in dict.fromkeys(examples):
        cells[cell].append((lemma, form))
    return dict(cells)


class RuleLearner(Inflector):
    """`content` is what it learnt, as JSON. `options` are the defaults of its config."""

    options: ClassVar[dict[str, Any]] = {}

    def __init__(self, description: Description, content: dict[str, Any]) -> None:
        self.description = description
        self.content = content
        self.seeds = [1]
        self.nearest_cell = cache(self._nearest_cell)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy makes its caches anew: they cannot be pickled."""
        state = {name: value for name, value in vars(self).items() if not callable(value) and name != "_speller"}
        return type(self), (self.description, self.content), state

    @classmethod
    def check_options(cls, **options: Any) -> None:
        """Refuse a wrong value."""

    @classmethod
    def fit(cls, description: Description, rows: pd.DataFrame, **options: Any) -> Self:
        queries = make_queries(description, rows["lemma"].tolist(), rows["features"].tolist())
        examples = [
            (query.lemma, cell_of(query), description.pack(form))
            for query, form in zip(queries, rows["form"].tolist(), strict=True)
        ]
        description = replace(description, holds_training_words=True)  # A suppletive rule is a word, too.
        return cls(description, cls.learn(examples, description, **cls.options | options))

    @classmethod
    @abstractmethod
    def learn(cls, examples: list[Example], description: Description, **options: Any) -> dict[str, Any]:
        """The content."""

    @abstractmethod
    def weights(self, lemma: str, cell: str) -> dict[str, float]:
        """The forms that its rules give, in proportion to their probability. A tie goes to the first."""

    def reason(self, lemma: str, cell: str, form: str) -> str:
        """Why it gives this form, all packed. By default, the edit rule that it applies."""
        return self.description.packing.spell(rule_text(edit_rule(lemma, form))) or "no change"

    def reasons(self, lemmas: Iterable[str], features: Features = None) -> list[str]:
        """For each lemma, why it gets its best form.

        Args:
            lemmas: The words to inflect.
            features: The features of each, or one string for all.
        """
        queries = self._queries(lemmas, features, ignore_unseen_tags=True)
        return [self.reason(query.lemma, cell_of(query), self._likeliest(query, 1)[0].form) for query in queries]

    def words_in(self, cell: str) -> int:
        return self.content["cells"][cell]["words"]

    def _nearest_cell(self, cell: str) -> str:
        """Of those that a learner keeps under `cells`."""
        tags = set(cell.split(";"))
        return min(self.content["cells"], key=lambda other: (len(tags ^ set(other.split(";"))), -self.words_in(other)))

    def save(self, folder: Path) -> None:
        write_json(folder / RULES, self.content, indent=None)
        write_json(folder / "config.json", self.description.to_config())

    def probabilities(self, query: Query) -> dict[str, float]:
        weights = self.weights(query.lemma, cell_of(query)) or {query.lemma: 1.0}
        scale = (1 - UNFORESEEN) / sum(weights.values())
        return {form: max(weight * scale, 1e-300) for form, weight in weights.items()}

    def candidates(self, queries: Sequence[Query], n: int, beam: int) -> list[list[list[Candidate]]]:
        return [[self._likeliest(query, n) for query in queries]]

    def scores(self, queries: Sequence[Query], forms: Sequence[str]) -> np.ndarray:
        return np.array([[self._score(query, form) for query, form in zip(queries, forms, strict=True)]])

    def _likeliest(self, query: Query, n: int) -> list[Candidate]:
        ranked = sorted(self.probabilities(query).items(), key=lambda item: -item[1])
        return [Candidate(form, math.log(probability)) for form, probability in ranked[:n]]

    def _score(self, query: Query, form: str) -> float:
        if probability := self.probabilities(query).get(form):
            return math.log(probability)
        per_letter = math.log(len(self.symbols) + 2)  # An unforeseen form is spelt at random.
        return math.log(UNFORESEEN) - per_letter * (len(form) + 1)
