"""Weka's ARFF, whose header declares each column's type."""

import re
from collections.abc import Iterator
from dataclasses import replace

from knn_core.errors import KNNError
from knn_core.limits import limits
from knn_core.messages import Message
from knn_core.reading.assembly import table_of
from knn_core.reading.dialect import SAMPLE_BYTES
from knn_core.reading.file import File
from knn_core.reading.grid import Grid
from knn_core.reading.layout import Layout, filled_rows
from knn_core.reading.result import Table

_START = re.compile(
    rb"^[ \t]*+@relation\b[^\n]*+(?:\s|%[^\n]*+)*+@(?:attribute|data)\b", re.I | re.M
)
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"^[ \t]*@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\{{|\w+)", re.I | re.M)
# As in Weka, commas and blanks both separate values, % starts a comment, and {2} is a weight.
_TOKEN = re.compile(rf"{_QUOTED}|%.*|\{{[^}}]*\}}?|[^\s,%{{]+")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_TYPES = {"{": "category", "string": "text", "date": "text", "relational": "text"}


def recognises(file: File) -> bool:
    return bool(_START.search(file.text, endpos=SAMPLE_BYTES)) or (
        file.text.lstrip()[:9].lower() == b"@relation"
    )


def read(file: File) -> Table:
    head, *rest = re.split(r"(?im)^[ \t]*@data\b.*\n?", file.text.decode(), maxsplit=1)
    attributes = _ATTRIBUTE.findall(head)
    if not rest or not attributes:
        raise KNNError("This ARFF file has no @attribute lines or no @data line. Add them.")
    names = [_unquoted(name) for name, _ in attributes]
    kinds = [_TYPES.get(kind.lower()) for _, kind in attributes]
    lines, first_line = rest[0].split("\n"), head.count("\n") + 2
    limits().check_shape(len(lines) - 1, len(names))

    weighted_lines: list[int] = []
    grid = Grid.of_rows(_rows(lines, first_line, len(names), weighted_lines), first_line)
    notices: list[Message] = []
    if weighted_lines:
        notices.append(
            Message(
                "The instance weights, first on line {line}, were left out: every row counts once.",
                line=weighted_lines[0],
            )
        )
    types = {column: kind for column, kind in enumerate(kinds) if kind}
    roles = _label_role(names, kinds)
    layout = Layout(dict(enumerate(names)), filled_rows(grid), None, notices, types, roles)
    return replace(table_of(grid, file, "arff", layout), encoding=file.text_encoding)


def _label_role(names: list[str], kinds: list[str | None]) -> dict[int, str]:
    """Weka predicts the last attribute, but some files put one named "class" elsewhere."""
    named = [column for column, name in enumerate(names) if name.lower() == "class"]
    label = named[-1] if named else len(names) - 1
    return {} if kinds[label] == "text" else {label: "label"}


def _rows(
    lines: list[str], first_line: int, width: int, weighted_lines: list[int]
) -> Iterator[list[str | None]]:
    """A row for each line, with None for a missing value. Adds to `weighted_lines` as it goes."""
    for number, line in enumerate(lines, first_line):
        tokens = _TOKEN.findall(line.rstrip("\x1a"))
        if tokens and tokens[-1].startswith("%"):
            tokens.pop()
        if tokens and tokens[0].startswith("{"):
            raise KNNError(
                "This ARFF file is sparse. In Weka, apply SparseToNonSparse and save again."
            )
        if tokens and tokens[-1].startswith("{"):
            tokens.pop()
            weighted_lines.append(number)
        if tokens and len(tokens) != width:
            raise KNNError(
                "Line {line} does not have one value for each of the {width} attributes. Write ? "
                "for a missing value, and quotes around one that has a space, a comma or a %.",
                line=number,
                width=width,
            )
        yield [None if token == "?" else _unquoted(token) for token in tokens]


def _unquoted(token: str) -> str:
    if token[0] not in "'\"" or token[-1] != token[0]:
        return token
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])
