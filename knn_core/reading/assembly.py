"""From a grid of cells, whatever file it came from, to a table."""

from dataclasses import replace

from knn_core.errors import KNNError
from knn_core.messages import Message
from knn_core.reading.columns import typed_frame
from knn_core.reading.file import File
from knn_core.reading.grid import Grid
from knn_core.reading.layout import Layout, find_layout
from knn_core.reading.result import NO_ROWS, Table
from knn_core.reading.sideways import looks_sideways, names_run_down

SIDEWAYS = Message(
    "This table looks sideways. If each column is one sample, choose “Samples are columns” "
    "(--transpose)."
)


def table_of(
    grid: Grid, file: File, format: str, layout: Layout | None = None, separator: str | None = None
) -> Table:
    """Find the table in the grid, unless the format gives its `layout`, and type its columns."""
    if layout is None:
        transpose = is_transposed(grid, file)
        grid = grid.transposed() if transpose else grid
        layout = find_layout(grid, file.header, file.keep_rows, file.like)
        table = table_of(grid, file, format, layout, separator)
        return replace(table, transpose=True) if transpose else noting_sideways(table, grid, file)
    if not len(layout.rows) or not layout.names:
        raise KNNError(NO_ROWS)
    frame, cell_notices, decimal = typed_frame(grid, layout, file, separator)
    notices = (*layout.notices, *cell_notices)
    return Table(frame, format, notices, layout.header_line, separator=separator, decimal=decimal)


def noting_sideways(table: Table, grid: Grid, file: File) -> Table:
    if file.like is not None or not looks_sideways(grid):
        return table
    notices = (SIDEWAYS, *table.notices) if file.transpose is None else table.notices
    return replace(table, notices=notices, looks_sideways=True)


def is_transposed(grid: Grid, file: File) -> bool:
    """Queries show which way round they are, by the training table's names."""
    if file.transpose is None and file.like is not None:
        return names_run_down(grid, file.like)
    return bool(file.transpose)
