"""One sheet's cells, as the text that a spreadsheet shows for them."""

import re
from collections.abc import Container, Sequence
from datetime import time, timedelta
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knn_core.cells.text import Cells, number_text
from knn_core.reading.formats.workbook.look import Look, Notation
from knn_core.reading.grid import Grid
from knn_core.reading.typed_columns import clock_text

# An extra 0 keeps a stored 1.234 from being taken for thousands beside decimal commas.
_LIKE_THOUSANDS = r"^(-?[1-9]\d{0,2}\.\d{3})$"


class Sheet:
    def __init__(self, name: str, rows: list[list[Any]], look: Look) -> None:
        self.name, self.rows, self.look = name, rows, look
        self._height, self._width = len(rows), len(rows[0]) if rows else 0
        for (row, column), notation in look.notations.items():
            if row < self._height and column < self._width:
                rows[row][column] = _shown(rows[row][column], notation)
        for row, column in look.unsaved_formulas:
            if row < self._height and column < self._width:
                rows[row][column] = ""

    def grid(self) -> Grid:
        return Grid([_as_cells(column) for column in zip(*self.rows, strict=True)])

    def fill_merged(self, data_rows: Container[int], table_width: int) -> bool:
        """Copy merged cells over their ranges, and say if there were any.

        A band across the whole table is a heading, not a value, so it is left as it is.
        """
        ranges = [
            (rows, columns)
            for rows, columns in self.look.merged
            if rows[0] in data_rows and columns[0] < self._width and len(columns) < table_width
        ]
        for rows, columns in ranges:
            value = self.rows[rows[0]][columns[0]]
            width = min(columns.stop, self._width) - columns.start
            for cells in self.rows[rows.start : rows.stop]:
                cells[columns.start : columns.stop] = [value] * width
        return bool(ranges)


def _shown(value: Any, notation: Notation) -> Any:
    """A value in the notation of its cell. Decimals that the cell rounds away are kept."""
    if type(value) in (int, float):
        if notation.is_percent:
            return re.sub(_LIKE_THOUSANDS, r"\g<1>0", f"{value * 100:.15g}") + "%"
        if notation.digits and value % 1 == 0:
            return f"{int(value):0{notation.digits}}"
    if isinstance(value, time):
        seconds = value.second + value.microsecond / 1e6
        value = timedelta(hours=value.hour, minutes=value.minute, seconds=seconds)
    if isinstance(value, timedelta) and value >= timedelta(0):
        hours, minutes, seconds_text = clock_text(value).split(":")
        if notation.hides_hours:
            return f"{60 * int(hours) + int(minutes)}:{seconds_text}"
        if notation.hides_seconds and seconds_text == "00":
            return f"{hours}:{minutes}"
        return clock_text(value)
    return value


def _as_cells(column: Sequence[Any]) -> Cells:
    values = np.array(column, dtype=object)
    kinds = np.array(list(map(type, column)))
    is_float, is_bool, is_duration = (kinds == kind for kind in (float, bool, timedelta))
    numbers = number_text(values[is_float].astype(float))
    numbers = pc.replace_substring_regex(numbers, _LIKE_THOUSANDS, r"\10")
    values[is_float] = ""
    values[is_bool] = np.where(values[is_bool], "TRUE", "FALSE")
    values[is_duration] = list(map(clock_text, values[is_duration]))
    cells = pa.array(list(map(str, values)), pa.string())
    return pc.replace_with_mask(cells, pa.array(is_float), numbers).fill_null("")
