"""What all figures share: class colours and shapes, literal text, and the frame."""

import html
from collections.abc import Iterable
from typing import Any

import numpy as np
import orjson
import pandas as pd
from plotly.colors import sequential

from knn_core.messages import Message, readable

Figure = dict[str, Any]

# The browser swaps these names for the theme's colours, so a figure suits light and dark alike.
INK, PAPER, ACCENT = "ink", "paper", "accent"
MUTED, GRID = "rgba(128,134,148,0.75)", "rgba(128,134,148,0.18)"

# Okabe and Ito's colour-blind safe set, with its yellow darkened; then purple, grey and brown.
COLORS = (
    "#1f83c4",
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#d55e00",
    "#56b4e9",
    "#b3a60b",
    "#8d6fd1",
    "#8a8f99",
    "#a5714b",
)
SHAPES = {
    "circle": "●",
    "square": "■",
    "triangle-up": "▲",
    "diamond": "◆",
    "cross": "✚",
    "triangle-down": "▼",
    "x": "✖",
    "triangle-right": "►",
}
# For an axis or a colour bar: 472,160 in full, where Plotly would write 472.16k.
PLAIN_NUMBERS = {"minexponent": 12}
NUMBER_SCALE = sequential.Viridis[1:]  # its darkest purple is lost on a dark page


class Palette:
    """A class keeps its colour and shape while others come and go."""

    def __init__(self, names: Iterable[object] = ()) -> None:
        self._slots: dict[str, int] = {}
        for name in names:
            self.slot(name)

    def slot(self, name: object) -> int:
        return self._slots.setdefault(str(name), len(self._slots))

    def color(self, name: object) -> str:
        return COLORS[self.slot(name) % len(COLORS)]

    def shape(self, name: object) -> str:
        return list(SHAPES)[self.slot(name) % len(SHAPES)]

    def glyph(self, name: object) -> str:
        return SHAPES[self.shape(name)]


def literal(text: object, longest: int = 40) -> str:
    """A user's text, as Plotly must be given it to show it unchanged."""
    text = text.render() if isinstance(text, Message) else str(text)
    shortened = text if len(text) <= longest else f"{text[: longest - 1]}…"
    return html.escape(shortened, quote=False).replace("%", "&#37;").replace("$", "&#36;")


def shown(value: Any) -> str:
    """A cell as a person would read it."""
    if pd.isna(value):
        return ""
    if isinstance(value, Message):
        return value.render()
    if not isinstance(value, float | np.floating):
        return str(value)
    text = readable(float(value), 6)
    return text.replace(",", "") if len(text) == len("2,005") else text  # it may be a year


def figure(
    traces: list[dict[str, Any]], x: dict[str, Any], y: dict[str, Any], **layout: Any
) -> Figure:
    axis = {"gridcolor": GRID, "zeroline": False, "automargin": True, "fixedrange": True}
    axis |= PLAIN_NUMBERS
    return {
        "data": traces,
        "layout": {
            "xaxis": axis | x,
            "yaxis": axis | y,
            "margin": {"l": 48, "r": 8, "t": 28, "b": 40},
            "paper_bgcolor": "rgba(0,0,0,0)",
            "plot_bgcolor": "rgba(0,0,0,0)",
            "font": {"color": INK, "size": 12},
            "legend": {
                "orientation": "h",
                "x": 0,
                "y": 1,
                "yanchor": "bottom",
                "traceorder": "normal",
            },
            "hoverlabel": {"bgcolor": PAPER, "font": {"color": INK}, "bordercolor": MUTED},
            "hovermode": "closest",
            **layout,
        },
    }


def titled(text: str, **more: Any) -> dict[str, Any]:
    return {"title": {"text": literal(text, 60), "standoff": 8}, **more}


def ticks(names: Iterable[object], longest: int = 22) -> dict[str, Any]:
    """An axis with these names at 0, 1, 2 and so on."""
    texts = [literal(name, longest) for name in names]
    return {"tickvals": list(range(len(texts))), "ticktext": texts, "showgrid": False}


def shaded_cells(values: Any, texts: Any, hover: str) -> dict[str, Any]:
    """A grid of numbers, each shaded by its share of its row."""
    return {
        "type": "heatmap",
        "z": values / np.maximum(values.sum(axis=1, keepdims=True), 1e-300),
        "zmin": 0,
        "zmax": 1,
        "colorscale": [[0, "rgba(92,124,250,0.04)"], [1, "rgba(92,124,250,0.75)"]],
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
        "text": texts,
        "texttemplate": "%{text}" if values.shape[1] <= 14 else "",
        "textfont": {"color": INK},
        "hovertemplate": f"{hover}<extra></extra>",
    }


def to_json(spec: Figure) -> str:
    """NaN becomes null, which Plotly draws as a gap."""
    return orjson.dumps(spec, lambda array: array.tolist()).decode()
