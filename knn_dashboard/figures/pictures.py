"""Rows that are images as thumbnails, and rows that are series as overlaid lines."""

import base64
import io
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from knn_core.arrays import Floats
from knn_dashboard.figures.style import Figure, figure, literal, ticks, titled

LARGEST_THUMBNAIL = 64  # pixels across
MOST_TICKS = 7


class Line(NamedTuple):
    name: str
    values: Floats
    color: str
    width: float = 1.3


def drawing(coverage: Floats, color: str | None) -> str:
    """A square of ink from 0 to 1, coloured or black on a clear ground, as a data address."""
    opacity = _grey(coverage)
    image = Image.new("RGBA", opacity.size, color or "black")
    image.putalpha(opacity)
    return _address(image)


def photograph(brightness: Floats) -> str:
    """A square of greys from 0 to 1, as a PNG's data address."""
    return _address(_grey(brightness))


def overlaid_lines(names: Sequence[str], lines: Sequence[Line], title: str = "") -> Figure:
    """Each line across the named columns. The first is drawn on top."""
    marked = np.unique(np.linspace(0, len(names) - 1, MOST_TICKS).round().astype(int))
    traces: list[dict[str, Any]] = [
        {
            "type": "scatter",
            "mode": "lines",
            "y": line.values.astype(np.float32),
            "line": {"color": line.color, "width": line.width},
            "name": literal(line.name),
            "hovertemplate": f"{literal(line.name)}: %{{y:,.4~g}}<extra></extra>",
        }
        for line in reversed(lines)
    ]
    return figure(
        traces,
        ticks((names[place] for place in marked), 14) | {"tickvals": marked},
        titled(title),
        showlegend=False,
        margin={"l": 48, "r": 8, "t": 6, "b": 24},
    )


def _grey(levels: Floats) -> Image.Image:
    side = round(len(levels) ** 0.5)
    image = Image.fromarray(np.rint(255 * levels).astype(np.uint8).reshape(side, side))
    image.thumbnail((LARGEST_THUMBNAIL, LARGEST_THUMBNAIL))
    return image


def _address(image: Image.Image) -> str:
    file = io.BytesIO()
    image.save(file, "PNG")
    return "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()
