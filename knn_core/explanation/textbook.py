"""kNN as a textbook gives it, for reading. With no ties it answers just as `KNNClassifier` does."""

from collections import Counter
from collections.abc import Sequence
from math import sqrt
from typing import Self

Row = Sequence[float]


def classify(k: int, rows: Sequence[Row], labels: Sequence[str], query: Row) -> str:
    distances = []
    for row in rows:
        gaps = [q - x for q, x in zip(query, row, strict=True)]  # subtract
        total = sum(gap**2 for gap in gaps)  # square and sum
        distances.append(sqrt(total))  # root
    order = sorted(range(len(rows)), key=lambda n: distances[n])  # sort
    nearest = order[:k]  # take k
    votes = Counter(labels[n] for n in nearest)  # vote
    return votes.most_common(1)[0][0]


class NearestNeighbors:
    def __init__(self, k: int) -> None:
        self.k = k

    def fit(self, rows: Sequence[Row], labels: Sequence[str]) -> Self:
        self.rows, self.labels = rows, labels  # nothing is learnt
        return self

    def predict(self, queries: Sequence[Row]) -> list[str]:
        return [classify(self.k, self.rows, self.labels, q) for q in queries]
