"""The kernel's arithmetic: estimates from queries to a leaf's points, or to a box.

An *estimate* is a distance raised to the metric's power, in the tree's precision.
"""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from knn_core.arrays import Array, Integers
from knn_core.search.screen import simd
from knn_core.search.screen.compiling import inlined
from knn_core.search.screen.rounding import Rounded
from knn_core.search.screen.simd import LANES, TILE, Vector

ALL_COLUMNS = 2**63 - 1


class Kind(IntEnum):
    SQUARES = 0
    PRODUCTS = 1  # the same sum, as |x|² + |q|² - 2 x·q of rounded rows
    SIZES = 2
    LARGEST = 3
    POWERS = 4


class Formula(NamedTuple):
    """How gaps add up to an estimate."""

    kind: int  # a Kind; numba is slow to take an enum from Python
    power: Any  # in the tree's precision; 1 for LARGEST
    numbers: int  # columns from here on are categories
    caps: Array  # (columns,) the gap between two different categories


@inlined
def to_box(formula: Formula, box: Array, columns: Array) -> Vector:
    """From each query of a group to the box's nearest corner or face."""
    total = simd.zeros(box)
    for column in range(box.shape[1]):
        values = simd.load(columns, column * LANES)
        nearest = simd.minimum(simd.maximum(values, box[0, column]), box[1, column])
        total = _add_gap(formula, column, total, simd.subtract(nearest, values))
    return total


@inlined
def by_differences(
    formula: Formula, cells: Array, queries: Array, slots: Integers, out: Array
) -> None:
    """Fill a row of `out` for each of `queries[slots]`, which are one or four."""
    if len(slots) == 1:
        total = simd.zeros(cells)
        for column in range(len(cells)):
            gaps = simd.subtract(simd.load(cells, column * LANES), queries[slots[0], column])
            total = _add_gap(formula, column, total, gaps)
        simd.store(out, 0, total)
    elif formula.kind == Kind.SQUARES and formula.numbers == len(formula.caps):
        # With constants in its formula, the commonest case compiles to a loop with no branches.
        plain = Formula(Kind.SQUARES.value, formula.power, ALL_COLUMNS, formula.caps)
        _four_by_differences(plain, cells, queries, slots, out)
    else:
        _four_by_differences(formula, cells, queries, slots, out)


@inlined
def by_products(
    points: Rounded, leaf: int, queries: Rounded, first: int, slots: Integers, done: int, out: Array
) -> None:
    """Fill a row of `out` for each query `first + slots`, which are one or four.

    `done` queries of the group have had this leaf. Each fetches its share of the next from memory.
    """
    cells, start = points.pairs[leaf], leaf * LANES
    if len(slots) == 1:
        query, total = first + slots[0], simd.zeros(cells)
        pairs = queries.pairs[query]
        for pair in range(len(cells)):
            total = simd.add_pair_products(total, simd.load(cells, pair * LANES), pairs[0, pair])
        scales, squares = simd.load(points.scales, start), simd.load(points.squares, start)
        simd.store(out, 0, _squared_distances(total, scales, squares, queries, query))
        return
    p, q, r, s = first + slots[0], first + slots[1], first + slots[2], first + slots[3]
    ps, qs, rs, ss = queries.pairs[p], queries.pairs[q], queries.pairs[r], queries.pairs[s]
    upcoming = cells.size + done * len(cells)
    for lane in range(0, LANES, TILE):
        a = b = c = d = simd.zero_tile(cells)
        for pair in range(len(cells)):
            simd.prefetch(cells, upcoming + 4 * pair)
            values = simd.load_tile(cells, pair * LANES + lane)
            a = simd.add_pair_products(a, values, ps[0, pair])
            b = simd.add_pair_products(b, values, qs[0, pair])
            c = simd.add_pair_products(c, values, rs[0, pair])
            d = simd.add_pair_products(d, values, ss[0, pair])
        scales = simd.load_tile(points.scales, start + lane)
        squares = simd.load_tile(points.squares, start + lane)
        simd.store(out, lane, _squared_distances(a, scales, squares, queries, p))
        simd.store(out, lane + LANES, _squared_distances(b, scales, squares, queries, q))
        simd.store(out, lane + 2 * LANES, _squared_distances(c, scales, squares, queries, r))
        simd.store(out, lane + 3 * LANES, _squared_distances(d, scales, squares, queries, s))


@inlined
def _squared_distances(
    products: Vector, scales: Vector, squares: Vector, queries: Rounded, query: int
) -> Vector:
    return simd.add_product(
        simd.add(squares, queries.squares[query]),
        simd.times_integers(scales, products),
        np.float32(-2) * queries.scales[query],
    )


@inlined
def _four_by_differences(
    formula: Formula, cells: Array, queries: Array, slots: Integers, out: Array
) -> None:
    """Four queries share each load from the leaf."""
    p, q, r, s = queries[slots[0]], queries[slots[1]], queries[slots[2]], queries[slots[3]]
    for lane in range(0, LANES, TILE):
        a = b = c = d = simd.zero_tile(cells)
        for column in range(len(cells)):
            values = simd.load_tile(cells, column * LANES + lane)
            a = _add_gap(formula, column, a, simd.subtract(values, p[column]))
            b = _add_gap(formula, column, b, simd.subtract(values, q[column]))
            c = _add_gap(formula, column, c, simd.subtract(values, r[column]))
            d = _add_gap(formula, column, d, simd.subtract(values, s[column]))
        simd.store(out, lane, a)
        simd.store(out, lane + LANES, b)
        simd.store(out, lane + 2 * LANES, c)
        simd.store(out, lane + 3 * LANES, d)


@inlined
def _add_gap(formula: Formula, column: int, total: Vector, gap: Vector) -> Vector:
    if column >= formula.numbers:
        gap = simd.minimum(simd.absolute(gap), formula.caps[column])
    if formula.kind == Kind.SQUARES or formula.kind == Kind.PRODUCTS:
        return simd.add_product(total, gap, gap)
    if formula.kind == Kind.SIZES:
        return simd.add(total, simd.absolute(gap))
    if formula.kind == Kind.LARGEST:
        return simd.maximum(total, simd.absolute(gap))
    return simd.add(total, simd.power_floor(simd.absolute(gap), formula.power))
