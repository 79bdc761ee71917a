"""Weka's ARFF and Orange's .tab, whose headers declare each column's type and role."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knn_core.cells.text import trimmed
from knn_core.errors import KNNError
from knn_core.reading.delimited import SAMPLE_BYTES, split_cells
from knn_core.reading.grid import Grid
from knn_core.reading.layout import Layout, check_row_lengths, filled_rows

_ARFF_START = re.compile(
    rb"^[ \t]*+@relation\b[^\n]*+(?:\s|%[^\n]*+)*+@(?:attribute|data)\b", re.I | re.M
)
_ATTRIBUTE = re.compile(
    r"""^\s*@attribute\s+(?:'((?:[^'\\]|\\.)*)'|"([^"]*)"|([^\s{]+))\s*(\S+)""", re.I | re.M
)
_ORANGE_TYPES = {
    **dict.fromkeys(("c", "continuous"), "number"),
    **dict.fromkeys(("d", "discrete"), "category"),
    **dict.fromkeys(("s", "string", "text", "t", "time"), "text"),
}
_ORANGE_ROLES = {
    **dict.fromkeys(("c", "class"), "label"),
    **dict.fromkeys(("m", "meta", "i", "ignore", "w", "weight"), "ignored"),
}


def is_arff(text: bytes) -> bool:
    return bool(_ARFF_START.search(text, endpos=SAMPLE_BYTES))


def read_arff(text: bytes) -> tuple[Grid, Layout]:
    start = re.search(rb"^[ \t]*@data[^\n]*(\n|$)", text, re.I | re.M)
    head = text[: start.end()].decode() if start else ""
    attributes = _ATTRIBUTE.findall(head)
    if not start or not attributes:
        raise KNNError("This ARFF file has no @attribute lines or no @data line. Add them.")
    body = re.sub(rb"(?m)^[ \t]*%[^\n]*", b"", text[start.end() :])
    if body.lstrip().startswith(b"{"):
        raise KNNError("This ARFF file is sparse. In Weka, apply SparseToNonSparse and save again.")
    quote = "'" if body.count(b"'") > body.count(b'"') else '"'
    body = body.replace(f"\\{quote}".encode(), (2 * quote).encode())
    separator = "," if b"," in body or len(attributes) == 1 else "\t" if b"\t" in body else " "
    grid = _with_blanks(split_cells(body, separator, quote, head.count("\n") + 1), "?")
    rows = filled_rows(grid)
    check_row_lengths(grid, rows, len(attributes), short_is_broken=True)
    names = ["".join(spellings).replace("\\'", "'") for *spellings, _ in attributes]
    types = {
        column: "category" if kind.startswith("{") else "text"
        for column, (*_, kind) in enumerate(attributes)
        if not kind.lower().startswith(("numeric", "real", "integer"))
    }
    return grid, Layout(dict(enumerate(names)), rows, None, types=types)


def orange_layout(grid: Grid) -> tuple[Grid, Layout] | None:
    """The layout, if the grid starts with Orange's rows of names, types and flags."""
    if len(grid) < 4 or len(grid.columns) < 2:
        return None
    names, kinds, marks = grid.rows(np.arange(3))
    flags = [[word for word in mark.split() if "=" not in word] for mark in marks]
    types_fit = all(kind in _ORANGE_TYPES or " " in kind or not kind for kind in kinds)
    flags_fit = all(word in _ORANGE_ROLES for words in flags for word in words)
    # Rows of one-letter codes could fit both by chance, but would not leave a flag empty.
    if not (types_fit and flags_fit and any(kinds) and (not all(marks) or "class" in marks)):
        return None
    if not any(kind in _ORANGE_TYPES for kind in kinds) and "class" not in marks:
        return None
    grid = _with_blanks(grid, "?", "~")
    rows = filled_rows(grid)
    rows = rows[rows > 2]
    notices = check_row_lengths(grid, rows, len(names), short_is_broken=False)
    types = {n: _ORANGE_TYPES.get(kind, "category") for n, kind in enumerate(kinds) if kind}
    roles = {n: _ORANGE_ROLES[words[0]] for n, words in enumerate(flags) if words}
    return grid, Layout(dict(enumerate(names)), rows, grid.line(0), notices, types, roles)


def _with_blanks(grid: Grid, *marks: str) -> Grid:
    """In these formats a mark is a blank in text columns too."""
    blank = pa.array(marks)
    columns = [pc.if_else(pc.is_in(trimmed(c), blank), None, c) for c in grid.columns]
    return replace(grid, columns=columns)
