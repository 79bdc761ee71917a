"""Records as sealed parts, which a browser can keep but nobody can read without the key.

The first part is JSON that describes the records. Tables and files fill the others. A part is named
after its content, so an edit makes only a few new ones.
"""

import hmac
import io
import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, fields, is_dataclass
from enum import Enum
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from Crypto.Cipher import AES

from knn_core.limits import MB, limits
from knn_core.messages import Message, Quoted

PART_BYTES = MB  # before compression; a cell edit sends about this much to the browser
# A 20 MB file of single digits is 80 MB as a table, and is held both as read and as edited.
MOST_PLAIN_BYTES, MOST_SEALED_BYTES = 400 * MB, 80 * MB
LONGEST_DESCRIPTION = 24 * MB  # it is never cut, and has a few hundred bytes for each column
NONCE_BYTES = TAG_BYTES = 16
COLLECTIONS = {kind.__name__: kind for kind in (list, tuple, set, frozenset)}

Content = pd.DataFrame | bytes


class TooLargeError(Exception):
    """The records are more than a browser is asked to keep."""


@dataclass(frozen=True)
class Parcel:
    names: list[str]  # of all its parts, the description first
    new_parts: dict[str, bytes]  # those that the parcel before it lacked


@dataclass(frozen=True)
class PartSize:
    plain: int
    sealed: int


class Packer:
    """Packs one visitor's records again and again. Tables are known by identity, as in `Memo`."""

    def __init__(self, key: bytes) -> None:
        self.key = key
        self._sizes: dict[str, PartSize] = {}
        self._known: list[tuple[Content, list[str]]] = []

    def pack(self, records: Any) -> Parcel:
        contents: list[Content] = []
        description = _described(records, contents)
        sizes: dict[str, PartSize] = {}
        new_parts: dict[str, bytes] = {}

        def add(plain: bytes) -> str:
            name = _name(self.key, plain)
            if name in self._sizes:
                sizes[name] = self._sizes[name]
            elif name not in sizes:
                new_parts[name] = _sealed(self.key, plain)
                sizes[name] = PartSize(len(plain), len(new_parts[name]))
            _check_total(sizes.values())
            return name

        known = []
        for content in contents:
            names = next((names for old, names in self._known if old is content), None)
            if names is None:
                names = [add(plain) for plain in _slices(content)]
            else:
                sizes |= {name: self._sizes[name] for name in names}
            known.append((content, names))
        _check_total([sizes[name] for _, names in known for name in names])
        index = [{"is_table": type(item) is not bytes, "parts": names} for item, names in known]
        document = json.dumps({"records": description, "contents": index}).encode()
        if len(document) > LONGEST_DESCRIPTION:
            raise TooLargeError
        first = add(document)
        self._sizes, self._known = sizes, known
        return Parcel([first, *(name for name in sizes if name != first)], new_parts)

    def unpack(self, parts: Sequence[bytes]) -> Any:
        """The records in a parcel's parts, which come from a browser and so are not trusted."""
        by_name = {}
        for part in parts:
            plain = _opened(self.key, part)
            name = _name(self.key, plain)
            by_name[name], self._sizes[name] = part, PartSize(len(plain), len(part))
            _check_total(self._sizes.values())
        document = json.loads(_opened(self.key, parts[0]))
        _check_total([self._sizes[name] for item in document["contents"] for name in item["parts"]])
        for item in document["contents"]:
            data = b"".join(_opened(self.key, by_name[name]) for name in item["parts"])
            self._known.append((_frame(data) if item["is_table"] else data, item["parts"]))
        return _built(document["records"], [content for content, _ in self._known])


def _built(item: Any, contents: list[Content]) -> Any:
    """The reverse of `_described`."""

    def built(inner: Any) -> Any:
        return _built(inner, contents)

    if not isinstance(item, dict):
        return item
    [(kind, value)] = item.items()
    if kind == "content":
        return contents[value]
    if kind in COLLECTIONS:
        return COLLECTIONS[kind](map(built, value))
    if kind == "dict":
        return {built(name): built(entry) for name, entry in value}
    if kind == "message":
        return Message(value["template"], **built(value["values"]))
    if kind == "quoted":
        return Quoted(value)
    own = _own_class(kind)
    return own[value] if issubclass(own, Enum) else own(**built(value))


def _described(item: Any, contents: list[Content]) -> Any:
    """An item as JSON. Tables and files are added to `contents`, and described by their place."""

    def described(inner: Any) -> Any:
        return _described(inner, contents)

    kind = type(item)
    if isinstance(item, Content):
        if not any(item is content for content in contents):
            contents.append(item)
        place = next(place for place, content in enumerate(contents) if content is item)
        return {"content": place}
    if isinstance(item, Enum):
        return {f"{kind.__module__}.{kind.__name__}": item.name}
    if is_dataclass(item):
        values = {field.name: getattr(item, field.name) for field in fields(item) if field.init}
        return {f"{kind.__module__}.{kind.__name__}": described(values)}
    if isinstance(item, Message):
        return {"message": {"template": item.template, "values": described(item.values)}}
    if isinstance(item, Quoted):
        return {"quoted": item}
    if isinstance(item, dict):
        return {"dict": [[described(name), described(entry)] for name, entry in item.items()]}
    if kind.__name__ in COLLECTIONS:
        return {kind.__name__: list(map(described, item))}
    return item.item() if isinstance(item, np.generic) else item


def _own_class(path: str) -> type[Any]:
    """Only this project's own records and enums may be built from a description."""
    module, _, name = path.rpartition(".")
    if module.startswith(("knn_core.", "knn_dashboard.state.")):
        found: type[Any] = getattr(import_module(module), name)
        if found.__module__ == module and (is_dataclass(found) or issubclass(found, Enum)):
            return found
    raise ValueError(f"{path} is not a record")


def _slices(content: Content) -> Iterator[bytes]:
    for block in [content] if isinstance(content, bytes) else _blocks(content):
        for start in range(0, len(block), PART_BYTES):
            yield block[start : start + PART_BYTES]


def _blocks(frame: pd.DataFrame) -> Iterator[bytes]:
    """An Arrow stream, cut between rows so that a longer cell does not shift every later part."""
    table, sink = pa.Table.from_pandas(frame, nthreads=1), io.BytesIO()
    if table.nbytes > MOST_PLAIN_BYTES:
        raise TooLargeError
    # A power of two, so that the cuts stay put while the table's size changes a little.
    rows = 2 ** (PART_BYTES * len(table) // max(table.nbytes, 1)).bit_length()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        for batch in table.to_batches(rows):
            writer.write_batch(batch)
            yield sink.getvalue()
            sink.seek(0)
            sink.truncate()
    yield sink.getvalue()


def _frame(stream: bytes) -> pd.DataFrame:
    table = pa.ipc.open_stream(stream).read_all()
    limits().check_shape(*table.shape)
    table.validate(full=True)
    frame: pd.DataFrame = table.to_pandas()
    return frame


def _check_total(sizes: Collection[PartSize]) -> None:
    if (
        sum(size.plain for size in sizes) > MOST_PLAIN_BYTES
        or sum(size.sealed for size in sizes) > MOST_SEALED_BYTES
    ):
        raise TooLargeError


def _name(key: bytes, plain: bytes) -> str:
    return hmac.digest(key, plain, "sha256")[:12].hex()


def _sealed(key: bytes, plain: bytes) -> bytes:
    cipher = AES.new(key, AES.MODE_GCM)
    secret, tag = cipher.encrypt_and_digest(pa.compress(plain, "zstd", asbytes=True))
    return bytes(cipher.nonce) + tag + secret


def _opened(key: bytes, part: bytes) -> bytes:
    source = io.BytesIO(part)
    nonce, tag, secret = source.read(NONCE_BYTES), source.read(TAG_BYTES), source.read()
    packed = AES.new(key, AES.MODE_GCM, nonce=nonce).decrypt_and_verify(secret, tag)
    stream = pa.CompressedInputStream(pa.BufferReader(packed), "zstd")
    plain: bytes = stream.read(LONGEST_DESCRIPTION)  # no part is longer
    return plain
