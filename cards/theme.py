"""What all charts share: colours, titles, legends, and their division into panels at two widths."""

import colorsys
import textwrap
from collections.abc import Callable, Sequence
from typing import Any

import altair as alt
import pandas as pd

from morpholens.cards.plot import NARROW, SIDE
from morpholens.core.classes import OTHER

# For classes alone. The first seven are Okabe and Ito's, which colour-blind readers can tell apart.
CLASS_COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#d8c800"]
# For all else, such as outcomes and controls, from Paul Tol's muted scheme.
OTHER_COLOURS = ["#332288", "#999933", "#882255", "#222222", "#44aa99", "#ddcc77", "#aa4499", "#117733"]
GREY, SLATE = "#999999", "#66788a"
GOLDEN_ANGLE = 0.381966  # Of a turn. Hues that far apart never recur.
FONT_SIZE, LETTER_WIDTH, LINE_HEIGHT, GAP = 12, 7, 14, 16  # In pixels.
MOST_COLUMNS = 4


def inline(table: pd.DataFrame) -> Any:
    """Values that Altair's limit on rows does not apply to."""
    return alt.InlineData(table.astype(object).where(table.notna(), None).to_dict("records"))


def spoken(column: str) -> str:
    return column.replace("_", " ").replace("f1", "F1")


def share_axis(column: str) -> Any:
    return alt.Axis(format="%", title=spoken(column), tickCount=4)


def colours_of(order: Sequence[str], of_classes: bool) -> dict[str, str]:
    """A colour follows from the place in `order`, so a class has the same one in every figure, and its own."""
    listed = CLASS_COLOURS if of_classes else OTHER_COLOURS
    colours = {}
    for place, name in enumerate(order):
        lightness = (0.3, 0.5, 0.7)[place % 3] + place / 1e4
        further = colorsys.hls_to_rgb(place * GOLDEN_ANGLE % 1, lightness % 1, 0.55 if of_classes else 0.25)
        colours[name] = listed[place] if place < len(listed) else "#" + bytes(int(255 * x) for x in further).hex()
    return colours | {OTHER: GREY} if OTHER in colours else colours


def colour(field: str, order: Sequence[str], table: pd.DataFrame, width: int | None) -> Any:
    """With a legend of that `width`, if any."""
    present = set(table[field])
    shown = {name: value for name, value in colours_of(order, field == "class").items() if name in present}
    scale = alt.Scale(domain=list(shown), range=list(shown.values()))
    return alt.Color(f"{field}:N", scale=scale, legend=legend(field, list(shown), width) if width else None)


def legend(field: str, names: Sequence[str], width: int) -> Any:
    entry = LETTER_WIDTH * max(map(len, map(str, names)), default=0) + 45
    return alt.Legend(title=spoken(field), columns=max(1, (width - 40) // entry), labelLimit=width - 60)


def wrapped(text: str, pixels: int, letter_width: float = LETTER_WIDTH) -> list[str]:
    return textwrap.wrap(text, int(pixels / letter_width)) or [""]


def in_panels(
    table: pd.DataFrame,
    draw: Callable[[int], Any],
    width: int,
    margin: int,
    least: int,
    panels: str | None = None,
    gap: int = GAP,
) -> Any:
    """A panel for each system and each value of `panels`, all on the same axes.

    `draw` takes a panel's width, which is at `least` so many pixels. The axis on the left takes the `margin`.
    """
    keys = [key for key in (SIDE if panels != "system" else None, panels) if key in table]
    if not keys:
        return draw(min(width - margin - gap, 480)).properties(data=inline(table))
    names = table[keys].astype(str).agg(": ".join, axis=1)
    places = pd.DataFrame({key: pd.factorize(table[key])[0] for key in reversed(keys)})
    table = table.assign(panel=names, panel_place=places.groupby(list(places)).ngroup().to_numpy())
    columns = min(table[keys[0]].nunique(), MOST_COLUMNS, max(1, (width - margin) // (least + gap)))
    if table[keys[0]].nunique() == MOST_COLUMNS and columns == 3:
        columns = 2
    panel_width = min((width - margin) // columns - gap, 480)
    table["panel"] = ["\n".join(wrapped(name, panel_width + gap)) for name in table["panel"]]
    header = alt.Header(labelExpr=r"split(datum.label, '\n')", labelFontWeight="bold", titleFontWeight="normal")
    title = f"by {spoken(panels)}" if panels and panels != "system" else None
    facet = alt.Facet("panel:N", title=title, sort=alt.EncodingSortField("panel_place", "min"), header=header)
    return draw(panel_width).facet(facet, data=inline(table), columns=columns, spacing={"column": gap, "row": GAP})


def specification(chart: Any, title: str, subject: str, width: int) -> dict[str, Any]:
    """Vega-Lite's, with the title and the theme."""
    text = {"labelFontSize": FONT_SIZE, "titleFontSize": FONT_SIZE}
    heading = {"text": wrapped(title, width, 8), "subtitle": wrapped(subject, width, 6.5) if subject else None}
    config = {
        "axis": text | {"titleFontWeight": "normal", "gridColor": "#ececec"},
        "header": text,
        "legend": text | {"orient": "bottom", "titleFontWeight": "normal", "direction": "horizontal"},
        "text": {"fontSize": FONT_SIZE - (width == NARROW)},
        "title": {"anchor": "start", "frame": "bounds", "fontSize": 14, "offset": 10, "subtitleColor": "#555555"},
        "view": {"stroke": None},
    }
    return chart.to_dict(validate=False) | {"title": heading, "config": config}
