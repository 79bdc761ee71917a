"""How labels and values look inside the page's read-only tables."""

from typing import Any

import pandas as pd

from knn_core.messages import Message, quoted
from knn_dashboard.figures.listing import Cell, marked_label
from knn_dashboard.figures.style import Palette, shown
from knn_dashboard.state.analysis import Analysis

LONGEST_NAME = 40


def palette_of(analysis: Analysis) -> Palette:
    """One palette for as long as the table and its label column stay the same."""
    dataset = analysis.dataset()
    inputs = analysis.work.now.training_origin, dataset.label.name
    return analysis.memo.get(
        "palette", inputs, lambda: Palette(dataset.classes.labels if dataset.classes else ())
    )


def label_cell(analysis: Analysis, label: Any, **more: Any) -> Cell:
    palette = palette_of(analysis) if analysis.dataset().classes else None
    return marked_label(label, palette, **more)


def query_name(analysis: Analysis, position: int) -> Message:
    """Its number, and its id if it has one."""
    return _name(position, analysis.query_ids())


def row_name(analysis: Analysis, row: int) -> Message:
    """The same for a training row."""
    dataset = analysis.dataset()
    return _name(row, None if dataset.id_column is None else dataset.frame[dataset.id_column])


def short_name(cell: Any) -> str:
    """An id; or the opening of a text, to stand for it in a list."""
    text = " ".join(shown(cell).split())
    return text if len(text) <= LONGEST_NAME else f"{text[:LONGEST_NAME]}…"


def _name(position: int, ids: pd.Series | None) -> Message:
    if name := "" if ids is None else shown(ids.iloc[position]):
        return Message("{number:,} ({name})", number=position + 1, name=quoted(name, 24))
    return Message("{number:,}", number=position + 1)
