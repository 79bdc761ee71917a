"""Text with separators, to a grid of cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Collection
from functools import partial
from itertools import zip_longest
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from knn_core.cells.spelling import folded
from knn_core.cells.text import flags
from knn_core.errors import KNNError
from knn_core.limits import limits
from knn_core.messages import quoted
from knn_core.reading.dialect import (
    Dialect,
    find_quote,
    find_separator,
    first_lines,
    has_bare_na,
    without_line_quotes,
)
from knn_core.reading.grid import Grid, arrow_file, block_size


def read_delimited(text: bytes, separator: str | None, names: Collection[str]) -> tuple[Grid, str]:
    """Split text into cells, finding the separator unless it is given.

    `names` are folded column names that are known to belong together, spaces and all.
    """
    first_line = 1
    if stated := re.match(rb'"?sep=([\t -~])"?[,;\t]*\n', text, re.IGNORECASE):
        text, first_line, separator = text[stated.end() :], 2, separator or stated[1].decode()
    lines = first_lines(text)
    if lines and re.match(r"\s*<(\?xml|!doctype|html|table)", lines[0], re.IGNORECASE):
        raise KNNError("This is XML or HTML, not a table. Save the table as CSV or .xlsx.")
    if separator is None and lines and folded(lines[0].strip('"')) in names:
        separator = "\t"  # there is only the one column
    else:
        text = without_line_quotes(text, lines)
        lines = first_lines(text)
    separator = separator or find_separator(lines)
    quote = find_quote(text, lines, separator)
    dialect = Dialect(separator, quote, has_bare_na(text, lines))

    if separator != " ":
        grid = _split_cells(text, dialect, first_line)
        if separator != "\t" or not grid.odd_widths or b"\t\t" not in text:
            return grid, separator
        grids, runs = [grid], [rb"\t+"]
    else:
        grids, runs = [], [rb"[ \t]+", rb"[ \t]{2,}|\t"]
    for run in runs:
        if not grids or grids[0].odd_widths:
            squeezed = _outside_quotes(text, quote, partial(_runs_to_tabs, run))
            tabbed = dialect._replace(separator="\t")
            grids.append(_split_cells(squeezed, tabbed, first_line, marks_blanks=False))
    return min(grids, key=lambda grid: (grid.usual_width < 2, len(grid.odd_widths))), separator


def _split_cells(
    text: bytes, dialect: Dialect, first_line: int, *, marks_blanks: bool = True
) -> Grid:
    """Parse in bulk, then put back in their places the lines that have an unusual length."""
    separator, quote = dialect.separator, dialect.quote
    if quote and quote.encode() in text and f"{separator} {quote}".encode() in text:
        padding = re.compile(rf"(?<=[{separator}]) +".encode())
        text = _outside_quotes(text, quote, lambda bare: padding.sub(b"", bare))
    cells_of = partial(_cells_of, dialect=dialect)
    widths = [len(row) for row in cells_of("\n".join(first_lines(text))) if any(row)] or [1]
    # Titles come first and notes are short, so later and longer lines weigh more.
    counts = Counter(widths[len(widths) // 4 :])
    width = max(counts, key=lambda width: (counts[width] * min(width, 3), -widths.index(width)))
    line_count = text.count(b"\n") + (not text.endswith(b"\n"))
    limits().check_shape(line_count - 1, width)

    odd_lines: dict[int, str] = {}

    def set_aside(line: Any) -> str:
        odd_lines[line.number - 1] = line.text
        return "skip"

    try:
        columns = _parse(text, width, dialect, None)
    except pa.ArrowInvalid:
        columns = _parse(text, width, dialect, set_aside)
    odd_rows = {row: next(iter(cells_of(line)), []) for row, line in odd_lines.items()}
    if odd_rows:
        columns = _with_rows(columns, odd_rows, max(widths[: widths.index(width) + 1]))
    odd_widths = {
        row: filled if len(cells) > width else len(cells)
        for row, cells in odd_rows.items()
        if (filled := len(np.trim_zeros(np.array([bool(c.strip()) for c in cells]), "b")))
        and (filled > width or len(cells) < width)
    }
    grid = Grid(columns, first_line, width, odd_widths, marks_blanks, len(columns[0]) < line_count)
    if grid.wraps and quote:
        _check_quotes(grid, separator, unpaired=text.count(quote.encode()) % 2 == 1)
    return grid


def _cells_of(text: str, dialect: Dialect) -> list[list[str]]:
    if dialect.quote is None:
        return [line.split(dialect.separator) for line in text.split("\n")]
    try:
        rows = csv.reader(io.StringIO(text), delimiter=dialect.separator, quotechar=dialect.quote)
        return list(rows)
    except csv.Error as error:
        raise KNNError(
            "The text from {start} on has a quotation mark that is never closed, "
            "or a cell of over 130,000 characters. Correct it.",
            start=quoted(text),
        ) from error


def _outside_quotes(text: bytes, quote: str | None, change: Callable[[bytes], bytes]) -> bytes:
    if quote is None:
        return change(text)
    pieces = text.split(quote.encode())
    pieces[::2] = change(b"\0".join(pieces[::2])).split(b"\0")
    return quote.encode().join(pieces)


def _runs_to_tabs(run: bytes, text: bytes) -> bytes:
    tabbed = re.sub(run, b"\t", text).strip(b"\t")
    return tabbed.replace(b"\t\n", b"\n").replace(b"\n\t", b"\n")


def _parse(
    text: bytes, width: int, dialect: Dialect, on_odd_line: Callable[[Any], str] | None
) -> list[Any]:
    names = list(map(str, range(width)))
    # Only one reader, going through one block, knows line numbers and survives any quoting.
    careful = on_odd_line is not None
    block = len(text) + 2 if careful else block_size(width)
    table = pyarrow.csv.read_csv(
        arrow_file(text if text.endswith(b"\n") else text + b"\n"),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=not careful, block_size=block),
        pyarrow.csv.ParseOptions(
            delimiter=dialect.separator,
            quote_char=dialect.quote or False,
            newlines_in_values=dialect.quote is not None and dialect.quote.encode() in text,
            ignore_empty_lines=False,
            invalid_row_handler=on_odd_line,
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()),
            check_utf8=False,
            null_values=["NA"],
            strings_can_be_null=dialect.has_bare_na,
            quoted_strings_can_be_null=False,
        ),
    )
    return [column.fill_null("") if column.null_count else column for column in table.columns]


def _with_rows(columns: list[Any], rows: dict[int, list[str]], width: int) -> list[Any]:
    usual = len(columns[0])
    limits().check_shape(usual + len(rows) - 1, width)
    is_odd = np.zeros(usual + len(rows), bool)
    is_odd[list(rows)] = True
    sources = np.where(is_odd, usual + is_odd.cumsum() - 1, (~is_odd).cumsum() - 1)
    columns = columns + [pa.chunked_array([pa.repeat("", usual)])] * (width - len(columns))
    extras = zip_longest([""] * width, *(cells[:width] for cells in rows.values()), fillvalue="")
    return [
        pa.chunked_array([*column.chunks, pa.array(extra[1:], pa.string())]).take(sources)
        for column, extra in zip(columns, extras, strict=True)
    ]


def _check_quotes(grid: Grid, separator: str, *, unpaired: bool) -> None:
    """Refuse a cell that has swallowed the rows below it."""
    mark = re.escape(separator)
    whole_row = rf"\n(?:[^\n{mark}]*{mark}){{{min(grid.usual_width - 1, 400)}}}[^\n]*"
    pattern = whole_row if unpaired else rf"{mark}[^\n]*{whole_row}{whole_row}"
    for column in grid.columns:
        if (swallowing := flags(pc.match_substring_regex(column, pattern))).any():
            raise KNNError(
                "Line {line} opens a quotation mark that is not closed, so the lines below it "
                "run into one cell. Close or remove it.",
                line=grid.line(int(swallowing.argmax())),
            )
