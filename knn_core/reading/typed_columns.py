"""Makes a table from columns that come with names and types, as Parquet's and SPSS's do."""

import json
from collections.abc import Mapping
from datetime import timedelta
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from knn_core.cells.spelling import distinct_names
from knn_core.errors import KNNError
from knn_core.reading.result import DECLARED_ROLES, NO_ROWS, Table


def table_of_columns(columns: pa.Table, format: str, roles: Mapping[int, str]) -> Table:
    """Numbers stay numbers, and all else becomes text. `roles` are by a column's position."""
    if 0 in columns.shape:
        raise KNNError(NO_ROWS)
    names = distinct_names(name.strip() for name in columns.column_names)
    frame = pa.table(list(map(_as_number_or_text, columns.columns)), names).to_pandas()
    if roles:
        frame.attrs[DECLARED_ROLES] = {names[place]: role for place, role in roles.items()}
    return Table(frame, format)


def clock_text(duration: timedelta) -> str:
    """A duration as a stopwatch shows it.

    >>> clock_text(timedelta(days=1, hours=3, seconds=5.5))
    '27:00:05.5'
    """
    minutes, seconds = divmod(round(abs(duration.total_seconds()), 6), 60)
    hours, minutes = divmod(int(minutes), 60)
    sign = "-" if duration < timedelta(0) else ""
    return f"{sign}{hours}:{minutes:02}:{seconds:09.6f}".rstrip("0").removesuffix(".")


def _as_number_or_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    kind = column.type
    if pa.types.is_dictionary(kind):
        return _as_text(column.cast(kind.value_type))
    if kind == pa.float64():
        return column
    if pa.types.is_integer(kind) or pa.types.is_decimal(kind):
        largest = pc.max(pc.abs(column.cast(pa.float64(), safe=False))).as_py() or 0
        if largest >= 2**53:  # a code, whose last digits would be lost in a float
            return _as_text(column)
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        return column.cast(pa.string()).cast(pa.float64())  # through text, a float32 0.1 stays 0.1
    return column if pa.types.is_integer(kind) else _as_text(column)


def _as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    kind = column.type
    if pa.types.is_timestamp(kind):  # pandas leaves off midnight and empty fractions of a second
        return pa.array(column.to_pandas().astype("str"))
    if _is_list_of_numbers(kind):
        items = column.cast(pa.list_(pa.string()))
        return pc.binary_join_element_wise("[", pc.binary_join(items, ", "), "]", "")
    if kind in (pa.string(), pa.large_string(), pa.bool_(), pa.date32(), pa.int64()):
        return column.cast(pa.string())  # quicker than one value at a time
    return pa.array(map(_value_text, column.to_pylist()), pa.string())


def _is_list_of_numbers(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType) and (
        pa.types.is_floating(kind.value_type) or pa.types.is_integer(kind.value_type)
    )


def _value_text(value: Any) -> str | None:
    match value:
        case None:
            return None
        case bytes():  # older programs store text this way
            text = value.decode(errors="replace")
            return text if text.isprintable() and "\ufffd" not in text else value.hex()
        case timedelta():
            return clock_text(value)
        case list() | dict():
            return json.dumps(value, ensure_ascii=False, default=_value_text)
    return str(value)
