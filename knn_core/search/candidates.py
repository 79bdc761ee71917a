"""What the two screens share: the frame that they work in, and the blocks that they hand on."""

import math
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from knn_core.arrays import Floats, Integers

BLOCK_CELLS = 1 << 18  # queries x candidates handed on at a time


class Frame(NamedTuple):
    """`(point - centre) * unit` is about 1 for a typical point, which suits float32."""

    centre: Floats
    unit: float  # a power of two, so that multiplying by it rounds nothing

    @classmethod
    def of(cls, points: Floats, least_spread: float = 0) -> Self:
        sample = points[:: max(len(points) // 63, 1)]
        centre = np.sort(sample, axis=0)[len(sample) // 2]
        spreads = np.sort(np.abs(sample - centre).max(axis=1, initial=0))
        spread = max(spreads[len(sample) // 2], least_spread) or 1.0
        return cls(centre, 2.0 ** -max(math.frexp(spread)[1], -900))


class Candidates(NamedTuple):
    queries: Integers  # (queries,) positions among those asked about
    points: Integers  # (queries, width) padded with other points
    counts: Integers  # (queries,) how many each query really has


def in_blocks(found: Integers, counts: Integers) -> Iterator[Candidates]:
    """Cut lists that lie end to end into blocks that need little padding.

    `found` has room to spare for the longest list. A query with a negative count is left out.
    """
    ends = counts.clip(min=0).cumsum()
    starts = ends - counts
    found[ends[-1] :][: max(counts.max(), 0)] = 0  # the last query's padding

    def padded(rows: Integers) -> Candidates:
        windows = sliding_window_view(found, counts[rows].max())
        return Candidates(rows, windows[starts[rows]], counts[rows])

    cells = int(counts.max()) * len(counts)
    if counts.min() > 0 and cells <= min(1.5 * counts.sum(), BLOCK_CELLS):
        yield padded(np.arange(len(counts)))
        return
    order = np.argsort(counts)
    ranked = counts[order]
    start = int(np.searchsorted(ranked, 0))
    while start < len(order):
        widest = 2 * int(ranked[start])
        stop = min(int(np.searchsorted(ranked, widest)), start + max(BLOCK_CELLS // widest, 1))
        yield padded(order[start:stop])
        start = stop


def with_padding_infinite(distances: Floats, counts: Integers) -> Floats:
    if counts.min() < distances.shape[1]:
        distances[np.arange(distances.shape[1]) >= counts[:, None]] = np.inf
    return distances
