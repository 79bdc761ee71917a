"""Numbers that stand for "not measured", such as -999 among heights."""

import numpy as np

from knn_core.arrays import Floats

_NINES = [10.0**digits - 1 for digits in range(2, 10)]
CODES = frozenset(
    [*_NINES, *(-nines for nines in _NINES), -1, -9, -99.9, -99.99, 999.9, -999.9, -999.25, 9999.9]
)
FAR = 3  # times the range of the other values; a long tail, as of incomes, seldom jumps so far
FEWEST_OTHERS = 3  # different values, to show what the range is


def missing_codes(known: Floats) -> tuple[float, ...]:
    """The usual codes that lie far from the other values. A code in most rows is a real value.

    >>> missing_codes(np.array([150, 172, 196, 181, -999.0]))
    (-999.0,)
    """
    if not len(known) or not {known.min(), known.max()} & CODES:
        return ()
    is_code = np.isin(known, list(CODES))
    others = np.unique(known[~is_code])
    if len(others) < FEWEST_OTHERS:
        return ()
    low, high = others[0], others[-1]
    codes, counts = np.unique_counts(known[is_code])
    is_far = np.maximum(low - codes, codes - high) > FAR * (high - low)
    is_only_negative = (codes <= -99) & (low >= 0)
    is_chance = (codes == 99) & (counts == 1)  # an ordinary enough number to be an outlier
    found = (is_far | is_only_negative) & ~is_chance & (counts < len(known) / 2)
    return tuple(codes[found].tolist())
