"""How far an estimate can be off, and so which points the screen must keep.

The tree holds coordinates less an origin, times a power of two. Storing a point x or a query q
moves it by at most a share `p` of its length, and the estimate's own arithmetic is off by at most
a share `s`. Since |x| <= |q| + D, the root r of an estimate and the true distance D satisfy

    |r - D|  <=  e * D + 2 * p * |q|,    where e = p + s.

So the error depends on the query and the distance alone, and an outlier among the points costs
nothing. If the k-th smallest root is r, then k points lie within (r + 2p|q|) / (1 - e), and no
point with a seat has a root above

    r * growth + slack,    growth = (1 + e) / (1 - e),    slack = 2p|q| * (1 + growth).

Products of rounded rows are exact in integers. Scaling them and adding |x|² + |q|² in float32 is
off by at most 2 eps (|x| + |q|)², which is at most 4 eps D² + 16 eps |q|². The first term is within
`s`. The second is the *blur*, which is added to the estimate before its root and to the limit.
"""

from typing import NamedTuple

import numpy as np

from knn_core.arrays import Floats
from knn_core.search.screen.rounding import SHORTEST, Rounded
from knn_core.search.seats import TOLERANCE

FARTHEST_QUERY = 1e15  # beyond this a square could overflow, so every point is a candidate
EPS32 = float(np.finfo(np.float32).eps)


class Allowance(NamedTuple):
    growth: float
    slacks: Floats
    blurs: Floats


def rounding_error(rounded: Rounded, width: int) -> float:
    """The share `p` for these rows, with room for the float32 in which it was measured."""
    return float(rounded.errors.max()) * (1 + 2 * (width + 8) * EPS32) + 2 * EPS32


def allowance(
    lengths: Floats, width: int, dtype: type, power: float, placing: float, *, rounded: bool
) -> Allowance:
    """For queries at `lengths` from the origin. `placing` is what `p` has beyond a float's own."""
    precision: np.finfo[np.floating] = np.finfo(dtype)
    eps = float(precision.eps)
    summing = (width + 8) * eps
    placing = (placing + eps) * (1 + summing)
    error = placing + summing
    growth = (1 + error) / (1 - error) * (1 + 2 * TOLERANCE)
    vanishing = (width * 4 * float(precision.tiny)) ** (1 / power)
    is_far = lengths >= FARTHEST_QUERY
    lengths = np.where(is_far, 0, lengths) + (float(SHORTEST) if rounded else 0)
    slacks = (2 * placing * lengths + 2 * vanishing) * (1 + growth)
    slacks[is_far] = np.inf
    blurs = 16 * eps * (growth * lengths) ** 2 if rounded else np.zeros(len(lengths))
    return Allowance(growth, slacks, blurs)
