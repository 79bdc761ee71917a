"""Rule 1: distance is what float64 gives from coordinate differences."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from knn_core.arrays import Floats, Integers
from knn_core.threads import chunks

# Between these sizes, squares neither vanish nor overflow in float64.
SMALLEST_SAFE, LARGEST_SAFE = 1e-150, 1e150
CACHED_GAPS = 65_536  # gaps measured at a time: few enough to stay in the CPU's cache
RUNNING_TOTALS = 8  # squares are added up in this many interleaved totals


@dataclass(frozen=True)
class Metric:
    """distance = (sum of gap ** power) ** (1 / power), with one gap per column.

    The last `len(category_gaps)` columns hold category codes. Two different codes are that
    column's gap apart, however far apart the codes are as numbers.
    """

    power: float = 2.0
    category_gaps: tuple[float, ...] = ()
    resolution: float = 0.0  # lengths up to this are rounding alone, and tie with 0

    @property
    def is_euclidean(self) -> bool:
        """Whether lengths are straight lines between the points as they are."""
        return self.power == 2 and not self.category_gaps

    def gaps(self, a: Floats, b: Floats) -> Floats:
        """The signed gap in each column (the last axis), broadcasting over the other axes."""
        gaps: Floats
        if self._adds_by_column(a.shape[-1]):
            by_column = (np.moveaxis(side, -1, 0) for side in np.broadcast_arrays(a, b))
            gaps = np.moveaxis(np.subtract(*by_column, order="C"), 0, -1)
        else:
            gaps = np.subtract(a, b, order="C")
        if self.category_gaps:
            codes = gaps[..., -len(self.category_gaps) :]
            np.multiply(codes != 0, self.category_gaps, out=codes)
        return gaps

    def length(self, gaps: Floats) -> Floats:
        """Combine the gaps (the last axis) into distances."""
        distances: Floats
        if self.power == 1:
            distances = np.abs(gaps).sum(axis=-1)
        elif self.power == math.inf:
            distances = np.abs(gaps).max(axis=-1, initial=0.0)
        elif self.power == 2:
            distances = np.sqrt(_sum_of_squares(gaps))
            if (vanishing := distances < SMALLEST_SAFE).any():
                distances[vanishing] = self._rescaled_length(gaps[vanishing])
        else:
            distances = self._rescaled_length(gaps)
        return distances

    def between(self, a: Floats, b: Floats) -> Floats:
        """The distances between the rows of `a` and `b`, which broadcast against each other.

        >>> Metric().between(np.array([[0.0, 0.0]]), np.array([[3.0, 4.0], [0.0, 1.0]]))
        array([5., 1.])
        """
        return self.length(self.gaps(a, b))

    def measure(self, queries: Floats, points: Floats, which: Integers | None = None) -> Floats:
        """The distance from each query to every point, or to its row of `points[which]`."""
        width = len(points) if which is None else which.shape[1]
        distances = np.empty((len(queries), width))
        pairs = max(CACHED_GAPS // points.shape[1], 1)
        order: Literal["F", "C"] = "F" if self._adds_by_column(points.shape[1]) else "C"
        for across in chunks(width, pairs):
            some = np.asarray(points[across], order=order) if which is None else points
            for down in chunks(len(queries), pairs // width):
                others = some if which is None else some.take(which[down, across], axis=0)
                distances[down, across] = self.between(queries[down, None], others)
        return distances

    def distances(self, lengths: Floats) -> Floats:
        """What neighbours are said to be apart. A subclass may give any rising function."""
        return lengths

    def _adds_by_column(self, columns: int) -> bool:
        """NumPy is slow along a short axis, so such gaps are laid out one column after another."""
        return self.power == 2 or columns < RUNNING_TOTALS

    def _rescaled_length(self, gaps: Floats) -> Floats:
        """The same formula in units of the largest gap, where no power overflows or vanishes."""
        sizes = np.abs(gaps)
        unit = sizes.max(axis=-1, keepdims=True, initial=np.finfo(float).smallest_subnormal)
        total = ((sizes / unit) ** self.power).sum(axis=-1)
        distances: Floats = unit[..., 0] * total ** (1 / self.power)
        return distances


def _sum_of_squares(gaps: Floats) -> Floats:
    """Add the squares up in one fixed order, which the compiled screen follows to the last bit.

    So a distance does not depend on the batch that it was measured in.
    """
    squares = np.square(np.moveaxis(gaps, -1, 0), order="C")
    rounds = len(squares) // RUNNING_TOTALS
    total: Floats = np.zeros(squares.shape[1:])
    if rounds:
        in_rounds = squares[: rounds * RUNNING_TOTALS].reshape(rounds, RUNNING_TOTALS, *total.shape)
        totals = in_rounds.sum(axis=0)
        while half := len(totals) // 2:
            totals = totals[:half] + totals[half:]
        total = totals[0]
    for column in squares[rounds * RUNNING_TOTALS :]:
        total += column
    return total
