"""What one seed answers when its activations are replaced, and under random controls."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import torch
from concept_erasure import LeaceEraser
from torch.nn import functional as F

from morpholens.core.classes import OTHER, ClassScheme
from morpholens.core.models.sites import BySite, Site
from morpholens.probes.probing.labels import TooFewRows
from morpholens.systems.protocol import HasSites

RANDOM_STEP = "random step"
INTERCHANGE, SAME_CLASS = "interchange", "same-class donor"
ERASURE, SHUFFLED = "erasure", "shuffled labels"


@dataclass(frozen=True)
class Words:
    """Some rows, as one seed reads and answers them when it is left alone."""

    system: HasSites
    rows: pd.DataFrame
    scheme: ClassScheme

    @cached_property
    def activations(self) -> BySite:
        return self.system.read_sites(self.rows)

    @cached_property
    def before(self) -> pd.DataFrame:
        return self.answers({})

    def answers(self, replacements: BySite) -> pd.DataFrame:
        answered = self.rows.assign(prediction=self.system.inflect_with(self.rows, replacements))
        return answered.assign(**{"class": self.scheme.classify_rows(answered, "prediction")})


# For words, a site, a condition and a random draw: each word's `effect`, whether it `counts`, and its `group`.
Trial = Callable[[Words, Site, str, int], pd.DataFrame]


def interchange(words: Words, site: Site, condition: str, draw: int) -> pd.DataFrame:
    """Each word gets the activation of a donor of another class. It has the effect if it then takes that class.

    A word counts if its own answer has a class. Its group is its donor's class.
    """
    before, own = words.before, words.activations[site]
    classes = before["class"].to_numpy()
    has_class = classes != OTHER
    if len(set(classes[has_class])) < 2:
        raise TooFewRows("the model gives all these words one class or none, so there is nothing to interchange")
    donors = _donors(has_class & (classes[:, None] != classes), draw)
    new = own[_donors(classes[:, None] == classes, draw)] if condition == SAME_CLASS else own[donors]
    after = words.answers({site: _as_far_at_random(own, new) if condition == RANDOM_STEP else new})
    return pd.DataFrame(
        {
            "effect": after["class"].to_numpy() == classes[donors],
            "counts": has_class,
            "group": classes[donors],
            "after": after["prediction"].to_numpy(),
            "is_unchanged": after["prediction"].to_numpy() == before["prediction"].to_numpy(),
        }
    )


def erasure(training: Words, label: str, words: Words, site: Site, condition: str, draw: int) -> pd.DataFrame:
    """LEACE (Belrose et al. 2023) removes all that is linear of `label`. The effect is a right answer lost."""
    codes = torch.from_numpy(pd.factorize(training.rows[label], use_na_sentinel=False)[0])
    if condition == SHUFFLED:
        codes = codes[np.random.default_rng(draw).permutation(len(codes))]
    own = words.activations[site]
    new = eraser_of(training.activations[site], codes)(torch.from_numpy(own).double()).float().numpy()
    after = words.answers({site: _as_far_at_random(own, new) if condition == RANDOM_STEP else new})
    forms, was, now = (
        column.to_numpy() for column in (words.rows["form"], words.before["prediction"], after["prediction"])
    )
    return pd.DataFrame(
        {
            "effect": (was == forms).astype(int) - (now == forms),
            "counts": True,
            "group": words.rows[label].to_numpy(),
            "after": now,
            "is_unchanged": was == now,
        }
    )


def eraser_of(activations: np.ndarray, codes: torch.Tensor) -> LeaceEraser:
    return LeaceEraser.fit(torch.from_numpy(activations).double(), F.one_hot(codes).double())


def _donors(is_allowed: np.ndarray, draw: int) -> np.ndarray:
    """For each row of [word, other word], one of those allowed; itself only if there is no other."""
    chances = (1 + np.random.default_rng(draw).random(is_allowed.shape)) * is_allowed
    np.fill_diagonal(chances, 0.5)
    return chances.argmax(1)


def _as_far_at_random(own: np.ndarray, new: np.ndarray) -> np.ndarray:
    directions = np.random.default_rng(0).standard_normal(own.shape, np.float32)
    scale = np.linalg.norm(new - own, axis=1) / np.linalg.norm(directions, axis=1)
    return own + directions * scale[:, None]
