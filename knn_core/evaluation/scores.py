"""Scores, from what was predicted for held-out rows and what was true."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from knn_core.arrays import Array, Floats, Integers
from knn_core.estimators import r_squared
from knn_core.table import Settings

Z_95 = 1.96


def wilson_interval(share: Any, count: float) -> tuple[Any, Any]:
    """The 95% interval for a share of `count` trials; it behaves near 0 and 1, and for few."""
    pull = Z_95**2 / count
    half = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return (share + pull / 2 - half) / (1 + pull), (share + pull / 2 + half) / (1 + pull)


@dataclass(frozen=True)
class Evaluation:
    """Predictions for rows that the model had not seen. Classes are numbered by `classes`."""

    method: str
    source: pd.DataFrame  # the table that the scored rows are from
    rows: Integers  # their positions in it
    actual: Array
    predicted: Array
    shares: Floats | None  # (rows, trained classes); None, like `classes`, for a number label
    classes: Array | None
    baseline: float  # the commonest training class, or the mean training label
    independent_rows: int  # rows held out together count once towards the interval
    settings: Settings
    notices: tuple[str, ...]

    @cached_property
    def scores(self) -> dict[str, float]:
        """`accuracy` (with `_low` and `_high`), `balanced_accuracy` and `baseline_accuracy`; or
        `rmse`, `mae`, `r2` and `baseline_rmse`."""
        if self.classes is None:
            errors = self.predicted - self.actual
            return {
                "rmse": float(np.sqrt(np.mean(errors**2))),
                "mae": float(np.abs(errors).mean()),
                "r2": r_squared(self.actual, self.predicted),
                "baseline_rmse": float(np.sqrt(np.mean((self.actual - self.baseline) ** 2))),
            }
        accuracy = float(np.mean(self.actual == self.predicted))
        low, high = wilson_interval(accuracy, self.independent_rows)
        return {
            "accuracy": accuracy,
            "accuracy_low": max(float(low), 0.0),
            "accuracy_high": min(float(high), 1.0),
            "balanced_accuracy": float(self.per_class()["recall"].mean()),
            "baseline_accuracy": float(np.mean(self.actual == self.baseline)),
        }

    @property
    def headline(self) -> str:
        """The name of the score that these settings aim at."""
        if self.classes is None:
            return "rmse"
        return "balanced_accuracy" if self.settings.class_weight else "accuracy"

    def confusion(self) -> pd.DataFrame:
        """Counts of rows, with the true class down the side and the predicted one across."""
        assert self.classes is not None, "a number has no classes to confuse"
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

    def roc(self, code: int) -> tuple[Floats, Floats, float] | None:
        """False and true positive rates for one class against the rest, and the area under them."""
        positive = self.actual == code
        if (
            self.shares is None
            or code >= self.shares.shape[1]
            or positive.all()
            or not positive.any()
        ):
            return None
        levels = np.unique(-self.shares[:, code].round(9), return_inverse=True)[1]
        false, true = (
            np.append(0, np.bincount(levels, side).cumsum() / side.sum())
            for side in (~positive, positive)
        )
        return false, true, float(np.trapezoid(true, false))

    def mistakes(self) -> Integers:
        """Which scored rows were predicted wrongly, the most confidently or most widely first."""
        if self.shares is None:
            return np.argsort(-np.abs(self.predicted - self.actual), kind="stable")
        wrong = np.flatnonzero(self.actual != self.predicted)
        return wrong[np.argsort(-self.shares[wrong].max(axis=1), kind="stable")]
