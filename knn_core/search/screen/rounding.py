"""Rounds rows to 16-bit integers, whose dot products are twice as quick as float32's.

Each row has its own scale, so its error is a small share of its own length, whatever the others.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from knn_core.arrays import Array, Floats, aligned
from knn_core.search.screen.compiling import inlined, inlined_in_any_order, kernel

# Every rounded row is about this long. So its cells fit in 16 bits, and a dot product in 32.
ROUNDED_LENGTH = np.float32(32_000)
SHORTEST = np.float32(1e-9)  # added to each length, so that no scale vanishes


class Rounded(NamedTuple):
    """A row is near `scale * integers`; two columns' integers stand side by side as a pair."""

    pairs: Array  # int32, in three dimensions
    scales: Array  # (rows,)
    squares: Array  # (rows,) the squared length of `scale * integers`
    errors: Array  # (rows,) the distance to the true row, as a share of its length plus SHORTEST

    @classmethod
    def empty(cls, rows: int, shape: tuple[int, ...], dtype: type = np.float32) -> Self:
        scales, squares, errors = aligned((3, rows if math.prod(shape) else 0), dtype)
        return cls(aligned(shape, np.int32), scales, squares, errors)

    @classmethod
    def of(cls, placed: Array) -> Self:
        """Rows of float32, rounded. The pairs are (rows, 1, pairs of columns)."""
        rounded = cls.empty(len(placed), (len(placed), 1, math.ceil(placed.shape[1] / 2)))
        whole = rounded.pairs[:, 0].view(np.int16)
        whole[:, -1] = 0  # an odd column's partner
        _round_rows(placed, whole, rounded)
        return rounded


@kernel
def _round_rows(placed: Array, whole: Array, rounded: Rounded) -> None:
    for row in range(len(placed)):
        round_row(placed[row], whole[row], rounded, row)


@inlined
def place_row(row: Floats, origin: Floats, unit: float, placed: Array) -> None:
    for column in range(len(placed)):
        placed[column] = (row[column] - origin[column]) * unit


@inlined_in_any_order
def round_row(placed: Array, whole: Array, rounded: Rounded, row: int) -> None:
    """Write one row's integers to `whole`, and the rest to its entries in `rounded`."""
    square = np.float32(0)
    for column in range(len(placed)):
        square += placed[column] * placed[column]
    if square == np.inf:
        whole[:] = 0
        rounded.scales[row], rounded.squares[row], rounded.errors[row] = 0, np.inf, 0
        return
    scale = (np.sqrt(square) + SHORTEST) / ROUNDED_LENGTH
    factor, missed = np.float32(1) / scale, np.float32(0)
    for column in range(len(placed)):
        exact = placed[column] * factor
        nearest = np.rint(exact)
        whole[column] = np.int32(nearest)
        missed += (exact - nearest) * (exact - nearest)
    whole_square = np.int32(0)
    for column in range(len(placed)):
        whole_square = np.int32(whole_square + np.int32(whole[column]) * np.int32(whole[column]))
    rounded.scales[row] = scale
    rounded.squares[row] = np.float64(scale) ** 2 * whole_square
    rounded.errors[row] = np.sqrt(missed) / ROUNDED_LENGTH
