"""From a grid of cells, whatever file it came from, to a table."""

from knn_core.errors import KNNError
from knn_core.reading.columns import typed_frame
from knn_core.reading.file import File
from knn_core.reading.grid import Grid
from knn_core.reading.layout import Layout, find_layout
from knn_core.reading.result import NO_ROWS, Table


def table_of(
    grid: Grid, file: File, format: str, layout: Layout | None = None, separator: str | None = None
) -> Table:
    """Find the table in the grid, unless the format gives its `layout`, and type its columns."""
    layout = layout or find_layout(grid, file.header, file.keep_rows, file.like)
    if not len(layout.rows) or not layout.names:
        raise KNNError(NO_ROWS)
    frame, notices, decimal = typed_frame(grid, layout, file.decimal, separator, file.like)
    notices = [*layout.notices, *notices]
    return Table(
        frame, format, tuple(notices), layout.header_line, separator=separator, decimal=decimal
    )
