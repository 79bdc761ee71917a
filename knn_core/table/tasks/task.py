"""The job that every kind of task does."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from operator import attrgetter
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from knn_core.arrays import Array, Flags, Floats, Integers
from knn_core.errors import KNNError
from knn_core.messages import Message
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
    of: Callable[[Array, Array], float]  # from what it reads, and the true labels
    shown: Callable[[float], str] = "{:.1%}".format
    is_error: bool = False  # so lower is better
    reads: Callable[[Any], Array] = attrgetter("answers")  # from an outcome


class Trial(NamedTuple):
    """What a model answers for held-out rows, and their true labels."""

    outcome: Any
    truth: Array


class Columns(NamedTuple):
    before_verdict: dict[str, Any]
    last: dict[str, Any]


class Task(ABC, Generic[VotersT, OutcomeT]):
    """Labels are class codes or numbers; an outcome is what a vote gives for some queries."""

    classes: Categories | None = None

    @abstractmethod
    def voters(self, points: Floats, labels: Array, metric: Metric) -> VotersT:
        """Rows that each have one equal vote."""

    @abstractmethod
    def counting(self, voters: VotersT, settings: VotingSettings) -> VotersT:
        """The same rows, with their votes counted as the settings say."""

    def applicable(self, settings: VotingSettings) -> VotingSettings:
        """The settings, less any choice that these labels cannot follow."""
        return replace(settings, positive=None, cutoff=None)

    def check(self, settings: VotingSettings) -> None:
        if settings != self.applicable(settings):
            raise KNNError("A class of interest and a cut-off need a label with just two classes.")

    @abstractmethod
    def judge(
        self, voters: VotersT, neighbors: Neighbors, k: int, depth: int, absent: Integers | None
    ) -> tuple[OutcomeT, Judgements]:
        """Vote, and say how well the voters agree. The neighbours reach to `depth`."""

    @abstractmethod
    def columns(self, outcome: OutcomeT, blank: Flags, trial: Callable[[], Trial]) -> Columns:
        """What `predict` says of the outcome. `trial` costs a search, so ask only if need be."""

    @abstractmethod
    def beats_guessing(self, answers: Array, truth: Array) -> bool:
        """Whether held-out answers are clearly better than always guessing the same."""

    @abstractmethod
    def ranked_by(self, settings: VotingSettings) -> str:
        """The column of `predict` that puts the rows of most interest first."""

    def ranking(self, predictions: pd.DataFrame, settings: VotingSettings) -> Integers:
        """The rows' positions, from the highest in that column down."""
        return np.argsort(-predictions[self.ranked_by(settings)].to_numpy(), kind="stable")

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
