"""A screen in NumPy alone, for a wide Euclidean job that is over before numba would have loaded.

An estimate is |x|² + |q|² - 2 x·q of centred float32 rows, from one matrix product. With `e` for
(columns + 8) * eps, it is within e (|x| + |q|)² of the squared distance D², in whatever order the
product adds up. As |x| <= |q| + D, that is at most 2e D² + 8e |q|². The limit allows for it twice:
the k-th estimate may be too small, and a true neighbour's may be too large.
"""

import math
from collections.abc import Iterator

import numpy as np

from knn_core.arrays import Array, Floats, Integers
from knn_core.search.candidates import Candidates, Frame, in_blocks, with_padding_infinite
from knn_core.search.distance import Metric
from knn_core.search.seats import TOLERANCE
from knn_core.threads import chunks, in_threads, one_blas_thread, thread_count

WIDTHS = range(24, 100_000)  # with fewer columns a tree is far quicker; with more, `e` is too large
ESTIMATED_PAIRS = 1 << 22  # at a time: 16 MB
LONGEST_SQUARE = 1e30  # a longer row could overflow, so it is always a candidate
BUNCH = 32  # points, of which only the nearest competes to set the limit


def seconds(points: int, columns: int, queries: int, k: int) -> float:
    """About how long a search takes on two cores."""
    pairs = points * queries
    multiplying, picking = pairs * columns / 80, pairs / 2
    reading = points * columns * (1 + pairs / ESTIMATED_PAIRS / 8)
    return 1e-9 * (multiplying + picking + reading + queries * k * columns)


class ProductScreen:
    def __init__(self, points: Floats, metric: Metric) -> None:
        self._points, self._metric, self._frame = points, metric, Frame.of(points)
        self._rows = np.empty((len(points), points.shape[1] + 1), np.float32)

        def place(chunk: slice) -> None:
            self._rows[chunk] = self._placed(points[chunk])

        list(in_threads(place, chunks(len(points), 200_000 // points.shape[1])))
        self._too_long = np.flatnonzero(np.isinf(self._rows[:, -1]))
        self._rows[self._too_long, -1] = 0

    def plan(
        self, queries: Floats, chosen: Integers, k: int, largest_job: int
    ) -> tuple[Integers, int]:
        """The chosen queries, and how many of them make one job."""
        share = math.ceil(len(chosen) / thread_count())
        return chosen, min(largest_job, share, ESTIMATED_PAIRS // len(self._points))

    def measured(self, queries: Floats, k: int) -> Iterator[tuple[Candidates, Floats]]:
        """Yield blocks of candidates with their true distances, which are infinite for padding."""
        placed = self._placed(queries)
        squares = placed[:, -1].astype(np.float64)
        placed *= -2
        placed[:, -1] = 1
        with one_blas_thread():
            estimates = placed @ self._rows.T  # less |q|², which is the same along a row
        estimates[:, self._too_long] = np.inf
        limits = self._limits(_kth_or_more(estimates, k), squares)
        estimates[:, self._too_long] = -np.inf
        rows, found = np.divmod(np.flatnonzero(estimates <= limits[:, None]), len(self._points))
        counts = np.bincount(rows, minlength=len(queries))
        for block in in_blocks(np.pad(found, (0, counts.max())), counts):
            distances = self._metric.measure(queries[block.queries], self._points, block.points)
            yield block, with_padding_infinite(distances, block.counts)

    def _placed(self, rows: Floats) -> Array:
        """Each row in the frame, and then its squared length. One too long is zeros and inf."""
        placed = np.empty((len(rows), rows.shape[1] + 1), np.float32)
        cells = placed[:, :-1]
        with np.errstate(over="ignore"):
            cells[:] = (rows - self._frame.centre) * self._frame.unit
            placed[:, -1] = np.einsum("ij,ij->i", cells, cells)
        is_too_long = placed[:, -1] > LONGEST_SQUARE
        cells[is_too_long], placed[is_too_long, -1] = 0, np.inf
        return placed

    def _limits(self, kth: Array, squares: Floats) -> Array:
        precision, terms = np.finfo(np.float32), self._points.shape[1] + 8
        error = terms * float(precision.eps)
        is_far = np.isinf(squares)
        squares = np.where(is_far, 0, squares)
        blurs = 8 * error * squares + 4 * terms * float(precision.tiny)
        radii = np.sqrt(np.maximum(kth + squares + blurs, 0) / (1 - 2 * error))
        edges = radii * (1 + 2 * TOLERANCE) + self._metric.resolution * self._frame.unit
        limits = np.where(is_far, np.inf, edges**2 * (1 + 2 * error) + blurs - squares)
        with np.errstate(over="ignore"):
            return limits.astype(np.float32)


def _kth_or_more(estimates: Array, k: int) -> Array:
    """At least each row's k-th smallest, and seldom more: the k-th among the least of bunches."""
    size = min(BUNCH, max(estimates.shape[1] // (8 * k), 1))
    bunches = estimates.shape[1] // size
    least = estimates[:, : size * bunches].reshape(-1, size, bunches).min(axis=1)
    return np.partition(least, k - 1, axis=1)[:, k - 1]
