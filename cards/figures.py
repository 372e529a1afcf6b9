"""The kinds of chart that reports are made of."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import pandas as pd

from morpholens.cards.plot import NARROW, Plot
from morpholens.cards.text import percent
from morpholens.cards.theme import (
    GREY,
    LETTER_WIDTH,
    LINE_HEIGHT,
    OTHER_COLOURS,
    SLATE,
    colour,
    in_panels,
    inline,
    legend,
    share_axis,
    spoken,
    wrapped,
)

AXIS_MARGIN = 55  # Pixels for an axis of numbers.
DASHES = [[1, 0], [7, 3], [2, 2], [9, 3, 2, 3], [4, 4]]  # So that a line shows through another that covers it.
MOST_POINTS = 15


def bars(
    table: pd.DataFrame, label: str, share: str, classes: Sequence[str] | None = None, reference: str | None = None
) -> Plot:
    """A bar per row, with whiskers if the table has an `interval`, and a mark at the column `reference`."""
    ends = table["interval"].str if "interval" in table else [table[share]] * 2
    shown = table[[label, share, *filter(None, [reference])]].assign(low=ends[0], high=ends[1])
    shown["figure"] = table[share].map(percent, na_action="ignore")

    def draw(rows: pd.DataFrame, width: int) -> Any:
        rows, labels, step, margin = _labelled(rows, label, width)
        base, axis = alt.Chart().encode(y=labels), share_axis(share)
        fill = colour(label, classes, rows, None) if classes else alt.value(SLATE)
        layers = [
            base.mark_bar(size=15).encode(x=alt.X(f"{share}:Q", axis=axis), color=fill),
            base.mark_rule().encode(x="low:Q", x2="high:Q"),
            base.mark_text(align="right", dx=42, x="width")
            .transform_filter("isValid(datum.figure)")
            .encode(text="figure:N"),
        ]
        if reference:
            layers.append(base.mark_tick(color="black", thickness=3, size=19, opacity=1).encode(x=f"{reference}:Q"))
        chart = alt.layer(*layers, height=alt.Step(step))
        return in_panels(rows, lambda pixels: chart.properties(width=pixels), width, margin, 100, gap=56)

    return Plot(shown, draw)


def stacked(table: pd.DataFrame, label: str, order: Sequence[str], by: str = "class") -> Plot:
    """A bar for each label, divided by `share`."""
    in_order = table.iloc[pd.factorize(table[label])[0].argsort(kind="stable")]
    shown = in_order.loc[in_order["share"] > 0, [label, by, "share"]]

    def draw(rows: pd.DataFrame, width: int) -> Any:
        rows, labels, step, margin = _labelled(rows.assign(rank=rows[by].map(list(order).index)), label, width)
        x = alt.X("share:Q", axis=share_axis("share"), scale=alt.Scale(domain=[0, 1]))
        chart = alt.Chart(height=alt.Step(step)).mark_bar(size=17, stroke="white", strokeWidth=0.5)
        chart = chart.encode(x=x, y=labels, color=colour(by, order, rows, width), order="rank:Q")
        return in_panels(rows, lambda pixels: chart.properties(width=pixels), width, margin, 110)

    return Plot(shown, draw)


def estimates(table: pd.DataFrame, quantity: str, number_format: str) -> Plot:
    """A dot for each `value`, on a line from `low` to `high`."""

    def draw(rows: pd.DataFrame, width: int) -> Any:
        rows, labels, step, margin = _labelled(rows, "label", width)
        base = alt.Chart(inline(rows), width=width - margin - 20, height=alt.Step(step)).encode(y=labels.title(None))
        x = alt.X("value:Q", axis=alt.Axis(format=number_format, title=quantity, tickCount=4))
        x = x.scale(zero=number_format != "%", padding=8, nice=False)  # For a difference, zero is the point.
        dots = base.mark_circle(size=60, color=OTHER_COLOURS[0], opacity=1).encode(x=x)
        return base.mark_rule(strokeWidth=2, color=SLATE).encode(x="low:Q", x2="high:Q") + dots

    return Plot(table, draw)


def _labelled(rows: pd.DataFrame, label: str, width: int) -> tuple[pd.DataFrame, Any, int, int]:
    """The rows with long labels broken into lines, their axis, and the pixels that a row and the axis need."""
    lines = {name: wrapped(str(name), 135 if width == NARROW else 190) for name in rows[label].unique()}
    texts = {name: "\n".join(broken) for name, broken in lines.items()}
    longest = max(len(line) for broken in [*lines.values(), [label]] for line in broken)
    axis = alt.Axis(
        labelExpr=r"split(datum.label, '\n')",
        labelLimit=0,
        labelOffset=alt.ExprRef(rf"{LINE_HEIGHT / 2} * (1 - length(split(datum.value, '\n')))"),
        titleAngle=0,
        titleAlign="right",
        titleColor="#555555",
        titleX=-7,
        titleY=-2,
    )
    y = alt.Y("line:N", title=spoken(label), scale=alt.Scale(domain=list(dict.fromkeys(texts.values()))), axis=axis)
    step = LINE_HEIGHT * max(map(len, lines.values()), default=1) + 7
    return rows.assign(line=rows[label].map(texts)), y, step, LETTER_WIDTH * longest + 15


def curves(table: pd.DataFrame, x: str, y: str, **options: Any) -> Plot:
    """Lines over a number, such as the epoch."""
    return _lines(table, x, y, is_ordinal=False, **options)


def steps(table: pd.DataFrame, x: str, y: str, **options: Any) -> Plot:
    """Lines over labels, in the table's order."""
    return _lines(table, x, y, is_ordinal=True, **options)


def _lines(
    table: pd.DataFrame,
    x: str,
    y: str,
    *,
    is_ordinal: bool,
    shares: bool = True,
    by: str | None = None,
    order: Sequence[str] = (),
    panels: str | None = None,
) -> Plot:
    """The mean over seeds as a line, in a band from the lowest seed to the highest."""
    groups = table.groupby(list(filter(None, [panels, by, x])), sort=False, as_index=False)

    def draw(rows: pd.DataFrame, width: int) -> Any:
        across = alt.X(f"{x}:Q", title=spoken(x), axis=alt.Axis(format="~f", tickCount=5, tickMinStep=1))
        if is_ordinal:
            scale, axis = alt.Scale(domain=rows[x].unique().tolist()), alt.Axis(labelAngle=0, labelOverlap=True)
            across = alt.X(f"{x}:O", title=spoken(x), scale=scale, axis=axis)
        base = alt.Chart().encode(x=across, color=colour(by, order, rows, width) if by else alt.value(SLATE))
        up = alt.Y("mean:Q", axis=share_axis(y) if shares else alt.Axis(title=spoken(y), tickCount=4))
        line, dots = base.mark_line().encode(y=up), base.mark_point(filled=True, size=30, opacity=1).encode(y=up)
        if by:
            names = [name for name in order if name in set(rows[by])]
            key = legend(by, names, width)
            line = line.encode(strokeDash=alt.StrokeDash(f"{by}:N", legend=None).scale(domain=names, range=DASHES))
            dots = dots.encode(shape=alt.Shape(f"{by}:N", legend=key).scale(domain=names))
        band = base.mark_area(fillOpacity=0.15).encode(y="low:Q", y2="high:Q")
        chart = alt.layer(line, band, dots if rows[x].nunique() < MOST_POINTS else dots.mark_point(size=4, filled=True))
        return in_panels(rows, lambda pixels: _sized(chart, pixels), width, AXIS_MARGIN, 120, panels)

    return Plot(groups[y].agg(mean="mean", low="min", high="max"), draw)


def _sized(chart: Any, width: int) -> Any:
    return chart.properties(width=width, height=min(200, max(110, width * 2 // 3)))


def tree(nodes: pd.DataFrame) -> Plot:
    """An outline: a line of text for each node, indented by its depth and joined to its parent."""

    def draw(rows: pd.DataFrame, width: int) -> Any:
        indent = 7 if width == NARROW else 18
        rows = rows.assign(x=indent * rows["depth"], left=indent * (rows["depth"] - 0.7), top=rows["parent"] + 0.5)
        y = alt.Y("row:Q", axis=None, scale=alt.Scale(domain=[len(rows), -1], nice=False))
        base = alt.Chart(inline(rows), width=NARROW - 20, height=17 * (len(rows) + 1)).encode(y=y)
        edges = base.transform_filter("datum.depth > 0").mark_rule(color=GREY)
        edges = edges.encode(x=alt.X("left:Q", scale=None, axis=None))
        text = base.mark_text(align="left", dx=2).encode(
            x=alt.X("x:Q", scale=None, axis=None),
            text="text:N",
            color=alt.condition("datum.is_leaf", alt.value(OTHER_COLOURS[2]), alt.value("black")),
        )
        return edges.encode(x2="x:Q") + edges.encode(y2="top:Q") + text

    return Plot(nodes, draw)


def heat_map(table: pd.DataFrame, x: str, y: str, share: str) -> Plot:
    def draw(rows: pd.DataFrame, width: int) -> Any:
        scale = alt.Scale(domain=rows[x].unique().tolist())
        base = alt.Chart().encode(
            x=alt.X(f"{x}:O", scale=scale, title=spoken(x), axis=alt.Axis(labelAngle=0)),
            y=alt.Y(f"{y}:O", scale=scale, title=spoken(y)),
        )
        shade = alt.Color(f"{share}:Q", scale=alt.Scale(range=["white", "#9fb0c2"], interpolate="rgb"), legend=None)
        numbers = base.mark_text().encode(text=alt.Text(f"{share}:Q", format=".0%"))
        chart = alt.layer(base.mark_rect().encode(color=shade), numbers, width=270, height=220)
        return in_panels(rows, lambda _: chart, width, AXIS_MARGIN, 270)

    return Plot(table, draw)


def named_points(
    points: pd.DataFrame, x: str, y: str, name: str, *, by: str, order: Sequence[str], panels: str
) -> Plot:
    """A scatter plot for each panel. A name is left out where it would cover another."""

    def draw(rows: pd.DataFrame, width: int) -> Any:
        rows = rows.assign(label=_names_with_room(rows, x, y, name, panels))
        base = alt.Chart().encode(
            x=alt.X(f"{x}:Q", axis=share_axis(x), scale=alt.Scale(domain=[0, 1])),
            y=alt.Y(f"{y}:Q", title=spoken(y), scale=alt.Scale(zero=False)),
            color=colour(by, order, rows, width),
        )
        names = base.mark_text(align="left", dx=4, fontSize=11).encode(text="label:N")
        chart = alt.layer(base.mark_circle(size=24, opacity=0.5).encode(description=f"{name}:N"), names, height=300)
        return in_panels(rows, lambda pixels: chart.properties(width=pixels), width, AXIS_MARGIN, 230, panels, gap=45)

    return Plot(points[[x, y, name, by, panels]], draw)


def _names_with_room(points: pd.DataFrame, x: str, y: str, name: str, panels: str) -> list[str]:
    lines = (points[y] - points[y].min()) / (points[y].max() - points[y].min() or 1) * 20  # Of text, in a panel.
    placed, names = list[tuple[str, float, float]](), []
    for panel, across, line, text in zip(points[panels], points[x], lines, points[name], strict=True):
        is_free = not any(panel == p and abs(across - a) < 0.25 and abs(line - n) < 1 for p, a, n in placed)
        placed += [(panel, across, line)] * is_free
        names.append(text.replace(" ", "") if is_free else "")
    return names


def scatter_row(points: pd.DataFrame, colourings: Sequence[str], everything: pd.DataFrame) -> Plot:
    """The same `x` and `y` once for each colouring. `everything` fixes the colours across rows."""

    def panel(field: str, pixels: int) -> Any:
        if pd.api.types.is_numeric_dtype(points[field]):
            scale = alt.Scale(type="quantize", scheme="viridis", domain=everything[field].agg(["min", "max"]).tolist())
            key = alt.Legend(type="gradient", title=spoken(field), gradientLength=pixels, format="d")
            colours = alt.Color(f"{field}:Q", scale=scale, legend=key)
        else:
            colours = colour(field, sorted(set(everything[field])), points, pixels + 45)
        bare = alt.Axis(labels=False, ticks=False, grid=False)
        chart = alt.Chart(width=pixels, height=pixels).mark_circle(size=18)
        return chart.encode(
            x=alt.X("x:Q", axis=bare, title="t-SNE 1"),
            y=alt.Y("y:Q", axis=bare, title="t-SNE 2"),
            color=colours,
            opacity=alt.condition("datum.marked", alt.value(1), alt.value(0.3)),
            description="lemma:N",
        )

    def draw(rows: pd.DataFrame, width: int) -> Any:
        panels = [panel(field, NARROW // 2 - 45) for field in colourings]
        return alt.concat(*panels, data=inline(rows), columns=2).resolve_scale(color="independent")

    return Plot(points[["x", "y", "marked", "lemma", *colourings]], draw, is_scaled=True)
