"""A k-d tree with wide, full leaves, stored column by column so that a leaf scans as vectors.

Nodes are numbered as in a heap: the root is 1, the children of n are 2n and 2n + 1, and leaf i
is node `span + i`. Points fill the leaves from the left, so only the last leaf has gaps.
"""

import math
from typing import NamedTuple

import numpy as np

from knn_core.arrays import Array, Floats, Integers, aligned
from knn_core.search.screen import simd
from knn_core.search.screen.compiling import inlined, kernel
from knn_core.search.screen.rounding import Rounded, place_row, round_row
from knn_core.threads import chunks, in_threads, thread_count

LEAF = simd.LANES
POINT_BITS = 0xFFFFFFFF  # a sort key holds a coordinate in its high half, a point in its low half
THREADED_CELLS = 400_000  # on fewer, threads cost more than they save


class Splits(NamedTuple):
    """Where each inner node divides space, and the points in the order of the leaves."""

    columns: Integers
    values: Floats
    order: Integers


class Tree(NamedTuple):
    """The points are in `leaves` or in `rounded`; the other has no columns."""

    leaves: Array  # (leaves, columns, LEAF)
    rounded: Rounded  # its pairs are (leaves, pairs of columns, LEAF)
    boxes: Array  # (nodes, 2, columns) the least and greatest coordinates under each node
    order: Integers  # (points,)


def unsorted(count: int) -> Splits:
    """The points in their own order, under a root that divides nothing."""
    return Splits(np.zeros(1, np.int32), np.full(1, np.inf), np.arange(count, dtype=np.int32))


def split(points: Array, units: Floats, caps: Floats) -> Splits:
    """Halve the points again and again along the column with the widest gaps.

    A gap counts as `min(difference * unit, cap)`.
    """
    span = 1 << (math.ceil(len(points) / LEAF) - 1).bit_length()
    columns, values = np.zeros(span, np.int32), np.full(span, np.inf)
    keys = np.arange(len(points), dtype=np.int64)

    def halve(start: int, stop: int, size: int, smallest: int) -> None:
        """Split the nodes of `size` points in keys[start:stop], down to nodes of `smallest`."""
        spreads = np.empty(points.shape[1])
        while size > smallest:
            part, half, first = keys[start:stop], size // 2, (span * LEAF + start) // size
            _write_keys(points, units, caps, part, size, columns[first:], spreads)
            whole = len(part) // size * size
            part[:whole].reshape(-1, size).partition(half, axis=1)
            if len(part) - whole > half:
                part[whole:].partition(half)
            medians = part[half::size] & POINT_BITS
            nodes = slice(first, first + len(medians))
            values[nodes] = points[medians, columns[nodes]]
            size = half

    size = span * LEAF
    shared = size if points.size < THREADED_CELLS else size >> (2 * thread_count() - 1).bit_length()
    shared = max(shared, LEAF)
    while size > LEAF:
        smallest = LEAF if size == shared else size // 2
        jobs = [(part.start, part.stop, size, smallest) for part in chunks(len(points), size)]
        list(in_threads(lambda job: halve(*job), jobs))
        size = smallest
    return Splits(columns, values, (keys & POINT_BITS).astype(np.int32))


def grow(points: Array, splits: Splits, origin: Floats, units: Floats, dtype: type) -> Tree:
    """Store `(points - origin) * units` leaf by leaf, and box every node."""
    count, width = math.ceil(len(points) / LEAF), points.shape[1]
    leaves, boxes = aligned((count, width, LEAF), dtype), _empty_boxes(count, width, dtype)
    tree = Tree(leaves, Rounded.empty(count * LEAF, (count, 0, LEAF), dtype), boxes, splits.order)
    jobs = chunks(count, THREADED_CELLS // (LEAF * width))
    list(in_threads(lambda job: _fill(points, origin, units, tree, job.start, job.stop), jobs))
    _box_inner_nodes(boxes)
    return tree


def grow_rounded(points: Array, splits: Splits, origin: Floats, unit: float) -> Tree:
    """As `grow`, with the points rounded. Unsorted points get boxes of no columns."""
    count, width = math.ceil(len(points) / LEAF), points.shape[1]
    pairs = math.ceil(width / 2)
    tree = Tree(
        np.empty((count, 0, LEAF), np.float32),
        Rounded.empty(count * LEAF, (count, pairs, LEAF)),
        _empty_boxes(count, width if len(splits.columns) > 1 else 0, np.float32),
        splits.order,
    )

    def fill(job: slice) -> None:
        placed, whole = np.empty(width, np.float32), np.zeros((LEAF, 2 * pairs), np.int16)
        row_pairs = whole.view(np.int32)
        _fill_rounded(points, origin, unit, tree, job.start, job.stop, placed, whole, row_pairs)

    list(in_threads(fill, chunks(count, 2 * THREADED_CELLS // (LEAF * width))))
    _box_inner_nodes(tree.boxes)
    return tree


def home_leaves(splits: Splits, queries: Array) -> Integers:
    """The leaf that each query falls in."""
    nodes = np.ones(len(queries), np.int32)
    _descend(splits, queries, nodes)
    return np.minimum(nodes - len(splits.columns), (len(splits.order) - 1) // LEAF)


def _empty_boxes(leaves: int, width: int, dtype: type) -> Array:
    boxes: Array = np.empty((2 << (leaves - 1).bit_length(), 2, width), dtype)
    boxes[len(boxes) // 2 + leaves :] = [[np.inf], [-np.inf]]
    return boxes


def _box_inner_nodes(boxes: Array) -> None:
    span = len(boxes) // 2
    while span > 1:
        children, span = boxes[span : 2 * span], span // 2
        np.minimum(children[::2, 0], children[1::2, 0], out=boxes[span : 2 * span, 0])
        np.maximum(children[::2, 1], children[1::2, 1], out=boxes[span : 2 * span, 1])


@kernel
def _write_keys(
    points: Array,
    units: Floats,
    caps: Floats,
    keys: Integers,
    size: int,
    columns: Integers,
    spreads: Floats,
) -> None:
    """Choose each node's column, and give its points integer keys that sort along that column."""
    for start in range(0, len(keys), size):
        node = keys[start : start + size]
        column = _widest_column(points, units, caps, node, spreads)
        columns[start // size] = column
        # Measured from a point in the node, float32 tells apart what a far origin would blur.
        origin, unit = points[node[0] & POINT_BITS, column], units[column]
        for place in range(len(node)):
            point = node[place] & POINT_BITS
            bits = np.int64(np.float32((points[point, column] - origin) * unit).view(np.int32))
            node[place] = (bits ^ ((bits >> 31) & 0x7FFFFFFF)) << 32 | point


@inlined
def _widest_column(
    points: Array, units: Floats, caps: Floats, keys: Integers, spreads: Floats
) -> int:
    spreads[:] = 0
    half = len(keys) // 2
    for place in range(0, half, max(half // 64, 6)):
        one, other = points[keys[place] & POINT_BITS], points[keys[half + place] & POINT_BITS]
        for column in range(len(spreads)):
            spreads[column] += min(abs(one[column] - other[column]) * units[column], caps[column])
    widest = 0
    for column in range(len(spreads)):
        if spreads[column] > spreads[widest]:
            widest = column
    return widest


@kernel
def _fill(points: Array, origin: Floats, units: Floats, tree: Tree, first: int, stop: int) -> None:
    width = points.shape[1]
    for leaf in range(first, stop):
        cells, box = tree.leaves[leaf], tree.boxes[len(tree.boxes) // 2 + leaf]
        for lane in range(LEAF):
            point = points[tree.order[min(leaf * LEAF + lane, len(points) - 1)]]
            for column in range(width):
                cells[column, lane] = (point[column] - origin[column]) * units[column]
        for column in range(width):
            values = simd.load(cells, column * LEAF)
            box[0, column], box[1, column] = simd.least(values), simd.greatest(values)


@kernel
def _fill_rounded(
    points: Array,
    origin: Floats,
    unit: float,
    tree: Tree,
    first: int,
    stop: int,
    placed: Array,
    whole: Array,
    row_pairs: Array,
) -> None:
    """`whole` is room for one leaf's rounded rows, and `row_pairs` is the same memory in pairs."""
    for leaf in range(first, stop):
        box = tree.boxes[len(tree.boxes) // 2 + leaf]
        low, high = box[0], box[1]
        low[:], high[:] = np.inf, -np.inf
        for lane in range(LEAF):
            place = leaf * LEAF + lane
            place_row(points[tree.order[min(place, len(points) - 1)]], origin, unit, placed)
            round_row(placed, whole[lane], tree.rounded, place)
            for column in range(len(low)):
                low[column] = min(low[column], placed[column])
                high[column] = max(high[column], placed[column])
        pairs = tree.rounded.pairs[leaf]
        for pair in range(len(pairs)):
            for lane in range(LEAF):
                pairs[pair, lane] = row_pairs[lane, pair]


@kernel
def _descend(splits: Splits, queries: Array, nodes: Integers) -> None:
    # Level by level, a handful of queries at a time, so that their look-ups overlap.
    for start in range(0, len(queries), LEAF):
        while nodes[start] < len(splits.columns):
            for query in range(start, min(start + LEAF, len(queries))):
                node = nodes[query]
                nodes[query] = 2 * node + (
                    queries[query, splits.columns[node]] >= splits.values[node]
                )
