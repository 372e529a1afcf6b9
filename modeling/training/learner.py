"""One optimisation step for a stack of independent seeds."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from morpholens.core.models.vocabulary import PAD, UNK
from morpholens.modeling.networks.configuration import InflectionConfig
from morpholens.modeling.networks.dropout import Dropout, HashedDropout
from morpholens.modeling.networks.layers import Layers
from morpholens.modeling.networks.network import Encoding, Network
from morpholens.modeling.training.adadelta import Adadelta
from morpholens.modeling.training.batches import DROPOUT, Batch, generator
from morpholens.modeling.training.recipes import Recipe

WEIGHT_COPIES = 7  # The weights, the best ones, two of their gradient, and the optimiser's three.


def compute_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 on a CPU that has instructions for it. PyTorch's emulation elsewhere is slower than float32."""
    native = torch.backends.cpu.get_cpu_capability() == "AVX512" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if device.type == "cpu" and native else torch.float32


class Learner:
    """All weights lie in one float32 buffer [seed, weight].

    The optimiser works value by value and clipping row by row, so no seed can affect another.
    """

    def __init__(
        self,
        layers_class: type[Layers],
        config: InflectionConfig,
        recipe: Recipe,
        seeds: Sequence[int],
        device: torch.device,
    ) -> None:
        self.layers_class = layers_class
        self.config = config
        self.recipe = recipe
        self.seeds = seeds
        self.device = device
        self.dtype = compute_dtype(device)
        self.dropout = Dropout() if device.type == "cpu" else HashedDropout(len(seeds), device)
        rows = []
        for seed in seeds:
            parameters = dict(layers_class.from_seed(config, seed).named_parameters())
            rows.append(torch.cat([parameter.detach().flatten() for parameter in parameters.values()]))
        self.shapes = {name: parameter.shape for name, parameter in parameters.items()}
        self.weights = torch.stack(rows).to(device)
        self.weights.grad = self.gradient = torch.zeros_like(self.weights)
        self.optimiser = self._optimiser()

    def _optimiser(self) -> torch.optim.Optimizer:
        recipe = self.recipe
        if recipe.optimiser == "adadelta":
            return Adadelta(self.weights, recipe.rho)
        return torch.optim.AdamW([self.weights], betas=(0.9, 0.98), weight_decay=recipe.weight_decay, fused=True)

    def named(self, flat: Tensor) -> dict[str, Tensor]:
        parts = flat.split([shape.numel() for shape in self.shapes.values()], 1)
        return {name: part.unflatten(1, shape) for (name, shape), part in zip(self.shapes.items(), parts, strict=True)}

    def start_epoch(self, epoch: int, rank: int = 0) -> None:
        """Fix this epoch's dropout. Processes that share a batch draw different masks."""
        generators = [generator(DROPOUT + rank, seed, epoch) for seed in self.seeds]
        self.dropout.start_epoch(generators)

    def backward(self, batch: Batch, kernels: bool = True) -> Tensor:
        """Fill `gradient`, and return each seed's summed loss."""
        self.dropout.start_step()
        weights = {name: w.requires_grad_() for name, w in self.named(self.weights.to(self.dtype).detach()).items()}
        network = self.layers_class.network_class(self.config, weights, self.dropout, kernels)
        losses = network.loss(batch.target, _encoded(network, batch)).sum(1)
        gradients = torch.autograd.grad(
            losses.sum() / self.recipe.batch_size, list(weights.values()), materialize_grads=True
        )
        torch._foreach_copy_(list(self.named(self.gradient).values()), gradients)
        return losses.detach()

    def bytes_for(self, batch: Batch) -> int:
        """About what a step of the plain equations takes: what autograd keeps, as much again, and the weights."""
        kept = {}

        def note(tensor: Tensor) -> Tensor:
            kept[tensor.untyped_storage().data_ptr()] = tensor.numel() * torch.float32.itemsize
            return tensor

        with torch.random.fork_rng(devices=[]), torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor):
            self.backward(batch, kernels=False)
        return 2 * sum(kept.values()) + WEIGHT_COPIES * self.weights.nbytes

    def update(self, learning_rate: float) -> None:
        scale = self.recipe.clip / (torch.linalg.vector_norm(self.gradient, dim=1, keepdim=True) + 1e-6)
        self.gradient.mul_(scale.clamp_(max=1))
        self.optimiser.param_groups[0]["lr"] = learning_rate
        self.optimiser.step()

    def judge(self) -> Callable[[Batch], Tensor]:
        """A function from a batch to whether each word [seed, word] would be right under greedy decoding.

        It would be exactly when the best token is the right one at every teacher-forced step.
        """
        network = self.layers_class.network_class(self.config, self.named(self.weights.to(self.dtype)))

        @torch.no_grad()
        def right(batch: Batch) -> Tensor:
            best = network.teacher_forced(batch.target, _encoded(network, batch)).argmax(-1)
            is_writable = (best != UNK) | network.copies
            return (((best == batch.target) & is_writable) | (batch.target == PAD)).all(1)

        return right

    def state(self) -> dict[str, Tensor]:
        return {"weights": self.weights} | dict(self.optimiser.state[self.weights])

    def restore(self, state: dict[str, Tensor]) -> None:
        self.weights.copy_(state.pop("weights"))
        self.optimiser.load_state_dict(self.optimiser.state_dict() | {"state": {0: state}})


def _encoded(network: Network, batch: Batch) -> Encoding:
    return network.encode(batch.source, batch.vectors, batch.extras)
