"""Charts of where along a column a learnt distance finds that differences matter."""

import numpy as np
import pandas as pd

from knn_core.messages import readable, tr
from knn_core.table.features import Feature
from knn_dashboard.figures import style
from knn_dashboard.figures.style import ACCENT, Figure

MOST_TICKS = 5
_MARGIN = {"t": 4, "r": 16}


def number(travelled: pd.Series, feature: Feature) -> Figure:
    stops = travelled.index.to_numpy()
    line = {
        "type": "scatter",
        "mode": "lines+markers",
        "x": stops,
        "y": travelled.to_numpy(),
        "line": {"color": ACCENT, "width": 2.5},
        "marker": {"size": 4},
        "text": [_written(feature, stop) for stop in stops],
        "hovertemplate": "%{text}: %{y:.2f}<extra></extra>",
    }
    x = style.titled(feature.name, exponentformat="none", separatethousands=True)
    if isinstance(feature.spelled(stops[0]), str):  # dates, times and ordered categories
        marked = np.unique(np.quantile(stops, np.linspace(0, 1, MOST_TICKS), method="nearest"))
        x |= {"tickvals": marked, "ticktext": [_written(feature, stop) for stop in marked]}
    return style.figure([line], x, style.titled(tr("distance travelled")), margin=_MARGIN)


def categories(places: pd.Series) -> Figure:
    dots = {
        "type": "scatter",
        "mode": "markers",
        "x": places.to_numpy(),
        "y": np.arange(len(places)),
        "marker": {"color": ACCENT, "size": 10},
        "hovertemplate": "%{x:.2f}<extra></extra>",
    }
    names = [tr("(blank)") if pd.isna(name) else name for name in places.index]
    y = style.ticks(names) | {"showgrid": True}
    return style.figure([dots], style.titled(tr("learnt position")), y, margin=_MARGIN)


def _written(feature: Feature, value: float) -> str:
    spelled = feature.spelled(value)
    return style.literal(spelled) if isinstance(spelled, str) else readable(value)
