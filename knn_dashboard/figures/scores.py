"""Charts of how well a model does."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from knn_core.evaluation import Evaluation, KCurve
from knn_core.evaluation.scores import ClassEvaluation
from knn_core.messages import Message, tr
from knn_dashboard.figures import style
from knn_dashboard.figures.style import ACCENT, GRID, INK, MUTED, Figure, Palette, literal

MOST_CLASSES, MOST_CURVES, MOST_POINTS, MOST_BARS = 30, 9, 1500, 12
PERCENT = ".4~%"  # as many decimals as the ticks need, so that no two read the same


class Titled(NamedTuple):
    key: str
    title: Message
    figure: Figure
    height: int


def of_evaluation(evaluation: Evaluation, palette: Palette) -> list[Titled]:
    if not isinstance(evaluation, ClassEvaluation):
        figure = predicted_against_actual(evaluation)
        return [Titled("fit", Message("Predicted against actual"), figure, 380)]
    height = min(200 + 30 * len(evaluation.classes), 560)
    return [
        Titled("confusion", Message("Confusion matrix"), confusion(evaluation.confusion()), height),
        Titled("roc", Message("ROC curve"), roc(evaluation, palette), 400),
    ]


def by_k(curve: KCurve, k: int) -> Figure:
    def scores(ks: Any, values: Any, name: str, **line: Any) -> dict[str, Any]:
        texts = list(map(curve.score.shown, values))
        hover = {"text": texts, "hovertemplate": "k = %{x}: %{text}"}
        return _line(ks, values, name, **line) | hover

    traces = [
        scores(
            curve.ks,
            curve.held_out,
            tr("cross-validation {score}", score=curve.score.title),
            color=ACCENT,
            width=2.5,
        ),
        scores(
            curve.ks,
            curve.training,
            tr("training {score}", score=curve.score.title),
            color=MUTED,
            width=1.5,
        ),
        scores(curve.ks[[0, -1]], [curve.baseline] * 2, tr("baseline"), color=MUTED, dash="dot"),
    ]
    if curve.interval is not None:
        band = _line(
            np.append(curve.ks, curve.ks[::-1]),
            np.append(curve.interval[0], curve.interval[1, ::-1]),
            tr("95% interval"),
            width=0,
        )
        traces.append(band | {"fill": "toself", "fillcolor": GRID, "hoverinfo": "skip"})
    for at, name, marker in (
        (curve.suggestion(k), tr("best k"), {"symbol": "star", "size": 14, "color": ACCENT}),
        (k, tr("your k"), {"symbol": "circle-open", "size": 20, "color": INK}),
    ):
        if at <= curve.ks[-1]:
            score = np.interp(at, curve.ks, curve.held_out)
            traces.append(scores([at], [score], name) | {"mode": "markers", "marker": marker})
    y = style.titled(curve.score.title)
    if curve.score.shown(0.5).endswith("%"):
        y["tickformat"] = PERCENT
    return style.figure(traces, style.titled("k"), y, clickanywhere=True)


def confusion(counts: pd.DataFrame) -> Figure:
    kept = np.sort(np.argsort(-counts.to_numpy().sum(axis=1), kind="stable")[:MOST_CLASSES])
    cells, names = counts.to_numpy()[np.ix_(kept, kept)], counts.index[kept]
    texts = [[f"{count:,}" for count in row] for row in cells]
    hover = tr("{count} rows, {share} of the true class", count="%{text}", share="%{z:.0%}")
    y = style.titled(tr("true class"), autorange="reversed", **style.ticks(names))
    x = style.titled(tr("predicted class"), **style.ticks(names))
    return style.figure([style.shaded_cells(cells, texts, hover)], x, y)


def roc(evaluation: ClassEvaluation, palette: Palette) -> Figure:
    """Each class against the rest. Of two classes, the other's curve would say nothing new."""
    traces = [_line([0, 1], [0, 1], "", color=MUTED, dash="dot") | {"showlegend": False}]
    commonest = np.argsort(-np.bincount(evaluation.actual), kind="stable")[:MOST_CURVES].tolist()
    for code in sorted(commonest) if evaluation.positive is None else [evaluation.positive]:
        if curve := evaluation.roc(code):
            (false, true, area), name = curve, evaluation.classes[code]
            kept = np.unique(np.linspace(0, len(false) - 1, 200).astype(int))
            title = f"{palette.glyph(name)} {literal(name, 20)} (AUC {area:.3f})"
            traces.append(_line(false[kept], true[kept], title, color=palette.color(name)))
    rate = {"range": [-0.02, 1.02], "tickformat": PERCENT}
    x = style.titled(tr("false positive rate (false alarms)"), **rate)
    y = style.titled(tr("true positive rate (found)"), **rate)
    return style.figure(traces, x, y, showlegend=True)


def predicted_against_actual(evaluation: Evaluation) -> Figure:
    step = len(evaluation.actual) // MOST_POINTS + 1
    ends = [evaluation.actual[::step].min(), evaluation.actual[::step].max()]
    points = {
        "type": "scatter",
        "mode": "markers",
        "x": evaluation.actual[::step],
        "y": evaluation.predicted[::step],
        "marker": {"color": ACCENT, "size": 6, "opacity": 0.6},
        "hoverinfo": "x+y",
    }
    traces = [_line(ends, ends, "", color=MUTED, dash="dot"), points]
    return style.figure(
        traces, style.titled(tr("actual")), style.titled(tr("prediction")), showlegend=False
    )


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
