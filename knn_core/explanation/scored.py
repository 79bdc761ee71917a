"""Explains a held-out row by the rows that really voted on it."""

import numpy as np

from knn_core.evaluation import Evaluation
from knn_core.explanation.explanation import Explanation, explain
from knn_core.table import TableModel


def explain_scored(model: TableModel, evaluation: Evaluation, place: int) -> Explanation:
    """`place` counts among the evaluation's rows. The model of that row's fold is fitted again."""
    ends = np.cumsum([fold.scored for fold in evaluation.folds])
    fold = evaluation.folds[int(ends.searchsorted(place, side="right"))]
    part = model.dataset.only(fold.train)
    voters = TableModel.from_settings(fold.settings).fit(part, lesson=fold.lesson)
    return explain(voters, evaluation.source.iloc[[evaluation.rows[place]]])
