"""Whether a query is like the training rows at all."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from knn_core.arrays import Array, Floats
from knn_core.search import TOLERANCE, Neighbors
from knn_core.table.verdicts import ENOUGH_VOTERS, Cause, Judgements
from knn_core.voting import VotingSettings

if TYPE_CHECKING:
    from knn_core.table.fit import Fit

REFERENCE_ROWS = 500  # enough to place the 99th percentile, and quick to search
FEWEST_IN_CLASS = 10  # fewer rows do not show how a class is spaced
# Doubting this share of a class's own rows catches about half the rows of a class never seen.
DOUBTED = 0.035


@dataclass(frozen=True)
class Familiarity:
    """What the training rows make look ordinary."""

    distance: float
    lows: Floats  # for each number column
    highs: Floats
    class_reaches: Floats | None  # how far out the third neighbour may be, for each answer

    @classmethod
    def of(cls, fit: "Fit") -> Self:
        scaling = fit.space.scaling
        low, second_low, second_high, high = scaling.extremes.T
        # Allow a column's whole range again on each side; more where one training row in fifty
        # lies farther than that beyond all the others.
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            overshoots = np.append(
                (high - second_high) / (second_high - low), (second_low - low) / (high - second_low)
            )
            overshoots = np.sort(overshoots[np.isfinite(overshoots)])[::-1]
            allowance = overshoots[len(fit.dataset.rows) // 50 + 1 :].max(initial=1.0)
            margin = np.where(scaling.weights[: len(low)] > 0, (high - low) * allowance, np.inf)
        return cls(_usual_distance(fit), low - margin, high + margin, _class_reaches(fit))

    def mark_far(self, judgements: Judgements, neighbors: Neighbors, answers: Array) -> None:
        """Overrule the judgements of queries that are far from their class, or from every row."""
        if self.class_reaches is not None:
            is_loose = neighbors.radius(ENOUGH_VOTERS) > self.class_reaches[answers]
            judgements.doubt(is_loose, Cause.UNLIKE_CLASS)
        nearest = neighbors.radius(1)
        if (far := nearest > self.distance).any():
            times = np.minimum(nearest[far], 1e6 * self.distance) / self.distance
            rounded_up = np.where(times < 10, np.ceil(10 * times) / 10, np.ceil(times))
            judgements.overrule(far, Cause.FAR, rounded_up)

    def mark_out_of_range(self, judgements: Judgements, values: Sequence[Array]) -> None:
        """Overrule the judgements of queries that have a number far outside its training range."""
        for column in reversed(range(len(self.lows))):
            outside = (values[column] < self.lows[column]) | (values[column] > self.highs[column])
            if outside.any():
                judgements.overrule(outside, Cause.OUT_OF_RANGE, which=column)


def _class_reaches(fit: "Fit") -> Floats | None:
    """Each class's own spacing, times what nearly all held-out rows stay within.

    A tight class then notices a stranger that would be ordinary among the rows of a loose one.
    """
    if fit.dataset.classes is None or fit.held_out.largest_k < 2 * FEWEST_IN_CLASS:
        return None
    labels, count = fit.held_out.truth, len(fit.dataset.classes.labels)
    (reaches,) = fit.held_out.measure(
        VotingSettings(), ENOUGH_VOTERS, lambda _, near, __: (near.radius(ENOUGH_VOTERS),)
    )
    sizes = np.bincount(labels, minlength=count)
    spacings = np.bincount(labels, reaches, count) / sizes.clip(min=1)
    is_known = (sizes >= FEWEST_IN_CLASS) & (spacings > 0)
    if not (rows := is_known[labels]).any():
        return None
    most = np.quantile(reaches[rows] / spacings[labels[rows]], 1 - DOUBTED, method="higher")
    return np.where(is_known, spacings * most * (1 + TOLERANCE), np.inf)


def _usual_distance(fit: "Fit") -> float:
    """How far 99 in 100 training rows are from the few nearest rows that differ from them.

    Going a few rows out, and past exact copies, keeps replicates from making every new row look
    far. A small table shows less of what is ordinary, so it gets a margin.
    """
    index, count = fit.voters.index, len(fit.dataset.rows)
    rank = min(max(count // 10, 1), 5)

    def reach(neighbors: Neighbors) -> tuple[Array]:
        differs = (neighbors.distances > 0) & (neighbors.copies > 0)
        points = differs if index.merged else differs * neighbors.copies  # a run is many points
        near = differs & (points.cumsum(axis=1) - points < rank)
        return (np.where(near, neighbors.distances, 0).max(axis=1),)

    rows = index.rows[fit.dataset.shuffled[:REFERENCE_ROWS]]
    (distances,) = index.search(rows, rank + 8, reach, None if index.merged else fit.voters.crowds)
    if not distances.any():
        return np.inf
    return float(np.quantile(distances[distances > 0], 0.99, method="higher")) * (1.05 + 5 / count)
