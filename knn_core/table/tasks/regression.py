"""Predicting a number."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from knn_core.arrays import Array, Flags, Floats, Integers
from knn_core.messages import Message, readable
from knn_core.search import Metric, Neighbors
from knn_core.table.ranges import Ranges
from knn_core.table.tasks.task import Columns, Score, Task, Trial
from knn_core.table.verdicts import Cause, Judgements
from knn_core.voting import Average, NumberVoters, VotingSettings

CLEAR_SPREAD = 0.5  # of the label's standard deviation: three quarters of its variance is gone


def _rmse(answers: Floats, truth: Floats) -> float:
    return float(np.sqrt(np.mean((answers - truth) ** 2)))


RMSE = Score("rmse", Message("RMSE"), _rmse, readable, is_error=True)


@dataclass(frozen=True)
class Regression(Task[NumberVoters, Average]):
    spread: float  # the labels' standard deviation, or 1 if they are all the same

    def voters(self, points: Floats, labels: Array, metric: Metric) -> NumberVoters:
        return NumberVoters.of(points, labels, metric)

    def counting(self, voters: NumberVoters, settings: VotingSettings) -> NumberVoters:
        return voters.weighted(settings.weights)

    def judge(
        self,
        voters: NumberVoters,
        neighbors: Neighbors,
        k: int,
        depth: int,
        absent: Integers | None,
    ) -> tuple[Average, Judgements]:
        average = voters.vote(neighbors, k, absent)
        ratio = average.spreads / self.spread
        percent, is_scattered = np.rint(100 * ratio), ratio > CLEAR_SPREAD
        judgements = Judgements.of(Cause.CLOSE, percent)
        judgements.overrule(is_scattered, Cause.SCATTERED, percent[is_scattered])
        return average, judgements

    def columns(self, outcome: Average, blank: Flags, trial: Callable[[], Trial]) -> Columns:
        average = Average(*np.where(blank, np.nan, outcome))
        low, high = Ranges.around(average, *trial())
        first = {"prediction": average.answers, "spread": average.spreads, "low": low, "high": high}
        return Columns(first, {})

    def beats_guessing(self, answers: Array, truth: Array) -> bool:
        return _rmse(answers, truth) < 0.98 * truth.std() or not np.ptp(truth)  # 2% can be luck

    def ranked_by(self, settings: VotingSettings) -> str:
        return "prediction"

    def as_labels(self, answers: Array) -> pd.Series:
        return pd.Series(answers)

    def constant_guess(self, labels: Array) -> float:
        return float(labels.mean())

    def errors(self, answers: Array, truth: Array) -> Floats:
        errors: Floats = np.abs(answers - truth)
        return errors

    def losses(self, outcome: Average, truth: Array) -> Floats:
        return (self.errors(outcome.answers, truth) / self.spread) ** 2

    def headline(self, settings: VotingSettings) -> Score:
        return RMSE
