"""A file's bytes, with what the caller has said about how to read them."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import chardet
import pandas as pd

from knn_core.cells.text import CONTROL_CODES
from knn_core.errors import KNNError
from knn_core.messages import quoted

# Cyrillic, Japanese and Korean are left to the user: listing them made chardet misread cp1252.
ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "cp1252")
_STRAYS = CONTROL_CODES.encode().translate(None, b"\t\r\n")
_CONTROLS_TO_SPACES = bytes.maketrans(_STRAYS, b" " * len(_STRAYS))


@dataclass(frozen=True)
class File:
    """The fields after `data` are the options of `read_table`."""

    data: bytes
    sheet: str | None
    encoding: str | None
    separator: str | None
    decimal: str | None
    header: int | None
    keep_rows: bool
    transpose: bool | None
    like: pd.DataFrame | None
    as_written: Collection[str] = ()

    @cached_property
    def text_encoding(self) -> str:
        encoding = self.encoding
        if encoding is None:
            # chardet takes a short file with a stray control code for binary. Binary has NULs.
            data = self.data if b"\0" in self.data else self.data.translate(_CONTROLS_TO_SPACES)
            guess = chardet.detect(data, max_bytes=len(data), include_encodings=ENCODINGS)
            encoding = guess["encoding"]
        if encoding is None:
            raise KNNError(
                "This is not a table in a format that can be read: it holds binary data or NUL "
                "characters. Save the table as CSV or .xlsx."
            )
        return encoding.lower()

    @cached_property
    def text(self) -> bytes:
        """The content as UTF-8, with \\n line ends."""
        try:
            text = self.data.decode(self.text_encoding).removeprefix("\ufeff").encode()
        except (UnicodeError, LookupError) as error:
            raise KNNError(
                "The file cannot be read as {encoding}. Choose its encoding, or save it as UTF-8.",
                encoding=quoted(self.text_encoding),
            ) from error
        if b"\r" in text:
            text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if b"\x1b[" in text:  # colours, in text that was saved from a terminal
            text = re.sub(rb"\x1b\[[\d;]*m", b"", text)
        if (place := text.find(b"\0")) >= 0:
            raise KNNError(
                "Line {line} holds a NUL character, so this is damaged or is not text.",
                line=text.count(b"\n", 0, place) + 1,
            )
        return self.data if text == self.data else text  # one copy is enough
