"""Runs the kernel with enough room for the candidates that it lists."""

import math
from collections.abc import Generator

import numpy as np

from knn_core.arrays import Array, Integers, aligned
from knn_core.search.candidates import Candidates, in_blocks
from knn_core.search.screen import scan, simd
from knn_core.search.screen.estimates import Formula
from knn_core.search.screen.rounding import Rounded
from knn_core.search.screen.tree import LEAF, Tree
from knn_core.threads import chunks

LISTED_CELLS = 1 << 21  # queries x capacity in one call of the kernel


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
            for block in in_blocks(found, counts):
                yield block._replace(queries=which[block.queries])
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
