"""The two directions along which the points of a model's own space vary most (PCA)."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from knn_core.arrays import Floats, Integers
from knn_core.search import Metric
from knn_core.table.fit import Fit

MOST_ROWS, FEWEST_ROWS, SAMPLED_CELLS = 2000, 200, 500_000
MOST_LEVELS = 30  # of one category; the rarer ones could not lead a direction
TRIED_DIRECTIONS, ROUNDS = 12, 4  # enough for the first two to settle
ORDINARY_SHARE = 0.9  # of the rows; the others count as if they were no farther out than these
LEAST_LEVERAGE = 0.5  # the numbers' part in a direction, below which they cannot move a point far


@dataclass(frozen=True)
class _OneHot:
    """Spells category codes out as coordinates, so that two categories are their gap apart."""

    numbers: int
    levels: list[Floats]
    gaps: tuple[float, ...]

    @classmethod
    def of(cls, sample: Floats, metric: Metric) -> Self:
        numbers, levels = sample.shape[1] - len(metric.category_gaps), []
        for codes in sample[:, numbers:].T:
            distinct, counts = np.unique_counts(codes)
            levels.append(distinct[np.argsort(-counts, kind="stable")[:MOST_LEVELS]])
        return cls(numbers, levels, metric.category_gaps)

    def __call__(self, points: Floats) -> Floats:
        categories = zip(points[:, self.numbers :].T, self.levels, self.gaps, strict=True)
        flags = [(codes[:, None] == levels) * gap / np.sqrt(2) for codes, levels, gap in categories]
        return np.hstack([points[:, : self.numbers], *flags])


@dataclass(frozen=True)
class SpaceMap:
    rows: Integers  # the voting rows that it was made from
    one_hot: _OneHot
    centre: Floats
    directions: Floats  # (coordinates, 2)
    shares: Floats  # (2,) of the variation

    @classmethod
    def of(cls, fit: Fit) -> Self:
        points = fit.voters.index.rows
        count = min(max(SAMPLED_CELLS // points.shape[1], FEWEST_ROWS), MOST_ROWS)
        rows = fit.dataset.shuffled[:count]
        one_hot = _OneHot.of(points[rows], fit.space.metric)
        sample = one_hot(points[rows])
        middle = np.sort(sample[:FEWEST_ROWS], axis=0)[len(sample[:FEWEST_ROWS]) // 2]
        offsets, unit = _with_outliers_drawn_in(sample - middle)
        mean = offsets.mean(axis=0)
        directions, shares = _leading_directions(offsets - mean)
        return cls(rows, one_hot, middle + unit * mean, directions, shares)

    def places(self, points: Floats) -> Floats:
        """Where these points of the space fall, (points, 2)."""
        places: Floats = (self.one_hot(points) - self.centre) @ self.directions
        return places

    @cached_property
    def steps(self) -> Floats | None:
        """For each direction, the least change in the numbers that moves a point one unit along
        it and not along the other; None where the directions are mostly made of categories."""
        by_numbers = self.directions[: self.one_hot.numbers]
        if np.linalg.eigvalsh(by_numbers.T @ by_numbers)[0] < LEAST_LEVERAGE**2:
            return None
        return np.linalg.pinv(by_numbers).astype(np.float64)


def _with_outliers_drawn_in(offsets: Floats) -> tuple[Floats, float]:
    """The offsets, none longer than an ordinary one; and that length, which is their unit."""
    lengths = Metric().length(offsets)
    ordinary = float(np.quantile(lengths, ORDINARY_SHARE, method="lower") or lengths.max() or 1)
    return offsets / np.maximum(lengths, ordinary)[:, None], ordinary


def _leading_directions(offsets: Floats) -> tuple[Floats, Floats]:
    """By subspace iteration, since a full decomposition of a wide table takes seconds."""
    basis = np.random.default_rng(0).normal(size=(offsets.shape[1], TRIED_DIRECTIONS))
    for _ in range(ROUNDS):
        basis = np.linalg.qr(offsets.T @ (offsets @ basis)).Q
    coordinates = offsets @ basis
    variations, rotation = np.linalg.eigh(coordinates.T @ coordinates)
    directions, shares = np.zeros((len(basis), 2)), np.zeros(2)  # a space may have only one
    for number in range(min(len(variations), 2)):
        directions[:, number] = basis @ rotation[:, -1 - number]
        shares[number] = max(variations[-1 - number], 0) / ((offsets**2).sum() or 1)
    return directions * np.where(directions.sum(axis=0) < 0, -1, 1), shares
