"""What all kernels compute with. Everything here can be vectorised, which a call to the C library's exp cannot."""

import math
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
import torch
from numba.extending import overload
from torch import Tensor

OPTIONS: dict[str, Any] = {
    "fastmath": {"contract", "reassoc", "nsz", "arcp"},  # Not those that assume away NaN, by which divergence shows.
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}
HELPER_OPTIONS: dict[str, Any] = OPTIONS | {"no_cpython_wrapper": True}  # Quicker to compile.
# Numba's cache notices a change only in the file of the kernel itself. After editing a helper, delete __pycache__.
kernel: Callable[[Callable], Any] = numba.njit(cache=True, nogil=True, **OPTIONS)
inlined: Callable[[Callable], Any] = numba.njit(forceinline=True, **HELPER_OPTIONS)

ZERO, HALF, ONE, TWO = np.float32(0), np.float32(0.5), np.float32(1), np.float32(2)
LOG_2, LOG2_E = np.float32(np.log(2)), np.float32(np.log2(np.e))
TAYLOR = tuple(np.float32(1 / math.factorial(power)) for power in reversed(range(7)))
LARGEST_EXPONENT = np.float32(60)  # Far enough from denormal numbers, which are slow.


def as_array(tensor: Tensor) -> np.ndarray:
    """Shares a contiguous tensor's memory. NumPy has no bfloat16, so that comes as its bits, for `read` and `write`."""
    tensor = tensor.detach().contiguous()
    return (tensor.view(torch.uint16) if tensor.dtype == torch.bfloat16 else tensor).numpy()


def as_float32(tensor: Tensor) -> np.ndarray:
    return as_array(tensor.detach().float())


def read(value: Any) -> Any:
    """An element of `as_array`, as float32."""
    raise NotImplementedError("only for kernels")


@overload(read, jit_options={"forceinline": True})
def _read(value):  # type: ignore[no-untyped-def]  # Numba wants the signature of the lambdas.
    if value == numba.uint16:
        return lambda value: np.uint32(np.uint32(value) << np.uint32(16)).view(np.float32)
    return lambda value: value


def write(array: Any, index: Any, value: Any) -> None:
    """`array[index] = value`, rounded to the nearest bfloat16 if the array holds those."""
    raise NotImplementedError("only for kernels")


@overload(write, jit_options={"forceinline": True})
def _write(array, index, value):  # type: ignore[no-untyped-def]
    def rounded(array, index, value):  # type: ignore[no-untyped-def]
        array[index] = (np.float32(value).view(np.uint32) + np.uint32(0x8000)) >> np.uint32(16)

    def whole(array, index, value):  # type: ignore[no-untyped-def]
        array[index] = value

    return rounded if array.dtype == numba.uint16 else whole


@inlined
def exp(x: np.float32) -> np.float32:
    """A power of two, times the series for what is left over. It is right to about six digits."""
    x = -LARGEST_EXPONENT if x < -LARGEST_EXPONENT else x
    x = LARGEST_EXPONENT if x > LARGEST_EXPONENT else x
    power = np.floor(x * LOG2_E + HALF)
    rest = x - power * LOG_2
    series = ZERO
    for coefficient in TAYLOR:
        series = series * rest + coefficient
    return series * np.int32((np.int32(power) + np.int32(127)) << np.int32(23)).view(np.float32)


@inlined
def sigmoid(x: np.float32) -> np.float32:
    return ONE / (ONE + exp(-x))


@inlined
def tanh(x: np.float32) -> np.float32:
    return TWO * sigmoid(TWO * x) - ONE


@inlined
def softmax_in_place(scores: np.ndarray) -> None:
    highest = scores[0]
    for i in range(len(scores)):
        highest = max(highest, scores[i])
    total = ZERO
    for i in range(len(scores)):
        scores[i] = exp(scores[i] - highest)
        total += scores[i]
    for i in range(len(scores)):
        scores[i] /= total


@inlined
def add_features(hidden: np.ndarray, features: np.ndarray, weight: np.ndarray) -> None:
    """`hidden += features @ weight`, where most features are zero."""
    for feature in range(len(features)):
        value = features[feature]
        for i in range(len(hidden) if value else 0):
            hidden[i] += value * weight[feature, i]


@inlined
def spread_over_features(d_weight: np.ndarray, features: np.ndarray, d_hidden: np.ndarray) -> None:
    """The gradient of `add_features`."""
    for feature in range(len(features)):
        value = features[feature]
        for i in range(len(d_hidden) if value else 0):
            d_weight[feature, i] += value * d_hidden[i]
