"""How much memory work takes. The figures are fitted to the peaks in benchmarks/memory.py."""

from collections.abc import Hashable
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa

from knn_core import KNNError
from knn_core.cells.types import ColumnType
from knn_core.limits import MB, limits
from knn_core.table.guesses import Role
from knn_core.table.label_type import holds_classes
from knn_core.table.roles import Column
from knn_core.text.vectorizer import MOST_COORDINATES
from knn_dashboard.state.snapshot import Snapshot

# A training cell is held as a number, as a coordinate and in the search's screen, and once more
# in a fold. Each row also has its label, group and place in several orders.
PER_TRAINING_CELL, PER_TRAINING_ROW = 42, 40
PER_COLUMN = 24_000
# A query cell is held as a number and a coordinate, and is written to a download.
PER_QUERY_CELL, PER_QUERY_ROW, PER_SHARE = 70, 250, 20
FEW_QUERIES = 1000  # their shares are too small to be worth counting the classes for
# A vocabulary and its directions grow with the texts, up to a limit.
PER_TEXT, MOST_FOR_A_VOCABULARY = 50_000, 150 * MB
PER_VECTOR_BYTE = 8  # a number in a list takes about eight characters
PER_PAIR_CELL = 24  # in the table of all pairs, and in its file
PER_WORKBOOK_CELL = 40  # beyond what a CSV file takes
NEED_TO_TUNE = 160 * MB  # for its searches, which work on a bounded sample
# Reading holds the file's cells as text and as numbers. A packed file can hold far more of them.
PER_TEXT_BYTE, PER_PACKED_BYTE, PER_CELL_READ = 4, 100, 26
SEPARATORS = b",;\t| \n"


def need_to_work(snapshot: Snapshot) -> int:
    """The bytes that fitting, predicting, scoring and downloading take, beyond the tables."""
    workspace = snapshot.workspace
    training = workspace.training
    asked = [workspace.queries, snapshot.test.frame] if snapshot.test else [workspace.queries]
    query_rows = sum(map(len, asked))
    columns: list[Column] = []
    with suppress(KNNError):  # work that cannot be fitted needs little
        columns = workspace.columns()
    classes = _class_count(columns) if query_rows > FEW_QUERIES else 0
    return (
        training.size * PER_TRAINING_CELL
        + len(training) * PER_TRAINING_ROW
        + training.shape[1] * PER_COLUMN
        + sum(frame.size for frame in asked) * PER_QUERY_CELL
        + query_rows * (PER_QUERY_ROW + classes * PER_SHARE)
        + sum(_need_for_coordinates(column, query_rows) for column in columns)
    )


def need_to_read(file: bytes) -> int:
    start = file[:100_000]
    if b"\0" in start[:1024]:  # as in every archive, workbook and Parquet file
        need = len(file) * PER_PACKED_BYTE
    else:
        cells_per_byte = sum(map(start.count, SEPARATORS)) / max(len(start), 1)
        need = int(len(file) * (PER_TEXT_BYTE + PER_CELL_READ * cells_per_byte))
    return min(need, limits().file_mb * MB * PER_TEXT_BYTE + limits().cells * PER_CELL_READ)


def unshared_cells(earlier: pd.DataFrame, later: pd.DataFrame) -> int:
    """The cells that only the earlier table holds. An edit shares the columns it leaves alone."""
    if earlier is later:
        return 0
    if len(earlier) != len(later):
        return earlier.size
    shared = {_address(cells) for _, cells in later.items()}
    return sum(len(cells) for _, cells in earlier.items() if _address(cells) not in shared)


def shares_cells(a: pd.Series, b: pd.Series) -> bool:
    """Whether two columns are the very same cells in memory, which costs nothing to tell."""
    return len(a) == len(b) and a.dtype == b.dtype and _address(a) == _address(b)


def _address(column: pd.Series) -> Hashable:
    """Where a column's cells lie in memory."""
    if isinstance(column.dtype, np.dtype):
        return column.to_numpy().ctypes.data
    if isinstance(column.array, pd.Categorical):
        return column.array.codes.ctypes.data
    return tuple(
        (chunk.offset, buffer.address)
        for chunk in pa.chunked_array(column).chunks
        for buffer in chunk.buffers()
        if buffer is not None
    )


def _need_for_coordinates(column: Column, query_rows: int) -> int:
    """A text or a list of numbers is one cell, but hundreds of coordinates."""
    cells = column.profile.cells
    if column.role is not Role.FEATURE or cells.dtype.kind != "O" or cells.empty:
        return 0
    rows = len(cells) + query_rows
    if column.type is ColumnType.TEXT:
        vocabulary = min(len(cells) * PER_TEXT, MOST_FOR_A_VOCABULARY)
        return vocabulary + rows * MOST_COORDINATES * PER_TRAINING_CELL
    if column.type is ColumnType.VECTOR:
        return rows * cells.nbytes // len(cells) * PER_VECTOR_BYTE
    return 0


def _class_count(columns: list[Column]) -> int:
    label = next((column.profile for column in columns if column.role is Role.LABEL), None)
    if label is None or (label.numbers and not holds_classes(label)):
        return 0
    return min(len(label.counts), limits().classes)
