"""Scores, from what was predicted for held-out rows and what was true."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from knn_core.arrays import Array, Floats, Integers
from knn_core.estimators import r_squared
from knn_core.messages import Message
from knn_core.table import Settings
from knn_core.table.tasks import Score
from knn_core.table.tasks.class_scores import ACCURACY, BALANCED_ACCURACY, Roc, roc
from knn_core.table.tasks.regression import RMSE

Z_95 = 1.96


def wilson_interval(share: Any, count: float) -> tuple[Any, Any]:
    """The 95% interval for a share of `count` trials; it behaves near 0 and 1, and for few."""
    pull = Z_95**2 / count
    half = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return (share + pull / 2 - half) / (1 + pull), (share + pull / 2 + half) / (1 + pull)


class ScoredFold(NamedTuple):
    """Who voted on some of the scored rows, and how."""

    train: Integers  # positions among the dataset's voting rows
    scored: int  # how many rows it answered; the folds' rows follow one another
    settings: Settings


@dataclass(frozen=True)
class Evaluation(ABC):
    """Predictions for rows that the model had not seen."""

    method: Message
    source: pd.DataFrame  # the table that the scored rows are from
    rows: Integers  # their positions in it
    actual: Array
    predicted: Array
    baseline: float  # the commonest training class, or the mean training label
    independent_rows: int  # rows held out together count once towards the interval
    settings: Settings
    headline: Score
    notices: tuple[str, ...]
    folds: tuple[ScoredFold, ...]

    @property
    @abstractmethod
    def scores(self) -> dict[str, float]:
        """Every score, by its key."""

    @property
    @abstractmethod
    def beats_baseline(self) -> bool:
        """Whether the model is clearly better than always guessing the same."""

    @abstractmethod
    def mistakes(self) -> Integers:
        """Which scored rows were predicted wrongly, the most confidently or most widely first."""

    @abstractmethod
    def as_labels(self, answers: Array) -> Array:
        """Entries of `actual` or `predicted` as the user would write them."""

    def _baseline_score(self, score: Score) -> float:
        return score.of(np.full(len(self.actual), self.baseline), self.actual)


@dataclass(frozen=True)
class NumberEvaluation(Evaluation):
    @cached_property
    def scores(self) -> dict[str, float]:
        return {
            "rmse": RMSE.of(self.predicted, self.actual),
            "mae": float(np.abs(self.predicted - self.actual).mean()),
            "r2": r_squared(self.actual, self.predicted),
            "baseline_rmse": self._baseline_score(RMSE),
        }

    @property
    def beats_baseline(self) -> bool:
        return self.scores["rmse"] < 0.98 * self.scores["baseline_rmse"]  # 2% can be luck

    def mistakes(self) -> Integers:
        return np.argsort(-np.abs(self.predicted - self.actual), kind="stable")

    def as_labels(self, answers: Array) -> Array:
        return answers


@dataclass(frozen=True)
class ClassEvaluation(Evaluation):
    classes: Array  # which `actual` and `predicted` number; a test table's new ones come last
    shares: Floats  # (rows, trained classes)

    @cached_property
    def scores(self) -> dict[str, float]:
        accuracy = ACCURACY.of(self.predicted, self.actual)
        low, high = wilson_interval(accuracy, self.independent_rows)
        return {
            "accuracy": accuracy,
            "accuracy_low": max(float(low), 0.0),
            "accuracy_high": min(float(high), 1.0),
            "balanced_accuracy": BALANCED_ACCURACY.of(self.predicted, self.actual),
            "baseline_accuracy": self._baseline_score(ACCURACY),
        }

    @property
    def beats_baseline(self) -> bool:
        scores = self.scores
        luck = (scores["accuracy"] - scores["accuracy_low"]) * 0.8  # a one-sided 95% margin
        return not scores["accuracy"] - luck <= scores["baseline_accuracy"] < 1

    def as_labels(self, answers: Array) -> Array:
        return self.classes.take(answers)

    def confusion(self) -> pd.DataFrame:
        """Counts of rows, with the true class down the side and the predicted one across."""
        count = len(self.classes)
        cells = np.bincount(self.actual * count + self.predicted, minlength=count**2)
        return pd.DataFrame(cells.reshape(count, count), self.classes, self.classes)

    def per_class(self) -> pd.DataFrame:
        """Precision, recall and F1; blank where a class was never predicted, or never came up."""
        confusion = self.confusion()
        right = pd.Series(np.diag(confusion), confusion.index)
        rows, predicted = confusion.sum(axis=1), confusion.sum(axis=0)
        scores = {"precision": right / predicted, "recall": right / rows}
        return pd.DataFrame({"rows": rows, **scores, "f1": 2 * right / (rows + predicted)})

    def roc(self, code: int) -> Roc | None:
        """One class against the rest; None if the scored rows lack either."""
        return (
            roc(self.shares[:, code], self.actual == code) if code < self.shares.shape[1] else None
        )

    def mistakes(self) -> Integers:
        wrong = np.flatnonzero(self.actual != self.predicted)
        return wrong[np.argsort(-self.shares[wrong].max(axis=1), kind="stable")]
