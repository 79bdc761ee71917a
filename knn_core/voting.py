"""Rules 3 and 4: seats become votes, and votes become an answer."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from knn_core.arrays import Flags, Floats, Integers
from knn_core.errors import check_choice
from knn_core.search import TOLERANCE, Crowds, Index, Metric, Moments, Neighbors
from knn_core.weighting import BY_DISTANCE_ALONE, WEIGHTS, weighted_seats

CLASS_WEIGHTS = (None, "balanced")
MOST_SHARE_COLUMNS = 100


@dataclass(frozen=True)
class VotingSettings:
    """The settings that need no new search."""

    k: int = 5
    _: KW_ONLY
    weights: str = "uniform"
    class_weight: str | None = None
    positive: Any = None  # the class of interest, of two
    cutoff: float | None = None


class Cutoff(NamedTuple):
    """Of two classes, `positive` is the answer when it has at least this share of the vote."""

    positive: int
    share: float

    def answers(self, shares: Floats) -> Integers:
        is_reached = shares[:, self.positive] >= self.share * (1 - TOLERANCE)
        return np.where(is_reached, self.positive, 1 - self.positive).astype(np.int32)


class Election(NamedTuple):
    answers: Integers  # (queries,) the winning class
    share: Floats  # (queries,) its share of the vote
    tied: Flags  # (queries,) whether the most votes were level
    shares: Floats  # (queries, classes) adding up to 1

    def brief(self) -> "Election":
        """Small enough to keep for a large batch: very many classes go without their shares."""
        if self.shares.shape[1] <= MOST_SHARE_COLUMNS:
            return self
        return self._replace(shares=np.empty((len(self.answers), 0)))


class Average(NamedTuple):
    answers: Floats  # (queries,) the vote-weighted mean
    spreads: Floats  # (queries,) the vote-weighted standard deviation

    def brief(self) -> "Average":
        return self


@dataclass(frozen=True)
class ClassVoters:
    """Training rows that vote for classes, which are numbered in the order their labels sort."""

    index: Index
    labels: Integers  # (rows,)
    point_labels: Integers  # (points,)
    class_sizes: Integers
    crowds: Crowds | None
    weights: str = "uniform"
    class_weight: str | None = None
    class_factors: Floats | None = None  # the caller's own weight for each class
    cutoff: Cutoff | None = None

    outcome: ClassVar = Election

    @classmethod
    def of(cls, rows: Floats, labels: Integers, class_count: int, metric: Metric) -> Self:
        index = Index(rows, metric, tags=labels)
        class_sizes = np.bincount(labels, minlength=class_count)
        return cls(index, labels, index.per_point(labels), class_sizes, index.crowds())

    def weighted(self, weights: str, class_weight: str | None = None) -> Self:
        """The same voters and index, counted in another way."""
        check_choice("weights", weights, WEIGHTS)
        check_choice("class_weight", class_weight, CLASS_WEIGHTS)
        return replace(self, weights=weights, class_weight=class_weight)

    def votes(self, neighbors: Neighbors, k: int, absent: Integers | None = None) -> Floats:
        """Each point's vote. In leave-one-out, `absent` is the row that each query is."""
        votes = weighted_seats(self.index, neighbors, k, self.weights)
        if self.class_weight is None and self.class_factors is None:
            return votes
        classes = self.point_labels[neighbors.points[:, : votes.shape[1]]]
        if self.class_factors is not None:
            return votes * self.class_factors[classes]
        return votes / np.maximum(self._sizes(classes, absent), 1)

    def vote(self, neighbors: Neighbors, k: int, absent: Integers | None = None) -> Election:
        """Hold each query's election."""
        votes = self.votes(neighbors, k, absent)
        queries, width = votes.shape
        classes = self.point_labels.take(neighbors.points[:, :width].T)
        cells = classes * queries
        cells += np.arange(queries)
        totals = np.bincount(cells.ravel(), votes.T.ravel(), len(self.class_sizes) * queries)
        totals = totals.reshape(-1, queries).T
        shares = totals / totals.sum(axis=1, keepdims=True)
        if self.cutoff:
            answers = self.cutoff.answers(shares)
            return Election(
                answers, shares[np.arange(queries), answers], np.zeros(queries, bool), shares
            )

        leading = totals >= totals.max(axis=1, keepdims=True) * (1 - TOLERANCE)
        numbers = np.arange(totals.shape[1], dtype=np.int32)
        winners, tied = (leading * numbers).max(axis=1), leading.sum(axis=1, dtype=np.int32) > 1
        if tied.any():
            distances = np.where(votes[tied] > 0, neighbors.distances[tied, :width], np.inf)
            winners[tied] = self._break_ties(
                leading[tied], classes.T[tied], distances, None if absent is None else absent[tied]
            )
        return Election(winners, shares.max(axis=1), tied, shares)

    def _break_ties(
        self, leading: Flags, classes: Integers, distances: Floats, absent: Integers | None
    ) -> Integers:
        """The class with the nearest voter; then with more rows; then the first in sort order."""
        distances = np.where(np.take_along_axis(leading, classes, axis=1), distances, np.inf)
        nearest = distances <= distances.min(axis=1, keepdims=True) * (1 + TOLERANCE)
        sizes = np.where(nearest, self._sizes(classes, absent), 0)
        largest = sizes == sizes.max(axis=1, keepdims=True)
        winners: Integers = np.where(largest, classes, len(self.class_sizes)).min(axis=1)
        return winners

    def _sizes(self, classes: Integers, absent: Integers | None) -> Integers:
        sizes = self.class_sizes[classes]
        return sizes if absent is None else sizes - (classes == self.labels[absent, None])


@dataclass(frozen=True)
class NumberVoters:
    """Training rows whose labels are numbers, to be averaged."""

    index: Index
    labels: Floats  # (rows,)
    point_means: Floats  # (points,) over a point's rows
    point_variances: Floats
    crowds: Crowds | None
    weights: str = "uniform"

    outcome: ClassVar = Average

    @classmethod
    def of(cls, rows: Floats, labels: Floats, metric: Metric) -> Self:
        index = Index(rows, metric)
        points = index.point_of(np.arange(len(rows)))
        counts = np.bincount(points)
        means = np.bincount(points, labels) / counts
        variances = np.bincount(points, (labels - means[points]) ** 2) / counts
        return cls(index, labels, means, variances, index.crowds(Moments(means, variances)))

    def weighted(self, weights: str) -> Self:
        """The same voters and index, counted in another way."""
        check_choice("weights", weights, WEIGHTS)
        return replace(self, weights=weights)

    def votes(self, neighbors: Neighbors, k: int, absent: Integers | None = None) -> Floats:
        """Each point's vote, which does not depend on who is absent."""
        return weighted_seats(self.index, neighbors, k, self.weights)

    def vote(self, neighbors: Neighbors, k: int, absent: Integers | None = None) -> Average:
        """Average each query's voters, less the training row `absent` where that is given."""
        votes = self.votes(neighbors, k)
        points = neighbors.points[:, : votes.shape[1]]
        if neighbors.pools:
            values, variances = neighbors.pools.moments(
                points, neighbors.copies[:, : votes.shape[1]]
            )
        else:
            values, variances = self.point_means[points], self.point_variances[points]
        if absent is not None and self.index.merged:
            own = points == self.index.point_of(absent)[:, None]
            left = np.maximum(neighbors.copies[:, : votes.shape[1]], 1)
            values = values + own * (values - self.labels[absent, None]) / left
        total = votes.sum(axis=1)
        means = (votes * values).sum(axis=1) / total
        squares = (values - means[:, None]) ** 2 + variances
        return Average(means, np.sqrt((votes * squares).sum(axis=1) / total))


Voters = ClassVoters | NumberVoters
Outcome = Election | Average


def crowds_of(voters: Voters) -> Crowds | None:
    """For a search that only these voters will read: the crowds that they can count in one go."""
    return voters.crowds if voters.weights in BY_DISTANCE_ALONE else None
