"""Colours for a label that is a number."""

from typing import Any, NamedTuple, Self

import numpy as np
from PIL import ImageColor

from knn_core.arrays import Floats
from knn_dashboard.figures.style import NUMBER_SCALE

SAMPLED_LABELS = 5000
EXTREME_SHARE = 0.02  # of the labels at each end, which take the end's colour
EVEN_PART = 0.3  # of the spacing of colours; the rest follows the quantiles
SHADES = 64


class NumberColors(NamedTuple):
    """Colours change fastest where labels are thickest, or most houses would look alike."""

    stops: Floats  # the label at each colour of NUMBER_SCALE

    @classmethod
    def of(cls, labels: Floats) -> Self:
        sample = labels[:: len(labels) // SAMPLED_LABELS + 1]
        shares = np.linspace(EXTREME_SHARE, 1 - EXTREME_SHARE, len(NUMBER_SCALE))
        quantiles = np.quantile(sample, shares, method="nearest")
        if quantiles[0] == quantiles[-1]:
            low, high = labels.min(), labels.max()
            return cls(np.linspace(low, high if low < high else low + abs(low) + 1, len(shares)))
        even = np.linspace(quantiles[0], quantiles[-1], len(shares))
        return cls(quantiles + EVEN_PART * (even - quantiles))

    def for_plotly(self) -> dict[str, Any]:
        low, high = float(self.stops[0]), float(self.stops[-1])
        places = ((self.stops - low) / (high - low)).tolist()
        return {
            "colorscale": list(zip(places, NUMBER_SCALE, strict=True)),
            "cmin": low,
            "cmax": high,
        }

    def as_picture(self, values: Floats) -> tuple[Floats, Floats]:
        """A shade's number for each value, and each shade's red, green and blue."""
        steps = np.linspace(0, SHADES - 1, len(NUMBER_SCALE))
        channels = np.array(list(map(ImageColor.getrgb, NUMBER_SCALE))).T
        colors = np.column_stack([np.interp(np.arange(SHADES), steps, each) for each in channels])
        return np.rint(np.interp(values, self.stops, steps)), colors
