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
CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


@dataclass(frozen=True)
class Limits:
    file_mb: int = 200
    unpacked_mb: int = 1000
    cells: int = 60_000_000
    columns: int = 5000
    classes: int = 1000

    def check_file(self, size: int) -> None:
        _check("The file has", size / MB, self.file_mb, "MB", "Use fewer rows or columns.")

    def check_unpacked(self, size: int) -> None:
        _check("The file unpacks to", size / MB, self.unpacked_mb, "MB", "Use fewer rows.")

    def check_shape(self, rows: int, columns: int) -> None:
        _check("The table has", columns, self.columns, "columns", "Remove those you do not need.")
        _check("The table has", rows * columns, self.cells, "cells", "Use fewer rows or columns.")

    def check_classes(self, column: str, count: int) -> None:
        advice = "Choose another label column."
        _check(f"The label column {quoted(column)} has", count, self.classes, "classes", advice)


def limits() -> Limits:
    """The limits in force, in proportion to KNN_MEMORY_MB or else to the memory there is."""
    setting = os.environ.get(MEMORY_SETTING, "")
    if setting and not setting.isdecimal():
        raise KNNError(f"{MEMORY_SETTING} must be a whole number, not {quoted(setting)}.")
    memory_mb = int(setting) if setting else _memory_mb()
    share = min(max((memory_mb - IDLE_MB) / (AMPLE_MB - IDLE_MB), 0.02), 1)
    return Limits(**{name: int(full * share) for name, full in vars(Limits()).items()})


@cache
def _memory_mb() -> int:
    texts = (path.read_text().strip() for path in map(Path, CONTAINER_LIMITS) if path.exists())
    sizes = [int(psutil.virtual_memory().total), *(int(text) for text in texts if text.isdecimal())]
    return min(sizes) // MB


def _check(subject: str, amount: float, limit: int, unit: str, advice: str) -> None:
    if amount > limit:
        raise KNNError(f"{subject} {amount:,.0f} {unit}; the limit is {limit:,} {unit}. {advice}")
