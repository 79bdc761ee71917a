"""How labels and values look inside the page's read-only tables."""

from typing import Any

import pandas as pd

from knn_core.messages import Message, quoted, readable
from knn_dashboard.figures.style import Palette, shown
from knn_dashboard.state.analysis import Analysis
from knn_dashboard.views.internals.components import Cell


def palette_of(analysis: Analysis) -> Palette:
    """One palette for as long as the table and its label column stay the same."""
    dataset = analysis.dataset()
    inputs = analysis.work.now.training_origin, dataset.label.name
    return analysis.memo.get(
        "palette", inputs, lambda: Palette(dataset.classes.labels if dataset.classes else ())
    )


def label_cell(analysis: Analysis, label: Any, **more: Any) -> Cell:
    if pd.isna(label):
        return {"text": "", **more}
    if analysis.dataset().classes is None:
        return {"text": readable(label, 5), **more}
    palette = palette_of(analysis)
    return {
        "text": str(label),
        "glyph": palette.glyph(label),
        "color": palette.color(label),
        **more,
    }


def query_name(analysis: Analysis, position: int) -> Message:
    """Its number, and its id if it has one."""
    ids = analysis.query_ids()
    if name := "" if ids is None else shown(ids.iloc[position]):
        return Message("{number:,} ({name})", number=position + 1, name=quoted(name))
    return Message("{number:,}", number=position + 1)
