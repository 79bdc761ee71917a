"""Tables, settings and guesses as JSON values, and back. Bad JSON raises a built-in error."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import orjson
import pandas as pd

from knn_core.limits import limits
from knn_core.reading.result import DECIMAL_MARK, PERCENT_COLUMNS
from knn_core.table import Settings
from knn_core.table.guesses import Guess, Guesses, Reason, Role
from knn_core.table.roles import resolve_names
from knn_core.table.settings import TYPES

_DTYPES: dict[str, Any] = {
    "integer": "int64",
    "number": "float64",
    "text": "str",
    "category": "category",
}
_KINDS: dict[str, set[type]] = {"integer": {int}, "number": {int, float, type(None)}}


def as_json(document: Any) -> bytes:
    """NaN and infinity become null."""
    return orjson.dumps(document, option=orjson.OPT_SERIALIZE_NUMPY)


def saved_columns(frame: pd.DataFrame) -> list[dict[str, Any]]:
    columns = []
    for name, cells in frame.items():
        values: Any
        if cells.dtype.kind in "iu" and not cells.hasnans:
            kind, values = "integer", np.ascontiguousarray(cells, f"{cells.dtype.kind}8")
        elif cells.dtype.kind in "iuf":
            kind, values = "number", np.ascontiguousarray(cells, np.float64)
        else:
            kind = "category" if isinstance(cells.dtype, pd.CategoricalDtype) else "text"
            values = cells.astype("str").tolist()
        columns.append({"name": str(name), "type": kind, "values": values})
    return columns


def frame_from(columns: list[dict[str, Any]]) -> pd.DataFrame:
    limits().check_shape(
        max((len(column["values"]) for column in columns), default=0), len(columns)
    )
    series = {}
    for column in columns:
        name, kind, values = column["name"], column["type"], column["values"]
        allowed = _KINDS.get(kind, {str, type(None)})
        if (
            not (isinstance(name, str) and name.encode() and isinstance(values, list))
            or name in series
        ):
            raise ValueError("a column has no name of its own, or no values")
        if not set(map(type, values)) <= allowed or len(values) != len(columns[0]["values"]):
            raise ValueError(f"the values of {name} do not fit the table")
        series[name] = pd.Series(
            values, dtype="str" if kind == "category" else _DTYPES[kind]
        ).astype(_DTYPES[kind])
    return pd.DataFrame(series)


def settings_from(fields: dict[str, Any], training: pd.DataFrame) -> Settings:
    settings = Settings(**fields)
    settings.check()
    if type(settings.k) is not int or settings.k < 1:
        raise ValueError("k is not a whole number above 0")
    return resolve_names(settings, list(training.columns))


def notation_from(saved: dict[str, Any]) -> dict[str, Any]:
    names = saved.get(PERCENT_COLUMNS, [])
    is_known = (
        saved.keys() <= {DECIMAL_MARK, PERCENT_COLUMNS} and saved.get(DECIMAL_MARK, ",") == ","
    )
    if not (is_known and isinstance(names, list) and all(isinstance(name, str) for name in names)):
        raise ValueError("its notation is unknown")
    return saved


def saved_guesses(guesses: Guesses) -> dict[str, Any]:
    def saved(part: Mapping[str, Guess]) -> dict[str, list[str | None]]:
        return {name: [g.role, g.reason.name.lower(), g.type] for name, g in part.items()}

    return {
        "own": saved(guesses.own),
        "with_label": saved(guesses.with_label),
        "rivals": guesses.rivals,
    }


def guesses_from(saved: dict[str, Any], training: pd.DataFrame) -> Guesses:
    def part(guesses: dict[str, list[Any]]) -> dict[str, Guess]:
        if any(kind not in (*TYPES, None) for _, _, kind in guesses.values()):
            raise ValueError("a guess has an unknown type")
        return {
            name: Guess(Role(role), Reason[reason.upper()], kind)
            for name, (role, reason, kind) in guesses.items()
        }

    rivals = tuple(name for name in saved["rivals"] if name in training.columns)
    return Guesses(part(saved["own"]), part(saved["with_label"]), rivals)
