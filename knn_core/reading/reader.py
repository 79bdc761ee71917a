"""The one reader behind the page, Python and the command line."""

from collections.abc import Collection
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd
import pyarrow as pa

from knn_core.errors import KNNError, check_choice, os_reason
from knn_core.limits import MB, limits
from knn_core.messages import quoted
from knn_core.reading.archives import unpacked
from knn_core.reading.bulk import SMALLEST_FILE, excerpts, read_in_bulk
from knn_core.reading.file import File
from knn_core.reading.formats import read_file
from knn_core.reading.grid import arrow_file
from knn_core.reading.result import Table

Source = str | PathLike[str] | bytes | BinaryIO


def read_table(
    source: Source,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    header: int | None = None,
    keep_rows: bool = False,
    transpose: bool | None = None,
    like: pd.DataFrame | None = None,
    as_written: Collection[str] = (),
) -> Table:
    """Read a table from a path, bytes or a binary file, whatever its name ends in.

    Options left out are worked out. `header` is the line that holds the column names, counted
    from 1, or 0 for none. `keep_rows` keeps lines that look like units, notes or totals.
    `transpose` says that the samples are the file's columns. `like` is the training frame, when
    this file holds queries for it. `as_written` names columns of codes, in which 1.10 must
    stay 1.10.

    >>> table = read_table(b"size;kind\\n1,5;a\\n2;b\\n")
    >>> table.frame["size"].tolist(), table.separator
    ([1.5, 2.0], ';')
    """
    check_choice("decimal", decimal, (None, ".", ","))
    if separator is not None and not (len(separator) == 1 and separator in "\t !#$%&*+,/:;=@|~"):
        raise KNNError(
            "The separator must be one mark, such as ';', not {mark}.", mark=quoted(separator)
        )

    def read(data: bytes) -> Table:
        if not data:
            raise KNNError("The file is empty. It needs a row for each example.")
        file = File(
            data,
            sheet,
            encoding,
            separator,
            decimal,
            header,
            keep_rows,
            transpose,
            like,
            as_written,
        )
        return read_file(file)

    source = source if isinstance(source, str | PathLike) else read_bytes(source)
    with suppress(KNNError, OSError), _opened(source) as file:  # the careful reader says why
        if not transpose and SMALLEST_FILE < file.size() <= limits().file_mb * MB:
            lines = excerpts(file)
            if b"\0" not in lines and (table := read_in_bulk(file, read(lines), like)):
                return table
    return read(unpacked(read_bytes(source)))


def _opened(source: str | PathLike[str] | bytes) -> Any:
    if isinstance(source, bytes):
        return arrow_file(source)
    # A pipe can be read only once.
    return pa.OSFile(str(source)) if Path(source).is_file() else pa.BufferReader(b"")


def read_bytes(source: Source) -> bytes:
    """The source's content, refused unread if it is past the limit."""
    most = limits().file_mb * MB + 1
    if isinstance(source, str | PathLike):
        try:
            limits().check_file(Path(source).stat().st_size)
            with Path(source).open("rb") as file:
                source = file.read(most)
        except OSError as error:
            raise KNNError(
                "Cannot open {path}: {reason}.", path=quoted(source, 200), reason=os_reason(error)
            ) from error
    elif hasattr(source, "read"):
        source = source.read(most)
    if not isinstance(source, bytes | bytearray):
        raise KNNError("Give a path, bytes, or a file opened with 'rb'. Text needs .encode().")
    limits().check_file(len(source))
    return bytes(source)
