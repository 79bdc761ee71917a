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
from knn_core.reading.grid import Grid, arrow_file, block_size

SEPARATORS = ("\t", ";", ",", "|")
SAMPLE_BYTES, SAMPLE_LINES = 400_000, 100
_QUOTED = re.compile(r'"[^"]*"')
_SPACED_NUMBERS = re.compile(r" *(?:[-+.\d?]+ +){3}")
_COMMA_NUMBER = re.compile(r'[^,]*|"[^"]*"|[-+]?\d+,\d+')


def read_delimited(text: bytes, separator: str | None, names: Collection[str]) -> tuple[Grid, str]:
    """Split text into cells, finding the separator unless it is given.

    `names` are folded column names that are known to belong together, spaces and all.
    """
    first_line = 1
    if stated := re.match(rb'"?sep=([\t -~])"?[,;\t]*\n', text, re.IGNORECASE):
        text, first_line, separator = text[stated.end() :], 2, separator or stated[1].decode()
    lines = _first_lines(text)
    if lines and re.match(r'\s*(\[\s*[{\[]|\{\s*"|<(\?xml|!doctype|html|table))', lines[0], re.I):
        raise KNNError("This is JSON, XML or HTML, not a table. Save the table as CSV or .xlsx.")
    is_one_column = bool(lines) and folded(lines[0]) in names
    separator = separator or ("\t" if is_one_column else _find_separator(lines))
    cell_in_apostrophes = re.compile(
        rf"(^|{re.escape(separator)})'[^'=+@-][^']*'({re.escape(separator)}|$)"
    )
    apostrophes = sum(bool(cell_in_apostrophes.search(line)) for line in lines) > len(lines) / 2
    quote = "'" if apostrophes and b'"' not in text else '"'

    if separator != " ":
        grid = split_cells(text, separator, quote, first_line)
        if separator != "\t" or not grid.odd_widths or b"\t\t" not in text:
            return grid, separator
        grids, runs = [grid], [rb"\t+"]
    else:
        grids, runs = [], [rb"[ \t]+", rb"[ \t]{2,}|\t"]
    for run in runs:
        if not grids or grids[0].odd_widths:
            squeezed = _outside_quotes(text, quote, partial(_runs_to_tabs, run))
            grids.append(split_cells(squeezed, "\t", quote, first_line, marks_blanks=False))
    return min(grids, key=lambda grid: (grid.usual_width < 2, len(grid.odd_widths))), separator


def split_cells(
    text: bytes, separator: str, quote: str, first_line: int, *, marks_blanks: bool = True
) -> Grid:
    """Parse in bulk, then put back in their places the lines that have an unusual length."""
    if quote.encode() in text and f"{separator} {quote}".encode() in text:
        padding = re.compile(rf"(?<=[{separator}]) +".encode())
        text = _outside_quotes(text, quote, lambda bare: padding.sub(b"", bare))
    cells_of = partial(_cells_of, separator=separator, quote=quote)
    widths = [len(row) for row in cells_of("\n".join(_first_lines(text))) if any(row)] or [1]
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
        columns = _parse(text, width, separator, quote, None)
    except pa.ArrowInvalid:
        columns = _parse(text, width, separator, quote, set_aside)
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
    if grid.wraps:
        _check_quotes(grid, separator, unpaired=text.count(quote.encode()) % 2 == 1)
    return grid


def _first_lines(text: bytes) -> list[str]:
    lines = text[:SAMPLE_BYTES].decode(errors="ignore").split("\n")
    if len(text) > SAMPLE_BYTES and len(lines) > 1:
        lines.pop()
    return [line for line in lines if line.strip()][:SAMPLE_LINES]


def _find_separator(lines: list[str]) -> str:
    sample = "\n".join(line for line in lines if not line.startswith("# ")) or "\n".join(lines)
    bare = _QUOTED.sub('""', sample).split("\n")
    body = bare[len(bare) // 3 :]
    usual = [mark for mark in SEPARATORS if 2 * sum(mark in line for line in body) > len(body)]
    usual = usual or [mark for mark in SEPARATORS if mark in bare[0] and mark in "".join(body)]
    spaced = sum(len(line.split()) > 1 for line in body) > 0.8 * len(body)
    if usual == ["\t"] and all(map(_SPACED_NUMBERS.match, body)):
        return " "
    if "," in usual:
        tokens = (token for line in bare for token in re.split(r"[\s;|]", line))
        decimal_commas = all(map(_COMMA_NUMBER.fullmatch, tokens))
        if decimal_commas and (
            spaced
            or len(usual) > 1
            or not any("," in line or len(line.split()) > 1 for line in bare[:1])
        ):
            usual.remove(",")
    if len(usual) < 2:
        return usual[0] if usual else " " if spaced else "\t"
    import clevercsv  # slow to import, and most files leave no choice

    dialect = clevercsv.Detector().detect(sample[-20_000:].partition("\n")[2] or sample, usual)
    return dialect.delimiter if dialect and dialect.delimiter else usual[0]


def _cells_of(text: str, separator: str, quote: str) -> list[list[str]]:
    try:
        return list(csv.reader(io.StringIO(text), delimiter=separator, quotechar=quote))
    except csv.Error as error:
        raise KNNError(
            f"The text from {quoted(text)} on has a quotation mark that is never closed, "
            "or a cell of over 130,000 characters. Correct it."
        ) from error


def _outside_quotes(text: bytes, quote: str, change: Callable[[bytes], bytes]) -> bytes:
    pieces = text.split(quote.encode())
    pieces[::2] = change(b"\0".join(pieces[::2])).split(b"\0")
    return quote.encode().join(pieces)


def _runs_to_tabs(run: bytes, text: bytes) -> bytes:
    tabbed = re.sub(run, b"\t", text).strip(b"\t")
    return tabbed.replace(b"\t\n", b"\n").replace(b"\n\t", b"\n")


def _parse(
    text: bytes, width: int, separator: str, quote: str, on_odd_line: Callable[[Any], str] | None
) -> list[Any]:
    names = list(map(str, range(width)))
    # Only one reader, going through one block, knows line numbers and survives any quoting.
    careful = on_odd_line is not None
    block = len(text) + 2 if careful else block_size(width)
    table = pyarrow.csv.read_csv(
        arrow_file(text if text.endswith(b"\n") else text + b"\n"),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=not careful, block_size=block),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            quote_char=quote,
            newlines_in_values=quote.encode() in text,
            ignore_empty_lines=False,
            invalid_row_handler=on_odd_line,
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()), check_utf8=False
        ),
    )
    return list(table.columns)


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
                f"Line {grid.line(int(swallowing.argmax()))} opens a quotation mark that is not "
                "closed, so the lines below it run into one cell. Close or remove it."
            )
