"""The rules of a prediction, one query and one row at a time. It shares no code with knn_core."""

from collections import Counter, defaultdict

import numpy as np

POWERS = {"euclidean": 2, "manhattan": 1, "chebyshev": np.inf}


def distances(X, query, metric="euclidean", p=2):
    return np.linalg.norm(np.asarray(X, float) - query, POWERS.get(metric, p), axis=1)


def seats(lengths, k):
    radius = np.sort(lengths)[k - 1]
    edge = np.abs(lengths - radius) <= 1e-9 * radius
    inside = (lengths < radius) & ~edge
    return inside + edge * (k - inside.sum()) / edge.sum()


def votes(lengths, k, weights="uniform"):
    taken = seats(lengths, k)
    if weights == "uniform":
        return taken
    return taken * (lengths == 0) if (lengths == 0).any() else taken / lengths


def classify(lengths, y, k, weights="uniform", class_weight=None):
    """The winner, every class's share, and whether the vote was level."""
    sizes, totals, nearest = Counter(y), defaultdict(float), defaultdict(lambda: np.inf)
    cast = votes(lengths, k, weights)
    for row in np.flatnonzero(cast):
        totals[y[row]] += cast[row] / (sizes[y[row]] if class_weight else 1)
        nearest[y[row]] = min(nearest[y[row]], lengths[row])
    level = [c for c in totals if totals[c] >= max(totals.values()) * (1 - 1e-9)]
    closest = [c for c in level if nearest[c] <= min(nearest[c] for c in level) * (1 + 1e-9)]
    winner = min(closest, key=lambda c: (-sizes[c], c))
    return winner, [totals[c] / sum(totals.values()) for c in sorted(sizes)], len(level) > 1
