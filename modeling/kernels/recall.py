"""The transducer's search for relatives, compiled."""

import inspect

from numba.extending import register_jitable

from morpholens.modeling.kernels.numbers import HELPER_OPTIONS, kernel
from morpholens.modeling.transducer import recall as plain

for _, function in inspect.getmembers(plain, inspect.isfunction):
    if function.__module__ == plain.__name__:
        register_jitable(**HELPER_OPTIONS)(function)

recall = kernel(plain.recall)
