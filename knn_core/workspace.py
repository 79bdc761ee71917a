"""Saved work: the training table, the queries and the settings, as a file or a link.

Both hold the same JSON, which docs/workspace-format.md describes. A link has it compressed.
"""

import base64
import codecs
import re
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import orjson
import pandas as pd

from knn_core.errors import KNNError
from knn_core.limits import MB, limits
from knn_core.messages import quoted
from knn_core.reading.reader import Source, read_bytes
from knn_core.reading.result import DECLARED_ROLES
from knn_core.samples import SAMPLES
from knn_core.table import Settings, TableModel
from knn_core.table.dataset import Dataset
from knn_core.table.guesses import Guess, Guesses, Reason, Role
from knn_core.table.roles import Column, guesses_for, resolve_names
from knn_core.table.settings import TYPES

FORMAT, VERSION = "knn-workspace", 1
LONGEST_LINK = 6000  # characters; proxies commonly refuse a request line over 8 kB
LARGEST_LINKED = 1_000_000  # bytes, unpacked
_DTYPES: dict[str, Any] = {
    "integer": "int64",
    "number": "float64",
    "text": "str",
    "category": "category",
}
_KINDS: dict[str, set[type]] = {"integer": {int}, "number": {int, float, type(None)}}


@dataclass(frozen=True, eq=False)
class Workspace:
    training: pd.DataFrame
    queries: pd.DataFrame
    settings: Settings
    sample: str | None = None  # set while `training` is that built-in table, unchanged
    guesses: Guesses = field(default_factory=Guesses)  # those that `settled` has kept

    @classmethod
    def of_sample(cls, name: str) -> Self:
        sample = SAMPLES[name]
        return cls(sample.training(), sample.queries(), sample.settings, name)

    @classmethod
    def open(cls, source: Source) -> Self:
        """Read a workspace file from a path, bytes or a binary file."""
        return cls._parsed(read_bytes(source), "workspace file")

    @classmethod
    def from_link(cls, token: str) -> Self:
        """Read what `to_link` gave."""
        unpacker = zlib.decompressobj()
        try:
            packed = base64.urlsafe_b64decode(token[:LONGEST_LINK] + "===")
            data = unpacker.decompress(packed, LARGEST_LINKED)
        except (ValueError, zlib.error):
            data = b""
        if not unpacker.eof:
            raise KNNError("This link is damaged, cut short or too large. Ask for it again.")
        return cls._parsed(data, "link")

    def settled(self) -> Self:
        """This workspace with its guesses kept, so that no later change makes them again."""
        settings = resolve_names(self.settings, list(self.training.columns))
        return replace(self, guesses=guesses_for(self.training, settings, self.guesses))

    def columns(self) -> list[Column]:
        """Each training column's role and type, which exist even if nothing can be fitted yet."""
        return Dataset.survey(self.training, self.settings, self.guesses)[1]

    def dataset(self) -> Dataset:
        return Dataset.from_columns(*Dataset.survey(self.training, self.settings, self.guesses))

    def model(self) -> TableModel:
        """The fitted model."""
        return TableModel.from_settings(self.settings).fit(self.dataset())

    def check_fits_a_file(self) -> None:
        """Refuse, judging by a sample of rows, a workspace too large to be opened again."""
        size = 0
        for frame in (self.training, self.queries):
            step = frame.size // 20_000 + 1
            size += step * len(_as_json(_columns_of(frame[::step])))
        if size > limits().file_mb * MB:
            raise KNNError(
                f"A workspace file of this would be over the limit of {limits().file_mb} MB. "
                "Download the training table and the predictions instead."
            )

    def to_bytes(self) -> bytes:
        """The workspace file. It holds the whole training table, even a built-in one."""
        return self._encoded(with_table=True)

    def to_link(self) -> str:
        """Text that is safe in a URL. It names a built-in table, and carries any other."""
        cells = self.queries.size + (0 if self.sample else self.training.size)
        data = self._encoded(with_table=not self.sample) if cells <= 5 * LONGEST_LINK else b""
        token = base64.urlsafe_b64encode(zlib.compress(data, 9)).decode().rstrip("=")
        if not 0 < len(data) < LARGEST_LINKED or len(token) > LONGEST_LINK:
            raise KNNError("This is too much for a link. Send the workspace file instead.")
        return token

    def _encoded(self, *, with_table: bool) -> bytes:
        document = {
            "format": FORMAT,
            "version": VERSION,
            "sample": self.sample,
            "settings": vars(self.settings),
            "columns": _decisions(self),
            "guesses": {part: _saved_guesses(each) for part, each in vars(self.guesses).items()},
            "declared_roles": self.training.attrs.get(DECLARED_ROLES, {}),
            "training": _columns_of(self.training) if with_table else None,
            "queries": _columns_of(self.queries),
        }
        return _as_json(document)

    @classmethod
    def _parsed(cls, data: bytes, what: str) -> Self:
        if data.count(b",") > 1.1 * limits().cells:
            raise KNNError(
                f"This {what} has more than {limits().cells:,} cells, which is the limit."
            )
        try:
            document = orjson.loads(data.removeprefix(codecs.BOM_UTF8))
            if document["format"] != FORMAT:
                raise ValueError("it is some other JSON")
            if document["version"] != VERSION:
                raise KNNError(
                    f"This {what} is in format version {quoted(document['version'])}, and this "
                    f"release reads version {VERSION}. Upgrade kNN Dashboard to open it."
                )
            sample, columns = document["sample"], document["training"]
            training = SAMPLES[sample].training() if columns is None else _frame_of(columns)
            if declared := document["declared_roles"]:
                Settings(roles=declared).check()
                training.attrs[DECLARED_ROLES] = declared
            is_sample = sample in SAMPLES and training.equals(SAMPLES[sample].training())
            guesses = {
                part: _guesses_of(each) for part, each in document.get("guesses", {}).items()
            }
            workspace = cls(
                training,
                _frame_of(document["queries"]),
                _settings_of(document["settings"], training),
                sample if is_sample else None,
                Guesses(**guesses),
            )
            return replace(workspace, settings=_as_decided(workspace, document["columns"]))
        except KNNError:
            raise
        except (
            ValueError,
            TypeError,
            LookupError,
            AttributeError,
            OverflowError,
            RecursionError,
        ) as error:
            raise KNNError(
                f"This is not a {what} that can be opened ({quoted(error, 80)}). "
                "It may be damaged; save it again from the page."
            ) from error


def is_workspace(data: bytes) -> bool:
    return bool(re.match(rb"(\xef\xbb\xbf)?\s*\{", data)) and FORMAT.encode() in data


def _settings_of(fields: dict[str, Any], training: pd.DataFrame) -> Settings:
    settings = Settings(**fields)
    settings.check()
    if type(settings.k) is not int or settings.k < 1:
        raise ValueError("k is not a whole number above 0")
    return resolve_names(settings, list(training.columns))


def _saved_guesses(guesses: Mapping[str, Guess]) -> dict[str, list[str | None]]:
    return {name: [g.role, g.reason.name.lower(), g.type] for name, g in guesses.items()}


def _guesses_of(saved: dict[str, list[Any]]) -> dict[str, Guess]:
    if any(kind not in (*TYPES, None) for _, _, kind in saved.values()):
        raise ValueError("a guess has an unknown type")
    return {
        name: Guess(Role(role), Reason[reason.upper()], kind)
        for name, (role, reason, kind) in saved.items()
    }


def _decisions(workspace: Workspace) -> dict[str, list[Any]]:
    """Each column's role and type, guesses included."""
    try:
        return {c.name: [c.role, c.profile.order or c.type] for c in workspace.columns()}
    except KNNError:  # unfinished work is saved too
        return {}


def _as_decided(workspace: Workspace, saved: dict[str, list[Any]]) -> Settings:
    """Make a choice of any saved guess that this release would guess differently."""
    settings, today = workspace.settings, _decisions(workspace)
    for name, (role, kind) in saved.items():
        if name in today and role != today[name][0]:
            settings = settings.with_role(name, role)
        if name in today and kind != today[name][1] and kind not in ("text", "date"):
            settings = replace(settings, types={**settings.types, name: kind})
    settings.check()
    return settings


def _as_json(document: Any) -> bytes:
    """NaN and infinity become null."""
    return orjson.dumps(document, option=orjson.OPT_SERIALIZE_NUMPY)


def _columns_of(frame: pd.DataFrame) -> list[dict[str, Any]]:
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


def _frame_of(columns: list[dict[str, Any]]) -> pd.DataFrame:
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
