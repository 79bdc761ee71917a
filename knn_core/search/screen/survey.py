"""Looks at a sample of a wide table, to learn whether it has a structure worth using."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from knn_core.arrays import Array, Floats
from knn_core.search.screen.compiling import inlined_in_any_order, kernel

SAMPLE, PROBES = 768, 32
FAR = 1e15  # coordinates are clipped here, which shortens distances and avoids overflow


@dataclass(frozen=True)
class Survey:
    sample: Array  # centred rows, in random order
    contrast: float  # a nearest row's squared distance, as a share of a typical row's

    @classmethod
    def of(cls, points: Floats, origin: Floats, unit: float) -> Self:
        chosen = np.random.default_rng(0).choice(len(points), SAMPLE, replace=False)
        sample = centred(points[chosen], origin, unit)
        squares = np.sort(squared_distances(sample), axis=1)
        nearest, typical = squares[:, 0], squares[:, squares.shape[1] // 2]
        return cls(sample, float(np.sort(nearest / typical.clip(min=1e-30))[PROBES // 2]))

    def boxes_prune(self, columns: int) -> bool:
        """Whether a tree on so many columns would skip enough leaves to repay sorting."""
        return self.contrast < 0.1 + 3 / columns  # where both ways timed alike, at 12 to 300

    @property
    def has_structure(self) -> bool:
        """Whether some rows are far nearer than independent columns would put them."""
        # Among Gaussian rows the contrast is about exp(-4.2 / sqrt(columns)).
        return bool(self.contrast < np.exp(-6.5 / np.sqrt(self.sample.shape[1])))


def squared_distances(sample: Array) -> Array:
    """From each of the first few rows to each of the others."""
    squares = np.empty((len(sample) - PROBES, PROBES), np.float32)
    _fill_squares(np.ascontiguousarray(sample, np.float32), squares)
    return squares.T


def centred(points: Floats, origin: Floats, unit: float) -> Array:
    """`(points - origin) * unit` in float32, clipped."""
    result = np.empty(points.shape, np.float32)
    _centre(points, origin, unit, result)
    return result


@kernel
def _centre(points: Floats, origin: Floats, unit: float, result: Array) -> None:
    for row in range(len(points)):
        for column in range(len(origin)):
            result[row, column] = min(max((points[row, column] - origin[column]) * unit, -FAR), FAR)


@kernel
def _fill_squares(sample: Array, squares: Array) -> None:
    for other in range(len(squares)):
        for probe in range(PROBES):
            squares[other, probe] = _square(sample[probe], sample[PROBES + other])


@inlined_in_any_order
def _square(a: Array, b: Array) -> np.float32:
    total = np.float32(0)
    for column in range(len(a)):
        total += (a[column] - b[column]) * (a[column] - b[column])
    return total
