"""`torch.optim.Adadelta` for one flat buffer, with one root for its two and without its temporary tensors."""

from typing import Any

import torch
from torch import Tensor

from morpholens.modeling import kernels

EPSILON = 1e-6


class Adadelta(torch.optim.Optimizer):
    """Each running mean is stored with epsilon added, which also keeps it from sinking into denormal numbers."""

    def __init__(self, weights: Tensor, rho: float) -> None:
        super().__init__([weights], {"lr": 1.0, "rho": rho})
        self.state[weights] = {name: torch.full_like(weights, EPSILON) for name in ("gradients", "updates")}
        self.scratch = torch.empty_like(weights)
        self.epsilon = weights.new_tensor(EPSILON)

    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        (weights,) = group["params"]
        new = 1 - group["rho"]
        gradients, updates = self.state[weights]["gradients"], self.state[weights]["updates"]
        if weights.is_cpu:
            arrays = (tensor.view(-1).numpy() for tensor in (weights, weights.grad, gradients, updates))
            kernels.adadelta.step(*arrays, group["lr"], new, EPSILON)
            return
        gradients.lerp_(torch.addcmul(self.epsilon, weights.grad, weights.grad, out=self.scratch), new)
        update = torch.div(gradients, updates, out=self.scratch).rsqrt_().mul_(weights.grad)
        weights.sub_(update, alpha=group["lr"])
        updates.lerp_(torch.addcmul(self.epsilon, update, update, out=self.scratch), new)
