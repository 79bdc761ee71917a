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
    """Run a search that needs every kernel: wide, and with few directions that matter."""
    random = np.random.default_rng(0)
    rows = np.repeat(random.normal(size=(4000, 2)), 32, axis=1)
    Index(rows, Metric()).search(rows[:300], 1, lambda block: (block.queries,))
