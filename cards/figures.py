"""The kinds of chart that reports are made of."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import pandas as pd

from morpholens.core.classes import OTHER

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#f0e442", "#000000"]
GREY = "#999999"


def _data(table: pd.DataFrame) -> Any:
    """Inline values, which Altair's limit on rows does not apply to."""
    return alt.InlineData(table.astype(object).where(table.notna(), None).to_dict("records"))


def colour(field: str, order: Sequence[str], table: pd.DataFrame, legend: bool = True) -> Any:
    """A value's colour follows from its place in `order`, so a class has the same one in every figure."""
    present = set(table[field])
    shown = {
        name: GREY if name == OTHER else COLOURS[i % len(COLOURS)] for i, name in enumerate(order) if name in present
    }
    scale = alt.Scale(domain=list(shown), range=list(shown.values()))
    return alt.Color(f"{field}:N", scale=scale, legend=alt.Legend(title=field.replace("_", " ")) if legend else None)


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
        chart = chart.encode(color=colour(label, classes, table, legend=False))
    if reference:
        chart += base.mark_tick(color="black", thickness=3, opacity=1).encode(x=alt.X(f"{reference}:Q", axis=axis))
    return chart + base.mark_rule().encode(x=alt.X("low:Q", axis=axis), x2="high:Q") if whiskers else chart


def stacked(table: pd.DataFrame, label: str, order: Sequence[str], by: str = "class") -> Any:
    """A bar for each label, divided by `share`."""
    table = table.assign(rank=table[by].map(list(order).index))
    return (
        alt.Chart(_data(table), width=460)
        .mark_bar()
        .encode(
            x=alt.X("share:Q", axis=share_axis("share"), scale=alt.Scale(domain=[0, 1])),
            y=alt.Y(f"{label}:N", sort=table[label].unique().tolist(), title=None),
            color=colour(by, order, table),
            order="rank:Q",
        )
    )


def curves(table: pd.DataFrame, x: str, y: str, **options: Any) -> Any:
    """Lines over a number, such as the epoch."""
    return _lines(
        table,
        alt.X(f"{x}:Q", axis=alt.Axis(tickMinStep=1, format="d")),
        y,
        points=table[x].nunique() < 15,
        **options,
    )


def steps(table: pd.DataFrame, x: str, y: str, **options: Any) -> Any:
    """Lines over labels, in the table's order."""
    axis = alt.X(f"{x}:O", sort=table[x].unique().tolist(), axis=alt.Axis(labelAngle=0, title=x.replace("_", " ")))
    return _lines(table, axis, y, points=True, **options)


def _lines(
    table: pd.DataFrame,
    x: Any,
    y: str,
    *,
    points: bool,
    shares: bool = True,
    by: str | None = None,
    order: Sequence[str] = (),
    panels: str | None = None,
) -> Any:
    """The mean over seeds as a line, in a band from the lowest seed to the highest."""
    base = alt.Chart(width=220 if panels else 360, height=150 if panels else 220)
    base = base.encode(x=x, color=colour(by, order, table) if by else alt.value(COLOURS[0]))
    axis = share_axis(y) if shares else alt.Axis(title=y)
    band = base.mark_area(fillOpacity=0.15).encode(y=alt.Y(f"min({y}):Q", axis=axis), y2=f"max({y}):Q")
    chart = alt.layer(band, base.mark_line(point=points).encode(y=alt.Y(f"mean({y}):Q", axis=axis)), data=_data(table))
    if not panels:
        return chart
    return chart.facet(
        alt.Facet(f"{panels}:N", title=panels.replace("_", " "), sort=table[panels].unique().tolist()),
        columns=3,
    )


def tree(nodes: pd.DataFrame) -> Any:
    """An outline: a line of text for each node, indented by its depth and joined to its parent."""
    width = 18 * int(nodes["depth"].max()) + 320
    nodes = nodes.assign(x=18 * nodes["depth"], left=18 * nodes["depth"] - 12, top=nodes["parent"] + 0.5)
    y = alt.Y("row:Q", axis=None, scale=alt.Scale(domain=[len(nodes), -1], nice=False))
    base = alt.Chart(_data(nodes), width=width, height=17 * (len(nodes) + 1)).encode(y=y)
    edges = (
        base.transform_filter("datum.depth > 0").mark_rule(color=GREY).encode(x=alt.X("left:Q", scale=None, axis=None))
    )
    text = base.mark_text(align="left", dx=2).encode(
        x=alt.X("x:Q", scale=None, axis=None),
        text="text:N",
        color=alt.condition("datum.is_leaf", alt.value(COLOURS[0]), alt.value("black")),
    )
    return (edges.encode(x2="x:Q") + edges.encode(y2="top:Q") + text).configure_view(stroke=None)


def heat_map(table: pd.DataFrame, x: str, y: str, share: str) -> Any:
    order = table[x].unique().tolist()
    base = alt.Chart(_data(table), width=280, height=240).encode(
        x=alt.X(f"{x}:O", sort=order, axis=alt.Axis(labelAngle=0)),
        y=alt.Y(f"{y}:O", sort=order, title=y.replace("_", " ")),
    )
    cells = base.mark_rect().encode(
        color=alt.Color(f"{share}:Q", scale=alt.Scale(range=["white", COLOURS[5]]), legend=None)
    )
    return cells + base.mark_text().encode(text=alt.Text(f"{share}:Q", format=".0%"))


def named_points(points: pd.DataFrame, x: str, y: str, name: str, *, by: str, panels: str) -> Any:
    """A scatter plot for each panel, on shared axes. A name is left out where it would cover another's."""
    span = points[y].max() - points[y].min() or 1
    places = pd.DataFrame({"panel": points[panels], "x": points[x] * 6 // 1, "y": points[y] / span * 22 // 1})
    points = points.assign(label=points[name].str.replace(" ", "").where(~places.duplicated(), ""))
    base = alt.Chart(width=300, height=300).encode(
        x=alt.X(f"{x}:Q", axis=share_axis(x), scale=alt.Scale(domain=[0, 1])),
        y=alt.Y(f"{y}:Q", scale=alt.Scale(zero=False)),
        color=colour(by, points[by].unique().tolist(), points),
    )
    dots = base.mark_circle(size=30).encode(description=f"{name}:N")
    names = base.mark_text(align="left", dx=4, fontSize=10).encode(text="label:N")
    order = points[panels].unique().tolist()
    return alt.layer(dots, names, data=_data(points)).facet(alt.Facet(f"{panels}:N", title=None, sort=order), columns=2)


def scatter_row(points: pd.DataFrame, colourings: Sequence[str], everything: pd.DataFrame) -> Any:
    """The same `x` and `y` once for each colouring. `everything` fixes the colours across rows."""

    def panel(field: str) -> Any:
        is_number = pd.api.types.is_numeric_dtype(points[field])
        colours = (
            alt.Color(f"{field}:Q", scale=alt.Scale(scheme="viridis"))
            if is_number
            else colour(field, sorted(set(everything[field])), points)
        )
        return (
            alt.Chart(width=200, height=200)
            .mark_circle(size=22)
            .encode(
                x=alt.X("x:Q", axis=None),
                y=alt.Y("y:Q", axis=None),
                color=colours.legend(orient="bottom", title=field.replace("_", " "), columns=4, gradientLength=150),
                opacity=alt.condition("datum.marked", alt.value(1), alt.value(0.3)),
                description="lemma:N",
            )
        )

    return alt.hconcat(*map(panel, colourings), data=_data(points)).resolve_scale(color="independent")
