"""Fit plus predict, beside the fastest exact peer for each shape. Arguments filter by name."""

import contextlib
import sys
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from benchmarks import inputs
from benchmarks.measuring import (
    MB,
    best_of,
    geometric_mean,
    heading,
    in_new_process,
    ms,
    row,
    seconds,
    watching_memory,
)
from knn_core import KNNClassifier, TableModel

TOO_QUICK_TO_MATTER = 0.005


@dataclass(frozen=True)
class Shape:
    rows: int
    queries: int
    columns: int
    kind: str | int = "normal"  # as in `inputs.points`, or a public table's file name
    k: int = 10
    p: float = 2
    weights: str = "uniform"

    def __str__(self):
        usual = vars(Shape(self.rows, self.queries, self.columns))
        kind = f"{self.kind} latent" if isinstance(self.kind, int) else self.kind
        extras = [
            kind if name == "kind" else f"{name}={value}"
            for name, value in vars(self).items()
            if value != usual[name]
        ]
        return ", ".join([f"{self.rows:,} × {self.queries:,} × {self.columns}", *extras])

    @property
    def is_public(self):
        return "." in str(self.kind)

    def data(self):
        """Training rows, labels and queries; a public table is standardised and one-hot."""
        if not self.is_public:
            values = inputs.points(self.rows + self.queries, self.columns, self.kind)
            return values[: self.rows], np.arange(self.rows) % 3, values[self.rows :]
        model = TableModel().fit(public_tables()[self.kind])
        rows, numbers = model.fitted.voters.index.rows, len(model.fitted.space.scaling.medians)
        one_hot = [pd.get_dummies(codes).to_numpy() * 0.5**0.5 for codes in rows[:, numbers:].T]
        values = np.ascontiguousarray(np.hstack([rows[:, :numbers], *one_hot]))
        return values[: self.rows], model.dataset.labels[: self.rows], values[self.rows :]

    def ours(self, X, y, Q):
        if self.is_public and X.shape[1] != self.columns:  # text columns go in as text
            frame = public_tables()[self.kind]
            model = TableModel(k=self.k).fit(frame[: self.rows])
            return model.predict(frame[self.rows :], verdicts=False)
        return (
            KNNClassifier(self.k, metric="minkowski", p=self.p, weights=self.weights)
            .fit(X, y)
            .predict(Q)
        )


TUNED_ON = [
    Shape(200_000, 50_000, 2),
    Shape(200_000, 20_000, 8),
    Shape(20_000, 5_000, 16),
    Shape(50_000, 5_000, 50),
    Shape(100_000, 5_000, 50, 10),
    Shape(20_000, 2_000, 784, 20),
    Shape(20_000, 1_000, 300),
    Shape(1_000_000, 100_000, 3),
    Shape(50_000, 5_000, 12, k=1),
    Shape(50_000, 5_000, 12, k=200),
    Shape(100_000, 10_000, 3, k=200),
    Shape(50_000, 5_000, 12, weights="distance"),
    Shape(20_000, 2_000, 20, p=1),
    Shape(20_000, 2_000, 20, p=np.inf),
    Shape(20_000, 1_000, 8, p=3),
    Shape(1_000_000, 200, 4, "identical"),
    Shape(400_000, 100, 24),
    Shape(5_000, 500, 2_000, 12, k=25),
    Shape(150, 150, 4),
    Shape(16_000, 4_000, 16, "letter-recognition.data"),
    Shape(6_000, 2_124, 21, "mushrooms.csv"),
    Shape(12_000, 4_281, 14, "adult-test.csv"),
]
NOT_TUNED_ON = [
    Shape(70_000, 30_000, 1, "uniform", k=5),
    Shape(300_000, 9_000, 5, "uniform", k=3),
    Shape(4_000, 60_000, 6, k=7),
    Shape(80_000, 3_000, 32, "clustered", k=15),
    Shape(9_000, 9_000, 128, "uniform", k=5),
    Shape(30_000, 1_500, 200, 60),
    Shape(150_000, 160, 64, k=5),
    Shape(12_000, 1_200, 1_024, 30, k=8),
]

public_tables = cache(inputs.public_tables)


def peers(shape, X, y, Q):
    """Those that only search are not charged for a vote."""
    import faiss
    from pykdtree.kdtree import KDTree
    from scipy.spatial import cKDTree
    from sklearn.neighbors import KNeighborsClassifier

    def flat_index():
        index = faiss.IndexFlatL2(X.shape[1])
        index.add(X.astype(np.float32))
        index.search(Q.astype(np.float32), shape.k)

    options = {"weights": shape.weights, "n_jobs": -1}
    options |= {"metric": "chebyshev"} if shape.p == np.inf else {"p": shape.p}
    found = {"scikit-learn": lambda: KNeighborsClassifier(shape.k, **options).fit(X, y).predict(Q)}
    with contextlib.suppress(ImportError):
        from sklearnex.neighbors import KNeighborsClassifier as Intelex

        found["intelex"] = lambda: Intelex(shape.k, **options).fit(X, y).predict(Q)
    # Trees on many columns and brute force on few take minutes, and never win.
    if shape.p == 2 and (X.shape[1] > 4 or len(X) * len(Q) < 1e9):
        found["faiss"] = flat_index
    if X.shape[1] <= 20 or shape.kind == "clustered":
        found["cKDTree"] = lambda: cKDTree(X, balanced_tree=False).query(
            Q, shape.k, p=shape.p, workers=-1
        )
        if shape.p == 2 and shape.kind != "identical":  # there its recursion overflows the stack
            found["pykdtree"] = lambda: KDTree(X).query(Q, shape.k)
    return found


def first_call(shape):
    """Seconds, and MB beyond the data, in a new process whose kernels are cached on disk."""
    X, y, Q = shape.data()
    with watching_memory() as memory:
        duration = seconds(lambda: shape.ours(X, y, Q))
    return duration, max(memory.peak - memory.before, 0), (X.nbytes + Q.nbytes) / MB


def compare(title, shapes):
    heading(
        title,
        "Ours, ms",
        "Fastest peer, ms",
        "× peer",
        "× scikit-learn",
        "First call, ms",
        "Peak MB (data)",
    )
    ratios = []
    for shape in shapes:
        if shape.is_public and not public_tables():
            continue
        X, y, Q = shape.data()
        shape.ours(X, y, Q)
        ours = best_of(lambda: shape.ours(X, y, Q))  # noqa: B023
        theirs = {name: best_of(run, 3) for name, run in peers(shape, X, y, Q).items()}
        name = min(theirs, key=theirs.get)
        first, peak, size = in_new_process(first_call, shape)
        pair = theirs[name] / ours, theirs["scikit-learn"] / ours
        ratios += [pair] * (max(ours, theirs[name]) > TOO_QUICK_TO_MATTER)
        row(
            shape,
            ms(ours),
            f"{ms(theirs[name])} {name}",
            *(f"{r:.1f}" for r in pair),
            ms(first),
            f"{peak:.0f} ({size:.0f})",
        )
    if ratios:
        row(
            "**Geometric mean**",
            "",
            "",
            *(f"**{geometric_mean(r):.1f}**" for r in zip(*ratios, strict=True)),
            "",
            "",
        )


def extremes():
    X, y, Q = Shape(1_000_000, 1_000_000, 8).data()
    model = KNNClassifier(10)
    with watching_memory() as memory:
        duration = seconds(lambda: model.fit(X, y).predict(Q))
    peak = memory.peak - memory.before
    print(f"\nA million by a million by 8: {duration:.1f} s, peak {peak:.0f} MB.")
    print(f"One query against that fitted million: {ms(best_of(lambda: model.predict(Q[:1])))} ms.")


if __name__ == "__main__":
    wanted = sys.argv[1:]
    for title, shapes in (("Rows × queries × columns", TUNED_ON), ("Not tuned on", NOT_TUNED_ON)):
        compare(title, [s for s in shapes if not wanted or any(w in str(s) for w in wanted)])
    if not wanted:
        in_new_process(extremes)
