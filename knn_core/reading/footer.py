"""Finds the totals and notes below a table."""

import re

import numpy as np

from knn_core.arrays import Integers
from knn_core.cells.numbers import read_numbers
from knn_core.reading.grid import Grid
from knn_core.reading.header import Preview, occurrences

LONGEST_FOOTER = 20
WIDE_ENOUGH = 6  # columns; in a narrower table, a row that lacks only its label looks sparse
_TOTAL = re.compile(
    r"((grand |sub ?|column )?totals?|sum|summe|gesamt\w*|totale|totaal|somme|合计|总计|合計)"
    r"(:|\s*\(.*\))?",
    re.IGNORECASE,
)
_STATISTIC = re.compile(r"(mean|average|avg|median|sd|st\.?d\w*|min|max|count|平均值?)\.?:?", re.I)


def footer_length(grid: Grid, top: Preview, rows: Integers, *, holds_queries: bool) -> int:
    """How many of the last rows are not data. Queries may be sparse, so need more evidence."""
    if len(rows) < 2 or top.widths.max() < 2:
        return 0
    bottom = Preview.of(grid, rows[1:][-LONGEST_FOOTER:])
    data_end = len(bottom.rows)
    while data_end and (
        _keyword(bottom, data_end - 1) is not None or not bottom.full[data_end - 1]
    ):
        data_end -= 1
    data = rows[: len(rows) - len(bottom.rows) + data_end]

    def is_footer(row: int) -> bool:
        if (column := _keyword(bottom, row)) is not None:
            word = bottom.cells[row, column]
            # "Max" can be a name and "Average" a class, so there the numbers have to bear it out.
            is_certain = _TOTAL.fullmatch(word) or top.numeric[column]
            is_lone = occurrences(grid, column, word)[0] <= 1
            return bool((is_certain and is_lone) or _summarises(grid, bottom, row, data))
        if bottom.words[row].any():
            return _is_note(grid, top, bottom, row, holds_queries)
        if not holds_queries and _is_stray_figures(top, bottom, row):
            return True
        above = rows[rows < bottom.rows[row]]
        could_be_chance = top.numeric.all() and len(above) < 8
        return not holds_queries and not could_be_chance and _summarises(grid, bottom, row, above)

    length = 0
    while length < len(bottom.rows) and is_footer(len(bottom.rows) - 1 - length):
        length += 1
    return length


def is_footer_word(word: str) -> bool:
    return bool(_TOTAL.fullmatch(word) or _STATISTIC.fullmatch(word))


def _keyword(bottom: Preview, row: int) -> int | None:
    """The column of the row's first word, if that is one such as "Total" or "Mean"."""
    column = int(bottom.words[row].argmax())
    return column if is_footer_word(bottom.cells[row, column]) else None


def _summarises(grid: Grid, bottom: Preview, row: int, data: Integers) -> bool:
    """Whether the row's numbers are all one statistic of their columns; if unnamed, the sum."""
    is_named, columns = bottom.words[row].any(), np.flatnonzero(bottom.numbers[row])[:3]
    if len(data) < 4 or len(columns) < (1 if is_named else 2):
        return False
    fits = []
    for column in columns:
        values = read_numbers(grid.columns[column].take(np.append(data, bottom.rows[row]))).values
        stated, values = values[-1], values[:-1][~np.isnan(values[:-1])]
        if len(values) < 2:
            return False
        if not is_named:
            fits.append([bool(stated) and np.isclose(values.sum(), stated, rtol=1e-6, atol=0)])
            continue
        spreads = values.std(), values.std(ddof=1), values.min(), values.max()
        statistics = values.sum(), values.mean(), np.median(values), *spreads, len(values)
        decimals = len(re.split("[.,]", bottom.cells[row, column] + ".")[1])
        fits.append(list(np.isclose(statistics, stated, rtol=1e-6, atol=0.51 * 0.1**decimals)))
    return bool(np.all(fits, axis=0).any())


def _is_stray_figures(top: Preview, bottom: Preview, row: int) -> bool:
    """Whether the row is one of a few sparse ones that the only gap sets apart from the table."""
    gaps = [below for below in range(len(bottom.rows)) if bottom.follows_a_gap(below)]
    if len(gaps) != 1 or gaps[0] > row or top.widths.max() < WIDE_ENOUGH:
        return False
    return not bottom.full[gaps[0] :].any()


def _is_note(grid: Grid, top: Preview, bottom: Preview, row: int, holds_queries: bool) -> bool:
    column = int(bottom.filled[row].argmax())
    text = bottom.cells[row, column]
    if not bottom.words[row, column] or bottom.widths[row] > max(top.widths.max() / 2, 1):
        return False
    set_apart = any(bottom.follows_a_gap(r) and not bottom.full[r:].any() for r in range(row + 1))
    if bottom.numbers[row].any() and not (set_apart and text.endswith(":")):
        return False
    is_short = grid.odd_widths.get(int(bottom.rows[row]), grid.usual_width) < grid.usual_width
    is_misplaced = top.numeric[column] and not holds_queries
    lone = bottom.widths[row] == 1 and (is_short or is_misplaced or len(text.split()) > 3)
    return bool(set_apart or lone) and occurrences(grid, column, text)[0] <= 1
