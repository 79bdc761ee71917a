"""Weka's ARFF, whose header declares each column's type."""

import re
from dataclasses import replace

from knn_core.errors import KNNError
from knn_core.reading.assembly import table_of
from knn_core.reading.delimited import SAMPLE_BYTES, split_cells
from knn_core.reading.file import File
from knn_core.reading.layout import Layout, check_row_lengths, filled_rows
from knn_core.reading.result import Table

_ARFF_START = re.compile(
    rb"^[ \t]*+@relation\b[^\n]*+(?:\s|%[^\n]*+)*+@(?:attribute|data)\b", re.I | re.M
)
_ATTRIBUTE = re.compile(
    r"""^\s*@attribute\s+(?:'((?:[^'\\]|\\.)*)'|"([^"]*)"|([^\s{]+))\s*(\S+)""", re.I | re.M
)


def recognises(file: File) -> bool:
    return bool(_ARFF_START.search(file.text, endpos=SAMPLE_BYTES))


def read(file: File) -> Table:
    text = file.text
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
    grid = split_cells(body, separator, quote, head.count("\n") + 1).with_blanks("?")
    rows = filled_rows(grid)
    check_row_lengths(grid, rows, len(attributes), short_is_broken=True)
    names = ["".join(spellings).replace("\\'", "'") for *spellings, _ in attributes]
    types = {
        column: "category" if kind.startswith("{") else "text"
        for column, (*_, kind) in enumerate(attributes)
        if not kind.lower().startswith(("numeric", "real", "integer"))
    }
    layout = Layout(dict(enumerate(names)), rows, None, types=types)
    return replace(table_of(grid, file, "arff", layout), encoding=file.text_encoding)
