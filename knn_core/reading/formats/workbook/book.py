"""Opens a workbook, and finds the sheet that holds the data."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from knn_core.cells.spelling import folded_names
from knn_core.errors import KNNError
from knn_core.limits import limits
from knn_core.messages import listed, quoted
from knn_core.reading.formats.workbook import look
from knn_core.reading.formats.workbook.sheet import Sheet

OLE = b"\xd0\xcf\x11\xe0"
PEEKED_ROWS = 200
# An earlier sheet wins unless it is this much smaller, so "Train" still wins over a longer "Test".
FAR_SMALLER = 12
WORTH_OF_NUMBERS = 5  # descriptions are tables too, but seldom have a column of numbers


class Book:
    """calamine reads the values. What it leaves out, such as hidden columns, is a sheet's look."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._archive = None
        with _as_bad_input():
            if not data.startswith(OLE):
                self._archive = zipfile.ZipFile(io.BytesIO(data))
                _check_size(self._archive)
            self._book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        self._is_open_document = bool(self._archive and "mimetype" in self._archive.namelist())
        sheets = [s for s in self._book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
        self._visible = [s.name for s in sheets if s.visible == SheetVisibleEnum.Visible]
        self.sheets = (*self._visible, *(s.name for s in sheets if s.name not in self._visible))

    def likeliest_sheet(self, training: pd.DataFrame | None) -> str:
        """The first sheet with a table of some size. Queries are known by their column names."""
        candidates = self._visible or self.sheets or ("",)
        if len(candidates) == 1:
            return candidates[0]
        names = folded_names(training)
        scores = []
        for name in candidates:
            with _as_bad_input():
                rows = self._values(name).to_python(nrows=PEEKED_ROWS)
            if names and any(len(names & folded_names(row)) >= len(names) / 2 for row in rows[:-1]):
                return name
            scores.append(_likeness_to_a_table(rows))
        return candidates[int(np.argmax(np.array(scores) * FAR_SMALLER >= max(scores)))]

    def sheet(self, name: str) -> Sheet:
        if name not in self.sheets:
            raise KNNError(
                "There is no sheet {name}. Choose from {names}.",
                name=quoted(name),
                names=listed(self.sheets),
            )
        with _as_bad_input():
            values = self._values(name)
            rows = values.to_python(skip_empty_area=False)
            if self._archive is None:
                appearance = look.of_xls(self._data, name)
            elif self._is_open_document:
                appearance = look.of_ods(self._archive, name, len(rows), values.total_width + 1)
            else:
                appearance = look.of_xlsx(self._archive, name)
            if not self._is_open_document:
                appearance.merged = [
                    (range(top, bottom + 1), range(left, right + 1))
                    for (top, left), (bottom, right) in values.merged_cell_ranges
                ]
            return Sheet(name, rows, appearance)

    def _values(self, name: str) -> CalamineSheet:
        values = self._book.get_sheet_by_name(name, load_merged_cells=not self._is_open_document)
        limits().check_shape(values.total_height, values.total_width + 1)
        return values


@contextmanager
def _as_bad_input() -> Iterator[None]:
    try:
        yield
    except (KNNError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in calamine's Rust is not an Exception
        raise KNNError(
            "This is not a workbook that can be opened ({reason}). It may be damaged, or "
            "protected by a password. Save the table as .xlsx or CSV.",
            reason=quoted(error, 80),
        ) from error


def _check_size(archive: zipfile.ZipFile) -> None:
    """Sheets are unpacked into a full rectangle, so one far-off cell could take all memory."""
    limits().check_unpacked(sum(entry.file_size for entry in archive.infolist()))
    for name in archive.namelist():
        if re.search(r"worksheets/[^/]+\.xml$", name):
            xml = archive.read(name)
            filled = rb'"[^>]*[^/>]>|">'  # the rest of a cell's tag, where the cell has content
            letters = set(re.findall(rb' r="([A-Z]{2,3})\d+(?:%b)' % filled, xml)) or {b"A"}
            last = re.search(rb' r="[A-Z]+(\d+)', xml[xml.rfind(b' r="', 0, xml.rfind(b"</c>")) :])
            width = 1 + max(look.column_index(column.decode()) for column in letters)
            limits().check_shape(int(last[1]) - 1 if last else 0, width)


def _likeness_to_a_table(rows: list[list[Any]]) -> float:
    """About how many cells lie in full rows. Notes are narrow or short."""
    widths = [sum(cell != "" for cell in row) for row in rows]
    least = max(max(widths, default=0) / 2, 2)
    full = [row for row, width in zip(rows, widths, strict=True) if width >= least]
    if len(full) < 2:
        return sum(widths) / 1e6  # below any table, but above an empty sheet
    has_numbers = any(
        sum(isinstance(cell, int | float) for cell in column) >= 0.7 * (len(full) - 1)
        for column in zip(*full, strict=True)
    )
    width = float(np.median([width for width in widths if width >= 2]))
    return len(full) * (width - 1) * (WORTH_OF_NUMBERS if has_numbers else 1)
