"""Takes a table out of a .gz file, or out of a .zip that holds one."""

import gzip
import io
import re
import zipfile
import zlib

from knn_core.errors import KNNError
from knn_core.limits import MB, limits
from knn_core.messages import listed, quoted

GZIP, ZIP = b"\x1f\x8b", b"PK\x03\x04"
_WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}
# Folders, what macOS adds, and the documents that come with a published table.
_NOT_A_TABLE = re.compile(
    r"/$|(^|/)(__MACOSX/|\.[^/]+$|(readme|licen[cs]e)[^/]*$|index$)|\.(md|pdf|names|docx?)$", re.I
)


def unpacked(data: bytes) -> bytes:
    """The table inside an archive. Any other file comes back as it is."""
    try:
        if data.startswith(GZIP):
            return _read_within_limit(gzip.GzipFile(fileobj=io.BytesIO(data)))
        if data.startswith(ZIP) and zipfile.is_zipfile(io.BytesIO(data)):
            archive = zipfile.ZipFile(io.BytesIO(data))
            if not _WORKBOOK_PARTS.intersection(archive.namelist()):
                limits().check_unpacked(sum(entry.file_size for entry in archive.infolist()))
                return archive.read(_only_table(archive.namelist()))
    except (OSError, EOFError, RuntimeError, zlib.error, zipfile.BadZipFile) as error:
        raise KNNError(
            "This archive cannot be unpacked ({reason}). Unpack it yourself, and use the table.",
            reason=quoted(error, 80),
        ) from error
    return data


def _only_table(names: list[str]) -> str:
    tables = [name for name in names if not _NOT_A_TABLE.search(name)]
    if not tables:
        raise KNNError("This .zip holds no table.")
    if len(tables) > 1:
        raise KNNError(
            "This .zip holds several files: {names}. Unpack it, and use one of them.",
            names=listed(tables),
        )
    return tables[0]


def _read_within_limit(file: gzip.GzipFile) -> bytes:
    """A .gz file does not reliably state its size, so it is measured while it unpacks."""
    content = io.BytesIO()
    while piece := file.read(MB):
        content.write(piece)
        limits().check_unpacked(content.tell())
    return content.getvalue()
