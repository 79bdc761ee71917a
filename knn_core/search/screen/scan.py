"""The kernel: a group of nearby queries walks the tree together, collecting candidates.

An *estimate* is a distance raised to the metric's power, in the tree's precision. A query keeps
every point whose estimate is within its *limit*, which tightens as better points turn up.
"""

from typing import Any, NamedTuple

import numpy as np

from knn_core.arrays import Array, Floats, Integers
from knn_core.search.screen import simd
from knn_core.search.screen.compiling import inlined, kernel
from knn_core.search.screen.simd import LANES, Vector
from knn_core.search.screen.tree import LEAF, Tree

GROUP = 64  # queries that walk together: one bit each in a 64-bit mask
OVERFLOWED = -1
ALL_COLUMNS = 2**63 - 1
ONE = np.uint64(1)
SQUARES, SIZES, LARGEST, POWERS = range(4)


class Formula(NamedTuple):
    """How gaps add up to an estimate."""

    kind: int
    power: Any  # in the tree's precision; 1 for LARGEST
    numbers: int  # columns from here on are categories
    caps: Array  # (columns,) the gap between two different categories


class Request(NamedTuple):
    """A query's limit is `(k-th smallest estimate ** (1 / power) * growth + slack) ** power`."""

    queries: Array  # (queries, columns)
    homes: Integers  # (queries,) the leaf that each falls in
    slacks: Floats  # (queries,)
    limits: Array  # (queries,) the limit to start from
    growth: float
    k: int  # 0 keeps the limits as they are given
    seeds: int  # how many leaves around its home a query scans before the walk; a power of two


class Scratch(NamedTuple):
    """Working memory for one group; a *slot* is a query's place in the group."""

    columns: Array  # (columns, GROUP) the group's queries, side by side
    limits: Array  # (GROUP,)
    best: Array  # (slots, k rounded up to simd.RANKS) the smallest estimates, sorted
    counts: Integers  # (GROUP,)
    places: Integers  # (slots, capacity) candidates, as positions in the tree's order
    estimates: Array  # (slots, capacity)
    slots: Integers  # (GROUP,) who needs the present leaf
    leaf_estimates: Array  # (4, LANES)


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
            for rank in range(count):
                found[end] = tree.order[scratch.places[slot, rank]]
                end += 1


@inlined
def _seed(
    tree: Tree, formula: Formula, request: Request, scratch: Scratch, first: int, slot: int
) -> None:
    """Scan the leaves around one query's home, so that the walk starts with a tight limit."""
    for step in range(request.seeds):
        leaf = request.homes[first + slot] ^ step
        if leaf < len(tree.leaves):
            scratch.slots[0] = slot
            _scan_leaf(tree, formula, request, scratch, first, leaf, 1)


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
            wanted = _within_reach(tree.boxes[(span + leaf) >> height], formula, scratch)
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
def _add_gap(formula: Formula, total: Vector, gap: Vector) -> Vector:
    if formula.kind == SQUARES:
        return simd.add_square(total, gap)
    if formula.kind == SIZES:
        return simd.add(total, simd.absolute(gap))
    if formula.kind == LARGEST:
        return simd.maximum(total, simd.absolute(gap))
    return simd.add(total, simd.power_floor(simd.absolute(gap), formula.power))


@inlined
def _gap(formula: Formula, column: int, difference: Vector) -> Vector:
    if column < formula.numbers:
        return difference
    return simd.minimum(simd.absolute(difference), simd.splat(formula.caps[column]))


@inlined
def _within_reach(box: Array, formula: Formula, scratch: Scratch) -> np.uint64:
    """A bit for each query whose limit reaches the box's nearest corner or face."""
    wanted = np.uint64(0)
    for lane in range(0, GROUP, LANES):
        total = simd.zeros_like(box)
        for column in range(box.shape[1]):
            values = simd.load(scratch.columns, column * GROUP + lane)
            low, high = simd.splat(box[0, column]), simd.splat(box[1, column])
            nearest = simd.minimum(simd.maximum(values, low), high)
            total = _add_gap(formula, total, _gap(formula, column, simd.subtract(nearest, values)))
        wanted |= simd.not_above(total, simd.load(scratch.limits, lane)) << np.uint64(lane)
    return wanted


@inlined
def _add_column(
    formula: Formula, column: int, values: Vector, query: Array, total: Vector
) -> Vector:
    difference = simd.subtract(values, simd.splat(query[column]))
    return _add_gap(formula, total, _gap(formula, column, difference))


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
    queries, slots = request.queries[first:], scratch.slots
    # With constants in its formula, the commonest case compiles to a loop with no branches.
    is_plain = formula.kind == SQUARES and formula.numbers == len(formula.caps)
    plain = Formula(SQUARES, formula.power, ALL_COLUMNS, formula.caps)
    done = 0
    while done < count:
        together = 4 if count - done >= 4 else 1
        for place in range(leaf * LEAF, min(leaf * LEAF + LEAF, len(tree.order)), LANES):
            cells, lane = tree.leaves[leaf], place - leaf * LEAF
            if together == 1:
                _estimate_one(formula, cells, lane, queries[slots[done]], scratch.leaf_estimates)
            elif is_plain:
                _estimate_four(plain, cells, lane, queries, slots[done:], scratch.leaf_estimates)
            else:
                _estimate_four(formula, cells, lane, queries, slots[done:], scratch.leaf_estimates)
            for row in range(together):
                slot = slots[done + row]
                if _hits(scratch, row, slot):
                    real = min(len(tree.order) - place, LANES)
                    _keep(formula, request, scratch, first, row, slot, place, real)
        done += together


@inlined
def _estimate_one(formula: Formula, cells: Array, lane: int, query: Array, out: Array) -> None:
    total = simd.zeros_like(cells)
    for column in range(len(cells)):
        total = _add_column(formula, column, simd.load(cells, column * LEAF + lane), query, total)
    simd.store(out, 0, total)


@inlined
def _estimate_four(
    formula: Formula, cells: Array, lane: int, queries: Array, slots: Integers, out: Array
) -> None:
    a = b = c = d = simd.zeros_like(cells)
    for column in range(len(cells)):
        values = simd.load(cells, column * LEAF + lane)
        a = _add_column(formula, column, values, queries[slots[0]], a)
        b = _add_column(formula, column, values, queries[slots[1]], b)
        c = _add_column(formula, column, values, queries[slots[2]], c)
        d = _add_column(formula, column, values, queries[slots[3]], d)
    simd.store(out, 0, a)
    simd.store(out, LANES, b)
    simd.store(out, 2 * LANES, c)
    simd.store(out, 3 * LANES, d)


@inlined
def _hits(scratch: Scratch, row: int, slot: int) -> np.uint64:
    estimates = simd.load(scratch.leaf_estimates, row * LANES)
    hits: np.uint64 = simd.not_above(estimates, simd.splat(scratch.limits[slot]))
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
        hits, ranks = _hits(scratch, row, slot) & lanes, scratch.best.shape[1]
        if simd.bit_count(hits) > request.k + 12:
            hits = _narrowed(scratch, row, hits, request.k)
        while hits:
            estimate = scratch.leaf_estimates[row, simd.lowest_bit(hits)]
            simd.insert_sorted(scratch.best, slot * ranks, ranks, estimate)
            hits &= hits - ONE
        kth = np.float64(scratch.best[slot, request.k - 1])
        scratch.limits[slot] = _widened(formula, kth, request.growth, request.slacks[first + slot])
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
def _narrowed(scratch: Scratch, row: int, hits: np.uint64, k: int) -> np.uint64:
    """Fewer hits that still hold the k smallest: halving a range is quicker than inserting all."""
    estimates = simd.load(scratch.leaf_estimates, row * LANES)
    low, high = simd.least(estimates), simd.greatest(estimates)
    for _ in range(6):
        middle = (low + high) * np.float32(0.5)
        below = simd.not_above(estimates, simd.splat(middle)) & hits
        is_enough = simd.bit_count(below) >= k
        low, high = (low, middle) if is_enough else (middle, high)
        hits = below if is_enough else hits
    return hits


@inlined
def _widened(formula: Formula, estimate: Any, growth: float, slack: float) -> Any:
    if formula.kind == SQUARES:
        return (np.sqrt(estimate) * growth + slack) ** 2
    # POWERS is a lower bound only; it is given no growth or slack, so its root is not needed.
    return estimate * growth + slack


@inlined
def _discard_beyond_limit(scratch: Scratch, slot: int) -> int:
    """Close up a query's list of candidates, and return how many are left."""
    if scratch.counts[slot] == OVERFLOWED:
        return OVERFLOWED
    places, estimates, limit = scratch.places[slot], scratch.estimates[slot], scratch.limits[slot]
    count = 0
    for old in range(scratch.counts[slot]):
        estimate = estimates[old]
        places[count], estimates[count] = places[old], estimate
        count += estimate <= limit
    return count
