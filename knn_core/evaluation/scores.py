"""Scores, from what was predicted for held-out rows and what was true."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from knn_core.arrays import Array, Floats, Integers
from knn_core.estimators import r_squared
from knn_core.evaluation.cutoffs import Counts, Cutoffs
from knn_core.messages import Message
from knn_core.table import Settings
from knn_core.table.lesson import Lesson
from knn_core.table.tasks import Score
from knn_core.table.tasks.class_scores import ACCURACY, BALANCED_ACCURACY, Roc, roc
from knn_core.table.tasks.regression import RMSE
from knn_core.voting import MOST_SHARE_COLUMNS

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
    lesson: Lesson | None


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
    notices: tuple[Message, ...]
    folds: tuple[ScoredFold, ...]
    is_flattered: bool  # by scored rows that are, in effect, among the training rows

    @property
    @abstractmethod
    def scores(self) -> dict[str, float]:
        """Every score, by its key."""

    @abstractmethod
    def mistakes(self) -> Integers:
        """Which scored rows were predicted wrongly, the most confidently or most widely first."""

    @abstractmethod
    def as_labels(self, answers: Array) -> Array:
        """Entries of `actual` or `predicted` as the user would write them."""

    def table(self) -> pd.DataFrame:
        """Each scored row's number in its table, its true label and its prediction."""
        labels = {"actual": self.actual, "prediction": self.predicted}
        columns = {name: self.as_labels(values) for name, values in labels.items()}
        return pd.DataFrame({"row": self.rows + 1, **columns, **self._details()})

    @abstractmethod
    def _details(self) -> dict[str, Array]:
        """More columns for the table."""

    def _baseline_score(self, score: Score) -> float:
        return score.of(np.full(len(self.actual), self.baseline), self.actual)


@dataclass(frozen=True)
class NumberEvaluation(Evaluation):
    lows: Floats  # of each row's range, which its own error played no part in
    highs: Floats

    @cached_property
    def scores(self) -> dict[str, float]:
        """`coverage` is NaN with too few rows for a range, and the percentage if labels reach 0."""
        errors, is_inside = (
            np.abs(self.predicted - self.actual),
            (self.lows <= self.actual) & (self.actual <= self.highs),
        )
        has_one_sign = self.actual.min() > 0 or self.actual.max() < 0
        return {
            "rmse": RMSE.of(self.predicted, self.actual),
            "mae": float(errors.mean()),
            "r2": r_squared(self.actual, self.predicted),
            "median_percentage_error": float(np.median(errors / np.abs(self.actual)))
            if has_one_sign
            else np.nan,
            "coverage": np.nan if np.isnan(self.lows).any() else float(is_inside.mean()),
            "baseline_rmse": self._baseline_score(RMSE),
        }

    def mistakes(self) -> Integers:
        return np.argsort(-np.abs(self.predicted - self.actual), kind="stable")

    def as_labels(self, answers: Array) -> Array:
        return answers

    def _details(self) -> dict[str, Array]:
        return {"low": self.lows, "high": self.highs}


@dataclass(frozen=True)
class ClassEvaluation(Evaluation):
    classes: Array  # which `actual` and `predicted` number; a test table's new ones come last
    shares: Floats  # (rows, trained classes)
    positive: int | None  # the class of interest, where there are two

    @cached_property
    def scores(self) -> dict[str, float]:
        accuracy = ACCURACY.of(self.predicted, self.actual)
        low, high = wilson_interval(accuracy, self.independent_rows)
        scores = {
            "accuracy": accuracy,
            "accuracy_low": max(float(low), 0.0),
            "accuracy_high": min(float(high), 1.0),
            "balanced_accuracy": BALANCED_ACCURACY.of(self.predicted, self.actual),
            "baseline_accuracy": self._baseline_score(ACCURACY),
        }
        if self.positive is None:
            return scores
        counts, curve = self.counts(self.positive), self.roc(self.positive)
        rates = {name: getattr(counts, name) for name in ("precision", "recall", "f1", "lift")}
        return scores | {"auc": curve.area if curve else np.nan} | rates

    def counts(self, code: int) -> Counts:
        return Counts.of(self.predicted == code, self.actual == code)

    def cutoffs(self, code: int) -> Cutoffs:
        return Cutoffs(self.shares, code, self.actual == code)

    def as_labels(self, answers: Array) -> Array:
        return self.classes.take(answers)

    def _details(self) -> dict[str, Array]:
        if self.shares.shape[1] > MOST_SHARE_COLUMNS:
            return {}
        return {
            f"share_{name}": share for name, share in zip(self.classes, self.shares.T, strict=False)
        }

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
