"""Tuned kNN beside a default random forest and default histogram boosting, on real tables.

By default this runs the third of the tables that was set aside. `--working` runs the others, on
which the method was worked out.
"""

import sys
import time
import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn import ensemble
from sklearn.model_selection import cross_val_score

from benchmarks import inputs, real_tables
from benchmarks.measuring import geometric_mean, heading, row, seconds
from knn_core import TableModel, tune
from knn_core.messages import readable

CLIP = 0.7  # so that no one table can carry a mean, either way


class Result(NamedTuple):
    tuned: float
    forest: float
    boosting: float
    tuning_seconds: float
    forest_seconds: float


def peers(dataset):
    """A forest and boosting, with default settings and every core."""
    if dataset.classes:
        kinds = ensemble.RandomForestClassifier, ensemble.HistGradientBoostingClassifier
    else:
        kinds = ensemble.RandomForestRegressor, ensemble.HistGradientBoostingRegressor
    return kinds[0](n_jobs=-1, random_state=0), kinds[1](random_state=0)


def matrix(dataset):
    """The same features for the peers, which take blanks as they are. Categories are one-hot."""
    columns = [pd.get_dummies(f.values) if f.is_category else f.values for f in dataset.features]
    return np.column_stack(columns).astype(float)


def error(dataset, answers, truth):
    """The share of wrong answers, or the RMSE."""
    return np.mean(answers != truth) if dataset.classes else np.mean((answers - truth) ** 2) ** 0.5


def peer_error(peer, dataset, evaluation):
    """On the very folds on which tuning was scored."""
    X, y = matrix(dataset), dataset.labels
    ends = np.cumsum([fold.scored for fold in evaluation.folds])
    tests = np.split(dataset.rows.searchsorted(evaluation.rows), ends[:-1])
    answers = [
        peer.fit(X[fold.train], y[fold.train]).predict(X[test])
        for fold, test in zip(evaluation.folds, tests, strict=True)
    ]
    return error(dataset, np.concatenate(answers), evaluation.actual)


def measure(model):
    dataset, start = model.dataset, time.perf_counter()
    after = tune(model).after
    duration = time.perf_counter() - start
    forest, boosting = peers(dataset)
    X, y = matrix(dataset), dataset.labels
    return Result(
        error(dataset, after.predicted, after.actual),
        peer_error(forest, dataset, after),
        peer_error(boosting, dataset, after),
        duration,
        seconds(lambda: cross_val_score(forest, X, y, cv=5)),
    )


def clipped_ratio(ours, theirs):
    """Two errors of 0 are level."""
    return np.clip((ours + 1e-12) / (theirs + 1e-12), CLIP, 1 / CLIP)


def compare(title, sources, label_type):
    heading(title, "Rows", "Tuned", "÷ forest", "÷ boosting", "Seconds", "÷ forest's five folds")
    ratios = []
    for source in sources:
        model = source.model(label_type)
        result = measure(model)
        to_forest = clipped_ratio(result.tuned, result.forest)
        to_boosting = clipped_ratio(result.tuned, result.boosting)
        slowness = result.tuning_seconds / result.forest_seconds
        ratios.append((to_forest, to_boosting, slowness))
        row(
            source.name,
            f"{len(model.dataset.rows):,}",
            f"{result.tuned:.1%}" if model.dataset.classes else readable(result.tuned),
            f"{to_forest:.2f}",
            f"{to_boosting:.2f}",
            f"{result.tuning_seconds:.1f}",
            f"{slowness:.2f}",
        )
    means = [f"**{geometric_mean(each):.3f}**" for each in np.transpose(ratios)]
    row("**Geometric mean**", "", "", *means[:2], "", means[2])


def growth():
    """Tuning's time against the rows, and against the k that it starts from."""
    heading("Rows × 8 mixed columns", "Starting k", "Seconds to tune")
    for rows, k in ((2000, 5), (2000, 500), (20_000, 5), (200_000, 5)):
        model = TableModel(k=k).fit(inputs.table(rows, 6, 2))
        row(f"{rows:,}", k, f"{seconds(lambda: tune(model)):.1f}")  # noqa: B023


def chosen(sources):
    aside = real_tables.set_aside(sources)
    return [each for each in sources if each not in aside] if "--working" in sys.argv else aside


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "The least populated class")
    tune(TableModel().fit(inputs.table(3000, 6, 2)))  # loads SciPy and the compiled search
    compare("Wrong classes", chosen(real_tables.CLASSES), "category")
    compare("RMSE", chosen(real_tables.NUMBERS), "number")
    growth()
