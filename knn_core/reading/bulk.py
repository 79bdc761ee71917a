"""The quick way through a large, clean text file.

The careful reader studies the file's two ends. If they are plain, pyarrow parses the whole file
straight into the types found there. At any surprise this gives up, and the careful reader reads
it all.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from knn_core import progress
from knn_core.limits import limits
from knn_core.reading.columns import text_series
from knn_core.reading.grid import as_array
from knn_core.reading.result import Table
from knn_core.reading.spelling import unguarded
from knn_core.search.distance import LARGEST_SAFE
from knn_core.threads import in_threads

SMALLEST_FILE, END_BYTES = 2_000_000, 100_000
THREADED_ROWS = 200_000
BLANKS = ["", "NA", "N/A", "n/a", "?", "null", "NULL", "#N/A"]
_TYPES = {"f": pa.float64(), "i": pa.int64()}
_SIGNIFICANT_EDGES = np.array(
    [byte <= 32 or byte >= 127 or byte == ord("'") for byte in range(256)]
)


def both_ends(file: Any) -> bytes:
    """The first and the last whole lines of a pyarrow file."""
    head, tail = (
        file.read_at(END_BYTES, 0),
        file.read_at(END_BYTES // 4, file.size() - END_BYTES // 4),
    )
    ends: bytes = head[: head.rfind(b"\n") + 1] + tail[tail.find(b"\n") + 1 :]
    return ends


def read_in_bulk(file: Any, ends: bytes, sample: Table) -> Table | None:
    """`sample` is `ends` as the careful reader reads it."""
    types = [_TYPES.get(dtype.kind, pa.large_string()) for dtype in sample.frame.dtypes]
    is_plain = sample.format == "text" and not sample.notices and sample.header in (0, 1)
    is_utf8 = sample.encoding in ("ascii", "utf-8", "utf-8-sig")
    if not (is_plain and is_utf8 and sample.separator != " " and set(types) & set(_TYPES.values())):
        return None
    # The ends only suggest the size, so near the limit the careful reader has to count.
    if sample.frame.size * file.size() / len(ends) > limits().cells / 1.2:
        return None
    names = list(sample.frame.columns)
    try:
        table = pyarrow.csv.read_csv(
            file.get_stream(0, file.size()),
            pyarrow.csv.ReadOptions(
                column_names=names,
                skip_rows=sample.header,
                block_size=max(1 << 21, 8000 * len(names)),
            ),
            pyarrow.csv.ParseOptions(delimiter=sample.separator),
            pyarrow.csv.ConvertOptions(
                column_types=dict(zip(names, types, strict=True)),
                null_values=BLANKS,
                decimal_point=sample.decimal or ".",
            ),
        )
    except pa.ArrowInvalid:
        return None
    limits().check_shape(table.num_rows, table.num_columns)
    run = in_threads if table.num_rows > THREADED_ROWS else map
    columns = list(progress.reported(run(_converted, table.columns), len(names)))
    if any(column is None for column in columns):
        return None
    frame = pd.DataFrame(dict(zip(names, columns, strict=True)), copy=False)
    return replace(sample, frame=frame) if _agrees(frame, sample.frame) else None


def _converted(cells: Any) -> Any:
    if cells.type != pa.large_string():
        values = as_array(cells)
        largest = LARGEST_SAFE if values.dtype.kind == "f" else 2**53
        in_range = not (np.fmin.reduce(values) <= -largest or np.fmax.reduce(values) >= largest)
        return values if in_range else None
    is_tidy = True
    for chunk in filter(len, cells.chunks):
        offsets = np.frombuffer(chunk.buffers()[1], np.int64, len(chunk) + 1)
        content = np.frombuffer(chunk.buffers()[2], np.uint8, offsets[-1])
        if content.min(initial=32) < 32:  # perhaps a quotation mark that is never closed
            return None
        is_tidy = (
            is_tidy
            and bool(np.diff(offsets).all())
            and not (
                _SIGNIFICANT_EDGES.take(content.take(offsets[:-1])).any()
                or _SIGNIFICANT_EDGES.take(content.take(offsets[1:] - 1)).any()
            )
        )
    return pd.array(cells, "str") if is_tidy else text_series(unguarded(cells))


def _agrees(frame: pd.DataFrame, sample: pd.DataFrame) -> bool:
    """Whether it starts as the sample does, and has no empty row and no row of totals."""
    empty = np.arange(len(frame)) if frame.iloc[:, 0].hasnans else np.arange(0)
    for place in range(frame.shape[1]):
        if len(empty):
            empty = empty[frame.iloc[:, place].isna().to_numpy()[empty]]
    numbers = frame.iloc[:, [dtype.kind in _TYPES for dtype in sample.dtypes].index(True)]
    values = numbers.to_numpy()
    is_total = values[-1] != 0 and np.isclose(
        values[:-1].sum(where=~np.isnan(values[:-1])), values[-1]
    )
    rows = min(len(sample) // 2, 20)
    texts = [name for name, dtype in sample.dtypes.items() if dtype.kind not in _TYPES]
    return not len(empty) and not is_total and frame[texts][:rows].equals(sample[texts][:rows])
