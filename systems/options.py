"""The options that analyses share."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from morpholens.core.classes import ClassScheme
from morpholens.core.models import DEFAULT_BEAM
from morpholens.dataset_scripts.reading import ReadOptions
from morpholens.dataset_scripts.schemes import read_scheme
from morpholens.systems.loading import Prompting

type Table = str | Path | pd.DataFrame


@dataclass(frozen=True)
class AnalysisOptions:
    """As on the command line: how the data is read, which rows count, and how a model is opened and decodes."""

    reading: ReadOptions = field(default_factory=ReadOptions)
    split: str | None = None
    cell: str | None = None
    classes: Table | None = None
    beam: int = DEFAULT_BEAM
    vote: bool = False
    epoch: int | None = None
    vectors: str | None = None
    prompt: str | None = None
    shots: int = 0
    draws: int | None = None
    has_several_systems: bool = False  # Then each takes the options that suit it.

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> AnalysisOptions:
        """Those of a function's `arguments` that have these names."""
        given = {field.name: arguments[field.name] for field in fields(cls) if field.name in arguments}
        return cls(ReadOptions.among(arguments), **given)

    @property
    def prompting(self) -> Prompting:
        return Prompting(self.prompt, self.shots, self.draws)

    @property
    def files(self) -> list[Any]:
        """The options that may name a file, which no output may replace."""
        return [self.classes, self.vectors, self.reading.segments, self.reading.language]

    @cached_property
    def given_scheme(self) -> ClassScheme | None:
        return read_scheme(self.classes, self.reading.encoding)
