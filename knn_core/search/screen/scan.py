"""The kernel: a group of nearby queries walks the tree together, collecting candidates.

An *estimate* is a distance raised to the metric's power, in the tree's precision. A query keeps
every point whose estimate is within its *limit*, which tightens as better points turn up.
"""

from typing import Any, NamedTuple

import numpy as np

from knn_core.arrays import Array, Floats, Integers
from knn_core.search.screen import estimates, simd
from knn_core.search.screen.compiling import inlined, kernel
from knn_core.search.screen.estimates import Formula, Kind
from knn_core.search.screen.rounding import Rounded
from knn_core.search.screen.tree import LEAF, Tree

GROUP = simd.LANES  # queries that walk together: one bit each in a 64-bit mask
OVERFLOWED = -1
MOST_ORDERED = 256  # ordering takes quadratic time, so longer lists are left for NumPy to sort
ONE = np.uint64(1)
NEAR_OVERFLOW = 1e36  # float32 ends at 3e38


class Request(NamedTuple):
    """Queries, and what widens each one's k-th smallest estimate into its limit (`bounds.py`)."""

    queries: Array  # (queries, columns)
    rounded: Rounded  # of no columns, unless the tree is rounded
    homes: Integers  # (queries,) the leaf that each falls in
    slacks: Floats  # (queries,)
    blurs: Floats  # (queries,)
    limits: Array  # (queries,) the limit to start from
    growth: float
    k: int  # 0 keeps the limits as they are given
    seeds: int  # how many leaves around its home a query scans before the walk; a power of two


class Scratch(NamedTuple):
    """Working memory for one group; a *slot* is a query's place in the group."""

    columns: Array  # (columns, GROUP) the group's queries, side by side
    limits: Array  # (GROUP,)
    best: Array  # (slots, k rounded up to simd.LANES) the smallest estimates, sorted
    arrivals: Array  # (LEAF,) estimates on their way into `best`
    taken: Integers  # (MOST_ORDERED,) how many candidates have claimed each rank
    counts: Integers  # (GROUP,)
    places: Integers  # (slots, capacity) candidates, as positions in the tree's order
    estimates: Array  # (slots, capacity + simd.LANES)
    slots: Integers  # (GROUP,) who needs the present leaf
    leaf_estimates: Array  # (4, LEAF)


@kernel
def scan(
    tree: Tree,
    formula: Formula,
    request: Request,
    scratch: Scratch,
    found: Integers,
    counts: Integers,
) -> None:
    """List each query's candidates in `found`, end to end; a count may be OVERFLOWED."""
    end = 0
    for first in range(0, len(request.queries), GROUP):
        size = min(GROUP, len(request.queries) - first)
        scratch.limits[:] = -1
        scratch.best[:] = np.inf
        for slot in range(size):
            scratch.limits[slot], scratch.counts[slot] = request.limits[first + slot], 0
            for column in range(len(scratch.columns)):
                scratch.columns[column, slot] = request.queries[first + slot, column]
            _seed(tree, formula, request, scratch, first, slot)
        _walk(tree, formula, request, scratch, first, size)
        for slot in range(size):
            counts[first + slot] = count = _discard_beyond_limit(scratch, slot)
            if count != OVERFLOWED:
                _write_in_order(tree, scratch, slot, found[end : end + count])
                end += count


@inlined
def _write_in_order(tree: Tree, scratch: Scratch, slot: int, found: Integers) -> None:
    """List a query's candidates by their estimates, which is nearly always their true order."""
    count, values = len(found), scratch.estimates[slot]
    if count > MOST_ORDERED:
        for candidate in range(count):
            found[candidate] = tree.order[scratch.places[slot, candidate]]
        return
    scratch.taken[:count] = 0
    simd.store(values, count, simd.add(simd.zeros(values), values.dtype.type(np.inf)))
    for candidate in range(count):
        rank = 0
        for start in range(0, count, simd.LANES):
            rank += simd.bit_count(simd.below(simd.load(values, start), values[candidate]))
        found[rank + scratch.taken[rank]] = tree.order[scratch.places[slot, candidate]]
        scratch.taken[rank] += 1


@inlined
def _seed(
    tree: Tree, formula: Formula, request: Request, scratch: Scratch, first: int, slot: int
) -> None:
    """Scan the leaves around one query's home, so that the walk starts with a tight limit."""
    for step in range(request.seeds):
        scratch.slots[0] = slot
        _scan_leaf(tree, formula, request, scratch, first, request.homes[first + slot] ^ step, 1)


@inlined
def _walk(
    tree: Tree, formula: Formula, request: Request, scratch: Scratch, first: int, size: int
) -> None:
    """Visit the leaves outward from the group's middle, skipping nodes that no query can need.

    Counting `step` upward and taking `middle ^ step` is a depth-first walk, nearer child first.
    """
    span = len(tree.boxes) // 2
    middle = request.homes[first + size // 2]
    step = 0
    while step < span:
        leaf = middle ^ step
        height = simd.lowest_bit(step | span)
        wanted = np.uint64(0)
        while leaf >> height << height < len(tree.leaves):
            box = tree.boxes[(span + leaf) >> height]
            floors = estimates.to_box(formula, box, scratch.columns)
            wanted = simd.not_above(floors, simd.load(scratch.limits, 0))
            if not wanted or height == 0:
                break
            height -= 1
        step += 1 << height
        count = 0
        while wanted:
            slot = simd.lowest_bit(wanted)
            wanted &= wanted - ONE
            scratch.slots[count] = slot
            count += (request.homes[first + slot] ^ leaf) >= request.seeds
        _scan_leaf(tree, formula, request, scratch, first, leaf, count)


@inlined
def _scan_leaf(
    tree: Tree,
    formula: Formula,
    request: Request,
    scratch: Scratch,
    first: int,
    leaf: int,
    count: int,
) -> None:
    """Estimate a leaf's points for `scratch.slots[:count]`, four queries to each load."""
    if leaf >= len(tree.leaves):
        return
    done = 0
    while done < count:
        together = 4 if count - done >= 4 else 1
        slots = scratch.slots[done : done + together]
        if formula.kind == Kind.PRODUCTS:
            estimates.by_products(
                tree.rounded, leaf, request.rounded, first, slots, done, scratch.leaf_estimates
            )
        else:
            estimates.by_differences(
                formula, tree.leaves[leaf], request.queries[first:], slots, scratch.leaf_estimates
            )
        for row in range(together):
            if _hits(scratch, row, slots[row]):
                real = min(len(tree.order) - leaf * LEAF, LEAF)
                _keep(formula, request, scratch, first, row, slots[row], leaf * LEAF, real)
        done += together


@inlined
def _hits(scratch: Scratch, row: int, slot: int) -> np.uint64:
    """A bit for each of the leaf's points that is within the query's limit."""
    values = simd.load(scratch.leaf_estimates, row * LEAF)
    hits: np.uint64 = simd.not_above(values, scratch.limits[slot])
    return hits


@inlined
def _keep(
    formula: Formula,
    request: Request,
    scratch: Scratch,
    first: int,
    row: int,
    slot: int,
    place: int,
    real: int,
) -> None:
    """Tighten one query's limit with the first `real` new estimates; keep those still within."""
    lanes = ~np.uint64(0) >> np.uint64(64 - real)
    if request.k:
        hits = _hits(scratch, row, slot) & lanes
        if simd.bit_count(hits) > request.k + 12:
            hits = _narrowed(scratch, row, hits, request.k)
        _enter_best(scratch, row, slot, hits)
        kth = np.float64(scratch.best[slot, request.k - 1])
        scratch.limits[slot] = _widened(formula, kth, request, first + slot)
    count, capacity = scratch.counts[slot], scratch.places.shape[1]
    if count + real > capacity:
        count = _discard_beyond_limit(scratch, slot)
        if count + real > capacity:
            scratch.counts[slot], scratch.limits[slot] = OVERFLOWED, -1
            return
    hits = _hits(scratch, row, slot) & lanes
    while hits:
        lane = simd.lowest_bit(hits)
        scratch.places[slot, count] = place + lane
        scratch.estimates[slot, count] = scratch.leaf_estimates[row, lane]
        count += 1
        hits &= hits - ONE
    scratch.counts[slot] = count


@inlined
def _enter_best(scratch: Scratch, row: int, slot: int, hits: np.uint64) -> None:
    """Put the hits among the query's best. What one vector of those drops goes on to the next."""
    count = 0
    while hits:
        lane = simd.lowest_bit(hits)
        scratch.arrivals[count] = scratch.leaf_estimates[row, lane]
        count += 1
        hits &= hits - ONE
    best = scratch.best[slot]
    for start in range(0, len(best), simd.LANES):
        ranked = simd.load(best, start)
        for arrival in range(count):
            estimate = scratch.arrivals[arrival]
            scratch.arrivals[arrival] = max(estimate, simd.last(ranked))
            ranked = simd.inserted(ranked, estimate)
        simd.store(best, start, ranked)


@inlined
def _narrowed(scratch: Scratch, row: int, hits: np.uint64, k: int) -> np.uint64:
    """Fewer hits that still hold the k smallest: halving a range is quicker than inserting all."""
    values = simd.load(scratch.leaf_estimates, row * LEAF)
    low, high = simd.least(values), simd.greatest(values)
    for _ in range(6):
        middle = (low + high) * np.float32(0.5)
        below = simd.not_above(values, middle) & hits
        is_enough = simd.bit_count(below) >= k
        low, high = (low, middle) if is_enough else (middle, high)
        hits = below if is_enough else hits
    return hits


@inlined
def _widened(formula: Formula, estimate: Any, request: Request, query: int) -> Any:
    growth, slack, blur = request.growth, request.slacks[query], request.blurs[query]
    if formula.kind == Kind.PRODUCTS and estimate > NEAR_OVERFLOW:
        return np.inf  # a point whose own square overflowed may be as near
    if formula.kind == Kind.PRODUCTS or formula.kind == Kind.SQUARES:
        return (np.sqrt(max(estimate + blur, 0.0)) * growth + slack) ** 2 + blur
    # POWERS is a lower bound only; it is given no growth or slack, so its root is not needed.
    return estimate * growth + slack


@inlined
def _discard_beyond_limit(scratch: Scratch, slot: int) -> int:
    """Close up a query's list of candidates, and return how many are left."""
    if scratch.counts[slot] == OVERFLOWED:
        return OVERFLOWED
    places, values, limit = scratch.places[slot], scratch.estimates[slot], scratch.limits[slot]
    count = 0
    for old in range(scratch.counts[slot]):
        estimate = values[old]
        places[count], values[count] = places[old], estimate
        count += estimate <= limit
    return count
