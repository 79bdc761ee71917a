"""Neighbours spelled out as training rows, each with its seat and its share of the vote."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from knn_core.arrays import Array, Floats, Integers
from knn_core.cells.spelling import distinct_names
from knn_core.search import Neighbors
from knn_core.table.dataset import Dataset
from knn_core.voting import Voters


class Ranking(NamedTuple):
    """Arrays of one shape, nearest first along the last axis."""

    rows: Integers  # among the dataset's voting rows
    distances: Floats
    seats: Floats
    votes: Floats  # as shares of all the votes

    def at(self, where: Any) -> "Ranking":
        """Index every array in the same way."""
        return Ranking(
            self.rows[where], self.distances[where], self.seats[where], self.votes[where]
        )


def rank(
    voters: Voters, neighbors: Neighbors, k: int, count: int, absent: Integers | None = None
) -> Ranking:
    """The `count` nearest rows of each query. The neighbours must reach that far."""
    voting = neighbors if absent is None else neighbors.less(voters.index.point_of(absent))

    def per_row(per_point: Floats) -> Floats:
        whole = np.zeros(neighbors.points.shape)
        whole[:, : per_point.shape[1]] = per_point
        return whole / np.maximum(voting.copies, 1)

    votes = voters.votes(voting, k, absent)
    seats, shares = per_row(voting.seats(k)), per_row(votes / votes.sum(axis=1, keepdims=True))
    return Ranking(*voters.index.nearest_rows(neighbors, count, neighbors.distances, seats, shares))


def ranking_table(
    dataset: Dataset, ranking: Ranking, ranks: Array, order: Sequence[str]
) -> pd.DataFrame:
    """Rank, row number, id, label, distance, seat, vote, and then the columns named in `order`.

    A table that has no label has no votes either.
    """
    rows = dataset.rows[ranking.rows]
    cells = {column.name: column.profile.cells.array for column in dataset.columns}
    naming = {name: cells[name].take(rows) for name in filter(None, [dataset.id_column])}
    placed, measured = {"rank": ranks, "row": rows + 1}, {"distance": ranking.distances}
    if dataset.has_label:
        naming[dataset.label.name] = dataset.task.as_labels(dataset.labels[ranking.rows]).array
        measured |= {"seat": ranking.seats, "vote": ranking.votes}
    others = {name: cells[name].take(rows) for name in order}
    # Our columns keep their names in a clash, and the table's are numbered.
    ours, theirs = [*placed, *measured], [*naming, *others]
    names = dict(zip(theirs, distinct_names([*ours, *theirs])[len(ours) :], strict=True))
    naming, others = ({names[name]: each[name] for name in each} for each in (naming, others))
    return pd.DataFrame({**placed, **naming, **measured, **others})
