"""Reading a clean CSV, beside `pandas.read_csv`, at two sizes."""

import os
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks import inputs
from benchmarks.measuring import MB, best_of, heading, in_new_process, ms, row, watching_memory
from knn_core import read_table
from knn_core.writing import to_csv

KINDS = {
    "12 numbers": lambda share: inputs.table(int(1_100_000 * share), 12),
    "6 numbers, 4 texts, blanks": lambda share: inputs.table(int(1_250_000 * share), 6, 4),
    "784 small integers": lambda share: inputs.table(int(45_000 * share), 784).pipe(_as_pixels),
}


def _as_pixels(frame):
    return (frame.drop(columns="kind").abs() * 12).astype(int).assign(kind=frame["kind"])


def peak_mb(path):
    with watching_memory() as memory:
        read_table(path)
    return memory.peak - memory.before


def measure(name, path):
    ours, theirs = (
        best_of(lambda: read_table(path), budget=4),
        best_of(lambda: pd.read_csv(path), budget=4),
    )
    size, peak = path.stat().st_size / MB, in_new_process(peak_mb, path)
    row(name, f"{size:.0f}", ms(ours), ms(theirs), f"{ours / theirs:.2f}", f"{peak:.0f}")


if __name__ == "__main__":
    heading("Columns", "MB", "read_table, ms", "pandas, ms", "Ours ÷ pandas", "Our peak MB")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "table.csv")
        for kind, make in KINDS.items():
            for fraction in (0.1, 1):
                file.write_bytes(to_csv(make(fraction), for_spreadsheets=False))
                os.sync()  # or writing it out would compete with whoever reads first
                measure(kind, file)
