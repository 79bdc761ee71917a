"""How much memory work takes. The figures are fitted to the peaks in benchmarks/memory.py."""

from collections.abc import Hashable
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa

from knn_core import KNNError, Workspace
from knn_core.limits import limits
from knn_core.table.label_type import holds_classes
from knn_core.table.roles import label_of
from knn_dashboard.state.snapshot import Snapshot

# A training cell is held as a number, as a coordinate and in the search's screen, and once more
# in a fold. Each row also has its label, group and place in several orders.
PER_TRAINING_CELL, PER_TRAINING_ROW = 42, 40
# A query cell is held as a number and a coordinate, and is written to a download.
PER_QUERY_CELL, PER_QUERY_ROW, PER_SHARE = 40, 250, 20
FEW_QUERIES = 1000  # their shares are too small to be worth counting the classes for
# Reading holds the file's cells as text and as numbers. A packed file can hold far more of them.
PER_TEXT_BYTE, PER_PACKED_BYTE, PER_CELL_READ = 14, 100, 36


def need_to_work(snapshot: Snapshot) -> int:
    """The bytes that fitting, predicting, scoring and downloading take, beyond the tables."""
    workspace = snapshot.workspace
    training = workspace.training
    asked = [workspace.queries, snapshot.test.frame] if snapshot.test else [workspace.queries]
    query_rows = sum(map(len, asked))
    classes = _class_count(workspace) if query_rows > FEW_QUERIES else 0
    return (
        training.size * PER_TRAINING_CELL
        + len(training) * PER_TRAINING_ROW
        + sum(frame.size for frame in asked) * PER_QUERY_CELL
        + query_rows * (PER_QUERY_ROW + classes * PER_SHARE)
    )


def need_to_read(file: bytes) -> int:
    is_packed = b"\0" in file[:1024]  # as in every archive, workbook and Parquet file
    need = len(file) * (PER_PACKED_BYTE if is_packed else PER_TEXT_BYTE)
    return min(need, limits().cells * PER_CELL_READ)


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


def _class_count(workspace: Workspace) -> int:
    with suppress(KNNError):
        label = label_of(workspace.columns()).profile
        if not label.numbers or holds_classes(label):
            return min(len(label.counts), limits().classes)
    return 0
