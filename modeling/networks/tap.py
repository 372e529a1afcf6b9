"""Reads a network's activations at its sites as they are computed, and may put others in their place."""

from collections import defaultdict
from collections.abc import Mapping

import torch
from torch import Tensor

from morpholens.core.models.sites import Site


class Tap:
    """For one batch of one seed. `steps` has the input's steps at each position, the same for all words.

    A site's activation is all that passes there, side by side, such as an LSTM's h and c in both directions.
    """

    def __init__(self, steps: Mapping[str, range], replacements: Mapping[Site, Tensor] | None = None) -> None:
        self.steps = {position: of_position for position, of_position in steps.items() if of_position}
        self.replacements = replacements or {}
        self.parts: dict[Site, list[Tensor]] = defaultdict(list)

    @property
    def activations(self) -> dict[Site, Tensor]:
        """[word, size], as they were before any replacement."""
        return {site: torch.cat(parts, -1).flatten(0, -2) for site, parts in self.parts.items()}

    def at(self, site: Site, x: Tensor) -> Tensor:
        """`x` is [..., word, size]."""
        start = sum(part.shape[-1] for part in self.parts[site])
        self.parts[site].append(x)
        if site not in self.replacements:
            return x
        return self.replacements[site][:, start : start + x.shape[-1]].to(x).expand_as(x)

    def at_step(self, layer: int, step: int, state: Tensor) -> Tensor:
        """A recurrent state has taken in all of a position at its last step."""
        for position, steps in self.steps.items():
            if step == steps[-1]:
                state = self.at(Site(layer, position), state)
        return state

    def along(self, layer: int, x: Tensor) -> Tensor:
        """`x` is [..., word, step, size]. Several tokens of a position are read as their mean, and moved together."""
        for position, steps in self.steps.items():
            site, span = Site(layer, position), slice(steps.start, steps.stop)
            mean = x[..., span, :].mean(-2)
            if (new := self.at(site, mean)) is not mean:
                x = x.clone()
                x[..., span, :] += (new - mean)[..., None, :]
        return x
