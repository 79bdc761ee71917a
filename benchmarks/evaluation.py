"""Every k at once, beside one search by scikit-learn."""

import numpy as np
from sklearn.neighbors import KNeighborsClassifier

from benchmarks import inputs
from benchmarks.measuring import best_of, ms
from knn_core import leave_one_out


def every_k():
    X, y = inputs.points(20_000, 16), np.arange(20_000) % 3
    leave_one_out(X, y, 1)
    ours = best_of(lambda: leave_one_out(X, y, 50))
    theirs = best_of(lambda: KNeighborsClassifier(50, n_jobs=-1).fit(X, y).kneighbors())
    print(
        f"\nEvery k to 50 on 20,000 × 16: {ms(ours)} ms; one scikit-learn search: {ms(theirs)} ms",
        end="",
    )
    print(f" ({ours / theirs:.2f} of its time).")


if __name__ == "__main__":
    every_k()
