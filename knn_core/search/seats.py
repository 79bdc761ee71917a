"""Rule 2: there are k seats, and rows tied for the last of them share what is left."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from knn_core.arrays import Array, Floats, Integers
from knn_core.search.pools import Pools

# Distances and votes this close, relative to their size, count as equal.
TOLERANCE = 1e-9


@dataclass(frozen=True)
class Neighbors:
    """The nearest training points to a block of queries: a row per query, nearest first.

    A point stands for `copies` identical training rows. Rows of the block are padded with
    points that have no copies, and may run on past the k-th neighbour.
    """

    batch: Floats  # the coordinates of every query in the search
    queries: Integers  # (queries,) where each query stands in the batch
    points: Integers  # (queries, width)
    distances: Floats  # (queries, width)
    copies: Integers  # (queries, width)
    pools: Pools | None = None  # if given, a point may stand for a run of these: see `Index.search`

    def radius(self, k: int) -> Floats:
        """Each query's k-th smallest distance."""
        if self._single_rows >= k:
            return self.distances[:, k - 1]
        kth = (self._rows_so_far < k).sum(axis=1)
        radius: Floats = self.distances[np.arange(len(kth)), kth]
        return radius

    def seats(self, k: int) -> Floats:
        """The seats that each point takes, over all its copies; a query's seats add up to k.

        The result is only as wide as the last column in which some query has a seat.
        """
        radius = self.radius(k)[:, None]
        outer = radius * (1 + TOLERANCE)
        if self._single_rows >= k and not (self.distances[:, k : k + 1] <= outer).any():
            return np.ones((len(radius), k), order="F")  # no tie: the first k take a seat each
        reached = self.distances <= outer
        width = np.count_nonzero(reached.any(axis=0))
        contenders: Floats = np.multiply(
            self.copies[:, :width], reached[:, :width], dtype=np.float64
        )
        surplus = contenders.sum(axis=1, keepdims=True) - k
        if surplus.any():
            on_edge = contenders * (self.distances[:, :width] >= radius * (1 - TOLERANCE))
            edge_rows = on_edge.sum(axis=1, keepdims=True)
            contenders = contenders - on_edge + on_edge * ((edge_rows - surplus) / edge_rows)
        return contenders

    def less(self, own_points: Integers) -> Self:
        """These neighbours less one copy of each query's own point: for leave-one-out."""
        return replace(self, copies=self.copies - (self.points == own_points[:, None]))

    def closed_up(self, k: int) -> Self:
        """Without points that have no rows left, so that voting for up to k seats is quicker."""
        gone = self.copies == 0
        fields: tuple[Array, ...] = self.points, self.distances, self.copies
        if gone[:, 0].all() and not gone[:, 1 : k + 1].any():
            points, distances, copies = (field[:, 1:] for field in fields)
            return replace(self, points=points, distances=distances, copies=copies)
        reached = ~gone & (self.distances <= self.radius(k)[:, None] * (1 + TOLERANCE))
        order = gone.argsort(axis=1, kind="stable")[:, : reached.sum(axis=1).max()]
        points, distances, copies = (
            np.asfortranarray(np.take_along_axis(field, order, axis=1)) for field in fields
        )
        distances = np.where(copies > 0, distances, np.inf)
        return replace(self, points=points, distances=distances, copies=copies)

    def only(self, chosen: Integers) -> Self:
        """The neighbours of some of the queries."""
        fields: tuple[Array, ...] = self.queries, self.points, self.distances, self.copies
        queries, points, distances, copies = (field.T.take(chosen, axis=-1).T for field in fields)
        return type(self)(self.batch, queries, points, distances, copies, self.pools)

    @cached_property
    def _rows_so_far(self) -> Integers:
        return self.copies.cumsum(axis=1)

    @cached_property
    def _single_rows(self) -> int:
        """How many of the leading columns are one training row each, for every query."""
        return int(np.logical_and.accumulate((self.copies == 1).all(axis=0)).sum())
