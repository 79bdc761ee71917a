"""Orange's headers, which declare each column's type and role."""

import re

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
_FLAGGED = re.compile(r"([cmiw][CDST]?|[CDST][cmiw]?)#(\S.*)")


def orange_layout(grid: Grid) -> tuple[Grid, Layout] | None:
    """The layout, if the grid starts with either of Orange's headers."""
    if len(grid) < 2 or len(grid.columns) < 2:
        return None
    return _one_line_header(grid) or _three_line_header(grid)


def _one_line_header(grid: Grid) -> tuple[Grid, Layout] | None:
    """Names such as cD#play, where a small letter is the role and a capital is the type."""
    names = list(grid.rows(np.arange(1))[0])
    flagged = {n: match for n, name in enumerate(names) if (match := _FLAGGED.fullmatch(name))}
    types, roles = {}, {}
    for column, match in flagged.items():
        letters, names[column] = match.groups()
        for letter in letters:
            if letter.isupper():
                types[column] = _TYPES[letter.lower()]
            else:
                roles[column] = _ROLES[letter]
    if not roles and len(types) < 2:  # a single one can be a name, as C#developer is
        return None
    return _below_header(grid, 1, names, types, roles)


def _three_line_header(grid: Grid) -> tuple[Grid, Layout] | None:
    """A row of names, a row of types and a row of flags."""
    if len(grid) < 4:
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
    types = {n: _TYPES.get(kind, "category") for n, kind in enumerate(kinds) if kind}
    roles = {n: _ROLES[words[0]] for n, words in enumerate(flags) if words}
    return _below_header(grid, 3, list(names), types, roles)


def _below_header(
    grid: Grid, header_rows: int, names: list[str], types: dict[int, str], roles: dict[int, str]
) -> tuple[Grid, Layout]:
    grid = grid.with_blanks("?", "~")
    rows = filled_rows(grid)
    rows = rows[rows >= header_rows]
    notices = check_row_lengths(grid, rows, len(names), short_is_broken=False)
    return grid, Layout(dict(enumerate(names)), rows, grid.line(0), notices, types, roles)
