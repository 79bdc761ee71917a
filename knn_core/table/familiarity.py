"""Whether a query is like the training rows at all."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from knn_core.arrays import Array, Floats
from knn_core.search import Neighbors
from knn_core.table.verdicts import Cause, Judgements

if TYPE_CHECKING:
    from knn_core.table.fit import Fit

REFERENCE_ROWS = 500  # enough to place the 99th percentile, and quick to search


@dataclass(frozen=True)
class Familiarity:
    """What the training rows make look ordinary."""

    distance: float
    lows: Floats  # for each number column
    highs: Floats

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
        return cls(_usual_distance(fit), low - margin, high + margin)

    def mark_far(self, judgements: Judgements, neighbors: Neighbors) -> None:
        """Overrule the judgements of queries that have no training row near."""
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


def _usual_distance(fit: "Fit") -> float:
    """How far 99 in 100 training rows are from the few nearest rows that differ from them.

    Going a few rows out, and past exact copies, keeps replicates from making every new row look
    far. A small table shows less of what is ordinary, so it gets a margin.
    """
    index, count = fit.voters.index, len(fit.dataset.rows)
    rank = min(max(count // 10, 1), 5)

    def reach(neighbors: Neighbors) -> tuple[Array]:
        differs = (neighbors.distances > 0) & (neighbors.copies > 0)
        near = differs & (differs.cumsum(axis=1) <= rank)
        return (np.where(near, neighbors.distances, 0).max(axis=1),)

    (distances,) = index.search(index.rows[fit.dataset.shuffled[:REFERENCE_ROWS]], rank + 8, reach)
    if not distances.any():
        return np.inf
    return float(np.quantile(distances[distances > 0], 0.99, method="higher")) * (1.05 + 5 / count)
