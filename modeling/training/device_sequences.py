"""Token ids that stay on a device, where batches are cut from them."""

import torch
from torch import Tensor

from morpholens.core.models.vocabulary import Sequences, padded_ids


class DeviceSequences:
    def __init__(self, sequences: Sequences, device: torch.device) -> None:
        arrays = sequences.ids, sequences.starts, sequences.lengths
        self.ids, self.starts, self.lengths = (torch.from_numpy(array).to(device) for array in arrays)

    def padded(self, rows: Tensor, width: int) -> Tensor:
        """The caller knows the `width`: to ask a GPU for it would mean waiting."""
        steps = torch.arange(int(width), device=rows.device)
        return padded_ids(self.ids, self.starts[rows], self.lengths[rows], steps).long()
