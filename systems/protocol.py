"""What an analysis may ask of a system. It asks for a capability, and never for an architecture.

These are structural types: a class has a capability if it has its methods, whatever it inherits from.
`rows` always have a `lemma` and its `features`.
"""

from collections.abc import Iterable, Iterator
from typing import Any, Protocol, runtime_checkable

import numpy as np
import pandas as pd

from morpholens.core.errors import InputError
from morpholens.core.models.answers import Answers, Candidate, Trace
from morpholens.core.models.description import Description
from morpholens.core.models.queries import Features
from morpholens.core.models.sites import BySite


@runtime_checkable
class System(Protocol):
    """A name, and answers to given rows, seed by seed. That is all that a file of predictions can do."""

    @property
    def name(self) -> str: ...

    @property
    def seeds(self) -> list[int]: ...

    def predict(self, rows: pd.DataFrame) -> pd.DataFrame:
        """`rows` once for each `seed`, with its `prediction`, as `core.rows.with_predictions` lays them out."""


@runtime_checkable
class Inflects(System, Protocol):
    """It answers any word, and not only those of a file."""

    def inflect(self, lemmas: Iterable[str], features: Features = None) -> list[str]: ...


@runtime_checkable
class Ensembles(System, Protocol):
    """It has a better way to join its seeds' answers than a vote."""

    def predict_together(self, rows: pd.DataFrame) -> Answers: ...


@runtime_checkable
class Scores(Inflects, Protocol):
    def score_by_seed(self, rows: pd.DataFrame, column: str) -> np.ndarray:
        """The log probability [seed, row] of the form in `column`."""

    def n_best_by_seed(self, rows: pd.DataFrame, n: int) -> list[list[list[Candidate]]]:
        """For each seed and row, up to `n` forms, the best first."""


@runtime_checkable
class Described(System, Protocol):
    """It records its language, symbols, tags, classes and data."""

    @property
    def description(self) -> Description: ...

    def count_unseen(self, lemmas: Iterable[str], features: Iterable[str]) -> dict[str, int]: ...


@runtime_checkable
class StoresRows(System, Protocol):
    def stored_rows(self) -> pd.DataFrame | None:
        """The lemma and features of every training row, if it has them."""


@runtime_checkable
class KeepsEpochs(Inflects, Protocol):
    def kept_epochs(self) -> list[int]: ...

    def at_epoch(self, epoch: int) -> Inflects: ...

    def history(self) -> pd.DataFrame:
        """`loss`, and `accuracy` on a `total` of validation rows, by `seed` and `epoch`."""


@runtime_checkable
class HasActivations(Inflects, Protocol):
    @property
    def epochs(self) -> list[int | None]:
        """For how long each seed was trained."""

    def member(self, index: int) -> HasActivations:
        """One seed alone."""

    def untrained(self) -> HasActivations:
        """The first seed as it was before training."""

    def traces(self, rows: pd.DataFrame) -> Iterator[Trace]: ...


@runtime_checkable
class Steerable(HasActivations, Protocol):
    def steer(self, rows: pd.DataFrame, shifts: np.ndarray) -> list[str]:
        """The first seed's forms when `shifts` [row, size] is added to its last state: each layer's h, then each c."""


@runtime_checkable
class HasSites(Inflects, Protocol):
    """Its activations can be read and replaced, by layer and position. These methods use its first seed."""

    def member(self, index: int) -> HasSites: ...

    def untrained(self) -> HasSites: ...

    def read_sites(self, rows: pd.DataFrame) -> BySite: ...

    def inflect_with(self, rows: pd.DataFrame, replacements: BySite) -> list[str]:
        """The greedy forms, with these activations in place of its own."""


def is_pretrained(system: System) -> bool:
    """Whether it has read text that nobody here can check."""
    return getattr(system, "is_pretrained", False)


@runtime_checkable
class GivesReasons(Inflects, Protocol):
    def reasons(self, lemmas: Iterable[str], features: Features = None) -> list[str]: ...


@runtime_checkable
class HasTree(System, Protocol):
    def tree(self) -> pd.DataFrame:
        """Its decision tree's nodes in reading order: `row`, `parent`, `depth`, `text` and `is_leaf`."""


# Each capability's name, and what has it.
CAPABILITIES: dict[type, tuple[str, str]] = {
    Inflects: ("inflecting new words", "a model or a function"),
    Scores: ("scores", "a trained model"),
    KeepsEpochs: ("kept epochs", "a network that was trained with --keep-epochs"),
    HasActivations: ("activations", "a network of morpholens' own"),
    HasSites: ("activations", "a network"),
    Steerable: ("steering", "a network whose decoder reads only the encoder's final state, without attention"),
    HasTree: ("a decision tree", "a rule learner that grows one"),
}


class MissingCapability(InputError):
    def __init__(self, name: str, capability: type) -> None:
        self.capability, self.remedy = CAPABILITIES[capability]
        self.name, self.kind = name, capability
        super().__init__(f"{name} lacks the capability {self.capability!r}; this needs {self.remedy}")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.name, self.kind)  # So that it can come back from another process.


def require[Capable](system: System, capability: type[Capable]) -> Capable:
    """`system`, typed as having the capability."""
    if not isinstance(system, capability):
        raise MissingCapability(system.name, capability)
    return system
