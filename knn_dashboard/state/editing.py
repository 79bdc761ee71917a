"""Changes to a table. Grids hold text, so that what is typed is read as a file would be."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from knn_core.cells.codes import PADDED
from knn_core.cells.numbers import are_either_way
from knn_core.cells.text import column_text
from knn_core.errors import KNNError
from knn_core.limits import limits
from knn_core.messages import quoted
from knn_core.table.notation import numbers_in


def as_text(frame: pd.DataFrame) -> pd.DataFrame:
    """Every cell as the text that a grid shows."""
    columns = {name: pd.array(column_text(cells), "str") for name, cells in frame.items()}
    return pd.DataFrame(columns, index=frame.index)


def with_cells(
    frame: pd.DataFrame, changes: Mapping[int, Mapping[str, Any]], decimal: str = "."
) -> pd.DataFrame:
    """The frame with new values, given by row position and column name.

    `decimal` is the mark that the visitor's file had. Beside commas, 1.250 is kept as typed.
    """
    by_column: dict[str, dict[int, Any]] = {}
    for row, cells in changes.items():
        for name, value in cells.items():
            by_column.setdefault(name, {})[row] = value
    frame = frame.copy(deep=False)
    for name, values in by_column.items():
        frame[name] = _with_values(frame[name], values, decimal)
    return frame


def with_rows(
    frame: pd.DataFrame,
    rows: Sequence[Mapping[str, Any]],
    at: int | None = None,
    decimal: str = ".",
) -> pd.DataFrame:
    """The frame with rows inserted at a position, or at the end."""
    if not rows:
        return frame
    limits().check_shape(len(frame) + len(rows), frame.shape[1])
    at = len(frame) if at is None else at
    sources = np.insert(np.arange(len(frame)), at, np.full(len(rows), -1))
    longer = frame.reset_index(drop=True).reindex(sources).reset_index(drop=True)
    longer = with_cells(longer, dict(enumerate(rows, start=at)), decimal)
    return _whole_again(longer, frame)


def without_rows(frame: pd.DataFrame, rows: Iterable[int]) -> pd.DataFrame:
    rows = list(rows)
    return frame.drop(frame.index[rows]).reset_index(drop=True) if rows else frame


def checked_name(frame: pd.DataFrame, name: str) -> str:
    """A name for a new or renamed column."""
    name = " ".join(name.split())
    if not name:
        raise KNNError("Type a name for the column first.")
    if name in frame.columns:
        raise KNNError("There is already a column {name}. Choose another name.", name=quoted(name))
    return name


def _with_values(column: pd.Series, values: Mapping[int, Any], decimal: str) -> pd.Series:
    """A number column stays one while each new cell is plainly a number; else it keeps the text."""
    texts = pd.Series(
        [None if pd.isna(v) else str(v).strip() or None for v in values.values()], dtype="str"
    )
    rows = list(values)
    if column.dtype.kind in "iuf":
        numbers = numbers_in(texts, insist=True)
        is_read_plainly = not (len(numbers.strays) or len(numbers.bounds) or len(numbers.guesses))
        if is_read_plainly and not _depends_on_training(texts, decimal):
            changed = column.to_numpy(np.float64, na_value=np.nan, copy=True)
            changed[rows] = numbers.values
            return _narrowed(pd.Series(changed, column.index), column)
    result = pd.Series(column_text(column), column.index, dtype="str", copy=True)
    result.array[np.array(rows)] = texts.array
    return result.astype("category") if isinstance(column.dtype, pd.CategoricalDtype) else result


def _depends_on_training(texts: pd.Series, decimal: str) -> bool:
    """Whether a cell is like 007, 85% or 1.250, which the model reads by the training column."""
    if decimal == "," and are_either_way(column_text(texts), ".").any():
        return True
    return bool(texts.str.fullmatch(f"{PADDED}|.*%").any())


def _whole_again(frame: pd.DataFrame, before: pd.DataFrame) -> pd.DataFrame:
    for name in before.select_dtypes("integer"):
        frame[name] = _narrowed(frame[name], before[name])
    return frame


def _narrowed(column: pd.Series, before: pd.Series) -> pd.Series:
    """Whole numbers stay whole, so that a label 1 does not become 1.0."""
    was_whole = before.dtype.kind != "f" or before.hasnans or not len(before)
    if (
        was_whole
        and column.dtype.kind == "f"
        and ((column % 1 == 0) & (column.abs() < 2**53)).all()
    ):
        return column.astype(np.int64)
    return column
