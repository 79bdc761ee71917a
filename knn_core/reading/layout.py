"""Which rows and columns of a grid are the table, as opposed to titles, notes and totals."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from knn_core.arrays import Integers
from knn_core.cells.numbers import are_words
from knn_core.cells.text import flags, trimmed
from knn_core.errors import KNNError
from knn_core.messages import Message, plural, quoted
from knn_core.reading.footer import footer_length
from knn_core.reading.grid import Grid
from knn_core.reading.header import Preview, column_names, find_header

SAMPLED_CELLS, SAMPLED_ROWS = 40_000, 100


@dataclass(frozen=True)
class Layout:
    names: dict[int, str]  # the grid's columns that belong to the table; "" where unnamed
    rows: Integers
    header_line: int | None
    notices: list[Message] = field(default_factory=list)
    types: dict[int, str] = field(default_factory=dict)  # where the file declares them
    roles: dict[int, str] = field(default_factory=dict)


def filled_rows(grid: Grid) -> Integers:
    """The rows that have anything in them."""
    if not len(grid):
        return np.arange(0)
    return np.delete(np.arange(len(grid)), grid.rows_equal_to([""] * len(grid.columns)))


def find_layout(
    grid: Grid, header_line: int | None, keep_rows: bool, like: pd.DataFrame | None
) -> Layout:
    """`header_line` overrides the search for a header; `keep_rows`, that for notes and totals."""
    rows = filled_rows(grid)
    if not len(rows):
        raise KNNError("The file is empty. It needs a row for each example.")
    size = min(max(SAMPLED_CELLS // len(grid.columns), 12), SAMPLED_ROWS)
    top = Preview.of(grid, rows[:size])
    if header_line is None:
        header, start = find_header(grid, top, like)
    else:
        header = _row_on_line(grid, top, header_line) if header_line else None
        start = 0 if header is None else header + 1
    if keep_rows:
        start = 0 if header is None else header + 1

    names = [""] * len(grid.columns) if header is None else column_names(top, header, start, like)
    above = np.delete(rows[:start], [] if header is None else [header])
    left_out = {Message("above the table, or under its names"): above}
    rows = rows[start:]
    if len(rows) and not keep_rows:
        rows, inside_and_below = _data_rows(grid, top, rows, names, like is not None)
        left_out |= inside_and_below
    notices: list[Message] = [
        _left_out(grid, lines, why) for why, lines in left_out.items() if len(lines)
    ]
    line = 0 if header is None else grid.line(int(top.rows[header]))
    if line and header_line is None and like is None and not top.numeric.any() and len(rows) < 20:
        notices.append(
            Message(
                "Line {line} was taken for the column names, though it could be data.", line=line
            )
        )
    if grid.usual_width:
        width = grid.usual_width
        if header is not None:
            names, width = _aligned(
                grid, rows, names, grid.odd_widths.get(int(top.rows[header]), width)
            )
        notices += check_row_lengths(grid, rows, width, short_is_broken=not grid.marks_blanks)
        _check_not_shifted(grid, top, rows)

    # Queries with no names match by position, so an empty column has to keep its place.
    by_position = header is None and like is not None and len(names) <= like.shape[1]
    columns = range(len(names)) if by_position else _table_columns(grid, rows, names, notices)
    return Layout({column: names[column] for column in columns}, rows, line, notices)


def _data_rows(
    grid: Grid, top: Preview, rows: Integers, names: list[str], holds_queries: bool
) -> tuple[Integers, dict[Message, Integers]]:
    """The rows that are data; and the others, by what they are."""
    inside = _interruptions(grid, rows, names)
    empty = (
        np.setdiff1d(np.arange(rows[0], rows[-1]), rows)
        if holds_queries and rows[-1] - rows[0] >= len(rows)
        else rows[:0]
    )
    rows = np.setdiff1d(rows, inside, assume_unique=True) if len(inside) else rows
    end = len(rows) - footer_length(grid, top, rows, holds_queries=holds_queries)
    return rows[:end], {
        Message("with no values"): empty,
        Message("of comments or repeated names"): inside,
        Message("of totals or notes below the table"): rows[end:],
    }


def _aligned(grid: Grid, rows: Integers, names: list[str], width: int) -> tuple[list[str], int]:
    """Line a header of `width` cells up with the data; and say how many cells a row should have."""
    if width == grid.usual_width + 1 and names[0] == "#":
        return [*names[1:], ""], grid.usual_width
    if width == grid.usual_width - 1 and _has_row_names(grid, rows):
        return ["", *names[:-1]], grid.usual_width
    while width < grid.usual_width and not _filled_count(grid, width, rows):
        width += 1
    return names, width


def check_row_lengths(
    grid: Grid, rows: Integers, width: int, *, short_is_broken: bool
) -> list[Message]:
    """Refuse rows with too many cells. Rows with too few are taken to end in blanks."""
    if not grid.odd_widths and grid.usual_width == width:
        return []
    widths = np.full(len(grid), grid.usual_width)
    widths[list(grid.odd_widths)] = list(grid.odd_widths.values())
    long, short = rows[widths[rows] > width], rows[widths[rows] < width]
    if len(long):
        raise KNNError(
            "Line {line} has {cells:,} cells, more than the table's {width:,}. Put quotes around "
            "any value that holds the separator, such as 1,5.",
            line=grid.line(int(long[0])),
            cells=widths[long[0]],
            width=width,
        )
    if not len(short):
        return []
    line = grid.line(int(short[0]))
    if short_is_broken:
        raise KNNError(
            plural(
                "Line {line} has {count} cell, but the table has {width:,} columns. Write NA for "
                "a missing value, and quotes around a name that has a space.",
                "Line {line} has {count:,} cells, but the table has {width:,} columns. Write NA "
                "for a missing value, and quotes around a name that has a space.",
                int(widths[short[0]]),
                line=line,
                width=width,
            )
        )
    return [
        plural(
            "The last columns were left blank in line {line}, which has fewer than {width} cells.",
            "The last columns were left blank in {count:,} lines with fewer than {width} cells, "
            "first in line {line}.",
            len(short),
            line=line,
            width=width,
        )
    ]


def _check_not_shifted(grid: Grid, top: Preview, rows: Integers) -> None:
    """A short row with a word under a number column has lost a cell in the middle, not the end."""
    odd = np.array([row for row, width in grid.odd_widths.items() if width < grid.usual_width], int)
    for row in odd[np.isin(odd, rows)][:SAMPLED_ROWS]:
        if are_words(pa.array(grid.rows(row[None])[0, top.numeric], pa.string())).any():
            raise KNNError(
                "Line {line} has too few cells, so its values fall in the wrong columns. Add "
                "the missing value or separator.",
                line=grid.line(int(row)),
            )


def _row_on_line(grid: Grid, top: Preview, line: int) -> int:
    for place, row in enumerate(top.rows):
        if grid.line(int(row)) == line:
            return place
    raise KNNError(
        "Line {line} is empty or too far down to be the header. Choose another line.", line=line
    )


def _left_out(grid: Grid, rows: Integers, kind: Message) -> Message:
    where = Message("line {line}", line=grid.line(int(rows[0])))
    if text := " ".join(filter(None, grid.rows(rows[:1])[0])):
        where = Message("{line}: {text}", line=where, text=quoted(text))
    return plural(
        "Left out {count} line {kind}, from {where}.",
        "Left out {count:,} lines {kind}, from {where}.",
        len(rows),
        kind=kind,
        where=where,
    )


def _interruptions(grid: Grid, rows: Integers, names: list[str]) -> Integers:
    """Comment lines, and the header again where files were joined."""
    comments = np.flatnonzero(flags(pc.starts_with(grid.columns[0], "#")))
    comments = comments[
        [grid.odd_widths.get(row, len(names)) < len(names) for row in comments.tolist()]
    ]
    repeats = grid.rows_equal_to(names, start=rows[0]) if any(names) else comments
    found = np.union1d(comments, repeats)
    return found[found.searchsorted(rows[0]) :]


def _has_row_names(grid: Grid, rows: Integers) -> bool:
    """R writes no name over its first column, which holds a different name for every row."""
    first = grid.columns[0].take(rows)
    is_measured = pc.any(pc.match_substring_regex(first, r"^-?\d*[.,]\d+$")).as_py()
    distinct = pc.count_distinct(first).as_py() == len(rows)
    return bool(distinct and not is_measured and _filled_count(grid, grid.usual_width - 1, rows))


def _filled_count(grid: Grid, column: int, rows: Integers) -> int:
    return int(flags(pc.not_equal(trimmed(grid.columns[column]), ""))[rows].sum())


def _table_columns(
    grid: Grid, rows: Integers, names: list[str], notices: list[Message]
) -> list[int]:
    """Leave out empty columns with no name, and sparse notes that stand beyond one."""
    columns: list[int] = []
    beyond_a_gap = False
    for column, name in enumerate(names):
        if name and not beyond_a_gap:
            columns.append(column)
            continue
        filled = _filled_count(grid, column, rows[:1]) if not beyond_a_gap else 0
        filled = filled or _filled_count(grid, column, rows)
        if not filled and not name:
            beyond_a_gap = len(columns) > 1 and any(names)
        elif beyond_a_gap and 0 < filled < len(rows) / 2:
            notices.append(
                Message(
                    "Left out the notes beside the table, in column {number}.", number=column + 1
                )
            )
        else:
            columns.append(column)
    return columns
