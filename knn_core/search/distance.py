"""Rule 1: distance is what float64 gives from coordinate differences."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Literal, Self

import numpy as np

from knn_core.arrays import Floats
from knn_core.errors import KNNError, check_choice
from knn_core.messages import quoted

POWERS = {"euclidean": 2.0, "manhattan": 1.0, "chebyshev": math.inf}
METRICS = (*POWERS, "minkowski")

# Between these sizes, squares neither vanish nor overflow in float64.
SMALLEST_SAFE, LARGEST_SAFE = 1e-150, 1e150
NARROW = 8


@dataclass(frozen=True)
class Metric:
    """distance = (sum of gap ** power) ** (1 / power), with one gap per column.

    The last `len(category_gaps)` columns hold category codes. Two different codes are that
    column's gap apart, however far apart the codes are as numbers.
    """

    power: float = 2.0
    category_gaps: tuple[float, ...] = ()
    resolution: float = 0.0  # lengths up to this are rounding alone, and tie with 0

    @classmethod
    def named(cls, name: str, p: float = 2, category_gaps: tuple[float, ...] = ()) -> Self:
        """The metric with this name; `p` counts for "minkowski" alone."""
        check_choice("metric", name, METRICS)
        if isinstance(p, bool) or not isinstance(p, Real) or not p >= 1:
            raise KNNError(f"p must be a number of at least 1, not {quoted(p)}.")
        return cls(POWERS.get(name, float(p)), category_gaps)

    def gaps(self, a: Floats, b: Floats) -> Floats:
        """The signed gap in each column (the last axis), broadcasting over the other axes."""
        # NumPy is slow along a short axis, so few columns are laid out one after another.
        order: Literal["F", "C"] = "F" if a.shape[-1] <= NARROW else "C"
        gaps: Floats = np.subtract(a, b, order=order)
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
            distances = np.sqrt(np.einsum("...j,...j->...", gaps, gaps))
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

    def distances(self, lengths: Floats) -> Floats:
        """What neighbours are said to be apart. A subclass may give any rising function."""
        return lengths

    def _rescaled_length(self, gaps: Floats) -> Floats:
        """The same formula in units of the largest gap, where no power overflows or vanishes."""
        sizes = np.abs(gaps)
        unit = sizes.max(axis=-1, keepdims=True, initial=np.finfo(float).smallest_subnormal)
        total = ((sizes / unit) ** self.power).sum(axis=-1)
        distances: Floats = unit[..., 0] * total ** (1 / self.power)
        return distances
