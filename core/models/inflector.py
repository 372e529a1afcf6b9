"""A trained model as users hold it: one seed or an ensemble, network or rule learner."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import Protocol, Self

import numpy as np
import pandas as pd

from morpholens.core.errors import InputError
from morpholens.core.models import DEFAULT_BEAM
from morpholens.core.models.answers import (
    Answers,
    Candidate,
    best_first,
    certain_winner,
    check_widths,
    mean_probability,
    shortlist,
)
from morpholens.core.models.description import Description
from morpholens.core.models.queries import Features, Query, checked_words, listed_words, make_queries, read_tags
from morpholens.core.models.speller import Speller, code_point_restorer
from morpholens.core.rows import MAX_FORM_LENGTH, questions, with_predictions
from morpholens.core.text import clean


class Source(Protocol):
    """Where a loaded model lies, and what else its run kept."""

    @property
    def name(self) -> str | Path: ...
    @property
    def folders(self) -> list[Path]: ...
    def history(self) -> pd.DataFrame: ...
    def split(self) -> pd.DataFrame | None: ...
    def kept_epochs(self) -> list[int]: ...
    def at_epoch(self, epoch: int) -> Inflector: ...


class Inflector(ABC):
    """Inflects batches of words, with one result per input, in order.

    With several `seeds` it is their ensemble, which ranks the seeds' candidates by mean probability.
    """

    description: Description
    seeds: list[int]
    source: Source | None = None
    beam = DEFAULT_BEAM  # For the methods that analyses call.
    repairs = True
    _given_name: str | None = None

    @abstractmethod
    def candidates(self, queries: Sequence[Query], n: int, beam: int) -> list[list[list[Candidate]]]:
        """For each seed and query, up to `n` distinct forms, best first, packed."""

    @abstractmethod
    def scores(self, queries: Sequence[Query], forms: Sequence[str]) -> np.ndarray:
        """Each seed's log probability [seed, query] of packed forms."""

    def stored_rows(self) -> pd.DataFrame | None:
        """The lemma and features of every training row, if the model's files hold them all."""
        return None

    def stored_lemmas(self) -> Collection[str] | None:
        """The distinct lemmas of `stored_rows`."""
        rows = self.stored_rows()
        return None if rows is None else rows["lemma"].unique().tolist()

    @property
    def name(self) -> str:
        if self._given_name:
            return self._given_name
        return Path(self.source.name).name if self.source else self.description.architecture

    def __repr__(self) -> str:
        seeds = f"seed {self.seeds[0]}" if len(self.seeds) == 1 else f"an ensemble of {len(self.seeds)} seeds"
        data = (self.description.data or {}).get("name", "unnamed data")
        tags = self.description.tags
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
        """The best form of each lemma, in the lemma's letter case and spelling.

        Args:
            lemmas: The words to inflect.
            features: The features of each, or one string for all.
            beam: The beam's width; 1 is greedy.
            ignore_unseen_tags: Pass over tags that the model does not know.
        """
        lemmas = listed_words(lemmas, "lemma")
        check_widths(1, beam)
        queries = self._queries(lemmas, features, ignore_unseen_tags)
        if len(self.seeds) == 1:
            best = self.candidates(queries, 1, beam)[0]
        else:  # Here nobody asks what a seed's own beam would find.
            best = self._winners(queries, self.candidates(queries, 1, 1), beam)
        forms = self._best_forms(queries, best)
        return list(map(code_point_restorer(self.description, lemmas), lemmas, forms, strict=True))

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
        check_widths(n, beam)
        lemmas = listed_words(lemmas, "lemma")
        queries = self._queries(lemmas, features, ignore_unseen_tags)
        restore = code_point_restorer(self.description, lemmas)
        beams = map(self._as_written, queries, self._beams(queries, n, beam), strict=True)
        return [
            [Candidate(restore(lemma, form), score) for form, score in ranked[:n]]
            for lemma, ranked in zip(lemmas, beams, strict=True)
        ]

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
        queries = self._queries(lemmas, features, ignore_unseen_tags)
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
        check_widths(1, beam)
        lemmas = listed_words(lemmas, "lemma")
        queries = self._queries(lemmas, features, ignore_unseen_tags=True)
        restore = code_point_restorer(self.description, lemmas)
        by_seed = self._forms_by_seed(queries, self.candidates(queries, 1, beam))
        return {seed: list(map(restore, lemmas, forms, strict=True)) for seed, forms in by_seed.items()}

    def raw(self) -> Self:
        """This inflector without the repair of unseen letters and other spellings, as the papers' models ran."""
        unrepaired = copy(self)
        unrepaired.repairs = False
        return unrepaired

    # What analyses ask, on rows: see systems/protocol.py. Unseen tags are passed over, and answers are in NFC.

    def named(self, name: str) -> Self:
        """A copy that results call by this name."""
        renamed = copy(self)
        renamed._given_name = name
        return renamed

    def with_beam(self, beam: int) -> Self:
        check_widths(1, beam)
        changed = copy(self)
        changed.beam = beam
        return changed

    def predict(self, rows: pd.DataFrame) -> pd.DataFrame:
        queries = self.queries(rows)
        return with_predictions(rows, self._forms_by_seed(queries, self.candidates(queries, 1, self.beam)))

    def predict_together(self, rows: pd.DataFrame) -> Answers:
        return self._answers(self.queries(rows), self.beam)

    def n_best_by_seed(self, rows: pd.DataFrame, n: int) -> list[list[list[Candidate]]]:
        queries = self.queries(rows)
        return [list(map(self._as_written, queries, beams, strict=True)) for beams in self.candidates(queries, n, n)]

    def score_by_seed(self, rows: pd.DataFrame, column: str) -> np.ndarray:
        queries = self.queries(rows)
        return self.scores(queries, self._packed_forms(queries, rows[column].tolist()))

    def kept_epochs(self) -> list[int]:
        return self.source.kept_epochs() if self.source else []

    def at_epoch(self, epoch: int) -> Inflector:
        if self.source is None:
            raise InputError("kept epochs need a model that was loaded from a folder or the Hub")
        earlier = self.source.at_epoch(epoch)
        earlier.beam = self.beam
        earlier.repairs = self.repairs
        earlier._given_name = self._given_name
        return earlier

    def history(self) -> pd.DataFrame:
        return self.source.history() if self.source else pd.DataFrame()

    def count_unseen(self, lemmas: Iterable[str], features: Iterable[str]) -> dict[str, int]:
        """How many rows have a tag, and how many a letter, that training did not show."""
        description = self.description
        cells = Counter(features)
        return {
            "rows_with_unseen_tags": sum(n for cell, n in cells.items() if read_tags(description, cell)[1]),
            "rows_with_unseen_letters": sum(not self.symbols.issuperset(description.pack(word)) for word in lemmas),
        }

    def queries(self, rows: pd.DataFrame) -> list[Query]:
        return self._queries(*questions(rows), ignore_unseen_tags=True)

    def lemma_as_read(self, lemma: str) -> str:
        """In the model's letter case and spelling, such as ребёнок for Ребенок."""
        read = self._speller.read_lemma if self.repairs else self.description.fold
        return read(clean(lemma))

    @cached_property
    def symbols(self) -> frozenset[str]:
        return frozenset(self.description.vocabulary.letters)

    @cached_property
    def _speller(self) -> Speller:
        return Speller(self.description, self.stored_lemmas, self._first_seeds_forms)

    def _first_seeds_forms(self, lemmas: list[str], tags: tuple[str, ...]) -> list[str]:
        """With lemmas and forms in the model's own spelling."""
        packing = self.description.packing
        queries = [Query(packing.pack(lemma), tags, lemma) for lemma in lemmas]
        return [packing.unpack(ranked[0].form) for ranked in self.candidates(queries, 1, 1)[0]]

    def _queries(self, lemmas: Iterable[str], features: Features, ignore_unseen_tags: bool) -> list[Query]:
        return make_queries(self.description, lemmas, features, ignore_unseen_tags, self.lemma_as_read)

    def _beams(self, queries: Sequence[Query], n: int, beam: int) -> list[list[Candidate]]:
        return self._ranked(queries, beam) if len(self.seeds) > 1 else self.candidates(queries, n, beam)[0]

    def _answers(self, queries: Sequence[Query], beam: int) -> Answers:
        """The ensemble's best forms and each seed's, from one search."""
        check_widths(1, beam)
        best = self.candidates(queries, 1, beam)
        by_seed = self._forms_by_seed(queries, best)
        if len(self.seeds) == 1:
            return Answers(by_seed[self.seeds[0]], by_seed)
        return Answers(self._best_forms(queries, self._winners(queries, best, beam)), by_seed)

    def _winners(self, queries: Sequence[Query], best: list[list[list[Candidate]]], beam: int) -> list[list[Candidate]]:
        """The ensemble's best form, from each seed's: as they are, once all have scored them, or else from beams."""
        seeds = len(self.seeds)
        answers = [[ranked[0] for ranked in beams] for beams in zip(*best, strict=True)]
        winners = [certain_winner(of_word, seeds) for of_word in answers]
        proposals = {row: sorted({form for form, _ in answers[row]}) for row, won in enumerate(winners) if not won}
        scored = self._scored([queries[row] for row in proposals], list(proposals.values()))
        for row, ranked in zip(proposals, scored, strict=True):
            winners[row] = certain_winner(ranked, seeds=1, is_complete=True)
        open_rows = [row for row, winner in enumerate(winners) if not winner]
        for row, ranked in zip(open_rows, self._ranked([queries[row] for row in open_rows], beam), strict=True):
            winners[row] = ranked
        return winners

    def _packed_forms(self, queries: Sequence[Query], forms: Iterable[str]) -> list[str]:
        words = checked_words(forms, "form", MAX_FORM_LENGTH)
        if len(words) != len(queries):
            raise InputError(f"{len(queries)} lemmas but {len(words)} forms")
        if not self.repairs:
            return list(map(self.description.pack, words))
        packed = list(map(self.description.packing.pack, map(self._speller.read_form, queries, words, strict=True)))
        # Where the user's spelling hides letters, a form stands for the best candidate that is written so.
        unsure = [row for row, query in enumerate(queries) if self._speller.may_hide_letters(query, words[row])]
        beams = self._beams([queries[row] for row in unsure], self.beam, self.beam) if unsure else []
        for row, ranked in zip(unsure, beams, strict=True):
            matching = (form for form, _ in ranked if self._is_written_as(queries[row], form, words[row]))
            packed[row] = next(matching, packed[row])
        return packed

    def _is_written_as(self, query: Query, packed_form: str, form: str) -> bool:
        return self.description.fold(self._written(query, packed_form)) == self.description.fold(form)

    def _mean_scores(self, queries: Sequence[Query], forms: Sequence[str]) -> list[float]:
        return mean_probability(self.scores(queries, forms))

    def _ranked(self, queries: Sequence[Query], beam: int) -> list[list[Candidate]]:
        """What the seeds' beams propose, by mean probability. Every seed scores the forms that they most favour."""
        proposals = [shortlist(beams, 2 * beam) for beams in zip(*self.candidates(queries, beam, beam), strict=True)]
        return self._scored(queries, proposals)

    def _scored(self, queries: Sequence[Query], proposals: Sequence[list[str]]) -> list[list[Candidate]]:
        repeated = [query for query, forms in zip(queries, proposals, strict=True) for _ in forms]
        scores = iter(self._mean_scores(repeated, [form for forms in proposals for form in forms]))
        return [best_first(Candidate(form, next(scores)) for form in forms) for forms in proposals]

    def _forms_by_seed(self, queries: Sequence[Query], found: list[list[list[Candidate]]]) -> dict[int, list[str]]:
        return {seed: self._best_forms(queries, beams) for seed, beams in zip(self.seeds, found, strict=True)}

    def _best_forms(self, queries: Sequence[Query], beams: Sequence[list[Candidate]]) -> list[str]:
        return [self._written(query, ranked[0].form) for query, ranked in zip(queries, beams, strict=True)]

    def _as_written(self, query: Query, ranked: list[Candidate]) -> list[Candidate]:
        return best_first(Candidate(self._written(query, form), score) for form, score in ranked)

    def _written(self, query: Query, packed_form: str) -> str:
        return self._speller.write(query, self.description.packing.unpack(packed_form))
