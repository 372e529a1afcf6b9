"""What an analysis returns: named tables, single facts, and findings. Nothing here knows how they are shown."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from enum import StrEnum
from typing import Any, ClassVar, NamedTuple

import pandas as pd

Titles = Callable[[str], str]  # From a system's name to what a sentence calls it.


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% interval, if it has one."""

    value: float
    interval: tuple[float, float] | None = None

    @classmethod
    def of(cls, value: float, interval: Any) -> Estimate:
        low, high = interval
        return cls(float(value), (float(low), float(high)))

    @property
    def ends(self) -> list[float]:
        assert self.interval
        return list(self.interval)

    def lies_below(self, other: Estimate) -> bool:
        """Whether its whole interval does."""
        return bool(self.interval and other.interval and self.interval[1] < other.interval[0])


class Unit(StrEnum):
    SHARE = "share"
    POINTS = "percentage points"
    CORRELATION = "Pearson's r"
    COUNT = "count"


class Evidence(NamedTuple):
    """A number that a finding's sentence gives."""

    label: str
    estimate: Estimate
    unit: Unit = Unit.SHARE


def listed_evidence(estimates: Mapping[str, Estimate | None], unit: Unit = Unit.SHARE) -> list[Evidence]:
    return [Evidence(label, estimate, unit) for label, estimate in estimates.items() if estimate]


@dataclass(frozen=True, kw_only=True)
class Finding(ABC):
    """One claim about a system, as data. Each kind is a subclass in its analysis's folder.

    `control` is what the estimate is held against. `table` names the table of the result that it comes from.
    A report opens with the findings of highest `importance`, one for each `topic`, under any caveat.
    """

    topic: ClassVar[str] = "Finding"
    importance: ClassVar[int] = 1
    is_caveat: ClassVar[bool] = False

    system: str
    estimate: Estimate | None
    control: Estimate | None = None
    words: int
    seeds: int
    table: str

    @abstractmethod
    def sentence(self, title: Titles = str) -> str:
        """The claim in words."""

    def evidence(self, title: Titles = str) -> list[Evidence]:
        return listed_evidence({title(self.system): self.estimate, "control": self.control})

    @property
    def is_null(self) -> bool:
        """Whether it says that nothing was shown. A kind of finding that can fail its test has `is_shown`."""
        return not getattr(self, "is_shown", True)

    def __str__(self) -> str:
        return self.sentence()


def context(**options: Any) -> Any:
    """Marks a field that views of a result need, but that is itself neither a table nor a fact."""
    return field(repr=False, metadata={"is_context": True}, **options)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Result:
    """Each analysis has a subclass, whose fields are its tables and facts. `rows` is the main table."""

    rows: pd.DataFrame
    findings: tuple[Finding, ...] = context(default=())

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {name: value for name, value in contents(self).items() if isinstance(value, pd.DataFrame)}

    @property
    def facts(self) -> dict[str, Any]:
        return {name: value for name, value in contents(self).items() if not isinstance(value, pd.DataFrame)}


def contents(record: Any) -> dict[str, Any]:
    """A dataclass's fields by name, with those of nested ones in their place. Optional fields are absent while None."""
    found: dict[str, Any] = {}
    for described in fields(record):
        value = getattr(record, described.name)
        if described.metadata.get("is_context") or (value is None and described.default is None):
            continue
        if is_dataclass(value):
            found = contents(value) | found
        else:
            found[described.name] = value
    return found
