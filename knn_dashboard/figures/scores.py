"""Charts of how well a model does."""

from typing import Any

import numpy as np
import pandas as pd

from knn_core.evaluation import Evaluation, KCurve
from knn_core.evaluation.scores import ClassEvaluation
from knn_dashboard.figures import style
from knn_dashboard.figures.style import ACCENT, GRID, INK, MUTED, Figure, Palette, literal

MOST_CLASSES, MOST_CURVES, MOST_POINTS, MOST_BARS = 30, 9, 1500, 12


def by_k(curve: KCurve, k: int) -> Figure:
    number = ".4g" if curve.score.is_error else ".1%"
    hover = {"hovertemplate": f"k = %{{x}}: %{{y:{number}}}"}
    traces = [
        _line(curve.ks, curve.held_out, "leave-one-out", color=ACCENT, width=2.5) | hover,
        _line(curve.ks, curve.training, "training (flatters)", color=MUTED, width=1.5) | hover,
        _line(
            curve.ks[[0, -1]],
            [curve.baseline] * 2,
            "always the same guess",
            color=MUTED,
            dash="dot",
        )
        | hover,
    ]
    if curve.interval is not None:
        band = _line(
            np.append(curve.ks, curve.ks[::-1]),
            np.append(curve.interval[0], curve.interval[1, ::-1]),
            "95% interval",
            width=0,
        )
        traces.append(band | {"fill": "toself", "fillcolor": GRID, "hoverinfo": "skip"})
    for at, name, marker in (
        (curve.suggestion(k), "best k", {"symbol": "star", "size": 14, "color": ACCENT}),
        (k, "your k", {"symbol": "circle-open", "size": 20, "color": INK}),
    ):
        if at <= len(curve.ks):
            point = {"x": [at], "y": [curve.held_out[at - 1]], "name": name, "marker": marker}
            traces.append({"type": "scatter", "mode": "markers", **point, **hover})
    y = (
        style.titled("error (RMSE)")
        if curve.score.is_error
        else style.titled("accuracy", tickformat=".0%")
    )
    return style.figure(traces, style.titled("k"), y, clickanywhere=True)


def confusion(counts: pd.DataFrame) -> Figure:
    kept = np.sort(np.argsort(-counts.to_numpy().sum(axis=1), kind="stable")[:MOST_CLASSES])
    cells, names = counts.to_numpy()[np.ix_(kept, kept)], counts.index[kept]
    heat = style.shaded_cells(cells, cells, "%{text} rows, %{z:.0%} of the true class")
    y = style.titled("truly", autorange="reversed", **style.ticks(names))
    return style.figure([heat], style.titled("predicted", **style.ticks(names)), y)


def roc(evaluation: ClassEvaluation, palette: Palette) -> Figure:
    traces = [_line([0, 1], [0, 1], "chance", color=MUTED, dash="dot") | {"showlegend": False}]
    for code in np.sort(np.argsort(-np.bincount(evaluation.actual), kind="stable")[:MOST_CURVES]):
        if curve := evaluation.roc(int(code)):
            (false, true, area), name = curve, evaluation.classes[code]
            kept = np.unique(np.linspace(0, len(false) - 1, 200).astype(int))
            title = f"{palette.glyph(name)} {literal(name, 20)} (area {area:.2f})"
            traces.append(_line(false[kept], true[kept], title, color=palette.color(name)))
    rate = {"range": [-0.02, 1.02], "tickformat": ".0%"}
    return style.figure(traces, style.titled("false alarms", **rate), style.titled("found", **rate))


def predicted_against_actual(evaluation: Evaluation) -> Figure:
    step = len(evaluation.actual) // MOST_POINTS + 1
    ends = [evaluation.actual.min(), evaluation.actual.max()]
    points = {
        "type": "scatter",
        "mode": "markers",
        "x": evaluation.actual[::step],
        "y": evaluation.predicted[::step],
        "marker": {"color": ACCENT, "size": 6, "opacity": 0.6},
        "hoverinfo": "x+y",
    }
    traces = [_line(ends, ends, "perfect", color=MUTED, dash="dot"), points]
    return style.figure(traces, style.titled("actual"), style.titled("predicted"), showlegend=False)


def column_bars(values: pd.Series, title: str, number: str) -> Figure:
    largest = values.nlargest(MOST_BARS)
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": largest.to_numpy(),
        "marker": {"color": ACCENT},
        "hovertemplate": f"%{{x:{number}}}<extra></extra>",
    }
    y = style.ticks(largest.index) | {"autorange": "reversed"}
    return style.figure([bars], style.titled(title, tickformat=number), y, margin={"t": 4, "r": 8})


def _line(x: Any, y: Any, name: str, **line: Any) -> dict[str, Any]:
    return {"type": "scatter", "mode": "lines", "x": x, "y": y, "name": name, "line": line}
