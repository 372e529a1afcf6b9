"""A chart that is not yet drawn, so that it can take several systems' rows, and either width."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd

WIDE, NARROW = 780, 340  # In pixels: for paper and large screens, and for phones.
SIDE = "side"  # The column that names the system, where several stand side by side.


@dataclass(frozen=True)
class Plot:
    """`draw` makes an Altair chart of such a table, at a width. If it `is_scaled`, one drawing serves both."""

    table: pd.DataFrame
    draw: Callable[[pd.DataFrame, int], Any]
    is_scaled: bool = False
