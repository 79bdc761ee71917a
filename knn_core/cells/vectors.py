"""Cells that each hold a list of numbers, such as an embedding: `[0.12, -0.3, 0.07]`."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np
import pandas as pd

from knn_core.arrays import Floats
from knn_core.cells.blanks import BLANK
from knn_core.errors import KNNError
from knn_core.messages import quoted

SHORTEST = 4  # two or three numbers in brackets are more often a range, a place or a colour
SAMPLED_CELLS, LEAST_SHARE = 40, 0.9
# As JSON, Python, NumPy, PyTorch and PostgreSQL write them.
_LIST = re.compile(r"\s*(?:\w+\()?[\[({]+(?P<numbers>[-+\d\s.,;eE…]*)[\])}]+(?:,[^\])]*\))?\s*")
_NUMPY_SCALAR = re.compile(r"np\.float\d+\(([^)]*)\)")
_ELLIPSES = ("...", "…")


class Usual(NamedTuple):
    numbers: int  # in the commonest length of list
    share: float  # of the cells, that have it


def holds_vectors(column: pd.Series) -> bool:
    """Whether nearly all cells are lists of one length. Reading them names any that is not."""
    if column.dtype.kind != "O":
        return False
    usual = _usual_length(column.iloc[:: len(column) // (10 * SAMPLED_CELLS) + 1])
    return usual.numbers >= SHORTEST and usual.share >= LEAST_SHARE


def read_vectors(column: pd.Series, length: int | None = None) -> Floats:
    """A row for each cell, all NaN for a blank. `length` is by default the usual one.

    >>> read_vectors(pd.Series(["[1, -2.5]", None, "[ 3.  4e-1]"])).tolist()
    [[1.0, -2.5], [nan, nan], [3.0, 0.4]]
    """
    vectors = np.full((len(column), length or _usual_length(column).numbers), np.nan)
    for row, (cell, is_blank) in enumerate(zip(column, column.isna(), strict=True)):
        if is_blank or _is_blank(cell):
            continue
        vector = _checked(_parsed(cell), column, row)
        if len(vector) != vectors.shape[1]:
            raise KNNError(
                "Row {row:,} of {name} has {count:,} numbers, where {expected:,} were expected. "
                "Every list in the column must be of one length.",
                row=row + 1,
                name=quoted(column.name),
                count=len(vector),
                expected=vectors.shape[1],
            )
        vectors[row] = vector
    return vectors


def _usual_length(column: pd.Series) -> Usual:
    known = column.dropna()
    sample = known.iloc[:: len(known) // SAMPLED_CELLS + 1]
    vectors = [_parsed(cell) for cell in sample if not _is_blank(cell)]
    lengths = Counter(len(vector) for vector in vectors if vector is not None)
    if not lengths:
        return Usual(1, 0)
    ((numbers, cells),) = lengths.most_common(1)
    return Usual(numbers, cells / len(vectors))


def _is_blank(cell: object) -> bool:
    return isinstance(cell, str) and bool(re.fullmatch(BLANK, cell.strip("[] ")))


def _parsed(cell: object) -> Floats | None:
    """NaN stands for an ellipsis."""
    if isinstance(cell, str):
        match = _LIST.fullmatch(_NUMPY_SCALAR.sub(r"\1", cell))
        if match is None:
            return None
        items = match["numbers"].replace(",", " ").replace(";", " ").split()
        cell = ["nan" if item in _ELLIPSES else item for item in items]
    if not isinstance(cell, list | tuple | np.ndarray):
        return None
    try:
        return np.array(cell, np.float64).ravel()
    except (ValueError, TypeError):
        return None


def _checked(vector: Floats | None, column: pd.Series, row: int) -> Floats:
    if vector is None:
        raise KNNError(
            "Row {row:,} of {name} should be a list of numbers, such as [0.1, -0.2], not {cell}.",
            row=row + 1,
            name=quoted(column.name),
            cell=quoted(column.iloc[row]),
        )
    if not np.isfinite(vector).all():
        raise KNNError(
            "The list in row {row:,} of {name} lacks some of its numbers. NumPy leaves most out "
            "when it prints a long array: save it again as a list, with tolist().",
            row=row + 1,
            name=quoted(column.name),
        )
    return vector
