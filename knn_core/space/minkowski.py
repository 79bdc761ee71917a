"""The textbook distances: each scaled feature is one coordinate."""

import math
from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np

from knn_core.arrays import Array, Floats
from knn_core.messages import Message
from knn_core.search import Metric
from knn_core.space.space import Placement, Space, SpaceSettings, Training, Wording
from knn_core.threads import chunks

_SUM = Message("sum")
_SPLIT_BY_TERMS = Message(
    "Each row adds up to that neighbour's distance, split by the columns' terms under the root."
)


class Minkowski(Space):
    """distance = (sum of gap ** p) ** (1 / p)"""

    title = Message("Minkowski")
    wording = Wording(
        Message("Power and sum"),
        _SUM,
        Message("Raise the size of each difference to the power p, then add along the row."),
        Message("Raise the sum to the power 1/p to get the distance."),
        _SPLIT_BY_TERMS,
    )
    is_linear = True
    own_power: ClassVar[float | None] = None  # for the special cases that have names

    @classmethod
    def learn(cls, training: Training, settings: SpaceSettings) -> Self:
        scaling = training.scaled_by(settings.scaling)
        category_gaps = tuple(scaling.weights[len(training.numbers) :].tolist())
        return cls(scaling, Metric(cls.own_power or float(settings.p), category_gaps))

    @classmethod
    def of_numbers(cls, p: float) -> Placement:
        return Placement(Metric(cls.own_power or float(p)), np.asarray)

    def points(self, values: Sequence[Array]) -> Floats:
        return self.scaling.for_gaps().apply(values)

    def sliced(self, points: Floats, anchor: Floats, shown: list[int]) -> tuple[Floats, Placement]:
        """The hidden features add a fixed amount to each row's distance, so one column does."""
        if len(shown) + 1 >= len(anchor):
            return super().sliced(points, anchor, shown)
        folded = np.empty((len(points), 1 + len(shown)))
        folded[:, 1:] = points[:, shown]
        for chunk in chunks(len(points), 100_000 // len(anchor)):
            gaps = self.metric.gaps(points[chunk], anchor)
            gaps[:, shown] = 0
            folded[chunk, 0] = self.metric.length(gaps)
        scaling, numbers = self.scaling.for_gaps(), len(self.scaling.medians)

        def place(values: Sequence[Array]) -> Floats:
            columns = [scaling.scaled(values[n], n) if n < numbers else values[n] for n in shown]
            return np.column_stack([np.zeros(len(values[0])), *columns])

        category_gaps = tuple(float(scaling.weights[n]) for n in shown if n >= numbers)
        return folded, Placement(Metric(self.metric.power, category_gaps), place)

    def sklearn_options(self) -> dict[str, Any]:
        return {"p": self.metric.power, "algorithm": "ball_tree"}  # its brute force loses digits


class Euclidean(Minkowski):
    title = Message("Euclidean")
    wording = Wording(
        Message("Square and sum"),
        _SUM,
        Message("Square each difference, then add along the row."),
        Message("The sum's square root is the distance: Pythagoras, in any number of columns."),
        _SPLIT_BY_TERMS,
    )
    own_power = 2.0


class Manhattan(Minkowski):
    title = Message("Manhattan")
    wording = Wording(
        Message("Sum"),
        _SUM,
        Message("Drop the minus signs, then add along the row."),
        Message("Manhattan distance needs no root: the sum is the distance."),
        Message("Each row adds up to that neighbour's distance."),
    )
    own_power = 1.0


class Chebyshev(Minkowski):
    title = Message("Chebyshev")
    wording = Wording(
        Message("Largest"),
        Message("largest"),
        Message("Drop the minus signs, then keep the largest in the row."),
        Message("Chebyshev distance needs no root: the largest gap is the distance."),
        Message("Chebyshev distance does not add up by column: the largest gap is all of it."),
    )
    own_power = math.inf

    def terms(self, gaps: Floats) -> Floats:
        return np.abs(gaps)

    def totals(self, terms: Floats) -> Floats:
        largest: Floats = terms.max(axis=1)
        return largest

    def sklearn_options(self) -> dict[str, Any]:
        return {"metric": "chebyshev", "algorithm": "ball_tree"}

    def _shares(self, gaps: Floats) -> Floats:
        return np.where(gaps == 1, 1.0, 0.0)
