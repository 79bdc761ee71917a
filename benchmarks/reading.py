"""Reading a clean CSV, beside `pandas.read_csv`, at two sizes."""

import io
import os
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks import inputs
from benchmarks.measuring import MB, heading, in_new_process, in_turns, ms, row, watching_memory
from knn_core import read_table
from knn_core.writing import to_csv

KINDS = {
    "12 numbers": lambda share: inputs.table(int(1_100_000 * share), 12),
    "6 numbers, 4 texts, blanks": lambda share: inputs.table(int(1_250_000 * share), 6, 4),
    "784 small integers": lambda share: inputs.table(int(45_000 * share), 784).pipe(_as_pixels),
    "20 numbers of 17 digits": lambda share: _unrounded(inputs.table(int(265_000 * share), 20)),
    "an id, 8 integers, 2 texts": lambda share: _as_survey(
        inputs.table(int(2_200_000 * share), 8, 1)
    ),
}


def _as_pixels(frame):
    return (frame.drop(columns="kind").abs() * 12).astype(int).assign(kind=frame["kind"])


def _unrounded(frame):
    return (frame.drop(columns="kind") / 7).assign(kind=frame["kind"])


def _as_survey(frame):
    answers = (frame.select_dtypes("number").fillna(0).abs() * 100).astype(int)
    return frame.assign(**answers).rename_axis("id").reset_index()


def peak_mb(path):
    with watching_memory() as memory:
        read_table(path)
    return memory.peak - memory.before


def measure(name, path):
    ours, theirs = in_turns(lambda: read_table(path), lambda: pd.read_csv(path))
    data = path.read_bytes()
    upload = in_turns(lambda: read_table(data), lambda: pd.read_csv(io.BytesIO(data)), rounds=3)
    size, peak = path.stat().st_size / MB, in_new_process(peak_mb, path)
    ratios = f"{ours / theirs:.2f}", f"{upload[0] / upload[1]:.2f}"
    row(name, f"{size:.0f}", ms(ours), ms(theirs), *ratios, f"{peak:.0f}")


if __name__ == "__main__":
    heading(
        "Columns",
        "MB",
        "read_table, ms",
        "pandas, ms",
        "Ours ÷ pandas",
        "From bytes",
        "Our peak MB",
    )
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "table.csv")
        for kind, make in KINDS.items():
            for fraction in (0.1, 1):
                file.write_bytes(to_csv(make(fraction), for_spreadsheets=False))
                os.sync()  # or writing it out would compete with whoever reads first
                measure(kind, file)
