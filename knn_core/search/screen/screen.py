"""Proposes candidates for each query: few, and provably including every point with a seat.

The tree holds coordinates less an origin, times a power of two, rounded to its precision. With
`e` the relative rounding of that step and of the estimate's arithmetic, a point x and a query q
at true distance D (in those units) have an estimate whose root lies within

    e * (D + |x| + |q|)  <=  2 * e * (D + |q|)

of D, because |x| <= |q| + D. So the error depends on the query and the distance alone, and an
outlier among the points costs nothing. The limit allows for it twice: once because the k-th
estimate may be too small, and once because a true neighbour's estimate may be too large.

A projection, or an unusual power, gives only a floor under D. Then a first scan finds k likely
points, their true distances give a radius, and a second scan lists all whose floor is inside it.
"""

import math
import threading
from collections.abc import Callable, Generator, Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from knn_core.arrays import Array, Floats, Integers
from knn_core.search.distance import Metric
from knn_core.search.screen import scan, simd, tree
from knn_core.search.screen.projection import MEASURING_COST, Projection
from knn_core.search.seats import TOLERANCE
from knn_core.threads import chunks, thread_count

# Which queries, their candidate points (padded with others), and how many each really has.
Candidates = tuple[Integers, Integers, Integers]

LISTED_CELLS = 1 << 21  # queries x capacity in one call of the kernel
BLOCK_CELLS = 1 << 18  # queries x candidates handed on at a time
GAPS_PER_JOB = 4e9  # a fraction of a second, so that progress moves and an interrupt is heard
SMALLEST_SHARED_JOB = 1e8  # about a millisecond, below which threads cost more than they save
STEEPEST_POWER = 8  # above it powers overflow, and the largest gap is a close floor anyway
FARTHEST_QUERY = 1e15


class Screen:
    def __init__(self, points: Floats, metric: Metric, *, may_project: bool = True) -> None:
        self._points, self._metric = points, metric
        self._full_width: Screen | None = None
        self._building = threading.Lock()
        self._numbers = points.shape[1] - len(metric.category_gaps)
        sample = points[:: max(len(points) // 63, 1), : self._numbers]
        self._centre = np.sort(sample, axis=0)[len(sample) // 2]
        spread = np.median(np.abs(sample - self._centre).max(axis=1, initial=0))
        spread = max((spread, *metric.category_gaps)) or 1.0
        self._unit = 2.0 ** -max(math.frexp(spread)[1], -900)

        self._projection = None
        if may_project and metric.power == 2 and not metric.category_gaps:
            self._projection = Projection.if_it_pays(points, self._centre, self._unit)
        if self._projection:
            points = self._projection(points)
            self._origin, self._units = np.zeros(points.shape[1]), np.ones(points.shape[1])
        else:
            # Codes are stored as they are: at least 1 apart, and no category's gap exceeds 1.
            codes = np.zeros(len(metric.category_gaps))
            self._origin = np.append(self._centre, codes)
            self._units = np.append(np.full(self._numbers, self._unit), codes + 1)
        numbers = points.shape[1] - len(metric.category_gaps)
        caps = np.append(np.full(numbers, np.inf), np.multiply(metric.category_gaps, self._unit))

        self._splits = tree.split(points, self._units, caps)
        self._dtype = np.float64 if self._blurred_by_float32(points, numbers) else np.float32
        self._tree = tree.grow(points, self._splits.order, self._origin, self._units, self._dtype)
        kind, power = _formula_for(metric.power)
        self._formula = scan.Formula(kind, self._dtype(power), numbers, caps.astype(self._dtype))
        self._floor_only = bool(self._projection) or metric.power not in (1, 2, math.inf)

    def plan(self, queries: Floats, k: int, largest_job: int) -> tuple[Integers, int]:
        """An order that puts nearby queries together, and how many of them make one job."""
        if len(queries) <= scan.GROUP:
            return np.arange(len(queries)), largest_job
        homes = np.concatenate(
            [
                tree.home_leaves(self._splits, self._placed(queries[chunk]))
                for chunk in chunks(len(queries), LISTED_CELLS // queries.shape[1])
            ]
        )
        # NumPy sorts 16-bit keys by radix, in linear time.
        keys = (homes >> max(len(self._tree.leaves).bit_length() - 16, 0)).astype(np.uint16)
        # With few columns the tree skips nearly every leaf, however many there are.
        leaves, width, _ = self._tree.leaves.shape
        gaps_per_query = min(leaves, 2 ** min(width, 30)) * width * tree.LEAF
        size = min(
            largest_job,
            GAPS_PER_JOB // gaps_per_query,
            LISTED_CELLS // queries.shape[1],
        )
        if len(queries) * (gaps_per_query + 5000 * k) < SMALLEST_SHARED_JOB:
            return np.argsort(keys, kind="stable"), largest_job
        rounds = math.ceil(len(queries) / max(size, scan.GROUP) / thread_count())
        size = math.ceil(len(queries) / (rounds * thread_count()))
        return np.argsort(keys, kind="stable"), min(size, largest_job)

    def candidates(
        self, queries: Floats, k: int, measure: Callable[[Floats, Integers], Floats]
    ) -> Iterator[Candidates]:
        """Yield blocks of candidates until every query has been in one."""
        placed = self._placed(queries)
        growth, slacks = self._allowance(queries)
        with np.errstate(over="ignore"):
            coordinates = ((placed - self._origin) * self._units).astype(self._dtype)
        coordinates[np.isinf(slacks)] = 0
        request = scan.Request(
            coordinates,
            tree.home_leaves(self._splits, placed),
            slacks,
            np.full(len(queries), np.inf, self._dtype),
            growth,
            k,
            self._seeds(k),
        )
        if self._floor_only:
            radii = np.empty(len(queries))
            likely = request._replace(growth=1.0, slacks=np.zeros(len(queries)))
            for which, points, _ in self._scan(likely, k):
                radii[which] = measure(queries[which], points[:, :k]).max(axis=1)
            with np.errstate(over="ignore"):
                limits = (radii * self._unit * growth + slacks) ** float(self._formula.power)
                request = request._replace(limits=limits.astype(self._dtype), k=0, seeds=0)
        if not self._projection:
            yield from self._scan(request, k)
            return
        # For a query far off the principal components, the floor lets too many points through.
        unserved = yield from self._scan(request, k, len(self._points) // MEASURING_COST)
        if len(unserved):
            with self._building:
                self._full_width = self._full_width or Screen(
                    self._points, self._metric, may_project=False
                )
            for which, points, counts in self._full_width.candidates(queries[unserved], k, measure):
                yield unserved[which], points, counts

    def _placed(self, queries: Floats) -> Floats:
        return self._projection(queries) if self._projection else queries

    def _allowance(self, queries: Floats) -> tuple[float, Floats]:
        """The factor and the addend that widen a radius to cover rounding and the seats' edge."""
        precision = np.finfo(self._dtype)
        width = queries.shape[1]
        placing = float(precision.eps) + (self._projection.rounding if self._projection else 0)
        summing = (width + 8) * float(precision.eps)
        offsets = Metric(min(self._metric.power, 2) // 1)  # never shorter than the metric itself
        with np.errstate(over="ignore"):
            lengths = offsets.between(queries[:, : self._numbers], self._centre) * self._unit
        vanishing = (width * 4 * float(precision.tiny)) ** (1 / float(self._formula.power))
        slacks = np.where(lengths < FARTHEST_QUERY, 5 * placing * lengths + 3 * vanishing, np.inf)
        return 1 + 5 * (
            placing + summing
        ) + 2 * TOLERANCE, slacks + self._metric.resolution * self._unit

    def _blurred_by_float32(self, points: Floats, numbers: int) -> bool:
        """Whether points in one leaf are often too close, for their distance from the origin."""
        order = self._splits.order
        firsts = np.arange(0, len(order) - 1, max(len(order) // 4096, 1) * tree.LEAF)
        one, other = points[order[firsts]], points[order[firsts + 1]]
        with np.errstate(over="ignore"):
            gaps = (np.abs(one - other) * self._units).max(axis=1)
            sizes = (np.abs(one - self._origin) * self._units)[:, :numbers].max(axis=1, initial=0)
        blurred = (gaps > 0) & ((gaps < 1e-5 * sizes) | (gaps < 1e-12) | (sizes > 1e12))
        return (
            bool(blurred.sum() > 0.1 * len(blurred))
            or len(order) > 2**24 > numbers < points.shape[1]
        )

    def _seeds(self, k: int) -> int:
        leaves = max(2 * k // tree.LEAF + 1, min(self._tree.leaves.shape[1] // 2, 4))
        return 1 << (leaves - 1).bit_length()

    def _scan(
        self, request: scan.Request, k: int, most: float = math.inf
    ) -> Generator[Candidates, None, Integers]:
        """Run the kernel, and again with more room for the queries that ran out of it.

        Returns the queries that it gave up on, for having well over `most` candidates.
        """
        waiting: Integers = np.arange(len(request.queries))
        capacity = 2 * k + 3 * tree.LEAF
        while len(waiting):
            capacity = min(capacity, len(self._tree.order))
            overflowed = []
            for chunk in chunks(len(waiting), LISTED_CELLS // capacity):
                which = waiting[chunk]
                found, counts = self._run(request, which, capacity)
                overflowed.append(which[counts == scan.OVERFLOWED])
                for rows, points in _blocks(found, counts):
                    yield which[rows], points, counts[rows]
            waiting = np.concatenate(overflowed)
            if capacity >= most:
                break
            capacity *= 8
        return waiting

    def _run(self, request: scan.Request, which: Integers, capacity: int) -> tuple[Array, Array]:
        if len(which) < len(request.queries):
            per_query = ("queries", "homes", "slacks", "limits")
            request = request._replace(
                **{name: getattr(request, name)[which] for name in per_query}
            )
        slots, dtype = min(len(which), scan.GROUP), self._dtype
        scratch = scan.Scratch(
            columns=tree.aligned((request.queries.shape[1], scan.GROUP), dtype),
            limits=np.empty(scan.GROUP, dtype),
            best=tree.aligned((slots, math.ceil(request.k / simd.RANKS) * simd.RANKS), dtype),
            counts=np.empty(scan.GROUP, np.int64),
            places=np.empty((slots, capacity), np.int32),
            estimates=np.empty((slots, capacity), dtype),
            slots=np.empty(scan.GROUP, np.int64),
            leaf_estimates=tree.aligned((4, simd.LANES), dtype),
        )
        scratch.columns[:] = 0
        found, counts = np.empty(len(which) * capacity, np.intp), np.empty(len(which), np.int64)
        scan.scan(self._tree, self._formula, request, scratch, found, counts)
        return found, counts


def _formula_for(power: float) -> tuple[int, float]:
    if power > STEEPEST_POWER:
        return scan.LARGEST, 1.0
    return {1.0: scan.SIZES, 2.0: scan.SQUARES}.get(power, scan.POWERS), power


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
