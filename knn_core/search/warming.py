"""Gets the compiled screen ready before anyone has to wait for it."""

import subprocess
import sys
from pathlib import Path

import numpy as np

from knn_core.search.distance import Metric
from knn_core.search.index import Index


def warm_up() -> None:
    """Compile in a child process, which holds no lock of this one's; then load from its cache."""
    code = f"from {__name__} import exercise; exercise()"
    subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parents[2], capture_output=True)
    exercise()


def exercise() -> None:
    """Run searches that need every kernel between them: a narrow one and a wide one."""
    for columns in (2, 64):
        rows = np.random.default_rng(0).normal(size=(3000, columns))
        Index(rows, Metric()).search(rows[:1000], 1, lambda block: (block.queries,))
