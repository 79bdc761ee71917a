"""Searches for better settings, and measures the gain on rows that the search never saw."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from knn_core import progress
from knn_core.arrays import Array, Floats, Integers
from knn_core.evaluation.column_weights import neighborhood_weights, relevance
from knn_core.evaluation.exam import Exam, Split
from knn_core.evaluation.scores import Evaluation
from knn_core.search import Neighbors
from knn_core.table import Settings, TableModel
from knn_core.table.dataset import Dataset
from knn_core.table.fit import Fit
from knn_core.table.leaving_out import LeavingOut
from knn_core.voting import WEIGHTS

KS = (1, 2, 3, 4, 5, 7, 9, 12, 15, 20, 27, 40)
MOST_SCORED, MOST_VOTERS, MOST_CELLS = 2500, 50_000, 3_000_000
MOST_NEIGHBORS = 500_000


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


def tune(model: TableModel, *, test: Any = None, split: Split | None = None) -> Tuning:
    """Search k, scaling, metric, vote weights and column weights for a fitted model.

    `test` and `split` are as in `evaluate`. Use the result with `TableModel.from_settings`.
    """
    dataset, start = model.dataset, model.settings
    exam = Exam(dataset, start.k, test, split)
    found: list[Settings] = []

    def choose(rows: Integers) -> Settings:
        found.append(best_settings(dataset, start, rows))
        return found[-1]

    with progress.part(0, 0.05):
        before = exam.score(start)
    with progress.part(0.05, 0.85):
        after = exam.score(start, choose)
    with progress.part(0.85, 1):
        best = found[0] if len(exam.folds) == 1 else choose(dataset.shuffled)
    return Tuning(best, before, replace(after, settings=best))


def best_settings(dataset: Dataset, start: Settings, rows: Integers) -> Settings:
    """The settings that do best on these rows, which are all that the search looks at."""
    rows = rows[: min(MOST_VOTERS, max(MOST_CELLS // len(dataset.features), 2000))]
    together = dataset.groups.ids_of(np.sort(rows))
    largest_k = len(rows) - (1 if together is None else np.bincount(together).max())
    if largest_k < 1:
        return start.for_voters(len(rows))
    ks = [k for k in sorted({*KS, start.k}) if k <= largest_k]
    part = dataset.only(rows)
    countings = list(product(WEIGHTS, ks))

    def best_counting(space: Settings) -> tuple[float, Settings]:
        fit = Fit.of(part, space)
        weighted = {weights: fit.counting(replace(start, weights=weights)) for weights in WEIGHTS}

        def losses(neighbors: Neighbors, absent: Integers) -> tuple[Array]:
            outcomes = (weighted[w].vote(neighbors, k, absent) for w, k in countings)
            return (np.array([part.task.losses(each, part.labels[absent]) for each in outcomes]).T,)

        leaving = LeavingOut(fit.voters, together)
        scored = leaving.affordable(part.shuffled[:MOST_SCORED], MOST_NEIGHBORS)
        importance = None
        if dataset.classes and start.class_weight:
            importance = 1 / dataset.classes.counts[part.labels[scored]]
        means = np.average(leaving.measure(scored, ks[-1], losses)[0], axis=0, weights=importance)
        weights, k = countings[int(means.argmin())]
        return round(float(means.min()), 12), replace(space, weights=weights, k=k)

    results = progress.each(list(_spaces(dataset, start, rows)), best_counting)
    return min(results, key=lambda result: result[0])[1]


def _spaces(dataset: Dataset, start: Settings, rows: Integers) -> Iterator[Settings]:
    """The ways to measure distance that are worth trying, the present one first."""
    yield start
    learnt = neighborhood_weights(dataset, rows, dataset.groups.ids)
    alone = np.sqrt(relevance(dataset, rows) + 1 / len(rows))
    scalings = ("standard", "minmax") if not dataset.features[0].is_category else ("standard",)
    options: list[tuple[str, Floats | None]] = [
        *product(scalings, (None, alone)),
        ("standard", learnt),
        ("standard", np.sqrt(learnt * alone)),
    ]
    for (scaling, weights), metric in product(options, ("euclidean", "manhattan")):
        named = {} if weights is None else _named(dataset, weights)
        space = replace(start, scaling=scaling, metric=metric, column_weights=named)
        if space != start and (weights is None or len(weights) > 1):
            yield space


def _named(dataset: Dataset, weights: Floats) -> dict[str, float]:
    rounded = (weights / weights.max()).round(2).tolist()
    return {feature.name: weight for feature, weight in zip(dataset.features, rounded, strict=True)}
