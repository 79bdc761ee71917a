"""Notices a table whose samples are its columns, as in tables of genes."""

import numpy as np
import pandas as pd

from knn_core.cells.spelling import folded_names
from knn_core.cells.text import trimmed
from knn_core.reading.grid import Grid
from knn_core.reading.header import Preview, mostly_units
from knn_core.reading.layout import filled_rows

CORNER = 40  # the rows and columns that are looked at
FEWEST_SAMPLES = 3


def looks_sideways(grid: Grid) -> bool:
    """Whether names run down the first column, beside rows of numbers and a row of classes."""
    corner = Grid(grid.columns[:CORNER])
    if len(corner.columns) <= FEWEST_SAMPLES or len(rows := filled_rows(corner)) < 2:
        return False
    first, last = Preview.of(corner, rows[:CORNER]), Preview.of(corner, rows[-3:])
    names = first.cells[first.full, 0][1:]
    if not first.words[first.full, 0][1:].all() or len(set(names)) < len(names):
        return False
    has_numbers, has_words = first.numbers[:, 1:].any(axis=1), first.words[:, 1:].any(axis=1)
    if not has_numbers.any() or (has_numbers & has_words).any():
        return False
    return any(
        len(set(cells)) < len(cells) and not mostly_units(set(cells))
        for preview in (first, last)
        for cells in preview.cells[preview.words[:, 1:].all(axis=1), 1:]
    )


def names_run_down(grid: Grid, training: pd.DataFrame) -> bool:
    """Whether the first column of some queries, and no row, names the training table's columns."""
    names = folded_names(training)
    if len(grid.columns) < 2 or len(grid) > 2 * len(names) + CORNER:
        return False
    down = len(names & folded_names(trimmed(grid.columns[0]).to_pylist()))
    if down < max(2, len(names) / 2):
        return False
    top = grid.rows(np.arange(min(len(grid), CORNER)))
    return all(len(names & folded_names(row)) < 2 for row in top)
