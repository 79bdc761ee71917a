"""Columns of text, held as pyarrow arrays."""

from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from knn_core.arrays import Array, Flags

Cells = Any  # a pyarrow array of text, chunked or not
CONTROL_CODES = "".join(map(chr, [*range(1, 32), 127]))  # tabs and line ends among them
_SPACES = " \xa0\u3000\u2009\u202f\u200b\ufeff"


def trimmed(cells: Cells) -> Cells:
    return pc.utf8_trim(cells, _SPACES + CONTROL_CODES)


def tidy_text(cells: Cells) -> Cells:
    """Trimmed text, with nulls for empty cells."""
    cells = trimmed(cells)
    return pc.if_else(pc.equal(cells, ""), None, cells)


def whole(cells: Cells) -> Cells:
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells


def as_array(cells: Cells) -> Array:
    array: Array = cells.to_numpy(zero_copy_only=False)
    return array


def flags(answers: Any) -> Flags:
    return as_array(answers.fill_null(False) if answers.null_count else answers)


def matching(cells: Cells, pattern: str) -> Flags:
    """Which cells match a regular expression, as a whole."""
    return flags(pc.match_substring_regex(cells, f"^(?:{pattern})$"))


def column_text(column: pd.Series) -> Cells:
    """A column as pyarrow text, with null for blanks. Numbers take their shortest exact form."""
    if column.dtype.kind in "iuf":
        return whole(pa.array(column, from_pandas=True)).cast(pa.string())
    if column.dtype == bool:
        return pc.if_else(pa.array(column), "True", "False")
    return whole(pa.array(column.array if column.dtype == "str" else column.astype("str"))).cast(
        pa.string()
    )
