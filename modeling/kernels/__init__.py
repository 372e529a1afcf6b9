"""Operators that numba compiles for a CPU. Each is tested against the plain PyTorch equations that it stands in for.

Importing numba takes longer than inflecting a few words, so each module is imported when first used.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
