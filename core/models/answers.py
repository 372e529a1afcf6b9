"""What a system answers with, and how several seeds' answers become one."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from morpholens.core.errors import InputError

MAX_BEAM = 100
ROUNDING = 0.002


class Candidate(NamedTuple):
    form: str
    log_probability: float


class Answers(NamedTuple):
    """The whole system's best `forms`, and each seed's."""

    forms: list[str]
    by_seed: dict[int, list[str]]


class Trace(NamedTuple):
    """The activations of some equally long words: which of the inputs they are, and the tokens of each.

    `values` holds each component's [seed, layer, step, word, size].
    """

    rows: np.ndarray
    tokens: list[list[str]]
    values: dict[str, np.ndarray]


def check_widths(n: int, beam: int) -> None:
    if not 1 <= beam <= MAX_BEAM:
        raise InputError(f"--beam {beam} is outside 1 to {MAX_BEAM}")
    if not 1 <= n <= beam:
        raise InputError(f"--n-best {n} must be between 1 and the beam's width, {beam}; raise --beam")


def mean_probability(scores: np.ndarray) -> list[float]:
    """Its logarithm, from each seed's [seed, word]."""
    return (np.logaddexp.reduce(scores, 0) - math.log(len(scores))).tolist()


def vote(forms_by_seed: Iterable[Sequence[str]]) -> list[str]:
    """The form that most seeds give, as in King et al.'s ensembles. A tie goes to the earliest seed."""
    return [Counter(forms).most_common(1)[0][0] for forms in zip(*forms_by_seed, strict=True)]


def of_winners(winners: Sequence[str], forms_by_seed: Any, replies_by_seed: Any) -> list[str]:
    """For each word, the reply of the first seed that gave the winning form."""
    by_word = zip(winners, zip(*forms_by_seed, strict=True), zip(*replies_by_seed, strict=True), strict=True)
    return [replies[forms.index(winner)] for winner, forms, replies in by_word]


def best_first(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Sorted by falling probability, each form once."""
    distinct: dict[str, Candidate] = {}
    for candidate in sorted(candidates, key=lambda candidate: -candidate.log_probability):
        distinct.setdefault(candidate.form, candidate)
    return list(distinct.values())


def shortlist(beams: Iterable[list[Candidate]], size: int) -> list[str]:
    """The forms that the seeds' beams most favour."""
    mass = _summed_probabilities(chain.from_iterable(beams))
    return sorted(mass, key=lambda form: -mass[form])[:size]


def certain_winner(candidates: Iterable[Candidate], seeds: int, is_complete: bool = False) -> list[Candidate]:
    """The form, if any, whose mean probability must be the highest, from what the seeds give some forms.

    It must exceed all the rest together or, if every seed has scored every form, all that these leave over.
    """
    mass = {form: total / seeds for form, total in _summed_probabilities(candidates).items()}
    best = max(mass, key=mass.__getitem__)
    unaccounted = 1 - (sum(mass.values()) if is_complete else mass[best])
    return [Candidate(best, math.log(mass[best]))] if mass[best] > unaccounted + ROUNDING else []


def _summed_probabilities(candidates: Iterable[Candidate]) -> dict[str, float]:
    mass: dict[str, float] = {}
    for form, log_probability in candidates:
        mass[form] = mass.get(form, 0) + math.exp(log_probability)
    return mass
