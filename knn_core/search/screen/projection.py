"""Screens wide tables on their leading principal components.

Projecting onto orthonormal directions never lengthens a Euclidean distance, so the projected
distance is a floor under the true one. Real tables have few directions that matter, which makes
the floor both cheap and close.
"""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

import numpy as np
from threadpoolctl import ThreadpoolController

from knn_core.arrays import Array, Floats
from knn_core.search.screen.compiling import kernel
from knn_core.threads import chunks, in_threads

FEWEST_COLUMNS, FEWEST_POINTS = 24, 4000
MOST_COMPONENTS = 128
SAMPLE, PROBES = 384, 48
# Measuring one gap exactly takes about as long as estimating this many.
MEASURING_COST = 150
FAR = 1e15  # coordinates are clipped here, which shortens distances and avoids overflow

_blas_lock = threading.Lock()


@cache
def _thread_pools() -> Any:
    return ThreadpoolController()


@contextmanager
def _one_blas_thread() -> Iterator[None]:
    """The limit is process-wide, so callers take turns, or one would restore another's."""
    with _blas_lock, _thread_pools().limit(limits=1, user_api="blas"):
        yield


@dataclass(frozen=True)
class Projection:
    origin: Floats
    unit: float
    directions: Array  # (columns, components) float32, orthonormal to rounding

    @classmethod
    def if_it_pays(cls, points: Floats, origin: Floats, unit: float) -> Self | None:
        """The projection that a trial on a sample finds cheapest; None if that is none at all."""
        count, width = points.shape
        if width < FEWEST_COLUMNS or count < FEWEST_POINTS:
            return None
        chosen = np.random.default_rng(0).choice(count, 3 * SAMPLE, replace=False)
        sample = _centred(points[chosen], origin, unit)
        with _one_blas_thread():
            directions = _leading_directions(
                sample[:SAMPLE], min(width // 2, MOST_COMPONENTS, max(100_000 // width, 32))
            )
            components = _cheapest_components(sample[SAMPLE:], directions, count)
        return cls(origin, unit, directions[:, :components].copy()) if components else None

    @property
    def rounding(self) -> float:
        """A projected point is off by at most this fraction of the point's own length."""
        width, components = self.directions.shape
        return float((width + 4) * math.sqrt(components) * np.finfo(np.float32).eps)

    def __call__(self, points: Floats) -> Floats:
        projected = np.empty((len(points), self.directions.shape[1]))

        def project(chunk: slice) -> None:
            projected[chunk] = _centred(points[chunk], self.origin, self.unit) @ self.directions

        with _one_blas_thread():
            list(in_threads(project, chunks(len(points), 250_000 // points.shape[1])))
        return projected


def _centred(points: Floats, origin: Floats, unit: float) -> Array:
    centred = np.empty(points.shape, np.float32)
    _centre(points, origin, unit, centred)
    return centred


@kernel
def _centre(points: Floats, origin: Floats, unit: float, centred: Array) -> None:
    for row in range(len(points)):
        for column in range(len(origin)):
            centred[row, column] = min(
                max((points[row, column] - origin[column]) * unit, -FAR), FAR
            )


def _leading_directions(sample: Array, count: int) -> Array:
    """Near enough the principal components, by one round of subspace iteration."""
    sample = sample.astype(np.float64)
    spanning = sample.T @ (sample @ sample[:count].T)
    basis = np.linalg.qr(spanning).Q
    coordinates = sample @ basis
    rotation = np.linalg.eigh(coordinates.T @ coordinates).eigenvectors[:, ::-1]
    directions: Array = (basis @ rotation).astype(np.float32)
    return directions


def _cheapest_components(sample: Array, directions: Array, count: int) -> int:
    """Weigh a longer scan against the false candidates that a shorter one lets through."""
    width, most = directions.shape
    sample = sample.astype(np.float64)
    nearest = _squared_distances(sample).min(axis=1, keepdims=True)
    projected = sample @ directions
    costs = {0: float(count * width)}
    for components in {min(size, most) for size in (4, 8, 12, 16, 24, 32, 48, 64, 96, 128)}:
        passing = (_squared_distances(projected[:, :components]) <= nearest).sum(axis=1).mean()
        # The sample's neighbours are farther off than the table's, and flatter the floor.
        false_candidates = 20 * max(passing - 1, 0) * (count / len(sample)) ** 0.5
        costs[components] = (
            2 * count * components + (10 + false_candidates) * width * MEASURING_COST
        )
    return min(costs, key=costs.__getitem__)


def _squared_distances(sample: Floats) -> Floats:
    probes, others = sample[:PROBES], sample[PROBES:]
    lengths = np.einsum("ij,ij->i", sample, sample)
    squares: Floats = lengths[:PROBES, None] + lengths[PROBES:] - 2 * probes @ others.T
    return squares
