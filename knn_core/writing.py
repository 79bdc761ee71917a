"""Tables out to CSV and .xlsx, so that a spreadsheet shows them as they are."""

import codecs
import io
import re
import zipfile
from collections.abc import Mapping
from typing import IO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from knn_core import progress
from knn_core.cells.spelling import guarded
from knn_core.cells.text import Cells, column_text
from knn_core.errors import KNNError
from knn_core.messages import Message, listed
from knn_core.sheet_rows import EXCEL_CHARACTERS, sheet_rows
from knn_core.threads import chunks, in_threads

EXCEL_ROWS, EXCEL_COLUMNS = 1_048_575, 16_384
WRITTEN_CELLS = 100_000  # at a time on each thread, which keeps the working memory small
FEWEST_ROWS = 500


def to_csv(frame: pd.DataFrame, *, for_spreadsheets: bool = True) -> bytes:
    """UTF-8 CSV. For spreadsheets it has a byte-order mark, and a ' before would-be formulas."""

    def lines(part: pd.DataFrame) -> bytes:
        cells = [_csv_cells(column, for_spreadsheets) for _, column in part.items()]
        rows = pc.binary_join_element_wise(*cells, ",", null_handling="replace")
        joined = pc.binary_join(pa.ListArray.from_arrays([0, len(rows)], rows), "\n")
        return bytes(joined[0].as_buffer()) + b"\n"

    names = _csv_cells(pd.Series(frame.columns, dtype="str"), for_spreadsheets).to_pylist()
    file = io.BytesIO()
    file.write((codecs.BOM_UTF8 if for_spreadsheets else b"") + ",".join(names).encode() + b"\n")
    file.writelines(in_threads(lambda rows: lines(frame.iloc[rows]), _pieces(frame)))
    return file.getvalue()


def to_xlsx(sheets: Mapping[str, pd.DataFrame]) -> bytes:
    """A workbook with a sheet for each frame, and one for any `xlsx_notices`.

    Text is always stored as text.
    """
    for rows, width in (frame.shape for frame in sheets.values()):
        if rows > EXCEL_ROWS or width > EXCEL_COLUMNS:
            raise KNNError(
                "A sheet holds {most_rows:,} rows and {most_columns:,} columns, not {rows:,} and "
                "{columns:,}. Save as CSV instead.",
                most_rows=EXCEL_ROWS,
                most_columns=EXCEL_COLUMNS,
                rows=rows,
                columns=width,
            )
    if notices := xlsx_notices(sheets):
        texts = [notice.render() for notice in notices]
        sheets = {**sheets, "notices": pd.DataFrame({"notice": texts})}
    # XlsxWriter takes a Python call for each cell, so it makes only the book and the headings.
    frames = {f"xl/worksheets/sheet{n}.xml": frame for n, frame in enumerate(sheets.values(), 1)}
    file = io.BytesIO()
    with (
        zipfile.ZipFile(_headings_only(sheets)) as outline,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book,
    ):
        for name in outline.namelist():
            with book.open(name, "w") as entry:
                if name in frames:
                    _write_sheet(entry, outline.read(name).decode(), frames[name])
                else:
                    entry.write(outline.read(name))
    return file.getvalue()


def xlsx_notices(sheets: Mapping[str, pd.DataFrame]) -> list[Message]:
    """What a workbook cannot hold in full."""
    too_long = {
        name: None
        for frame in sheets.values()
        for name, column in frame.select_dtypes(exclude=["number", "bool"]).items()
        if (pc.max(pc.utf8_length(column_text(column))).as_py() or 0) > EXCEL_CHARACTERS
    }
    if not too_long:
        return []
    return [
        Message(
            "A workbook's cell holds {limit:,} characters, so longer text in {names} was cut, and "
            "ends in “…”. Save as CSV to keep it whole.",
            limit=EXCEL_CHARACTERS,
            names=listed(too_long),
        )
    ]


def _headings_only(sheets: Mapping[str, pd.DataFrame]) -> io.BytesIO:
    import xlsxwriter  # slow to import, and most runs write CSV

    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        bold = book.add_format({"bold": True})
        for name, frame in sheets.items():
            sheet = book.add_worksheet(name)
            sheet.freeze_panes(1, 0)
            for place, (heading, column) in enumerate(frame.head(50).items()):
                sheet.write_string(0, place, str(heading), bold)
                widest = max(len(str(value)) for value in [heading, *column])
                sheet.set_column(place, place, min(widest + 2, 50))
    return file


def _write_sheet(entry: IO[bytes], outline: str, frame: pd.DataFrame) -> None:
    """Put the frame's rows under the headings of a sheet that has nothing else."""
    last_row = len(frame) + 1
    outline = re.sub('(<dimension ref=")(?:A1:)?([A-Z]+)1', rf"\1A1:\g<2>{last_row}", outline)
    top, end_of_rows, bottom = outline.partition("</sheetData>")
    entry.write(top.encode())
    pieces = _pieces(frame) if frame.size else []
    # Rows count from 1, and the headings have the first.
    written = in_threads(lambda rows: sheet_rows(frame.iloc[rows], rows.start + 2), pieces)
    entry.writelines(progress.reported(written, len(pieces)))
    entry.write((end_of_rows + bottom).encode())


def _pieces(frame: pd.DataFrame) -> list[slice]:
    """Wide tables get more cells at a time, as each column has a cost of its own."""
    return chunks(len(frame), max(WRITTEN_CELLS // max(frame.shape[1], 1), FEWEST_ROWS))


def _csv_cells(column: pd.Series, for_spreadsheets: bool) -> Cells:
    cells = column_text(column)
    if column.dtype.kind in "iufb":
        return cells
    encoded = cells.dictionary_encode()
    texts = guarded(encoded.dictionary) if for_spreadsheets else encoded.dictionary
    in_quotes = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
    needs_quotes = pc.match_substring_regex(texts, "[\",;|\t\r\n]|^['#]")
    return pc.if_else(needs_quotes, in_quotes, texts).take(encoded.indices)
