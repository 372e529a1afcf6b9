"""The interface of anything that inflects: a checkpoint, an ensemble of seeds or a rule learner."""

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from copy import copy
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np

from morpholens.dataset_scripts.features import standard_tags, unfold
from morpholens.dataset_scripts.grids import clean
from morpholens.dataset_scripts.mistakes import InputError
from morpholens.dataset_scripts.tables import MAX_FORM_LENGTH, MAX_LEMMA_LENGTH
from morpholens.languages import Language, get_language
from morpholens.modeling.description import Description
from morpholens.modeling.spelling import restore_case

DEFAULT_BEAM = 5
MAX_BEAM = 100
Features = str | Iterable[str] | None


class Candidate(NamedTuple):
    form: str
    log_probability: float


class Query(NamedTuple):
    """A checked input. `lemma` is packed as the model reads it, and `written` as the user gave it."""

    lemma: str
    tags: tuple[str, ...]
    written: str


class UnknownTag(InputError):
    pass


def read_tags(features: str, known: Collection[str], language: Language) -> tuple[tuple[str, ...], list[str]]:
    """The tags of `features` that a model knows, and those that it does not."""
    tags = unfold(standard_tags(features, language, known))
    return tuple(tag for tag in tags if tag in known), [tag for tag in tags if tag not in known]


def make_queries(
    description: Description, lemmas: Iterable[str], features: Features, ignore_unseen_tags: bool = False
) -> list[Query]:
    """Check and normalise the input. One string of features stands for all lemmas."""
    words = _checked_words(lemmas, "lemma", MAX_LEMMA_LENGTH)
    cells = [features or ""] * len(words) if features is None or isinstance(features, str) else list(features)
    if len(cells) != len(words):
        raise InputError(f"{len(words)} lemmas but {len(cells)} sets of features")
    known, language, tags = set(description.tags), get_language(description.language), {}
    for cell in dict.fromkeys(cells):
        tags[cell], unknown = read_tags(cell, known, language)
        if unknown and not ignore_unseen_tags:
            raise UnknownTag(
                f"unknown tag {unknown[0]!r} for {words[cells.index(cell)]!r}; the model knows "
                f"{', '.join(description.tags) or 'no tags'}. To go on without it, pass --ignore-unseen-tags"
            )
    if (segmenter := description.packing.segmenter).name != "characters":
        for word in words:
            if problem := segmenter.problem(word):
                raise InputError(f"in {word}, {problem}")
    return [Query(description.pack(word), tags[cell], word) for word, cell in zip(words, cells, strict=True)]


def checked_cell(description: Description, lemma: str, features: str, ignore_unseen_tags: bool = False) -> str:
    """The standard spelling of one row's features, if the model can take that row."""
    make_queries(description, [lemma], features, ignore_unseen_tags)
    return ";".join(standard_tags(features, get_language(description.language), description.tags))


def _checked_words(words: Iterable[str], role: str, limit: int) -> list[str]:
    if isinstance(words, str):
        raise InputError(f"pass a list of {role}s, as in [{words[:30]!r}]")
    cleaned = [clean(word) if isinstance(word, str) else "" for word in words]
    for number, word in enumerate(cleaned, 1):
        if not word:
            raise InputError(f"{role} {number} is empty, or is not text")
        if len(word) > limit:
            raise InputError(f"{role} {number} ({word[:20]}...) has {len(word)} characters; the limit is {limit}")
    return cleaned


def vote(forms_by_seed: Sequence[Sequence[str]]) -> list[str]:
    """The form that most seeds give, as in King et al.'s ensembles. A tie goes to the earliest seed."""
    return [Counter(forms).most_common(1)[0][0] for forms in zip(*forms_by_seed, strict=True)]


class Inflector(ABC):
    """Inflects batches of words, with one result per input, in order.

    With several `seeds` it is their ensemble, which ranks the seeds' candidates by mean probability.
    """

    description: Description
    seeds: list[int]
    repairs = True
    source: Any = None  # Where `load` found it.

    @abstractmethod
    def candidates(self, queries: Sequence[Query], n: int, beam: int) -> list[list[list[Candidate]]]:
        """For each seed and query, up to `n` distinct forms, best first, packed."""

    @abstractmethod
    def scores(self, queries: Sequence[Query], forms: Sequence[str]) -> np.ndarray:
        """Each seed's log probability [seed, query] of packed forms."""

    def inflect(
        self,
        lemmas: Iterable[str],
        features: Features = None,
        *,
        beam: int = DEFAULT_BEAM,
        ignore_unseen_tags: bool = False,
    ) -> list[str]:
        """The best form of each lemma."""
        return self.predict(make_queries(self.description, lemmas, features, ignore_unseen_tags), beam)[0]

    def n_best(
        self,
        lemmas: Iterable[str],
        features: Features = None,
        n: int | None = None,
        *,
        beam: int = DEFAULT_BEAM,
        ignore_unseen_tags: bool = False,
    ) -> list[list[Candidate]]:
        """Up to `n` distinct forms of each lemma (by default `beam`), best first, with their `score`."""
        n = beam if n is None else n
        _check_widths(n, beam)
        queries = make_queries(self.description, lemmas, features, ignore_unseen_tags)
        ranked = self._ranked(queries, beam) if len(self.seeds) > 1 else self.candidates(queries, n, beam)[0]
        return [self._as_written(query, own)[:n] for query, own in zip(queries, ranked, strict=True)]

    def score(
        self,
        lemmas: Iterable[str],
        features: Features,
        forms: Iterable[str],
        *,
        ignore_unseen_tags: bool = False,
    ) -> list[float]:
        """The natural logarithm of each form's probability."""
        queries = make_queries(self.description, lemmas, features, ignore_unseen_tags)
        words = _checked_words(forms, "form", MAX_FORM_LENGTH)
        if len(words) != len(queries):
            raise InputError(f"{len(queries)} lemmas but {len(words)} forms")
        return self._mean_scores(queries, list(map(self.description.pack, words)))

    def inflect_by_seed(
        self, lemmas: Iterable[str], features: Features, *, beam: int = DEFAULT_BEAM
    ) -> dict[int, list[str]]:
        """Each seed's own best forms. Analyses use this, and never the ensemble. Unseen tags are passed over."""
        _check_widths(1, beam)
        queries = make_queries(self.description, lemmas, features, ignore_unseen_tags=True)
        best = self.candidates(queries, 1, beam)
        return {seed: self._forms(queries, own) for seed, own in zip(self.seeds, best, strict=True)}

    def predict(self, queries: Sequence[Query], beam: int) -> tuple[list[str], dict[int, list[str]]]:
        """The ensemble's best forms and each seed's, from one search."""
        _check_widths(1, beam)
        best = self.candidates(queries, 1, beam)
        by_seed = {seed: self._forms(queries, own) for seed, own in zip(self.seeds, best, strict=True)}
        if len(self.seeds) == 1:
            return by_seed[self.seeds[0]], by_seed
        winners = [_certain_winner([own[0] for own in row]) for row in zip(*best, strict=True)]
        open_rows = [row for row, winner in enumerate(winners) if not winner]
        for row, ranked in zip(open_rows, self._ranked([queries[row] for row in open_rows], beam), strict=True):
            winners[row] = ranked
        return self._forms(queries, winners), by_seed

    def raw(self) -> Self:
        """This inflector without the repair of unseen letters, as the papers' models ran."""
        unrepaired = copy(self)
        unrepaired.repairs = False
        return unrepaired

    def count_unseen(self, lemmas: Iterable[str], features: Iterable[str]) -> dict[str, int]:
        """How many rows have a tag, and how many a letter, that training did not show."""
        cells, known = Counter(features), set(self.description.tags)
        language, pack = get_language(self.description.language), self.description.pack
        return {
            "rows_with_unseen_tags": sum(n for cell, n in cells.items() if read_tags(cell, known, language)[1]),
            "rows_with_unseen_letters": sum(not self.symbols.issuperset(pack(lemma)) for lemma in lemmas),
        }

    @cached_property
    def symbols(self) -> frozenset[str]:
        return frozenset(self.description.vocabulary.letters)

    def _mean_scores(self, queries: Sequence[Query], forms: Sequence[str]) -> list[float]:
        return (np.logaddexp.reduce(self.scores(queries, forms), 0) - math.log(len(self.seeds))).tolist()

    def _ranked(self, queries: Sequence[Query], beam: int) -> list[list[Candidate]]:
        """What the seeds' beams propose, by mean probability. Every seed scores the forms that they most favour."""
        rows = zip(*self.candidates(queries, beam, beam), strict=True)
        proposals = [_shortlist(row, 2 * beam) for row in rows]
        repeated = [query for query, forms in zip(queries, proposals, strict=True) for _ in forms]
        scores = iter(self._mean_scores(repeated, [form for forms in proposals for form in forms]))
        return [best_first(Candidate(form, next(scores)) for form in forms) for forms in proposals]

    def _forms(self, queries: Sequence[Query], ranked: Sequence[list[Candidate]]) -> list[str]:
        return [self._as_written(query, own[:1])[0].form for query, own in zip(queries, ranked, strict=True)]

    def _as_written(self, query: Query, ranked: list[Candidate]) -> list[Candidate]:
        if not (packing := self.description.packing).is_plain:
            ranked = best_first(Candidate(packing.unpack(form), score) for form, score in ranked)
        if query.written == query.lemma or not self.description.lowercase:
            return ranked
        return best_first(Candidate(restore_case(query.written, form), score) for form, score in ranked)


def best_first(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Sorted by falling probability, each form once."""
    distinct: dict[str, Candidate] = {}
    for candidate in sorted(candidates, key=lambda candidate: -candidate.log_probability):
        distinct.setdefault(candidate.form, candidate)
    return list(distinct.values())


def _shortlist(beams: Iterable[list[Candidate]], size: int) -> list[str]:
    mass: dict[str, float] = {}
    for form, score in chain.from_iterable(beams):
        mass[form] = mass.get(form, 0) + math.exp(score)
    return sorted(mass, key=lambda form: -mass[form])[:size]


def _certain_winner(tops: list[Candidate]) -> list[Candidate]:
    """The form, if any, that the seeds' top answers alone give a mean probability above one half."""
    mean: dict[str, float] = {}
    for form, score in tops:
        mean[form] = mean.get(form, 0) + math.exp(score) / len(tops)
    return [Candidate(form, math.log(share)) for form, share in mean.items() if share > 0.501]


def _check_widths(n: int, beam: int) -> None:
    if not 1 <= beam <= MAX_BEAM:
        raise InputError(f"--beam {beam} is outside 1 to {MAX_BEAM}")
    if not 1 <= n <= beam:
        raise InputError(f"--n-best {n} must be between 1 and the beam's width, {beam}; raise --beam")
