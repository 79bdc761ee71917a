"""The main chart: decision regions, training rows, queries, and the chosen query's neighbours."""

import base64
import io
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image, ImageColor

from knn_core import TableModel
from knn_core.arrays import Array, Floats, Integers
from knn_core.explanation import Explanation
from knn_core.explanation.axes import Axis
from knn_core.explanation.plane import Plane
from knn_core.messages import tr
from knn_dashboard.figures import style
from knn_dashboard.figures.number_colors import NumberColors
from knn_dashboard.figures.style import INK, MUTED, PAPER, Figure, Palette, literal, shown

MOST_ROWS, MOST_QUERIES, MOST_LINES = 500, 60, 150
MOST_IN_LEGEND, MOST_NAMED = 12, 12
REGION_OPACITY = 0.2
LAYERS = ("regions", "lines", "outline")

Trace = dict[str, Any]


def neighborhood(
    plane: Plane,
    model: TableModel,
    palette: Palette,
    predictions: pd.DataFrame | None,
    explanation: Explanation | None,
    *,
    layers: tuple[str, ...] = LAYERS,
    linked: Integers | None = None,
) -> Figure:
    """`linked` are the rows to draw lines to; by default, those with a seat."""
    traces = _training_traces(plane, model, palette, drawn_rows(model))
    is_shaded, axes = "regions" in layers and plane.is_shaded, [_axis(plane.x), _axis(plane.y)]
    if explanation and predictions is not None:
        if linked is None:
            linked = explanation.ranking(min(explanation.seated, MOST_LINES)).rows
        for axis, places in zip(axes, _places(plane, linked), strict=True):
            axis["range"] = _taking_in(axis["range"], places)
        traces = [
            *([_lines(plane, linked)] if "lines" in layers else []),
            *(_outline(plane, explanation) if "outline" in layers else []),
            *traces,
            *([_highlights(plane, model, palette, linked)] if "lines" in layers else []),
            *_query_traces(plane, model, palette, predictions, explanation.position),
        ]
        if "regions" not in layers:  # the vote is still to come
            traces[-1]["marker"]["color"] = MUTED
    classes = len(model.classes_) if model.classes_ is not None and model.dataset.has_label else 0
    figure = style.figure(
        traces,
        *axes,
        images=[_regions(plane, model, palette)] if is_shaded else [],
        meta={"k": model.settings.k},
        clickanywhere=True,
        hoverdistance=8,
        showlegend=0 < classes <= MOST_IN_LEGEND,
    )
    figure["layout"]["legend"]["title"] = {"text": f"{literal(model.target_, 24)}:"}
    return figure


def blank_sheet(names: list[str], ranges: tuple[tuple[float, float], ...]) -> Figure:
    """Axes to draw the first points on."""
    x, y = (style.titled(name, range=list(span)) for name, span in zip(names, ranges, strict=True))
    return style.figure([{"type": "scatter", "x": [], "y": []}], x, y, clickanywhere=True)


def drawn_rows(model: TableModel) -> Integers:
    """A sample of a large table, with a few rows of each rare class."""
    dataset = model.dataset
    rows = dataset.shuffled[:MOST_ROWS]
    if dataset.classes and len(dataset.rows) > MOST_ROWS:
        counts = np.bincount(dataset.labels[rows], minlength=len(dataset.classes.labels))
        for code in np.flatnonzero(counts < 3)[:MOST_IN_LEGEND]:
            rows = np.append(rows, np.flatnonzero(dataset.labels == code)[:5])
    return np.unique(rows)


def rows_out_of_view(plane: Plane) -> int:
    """How many of the drawn rows lie beyond the axes."""
    rows = drawn_rows(plane.model)
    beyond = np.zeros(len(rows), bool)
    for axis in plane.x, plane.y:
        (low, high), places = axis.range, axis.place_rows(rows)
        beyond |= (places < low) | (places > high)
    return int(beyond.sum())


def _axis(axis: Axis) -> dict[str, Any]:
    ticks = style.ticks(axis.ticks) if axis.ticks else {}
    if marks := axis.marks():
        ticks = {"tickvals": list(marks), "ticktext": list(marks.values())}
    return style.titled(axis.title, range=list(map(float, axis.range)), fixedrange=False, **ticks)


def _taking_in(span: list[float], places: Floats) -> list[float]:
    """The axes leave outliers out, but never a neighbour."""
    low, high = span
    least, greatest = np.nanmin([*places, high]), np.nanmax([*places, low])
    margin = 0.03 * (high - low)
    return [
        float(least - margin if least < low else low),
        float(greatest + margin if greatest > high else high),
    ]


def _places(plane: Plane, rows: Integers) -> tuple[Floats, Floats]:
    """Rows in one category are spread out a little, each always by the same amount."""

    def place(axis: Axis, stride: float) -> Floats:
        return axis.place_rows(rows) + (0.6 * (rows * stride % 1 - 0.5) if axis.ticks else 0)

    return place(plane.x, 0.7548777), place(plane.y, 0.5698403)


def _marker(model: TableModel, palette: Palette, labels: Array) -> dict[str, Any]:
    if model.classes_ is None:
        return {"color": labels, **NumberColors.of(model.dataset.labels).for_plotly()}
    names = model.classes_[labels]
    if len(set(labels)) == 1:
        return {"color": palette.color(names[0]), "symbol": palette.shape(names[0])}
    return {"color": list(map(palette.color, names)), "symbol": list(map(palette.shape, names))}


def _rows_trace(
    plane: Plane, model: TableModel, palette: Palette, rows: Integers, **marker: Any
) -> Trace:
    dataset, (x, y) = model.dataset, _places(plane, rows)
    labels = dataset.labels[rows]
    names = map(shown, labels) if model.classes_ is None else model.classes_[labels]
    row = tr("row {row}: {label}", row="%{customdata}", label="%{text}")
    if not dataset.has_label:
        row = tr("row {row}", row="%{customdata}")
    has_names = plane.map or any(axis.ticks or axis.marks() for axis in (plane.x, plane.y))
    place = "" if has_names else "<br>%{x}, %{y}"
    return {
        "type": "scatter",
        "mode": "markers",
        "x": x,
        "y": y,
        "marker": _marker(model, palette, labels) | marker,
        "text": list(map(cache(literal), names)),
        "customdata": dataset.rows[rows] + 1,
        "meta": "row",
        "hovertemplate": f"{row}{place}<extra></extra>",
    }


def _training_traces(
    plane: Plane, model: TableModel, palette: Palette, rows: Integers
) -> list[Trace]:
    look = {"size": 11 if len(rows) <= 40 else 8 if len(rows) <= 150 else 6, "line": {"width": 0}}
    if model.classes_ is None:
        bar = {"title": {"text": literal(model.target_, 14)}, "thickness": 10, "outlinewidth": 0}
        bar |= style.PLAIN_NUMBERS
        return [_rows_trace(plane, model, palette, rows, colorbar=bar, **look)]
    if len(model.classes_) > MOST_IN_LEGEND:
        return [_rows_trace(plane, model, palette, rows, **look)]
    labels = model.dataset.labels[rows]
    return [
        _rows_trace(plane, model, palette, rows[labels == code], **look)
        | {"name": literal(name, 28)}
        for code, name in enumerate(model.classes_)
    ]


def _highlights(plane: Plane, model: TableModel, palette: Palette, rows: Integers) -> Trace:
    """Drawn apart from the sample, so that no true neighbour is ever missing."""
    size = 13 if len(model.dataset.rows) <= 40 else 10 if len(rows) <= 30 else 7
    trace = _rows_trace(plane, model, palette, rows, size=size, line={"color": INK, "width": 1.5})
    return trace | {"name": "neighbours", "showlegend": False}


def _lines(plane: Plane, rows: Integers) -> Trace:
    def spokes(axis: Axis, ends: Floats) -> Floats:
        return np.column_stack(
            [np.full(len(ends), axis.place_anchor()), ends, ends * np.nan]
        ).ravel()

    x, y = _places(plane, rows)
    return _guide(spokes(plane.x, x), spokes(plane.y, y), "lines", {"color": MUTED, "width": 1.3})


def _outline(plane: Plane, explanation: Explanation) -> list[Trace]:
    curve = plane.outline(explanation.radius)
    return (
        [_guide(*curve, "k-th distance", {"color": INK, "width": 1, "dash": "dot"})]
        if curve
        else []
    )


def _guide(x: Floats, y: Floats, name: str, line: dict[str, Any]) -> Trace:
    quiet = {"hoverinfo": "skip", "showlegend": False}
    return {"type": "scatter", "mode": "lines", "x": x, "y": y, "name": name, "line": line, **quiet}


def _query_traces(
    plane: Plane, model: TableModel, palette: Palette, predictions: pd.DataFrame, chosen: int
) -> list[Trace]:
    """A slice's shading says nothing of the queries that lie off it, so those are not drawn."""
    assert plane.queries is not None
    is_open_map = plane.map and not plane.is_shaded and len(plane.queries.frame) <= MOST_NAMED
    count = MOST_QUERIES if is_open_map or not plane.is_slice else 0
    others = np.flatnonzero(~plane.queries.blank[:count])
    positions = np.append(others[others != chosen], chosen)
    answers = predictions["prediction"].iloc[positions].tolist()
    if model.classes_ is None:
        fill = _marker(model, palette, np.array(answers))
        answers = list(map(shown, answers))
    else:
        fill = {"color": list(map(palette.color, answers))}
    outline = {"color": [PAPER] * (len(positions) - 1) + [INK], "width": 1.5}
    return [
        {
            "type": "scatter",
            "mode": "markers+text" if 1 < len(positions) <= MOST_NAMED else "markers",
            "name": "queries",
            "showlegend": False,
            "x": plane.x.place_queries(plane.queries, positions),
            "y": plane.y.place_queries(plane.queries, positions),
            "marker": fill
            | {
                "symbol": "star",
                "size": np.where(positions == chosen, 21, 16),
                "line": outline,
                "opacity": 1,
            },
            "text": [f"Q{position + 1}" for position in positions],
            "textposition": "top center",
            "hovertext": [
                tr("query {number}: {answer}", number=p + 1, answer=literal(a))
                for p, a in zip(positions, answers, strict=True)
            ],
            "hoverinfo": "text" if model.dataset.has_label else "none",
            "customdata": positions + 1,
            "meta": "query",
        }
    ]


def _regions(plane: Plane, model: TableModel, palette: Palette) -> dict[str, Any]:
    """The regions as one small picture: far quicker to send and draw than a contour."""
    answers = plane.answers(model)[::-1]
    if model.classes_ is None:
        pixels, colors = NumberColors.of(model.dataset.labels).as_picture(answers)
    else:
        pixels = np.array([palette.slot(name) % len(style.COLORS) for name in model.classes_])[
            answers
        ]
        colors = np.array(list(map(ImageColor.getrgb, style.COLORS)))
    # A category is one cell wide; repeating it keeps the browser from blurring its edges.
    for direction, axis in enumerate((plane.y, plane.x)):
        if axis.ticks:
            pixels = pixels.repeat(max(400 // pixels.shape[direction], 1), axis=direction)
    image, file = Image.fromarray(pixels.astype(np.uint8)), io.BytesIO()
    image.putpalette(colors.astype(np.uint8).tobytes())
    image.save(file, "PNG", compress_level=3)
    (left, right), (bottom, top) = plane.x.range, plane.y.range
    return {
        "source": f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}",
        "xref": "x",
        "x": left,
        "sizex": right - left,
        "yref": "y",
        "y": top,
        "sizey": top - bottom,
        "sizing": "stretch",
        "layer": "below",
        "opacity": REGION_OPACITY * (1.5 if model.classes_ is None else 1),
    }
