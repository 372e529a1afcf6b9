"""Adadelta's step in one pass over the weights."""

import numpy as np
from numpy import ndarray

from morpholens.modeling.kernels.numbers import kernel


@kernel
def step(
    weights: ndarray, gradient: ndarray, gradients: ndarray, updates: ndarray, rate: float, new: float, epsilon: float
) -> None:
    """The arrays are flat. `gradients` and `updates` are the running means of squares, plus `epsilon`."""
    rate32, new32, epsilon32 = np.float32(rate), np.float32(new), np.float32(epsilon)
    for i in range(len(weights)):
        gradients[i] += new32 * (gradient[i] * gradient[i] + epsilon32 - gradients[i])
        update = gradient[i] * np.sqrt(updates[i] / gradients[i])
        weights[i] -= rate32 * update
        updates[i] += new32 * (update * update + epsilon32 - updates[i])
