"""Operators that numba compiles for a CPU. Each is tested against the plain equations that it stands in for.

Loading them takes longer than inflecting a few words, so a process does without until they would have paid off.
"""

import sys

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

SECONDS_TO_LOAD = 0.7
_seconds_lost = 0.0


def note_saving(seconds: float) -> None:
    """What they would save on the work that is about to be done."""
    global _seconds_lost
    _seconds_lost += seconds


def are_worth_loading() -> bool:
    return _seconds_lost > SECONDS_TO_LOAD or "numba" in sys.modules
