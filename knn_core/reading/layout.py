"""Which rows and columns of a grid are the table, as opposed to titles, notes and totals."""

import re
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from knn_core.arrays import Integers
from knn_core.errors import KNNError, counted, quoted
from knn_core.reading.grid import Grid, flags, trimmed
from knn_core.reading.header import Sample, find_header, occurrences
from knn_core.reading.numbers import are_words, read_numbers

SAMPLED_CELLS, SAMPLED_ROWS = 40_000, 100
_TOTAL = re.compile(
    r"((grand |sub)?totals?|sum|summe|gesamt\w*|totale|totaal|somme|合计|总计|合計)(:|\s*\(.*\))?",
    re.IGNORECASE,
)
_STATISTIC = re.compile(r"(mean|average|avg|median|sd|st\.?d\w*|min|max|count|平均值?)\.?:?", re.I)


@dataclass(frozen=True)
class Layout:
    names: dict[int, str]  # the grid's columns that belong to the table; "" where unnamed
    rows: Integers
    header_line: int | None
    notices: list[str] = field(default_factory=list)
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
    top = Sample.of(grid, rows[:size])
    if header_line is None:
        header, start = find_header(grid, top, like)
    else:
        header = _row_on_line(grid, top, header_line) if header_line else None
        start = 0 if header is None else header + 1
    if keep_rows:
        start = 0 if header is None else header + 1

    above = np.delete(rows[:start], [] if header is None else [header])
    left_out = {"above the table, or holding units": above}
    names = [""] * len(grid.columns) if header is None else list(top.cells[header])
    rows = rows[start:]
    if len(rows) and not keep_rows:
        left_out["of comments or repeated names"] = inside = _interruptions(grid, rows, names)
        rows = np.setdiff1d(rows, inside, assume_unique=True) if len(inside) else rows
    if len(rows) and not keep_rows:
        end = len(rows) - _footer_length(grid, top, rows)
        rows, left_out["of totals or notes below the table"] = rows[:end], rows[end:]
    notices = [_left_out(grid, lines, why) for why, lines in left_out.items() if len(lines)]

    width = grid.usual_width
    if header is not None and width:
        header_row = int(top.rows[header])
        width = grid.odd_widths.get(header_row, width)
        if width == grid.usual_width - 1 and _has_row_names(grid, rows):
            names, width = ["", *names[:-1]], width + 1
        while width < grid.usual_width and not _filled_count(grid, width, rows):
            width += 1
    if width:
        notices += check_row_lengths(grid, rows, width, short_is_broken=not grid.marks_blanks)
        _check_not_shifted(grid, top, rows)
    columns = _table_columns(grid, rows, names, notices)
    line = 0 if header is None else grid.line(int(top.rows[header]))
    return Layout({column: names[column] for column in columns}, rows, line, notices)


def check_row_lengths(
    grid: Grid, rows: Integers, width: int, *, short_is_broken: bool
) -> list[str]:
    """Refuse rows with too many cells. Rows with too few are taken to end in blanks."""
    if not grid.odd_widths and grid.usual_width == width:
        return []
    widths = np.full(len(grid), grid.usual_width)
    widths[list(grid.odd_widths)] = list(grid.odd_widths.values())
    long, short = rows[widths[rows] > width], rows[widths[rows] < width]
    if len(long) or (len(short) and short_is_broken):
        row = int(long[0] if len(long) else short[0])
        advice = (
            "Put quotes around any value that holds the separator, such as 1,5."
            if len(long)
            else "Write NA for a missing value, and quotes around a name that has a space."
        )
        raise KNNError(
            f"Line {grid.line(row)} has {counted(widths[row], 'cell')}, but the table has "
            f"{counted(width, 'column')}. {advice}"
        )
    if not len(short):
        return []
    return [
        f"{counted(len(short), 'line')} had fewer than {width} cells, first line "
        f"{grid.line(int(short[0]))}. The last columns were left blank there."
    ]


def _check_not_shifted(grid: Grid, top: Sample, rows: Integers) -> None:
    """A short row with a word under a number column has lost a cell in the middle, not the end."""
    odd = np.array([row for row, width in grid.odd_widths.items() if width < grid.usual_width], int)
    for row in odd[np.isin(odd, rows)][:SAMPLED_ROWS]:
        if are_words(pa.array(grid.rows(row[None])[0, top.numeric], pa.string())).any():
            raise KNNError(
                f"Line {grid.line(int(row))} has too few cells, so its values fall in the wrong "
                "columns. Add the missing value or separator."
            )


def _row_on_line(grid: Grid, top: Sample, line: int) -> int:
    for place, row in enumerate(top.rows):
        if grid.line(int(row)) == line:
            return place
    raise KNNError(f"Line {line} is empty or too far down to be the header. Choose another line.")


def _left_out(grid: Grid, rows: Integers, why: str) -> str:
    text = " ".join(filter(None, grid.rows(rows[:1])[0]))
    return (
        f"Left out {counted(len(rows), 'line')} {why}, "
        f"from line {grid.line(int(rows[0]))}: {quoted(text)}."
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


def _footer_length(grid: Grid, top: Sample, rows: Integers) -> int:
    bottom = Sample.of(grid, rows[1:][-20:]) if len(rows) > 1 else None
    if bottom is None or top.widths.max() < 2:
        return 0
    length = 0
    for row in reversed(range(len(bottom.rows))):
        if not (_is_total(grid, top, bottom, row, rows) or _is_note(grid, top, bottom, row)):
            break
        length += 1
    return length


def _is_total(grid: Grid, top: Sample, bottom: Sample, row: int, rows: Integers) -> bool:
    words = np.flatnonzero(bottom.words[row])
    if len(words) > 1 or (len(words) == 0 and bottom.numbers[row].sum() < 2):
        return False
    if len(words):
        column, word = int(words[0]), bottom.cells[row, words[0]]
        if not _TOTAL.fullmatch(word) and not _STATISTIC.fullmatch(word):
            return False
        count, repeats = occurrences(grid, column, word)
        # "Average" can be a rare class, so among categories it has to be the column's average.
        if count <= 1 and (_TOTAL.fullmatch(word) or top.numeric[column] or not repeats):
            return True
    above = rows[rows < bottom.rows[row]]
    columns = np.flatnonzero(bottom.numbers[row] & top.numeric)[:3]
    if len(above) < 4 or not len(columns):
        return False
    for column in columns:
        values = read_numbers(grid.columns[column][above[0] : bottom.rows[row] + 1]).values
        total = np.nansum(values[:-1])
        expected = np.array([total, total / len(above)] if len(words) else [total])
        if (
            not total
            or not np.isclose(expected, values[-1], rtol=1e-3 if len(words) else 1e-6).any()
        ):
            return False
    return True


def _is_note(grid: Grid, top: Sample, bottom: Sample, row: int) -> bool:
    column = int(bottom.filled[row].argmax())
    text = bottom.cells[row, column]
    is_short = grid.odd_widths.get(int(bottom.rows[row]), grid.usual_width) < grid.usual_width
    if not bottom.words[row, column] or bottom.widths[row] > max(top.widths.max() / 2, 1):
        return False
    set_apart = any(bottom.follows_a_gap(r) and not bottom.full[r:].any() for r in range(row + 1))
    if bottom.numbers[row].any() and not (set_apart and text.endswith(":")):
        return False
    lone = bottom.widths[row] == 1 and (is_short or top.numeric[column] or len(text.split()) > 3)
    return bool(set_apart or lone) and occurrences(grid, column, text)[0] <= 1


def _has_row_names(grid: Grid, rows: Integers) -> bool:
    """R writes no name over its first column, which holds a different name for every row."""
    first = grid.columns[0].take(rows)
    is_measured = pc.any(pc.match_substring_regex(first, r"^-?\d*[.,]\d+$")).as_py()
    distinct = pc.count_distinct(first).as_py() == len(rows)
    return bool(distinct and not is_measured and _filled_count(grid, grid.usual_width - 1, rows))


def _filled_count(grid: Grid, column: int, rows: Integers) -> int:
    return int(flags(pc.not_equal(trimmed(grid.columns[column]), ""))[rows].sum())


def _table_columns(grid: Grid, rows: Integers, names: list[str], notices: list[str]) -> list[int]:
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
            notices.append(f"Left out the notes beside the table, in column {column + 1}.")
        else:
            columns.append(column)
    return columns
