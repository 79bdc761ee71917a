"""How often the 90% range holds, on real tables and rows that the model never saw."""

import numpy as np
import pandas as pd

from benchmarks import inputs
from benchmarks.measuring import heading, row
from knn_core import TableModel, Workspace, read_table

LABELS = {
    "more/kc_house_data.csv": "price",
    "more/insurance.csv": "charges",
    "more/abalone.arff": "Class_Rings",
    "more/cpu.small.arff": "usr",
    "more/stock.arff": "company10",
    "more/strike.arff": "volume",
    "more/bodyfat.arff": "class",
    "more/autoprice.arff": "class",
    "more/triazines.arff": "activity",
    "Auto.csv": "mpg",
}
FOLDS = 5


def coverage(frame, label, **settings):
    """In all, and in the worst quarter of the predicted values."""
    folds = np.random.default_rng(0).integers(FOLDS, size=len(frame))
    model = TableModel(label, types={label: "number"}, **settings)
    parts = (model.fit(frame[folds != n]).predict(frame[folds == n]) for n in range(FOLDS))
    found = pd.concat(parts).sort_index()
    held = frame[label].between(found["low"], found["high"])
    quarters = pd.qcut(found["prediction"].rank(method="first"), 4)
    return f"{held.mean():.1%}", f"{held.groupby(quarters).mean().min():.1%}"


if __name__ == "__main__":
    tables = {"diabetes": (Workspace.of_sample("diabetes").training, "progression")}
    for file, label in LABELS.items():
        if (path := inputs.PUBLIC_DATA / file).exists():
            tables[path.stem] = read_table(path).frame, label
    heading("Table", "Rows", "Held, k = 5", "Worst quarter", "Held, k = 1", "Worst quarter")
    for name, (frame, label) in tables.items():
        row(name, f"{len(frame):,}", *coverage(frame, label), *coverage(frame, label, k=1))
