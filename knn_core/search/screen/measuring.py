"""Measures candidates' Euclidean distances in float64, to the last bit as `Metric` does.

NumPy passes over the gaps four times, which on a wide table takes longer than the screen itself.
"""

import numpy as np

from knn_core.arrays import Floats, Integers
from knn_core.search.distance import RUNNING_TOTALS, SMALLEST_SAFE
from knn_core.search.screen import simd
from knn_core.search.screen.compiling import inlined, kernel

FETCHED_AHEAD = 4  # candidates; enough to hide the wait for memory


def euclidean(queries: Floats, points: Floats, which: Integers) -> Floats | None:
    """From each query to its row of `points[which]`. None if some gaps are too small to square."""
    distances = np.empty(which.shape)
    return distances if _measure(queries, points, np.ascontiguousarray(which), distances) else None


@kernel
def _measure(queries: Floats, points: Floats, which: Integers, distances: Floats) -> bool:
    width, last = points.shape[1], which.shape[1] - 1
    for row in range(len(which)):
        query = queries[row]
        for place in range(which.shape[1]):
            upcoming = points[which[row, min(place + FETCHED_AHEAD, last)]]
            point = points[which[row, place]]
            distances[row, place] = distance = np.sqrt(_sum_of_squares(query, point, upcoming))
            if distance < SMALLEST_SAFE:
                for column in range(width):
                    if query[column] != point[column]:
                        return False
    return True


@inlined
def _sum_of_squares(query: Floats, point: Floats, upcoming: Floats) -> float:
    in_rounds, total = len(query) // RUNNING_TOTALS * RUNNING_TOTALS, 0.0
    if in_rounds:
        simd.prefetch(upcoming, 0)
        gaps = simd.subtract(simd.load_round(query, 0), simd.load_round(point, 0))
        totals = simd.multiply(gaps, gaps)
        for start in range(RUNNING_TOTALS, in_rounds, RUNNING_TOTALS):
            simd.prefetch(upcoming, start)
            gaps = simd.subtract(simd.load_round(query, start), simd.load_round(point, start))
            totals = simd.add(totals, simd.multiply(gaps, gaps))
        total = simd.total(totals)
    for column in range(in_rounds, len(query)):
        gap = query[column] - point[column]
        total += gap * gap
    return total
