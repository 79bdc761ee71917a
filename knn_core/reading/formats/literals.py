"""Tables written as lists and records: JSON, JSON lines, and Python as tutorials print it."""

import json
import re
from dataclasses import replace
from typing import Any

import numpy as np

from knn_core.errors import KNNError
from knn_core.limits import limits
from knn_core.messages import Message
from knn_core.reading.assembly import table_of
from knn_core.reading.file import File
from knn_core.reading.grid import Grid
from knn_core.reading.layout import Layout
from knn_core.reading.python_source import python_value
from knn_core.reading.result import NO_ROWS, Table

MEMORY_PER_BYTE = 10  # parsed values take about this many times the room of their text
_START = re.compile(
    rb"""(?:\s|\#.*+|(?:import|from)\ .*+)*+  # comments and imports
    (?: [\w.]+\ *=\ *(?:[\w.]+\(\s*)?[\[({]   # X = [ or X = np.array([
      | (?:[\w.]+\(\s*)? (?:\[\s*[\[({] | \{\s*["']) # [[ or [{ or {"
      | \[[^][\n]*\],?\ *(?:\n\s*\[|\s*\Z)    # rows without the outer brackets
    )""",
    re.VERBOSE,
)
NOT_A_TABLE = Message(
    "This JSON or Python is not a table. Give a list with one record or list for each row."
)
_SPACE = re.compile(r"\s*")


def recognises(file: File) -> bool:
    return file.separator is None and bool(_START.match(file.text))


def read(file: File) -> Table:
    limits().check_unpacked(len(file.text) * MEMORY_PER_BYTE)
    try:
        return _read(file)
    except RecursionError as error:
        raise KNNError(NOT_A_TABLE) from error


def _read(file: File) -> Table:
    text, format = file.text.decode().strip("\x1a \t\n"), "json"
    notices: list[Message] = []
    try:
        value = _json_value(text)
    except json.JSONDecodeError:
        (value, notices), format = python_value(text), "python"
    rows = _as_rows(value)
    if not rows:
        raise KNNError(NO_ROWS)

    layout = None
    if all(isinstance(row, dict) for row in rows):
        records = [_flattened(row) for row in rows]
        names = list({name: None for record in records for name in record})
        limits().check_shape(len(records), len(names))
        rows = [[record.get(name) for name in names] for record in records]
        layout = Layout(dict(enumerate(map(_cell, names))), np.arange(len(rows)), None)
    elif not all(isinstance(row, list) and len(row) == len(rows[0]) for row in rows):
        raise KNNError("These lists differ in length. Give every row a value for each column.")
    grid = Grid.of_rows([_cell(value) for value in row] for row in rows)
    table = table_of(grid, replace(file, decimal=file.decimal or "."), format, layout)
    return replace(table, encoding=file.text_encoding, notices=(*notices, *table.notices))


def _json_value(text: str) -> Any:
    """One value, or a list of them if several follow each other. Numbers stay as written."""
    decoder = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)
    values, place = [], 0
    while place < len(text):
        value, place = decoder.raw_decode(text, place)
        values.append(value)
        place = space.end() if (space := _SPACE.match(text, place)) else place
    return values[0] if len(values) == 1 else values


def _as_rows(value: Any) -> list[Any]:
    """Lists or records, from any of the usual ways to arrange a table."""
    match value:
        case list() if any(isinstance(item, list | dict) for item in value):
            return value
        case list():
            return [value]
        case {"columns": list(names), "data": list(rows)} if _are_all(list, rows):
            return [dict(zip(map(str, names), row, strict=False)) for row in rows]
    members = list(value.values())
    wrapped = [member for member in members if isinstance(member, list) and _are_all(dict, member)]
    if len(wrapped) == 1:  # as in {"count": 2, "results": [{…}, {…}]}
        return wrapped[0]
    if _are_all(list, members) and len(set(map(len, members))) == 1:
        return [dict(zip(value, row, strict=True)) for row in zip(*members, strict=True)]
    if _are_all(dict, members):
        keys = {key: None for member in members for key in member}
        if all(map(str.isdecimal, value)) and not all(map(str.isdecimal, keys)):
            return members  # records by their row number; otherwise columns, as is pandas' default
        return [{name: column.get(key) for name, column in value.items()} for key in keys]
    if _are_all(list, members) or any(isinstance(member, dict) for member in members):
        raise KNNError(NOT_A_TABLE)
    return [value]


def _are_all(kind: type, values: list[Any]) -> bool:
    return bool(values) and all(isinstance(value, kind) for value in values)


def _flattened(record: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """A record inside a record gives columns such as `size.width`."""
    flat = {}
    for name, value in record.items():
        if isinstance(value, dict):
            flat.update(_flattened(value, f"{prefix}{name}."))
        else:
            flat[prefix + name] = value
    return flat


def _cell(value: Any) -> str:
    match value:
        case str():
            return value.encode(errors="replace").decode()  # JSON can spell half a character
        case None:
            return ""
        case list():
            return "[" + ", ".join(map(_cell, value)) + "]"
    return json.dumps(value)
