"""A trained model as users hold it: one seed or an ensemble, network or rule learner."""

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Sequence
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import Protocol, Self

import numpy as np
import pandas as pd

from morpholens.core.errors import InputError
from morpholens.core.models.answers import (
    DEFAULT_BEAM,
    MAX_BEAM,
    Answers,
    Candidate,
    best_first,
    certain_winner,
    shortlist,
)
from morpholens.core.models.description import Description
from morpholens.core.models.queries import Features, Query, checked_words, make_queries, read_tags
from morpholens.core.rows import MAX_FORM_LENGTH, questions, with_predictions
from morpholens.core.spelling import restore_case


class Source(Protocol):
    """Where a loaded model lies, and what else its run kept."""

    @property
    def name(self) -> str | Path: ...
    @property
    def folders(self) -> list[Path]: ...
    def history(self) -> pd.DataFrame: ...
    def split(self) -> pd.DataFrame | None: ...
    def kept_epochs(self) -> list[int]: ...
    def at_epoch(self, epoch: int) -> "Inflector": ...


class Inflector(ABC):
    """Inflects batches of words, with one result per input, in order.

    With several `seeds` it is their ensemble, which ranks the seeds' candidates by mean probability.
    """

    description: Description
    seeds: list[int]
    source: Source | None = None
    beam = DEFAULT_BEAM  # For the methods that analyses call.
    repairs = True

    @abstractmethod
    def candidates(self, queries: Sequence[Query], n: int, beam: int) -> list[list[list[Candidate]]]:
        """For each seed and query, up to `n` distinct forms, best first, packed."""

    @abstractmethod
    def scores(self, queries: Sequence[Query], forms: Sequence[str]) -> np.ndarray:
        """Each seed's log probability [seed, query] of packed forms."""

    def stored_rows(self) -> pd.DataFrame | None:
        """The lemma and features of every training row, if the model's files hold them all."""
        return None

    @property
    def name(self) -> str:
        return Path(self.source.name).name if self.source else self.description.architecture

    def __repr__(self) -> str:
        seeds = f"seed {self.seeds[0]}" if len(self.seeds) == 1 else f"an ensemble of {len(self.seeds)} seeds"
        data, tags = (self.description.data or {}).get("name", "unnamed data"), self.description.tags
        listed = ", ".join(tags[:12]) + (f" and {len(tags) - 12} more" if len(tags) > 12 else "")
        return f"<{self.name}: {self.description.architecture}, {seeds}, trained on {data}; tags: {listed or 'none'}>"

    def inflect(
        self,
        lemmas: Iterable[str],
        features: Features = None,
        *,
        beam: int = DEFAULT_BEAM,
        ignore_unseen_tags: bool = False,
    ) -> list[str]:
        """The best form of each lemma.

        Args:
            lemmas: The words to inflect.
            features: The features of each, or one string for all.
            beam: The beam's width; 1 is greedy.
            ignore_unseen_tags: Pass over tags that the model does not know.
        """
        return self._answers(make_queries(self.description, lemmas, features, ignore_unseen_tags), beam).forms

    def n_best(
        self,
        lemmas: Iterable[str],
        features: Features = None,
        n: int | None = None,
        *,
        beam: int = DEFAULT_BEAM,
        ignore_unseen_tags: bool = False,
    ) -> list[list[Candidate]]:
        """Distinct forms of each lemma, best first, with their `score`.

        Args:
            lemmas: The words to inflect.
            features: The features of each, or one string for all.
            n: At most this many forms; by default, the beam's width.
            beam: The beam's width.
            ignore_unseen_tags: Pass over tags that the model does not know.
        """
        n = beam if n is None else n
        _check_widths(n, beam)
        queries = make_queries(self.description, lemmas, features, ignore_unseen_tags)
        beams = self._ranked(queries, beam) if len(self.seeds) > 1 else self.candidates(queries, n, beam)[0]
        return [self._as_written(query, ranked)[:n] for query, ranked in zip(queries, beams, strict=True)]

    def score(
        self,
        lemmas: Iterable[str],
        features: Features,
        forms: Iterable[str],
        *,
        ignore_unseen_tags: bool = False,
    ) -> list[float]:
        """The natural logarithm of each form's probability.

        Args:
            lemmas: The words that the forms belong to.
            features: The features of each, or one string for all.
            forms: A form for each lemma.
            ignore_unseen_tags: Pass over tags that the model does not know.
        """
        queries = make_queries(self.description, lemmas, features, ignore_unseen_tags)
        return self._mean_scores(queries, self._packed_forms(queries, forms))

    def inflect_by_seed(
        self, lemmas: Iterable[str], features: Features, *, beam: int = DEFAULT_BEAM
    ) -> dict[int, list[str]]:
        """Each seed's best forms. Unseen tags are passed over.

        Args:
            lemmas: The words to inflect.
            features: The features of each, or one string for all.
            beam: The beam's width; 1 is greedy.
        """
        _check_widths(1, beam)
        queries = make_queries(self.description, lemmas, features, ignore_unseen_tags=True)
        return self._forms_by_seed(queries, self.candidates(queries, 1, beam))

    def raw(self) -> Self:
        """This inflector without the repair of unseen letters, as the papers' models ran."""
        unrepaired = copy(self)
        unrepaired.repairs = False
        return unrepaired

    # What analyses ask, on rows: see systems/protocol.py. Unseen tags are passed over.

    def with_beam(self, beam: int) -> Self:
        _check_widths(1, beam)
        changed = copy(self)
        changed.beam = beam
        return changed

    def predict(self, rows: pd.DataFrame) -> pd.DataFrame:
        return with_predictions(rows, self.inflect_by_seed(*questions(rows), beam=self.beam))

    def predict_together(self, rows: pd.DataFrame) -> Answers:
        return self._answers(self.queries(rows), self.beam)

    def n_best_by_seed(self, rows: pd.DataFrame, n: int) -> list[list[list[Candidate]]]:
        queries = self.queries(rows)
        return [list(map(self._as_written, queries, beams)) for beams in self.candidates(queries, n, n)]

    def score_by_seed(self, rows: pd.DataFrame, column: str) -> np.ndarray:
        queries = self.queries(rows)
        return self.scores(queries, self._packed_forms(queries, rows[column].tolist()))

    def kept_epochs(self) -> list[int]:
        return self.source.kept_epochs() if self.source else []

    def at_epoch(self, epoch: int) -> "Inflector":
        if self.source is None:
            raise InputError("kept epochs need a model that was loaded from a folder or the Hub")
        earlier = self.source.at_epoch(epoch)
        earlier.beam, earlier.repairs = self.beam, self.repairs
        return earlier

    def history(self) -> pd.DataFrame:
        return self.source.history() if self.source else pd.DataFrame()

    def count_unseen(self, lemmas: Iterable[str], features: Iterable[str]) -> dict[str, int]:
        """How many rows have a tag, and how many a letter, that training did not show."""
        description, cells = self.description, Counter(features)
        return {
            "rows_with_unseen_tags": sum(n for cell, n in cells.items() if read_tags(description, cell)[1]),
            "rows_with_unseen_letters": sum(not self.symbols.issuperset(description.pack(word)) for word in lemmas),
        }

    def queries(self, rows: pd.DataFrame) -> list[Query]:
        return make_queries(self.description, *questions(rows), ignore_unseen_tags=True)

    @cached_property
    def symbols(self) -> frozenset[str]:
        return frozenset(self.description.vocabulary.letters)

    def _answers(self, queries: Sequence[Query], beam: int) -> Answers:
        """The ensemble's best forms and each seed's, from one search."""
        _check_widths(1, beam)
        best = self.candidates(queries, 1, beam)
        by_seed = self._forms_by_seed(queries, best)
        if len(self.seeds) == 1:
            return Answers(by_seed[self.seeds[0]], by_seed)
        winners = [certain_winner([ranked[0] for ranked in beams]) for beams in zip(*best, strict=True)]
        open_rows = [row for row, winner in enumerate(winners) if not winner]
        for row, ranked in zip(open_rows, self._ranked([queries[row] for row in open_rows], beam), strict=True):
            winners[row] = ranked
        return Answers(self._best_forms(queries, winners), by_seed)

    def _packed_forms(self, queries: Sequence[Query], forms: Iterable[str]) -> list[str]:
        words = checked_words(forms, "form", MAX_FORM_LENGTH)
        if len(words) != len(queries):
            raise InputError(f"{len(queries)} lemmas but {len(words)} forms")
        return list(map(self.description.pack, words))

    def _mean_scores(self, queries: Sequence[Query], forms: Sequence[str]) -> list[float]:
        return (np.logaddexp.reduce(self.scores(queries, forms), 0) - math.log(len(self.seeds))).tolist()

    def _ranked(self, queries: Sequence[Query], beam: int) -> list[list[Candidate]]:
        """What the seeds' beams propose, by mean probability. Every seed scores the forms that they most favour."""
        proposals = [shortlist(beams, 2 * beam) for beams in zip(*self.candidates(queries, beam, beam), strict=True)]
        repeated = [query for query, forms in zip(queries, proposals, strict=True) for _ in forms]
        scores = iter(self._mean_scores(repeated, [form for forms in proposals for form in forms]))
        return [best_first(Candidate(form, next(scores)) for form in forms) for forms in proposals]

    def _forms_by_seed(self, queries: Sequence[Query], found: list[list[list[Candidate]]]) -> dict[int, list[str]]:
        return {seed: self._best_forms(queries, beams) for seed, beams in zip(self.seeds, found, strict=True)}

    def _best_forms(self, queries: Sequence[Query], beams: Sequence[list[Candidate]]) -> list[str]:
        return [self._as_written(query, ranked[:1])[0].form for query, ranked in zip(queries, beams, strict=True)]

    def _as_written(self, query: Query, ranked: list[Candidate]) -> list[Candidate]:
        if not (packing := self.description.packing).is_plain:
            ranked = best_first(Candidate(packing.unpack(form), score) for form, score in ranked)
        if query.written == query.lemma or not self.description.lowercase:
            return ranked
        return best_first(Candidate(restore_case(query.written, form), score) for form, score in ranked)


def _check_widths(n: int, beam: int) -> None:
    if not 1 <= beam <= MAX_BEAM:
        raise InputError(f"--beam {beam} is outside 1 to {MAX_BEAM}")
    if not 1 <= n <= beam:
        raise InputError(f"--n-best {n} must be between 1 and the beam's width, {beam}; raise --beam")
