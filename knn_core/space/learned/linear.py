"""The linear algebra that both ways of learning share. A map is (inputs, directions)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from knn_core.arrays import Array, Integers

FAINTEST = 2e-3  # a direction this much shorter than the longest changes no neighbour


@dataclass(frozen=True)
class Examples:
    """The rows to learn from, in an order that looks random. float32 halves the time."""

    inputs: Array  # (rows, inputs), centred
    columns: Integers  # (inputs,) the column that each input comes from, numbered from 0
    labels: Array  # class codes from 0, which are integers; or numbers with a deviation of 1
    groups: Integers  # rows of one group say nothing about each other

    @cached_property
    def has_classes(self) -> bool:
        return self.labels.dtype.kind != "f"


def distances_between(queries: Array, rows: Array) -> Array:
    """Euclidean distances from one matrix product: quick, and exact enough to learn by."""
    left = np.column_stack([-2 * queries, _squares(queries), np.ones_like(queries[:, 0])])
    right = np.column_stack([rows, np.ones_like(rows[:, 0]), _squares(rows)])
    distances: Array = left @ right.T
    return np.sqrt(np.maximum(distances, 0, out=distances), out=distances)


def matrix_power_map(matrix: Array, power: float, most_directions: int) -> Array:
    """A symmetric matrix's leading eigenvectors, each as long as its eigenvalue to a power."""
    values, vectors = np.linalg.eigh(matrix)
    if not values[-1] > 0:  # the labels favour no direction
        values = np.ones_like(values)
    lengths = (values[::-1] / values[-1]).clip(min=0) ** power
    kept = min(most_directions, np.count_nonzero(lengths > FAINTEST))
    directions: Array = vectors[:, ::-1][:, :kept] * lengths[:kept]
    return directions.astype(np.float32)


def _squares(rows: Array) -> Array:
    squares: Array = np.einsum("rd,rd->r", rows, rows)
    return squares
