"""Parquet files, which come with their names and types."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from knn_core.errors import KNNError
from knn_core.limits import limits
from knn_core.messages import quoted
from knn_core.reading.file import File
from knn_core.reading.grid import arrow_file
from knn_core.reading.result import Table
from knn_core.reading.typed_columns import table_of_columns


def recognises(file: File) -> bool:
    return file.data.startswith(b"PAR1") and b"\0" in file.data


def read(file: File) -> Table:
    try:
        source = arrow_file(file.data)
        _check_size(source)
        return _with_index_as_id(pyarrow.parquet.ParquetFile(source).read())
    except KNNError:
        raise
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise KNNError(
            "This Parquet file cannot be read ({reason}). Export it again.",
            reason=quoted(error, 80),
        ) from error


def _with_index_as_id(columns: pa.Table) -> Table:
    """pandas stores its index last, where a label would be. It names the rows, so it goes first."""
    index = (columns.schema.pandas_metadata or {}).get("index_columns", [])
    while any(map(pa.types.is_struct, columns.schema.types)):
        columns = columns.flatten()
    names = columns.column_names
    ids = [place for place, name in enumerate(names) if name in index]
    order = ids + [place for place in range(len(names)) if place not in ids]
    names = ["" if names[place].startswith("__index_level_") else names[place] for place in order]
    roles = dict.fromkeys(range(len(ids)), "id")
    return table_of_columns(columns.select(order).rename_columns(names), "parquet", roles)


def _check_size(source: pa.BufferReader) -> None:
    """Repeated values are stored once, so the stated size can be far below the unpacked one."""
    metadata = pyarrow.parquet.read_metadata(source)
    limits().check_shape(metadata.num_rows, metadata.num_columns)
    groups = [metadata.row_group(n) for n in range(metadata.num_row_groups)]
    leaves = [metadata.schema.column(n) for n in range(metadata.num_columns)]
    lists = [n for n, leaf in enumerate(leaves) if leaf.max_repetition_level]
    items = sum(group.column(n).num_values for group in groups for n in lists)
    size = sum(group.total_byte_size for group in groups) + 8 * items
    limits().check_unpacked(size)
    texts = [leaf.path for leaf in leaves if leaf.physical_type == "BYTE_ARRAY"]
    encoded = pyarrow.parquet.ParquetFile(source, read_dictionary=texts).read(texts)
    size += sum(_text_size(chunk) for column in encoded.columns for chunk in column.chunks)
    limits().check_unpacked(size)


def _text_size(values: Any) -> int:
    """The bytes that dictionary-encoded text takes once every value is written out."""
    if pa.types.is_dictionary(values.type):
        return int(pc.sum(pc.binary_length(values.dictionary).take(values.indices)).as_py() or 0)
    if pa.types.is_struct(values.type):
        return sum(map(_text_size, values.flatten()))
    return _text_size(values.values) if pa.types.is_nested(values.type) else 0
