"""Finds the table in a few lines of Python, by parsing them. Nothing is run."""

import ast
import re
import textwrap
from typing import Any

from knn_core.errors import KNNError
from knn_core.messages import Message, listed

LONGEST_SOURCE = 2_000_000  # characters; a syntax tree takes hundreds of times as much memory
_BLANKS = {"nan", "NaN", "NA", "null"}


def python_value(text: str) -> tuple[Any, list[Message]]:
    """The lists and dicts that the text spells, with their cells as text; and any notices.

    >>> python_value("X = np.array([[1.5, -2], [3, 4]])\\ny = ['a', 'b']")
    ([['1.5', '-2', 'a'], ['3', '4', 'b']], [])
    """
    if len(text) > LONGEST_SOURCE:
        raise KNNError("This is not valid JSON, and it is too long to read as Python. Use CSV.")
    try:
        if re.search(r"(?m)^\s*[\w.]+ *=", text):
            return _assigned(ast.parse(textwrap.dedent(text)))
        rows = _value(ast.parse(f"[{_with_commas(text)}\n]", mode="eval").body)
    except (SyntaxError, RecursionError, MemoryError) as error:
        raise _unreadable(getattr(error, "lineno", None) or 1) from error
    if not all(isinstance(row, list | dict) for row in rows):
        raise _unreadable(1)
    return rows[0] if len(rows) == 1 else rows, []


def _with_commas(text: str) -> str:
    """NumPy prints no commas, and rows that were printed one by one have none between them."""
    if "," not in text:
        return re.sub(r"""('[^']*'|[\w.\]])(\s+(?=[^\s\]]))""", r"\1,\2", text)
    return re.sub(r"(?<=[\])}])(\s*\n\s*)(?=[\[({])", r",\1", text)


def _assigned(module: ast.Module) -> tuple[Any, list[Message]]:
    """The first variable's rows, joined by the lists of the same length, as X is by y."""
    variables = {
        ast.unparse(statement.targets[0]): _value(statement.value)
        for statement in module.body
        if isinstance(statement, ast.Assign) and _is_collection(statement.value)
    }
    if not variables:
        raise _unreadable(1)
    (first_name, first), *others = variables.items()
    columns = {
        name: value
        for name, value in others
        if isinstance(first, list) and _is_flat(value) and len(value) == len(first)
    }
    if columns and _is_flat(first):
        first = {first_name: first, **columns}
    elif columns and all(isinstance(row, list) for row in first):
        first = [[*row, *cells] for row, *cells in zip(first, *columns.values(), strict=True)]
    else:
        columns = {}
    if unused := [name for name, _ in others if name not in columns]:
        return first, [Message("Left out {names}: not part of the table.", names=listed(unused))]
    return first, []


def _is_flat(value: Any) -> bool:
    return isinstance(value, list) and not any(isinstance(item, list | dict) for item in value)


def _is_collection(node: ast.expr) -> bool:
    if isinstance(node, ast.Call) and node.args:
        return _is_collection(node.args[0])
    return isinstance(node, ast.List | ast.Tuple | ast.Dict)


def _value(node: ast.expr) -> Any:
    match node:
        case ast.List(items) | ast.Tuple(items):
            return [_value(item) for item in items]
        case ast.Dict(keys, values) if all(keys):
            return {str(_value(k)): _value(v) for k, v in zip(keys, values, strict=True) if k}
        case ast.Call(args=[first, *_], keywords=keywords) if _is_collection(first):
            names = [_value(word.value) for word in keywords if word.arg == "columns"]
            rows = _value(first)
            return {"columns": names[0], "data": rows} if names else rows
        case ast.Constant(None):
            return None
        case ast.Constant(str() | int() | float() as constant):
            return str(constant)
        case ast.UnaryOp(ast.USub() | ast.UAdd(), ast.Constant(int() | float())):
            return ast.unparse(node)
        case ast.Name(name) | ast.Attribute(attr=name) if name in _BLANKS:
            return None
    raise _unreadable(node.lineno)


def _unreadable(line: int) -> KNNError:
    return KNNError(
        "This looks like JSON or Python, but line {line} cannot be read as plain values. Check "
        "its brackets, commas and quotes.",
        line=line,
    )
