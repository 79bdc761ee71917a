"""Spots queries for which much of the table ties, and lists the table for them as a few runs.

A query may be so far off that all points are equally far. Or the table may be made of categories
with very many values, such as postcodes, so that all but a few points are strangers to the query.
A vote then need not count the crowd one by one.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from knn_core.arrays import Flags, Floats, Integers
from knn_core.search.copies import Copies
from knn_core.search.distance import Metric
from knn_core.search.pools import Moments, Pools
from knn_core.search.seats import TOLERANCE
from knn_core.threads import chunks

FEWEST_POINTS = 1000  # a smaller crowd is quick to count
MOST_POOLS = 256  # a list of more is slower to vote on than most searches are to make
MANY_VALUES = 32  # in a category column; the other columns tell pools apart
LISTED_CELLS = 131_072


class Runs(NamedTuple):
    queries: Integers  # (queries,) positions in the batch
    points: Integers  # (queries, width)
    copies: Integers  # (queries, width)
    pools: Pools


class _SortedColumn(NamedTuple):
    column: int
    codes: Floats
    points: Integers  # in the order of their codes

    def spans(self, queries: Floats) -> tuple[Integers, Integers]:
        """Where the points with each query's code start, and how many there are."""
        starts = self.codes.searchsorted(queries[:, self.column])
        return starts, self.codes.searchsorted(queries[:, self.column], "right") - starts


@dataclass(frozen=True)
class Crowds:
    points: Floats
    metric: Metric
    rows: Integers  # how many each point stands for
    tags: Integers  # a run never mixes them
    labels: Moments | None

    def split(self, queries: Floats, k: int) -> tuple[Integers, Iterator[Runs]]:
        """The queries that still need a search; and the runs for the others."""
        is_far = self._all_tie(queries)
        alike = sum((column.spans(queries)[1] for column in self._columns), np.zeros(len(queries)))
        # With more alike than this, k different points are nearer than any stranger in their pool.
        is_lonely = ~is_far & (alike < k * len(self._columns))

        def runs() -> Iterator[Runs]:
            if is_far.any():
                yield from _runs(self._by_tag, [], queries, np.flatnonzero(is_far), k)
            if is_lonely.any():
                lonely = np.flatnonzero(is_lonely)
                yield from _runs(self._by_pool, self._columns, queries, lonely, k)

        return np.flatnonzero(~is_far & ~is_lonely), runs()

    def _all_tie(self, queries: Floats) -> Flags:
        """Whether the nearest and the farthest corner of the table's box are equally far."""
        is_far, numbers = np.zeros(len(queries), bool), self._numbers
        # Two points set a floor under the table's size, which spares ordinary queries the rest.
        first, last = self.points[[0, -1], :numbers]
        size = np.abs(first - last).max(initial=0)
        if not numbers or _largest(queries[:, :numbers]) + _largest(first) < 1e6 * size:
            return is_far
        low, high = self._box
        for chunk in chunks(len(queries), LISTED_CELLS // queries.shape[1]):
            values = queries[chunk, :numbers]
            caps = np.tile(self.metric.category_gaps, (len(values), 1))
            nearest = self.metric.length(values - values.clip(low, high))
            farthest = self.metric.length(
                np.hstack([np.maximum(values - low, high - values), caps])
            )
            edge = self.metric.distances(nearest) * (1 + 0.99 * TOLERANCE)
            is_far[chunk] = self.metric.distances(farthest) < edge
        return is_far

    @property
    def _numbers(self) -> int:
        return int(self.points.shape[1]) - len(self.metric.category_gaps)

    @cached_property
    def _box(self) -> tuple[Floats, Floats]:
        numbers = self.points[:, : self._numbers]
        return numbers.min(axis=0), numbers.max(axis=0)

    @cached_property
    def _columns(self) -> list[_SortedColumn]:
        """The category columns with many values; none unless the rest make few pools."""
        sample = self.points[:: len(self.points) // FEWEST_POINTS]
        categories = range(self._numbers, self.points.shape[1])
        many = [c for c in categories if len(np.unique(sample[:, c])) >= MANY_VALUES]
        if not many or len(Copies.among(np.delete(sample, many, axis=1)).counts) > MOST_POOLS:
            return []
        if self._pool_of_point(many).max() >= MOST_POOLS:
            return []
        orders = {column: self.points[:, column].argsort() for column in many}
        return [_SortedColumn(c, self.points[order, c], order) for c, order in orders.items()]

    @cached_property
    def _by_tag(self) -> Pools:
        return Pools.of(self.tags, self.rows, self.labels)

    @cached_property
    def _by_pool(self) -> Pools:
        pool_of_point = self._pool_of_point([column.column for column in self._columns])
        return Pools.of(pool_of_point, self.rows, self.labels)

    def _pool_of_point(self, many: list[int]) -> Integers:
        """Strangers that agree in every other column are equally far from a query."""
        return Copies.among(np.delete(self.points, many, axis=1), self.tags).point_of_row


def _runs(
    pools: Pools, columns: list[_SortedColumn], queries: Floats, chosen: Integers, k: int
) -> Iterator[Runs]:
    """The pools, cut around the points that share a code with the query in any of the columns."""
    for chunk in chunks(len(chosen), LISTED_CELLS // (len(pools.starts) + 2 * k * len(columns))):
        some = queries[chosen[chunk]]
        alike = [np.empty((len(some), 0), np.intp)]
        for column in columns:
            starts, counts = column.spans(some)
            steps = np.arange(counts.max())
            points = column.points.take(starts[:, None] + steps, mode="clip")
            alike.append(np.where(steps < counts[:, None], points, -1))
        everyone = np.sort(np.hstack(alike), axis=1)
        needed = everyone[:, np.count_nonzero(everyone.max(axis=0) < 0) :]
        yield Runs(chosen[chunk], *pools.runs_around(needed), pools)


def _largest(values: Floats) -> float:
    return float(max(values.max(), -values.min()))
