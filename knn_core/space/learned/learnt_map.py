"""What is learnt: a position for every value of every column."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from knn_core.arrays import Array, Floats
from knn_core.space.learned.pieces import Pieces, mixes
from knn_core.threads import chunks, in_threads

PLACED_CELLS = 250_000  # at a time, which bounds the working memory


@dataclass(frozen=True, eq=False)
class LearntMap:
    """A row's point is the sum of its values' positions, one from each column."""

    pieces: Sequence[Pieces]
    positions: Floats  # (anchors, directions), the columns' anchors one after another

    @cached_property
    def by_column(self) -> list[Floats]:
        """The positions of each column's anchors."""
        ends = np.cumsum([column.anchor_count for column in self.pieces])
        return np.split(self.positions, ends[:-1])

    def points(self, values: Sequence[Array]) -> Floats:
        """A point for each row, from an array for each column."""
        points = np.empty((len(values[0]), self.positions.shape[1]))

        def place(rows: slice) -> None:
            points[rows] = mixes(self.pieces, [column[rows] for column in values]) @ self.positions

        list(in_threads(place, chunks(len(points), max(PLACED_CELLS // len(values), 1024))))
        return points

    def column_points(self, column: int, values: Array) -> Floats:
        """The positions of some values of one column, (values, directions)."""
        mix, anchors = self.pieces[column].mix(values), self.by_column[column]
        share = mix.share[:, None]
        points: Floats = (1 - share) * anchors[mix.lower] + share * anchors[mix.upper]
        return points
