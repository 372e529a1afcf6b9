"""The probes of one seed at one epoch."""

from collections.abc import Sequence
from functools import cached_property

from torch import Tensor

from morpholens.probes.activations import at_steps
from morpholens.probes.probing.labels import Labels, ProbeRows
from morpholens.probes.probing.linear_probes import Probes, train_probes
from morpholens.systems.protocol import HasActivations

STEPS, LAST_STEP = (1, 2, 3, -3, -2, -1), -1


class SeedProbes:
    """`train` and `held_out` are activations [word, step, size] by component.

    `state` is the component that holds the whole recurrent state: h+c, or h where there is no c.
    """

    def __init__(self, system: HasActivations, rows: ProbeRows, steps: Sequence[int] = STEPS) -> None:
        self.system, self.rows, self.steps, self.labels = system, rows, list(steps), Labels(system, rows)
        self.train = at_steps(system, rows.train, steps, gates=True)
        self.state = next(iter(self.train))

    @cached_property
    def held_out(self) -> dict[str, Tensor]:
        return at_steps(self.system, self.rows.held_out, self.steps, gates=True)

    def fit(self, activations: Tensor, labels: Tensor | None = None, *, sparse: bool = False) -> Probes:
        labels = self.labels.train if labels is None else labels
        return train_probes(activations, labels, len(self.rows.classes), sparse=sparse)

    @cached_property
    def of_state(self) -> Probes:
        return self.fit(self.train[self.state])

    @cached_property
    def of_control_task(self) -> Probes:
        return self.fit(self.train[self.state], self.rows.control_labels(self.rows.train, self.system.seeds[0]))

    @cached_property
    def sparse(self) -> Probes:
        """Of the last step."""
        return self.fit(self.train[self.state][:, -1:], sparse=True)
