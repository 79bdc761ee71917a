"""One query's answer, taken apart."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from knn_core.arrays import Array, Floats, Integers
from knn_core.errors import KNNError
from knn_core.explanation.column_order import column_order
from knn_core.explanation.ranking import Ranking, rank, ranking_table
from knn_core.explanation.sentences import sentence
from knn_core.messages import Message
from knn_core.search import Neighbors
from knn_core.table import TableModel
from knn_core.table.queries import Queries
from knn_core.validation import check_k
from knn_core.voting import Election, Outcome

STRIP_K = 50
SHOWN_PAST_K = 8  # of the rows that share the last seat


def explain(
    model: TableModel, queries: Any, position: int = 0, *, without: int | None = None
) -> "Explanation":
    """Explain the query at `position`, counted from 0.

    `without` is a row of the training table to leave out, for a query that is that row itself.
    """
    batch = model.read(queries)
    if not 0 <= position < len(batch.frame):
        raise KNNError(
            "position must be from 0 to {last}, not {position}.",
            last=len(batch.frame) - 1,
            position=position,
        )
    if batch.blank[position]:
        raise KNNError(
            "Every feature of this query is blank, so it has no neighbours. Fill one in."
        )
    absent = None if without is None else np.flatnonzero(model.dataset.rows == without)
    if absent is None or not len(absent):
        return Explanation(model, batch, position)
    check_k(
        model.settings.k, len(model.dataset.rows) - 1, rows_are=Message("once this one is left out")
    )
    return Explanation(model, batch, position, absent)


@dataclass(frozen=True)
class Explanation:
    model: TableModel
    queries: Queries
    position: int
    absent: Integers | None = None

    @property
    def point(self) -> Floats:
        """Where the query is in the model's space."""
        point: Floats = self.queries.points[self.position]
        return point

    @property
    def values(self) -> Floats:
        """The query's numbers and category codes, in the order of the dataset's features."""
        return np.array([column[self.position] for column in self.queries.values], np.float64)

    @cached_property
    def outcome(self) -> Outcome:
        """For this query alone."""
        return self.model.voters.vote(self._voting, self.model.settings.k, self.absent)

    @property
    def answer(self) -> Any:
        return self.model.dataset.task.as_labels(self.outcome.answers).tolist()[0]

    @property
    def radius(self) -> float:
        """The k-th smallest distance."""
        return float(self._voting.radius(self.model.settings.k)[0])

    @cached_property
    def seated(self) -> int:
        """How many rows have a seat or part of one."""
        seats = self._voting.seats(self.model.settings.k)
        return int(self._voting.copies[:, : seats.shape[1]][seats > 0].sum())

    def ranking(self, count: int) -> Ranking:
        """The nearest rows, as flat arrays."""
        voters, spare = self.model.voters, self.absent is not None
        count = min(count + spare, len(voters.labels))
        neighbors = self._near if count <= self._depth else self._search(count)
        ranking = rank(voters, neighbors, self.model.settings.k, count, self.absent)
        kept = np.flatnonzero(ranking.rows[0] != (-1 if self.absent is None else self.absent[0]))
        return ranking.at((0, kept[: count - spare]))

    def shortlist(self, misses: int = 3) -> tuple[Ranking, Integers]:
        """Those with a seat and the next few that missed, with their ranks.

        Where many rows share the last seat only some are listed, so the ranks jump.
        """
        ranking = self.ranking(self.seated + misses)
        places = np.arange(len(ranking.rows))
        places = places[(places < self.model.settings.k + SHOWN_PAST_K) | (places >= self.seated)]
        return ranking.at(places), places + 1

    def neighbors(self, *, everyone: bool = False) -> pd.DataFrame:
        """The neighbour table: the shortlist, or every training row."""
        dataset, order = self.model.dataset, column_order(self.model)
        if not everyone:
            return ranking_table(dataset, *self.shortlist(), order)
        ranking = self.ranking(len(dataset.rows))
        return ranking_table(dataset, ranking, np.arange(len(ranking.rows)) + 1, order)

    def vote_shares(self) -> pd.Series:
        """Each class's share of the vote, largest first. Empty for a number label."""
        if not isinstance(self.outcome, Election):
            return pd.Series(dtype=float)
        shares = pd.Series(self.outcome.shares[0], self.model.classes_)
        return shares[shares > 0].sort_values(ascending=False, kind="stable")

    def sentence(self) -> Message:
        """The answer and its reason, in plain words."""
        return sentence(self)

    def by_k(self) -> pd.Series:
        """The answer at every k from 1 to 50, or to this k."""
        voters = self.model.voters
        most = min(len(voters.labels) - (self.absent is not None), STRIP_K)
        ks = sorted({*range(1, most + 1), self.model.settings.k})
        answers = [voters.vote(self._voting, k, self.absent).answers[0] for k in ks]
        return self.model.dataset.task.as_labels(np.array(answers)).set_axis(pd.Index(ks, name="k"))

    @cached_property
    def runner_up(self) -> int | None:
        """The code of the class with the next most votes, or else with the next nearest row."""
        voters = self.model.voters
        if (
            not isinstance(self.outcome, Election)
            or np.count_nonzero(np.bincount(voters.labels)) < 2
        ):
            return None
        shares = self.outcome.shares[0].copy()
        shares[self.outcome.answers[0]] = 0
        if shares.any():
            return int(shares.argmax())
        return int(voters.labels[self._nearest_where(voters.labels != self.outcome.answers[0])])

    def distance_shares(self, rows: Integers) -> pd.DataFrame:
        """Each feature's part of the distance to each voting row. A row's parts add up to it."""
        model = self.model
        parts = model.fitted.space.parts(
            self.queries.row(self.position), model.dataset.values(rows)
        )
        names = [feature.name for feature in model.dataset.features]
        table = pd.DataFrame(parts, pd.Index(model.dataset.rows[rows] + 1, name="row"), names)
        return table[model.features_]

    def comparison(self, row: int) -> pd.DataFrame:
        """The query beside one voting row, feature by feature, in original units."""
        dataset, parts = self.model.dataset, self.distance_shares(np.array([row])).iloc[0]
        places = [self.queries.places[name] for name in parts.index]
        query = self.queries.frame.iloc[[self.position], places].to_numpy(object)[0]
        other = dataset.frame.iloc[[dataset.rows[row]]][parts.index].to_numpy(object)[0]
        return pd.DataFrame({"query": query, "row": other, "distance": parts}, parts.index)

    def contrast(self) -> tuple[int, int] | None:
        """The nearest voting row of the winning class, and that of the runner-up."""
        if self.runner_up is None:
            return None
        labels = self.model.voters.labels
        winner, rival = labels == self.outcome.answers[0], labels == self.runner_up
        return self._nearest_where(winner), self._nearest_where(rival)

    def _nearest_where(self, wanted: Array) -> int:
        count = self._depth
        while not (found := wanted[rows := self.ranking(count).rows]).any() and count < len(wanted):
            count *= 16
        return int(rows[found.argmax()])

    @property
    def _depth(self) -> int:
        return max(self.model.settings.k + SHOWN_PAST_K, STRIP_K + 1)

    @cached_property
    def _near(self) -> Neighbors:
        return self._search(self._depth)

    @cached_property
    def _voting(self) -> Neighbors:
        index = self.model.voters.index
        return self._near if self.absent is None else self._near.less(index.point_of(self.absent))

    def _search(self, depth: int) -> Neighbors:
        ((_, block),) = self.model.voters.index.blocks(self.point[None], depth, lambda block: block)
        neighbors: Neighbors = block
        return neighbors
