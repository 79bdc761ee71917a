"""The quick way through a large, clean text file.

The careful reader studies excerpts of the file. If they are plain, threads parse it in pieces,
straight into the types found there. At any surprise this gives up, and the careful reader reads
it all.
"""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from knn_core import progress
from knn_core.arrays import Array
from knn_core.limits import limits
from knn_core.reading.columns import tidy_text
from knn_core.reading.result import Table
from knn_core.reading.spelling import unguarded
from knn_core.search.distance import LARGEST_SAFE
from knn_core.threads import in_threads

SMALLEST_FILE = 2_000_000
HEAD_BYTES, EXCERPT_BYTES, TAIL_BYTES, EXCERPTS = 60_000, 3000, 20_000, 10
PIECE_BYTES, PIECE_BYTES_A_COLUMN = 1 << 21, 5000  # to stay in cache, yet repay a column's set-up
BLANKS = ["", "NA", "N/A", "n/a", "?", "null", "NULL", "#N/A"]
_SIGNIFICANT_EDGES = np.array(
    [byte <= 32 or byte >= 127 or byte == ord("'") for byte in range(256)]
)


class _Surprise(Exception):
    """The file is not as plain as its excerpts."""


def excerpts(file: Any) -> bytes:
    """Whole lines from the start, the middle and the end of a pyarrow file."""
    head, tail = file.read_at(HEAD_BYTES, 0), file.read_at(TAIL_BYTES, file.size() - TAIL_BYTES)
    starts = np.linspace(HEAD_BYTES, file.size() - TAIL_BYTES, EXCERPTS, endpoint=False, dtype=int)
    middle = (file.read_at(EXCERPT_BYTES, start).partition(b"\n")[2] for start in starts)
    lines = b"".join(text[: text.rfind(b"\n") + 1] for text in (head, *middle))
    return b"".join((lines, tail.partition(b"\n")[2]))


def read_in_bulk(file: Any, sample: Table) -> Table | None:
    """`sample` is the file's `excerpts`, as the careful reader reads them."""
    is_plain = sample.format == "text" and not sample.notices and sample.header in (0, 1)
    is_utf8 = sample.encoding in ("ascii", "utf-8", "utf-8-sig")
    has_numbers = any(dtype.kind in "if" for dtype in sample.frame.dtypes)
    if not (is_plain and is_utf8 and sample.separator != " " and has_numbers):
        return None
    try:
        frame = _Filling(file, sample).frame()
    except (pa.ArrowInvalid, _Surprise):
        return None
    return replace(sample, frame=frame) if _agrees(frame, sample.frame) else None


class _Filling:
    """Lines are counted first, so that each piece's numbers go straight to their final place."""

    def __init__(self, file: Any, sample: Table) -> None:
        self._file, self._sample = file, sample
        self._names = list(sample.frame.columns)
        kinds = np.array([dtype.kind for dtype in sample.frame.dtypes])
        self._wholes, self._decimals, self._texts = (
            np.flatnonzero(places).tolist()
            for places in (kinds == "i", kinds == "f", ~np.isin(kinds, ["i", "f"]))
        )
        self._conversion = pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(self._names, pa.float64())
            | {self._names[place]: pa.large_string() for place in self._texts},
            null_values=BLANKS,
            decimal_point=sample.decimal or ".",
        )
        size = max(PIECE_BYTES, PIECE_BYTES_A_COLUMN * len(kinds))
        self._pieces = _pieces(file, size, has_header=bool(sample.header))
        self._first_rows = np.cumsum([0, *in_threads(self._line_count, self._pieces)])
        limits().check_shape(rows := self._first_rows[-1], len(kinds))
        self._integers = np.empty((len(self._wholes), rows), np.int64)
        self._floats = np.empty((len(self._decimals), rows))

    def frame(self) -> pd.DataFrame:
        jobs = range(len(self._pieces))
        parts = list(progress.reported(in_threads(self._fill, jobs), len(jobs)))
        columns: dict[int, Any] = dict(zip(self._decimals, self._floats, strict=True))
        columns.update(zip(self._wholes, self._integers, strict=True))
        for rows, misfits, _ in parts:
            for place, values in misfits.items():
                columns[place] = columns[place].astype(np.float64, copy=False)
                columns[place][rows] = values
        for place in self._texts:
            columns[place] = pd.array(pa.chunked_array([part[2][place] for part in parts]), "str")
        named = {name: columns[place] for place, name in enumerate(self._names)}
        return pd.DataFrame(named, copy=False)

    def _text(self, piece: range) -> bytes:
        text: bytes = self._file.read_at(len(piece), piece.start)
        return text

    def _line_count(self, piece: range) -> int:
        return 1 + int(np.count_nonzero(np.frombuffer(self._text(piece), np.uint8)[:-1] == 10))

    def _fill(self, number: int) -> tuple[slice, dict[int, Array], dict[int, Any]]:
        """Store a piece's numbers. Returns its rows, its columns that turn out not to be whole
        numbers, and its text columns."""
        rows = slice(*self._first_rows[number : number + 2])
        batch = self._parsed(self._text(self._pieces[number]))
        if len(batch) != rows.stop - rows.start:  # an empty line, or a cell of several lines
            raise _Surprise
        self._floats[:, rows] = _numbers(batch, self._decimals, LARGEST_SAFE)
        wholes = _numbers(batch, self._wholes, 2**53)
        with np.errstate(invalid="ignore"):
            self._integers[:, rows] = wholes
        misfits = np.flatnonzero((self._integers[:, rows] != wholes).any(axis=1))
        return (
            rows,
            {self._wholes[n]: wholes[n].copy() for n in misfits},
            {place: _tidied(batch[place]) for place in self._texts},
        )

    def _parsed(self, text: bytes) -> Any:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(text),
            pyarrow.csv.ReadOptions(
                column_names=self._names, use_threads=False, block_size=len(text) + 1
            ),
            pyarrow.csv.ParseOptions(
                delimiter=self._sample.separator, quote_char=b'"' in text and '"'
            ),
            self._conversion,
        )
        if not len(table):
            raise _Surprise
        return table.combine_chunks().to_batches()[0]


def _pieces(file: Any, size: int, *, has_header: bool) -> list[range]:
    """Runs of whole lines, each of about `size` bytes, that cover the rows of data."""

    def next_line(place: int) -> int:
        if (length := file.read_at(HEAD_BYTES, place).find(b"\n")) < 0:
            raise _Surprise
        return place + int(length) + 1

    tail = file.read_at(TAIL_BYTES, file.size() - TAIL_BYTES)
    start, end = next_line(0) * has_header, file.size() - len(tail) + len(tail.rstrip(b"\r\n"))
    cuts = map(next_line, range(start + size, end - HEAD_BYTES, size))
    return [range(*ends) for ends in pairwise([start, *cuts, end])]


def _numbers(batch: Any, places: list[int], largest: float) -> Array:
    """(columns, rows), with NaN for blanks."""
    if not places:
        return np.empty((0, len(batch)))
    values: Array = batch.select(places).to_tensor(null_to_nan=True, row_major=False).to_numpy().T
    if (
        np.fmin.reduce(values, axis=None) <= -largest
        or np.fmax.reduce(values, axis=None) >= largest
    ):
        raise _Surprise
    return values


def _tidied(cells: Any) -> Any:
    """Text as the careful reader leaves it. A look at the cells' edges shows most need no work."""
    offsets = np.frombuffer(cells.buffers()[1], np.int64, len(cells) + 1)
    content = np.frombuffer(cells.buffers()[2], np.uint8, offsets[-1])
    if content.min(initial=32) < 32:  # perhaps a quotation mark that is never closed
        raise _Surprise
    is_tidy = np.diff(offsets).all() and not any(
        _SIGNIFICANT_EDGES.take(content.take(edge)).any()
        for edge in (offsets[:-1], offsets[1:] - 1)
    )
    return cells if is_tidy else tidy_text(unguarded(cells))


def _agrees(frame: pd.DataFrame, sample: pd.DataFrame) -> bool:
    """Whether it starts as the sample does, and has no empty row and no row of totals."""
    empty = np.flatnonzero(frame.iloc[:, 0].isna())
    for place in range(1, frame.shape[1]):
        if not len(empty):
            break
        empty = empty[frame.iloc[empty, place].isna()]
    is_number = [dtype.kind in "if" for dtype in sample.dtypes]
    values = frame.iloc[:, is_number.index(True)].to_numpy()
    is_total = values[-1] != 0 and np.isclose(
        values[:-1].sum(where=~np.isnan(values[:-1])), values[-1]
    )
    first_texts = slice(min(len(sample) // 3, 20)), np.logical_not(is_number)
    starts_alike = frame.iloc[first_texts].equals(sample.iloc[first_texts])
    return starts_alike and not len(empty) and not is_total
