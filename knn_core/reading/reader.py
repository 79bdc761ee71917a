"""The one reader behind the page, Python and the command line."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd
import pyarrow as pa

from knn_core.cells.spelling import folded_names
from knn_core.errors import KNNError, check_choice
from knn_core.limits import MB, limits
from knn_core.messages import quoted
from knn_core.reading.bulk import SMALLEST_FILE, excerpts, read_in_bulk
from knn_core.reading.columns import typed_frame
from knn_core.reading.declared import is_arff, orange_layout, read_arff
from knn_core.reading.delimited import decode, read_delimited
from knn_core.reading.grid import arrow_file
from knn_core.reading.layout import find_layout
from knn_core.reading.parquet import PARQUET, read_parquet
from knn_core.reading.result import Table
from knn_core.reading.workbook import OLE, ZIP, Workbook

Source = str | PathLike[str] | bytes | BinaryIO
NO_ROWS = "The file has column names but no rows. Add a row for each example."


def read_table(
    source: Source,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    header: int | None = None,
    keep_rows: bool = False,
    like: pd.DataFrame | None = None,
) -> Table:
    """Read a table from a path, bytes or a binary file, whatever its name ends in.

    Options left out are worked out. `header` is the line that holds the column names, counted
    from 1, or 0 for none. `keep_rows` keeps lines that look like units, notes or totals. `like`
    is the training frame, when this file holds queries for it.

    >>> table = read_table(b"size;kind\\n1,5;a\\n2;b\\n")
    >>> table.frame["size"].tolist(), table.separator
    ([1.5, 2.0], ';')
    """
    check_choice("decimal", decimal, (None, ".", ","))
    if separator is not None and not (len(separator) == 1 and separator in "\t !#$%&*+,/:;=@|~"):
        raise KNNError(f"The separator must be one mark, such as ';', not {quoted(separator)}.")
    read = partial(
        _read_carefully,
        sheet=sheet,
        encoding=encoding,
        separator=separator,
        decimal=decimal,
        header=header,
        keep_rows=keep_rows,
        like=like,
    )
    source = source if isinstance(source, str | PathLike) else read_bytes(source)
    with suppress(KNNError, OSError), _opened(source) as file:  # the careful reader says why
        if SMALLEST_FILE < file.size() <= limits().file_mb * MB:
            lines = excerpts(file)
            if b"\0" not in lines and (
                table := read_in_bulk(file, read(lines), holds_queries=like is not None)
            ):
                return table
    return read(read_bytes(source))


def _opened(source: str | PathLike[str] | bytes) -> Any:
    if isinstance(source, bytes):
        return arrow_file(source)
    # A pipe can be read only once.
    return pa.OSFile(str(source)) if Path(source).is_file() else pa.BufferReader(b"")


def _read_carefully(
    data: bytes,
    *,
    sheet: str | None,
    encoding: str | None,
    separator: str | None,
    decimal: str | None,
    header: int | None,
    keep_rows: bool,
    like: pd.DataFrame | None,
) -> Table:
    if not data:
        raise KNNError("The file is empty. It needs a row for each example.")
    if data.startswith(PARQUET) and b"\0" in data:
        table = read_parquet(data)
        if table.frame.empty:
            raise KNNError(NO_ROWS)
        return table

    table, layout = Table(pd.DataFrame(), "text"), None
    if data.startswith((ZIP, OLE)):
        book = Workbook(data)
        sheet, grid = book.read(sheet)
        table = replace(table, format="workbook", sheet=sheet, sheets=book.sheets)
    else:
        data, encoding = decode(data, encoding)
        if is_arff(data):
            grid, layout = read_arff(data)
            table = replace(table, format="arff", encoding=encoding)
        else:
            grid, separator = read_delimited(data, separator, folded_names(like))
            table = replace(table, encoding=encoding, separator=separator)
            if header is None and (declared := orange_layout(grid)):
                (grid, layout), table = declared, replace(table, format="orange")
    del data

    layout = layout or find_layout(grid, header, keep_rows, like)
    if not len(layout.rows) or not layout.names:
        raise KNNError(NO_ROWS)
    frame, notices, decimal = typed_frame(grid, layout, decimal, table.separator, like)
    return replace(
        table,
        frame=frame,
        notices=(*layout.notices, *notices),
        header=layout.header_line,
        decimal=decimal,
    )


def read_bytes(source: Source) -> bytes:
    """The source's content, refused unread if it is past the limit."""
    most = limits().file_mb * MB + 1
    if isinstance(source, str | PathLike):
        try:
            limits().check_file(Path(source).stat().st_size)
            with Path(source).open("rb") as file:
                source = file.read(most)
        except OSError as error:
            raise KNNError(f"Cannot open {quoted(source, 200)}: {error.strerror}.") from error
    elif hasattr(source, "read"):
        source = source.read(most)
    if not isinstance(source, bytes | bytearray):
        raise KNNError("Give a path, bytes, or a file opened with 'rb'. Text needs .encode().")
    limits().check_file(len(source))
    return bytes(source)
