"""Tables out to CSV and .xlsx, so that a spreadsheet shows them as they are."""

import codecs
import io
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from knn_core import progress
from knn_core.cells.spelling import guarded
from knn_core.cells.text import Cells, column_text
from knn_core.errors import KNNError
from knn_core.messages import Message, listed
from knn_core.threads import chunks, in_threads

EXCEL_ROWS, EXCEL_COLUMNS, EXCEL_CHARACTERS = 1_048_575, 16_384, 32_767
EXCEL_DIGITS = 15  # longer whole numbers, such as ids, are written as text to keep them apart
WRITTEN_CELLS = 500_000


def to_csv(frame: pd.DataFrame, *, for_spreadsheets: bool = True) -> bytes:
    """UTF-8 CSV. For spreadsheets it has a byte-order mark, and a ' before would-be formulas."""

    def lines(part: pd.DataFrame) -> bytes:
        cells = [_csv_cells(column, for_spreadsheets) for _, column in part.items()]
        rows = pc.binary_join_element_wise(*cells, ",", null_handling="replace")
        joined = pc.binary_join(pa.ListArray.from_arrays([0, len(rows)], rows), "\n")
        return bytes(joined[0].as_buffer()) + b"\n"

    names = _csv_cells(pd.Series(frame.columns, dtype="str"), for_spreadsheets).to_pylist()
    start = (codecs.BOM_UTF8 if for_spreadsheets else b"") + ",".join(names).encode() + b"\n"
    jobs = chunks(len(frame), WRITTEN_CELLS // max(frame.shape[1], 1))
    return b"".join([start, *in_threads(lambda rows: lines(frame.iloc[rows]), jobs)])


def to_xlsx(sheets: Mapping[str, pd.DataFrame]) -> bytes:
    """A workbook with a sheet for each frame, and one for any `xlsx_notices`.

    Text is always stored as text.
    """
    import xlsxwriter  # slow to import, and most runs write CSV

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
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True, "nan_inf_to_errors": True}) as book:
        bold = book.add_format({"bold": True})
        columns = []
        for name, frame in sheets.items():
            sheet = book.add_worksheet(name)
            sheet.freeze_panes(1, 0)
            for place, (heading, column) in enumerate(frame.items()):
                sheet.write_string(0, place, str(heading), bold)
                columns.append((sheet, place, column))
        with progress.part(0, 0.4):  # the rest of the time goes on closing the book
            progress.each(columns, lambda job: _write_column(*job))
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


def _write_column(sheet: Any, place: int, column: pd.Series) -> None:
    widest = max(len(str(value)) for value in [column.name, *column.head(50)])
    sheet.set_column(place, place, min(widest + 2, 50))
    known = column.notna().to_numpy()
    for row, value in zip(np.flatnonzero(known).tolist(), column[known].tolist(), strict=True):
        if isinstance(value, bool):
            sheet.write_boolean(row + 1, place, value)
        elif isinstance(value, float) or (isinstance(value, int) and abs(value) < 10**EXCEL_DIGITS):
            sheet.write_number(row + 1, place, value)
        elif text := str(value):
            if len(text) > EXCEL_CHARACTERS:
                text = text[: EXCEL_CHARACTERS - 1] + "…"
            sheet.write_string(row + 1, place, text)


def _csv_cells(column: pd.Series, for_spreadsheets: bool) -> Cells:
    cells = column_text(column)
    if column.dtype.kind in "iufb":
        return cells
    encoded = cells.dictionary_encode()
    texts = guarded(encoded.dictionary) if for_spreadsheets else encoded.dictionary
    in_quotes = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
    needs_quotes = pc.match_substring_regex(texts, "[\",;|\t\r\n]|^['#]")
    return pc.if_else(needs_quotes, in_quotes, texts).take(encoded.indices)
