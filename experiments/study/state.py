"""The systems of a study, with what several of its analyses share."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from morpholens.error_analysis.predictions import Predictions, predict
from morpholens.error_analysis.ranking.analysis import best_first
from morpholens.experiments.data_overview import Sampled
from morpholens.probes.probing.labels import ProbeRows, in_probed_cell
from morpholens.systems.materials import Materials
from morpholens.systems.protocol import System

PROBE_WORDS, HELD_OUT_WORDS = 400, 3000  # Per class, and in all. `probe` itself goes further.


@dataclass(frozen=True)
class Study:
    """`focus` names the systems that are examined closely, whichever is best. `titles` are what sentences call them."""

    materials: Materials
    systems: Mapping[str, System]
    focus: list[str]
    titles: Mapping[str, str]
    sample: Sampled | None = None

    def title(self, name: str) -> str:
        return self.titles.get(name, name)

    @cached_property
    def predictions(self) -> dict[str, Predictions]:
        """Each system's, on the same held-out test rows."""
        gold = self.materials.held_out("test")
        return {name: predict(system, gold) for name, system in self.systems.items()}

    def focused(self) -> list[System]:
        return [self.systems[name] for name in self.focus]

    def examined(self) -> list[System]:
        """Those in focus and the best, from the most accurate."""
        best, *others = (found.name for found in best_first(list(self.predictions.values())))
        return [self.systems[name] for name in (best, *others) if name == best or name in self.focus]

    @cached_property
    def probed(self) -> Materials:
        return in_probed_cell(self.materials)

    @cached_property
    def probe_rows(self) -> ProbeRows:
        return ProbeRows.of(self.probed, per_class=PROBE_WORDS).with_fewer_held_out(HELD_OUT_WORDS)
