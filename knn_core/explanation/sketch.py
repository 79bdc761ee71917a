"""Turns strokes of a pen into pixels like those of a table of drawings, such as digits."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from knn_core.arrays import Array, Flags, Floats
from knn_core.table.forms import Form

Stroke = Sequence[Sequence[float]]  # the pen's path as (x, y), with y downwards, in any unit
FINE_SIDE = 128  # strokes are drawn at about this size, and then averaged down to pixels
PEN_WIDTHS = np.linspace(0.06, 0.2, 8)  # as shares of the image's side


@dataclass(frozen=True)
class Shades:
    """The values of a blank pixel and of a full one. In a photograph, black and white."""

    paper: float
    ink: float
    is_drawing: bool

    @classmethod
    def of(cls, form: Form) -> Self:
        """In a drawing, a good third of the pixels are as light, or as dark, as any."""
        low, high = float(form.examples.min()), float(form.examples.max())
        high = high if high > low else low + 1
        margin = (high - low) / 10
        at_low = (form.examples <= low + margin).mean()
        at_high = (form.examples >= high - margin).mean()
        is_drawing = bool(max(at_low, at_high) > 1 / 3)
        if is_drawing and at_high > at_low:
            return cls(high, low, is_drawing)
        return cls(low, high, is_drawing)

    def coverage(self, values: Floats) -> Floats:
        """From 0 for paper, or a blank, to 1 for ink."""
        shares: Floats = np.nan_to_num((values - self.paper) / (self.ink - self.paper))
        return shares.clip(0, 1)


def pixels_of(strokes: Sequence[Stroke], form: Form) -> Floats:
    """A value for each of the form's columns.

    Distance between images punishes any shift, so the drawing is first given the size, place and
    amount of ink that are usual in the table.
    """
    shades = Shades.of(form)
    examples = shades.coverage(form.examples).reshape(-1, form.side, form.side)
    inked: Array = examples > 0.25
    box = np.array([_usual_extent(inked.max(axis=1)), _usual_extent(inked.max(axis=2))])
    paths = [np.array(stroke, np.float64) for stroke in strokes]
    drawings = [_drawn(_fitted(paths, box, width), width, form.side) for width in PEN_WIDTHS]
    closest = min(drawings, key=lambda drawing: abs(drawing.mean() - examples.mean()))
    values: Floats = shades.paper + closest.ravel() * (shades.ink - shades.paper)
    is_whole = (form.examples == np.rint(form.examples)).all()
    return values.round(0 if is_whole else 4)


def _usual_extent(has_ink: Flags) -> tuple[float, float]:
    """Where ink starts and ends along one axis, as shares of the side."""
    side = has_ink.shape[1]
    before, after = has_ink.argmax(axis=1), has_ink[:, ::-1].argmax(axis=1)
    return float(before.mean() / side), float(1 - after.mean() / side)


def _fitted(paths: list[Floats], box: Floats, pen_width: float) -> list[Floats]:
    """As tall as the box and in its middle; narrowed only if that would make them too wide."""
    points = np.concatenate(paths)
    size = np.maximum(np.ptp(points, axis=0), 1e-9)
    middle = points.min(axis=0) + size / 2
    room = np.maximum(box[:, 1] - box[:, 0] - pen_width, 0)
    across, down = room / size
    scale = np.array([min(across, down), min(down, 2 * across)])  # a dash must stay flat
    return [(path - middle) * scale + box.mean(axis=1) for path in paths]


def _drawn(paths: list[Floats], pen_width: float, side: int) -> Floats:
    """The share of each pixel that the pen covers."""
    from PIL import Image, ImageDraw

    fineness = -(-FINE_SIDE // side)
    size = side * fineness
    image, radius = Image.new("L", (size, size)), pen_width * size / 2
    pen = ImageDraw.Draw(image)
    for path in paths:
        points = [(x * size, y * size) for x, y in path.tolist()]
        pen.line(points, fill=255, width=round(2 * radius))
        for point in points:
            pen.circle(point, radius, fill=255)
    return np.asarray(image.reduce(fineness), np.float64) / 255
