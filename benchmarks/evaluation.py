"""Every k at once, and tuning beside scikit-learn."""

import time
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier

from benchmarks import inputs
from benchmarks.measuring import best_of, geometric_mean, heading, ms, row, seconds
from knn_core import Settings, TableModel, leave_one_out, tune
from knn_core.evaluation.exam import Exam

FLOOR = 0.5  # so that one easy table cannot carry the mean


def every_k():
    X, y = inputs.points(20_000, 16), np.arange(20_000) % 3
    leave_one_out(X, y, 1)
    ours = best_of(lambda: leave_one_out(X, y, 50))
    theirs = best_of(lambda: KNeighborsClassifier(50, n_jobs=-1).fit(X, y).kneighbors())
    print(
        f"\nEvery k to 50 on 20,000 × 16: {ms(ours)} ms; one scikit-learn search: {ms(theirs)} ms",
        end="",
    )
    print(f" ({ours / theirs:.2f} of its time).")


def classification_tables():
    tables = inputs.public_tables() | {"digits": datasets.load_digits(as_frame=True).frame}
    models = {name: TableModel().fit(frame) for name, frame in tables.items()}
    return {name: model for name, model in models.items() if model.classes_ is not None}


def peer_errors(dataset):
    """On the same folds and the same standardised numbers, with categories one-hot."""
    wrong, times = np.zeros(2), np.zeros(2)
    folds = Exam(dataset, 5, None, None).folds
    for fold in folds:
        scaling = dataset.fit(Settings(), fold.train).scaling
        rows, numbers = scaling.apply(dataset.values()), len(scaling.medians)
        one_hot = [pd.get_dummies(codes).to_numpy() * 0.5**0.5 for codes in rows[:, numbers:].T]
        X, y = np.hstack([rows[:, :numbers], *one_hot]), dataset.labels
        ks = [k for k in (1, 3, 5, 9, 15, 25, 40) if k <= len(fold.train) // 2]
        grid = {"n_neighbors": ks, "weights": ["uniform", "distance"], "p": [1, 2]}
        search = GridSearchCV(KNeighborsClassifier(algorithm="brute"), grid, cv=3)
        for n, peer in enumerate((search, RandomForestClassifier(random_state=0))):
            times[n] += seconds(lambda: peer.fit(X[fold.train], y[fold.train]))  # noqa: B023
            wrong[n] += (peer.predict(X[fold.test]) != y[fold.test]).sum()
    return wrong / sum(len(fold.test) for fold in folds), times


def samples_of(model):
    """A few rows decide a small table's ratio, so it is dealt four times, less a tenth each time.

    A large one is cut to 5,000 rows, or the grid search would take many minutes.
    """
    frame, settings = model.dataset.frame, replace(model.settings, target=model.target_)
    size, seeds = (len(frame) * 9 // 10, 4) if len(frame) < 500 else (min(len(frame), 5000), 1)
    for seed in range(seeds):
        yield TableModel.from_settings(settings).fit(frame.sample(size, random_state=seed))


def errors_and_times(model):
    start = time.perf_counter()
    found = tune(model)
    duration = time.perf_counter() - start
    errors, times = peer_errors(model.dataset)
    ours = [1 - side.scores["accuracy"] for side in (found.before, found.after)]
    return [*ours, *errors], [duration, *times]


def tuning(models):
    heading("Error", "k = 5", "Tuned", "GridSearchCV", "Random forest")
    ratios, times = [], np.zeros(3)
    for name, model in models.items():
        all_errors, all_times = zip(*map(errors_and_times, samples_of(model)), strict=True)
        base, *errors = np.mean(all_errors, axis=0)
        times += np.mean(all_times, axis=0)
        if base:
            ratios.append(np.maximum(np.divide(errors, base), FLOOR))
        row(name, *(f"{error:.1%}" for error in (base, *errors)))
    row(
        "**Less error than k = 5**",
        "",
        *(f"**{1 - geometric_mean(r):.0%}**" for r in np.transpose(ratios)),
    )
    row("Seconds in all", "", *(f"{total:.0f}" for total in times))


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "The least populated class")
    every_k()
    tuning(classification_tables())
