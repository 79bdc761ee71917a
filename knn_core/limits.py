"""How much input is accepted. One setting, KNN_MEMORY_MB, lowers every limit together."""

import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import psutil

from knn_core.errors import KNNError
from knn_core.messages import quoted

MB = 1024 * 1024
MEMORY_SETTING = "KNN_MEMORY_MB"
IDLE_MB, AMPLE_MB = 512, 4096  # what the server itself needs, and what the full limits need
AMPLE_FOR_COLUMNS_MB = 1792  # a column costs about 20 kB beyond its cells
CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


@dataclass(frozen=True)
class Limits:
    file_mb: int = 200
    unpacked_mb: int = 1000
    cells: int = 60_000_000
    columns: int = 25_000
    classes: int = 1000

    def check_file(self, size: int) -> None:
        if size > self.file_mb * MB:
            raise KNNError(
                "The file is too large; the limit is {limit:,} MB. Use fewer rows or columns.",
                limit=self.file_mb,
            )

    def check_unpacked(self, size: int) -> None:
        if size > self.unpacked_mb * MB:
            raise KNNError(
                "The file unpacks to {size:,} MB or more; the limit is {limit:,} MB. Use fewer "
                "rows.",
                size=max(round(size / MB), self.unpacked_mb + 0.1),  # never the limit itself
                limit=self.unpacked_mb,
            )

    def check_shape(self, rows: int, columns: int) -> None:
        if columns > self.columns:
            raise KNNError(
                "The table has {count:,} columns; the limit is {limit:,} columns. Remove those "
                "you do not need.",
                count=columns,
                limit=self.columns,
            )
        if rows * columns > self.cells:
            raise KNNError(
                "The table has {count:,} cells; the limit is {limit:,} cells. Use fewer rows or "
                "columns.",
                count=rows * columns,
                limit=self.cells,
            )

    def check_classes(self, column: str, count: int) -> None:
        if count > self.classes:
            raise KNNError(
                "The label column {name} has {count:,} classes; the limit is {limit:,} classes. "
                "Choose another label column.",
                name=quoted(column),
                count=count,
                limit=self.classes,
            )


def limits() -> Limits:
    """The limits in force, in proportion to the memory."""

    def share(ample_mb: int) -> float:
        return min(max((memory_mb() - IDLE_MB) / (ample_mb - IDLE_MB), 0.02), 1)

    scaled = {name: int(full * share(AMPLE_MB)) for name, full in vars(Limits()).items()}
    return Limits(**scaled | {"columns": int(Limits.columns * share(AMPLE_FOR_COLUMNS_MB))})


def memory_mb() -> int:
    """KNN_MEMORY_MB, or else the memory of the machine or its container."""
    setting = os.environ.get(MEMORY_SETTING, "")
    if setting and not setting.isdecimal():
        raise KNNError(
            "{name} must be a whole number, not {value}.",
            name=MEMORY_SETTING,
            value=quoted(setting),
        )
    return int(setting) if setting else _host_memory_mb()


@cache
def _host_memory_mb() -> int:
    texts = (path.read_text().strip() for path in map(Path, CONTAINER_LIMITS) if path.exists())
    sizes = [int(psutil.virtual_memory().total), *(int(text) for text in texts if text.isdecimal())]
    return min(sizes) // MB
