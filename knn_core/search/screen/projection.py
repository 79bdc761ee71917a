"""Screens wide tables on their leading principal components.

Projecting onto orthonormal directions never lengthens a Euclidean distance, so the projected
distance is a floor under the true one. Real tables have few directions that matter, which makes
the floor both cheap and close.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from knn_core.arrays import Array, Floats
from knn_core.search.screen.survey import Survey, centred, squared_distances
from knn_core.threads import chunks, in_threads, one_blas_thread

# On smaller tables, the trial and the second scan cost more than a projection can save.
FEWEST_COLUMNS, FEWEST_POINTS = 48, 6000
COMPONENTS = (4, 8, 12, 16, 20, 26, 32, 40, 50, 64, 80, 100, 128)
FITTED_ROWS = 256  # of the survey's sample; the others try the directions out
# Measuring one gap exactly takes about as long as estimating this many by products.
MEASURING_COST = 80


@dataclass(frozen=True)
class Projection:
    origin: Floats
    unit: float
    directions: Array  # (columns, components) float32, orthonormal to rounding

    @classmethod
    def if_it_pays(cls, survey: Survey, count: int, origin: Floats, unit: float) -> Self | None:
        """The projection that a trial on a sample finds cheapest; None if that is none at all."""
        width = len(origin)
        if width < FEWEST_COLUMNS or count < FEWEST_POINTS or not survey.has_structure:
            return None
        with one_blas_thread():
            directions = _leading_directions(
                survey.sample[:FITTED_ROWS],
                min(width // 3, COMPONENTS[-1], max(100_000 // width, 32)),
            )
            components = _cheapest_components(survey.sample[FITTED_ROWS:], directions, count)
        return cls(origin, unit, directions[:, :components].copy()) if components else None

    @property
    def rounding(self) -> float:
        """A projected point is off by at most this fraction of the point's own length."""
        width, components = self.directions.shape
        return float((width + 4) * math.sqrt(components) * np.finfo(np.float32).eps)

    def __call__(self, points: Floats) -> Floats:
        projected = np.empty((len(points), self.directions.shape[1]))

        def project(chunk: slice) -> None:
            projected[chunk] = centred(points[chunk], self.origin, self.unit) @ self.directions

        with one_blas_thread():
            list(in_threads(project, chunks(len(points), 250_000 // points.shape[1])))
        return projected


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
    nearest = squared_distances(sample).min(axis=1, keepdims=True)
    projected = sample @ directions
    costs = {0: float(count * width)}
    for components in {min(size, most) for size in COMPONENTS}:
        passing = (squared_distances(projected[:, :components]) <= nearest).sum(axis=1).mean()
        # The sample's neighbours are farther off than the table's, and flatter the floor.
        false_candidates = 20 * max(passing - 1, 0) * (count / len(sample)) ** 0.5
        scans = count * (2 * components + 16)  # a scan's fixed cost is that of 8 columns
        projecting = count * width * (0.15 + components / 500)  # shared by about 1,000 queries
        measuring = (10 + false_candidates) * width * MEASURING_COST
        costs[components] = scans + projecting + measuring
    return min(costs, key=costs.__getitem__)
