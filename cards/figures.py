"""The kinds of chart that reports are made of."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import pandas as pd

from morpholens.error_analysis.classes import OTHER

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#f0e442", "#000000"]
GREY = "#999999"


def _data(table: pd.DataFrame) -> Any:
    """Inline values, which Altair's limit on rows does not apply to."""
    return alt.InlineData(table.astype(object).where(table.notna(), None).to_dict("records"))


def colour(field: str, order: Sequence[str], legend: bool = True) -> Any:
    """A value's colour follows from its place in `order`, so a class has the same one in every figure."""
    colours = [GREY if name == OTHER or i >= len(COLOURS) else COLOURS[i] for i, name in enumerate(order)]
    scale = alt.Scale(domain=list(order), range=colours)
    return alt.Color(
        f"{field}:N", scale=scale, legend=alt.Legend(title=field.replace("_", " ")) if legend else None
    )


def share_axis(title: str) -> Any:
    return alt.Axis(format="%", title=title.replace("_", " "))


def bars(
    table: pd.DataFrame,
    label: str,
    share: str,
    classes: Sequence[str] | None = None,
    reference: str | None = None,
) -> Any:
    """A bar per row, with whiskers if the table has an `interval`, and a mark at the column `reference`."""
    if whiskers := "interval" in table:
        table = table.assign(low=table["interval"].str[0], high=table["interval"].str[1])
    labels = alt.Y(f"{label}:N", sort=table[label].tolist(), title=None, axis=alt.Axis(labelLimit=300))
    base, axis = alt.Chart(_data(table), width=460).encode(y=labels), share_axis(share)
    chart = base.mark_bar(color=COLOURS[0]).encode(x=alt.X(f"{share}:Q", axis=axis))
    if classes:
        chart = chart.encode(color=colour(label, classes, legend=False))
    if reference:
        chart += base.mark_tick(color="black", thickness=3, opacity=1).encode(
            x=alt.X(f"{reference}:Q", axis=axis)
        )
    return chart + base.mark_rule().encode(x=alt.X("low:Q", axis=axis), x2="high:Q") if whiskers else chart


def curves(
    table: pd.DataFrame,
    x: str,
    y: str,
    *,
    shares: bool = True,
    by: str | None = None,
    order: Sequence[str] = (),
) -> Any:
    """The mean over seeds as a line, in a band from the lowest seed to the highest."""
    base = alt.Chart(_data(table), width=360, height=220).encode(
        x=alt.X(f"{x}:Q", axis=alt.Axis(tickMinStep=1, format="d"))
    )
    base = base.encode(color=colour(by, order) if by else alt.value(COLOURS[0]))
    axis = share_axis(y) if shares else alt.Axis(title=y)
    band = base.mark_area(opacity=0.2).encode(y=alt.Y(f"min({y}):Q", axis=axis), y2=f"max({y}):Q")
    return band + base.mark_line(point=table[x].nunique() < 15).encode(y=alt.Y(f"mean({y}):Q", axis=axis))
