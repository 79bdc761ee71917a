"""Chooses how to search. Every way gives the same neighbours, so only time is at stake.

The compiled screen is the quickest, but loading numba takes about 0.4 s and 120 MB. A process that
is not likely to earn that back does without.
"""

import weakref
from enum import Enum, auto

from knn_core.arrays import Floats
from knn_core.search import products
from knn_core.search.distance import Metric

LOADING_SECONDS = 0.4
SMALL_TABLE = 1000  # points; a class's exercise never waits for numba


class Way(Enum):
    PLAIN = auto()
    PRODUCTS = auto()
    COMPILED = auto()


class _Chooser:
    def __init__(self) -> None:
        self.has_loaded = False
        self.expects_one_job = False
        self._first_table: weakref.ref[Floats] | None = None
        self._seconds_by_products = 0.0

    def way(self, points: Floats, metric: Metric, queries: int, k: int, is_built: bool) -> Way:
        """`is_built` says whether these points have a compiled screen already."""
        gaps = queries * points.size  # the plain way takes about a nanosecond for each
        if len(points) < max(2 * k, 32):
            return Way.PLAIN
        if self.has_loaded:
            return Way.COMPILED if gaps > (30_000 if is_built else 200_000) else Way.PLAIN
        if gaps <= 4e6:
            return Way.PLAIN
        is_brief = len(points) <= SMALL_TABLE or self.expects_one_job
        if metric.is_euclidean and points.shape[1] in products.WIDTHS:
            self._seconds_by_products += products.seconds(len(points), points.shape[1], queries, k)
            is_early = self._seconds_by_products < LOADING_SECONDS
            if is_early and (is_brief or self._is_first(points)):
                return Way.PRODUCTS
        return Way.PLAIN if is_brief and gaps <= 2e8 else Way.COMPILED

    def _is_first(self, points: Floats) -> bool:
        """A program that comes to a second large table, as in cross-validation, will have more."""
        self._first_table = self._first_table or weakref.ref(points)
        return self._first_table() is points


chooser = _Chooser()


def expect_one_job() -> None:
    """For a process that searches and exits: load numba only if one search will repay it."""
    chooser.expects_one_job = True
