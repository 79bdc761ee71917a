"""The search: find every training point that has a seat, for queries in bounded blocks.

`_plain_blocks` is the whole algorithm: measure every distance and keep the smallest. On large
jobs a screen first rules out most points, and the survivors are measured the same way.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from knn_core import progress
from knn_core.arrays import Array, Floats, Integers
from knn_core.search.choosing import Way, chooser
from knn_core.search.copies import Copies, has_many_copies
from knn_core.search.crowds import FEWEST_POINTS, Crowds, Runs
from knn_core.search.distance import Metric
from knn_core.search.pools import Moments
from knn_core.search.products import ProductScreen
from knn_core.search.seats import TOLERANCE, Neighbors
from knn_core.threads import chunks, in_threads, no_fork

if TYPE_CHECKING:
    from knn_core.search.screen import Screen

# Boils a block of neighbours down to arrays that have one entry per query.
Summary = Callable[[Neighbors], tuple[Array, ...]]
Use = Callable[[Neighbors], Any]
Finder = Callable[[Floats, Integers, int], Iterator[Neighbors]]

BLOCK_CELLS = 131_072  # queries x neighbours in one block
BLOCK_QUERIES = 8192
FEWEST_REPEATED = 256  # fewer queries than this do not repay a look for copies among them


class Index:
    """Training rows, ready to be searched. Identical rows with equal `tags` may become one point.

    The index keeps `rows` itself, so the caller must not change them afterwards.
    """

    _screen: "Screen | ProductScreen | None" = None

    def __init__(self, rows: Floats, metric: Metric, tags: Integers | None = None) -> None:
        self.rows = rows
        self.metric = metric
        self._tags = tags
        with no_fork:
            self.merged = Copies.among(rows, tags) if has_many_copies(rows) else None
        self.points = rows[self.merged.first_rows] if self.merged else rows

    def __getstate__(self) -> dict[str, Any]:
        # The screen is laid out for this CPU, and is quick to build again.
        return {name: value for name, value in vars(self).items() if name != "_screen"}

    def point_of(self, rows: Integers) -> Integers:
        """The point that stands for each of these training rows."""
        return self.merged.point_of_row[rows] if self.merged else rows

    def per_point(self, per_row: Array) -> Array:
        """Each point's value, given values that are equal among a point's rows."""
        return per_row[self.merged.first_rows] if self.merged else per_row

    def crowds(self, labels: Moments | None = None) -> Crowds | None:
        """For `search`. `labels` describes each point's rows, where labels are numbers."""
        count = len(self.points)
        if count < FEWEST_POINTS:
            return None
        rows = self.merged.counts if self.merged else np.broadcast_to(1, count)
        tags = np.broadcast_to(0, count) if self._tags is None else self.per_point(self._tags)
        return Crowds(self.points, self.metric, rows, tags, labels)

    def search(
        self, queries: Floats, k: int, summarise: Summary, crowds: Crowds | None = None
    ) -> tuple[Array, ...]:
        """Summarise every query's neighbours, which reach at least to the edge of k seats.

        A vote needs only the tags and distances of a crowd of tied points. With `crowds`, those
        may come as a few runs, each under the name of its first point.
        """
        return gather(len(queries), self.blocks(queries, k, summarise, crowds))

    def blocks(
        self, queries: Floats, k: int, use: Use, crowds: Crowds | None = None
    ) -> Iterator[tuple[Integers, Any]]:
        """Yield each block's query positions and `use(block)`, which runs on a worker thread."""
        k = min(k, len(self.points))
        waiting: Integers = np.arange(len(queries))
        if crowds:
            with no_fork:
                waiting, runs = crowds.split(queries, k)
                results = [(some.queries, use(self._pooled(queries, some))) for some in runs]
            yield from results
        size = min(BLOCK_QUERIES, BLOCK_CELLS // k)
        with no_fork:
            if screen := self._screen_for(len(waiting), k):
                waiting, size = screen.plan(queries, waiting, k, size)
                find: Finder = partial(self._screened_blocks, screen)
            else:
                size = min(size, 4 * BLOCK_CELLS // len(self.points))
                find = self._plain_blocks
        if self.merged and len(waiting) >= FEWEST_REPEATED:
            find = partial(_once_for_copies, find)

        def work(chunk: slice) -> list[tuple[Integers, Any]]:
            with no_fork:
                return [(block.queries, use(block)) for block in find(queries, waiting[chunk], k)]

        jobs = chunks(len(waiting), size)
        for results in progress.reported(in_threads(work, jobs), len(jobs)):
            yield from results

    def nearest_rows(self, neighbors: Neighbors, k: int, *values: Array) -> tuple[Array, ...]:
        """The k nearest training rows, by distance and then row number; and for each row, its
        point's entry in each of `values`, which are shaped like the block."""
        if self.merged:
            rows, cells = self._unmerged(neighbors, k, self.merged)
            return rows, *(value.ravel()[cells] for value in values)
        distances, columns = neighbors.distances, (neighbors.points.astype(np.intp), *values)
        if not (distances[:, 1 : k + 1] == distances[:, :-1][:, :k]).any():
            return tuple(column[:, :k] for column in columns)
        order = np.lexsort((neighbors.points, distances))[:, :k]
        return tuple(np.take_along_axis(column, order, axis=1) for column in columns)

    def _plain_blocks(self, queries: Floats, chosen: Integers, k: int) -> Iterator[Neighbors]:
        distances = self.metric.measure(queries[chosen], self.points)
        radius = np.partition(distances, k - 1, axis=1)[:, k - 1 : k]
        width = (distances <= radius * (1 + TOLERANCE) + self.metric.resolution).sum(axis=1).max()
        points = np.argpartition(distances, width - 1, axis=1)[:, :width].copy()
        yield self._ranked(queries, chosen, points, np.take_along_axis(distances, points, axis=1))

    def _screened_blocks(
        self, screen: "Screen | ProductScreen", queries: Floats, chosen: Integers, k: int
    ) -> Iterator[Neighbors]:
        for block, distances in screen.measured(queries.take(chosen, axis=0), k):
            yield self._ranked(queries, chosen[block.queries], block.points, distances)

    def _pooled(self, queries: Floats, runs: Runs) -> Neighbors:
        distances = self.metric.measure(queries[runs.queries], self.points, runs.points)
        distances[runs.copies == 0] = np.inf
        order = distances.argsort(axis=1)[:, : np.count_nonzero(runs.copies, axis=1).max()]
        points, distances, copies = (
            np.asfortranarray(np.take_along_axis(field, order, axis=1))
            for field in (runs.points, distances, runs.copies)
        )
        distances = self.metric.distances(distances)
        return Neighbors(queries, runs.queries, points, distances, copies, runs.pools)

    def _ranked(
        self, queries: Floats, chosen: Integers, points: Integers, distances: Floats
    ) -> Neighbors:
        """Sort each query's points by distance. The screen lists most of them in order already."""
        count, width = distances.shape
        if (falls := distances[:, 1:] < distances[:, :-1]).any():
            unsorted = np.flatnonzero(falls.any(axis=1))
            order = distances[unsorted].argsort(axis=1) + width * unsorted[:, None]
            points[unsorted], distances[unsorted] = points.take(order), distances.take(order)
        if 16 * count > width:  # votes work down columns, and NumPy is slow along a short axis
            points, distances = np.asfortranarray(points), np.asfortranarray(distances)
        distances = self.metric.distances(distances)
        copies = np.isfinite(distances).view(np.int8)
        if self.merged:
            copies = copies * self.merged.counts.take(points.T).T
        return Neighbors(queries, chosen, points, distances, copies)

    def _unmerged(self, neighbors: Neighbors, k: int, merged: Copies) -> tuple[Integers, Integers]:
        """Spell points out as rows, taking only as many copies as could be in the first k."""
        in_reach = neighbors.distances <= neighbors.radius(k)[:, None]
        taken = (np.minimum(neighbors.copies, k) * in_reach).ravel()
        source = np.repeat(np.arange(taken.size), taken)
        copy_number = np.arange(len(source)) - (taken.cumsum() - taken)[source]
        rows_by_point, starts = merged.rows_by_point
        rows = rows_by_point[starts[neighbors.points.ravel()[source]] + copy_number]
        distances, query = neighbors.distances.ravel()[source], source // in_reach.shape[1]
        firsts = np.searchsorted(query, np.arange(len(in_reach)))
        nearest = np.lexsort((rows, distances, query))[firsts[:, None] + np.arange(k)]
        return rows[nearest], source[nearest]

    def _screen_for(self, query_count: int, k: int) -> "Screen | ProductScreen | None":
        is_built = not isinstance(self._screen, ProductScreen | None)
        match chooser.way(self.points, self.metric, query_count, k, is_built):
            case Way.PLAIN:
                return None
            case Way.PRODUCTS if not self._screen:
                self._screen = ProductScreen(self.points, self.metric)
            case Way.COMPILED if not is_built:
                from knn_core.search.screen import Screen

                self._screen, chooser.has_loaded = Screen(self.points, self.metric), True
        return self._screen


def _once_for_copies(
    find: Finder, queries: Floats, chosen: Integers, k: int
) -> Iterator[Neighbors]:
    """Where training rows repeat, so do queries. Search for the first of each, and share."""
    copies = Copies.among(queries.take(chosen, axis=0))
    if len(copies.counts) > 0.8 * len(chosen):  # sharing costs about a fifth of a search
        yield from find(queries, chosen, k)
        return
    firsts = chosen[copies.first_rows]
    for block in find(queries[firsts], np.arange(len(firsts)), k):
        row_in_block = np.full(len(firsts), -1)
        row_in_block[block.queries] = np.arange(len(block.queries))
        rows = row_in_block[copies.point_of_row]
        served = np.flatnonzero(rows >= 0)
        for chunk in chunks(len(served), 2 * BLOCK_CELLS // block.points.shape[1]):
            shared = block.only(rows[served[chunk]])
            yield replace(shared, batch=queries, queries=chosen[served[chunk]])


def gather(total: int, parts: Iterator[tuple[Integers, tuple[Array, ...]]]) -> tuple[Array, ...]:
    """Put the summaries of blocks back in the order of the queries."""
    wholes: tuple[Array, ...] = ()
    for positions, arrays in parts:
        wholes = wholes or tuple(np.empty((total, *a.shape[1:]), a.dtype) for a in arrays)
        for whole, array in zip(wholes, arrays, strict=True):
            whole[positions] = array
    return wholes
