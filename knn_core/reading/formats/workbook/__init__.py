"""Excel and OpenDocument workbooks, read as a person sees them on the screen."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from knn_core.errors import KNNError
from knn_core.messages import Message, listed, plural, quoted
from knn_core.reading.archives import ZIP
from knn_core.reading.assembly import is_transposed, noting_sideways, table_of
from knn_core.reading.file import File
from knn_core.reading.formats.workbook.book import OLE, Book
from knn_core.reading.formats.workbook.sheet import Sheet
from knn_core.reading.grid import Grid
from knn_core.reading.layout import Layout, find_layout
from knn_core.reading.result import Table


def recognises(file: File) -> bool:
    return file.data.startswith((ZIP, OLE))


def read(file: File) -> Table:
    book = Book(file.data)
    sheet = book.sheet(book.likeliest_sheet(file.like) if file.sheet is None else file.sheet)
    grid = sheet.grid()
    if is_transposed(grid, file):
        sheet.fill_merged(range(len(grid)), len(grid.columns))
        table = table_of(sheet.grid(), file, "workbook")
    else:
        table = _read_upright(sheet, grid, file)
    return replace(table, sheet=sheet.name, sheets=book.sheets)


def _read_upright(sheet: Sheet, grid: Grid, file: File) -> Table:
    layout = find_layout(grid, file.header, file.keep_rows, file.like)
    # Titles and group names are merged too, but are only recognised while they are unfilled.
    if sheet.fill_merged(set(layout.rows.tolist()), len(layout.names)):
        grid = sheet.grid()
        layout = find_layout(grid, file.header, file.keep_rows, file.like)
    hidden = [column for column in layout.names if column in sheet.look.hidden_columns]
    if file.like is not None:  # the training table says which columns count
        hidden = []
    notices = [
        *layout.notices,
        *_unsaved_formula_notices(sheet, layout),
        *_hidden_row_notices(sheet, layout),
    ]
    if hidden:
        names = listed([layout.names[column] or _letters(column) for column in hidden])
        notices.append(Message("Hidden in the sheet, so not used: {names}.", names=names))
    layout = replace(layout, notices=notices, roles=dict.fromkeys(hidden, "ignored"))
    return noting_sideways(table_of(grid, file, "workbook", layout), grid, file)


def _unsaved_formula_notices(sheet: Sheet, layout: Layout) -> Iterable[Message]:
    """A program that writes a formula does not work it out; only a spreadsheet does."""
    unsaved = sheet.look.unsaved_formulas
    if not unsaved:
        return
    for column in sorted({column for _, column in unsaved} & set(layout.names)):
        if all(sheet.rows[row][column] == "" for row in layout.rows):
            raise KNNError(
                "The column {name} holds formulas with no saved value. Open the workbook in a "
                "spreadsheet, save it, and try again.",
                name=quoted(layout.names[column] or _letters(column)),
            )
    row, column = min(unsaved)
    yield plural(
        "The formula in {cell} has no saved value, so it is a blank. To fill it in, open the "
        "workbook in a spreadsheet and save it.",
        "{count:,} formulas, from {cell} on, have no saved value, so they are blanks. To fill "
        "them in, open the workbook in a spreadsheet and save it.",
        len(unsaved),
        cell=_letters(column) + str(row + 1),
    )


def _hidden_row_notices(sheet: Sheet, layout: Layout) -> Iterable[Message]:
    hidden = np.intersect1d(layout.rows, list(sheet.look.hidden_rows))
    if len(hidden):
        yield plural(
            "Row {row} is hidden or filtered out in the sheet, but was read like the others.",
            "{count:,} rows, from row {row} on, are hidden or filtered out in the sheet, but were "
            "read like the others.",
            len(hidden),
            row=int(hidden[0]) + 1,
        )


def _letters(column: int) -> str:
    """A column's heading in a spreadsheet: A for 0, AA for 26."""
    before, last = divmod(column, 26)
    return (_letters(before - 1) if before else "") + chr(ord("A") + last)
