"""Reads a network's activations at its sites as they are computed, and may put others in their place."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np
import torch
from torch import Tensor

from morpholens.core.models.sites import POSITIONS, BySite, Site


class Tap:
    """For one batch of one seed. `steps` has the input's steps at each position, the same for all words.

    A site's activation is all that passes there, in equal parts side by side, such as an LSTM's h and c.
    """

    def __init__(self, steps: Mapping[str, range], replacements: Mapping[Site, np.ndarray]) -> None:
        self.steps = {position: of_position for position, of_position in steps.items() if of_position}
        self.replacements = replacements
        self.parts: dict[Site, dict[int, Tensor]] = defaultdict(dict)

    def at(self, site: Site, x: Tensor, part: int = 0) -> Tensor:
        """`x` is [..., word, size]."""
        self.parts[site][part] = x.flatten(0, -2).clone()  # A view would keep all steps alive.
        if site not in self.replacements:
            return x
        return torch.from_numpy(self.replacements[site]).split(x.shape[-1], -1)[part].to(x).expand_as(x)

    def at_step(self, layer: int, step: int, state: Tensor, part: int, *, backwards: bool) -> Tensor:
        """A recurrent state has taken in all of a position at the last of its steps that it reads."""
        for position, steps in self.steps.items():
            if step == steps[0 if backwards else -1]:
                state = self.at(Site(layer, position), state, part)
        return state

    def along(self, layer: int, x: Tensor) -> Tensor:
        """`x` is [..., word, step, size]. Several tokens of a position are read as their mean, and moved together."""
        for position, steps in self.steps.items():
            span = slice(steps.start, steps.stop)
            mean = x[..., span, :].mean(-2)
            if (new := self.at(Site(layer, position), mean)) is not mean:
                x = x.clone()
                x[..., span, :] += (new - mean)[..., None, :]
        return x


def gathered(batches: Iterable[tuple[list[int], Tap]], words: int) -> BySite:
    """What the taps of some batches read, each with its rows. A site counts if every word has it."""
    found: BySite = {}
    counts: dict[Site, int] = defaultdict(int)
    for rows, tap in batches:
        for site, parts in tap.parts.items():
            values = torch.cat([parts[part] for part in sorted(parts)], -1).float().cpu().numpy()
            if site not in found:
                found[site] = np.empty((words, values.shape[1]), np.float32)
            found[site][rows] = values
            counts[site] += len(rows)
    in_order = sorted(found, key=lambda site: (POSITIONS.index(site.position), site.layer))
    return {site: found[site] for site in in_order if counts[site] == words}
