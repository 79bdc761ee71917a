"""Parses a plain text file in pieces, on threads, straight into a frame's final arrays."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from knn_core import progress
from knn_core.arrays import Array
from knn_core.cells.spelling import unguarded
from knn_core.cells.text import matching, tidy_text
from knn_core.limits import limits
from knn_core.reading.result import Table
from knn_core.search.distance import LARGEST_SAFE
from knn_core.threads import in_threads

LONGEST_LINE = 60_000  # bytes
PIECE_BYTES, PIECE_BYTES_A_COLUMN = 1 << 21, 5000  # to stay in cache, yet repay a column's set-up
_SIGNIFICANT_EDGES = np.array(
    [byte <= 32 or byte >= 127 or byte == ord("'") for byte in range(256)]
)


class _Surprise(Exception):
    """The file is not as plain as the sample."""


class _Part(NamedTuple):
    """What is left of a piece once its numbers are stored. Columns go by their place."""

    rows: slice
    misfits: dict[int, Array]  # the columns that turn out not to be whole numbers
    texts: dict[int, Any]


def parsed_in_pieces(file: Any, sample: Table, blanks: list[str]) -> pd.DataFrame | None:
    """The whole file with the names and types of `sample`; None if it does not fit them."""
    try:
        return _Filling(file, sample, blanks).frame()
    except (pa.ArrowInvalid, _Surprise):
        return None


class _Filling:
    """Lines are counted first, so that each piece's numbers go straight to their final place."""

    def __init__(self, file: Any, sample: Table, blanks: list[str]) -> None:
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
            null_values=blanks,
            decimal_point=sample.decimal or ".",
        )
        numbers = sample.frame.iloc[:, self._decimals].to_numpy(np.float64)
        self._may_hide_codes = bool(self._wholes) or not (numbers % 1 > 0).any(axis=0).all()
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
        for part in parts:
            for place, values in part.misfits.items():
                columns[place] = columns[place].astype(np.float64, copy=False)
                columns[place][part.rows] = values
        for place in self._texts:
            columns[place] = pd.array(
                pa.chunked_array([part.texts[place] for part in parts]), "str"
            )
        named = {name: columns[place] for place, name in enumerate(self._names)}
        return pd.DataFrame(named, copy=False)

    def _text(self, piece: range) -> bytes:
        text: bytes = self._file.read_at(len(piece), piece.start)
        return text

    def _line_count(self, piece: range) -> int:
        return 1 + int(np.count_nonzero(np.frombuffer(self._text(piece), np.uint8)[:-1] == 10))

    def _fill(self, number: int) -> _Part:
        rows = slice(*self._first_rows[number : number + 2])
        batch = self._parsed(text := self._text(self._pieces[number]))
        if len(batch) != rows.stop - rows.start:  # an empty line, or a cell of several lines
            raise _Surprise
        if self._may_hide_codes and self._has_codes(text, batch):
            raise _Surprise
        self._floats[:, rows] = _numbers(batch, self._decimals, LARGEST_SAFE)
        wholes = _numbers(batch, self._wholes, 2**53)
        with np.errstate(invalid="ignore"):
            self._integers[:, rows] = wholes
        misfits = np.flatnonzero((self._integers[:, rows] != wholes).any(axis=1))
        return _Part(
            rows,
            {self._wholes[n]: wholes[n].copy() for n in misfits},
            {place: _tidied(batch[place]) for place in self._texts},
        )

    def _has_codes(self, text: bytes, batch: Any) -> bool:
        """Whether more cells start as 007 does than the text columns account for."""
        content = np.frombuffer(text, np.uint8)
        padded = (content[:-1] == ord("0")) & (content[1:] - np.uint8(ord("0")) < 10)
        before, separator = content[:-2], ord(self._sample.separator or ",")
        padded[1:] &= (before == separator) | (before == ord("\n")) | (before == ord('"'))
        count = np.count_nonzero(padded)
        texts = (batch[place].filter(pc.starts_with(batch[place], "0")) for place in self._texts)
        return bool(count and count > sum(matching(cells, r"0\d.*").sum() for cells in texts))

    def _parsed(self, text: bytes) -> Any:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(text),
            pyarrow.csv.ReadOptions(
                column_names=self._names, use_threads=False, block_size=len(text) + 1
            ),
            pyarrow.csv.ParseOptions(
                delimiter=self._sample.separator, quote_char='"' if b'"' in text else False
            ),
            self._conversion,
        )
        if not len(table):
            raise _Surprise
        return table.combine_chunks().to_batches()[0]


def _pieces(file: Any, size: int, *, has_header: bool) -> list[range]:
    """Runs of whole lines, each of about `size` bytes, that cover the rows of data."""

    def next_line(place: int) -> int:
        if (length := file.read_at(LONGEST_LINE, place).find(b"\n")) < 0:
            raise _Surprise
        return place + int(length) + 1

    tail = file.read_at(LONGEST_LINE, file.size() - LONGEST_LINE)
    start = next_line(0) if has_header else 0
    end = file.size() - len(tail) + len(tail.rstrip(b"\r\n"))
    cuts = map(next_line, range(start + size, end - LONGEST_LINE, size))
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
    if is_tidy:
        return cells
    if pc.any(pc.starts_with(cells, ' "')).as_py():  # quotes that the parser took for text
        raise _Surprise
    return tidy_text(unguarded(cells))
