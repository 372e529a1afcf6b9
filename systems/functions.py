"""Any function from lemmas and features to forms is a system."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import pandas as pd

from morpholens.core.errors import InputError
from morpholens.core.models.queries import Features, checked_words, features_of_each
from morpholens.core.rows import MAX_LEMMA_LENGTH, questions, with_predictions
from morpholens.core.text import clean

InflectingFunction = Callable[[list[str], list[str]], Iterable[str | None]]


@dataclass(frozen=True)
class FunctionSystem:
    """The function gets a list of lemmas and one of features. Where it gives None, the answer is empty, and wrong."""

    function: InflectingFunction

    @property
    def name(self) -> str:
        return getattr(self.function, "__name__", type(self.function).__name__).replace("<lambda>", "function")

    @property
    def seeds(self) -> list[int]:
        return [1]

    def inflect(self, lemmas: Iterable[str], features: Features = None) -> list[str]:
        words = checked_words(lemmas, "lemma", MAX_LEMMA_LENGTH)
        returned = self.function(list(words), features_of_each(features, len(words)))
        if isinstance(returned, str | dict | set | pd.DataFrame) or not isinstance(returned, Iterable):
            raise InputError(f"{self.name} returned a {type(returned).__name__}; it must return a list of forms")
        forms = list(returned)
        if len(forms) != len(words):
            raise InputError(f"{self.name} returned {len(forms):,} forms for {len(words):,} lemmas")
        for lemma, form in zip(words, forms, strict=True):
            if not isinstance(form, str | None):
                raise InputError(f"{self.name} returned a {type(form).__name__} for {lemma}; a form must be text")
        return [form or "" for form in forms]

    def predict(self, rows: pd.DataFrame) -> pd.DataFrame:
        return with_predictions(rows, {1: list(map(clean, self.inflect(*questions(rows))))})
