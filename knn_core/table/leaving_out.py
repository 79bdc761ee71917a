"""Predicts training rows from the other rows, with one search and no refitting."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from knn_core.arrays import Array, Integers
from knn_core.search import Crowds, Neighbors
from knn_core.search.copies import fingerprints
from knn_core.voting import Voters, crowds_of

# From a block of rows' neighbours and those rows' numbers, to arrays with an entry per row.
Measure = Callable[[Neighbors, Integers], tuple[Array, ...]]


class LeavingOut:
    """A row is never its own neighbour; nor, given each row's group number, is its group."""

    def __init__(self, voters: Voters, groups: Integers | None = None) -> None:
        self.voters, self._groups = voters, groups
        self.extra_depth, self.largest_k = 1, len(voters.labels) - 1
        self._groups_are_copies = True
        if groups is not None:
            points = voters.index.point_of(np.arange(len(groups)))
            self._pairs, self._pair_sizes = np.unique_counts(self._paired(groups, points))
            self.extra_depth = int(np.bincount(self._pairs // len(groups)).max())
            self.largest_k = len(groups) - int(np.bincount(groups).max())
            member = np.empty(len(groups), np.intp)
            member[groups] = np.arange(len(groups))
            hashes = fingerprints(voters.index.rows)
            self._groups_are_copies = np.array_equal(hashes, hashes[member[groups]])

    def affordable(self, rows: Integers, neighbors: int) -> Integers:
        """The first of these rows: fewer where large groups make each search a deep one."""
        return rows[: max(neighbors // self.extra_depth, 100)]

    def measure(self, rows: Integers, k: int, measure: Measure) -> tuple[Array, ...]:
        """Measure these rows, whose neighbours will reach to the edge of k seats."""
        index = self.voters.index

        def summarise(neighbors: Neighbors) -> tuple[Array, ...]:
            absent = rows[neighbors.queries]
            return measure(self.others(neighbors, absent, k), absent)

        return index.search(
            index.rows[rows], k + self.extra_depth, summarise, self.crowds(self.voters)
        )

    def crowds(self, voters: Voters) -> Crowds | None:
        """None if a run could hide a row of the query's own group. It never hides a copy."""
        return crowds_of(voters) if self._groups_are_copies else None

    def others(self, neighbors: Neighbors, absent: Integers, k: int) -> Neighbors:
        """What is left of neighbours that were searched to `k + extra_depth`."""
        if self._groups is None:
            return neighbors.less(self.voters.index.point_of(absent)).closed_up(k)
        pairs = self._paired(self._groups[absent, None], neighbors.points)
        places = self._pairs.searchsorted(pairs).clip(max=len(self._pairs) - 1)
        gone = self._pair_sizes[places] * (self._pairs[places] == pairs)
        return replace(neighbors, copies=np.maximum(neighbors.copies - gone, 0)).closed_up(k)

    def answers(self, k: int) -> Array:
        """Every row's answer."""
        voters, rows = self.voters, np.arange(len(self.voters.labels))
        (answers,) = self.measure(rows, k, lambda near, own: (voters.vote(near, k, own).answers,))
        return answers

    def _paired(self, groups: Integers, points: Integers) -> Integers:
        return groups.astype(np.int64) * len(self.voters.labels) + points


def answers_at(
    voters: Voters, neighbors: Neighbors, ks: Sequence[int], absent: Integers | None = None
) -> tuple[Array]:
    """Each query's answer at each k, (queries, len(ks))."""
    return (np.array([voters.vote(neighbors, k, absent).answers for k in ks]).T,)
