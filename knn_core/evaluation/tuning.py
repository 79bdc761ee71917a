"""Searches for better settings, and measures the gain on rows that the search never saw."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from knn_core import progress
from knn_core.arrays import Integers
from knn_core.evaluation.exam import Exam, Split
from knn_core.evaluation.scores import Evaluation
from knn_core.evaluation.searching import Choice, pooled, try_settings
from knn_core.table import Settings, TableModel
from knn_core.table.dataset import Dataset
from knn_core.table.folds import Fold
from knn_core.table.lesson import FoldLesson, row_keys
from knn_core.threads import one_blas_thread

MOST_SEARCHES = 5
# A simpler choice is as good as the best if its loss is within this share of it, or this amount.
AS_GOOD_SHARE, AS_GOOD_LOSS = 0.003, 1e-4
# The search sees a rough map from two thirds of its rows. On the working tables of the benchmark,
# the real map had up to this much less loss: most where the labels were easy to predict, and there
# were many features to learn about.
MOST_ALLOWANCE, MANY_FEATURES = 0.3, 16


@dataclass(frozen=True)
class Tuning:
    settings: Settings  # the best found
    before: Evaluation
    after: Evaluation  # on the same rows, each predicted by a search that did not see it

    @property
    def helps(self) -> bool:
        """Whether the search changed something, and did no worse on unseen rows."""
        score = self.before.headline
        gain = self.after.scores[score.key] - self.before.scores[score.key]
        return bool(self.changes()) and (gain <= 0 if score.is_error else gain >= 0)

    def changes(self) -> dict[str, tuple[Any, Any]]:
        """The settings that differ, each as (old, new)."""
        old, new = vars(self.before.settings), vars(self.settings)
        return {name: (old[name], new[name]) for name in old if old[name] != new[name]}

    def model(self, dataset: Dataset) -> TableModel:
        """A model with these settings, fitted on the dataset that was tuned on.

        It takes over what was learnt in each fold, which its ranges and verdicts will need.
        """
        model, folds = TableModel.from_settings(self.settings).fit(dataset), self.after.folds
        if (lesson := model.fitted.lesson) and len(folds) > 1 and all(f.lesson for f in folds):
            keys = row_keys(dataset)[dataset.rows.searchsorted(self.after.rows)]
            unseen = np.split(keys, np.cumsum([fold.scored for fold in folds])[:-1])
            lesson.folds[:] = [
                FoldLesson(fold.lesson, rows)
                for fold, rows in zip(folds, unseen, strict=True)
                if fold.lesson
            ]
        return model


def tune(model: TableModel, *, test: Any = None, split: Split | None = None) -> Tuning:
    """Search the distance, the scaling, k and the vote weights for a fitted model.

    `test` and `split` are as in `evaluate`. Use the result with `TableModel.from_settings`.
    """
    dataset, start = model.dataset, model.settings
    with one_blas_thread(), progress.part(0, 0.05):
        exam = Exam(model, test, split)
        before = exam.score()
    searches = min(len(exam.folds), MOST_SEARCHES)

    def search(number: int) -> dict[Choice, float]:
        return try_settings(dataset, start, _shared_training(exam.folds[number::searches]))

    with one_blas_thread():
        with progress.part(0.05, 0.7):
            tables = progress.each_at_once(range(searches), search)
        best = _best(pooled(tables), model)
        chosen = [
            _best(tables[number % searches], model).for_voters(len(fold.train))
            for number, fold in enumerate(exam.folds)
        ]
        with progress.part(0.7, 1):
            after = exam.score_each(best, chosen)
    return Tuning(best, before, replace(after, settings=best))


def _shared_training(folds: list[Fold]) -> Integers:
    """The rows that all of these folds train on, so that one search can serve them all."""
    rows = folds[0].train
    for fold in folds[1:]:
        rows = rows[np.isin(rows, fold.train)]
    return rows


def _best(losses: dict[Choice, float], model: TableModel) -> Settings:
    """The simplest distance that is as good as any, with its best way of counting votes."""
    if not losses:
        return model.settings
    losses = _with_allowance(losses, model)
    good_enough = min(losses.values()) * (1 + AS_GOOD_SHARE) + AS_GOOD_LOSS
    simplest = next(choice for choice, loss in losses.items() if loss <= good_enough)
    kind = simplest.metric, simplest.scaling, simplest.weights
    rivals = [each for each in losses if (each.metric, each.scaling, each.weights) == kind]
    return min(rivals, key=lambda choice: round(losses[choice], 9)).applied_to(model.settings)


def _with_allowance(losses: dict[Choice, float], model: TableModel) -> dict[Choice, float]:
    """The losses, with the learnt distance's as they are likely to be once it has every row."""
    features = model.dataset.features
    width = MANY_FEATURES if any(feature.contents for feature in features) else len(features)
    skill = max(1 - min(losses.values()), 0)
    kept = 1 - MOST_ALLOWANCE * skill * min(width / MANY_FEATURES, 1)
    return {
        choice: loss * kept if choice.metric == "learned" else loss
        for choice, loss in losses.items()
    }
