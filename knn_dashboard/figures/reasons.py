"""Small charts that take one answer apart."""

from typing import Any

import numpy as np
import pandas as pd

from knn_core.messages import readable, tr
from knn_dashboard.figures import style
from knn_dashboard.figures.style import ACCENT, INK, Figure, Palette, literal

MOST_PARTS = 12


def vote_bar(shares: pd.Series, palette: Palette) -> Figure:
    traces = [
        {
            "type": "bar",
            "orientation": "h",
            "x": [share],
            "y": [0],
            "marker": {"color": palette.color(name)},
            "text": [f"{palette.glyph(name)} {literal(name)}: {share:.0%}"],
            "textposition": "inside",
            "insidetextanchor": "middle",
            "textangle": 0,
            "hoverinfo": "text",
        }
        for name, share in shares.items()
    ]
    hidden, margin = {"visible": False}, dict.fromkeys("lrtb", 0)
    return style.figure(
        traces, hidden | {"range": [0, 1]}, hidden, barmode="stack", showlegend=False, margin=margin
    )


def answer_strip(answers: pd.Series, k: int, palette: Palette | None) -> Figure:
    """The answer at every k: a row of markers for classes, or a line for a number."""
    ks, ring = answers.index.to_numpy(), {"symbol": "circle-open", "size": 22, "color": INK}
    if palette is None:
        traces = [
            {
                "type": "scatter",
                "x": ks,
                "y": answers.to_numpy(),
                "line": {"color": ACCENT},
                "name": tr("prediction"),
            }
        ]
    else:
        traces = [
            {
                "type": "scatter",
                "mode": "markers",
                "name": literal(name),
                "x": same.index.to_numpy(),
                "y": np.zeros(len(same)),
                "marker": {"color": palette.color(name), "symbol": palette.shape(name), "size": 11},
                "hovertemplate": "k = %{x}",
            }
            for name, same in answers.groupby(answers.astype(str), sort=False)
        ]
    now: dict[str, Any] = {
        "x": [k],
        "y": [0 if palette else answers[k]],
        "hoverinfo": "skip",
        "showlegend": False,
    }
    traces.append({"type": "scatter", "mode": "markers", "marker": ring, **now})
    x = style.titled("k", showgrid=False, dtick=1 if len(ks) <= 20 else 5)
    return style.figure(traces, x, {"visible": palette is None}, showlegend=palette is not None)


def distance_parts(parts: pd.DataFrame, names: list[str]) -> Figure:
    """Each neighbour's distance, split by column."""
    if parts.shape[1] > MOST_PARTS:
        largest = parts.sum().nlargest(MOST_PARTS - 1).index
        rest = parts.drop(columns=largest).sum(axis=1).rename(tr("all the others"))
        parts = pd.concat([parts[largest], rest], axis=1)
    values = parts.to_numpy()
    digits = 3 - int(np.log10(values.max() or 1))
    texts = [[readable(value, 3) for value in row] for row in values.round(digits)]
    heat = style.shaded_cells(
        values, texts, tr("{part}: {share} of the distance", part="%{text}", share="%{z:.0%}")
    )
    y = style.ticks(names, 36) | {"autorange": "reversed"}
    return style.figure(
        [heat],
        style.ticks(parts.columns) | {"side": "top"},
        y,
        margin={"l": 8, "r": 8, "t": 28, "b": 4},
    )
