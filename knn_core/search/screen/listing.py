"""Runs the kernel with enough room, and cuts the candidates that it lists into blocks."""

import math
from collections.abc import Generator, Iterator
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from knn_core.arrays import Array, Integers, aligned
from knn_core.search.screen import scan, simd
from knn_core.search.screen.estimates import Formula
from knn_core.search.screen.rounding import Rounded
from knn_core.search.screen.tree import LEAF, Tree
from knn_core.threads import chunks

LISTED_CELLS = 1 << 21  # queries x capacity in one call of the kernel
BLOCK_CELLS = 1 << 18  # queries x candidates handed on at a time


class Candidates(NamedTuple):
    queries: Integers  # (queries,) positions in the request
    points: Integers  # (queries, width) padded with other points
    counts: Integers  # (queries,) how many each query really has


def listed(
    tree: Tree, formula: Formula, request: scan.Request, waiting: Integers, k: int, most: float
) -> Generator[Candidates, None, Integers]:
    """Scan for the `waiting` queries, and again with more room for those that ran out of it.

    Returns the queries that it gave up on, for having about `most` or more candidates.
    """
    capacity = 3 * k + 3 * LEAF
    while len(waiting):
        capacity = min(capacity, len(tree.order))
        overflowed = []
        for chunk in chunks(len(waiting), LISTED_CELLS // capacity):
            which = waiting[chunk]
            found, counts = _run(tree, formula, _only(request, which), capacity)
            overflowed.append(which[counts == scan.OVERFLOWED])
            for rows, points in _blocks(found, counts):
                yield Candidates(which[rows], points, counts[rows])
        waiting = np.concatenate(overflowed)
        if capacity >= most:
            break
        capacity = int(min(8 * capacity, most))
    return waiting


def _only(request: scan.Request, which: Integers) -> scan.Request:
    if len(which) == len(request.queries):
        return request
    per_query = ("queries", "homes", "slacks", "blurs", "limits")
    request = request._replace(**{name: getattr(request, name)[which] for name in per_query})
    if request.rounded.pairs.size:
        return request._replace(rounded=Rounded(*(field[which] for field in request.rounded)))
    return request


def _run(tree: Tree, formula: Formula, request: scan.Request, capacity: int) -> tuple[Array, Array]:
    count, dtype = len(request.queries), request.queries.dtype.type
    slots = min(count, scan.GROUP)
    scratch = scan.Scratch(
        columns=aligned((tree.boxes.shape[2], scan.GROUP), dtype),
        limits=np.empty(scan.GROUP, dtype),
        best=aligned((slots, math.ceil(request.k / simd.LANES) * simd.LANES), dtype),
        arrivals=np.empty(LEAF, dtype),
        taken=np.empty(scan.MOST_ORDERED, np.int64),
        counts=np.empty(scan.GROUP, np.int64),
        places=np.empty((slots, capacity), np.int32),
        estimates=np.empty((slots, capacity + simd.LANES), dtype),
        slots=np.empty(scan.GROUP, np.int64),
        leaf_estimates=aligned((4, LEAF), dtype),
    )
    scratch.columns[:] = 0
    found, counts = np.empty(count * capacity, np.intp), np.empty(count, np.int64)
    scan.scan(tree, formula, request, scratch, found, counts)
    return found, counts


def _blocks(found: Integers, counts: Integers) -> Iterator[tuple[slice | Integers, Integers]]:
    """Cut the list into blocks that need little padding, leaving out queries that overflowed."""
    ends = counts.clip(min=0).cumsum()
    starts = ends - counts
    found[ends[-1] :][: max(counts.max(), 0)] = 0  # the last query's padding

    def padded(rows: slice | Integers) -> tuple[slice | Integers, Integers]:
        return rows, sliding_window_view(found, counts[rows].max())[starts[rows]]

    cells = int(counts.max()) * len(counts)
    if counts.min() > 0 and cells <= min(1.5 * counts.sum(), BLOCK_CELLS):
        yield padded(slice(None))
        return
    order = np.argsort(counts)
    ranked = counts[order]
    start = int(np.searchsorted(ranked, 0))
    while start < len(order):
        widest = 2 * int(ranked[start])
        stop = min(int(np.searchsorted(ranked, widest)), start + max(BLOCK_CELLS // widest, 1))
        yield padded(order[start:stop])
        start = stop
