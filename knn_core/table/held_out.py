"""Training rows, each with neighbours that were found without its label.

The k curve and the verdicts' record both ask these, so one search serves them at every k.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from knn_core.arrays import Array, Integers
from knn_core.search import KeptSearch, Neighbors
from knn_core.table.leaving_out import LeavingOut
from knn_core.voting import Voters, VotingSettings

if TYPE_CHECKING:
    from knn_core.table.fit import Fit

MOST_ROWS = 2000  # a share of this many is good to about one point
MOST_NEIGHBORS = 500_000  # bounds the search where each row leaves a large group out with it

# From voters, a block of neighbours, and the training row that each query is, if it is one.
Measure = Callable[[Voters, Neighbors, Integers | None], tuple[Array, ...]]


@dataclass(frozen=True)
class HeldOut:
    fit: "Fit"
    rows: Integers  # positions among the voting rows
    leaving: LeavingOut
    search: KeptSearch

    @classmethod
    def of(cls, fit: "Fit") -> Self:
        """Leave-one-out: a row is never its own neighbour, nor are its copies and its group."""
        leaving, index = LeavingOut(fit.voters, fit.dataset.groups.ids_of()), fit.voters.index
        rows = leaving.affordable(fit.dataset.shuffled[:MOST_ROWS], MOST_NEIGHBORS)
        return cls(fit, rows, leaving, KeptSearch(index, index.rows[rows]))

    @property
    def truth(self) -> Array:
        labels: Array = np.take(self.fit.dataset.labels, self.rows)
        return labels

    @property
    def largest_k(self) -> int:
        return self.leaving.largest_k

    def measure(self, settings: VotingSettings, depth: int, measure: Measure) -> tuple[Array, ...]:
        """Measure every row, whose neighbours will reach to the edge of `depth` seats."""
        voters, leaving = self.fit.counting(settings), self.leaving

        def summarise(neighbors: Neighbors) -> tuple[Array, ...]:
            absent = self.rows[neighbors.queries]
            return measure(voters, leaving.others(neighbors, absent, depth), absent)

        return self.search.search(depth + leaving.extra_depth, summarise)
