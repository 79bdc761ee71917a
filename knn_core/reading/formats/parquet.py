"""Parquet files, which come with their names and types."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from knn_core.cells.spelling import distinct_names
from knn_core.errors import KNNError
from knn_core.limits import limits
from knn_core.messages import quoted
from knn_core.reading.file import File
from knn_core.reading.grid import arrow_file
from knn_core.reading.result import NO_ROWS, Table


def recognises(file: File) -> bool:
    return file.data.startswith(b"PAR1") and b"\0" in file.data


def read(file: File) -> Table:
    try:
        source = arrow_file(file.data)
        _check_size(source, pyarrow.parquet.read_schema(source))
        table = pyarrow.parquet.ParquetFile(source).read()
        names = ["" if n.startswith("__index_level_") else n.strip() for n in table.column_names]
        columns = map(_as_number_or_text, table.columns)
        frame = pa.table(dict(zip(distinct_names(names), columns, strict=True))).to_pandas()
    except KNNError:
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        raise KNNError(
            f"This Parquet file cannot be read ({quoted(error, 80)}). Export it again."
        ) from error
    if frame.empty:
        raise KNNError(NO_ROWS)
    return Table(pd.DataFrame(frame), "parquet")


def _check_size(source: pa.BufferReader, schema: pa.Schema) -> None:
    """Repeated text is stored once, so the stated size can be far below the unpacked one."""
    for column in schema:
        if pa.types.is_nested(column.type):
            raise KNNError(f"The column {quoted(column.name)} holds lists or records. Remove it.")
    file = pyarrow.parquet.ParquetFile(source, read_dictionary=schema.names)
    limits().check_shape(file.metadata.num_rows, len(schema))
    size = sum(file.metadata.row_group(n).total_byte_size for n in range(file.num_row_groups))
    limits().check_unpacked(size)
    texts = [field.name for field in file.schema_arrow if pa.types.is_dictionary(field.type)]
    for column in file.read(texts).columns:
        for chunk in column.chunks:
            lengths = pc.binary_length(chunk.dictionary).take(chunk.indices)
            size += pc.sum(lengths).as_py() or 0
    limits().check_unpacked(size)


def _as_number_or_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_integer(column.type):
        return column
    if pa.types.is_floating(column.type) or pa.types.is_decimal(column.type):
        # Through text, a float32 0.1 stays 0.1.
        exact = column.type == pa.float64()
        return column if exact else column.cast(pa.string()).cast(pa.float64())
    return column.cast(pa.string())
