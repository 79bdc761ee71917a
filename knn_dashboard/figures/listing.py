"""A read-only table as data, which the page and the report each draw."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from knn_dashboard.figures.style import Palette, shown

# Plain text, or "text" with any of these:
#   glyph, color    a class's marker
#   bar, badge      a vote's shares as (colour, share); a verdict
#   aside, hint     small text after it; a tooltip
#   differs         from 0 to 1, how strongly to shade it
#   passages        (text, whether to mark it), in place of "text"
#   drawing, photo  a picture's data address; a drawing takes "color", or else the ink's
Cell = str | dict[str, Any]


@dataclass(frozen=True)
class Row:
    cells: Sequence[Cell]  # a single cell spans the table
    look: str = ""  # "muted" or "chosen"
    pick: int | None = None  # what a click on the row reports


def marked_label(label: Any, palette: Palette | None, **more: Any) -> Cell:
    """With its class's marker. There is no palette when the label is a number."""
    if palette is None or pd.isna(label):
        return {"text": shown(label), **more}
    marker = {"glyph": palette.glyph(label), "color": palette.color(label)}
    return {"text": str(label), **marker, **more}
