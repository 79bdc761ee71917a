"""The quick way through a large, clean text file.

The careful reader studies excerpts of the file. If they are plain, the whole file is parsed into
the types found there. At any surprise this gives up, and the careful reader reads it all.
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from knn_core.cells.blanks import BLANK
from knn_core.cells.text import matching
from knn_core.reading.footer import is_footer_word
from knn_core.reading.pieces import parsed_in_pieces
from knn_core.reading.result import Table

SMALLEST_FILE = 2_000_000
HEAD_BYTES, EXCERPT_BYTES, TAIL_BYTES, EXCERPTS = 60_000, 3000, 20_000, 10
HEAD_LINES = 16  # at least; where lines are long, the excerpts grow
BLANKS = ["", "NA", "N/A", "n/a", "?", "null", "NULL", "#N/A"]


def excerpts(file: Any) -> bytes:
    """Whole lines from the start, the middle and the end of a pyarrow file."""
    stretch = math.ceil(HEAD_LINES / max(file.read_at(HEAD_BYTES, 0).count(b"\n"), 1))
    head = file.read_at(HEAD_BYTES * stretch, 0)
    tail = file.read_at(TAIL_BYTES * stretch, file.size() - TAIL_BYTES * stretch)
    starts = np.linspace(len(head), file.size() - len(tail), EXCERPTS, endpoint=False, dtype=int)
    middle = (file.read_at(EXCERPT_BYTES, start).partition(b"\n")[2] for start in starts)
    lines = b"".join(text[: text.rfind(b"\n") + 1] for text in (head, *middle))
    return b"".join((lines, tail.partition(b"\n")[2]))


def read_in_bulk(file: Any, sample: Table, *, holds_queries: bool) -> Table | None:
    """`sample` is the file's `excerpts`, as the careful reader reads them."""
    if not _is_plain(sample):
        return None
    # A query's extra columns go out again as they were written, so only empty cells are blanks.
    blanks = [""] if holds_queries else BLANKS
    frame = parsed_in_pieces(file, sample, blanks)
    if frame is None or not _agrees(frame, sample.frame):
        return None
    encoding = "utf-8" if sample.encoding == "ascii" else sample.encoding
    return replace(sample, frame=frame, encoding=encoding)


def _is_plain(sample: Table) -> bool:
    texts = sample.frame.select_dtypes(exclude="number")
    return (
        sample.format == "text"
        and not sample.notices
        and sample.header in (0, 1)
        and sample.encoding in ("ascii", "utf-8", "utf-8-sig")
        and sample.separator != " "
        and texts.shape[1] < sample.frame.shape[1]
        # A column of nothing but blanks has not shown its type.
        and not any(matching(pa.array(cells.dropna()), BLANK).all() for _, cells in texts.items())
    )


def _agrees(frame: pd.DataFrame, sample: pd.DataFrame) -> bool:
    """Whether it starts as the sample does, and has no empty row and no row of totals."""
    empty = np.flatnonzero(frame.iloc[:, 0].isna())
    for place in range(1, frame.shape[1]):
        if not len(empty):
            break
        empty = empty[frame.iloc[empty, place].isna()]
    is_text = [dtype.kind not in "if" for dtype in sample.dtypes]
    first_texts = slice(min(len(sample) // 3, HEAD_LINES - 1)), is_text
    starts_alike = frame.iloc[first_texts].equals(sample.iloc[first_texts])
    return starts_alike and not len(empty) and not _may_end_in_totals(frame)


def _may_end_in_totals(frame: pd.DataFrame) -> bool:
    """Excerpts cannot show that a last row sums the table up, as they hold only part of it."""
    for name, last in frame.iloc[-1].dropna().items():
        if isinstance(last, str) and is_footer_word(last) and (frame[name] == last).sum() == 1:
            return True
    for name, last in frame.select_dtypes("number").iloc[-1].dropna().head(3).items():
        if last and np.isclose(frame[name].sum(), 2 * last):
            return True
    return False
