"""Excel and OpenDocument workbooks, to a grid of cells for each sheet."""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from knn_core.cells.numbers import as_text
from knn_core.cells.text import Cells
from knn_core.errors import KNNError
from knn_core.limits import limits
from knn_core.messages import listed, quoted
from knn_core.reading.assembly import table_of
from knn_core.reading.file import File
from knn_core.reading.grid import Grid
from knn_core.reading.result import Table

ZIP, OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
PEEKED_ROWS = 200


def recognises(file: File) -> bool:
    return file.data.startswith((ZIP, OLE))


def read(file: File) -> Table:
    book = Workbook(file.data)
    sheet, grid = book.read(file.sheet)
    return replace(table_of(grid, file, "workbook"), sheet=sheet, sheets=book.sheets)


class Workbook:
    def __init__(self, data: bytes) -> None:
        with _as_bad_input():
            if data.startswith(ZIP):
                _check_size(zipfile.ZipFile(io.BytesIO(data)))
            self._book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = [s for s in self._book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
        sheets.sort(key=lambda sheet: sheet.visible != SheetVisibleEnum.Visible)
        self.sheets = tuple(sheet.name for sheet in sheets)

    def read(self, sheet: str | None) -> tuple[str, Grid]:
        """The named sheet, or else the first that holds a table."""
        if sheet is not None and sheet not in self.sheets:
            raise KNNError(f"There is no sheet {quoted(sheet)}. Choose from {listed(self.sheets)}.")
        best: tuple[float, str, list[list[Any]]] = (0, "", [])
        for name in self.sheets if sheet is None else [sheet]:
            with _as_bad_input():
                cells = self._book.get_sheet_by_name(name, load_merged_cells=False)
                limits().check_shape(cells.total_height, cells.total_width + 1)
                rows = cells.to_python(skip_empty_area=False)
            likeness = _likeness_to_a_table(rows[:PEEKED_ROWS])
            if likeness > best[0] or not best[1]:
                best = likeness, name, rows
            if likeness >= 1:
                break
        return best[1], Grid([_as_cells(column) for column in zip(*best[2], strict=True)])


@contextmanager
def _as_bad_input() -> Iterator[None]:
    try:
        yield
    except (KNNError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in calamine's Rust is not an Exception
        raise KNNError(
            f"This is not a workbook that can be opened ({quoted(error, 80)}). It may be damaged, "
            "protected by a password, or a zip of other files. Save the table as .xlsx or CSV."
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
            limits().check_shape(int(last[1]) - 1 if last else 0, max(map(_column_number, letters)))


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _likeness_to_a_table(rows: list[list[Any]]) -> float:
    """1 or more for a table. Notes are narrow or short, and seldom have a column of numbers."""
    widths = [sum(cell != "" for cell in row) for row in rows]
    full = [
        row for row, width in zip(rows, widths, strict=True) if width >= max(max(widths) / 2, 2)
    ]
    if len(full) < 2:
        return sum(widths) / 1e6
    numeric = any(
        sum(isinstance(cell, int | float) for cell in column) >= 0.7 * (len(full) - 1)
        for column in zip(*full, strict=True)
    )
    width = float(np.median([width for width in widths if width >= 2]))
    return len(full) * (width - 1) / (6 if numeric else 30)


def _as_cells(column: Sequence[Any]) -> Cells:
    values = np.array(column, dtype=object)
    kinds = np.array(list(map(type, column)))
    is_float = kinds == float  # noqa: E721
    # The extra 0 keeps a stored 1.234 from being taken for thousands beside decimal commas.
    numbers = pc.replace_substring_regex(
        as_text(values[is_float].astype(float)), r"^(-?[1-9]\d{0,2}\.\d{3})$", r"\10"
    )
    values[is_float] = ""
    values[kinds == bool] = np.where(values[kinds == bool], "TRUE", "FALSE")  # noqa: E721
    cells = pa.array(list(map(str, values)), pa.string())
    return pc.replace_with_mask(cells, pa.array(is_float), numbers).fill_null("")
