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
import pyarrow.compute as pc
import pyarrow.csv

from knn_core import progress
from knn_core.arrays import Array
from knn_core.cells.blanks import BLANK, COMMON_BLANKS
from knn_core.cells.codes import spells_a_number_twice
from knn_core.cells.numbers import read_numbers
from knn_core.cells.spelling import folded, folded_names, unguarded
from knn_core.cells.text import Cells, as_array, matching, tidy_text
from knn_core.limits import MB, limits
from knn_core.reading.as_written import MOST_CLASSES, is_unchanged
from knn_core.reading.footer import is_footer_word
from knn_core.reading.grid import block_size
from knn_core.reading.result import Table
from knn_core.search.distance import LARGEST_SAFE
from knn_core.threads import chunks, in_threads

SMALLEST_FILE = 2_000_000
HEAD_BYTES, EXCERPT_BYTES, TAIL_BYTES, EXCERPTS = 60_000, 3000, 20_000, 10
HEAD_LINES = 16  # at least; where lines are long, the excerpts grow
_TEXT = pa.dictionary(pa.int32(), pa.string())  # so that each spelling is tidied once


class _Surprise(Exception):
    """The file is not as plain as its excerpts."""


def excerpts(file: Any) -> bytes:
    """Whole lines from the start, the middle and the end of a pyarrow file."""
    stretch = math.ceil(HEAD_LINES / max(file.read_at(HEAD_BYTES, 0).count(b"\n"), 1))
    head = file.read_at(HEAD_BYTES * stretch, 0)
    tail = file.read_at(TAIL_BYTES * stretch, file.size() - TAIL_BYTES * stretch)
    starts = np.linspace(len(head), file.size() - len(tail), EXCERPTS, endpoint=False, dtype=int)
    middle = (file.read_at(EXCERPT_BYTES, start).partition(b"\n")[2] for start in starts)
    lines = b"".join(text[: text.rfind(b"\n") + 1] for text in (head, *middle))
    return b"".join((lines, tail.partition(b"\n")[2]))


def read_in_bulk(file: Any, excerpt: Table, like: pd.DataFrame | None) -> Table | None:
    """`excerpt` is the file's `excerpts`, as the careful reader reads them."""
    if not _is_plain(excerpt):
        return None
    try:
        frame = _typed_frame(file, excerpt, like)
    except (pa.ArrowInvalid, _Surprise):
        return None
    if not _agrees(frame, excerpt.frame):
        return None
    frame.attrs = excerpt.frame.attrs
    encoding = "utf-8" if excerpt.encoding == "ascii" else excerpt.encoding
    return replace(excerpt, frame=frame, encoding=encoding)


def _typed_frame(file: Any, excerpt: Table, like: pd.DataFrame | None) -> pd.DataFrame:
    holds_queries = like is not None
    kinds = {name: dtype.kind for name, dtype in excerpt.frame.dtypes.items()}
    trained = folded_names(like)
    carried = {
        n for n in kinds if holds_queries and excerpt.header and folded(str(n)) not in trained
    }
    few_fractions = {
        name
        for name, cells in excerpt.frame.select_dtypes("float").items()
        if len(np.unique(cells.to_numpy())) <= MOST_CLASSES
    }
    # The spelling of these numbers matters, so they are parsed as text first.
    spelt = {name for name in carried | few_fractions if kinds[name] in "if"}
    types = {name: pa.float64() if kind in "if" else _TEXT for name, kind in kinds.items()}
    file.seek(0)
    parsed = pyarrow.csv.read_csv(
        file,
        pyarrow.csv.ReadOptions(
            column_names=list(kinds), skip_rows=excerpt.header, block_size=block_size(len(kinds))
        ),
        pyarrow.csv.ParseOptions(delimiter=excerpt.separator, ignore_empty_lines=not holds_queries),
        pyarrow.csv.ConvertOptions(
            column_types=types | dict.fromkeys(spelt, pa.string()),
            # A query's extra columns go out again as written, so only empty cells are blanks.
            null_values=[""] if holds_queries else COMMON_BLANKS,
            decimal_point=excerpt.decimal or ".",
        ),
    )
    limits().check_shape(*parsed.shape)

    def finished(name: Any) -> Any:
        column = parsed[name]
        if name in spelt:
            column = _spelt_plainly(column, excerpt.decimal, is_carried=name in carried)
        if kinds[name] in "if":
            return _numbers(column, looks_whole=kinds[name] == "i")
        return pd.array(pa.chunked_array(map(_tidied, parsed[name].chunks)), "str")

    columns = progress.reported(in_threads(finished, list(kinds)), len(kinds))
    frame = pd.DataFrame(dict(zip(kinds, columns, strict=True)), copy=False)
    has_fractions = (excerpt.frame.select_dtypes("number") % 1 > 0).any()
    texts = [column for column in parsed.columns if column.type == _TEXT]
    if not has_fractions.all() and _has_codes(file, excerpt.separator or ",", texts):
        raise _Surprise
    return frame


def _spelt_plainly(cells: Cells, decimal: str | None, *, is_carried: bool) -> Any:
    """The cells as numbers, if nothing is lost by that."""
    numbers = read_numbers(cells, decimal)
    is_lossy = (
        not is_unchanged(cells, numbers.values) if is_carried else spells_a_number_twice(cells)
    )
    if is_lossy or len(numbers.strays) + len(numbers.bounds) + len(numbers.guesses):
        raise _Surprise
    return pa.array(numbers.values)


def _numbers(column: Any, *, looks_whole: bool) -> Array:
    values = as_array(column)
    # Past 2**53 a whole number has lost digits, so it was probably a code.
    largest = 2**53 if looks_whole else LARGEST_SAFE
    if np.fmin.reduce(values) <= -largest or np.fmax.reduce(values) >= largest:
        raise _Surprise
    if not looks_whole:
        return values
    with np.errstate(invalid="ignore"):  # a blank becomes some integer, which then differs
        integers = values.astype(np.int64)
    return integers if (integers == values).all() else values


def _tidied(cells: Cells) -> Cells:
    """Text as the careful reader leaves it."""
    # A line break or a leading quotation mark shows that the parser misjudged the quoting.
    if pc.any(pc.match_substring_regex(cells.dictionary, r'[\x00\r\n]|^ +"')).as_py():
        raise _Surprise
    return tidy_text(unguarded(cells.dictionary)).cast(pa.large_string()).take(cells.indices)


def _has_codes(file: Any, separator: str, texts: list[Cells]) -> bool:
    """Whether more cells start as 007 does than the text columns account for."""

    def count_in(part: slice) -> int:
        text = np.frombuffer(file.read_at(part.stop - part.start + 2, part.start), np.uint8)
        before, first, second = text[:-2], text[1:-1], text[2:]
        starts_cell = (before == ord(separator)) | (before == ord("\n")) | (before == ord('"'))
        is_padded = (first == ord("0")) & (second >= ord("0")) & (second <= ord("9"))
        return int(np.count_nonzero(starts_cell & is_padded))

    in_file = sum(map(count_in, chunks(file.size(), MB // 8)))  # small enough to stay in cache
    in_texts = (
        matching(cells.dictionary, r"0\d.*")[as_array(cells.indices)].sum()
        for column in texts
        for cells in column.chunks
    )
    return bool(in_file and in_file > sum(in_texts))


def _is_plain(excerpt: Table) -> bool:
    texts = excerpt.frame.select_dtypes(exclude="number")
    return (
        excerpt.format == "text"
        and not excerpt.notices
        and excerpt.header in (0, 1)
        and excerpt.encoding in ("ascii", "utf-8", "utf-8-sig")
        and excerpt.separator != " "
        and texts.shape[1] < excerpt.frame.shape[1]
        # A column of nothing but blanks has not shown its type.
        and not any(matching(pa.array(cells.dropna()), BLANK).all() for _, cells in texts.items())
    )


def _agrees(frame: pd.DataFrame, excerpt: pd.DataFrame) -> bool:
    """Whether it starts as the excerpt does, and has no empty row and no row of totals."""
    empty = np.flatnonzero(frame.iloc[:, 0].isna())
    for place in range(1, frame.shape[1]):
        if not len(empty):
            break
        empty = empty[frame.iloc[empty, place].isna()]
    is_text = [dtype.kind not in "if" for dtype in excerpt.dtypes]
    first_texts = slice(min(len(excerpt) // 3, HEAD_LINES - 1)), is_text
    starts_alike = frame.iloc[first_texts].equals(excerpt.iloc[first_texts])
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
