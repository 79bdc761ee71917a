"""A frame's rows as the XML of a worksheet, made a column at a time by pyarrow."""

import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from knn_core.cells.text import Cells, column_text

EXCEL_CHARACTERS = 32_767
EXCEL_DIGITS = 15  # longer whole numbers, such as ids, are written as text to keep them apart
# What XML cannot hold is spelled _x0001_, so text that looks like that is escaped in the same way.
_UNWRITABLE = "[\x00-\x08\x0b-\x1f\ufffe\uffff]"
_TO_ESCAPE = re.compile(f"{_UNWRITABLE}|_(?=x[0-9A-Fa-f]{{4}}_)")


def sheet_rows(frame: pd.DataFrame, first_row: int) -> pa.Buffer:
    """The <row> elements, numbered from `first_row`. A blank cell is left out."""
    from xlsxwriter.utility import xl_col_to_name

    numbers = pa.array(np.arange(len(frame)) + first_row).cast(pa.string())
    cells = [
        _joined(f'<c r="{xl_col_to_name(place)}', numbers, '"', _contents(column), "</c>")
        for place, (_, column) in enumerate(frame.items())
    ]
    rows = pc.binary_join_element_wise(
        '<row r="', numbers, '">', *cells, "</row>", "", null_handling="skip"
    )
    return pc.binary_join(pa.ListArray.from_arrays([0, len(rows)], rows), "")[0].as_buffer()


def _contents(column: pd.Series) -> Cells:
    """Each cell's type and value, which follow its address in a <c> element."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes = column.cat.codes.to_numpy()
        return _contents(column.cat.categories.to_series()).take(pa.array(codes, mask=codes < 0))
    if column.dtype == object:  # numbers, flags and text may be mixed, and each keeps its type
        contents = np.full(len(column), None)
        for kind in set(kinds := column.map(_kind)):
            chosen = (kinds == kind).to_numpy() & column.notna().to_numpy()
            contents[chosen] = _contents(column[chosen].astype(kind)).to_pylist()
        return pa.array(contents, pa.string())
    if column.dtype.kind == "b":
        return _joined(' t="b"><v>', column_text(column.astype("Int8")), "</v>")
    text = column_text(column)
    if column.dtype.kind not in "iuf":
        return _text_contents(text)
    number = _joined("><v>", text, "</v>")
    sizes = np.abs(column.to_numpy(np.float64, na_value=np.nan))
    if column.dtype.kind == "f":
        return pc.if_else(np.isinf(sizes), ' t="e"><v>#DIV/0!</v>', number)
    is_long = sizes >= 10**EXCEL_DIGITS
    return pc.if_else(is_long, _text_contents(text), number) if is_long.any() else number


def _kind(value: object) -> Any:
    """The dtype that holds a cell."""
    if isinstance(value, bool | np.bool_):
        return "bool"
    if isinstance(value, int | np.integer) and abs(value) < 10**EXCEL_DIGITS:
        return "int64"
    return "float64" if isinstance(value, float | np.floating) else "str"


def _text_contents(text: Cells) -> Cells:
    lengths = pc.utf8_length(text)
    if pc.any(too_long := pc.greater(lengths, EXCEL_CHARACTERS)).as_py():
        cut = _joined(pc.utf8_slice_codeunits(text, 0, EXCEL_CHARACTERS - 1), "…")
        text = pc.if_else(too_long, cut, text)
    if pc.any(pc.match_substring_regex(text, f"{_UNWRITABLE}|_x")).as_py():
        escaped = [cell and _TO_ESCAPE.sub(_spelled, cell) for cell in text.to_pylist()]
        text = pa.array(escaped, pa.string())
    for character, entity in (("&", "&amp;"), ("<", "&lt;"), (">", "&gt;")):
        text = pc.replace_substring(text, character, entity)
    text = pc.if_else(pc.equal(lengths, 0), None, text)
    return _joined(' t="inlineStr"><is><t xml:space="preserve">', text, "</t></is>")


def _spelled(character: re.Match[str]) -> str:
    return f"_x{ord(character[0]):04X}_"


def _joined(*pieces: Cells | str) -> Cells:
    """Null wherever a piece is."""
    return pc.binary_join_element_wise(*pieces, "")
