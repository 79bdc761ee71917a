"""Orange's headers, which declare each column's type and role."""

import numpy as np

from knn_core.reading.grid import Grid
from knn_core.reading.layout import Layout, check_row_lengths, filled_rows

_TYPES = {
    **dict.fromkeys(("c", "continuous"), "number"),
    **dict.fromkeys(("d", "discrete"), "category"),
    **dict.fromkeys(("s", "string", "text", "t", "time"), "text"),
}
_ROLES = {
    **dict.fromkeys(("c", "class"), "label"),
    **dict.fromkeys(("m", "meta", "i", "ignore", "w", "weight"), "ignored"),
}


def orange_layout(grid: Grid) -> tuple[Grid, Layout] | None:
    """The layout, if the grid starts with Orange's rows of names, types and flags."""
    if len(grid) < 4 or len(grid.columns) < 2:
        return None
    names, kinds, marks = grid.rows(np.arange(3))
    flags = [[word for word in mark.split() if "=" not in word] for mark in marks]
    types_fit = all(kind in _TYPES or " " in kind or not kind for kind in kinds)
    flags_fit = all(word in _ROLES for words in flags for word in words)
    # Rows of one-letter codes could fit both by chance, but would not leave a flag empty.
    if not (types_fit and flags_fit and any(kinds) and (not all(marks) or "class" in marks)):
        return None
    if not any(kind in _TYPES for kind in kinds) and "class" not in marks:
        return None
    grid = grid.with_blanks("?", "~")
    rows = filled_rows(grid)
    rows = rows[rows > 2]
    notices = check_row_lengths(grid, rows, len(names), short_is_broken=False)
    types = {n: _TYPES.get(kind, "category") for n, kind in enumerate(kinds) if kind}
    roles = {n: _ROLES[words[0]] for n, words in enumerate(flags) if words}
    return grid, Layout(dict(enumerate(names)), rows, grid.line(0), notices, types, roles)
