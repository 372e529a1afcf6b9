"""Trains many linear probes at once, dense or with L0 gates (Louizos et al. 2018)."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional as F

REPEATS, EPOCHS, BATCH = 5, 50, 16
DENSE_RATE, SPARSE_RATE, MAX_RATE = 2.5e-4, 1e-3, 1e-2
PAPER_STEPS = 20_000  # About the paper's. With fewer rows the rate rises in proportion, so probes get as far.
PENALTY = 0.0025  # Leaves about 5% of the weights. With sampled gates, the paper's 0.005 leaves 2%.
TEMPERATURE, LOW, HIGH = 2 / 3, -0.1, 1.1


@dataclass(frozen=True)
class Probes:
    """`weight` is [input, repeat, class, size], and `bias` lacks the size. An input is one kind of activation."""

    weight: Tensor
    bias: Tensor

    def __getitem__(self, index: int) -> Probes:
        return Probes(self.weight[index : index + 1], self.bias[index : index + 1])

    def logits(self, x: Tensor) -> Tensor:
        """[input, repeat, class, word] for x [word, input, size]."""
        return (self.weight.flatten(1, 2) @ x.permute(1, 2, 0)).unflatten(1, self.bias.shape[1:]) + self.bias[..., None]


def _gates(locations: Tensor, noise: Tensor | None) -> Tensor:
    """Hard-concrete gates: sampled in training, and their estimate afterwards."""
    soft = locations if noise is None else (noise + locations) / TEMPERATURE
    return (soft.sigmoid() * (HIGH - LOW) + LOW).clamp(0, 1)


def train_probes(
    x: Tensor, labels: Tensor, classes: int, *, sparse: bool = False, repeats: int = REPEATS, epochs: int = EPOCHS
) -> Probes:
    """Train `repeats` probes on each input of x [word, input, size], with Adam and the paper's settings.

    All see the batches in one order, so that one product serves an input's repeats. These differ in their first
    weights and their gates' noise. No probe affects another. Words labelled -1 are left out.
    """
    device = "cuda" if torch.cuda.is_available() else "cpu"
    usable = (labels >= 0).nonzero()[:, 0]
    x, targets = x.to(device), F.one_hot(labels.clamp(min=0), classes).float().to(device)
    weight, bias, locations = _first_weights(x, classes, repeats)
    steps = max(1, epochs * math.ceil(len(usable) / BATCH))
    rate = (SPARSE_RATE if sparse else DENSE_RATE) * max(1, PAPER_STEPS / steps)
    optimiser = torch.optim.Adam([weight, bias, locations], min(rate, MAX_RATE), fused=True)
    order, noise = torch.Generator().manual_seed(0), torch.Generator(device).manual_seed(0)
    for _ in range(epochs):
        for rows in usable[torch.randperm(len(usable), generator=order)].to(device).split(BATCH):
            batch, gates = x.index_select(0, rows), None
            if sparse:
                gates = _gates(locations, torch.rand(locations.shape, generator=noise, device=device).logit_(1e-6))
            error = Probes(weight if gates is None else weight * gates, bias).logits(batch).softmax(2)
            error.sub_(targets.index_select(0, rows).T).div_(len(rows))
            weight.grad = (error.flatten(1, 2) @ batch.transpose(0, 1)).view_as(weight)
            bias.grad = error.sum(-1)
            if gates is not None:
                locations.grad = _gate_gradient(locations, gates, weight.grad * weight)
                weight.grad.mul_(gates)
            optimiser.step()
    return Probes((weight * _gates(locations, None) if sparse else weight).cpu(), bias.cpu())


def _first_weights(x: Tensor, classes: int, repeats: int) -> tuple[Tensor, Tensor, Tensor]:
    """Weights and biases as in `nn.Linear`, and the gates' locations. They depend on the repeat alone."""
    _, inputs, size = x.shape
    generators = (torch.Generator().manual_seed(repeat) for repeat in range(repeats))
    uniform = torch.stack(
        [torch.rand(2, classes, size + 1, generator=generator) * 2 - 1 for generator in generators], 1
    )
    for_layer, for_gates = uniform[:, None].repeat(1, inputs, 1, 1, 1).to(x.device)
    return for_layer[..., 1:] / size**0.5, for_layer[..., 0] / size**0.5, for_gates[..., 1:] * 0.01 * 3**0.5


def _gate_gradient(locations: Tensor, gates: Tensor, upstream: Tensor) -> Tensor:
    """Through the sampled gates, where they are not clamped, and from the penalty on their chance of being open."""
    through = (gates - LOW) * (HIGH - gates) * (gates.frac() > 0) / ((HIGH - LOW) * TEMPERATURE)
    is_open = (locations - TEMPERATURE * math.log(-LOW / HIGH)).sigmoid_()
    return torch.addcmul(upstream * through, is_open, 1 - is_open, value=PENALTY)
