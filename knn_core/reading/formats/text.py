"""Text with separators: CSV and its relatives."""

from dataclasses import replace

from knn_core.cells.spelling import folded_names
from knn_core.reading.assembly import table_of
from knn_core.reading.delimited import read_delimited
from knn_core.reading.file import File
from knn_core.reading.orange import orange_layout
from knn_core.reading.result import Table


def read(file: File) -> Table:
    grid, separator = read_delimited(file.text, file.separator, folded_names(file.like))
    layout = None
    if file.header is None and (declared := orange_layout(grid)):
        grid, layout = declared
    table = table_of(grid, file, "orange" if layout else "text", layout, separator)
    return replace(table, encoding=file.text_encoding)
