"""Points in an order in which those that often tie stand together, to be listed as runs."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from knn_core.arrays import Floats, Integers


class Moments(NamedTuple):
    means: Floats
    variances: Floats


class _RunningSums(NamedTuple):
    """For each place, over its pool's rows so far, less the pool's centre."""

    centres: Floats
    before: Floats  # (points, 2) the sum and the sum of squares
    through: Floats  # the same, with the place's own rows


@dataclass(frozen=True)
class Pools:
    """A *run* is a stretch of one pool. It is listed as its first point, with all its rows."""

    order: Integers  # the points, pool by pool
    places: Integers  # each point's place in that order
    starts: Integers  # (pools + 1,) each pool's first place, and then the end
    rows_before: Integers  # (points + 1,) at each place
    labels: Moments | None  # of each point's rows, where labels are numbers

    @classmethod
    def of(cls, pool_of_point: Integers, rows: Integers, labels: Moments | None) -> Self:
        order = np.argsort(pool_of_point, kind="stable")
        places = np.empty_like(order)
        places[order] = np.arange(len(order))
        starts = np.flatnonzero(np.diff(pool_of_point[order], prepend=-1, append=-1))
        return cls(order, places, starts, np.append(0, rows[order].cumsum()), labels)

    def runs_around(self, alone: Integers) -> tuple[Integers, Integers]:
        """All points as runs, with those in a query's row of `alone` each on its own (or -1).

        Gives each run's first point and its number of rows, which is 0 for padding.
        """
        places = np.where(alone >= 0, self.places[alone], -1)
        starts = np.broadcast_to(self.starts, (len(alone), len(self.starts)))
        cuts = np.sort(np.hstack([starts, places.clip(min=0), places + 1]), axis=1)
        return self.order.take(cuts[:, :-1], mode="clip"), np.diff(self.rows_before[cuts], axis=1)

    def moments(self, points: Integers, copies: Integers) -> Moments:
        """The mean and the variance of the labels in each run."""
        assert self.labels
        means, variances = (field[points] for field in self.labels)
        firsts, sums = self.places[points], self._running_sums
        ends = self.rows_before[firsts] + copies
        is_long = ends > self.rows_before[firsts + 1]
        firsts, lasts = firsts[is_long], self.rows_before.searchsorted(ends[is_long]) - 1
        mean, square = (sums.through[lasts] - sums.before[firsts]).T / copies[is_long]
        means[is_long] = sums.centres[firsts] + mean
        variances[is_long] = np.maximum(square - mean**2, 0)
        return Moments(means, variances)

    @cached_property
    def _running_sums(self) -> _RunningSums:
        """They start again in each pool, so that a huge label cannot blur another pool's sums."""
        assert self.labels
        means, variances = (field[self.order] for field in self.labels)
        rows, count = np.diff(self.rows_before), len(means)
        sums = _RunningSums(np.empty(count), np.zeros((count, 2)), np.empty((count, 2)))
        for start, end in pairwise(self.starts):
            pool = slice(start, end)
            sums.centres[pool] = np.median(means[pool])
            offsets = means[pool] - sums.centres[pool]
            terms = np.column_stack([offsets, offsets**2 + variances[pool]]) * rows[pool, None]
            sums.through[pool] = terms.cumsum(axis=0)
            sums.before[start + 1 : end] = sums.through[start : end - 1]
        return sums
