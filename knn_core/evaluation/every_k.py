"""Every k from one search."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from knn_core import progress
from knn_core.arrays import Array, Floats, Integers
from knn_core.errors import KNNError
from knn_core.evaluation.folds import Groups
from knn_core.evaluation.scores import wilson_interval
from knn_core.search import Metric, Neighbors
from knn_core.table import Settings, TableModel
from knn_core.table.dataset import Dataset, Fit
from knn_core.validation import as_classes, as_labels, as_matrix, check_k
from knn_core.voting import ClassVoters, Voters

MOST_K = 50
CURVE_ROWS = 3000
GROUPED_FOLDS = 5

# Given voters, held-out rows' neighbours, their true labels and the row that each query does
# without, gives one array with an entry per query.
Measure = Callable[[Voters, Neighbors, Array, Integers | None], Array]


def leave_one_out(
    X: ArrayLike,
    y: ArrayLike,
    max_k: int | None = None,
    *,
    metric: str = "euclidean",
    p: float = 2,
    weights: str = "uniform",
    class_weight: str | None = None,
) -> Array:
    """Each row's label as predicted by all the others, (rows, max_k); column j is for k = j + 1.

    This is exactly what refitting `KNNClassifier` without the row would give.

    >>> leave_one_out([[5], [5], [9]], ["a", "b", "b"], max_k=1).tolist()
    [['b'], ['a'], ['a']]
    """
    rows = as_matrix(X, "X")
    classes, labels = as_classes(as_labels(y, len(rows)))
    if len(rows) < 2:
        raise KNNError("Leaving one row out needs at least two rows. Add more.")
    max_k = min(MOST_K, len(rows) - 1) if max_k is None else max_k
    ks = range(1, check_k(max_k, len(rows) - 1, "max_k", "once one is left out") + 1)
    voters = ClassVoters.of(rows, labels, len(classes), Metric.named(metric, p))

    def answers(voters: Voters, neighbors: Neighbors, _: Array, absent: Integers | None) -> Array:
        return answers_at(voters, neighbors, ks, absent)

    return classes[each_left_out(voters.weighted(weights, class_weight), None, max_k, answers)]


def answers_at(
    voters: Voters, neighbors: Neighbors, ks: Sequence[int], absent: Integers | None = None
) -> Array:
    """Each query's answer at each k, (queries, len(ks))."""
    return np.array([voters.vote(neighbors, k, absent).answers for k in ks]).T


def each_left_out(voters: Voters, rows: Integers | None, k: int, measure: Measure) -> Array:
    """Measure some training rows (or all of them), each against all the other rows."""
    index = voters.index
    queries = index.rows if rows is None else index.rows[rows]

    def summarise(neighbors: Neighbors) -> tuple[Array]:
        absent = neighbors.queries if rows is None else rows[neighbors.queries]
        others = neighbors.less(index.point_of(absent)).closed_up()
        return (measure(voters, others, voters.labels[absent], absent),)

    return index.search(queries, k + 1, summarise)[0]


def left_out_errors(voters: Voters, k: int) -> Array:
    """For each row, left out: whether it was predicted wrongly, or for a number, by how much."""

    def errors(
        voters: Voters, neighbors: Neighbors, truth: Array, absent: Integers | None
    ) -> Array:
        answers = voters.vote(neighbors, k, absent).answers
        wrong: Array = (
            answers != truth if isinstance(voters, ClassVoters) else np.abs(answers - truth)
        )
        return wrong

    return each_left_out(voters, None, k, errors)


def held_out(dataset: Dataset, fit: Fit, rows: Integers, k: int, measure: Measure) -> Array:
    """Measure rows of the dataset against a fit that has not seen them."""
    truth = dataset.labels[rows]
    points = fit.scaling.apply(dataset.values(rows))
    return fit.voters.index.search(
        points, k, lambda block: (measure(fit.voters, block, truth[block.queries], None),)
    )[0]


class Rehearsal:
    """Scores some rows of a dataset among themselves: one out at a time, or in grouped folds."""

    def __init__(self, dataset: Dataset, groups: Groups, rows: Integers, most_scored: int) -> None:
        self._dataset, self._rows, self._most = dataset, rows, most_scored
        self._folds = groups.folds(dataset, rows, GROUPED_FOLDS) if groups.notices else None
        if len(rows) < 2:
            raise KNNError("Scoring needs at least two rows with a label. Add more.")
        self.largest_k = min(len(f.train) for f in self._folds) if self._folds else len(rows) - 1
        self.scored = (
            np.concatenate([fold.test[: most_scored // len(self._folds)] for fold in self._folds])
            if self._folds
            else rows[:most_scored]
        )

    def measure(
        self, settings: Settings, k: int, measure: Measure, whole: Fit | None = None
    ) -> Array:
        """An entry for each of `self.scored`. `whole`, the fit on every row, saves making it."""
        dataset = self._dataset
        if self._folds is None and whole:
            return each_left_out(whole.voters, self.scored, k, measure)
        if self._folds is None:
            voters = dataset.fit(settings, self._rows).voters
            return each_left_out(voters, np.arange(len(self.scored)), k, measure)
        size = self._most // len(self._folds)
        return np.concatenate(
            progress.each(
                self._folds,
                lambda fold: held_out(
                    dataset, dataset.fit(settings, fold.train), fold.test[:size], k, measure
                ),
            )
        )


@dataclass(frozen=True)
class KCurve:
    """Accuracy against k; or, where the label is a number, root mean squared error."""

    ks: Integers
    training: Floats  # each row votes for itself, which flatters
    held_out: Floats
    interval: Floats | None  # (2, ks) 95%, when only a sample of rows was scored
    baseline: float
    best_k: int
    rows: int
    is_error: bool
    grouped: bool


def k_curve(model: TableModel, groups: Groups | None = None) -> KCurve:
    """Score every k from 1 to 50, with the scales of the whole table."""
    dataset, voters = model.dataset, model.fitted.voters
    groups = groups or Groups.of(dataset)
    rehearsal = Rehearsal(dataset, groups, dataset.shuffled, CURVE_ROWS)
    ks = range(1, min(MOST_K, rehearsal.largest_k) + 1)
    rows, truth = rehearsal.scored, dataset.labels[rehearsal.scored, None]

    def answers(voters: Voters, neighbors: Neighbors, _: Array, absent: Integers | None) -> Array:
        return answers_at(voters, neighbors, ks, absent)

    def score(predicted: Array) -> Floats:
        scores: Floats = (
            (predicted == truth).mean(axis=0)
            if dataset.classes
            else np.sqrt(((predicted - truth) ** 2).mean(axis=0))
        )
        return scores

    with progress.part(0, 0.6):
        unseen = score(rehearsal.measure(model.settings, ks[-1], answers, model.fitted))
    with progress.part(0.6, 1):
        seen = score(held_out(dataset, model.fitted, rows, ks[-1], answers))
    merit = unseen if dataset.classes else -unseen
    # Among equally good values of k, take the one whose neighbours on the curve are best.
    around = np.convolve(np.pad(merit, 1, "edge"), np.ones(3), "valid")
    best = ks[int(np.lexsort((-around, -merit))[0])]
    sampled = dataset.classes is not None and len(rows) < len(dataset.rows)
    return KCurve(
        np.array(ks),
        seen,
        unseen,
        np.array(wilson_interval(unseen, len(rows))) if sampled else None,
        float(
            np.bincount(voters.labels).max() / len(voters.labels)
            if dataset.classes
            else voters.labels.std()
        ),
        best,
        len(rows),
        is_error=dataset.classes is None,
        grouped=bool(groups.notices),
    )
