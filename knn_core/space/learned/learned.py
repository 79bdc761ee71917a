"""Euclidean distance between points that a learnt map gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from knn_core.arrays import Array, Floats
from knn_core.messages import Message
from knn_core.search import Metric
from knn_core.space.learned.learning import learn_map
from knn_core.space.learned.learnt_map import LearntMap
from knn_core.space.space import Space, SpaceSettings, Training, Wording


@dataclass(frozen=True)
class Learned(Space):
    map: LearntMap

    title = Message("Learnt")
    wording = Wording(
        Message("Square and sum"),
        Message("sum"),
        Message("Square each difference, then add along the row."),
        Message("The square root of the sum is the distance: Pythagoras, in the learnt space."),
        Message(
            "Each row adds up to that neighbour's distance, split by how far each column alone "
            "moves it from the query."
        ),
        Message("Take each training row from the query, direction by direction."),
    )
    learns_from_labels = True

    @classmethod
    def learn(cls, training: Training, settings: SpaceSettings) -> Self:
        """The map has scales of its own. The usual ones serve the chart and the range checks."""
        scaling = training.scaled_by("standard")
        in_use = training._replace(weights=scaling.weights)
        return cls(scaling, Metric(), training.known or learn_map(in_use))

    @property
    def learnt(self) -> LearntMap:
        return self.map

    def points(self, values: Sequence[Array]) -> Floats:
        return self.map.points(values)

    def _sizes(self, values: Sequence[Array], others: Sequence[Array]) -> Floats:
        """Columns can offset each other, so these are not the sides of a right-angled box."""
        moves = (
            self.map.column_points(column, ours) - self.map.column_points(column, theirs)
            for column, (ours, theirs) in enumerate(zip(values, others, strict=True))
        )
        return np.column_stack([self.metric.length(move) for move in moves])
