"""The job that every kind of task does."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Generic, NamedTuple, TypeVar

import pandas as pd

from knn_core.arrays import Array, Flags, Floats, Integers
from knn_core.messages import Message, readable
from knn_core.search import Metric, Neighbors
from knn_core.table.categories import Categories
from knn_core.table.verdicts import Judgements
from knn_core.voting import Average, ClassVoters, Election, NumberVoters, VotingSettings

VotersT = TypeVar("VotersT", ClassVoters, NumberVoters)
OutcomeT = TypeVar("OutcomeT", Election, Average)


class Score(NamedTuple):
    """One way to say how good some answers are."""

    key: str  # in `Evaluation.scores`
    title: Message
    of: Callable[[Array, Array], float]  # from the answers and the true labels
    is_error: bool = False  # so lower is better; any other score is a share

    def shown(self, value: float) -> str:
        return readable(value) if self.is_error else f"{value:.1%}"


class Task(ABC, Generic[VotersT, OutcomeT]):
    """Labels are class codes or numbers; an outcome is what a vote gives for some queries."""

    classes: Categories | None = None

    @abstractmethod
    def voters(self, points: Floats, labels: Array, metric: Metric) -> VotersT:
        """Rows that each have one equal vote."""

    @abstractmethod
    def counting(self, voters: VotersT, settings: VotingSettings) -> VotersT:
        """The same rows, with their votes counted as the settings say."""

    @abstractmethod
    def judge(
        self, voters: VotersT, neighbors: Neighbors, k: int, depth: int, absent: Integers | None
    ) -> tuple[OutcomeT, Judgements]:
        """Vote, and say how well the voters agree. The neighbours reach to `depth`."""

    @abstractmethod
    def columns(self, outcome: OutcomeT, blank: Flags) -> tuple[dict[str, Any], dict[str, Any]]:
        """The columns of `predict` that go before the verdict, and those that go last."""

    @abstractmethod
    def as_labels(self, answers: Array) -> pd.Series:
        """Labels as the user would write them."""

    @abstractmethod
    def constant_guess(self, labels: Array) -> float:
        """The baseline: the best answer for someone who cannot see the features."""

    @abstractmethod
    def errors(self, answers: Array, truth: Array) -> Floats:
        """How wrong each answer is."""

    @abstractmethod
    def losses(self, outcome: OutcomeT, truth: Array) -> Floats:
        """A squared error for each row, fine enough to rank settings on few rows."""

    @abstractmethod
    def headline(self, settings: VotingSettings) -> Score:
        """The score that these settings aim at."""
