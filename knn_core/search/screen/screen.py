"""Proposes candidates for each query: few, and provably including every point with a seat.

Estimates come from differences or, for a wide Euclidean table, from products of rounded rows.
`bounds.py` shows how far either can be off.

A projection, or an unusual power, gives only a floor under the distance. Then a first scan finds
k likely points, their true distances give a radius, and a second scan lists all whose floor is
inside it.
"""

import math
import threading
from collections.abc import Iterator
from enum import IntEnum, auto

import numpy as np

from knn_core.arrays import Floats, Integers
from knn_core.search.candidates import Candidates, Frame, with_padding_infinite
from knn_core.search.distance import Metric
from knn_core.search.screen import bounds, measuring, scan, tree
from knn_core.search.screen.estimates import Formula, Kind
from knn_core.search.screen.listing import LISTED_CELLS, listed
from knn_core.search.screen.projection import MEASURING_COST, Projection
from knn_core.search.screen.rounding import Rounded
from knn_core.search.screen.survey import SAMPLE, Survey
from knn_core.threads import chunks, thread_count

GAPS_PER_JOB = 8e9  # a fraction of a second, so that progress moves and an interrupt is heard
SMALLEST_SHARED_JOB = 2e8  # about 3 ms, below which threads cost more than they save
GAPS_PER_NEIGHBOR = 5000  # what ranking, measuring and counting one neighbour costs
STEEPEST_POWER = 8  # above it powers overflow, and the largest gap is a close floor anyway
# With fewer columns, scaling a product costs more than it saves. With more, float32 cannot sum a
# row's length well enough to keep its integers in range.
ROUNDED_WIDTHS = range(12, 100_000)
BLURRING_SLACK = 1e-3  # of the table's spread: about the gap between neighbours in a large one
FEW_QUERIES = 8  # measuring every point for this many is quicker than building another screen


class Grade(IntEnum):
    """Ways to hold the points, from the quickest to the finest."""

    PROJECTED = auto()
    ROUNDED = auto()
    SINGLE = auto()
    DOUBLE = auto()


class Screen:
    def __init__(self, points: Floats, metric: Metric, quickest: Grade = Grade.PROJECTED) -> None:
        self._points, self._metric = np.ascontiguousarray(points), metric
        points = self._points
        self._finer: Screen | None = None
        self._building = threading.Lock()
        self._numbers = points.shape[1] - len(metric.category_gaps)
        least_spread = max(metric.category_gaps, default=0)
        self._centre, self._unit = Frame.of(points[:, : self._numbers], least_spread)

        may_round = quickest <= Grade.ROUNDED and metric.is_euclidean
        self._projection, survey = None, None
        if may_round and points.shape[1] in ROUNDED_WIDTHS and len(points) >= SAMPLE:
            survey = Survey.of(points, self._centre, self._unit)
            if quickest == Grade.PROJECTED:
                self._projection = Projection.if_it_pays(
                    survey, len(points), self._centre, self._unit
                )
        if self._projection:
            points = self._projection(points)
            self._origin, self._units = np.zeros(points.shape[1]), np.ones(points.shape[1])
        else:
            # Codes are stored as they are: at least 1 apart, and no category's gap exceeds 1.
            codes = np.zeros(len(metric.category_gaps))
            self._origin = np.append(self._centre, codes)
            self._units = np.append(np.full(self._numbers, self._unit), codes + 1)
        self._is_rounded = may_round and points.shape[1] in ROUNDED_WIDTHS
        self._floor_only = bool(self._projection) or metric.power not in (1, 2, math.inf)
        self._grow(points, not survey or survey.boxes_prune(points.shape[1]), quickest)

    def plan(
        self, queries: Floats, chosen: Integers, k: int, largest_job: int
    ) -> tuple[Integers, int]:
        """The chosen queries with nearby ones together, and how many of them make one job."""
        count = len(chosen)
        if count <= scan.GROUP:
            return chosen, largest_job
        homes = np.concatenate(
            [
                tree.home_leaves(self._splits, self._placed(queries[chunk]))
                for chunk in chunks(len(queries), LISTED_CELLS // queries.shape[1])
            ]
        )[chosen]
        # NumPy sorts 16-bit keys by radix, in linear time.
        leaves, width = len(self._tree.leaves), len(self._origin)
        keys = (homes >> max(leaves.bit_length() - 16, 0)).astype(np.uint16)
        in_order = chosen[np.argsort(keys, kind="stable")]
        # With few columns the tree skips nearly every leaf, however many there are.
        gaps_per_query = min(leaves, 2 ** min(width, 30)) * width * tree.LEAF
        size = min(
            largest_job,
            GAPS_PER_JOB // gaps_per_query,
            LISTED_CELLS // queries.shape[1],
        )
        if count * (gaps_per_query + GAPS_PER_NEIGHBOR * (k + 4)) < SMALLEST_SHARED_JOB:
            return in_order, largest_job
        rounds = math.ceil(count / max(size, scan.GROUP) / thread_count())
        size = 4 * math.ceil(count / (4 * rounds * thread_count()))  # scanned in fours
        return in_order, min(size, largest_job)

    def measured(self, queries: Floats, k: int) -> Iterator[tuple[Candidates, Floats]]:
        """Yield blocks of candidates with their true distances, which are infinite for padding."""
        for block in self.candidates(queries, k):
            distances = self._measure(queries.take(block.queries, axis=0), block.points)
            yield block, with_padding_infinite(distances, block.counts)

    def candidates(self, queries: Floats, k: int) -> Iterator[Candidates]:
        """Yield blocks of candidates until every query has been in one."""
        request, everyone = self._request(queries, k), np.arange(len(queries))
        # A projection or rounding can let too many points through: for a query far off the
        # principal components, say, or in a tight cluster far from the centre.
        # So can float32, for a query far from every point.
        is_blurred = self._dtype == np.float32 and request.slacks.max() > BLURRING_SLACK
        is_coarse = self._is_rounded or self._projection or is_blurred
        most = max(len(self._points) // MEASURING_COST, 4 * k + 400) if is_coarse else math.inf
        if self._floor_only:
            request = self._with_measured_limits(request, queries, most)
        unserved = yield from listed(self._tree, self._formula, request, everyone, k, most)
        if len(unserved) <= FEW_QUERIES and not self._finer:
            yield from listed(self._tree, self._formula, request, unserved, k, math.inf)
        elif len(unserved):
            for block in self._finer_screen().candidates(queries[unserved], k):
                yield block._replace(queries=unserved[block.queries])

    def _measure(self, queries: Floats, which: Integers) -> Floats:
        if self._metric.is_euclidean:
            distances = measuring.euclidean(queries, self._points, which)
            if distances is not None:
                return distances
        return self._metric.measure(queries, self._points, which)

    def _grow(self, points: Floats, worth_sorting: bool, quickest: Grade) -> None:
        gaps = self._metric.category_gaps
        numbers = points.shape[1] - len(gaps)
        caps = np.append(np.full(numbers, np.inf), np.multiply(gaps, self._unit))
        if worth_sorting or not self._is_rounded:
            self._splits = tree.split(points, self._units, caps)
        else:
            self._splits = tree.unsorted(len(points))
        if self._is_rounded:
            self._tree = tree.grow_rounded(points, self._splits, self._origin, self._units[0])
            self._rounding = bounds.rounding_error(self._tree.rounded, numbers)
        else:
            is_double = quickest == Grade.DOUBLE or self._blurred_by_float32(points, numbers)
            precision = np.float64 if is_double else np.float32
            self._tree = tree.grow(points, self._splits, self._origin, self._units, precision)
        self._dtype = self._tree.boxes.dtype.type
        kind, power = (Kind.PRODUCTS, 2) if self._is_rounded else _formula_for(self._metric.power)
        self._formula = Formula(kind.value, self._dtype(power), numbers, caps.astype(self._dtype))

    def _finer_screen(self) -> "Screen":
        if self._projection:
            grade = Grade.ROUNDED
        else:
            grade = Grade.SINGLE if self._is_rounded else Grade.DOUBLE
        with self._building:
            self._finer = self._finer or Screen(self._points, self._metric, grade)
        return self._finer

    def _placed(self, queries: Floats) -> Floats:
        return self._projection(queries) if self._projection else queries

    def _request(self, queries: Floats, k: int) -> scan.Request:
        placed, width = self._placed(queries), queries.shape[1]
        with np.errstate(over="ignore"):
            offsets = (queries[:, : self._numbers] - self._centre) * self._unit
            if self._metric.power < 2:  # never shorter than by the metric itself
                lengths = np.abs(offsets).sum(axis=1)
            else:
                lengths = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
            coordinates = ((placed - self._origin) * self._units).astype(self._dtype)
        coordinates[lengths >= bounds.FARTHEST_QUERY] = 0
        rounded = Rounded.empty(0, (0, 0, 0), self._dtype)
        placing = self._projection.rounding if self._projection else 0.0
        if self._is_rounded:
            rounded = Rounded.of(coordinates)
            placing += max(bounds.rounding_error(rounded, width), self._rounding)
        power = float(self._formula.power)
        allowed = bounds.allowance(
            lengths, width, self._dtype, power, placing, rounded=self._is_rounded
        )
        return scan.Request(
            queries=coordinates,
            rounded=rounded,
            homes=tree.home_leaves(self._splits, placed),
            slacks=allowed.slacks + self._metric.resolution * self._unit * allowed.growth,
            blurs=allowed.blurs,
            limits=np.full(len(queries), np.inf, self._dtype),
            growth=allowed.growth,
            k=k,
            seeds=self._seeds(k),
        )

    def _with_measured_limits(
        self, request: scan.Request, queries: Floats, most: float
    ) -> scan.Request:
        """The request for a second scan, out to the true distance of k likely points."""
        k, radii, nothing = request.k, np.full(len(queries), np.inf), np.zeros(len(queries))
        likely = request._replace(growth=1.0, slacks=nothing, blurs=nothing)
        for block in listed(self._tree, self._formula, likely, np.arange(len(queries)), k, most):
            distances = self._measure(queries[block.queries], block.points[:, :k])
            radii[block.queries] = distances.max(axis=1)
        with np.errstate(over="ignore"):
            roots = radii * self._unit * request.growth + request.slacks
            limits = (roots ** float(self._formula.power) + request.blurs).astype(self._dtype)
        return request._replace(limits=limits, k=0, seeds=0)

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
        if len(self._splits.columns) == 1:
            return 0
        leaves = max(2 * k // tree.LEAF + 1, min(len(self._origin) // 2, 4))
        return 1 << (leaves - 1).bit_length()


def _formula_for(power: float) -> tuple[Kind, float]:
    if power > STEEPEST_POWER:
        return Kind.LARGEST, 1.0
    return {1.0: Kind.SIZES, 2.0: Kind.SQUARES}.get(power, Kind.POWERS), power
