"""The jobs that the search benchmark times: drawn from a seed, or chosen by hand."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from benchmarks import inputs
from knn_core import KNNClassifier, TableModel

KINDS = ("normal", "clustered", "low-rank", "heavy-tailed", "small-integer")
FEWEST_QUERIES, MOST_QUERIES = 500, 20_000
MOST_GAPS = 4e10  # rows x queries x columns: about a second for a peer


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
            return model.predict(frame[self.rows :][: len(Q)], verdicts=False)
        return (
            KNNClassifier(self.k, metric="minkowski", p=self.p, weights=self.weights)
            .fit(X, y)
            .predict(Q)
        )


# Chosen by hand, for what the draw leaves out: other metrics, real tables and extremes.
CHOSEN = [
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


def drawn(seed, count):
    """Sizes are log-uniform, k is uniform, and the kinds take turns.

    A large table draws from fewer queries, so that a run takes minutes and not hours.
    """
    random = np.random.default_rng(seed)

    def size(least, most):
        return round(np.exp(random.uniform(np.log(least), np.log(most))))

    shapes = []
    for number in range(count):
        rows, columns, kind = size(5_000, 500_000), size(2, 800), KINDS[number % len(KINDS)]
        most_queries = np.clip(MOST_GAPS / (rows * columns), FEWEST_QUERIES, MOST_QUERIES)
        if kind == "low-rank":
            kind = size(1, columns / 2)
        queries, k = size(FEWEST_QUERIES, most_queries), int(random.integers(1, 61))
        shapes.append(Shape(rows, queries, columns, kind, k))
    return shapes
