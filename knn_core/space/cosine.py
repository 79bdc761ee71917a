"""Cosine distance: 1 - cos of the angle between two scaled rows.

For rows of length 1, that is half the square of their Euclidean distance, which loses no digits
when the angle is small and lets the search do its usual job.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from knn_core.arrays import Array, Floats, Integers
from knn_core.limits import limits
from knn_core.messages import Message
from knn_core.search import Metric
from knn_core.space.space import Placement, Space, SpaceSettings, Training, Wording


class _HalfSquare(Metric):
    def distances(self, lengths: Floats) -> Floats:
        return np.where(lengths > self.resolution, lengths**2 / 2, 0.0)


# Multiples of one row, such as (0.1, 0.3) and (1, 3), land a few roundings apart, and must tie.
_METRIC = _HalfSquare(resolution=1e-14)


def directions(rows: Floats) -> Floats:
    """Rows at length 1. A row of zeros has no direction, so it gets a last coordinate of its own:
    that puts it at distance 0 from other rows of zeros, and 1 from all the rest."""
    largest = np.maximum(rows.max(axis=1), -rows.min(axis=1))
    points = np.column_stack([rows, largest == 0])
    points /= np.where(largest > 0, largest, 1)[:, None]  # so that squares cannot overflow
    points /= np.sqrt(np.einsum("rc,rc->r", points, points))[:, None]
    return points


@dataclass(frozen=True)
class Cosine(Space):
    categories: list[Integers]  # the codes that training rows have, in each category column

    title = Message("Cosine")
    wording = Wording(
        Message("Square and sum"),
        Message("sum"),
        Message("Square each difference, then add along the row."),
        Message("Half the sum is 1 − cos of the angle between the two rows: the distance."),
        Message("Each row adds up to that neighbour's distance."),
        Message(
            "Only direction counts, so divide each row by its length. Then take each training row "
            "from the query, column by column."
        ),
    )

    @classmethod
    def learn(cls, training: Training, settings: SpaceSettings) -> Self:
        scaling = training.scaled_by(settings.scaling)
        return cls(scaling, _METRIC, list(map(np.unique, training.codes)))

    @classmethod
    def of_numbers(cls, p: float) -> Placement:
        return Placement(_METRIC, directions)

    def points(self, values: Sequence[Array]) -> Floats:
        """A category is one-hot, with one more place for any that training rows lack."""
        scaled, numbers, starts = (
            self.scaling.apply(values),
            len(self.scaling.medians),
            self._starts,
        )
        if not self.categories:
            return directions(scaled)
        limits().check_shape(len(scaled), starts[-1])
        rows = np.zeros((len(scaled), starts[-1]))
        rows[:, :numbers] = scaled[:, :numbers]
        for feature, known in enumerate(self.categories, numbers):
            places = known.searchsorted(values[feature])
            places[known.take(places, mode="clip") != values[feature]] = len(known)
            # Two different categories are then their weight apart, as under every other metric.
            size = self.scaling.weights[feature] / np.sqrt(2)
            rows[np.arange(len(rows)), starts[feature] + places] = size
        return directions(rows)

    def gaps(self, point: Floats, points: Floats) -> Floats:
        gaps, numbers = (point - points)[:, :-1], len(self.scaling.medians)
        lengths = np.sqrt(np.add.reduceat(gaps**2, self._starts[:-1], axis=1))
        return np.hstack([gaps[:, :numbers], lengths[:, numbers:]])

    def sklearn_options(self) -> dict[str, Any]:
        return {"metric": "cosine"}

    @property
    def _starts(self) -> Integers:
        """Each feature's first coordinate, and then the end."""
        widths = [1] * len(self.scaling.medians) + [len(known) + 1 for known in self.categories]
        return np.cumsum([0, *widths])
