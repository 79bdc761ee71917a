"""Columns of text, held as pyarrow arrays."""

from typing import Any

import numpy as np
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


def extracted(cells: Cells, pattern: str) -> dict[str, Cells]:
    """A pattern's named groups in each cell that matches it as a whole; null where empty."""
    found = pc.extract_regex(cells, f"^(?:{pattern})$")
    groups = zip(found.type, found.flatten(), strict=True)
    return {group.name: pc.if_else(pc.equal(part, ""), None, part) for group, part in groups}


def number_text(numbers: Any) -> Cells:
    """The shortest text that reads back as each number, with null for NaN."""
    numbers = whole(pa.array(numbers, from_pandas=True))
    texts = numbers.cast(pa.string())
    if pa.types.is_integer(numbers.type):
        return texts
    values = as_array(numbers).astype(np.float64, copy=False)
    # pyarrow would write a long whole number, such as an id, with an exponent.
    is_long = (np.abs(values) >= 1e10) & (np.abs(values) < 2**53) & (values == np.rint(values))
    if not is_long.any():
        return texts
    digits = pa.array(values[is_long].astype(np.int64)).cast(pa.string())
    return pc.replace_with_mask(texts, pa.array(is_long), digits)


def column_text(column: pd.Series) -> Cells:
    """A column as pyarrow text, with null for blanks. Numbers take their shortest exact form."""
    if column.dtype.kind in "iuf":
        return number_text(column)
    if column.dtype == bool:
        return pc.if_else(pa.array(column), "True", "False")
    return whole(pa.array(column.array if column.dtype == "str" else column.astype("str"))).cast(
        pa.string()
    )
