"""Makes one site of any network look like the final state of an encoder, so that it can be steered in the same way."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from morpholens.core.models.answers import Trace
from morpholens.core.models.queries import Features
from morpholens.core.models.sites import Site
from morpholens.core.rows import with_predictions
from morpholens.probes.sites.analysis import deviations
from morpholens.systems.protocol import HasSites, is_pretrained


@dataclass(frozen=True, eq=False)
class AtSite:
    """Activations and steps are in standard deviations over the `training` rows. Decoding is greedy."""

    system: HasSites
    site: Site
    training: pd.DataFrame

    @property
    def name(self) -> str:
        return self.system.name

    @property
    def seeds(self) -> list[int]:
        return self.system.seeds

    @property
    def epochs(self) -> list[int | None]:
        return getattr(self.system, "epochs", [None] * len(self.seeds))

    @property
    def is_pretrained(self) -> bool:
        return is_pretrained(self.system)

    def member(self, index: int) -> AtSite:
        return replace(self, system=self.system.member(index))

    def untrained(self) -> AtSite:
        return replace(self, system=self.system.untrained())

    def inflect(self, lemmas: Iterable[str], features: Features = None) -> list[str]:
        return self.system.inflect(lemmas, features)

    def predict(self, rows: pd.DataFrame) -> pd.DataFrame:
        return with_predictions(rows, {self.seeds[0]: self.system.inflect_with(rows, {})})

    def traces(self, rows: pd.DataFrame) -> Iterator[Trace]:
        values = (self._read(rows) - self._usual.mean(0)) / deviations(self._usual)
        yield Trace(np.arange(len(rows)), [[str(self.site)]] * len(rows), {"h": values[None, None, None]})

    def steer(self, rows: pd.DataFrame, shifts: np.ndarray) -> list[str]:
        return self.system.inflect_with(rows, {self.site: self._read(rows) + shifts * deviations(self._usual)})

    @cached_property
    def _usual(self) -> np.ndarray:
        return self._read(self.training)

    @cached_property
    def _known(self) -> dict[tuple, np.ndarray]:
        return {}

    def _read(self, rows: pd.DataFrame) -> np.ndarray:
        """Each word once, however many steps it is given."""
        keys = list(rows.astype(str).itertuples(index=False, name=None))
        if new := {key: row for row, key in enumerate(keys) if key not in self._known}:
            self._known.update(zip(new, self.system.read_sites(rows.iloc[list(new.values())])[self.site], strict=True))
        return np.stack([self._known[key] for key in keys])
