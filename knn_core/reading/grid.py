"""A file's cells as text, before anything is known about headers or types."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knn_core.arrays import Array, Integers
from knn_core.cells.text import Cells, as_array, flags, trimmed, whole
from knn_core.limits import limits


@dataclass(frozen=True)
class Grid:
    columns: list[Cells]  # of equal length, with "" for an empty cell
    first_line: int = 1
    usual_width: int = 0  # in a text file, how many cells most lines have
    odd_widths: dict[int, int] = field(default_factory=dict)  # row -> its cells, where unusual
    marks_blanks: bool = True  # False where runs of blanks separate, so no cell can be empty
    wraps: bool = False  # whether a cell can run over several lines of the file

    @classmethod
    def of_rows(cls, rows: Iterable[Sequence[str | None]], first_line: int = 1) -> "Grid":
        """Short rows end in empty cells."""
        lists = pa.array(rows, pa.list_(pa.string()))
        width = pc.max(pc.list_value_length(lists)).as_py() or 0
        limits().check_shape(len(lists), width)
        lengths, starts = as_array(pc.list_value_length(lists)), as_array(lists.offsets)[:-1]
        places = (pa.array(starts + n, mask=lengths <= n) for n in range(width))
        return cls([lists.values.take(place).fill_null("") for place in places], first_line)

    def transposed(self) -> "Grid":
        """Rows as columns. Its lines are then the file's columns."""
        limits().check_shape(len(self.columns), len(self))
        cells = pa.concat_arrays([whole(column) for column in self.columns])
        starts = np.arange(len(self.columns)) * len(self)
        return Grid([cells.take(starts + row) for row in range(len(self))])

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def line(self, row: int) -> int:
        """The line of the file, or row of the sheet, on which a row starts."""
        above = (column[:row] for column in self.columns if self.wraps)
        breaks = sum(pc.sum(pc.count_substring(cells, "\n")).as_py() or 0 for cells in above)
        return int(self.first_line + row + breaks)

    def rows(self, rows: Integers) -> Array:
        """A few rows that lie close together, as a (rows, columns) array of trimmed text."""
        start, names = rows.min(), list(map(str, range(len(self.columns))))
        nearby = pa.table(self.columns, names).slice(start, rows.max() + 1 - start)
        table = nearby.take(rows - start)
        cells = pa.concat_arrays([chunk for column in table.columns for chunk in column.chunks])
        return as_array(trimmed(cells)).reshape(len(self.columns), -1).T

    def with_blanks(self, *marks: str) -> "Grid":
        """For formats in which a mark is a blank in text columns too."""
        blanks = pa.array(marks)
        columns = [pc.if_else(pc.is_in(trimmed(c), blanks), None, c) for c in self.columns]
        return replace(self, columns=columns)

    def rows_equal_to(self, texts: Sequence[str], start: int = 0) -> Integers:
        """The rows, from `start` on, whose trimmed cells are these texts."""
        rows = start + np.flatnonzero(flags(pc.equal(trimmed(self.columns[0][start:]), texts[0])))
        for column, text in zip(self.columns[1:], texts[1:], strict=True):
            if not len(rows):
                break
            rows = rows[flags(pc.equal(trimmed(column.take(rows)), text))]
        return rows


def block_size(columns: int) -> int:
    """The bytes that pyarrow parses at a time: enough to repay setting up every column."""
    return max(2 << 20, 8000 * columns)


def arrow_file(data: bytes) -> Any:
    """A copy that pyarrow owns. Its threads can abort the process if they let go of a Python
    object while Python exits (apache/arrow#36389)."""
    copy = pa.allocate_buffer(len(data))
    pa.FixedSizeBufferWriter(copy).write(data)
    return pa.BufferReader(copy)
