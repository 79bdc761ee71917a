"""Every k from one search."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from knn_core.arrays import Array, Flags, Floats, Integers
from knn_core.errors import KNNError
from knn_core.evaluation.folds import TOO_FEW_TO_SCORE, Groups
from knn_core.evaluation.leaving_out import LeavingOut, answers_at
from knn_core.evaluation.scores import wilson_interval
from knn_core.search import Metric, Neighbors
from knn_core.table import TableModel
from knn_core.validation import as_classes, as_labels, as_matrix, check_k
from knn_core.voting import ClassVoters

MOST_K = 50
CURVE_ROWS = 3000
CURVE_NEIGHBORS = 3_000_000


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
    voters = voters.weighted(weights, class_weight)
    (answers,) = LeavingOut(voters).measure(
        np.arange(len(rows)), max_k, lambda near, absent: answers_at(voters, near, ks, absent)
    )
    return classes.take(answers)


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

    def suggestion(self, k: int) -> int:
        """The best k; or this one, if it does just as well."""
        return (
            k
            if k <= len(self.ks) and self.held_out[k - 1] == self.held_out[self.best_k - 1]
            else self.best_k
        )


def k_curve(model: TableModel, groups: Groups | None = None) -> KCurve:
    """Score every k from 1 to 50, leaving out each row with its copies and group.

    The scales are those of the whole table.
    """
    dataset, voters = model.dataset, model.fitted.voters
    groups = groups or Groups.of(dataset)
    leaving = LeavingOut(voters, groups.ids_of())
    if leaving.largest_k < 1:
        raise KNNError(TOO_FEW_TO_SCORE)
    ks = range(1, min(MOST_K, leaving.largest_k) + 1)
    rows = leaving.affordable(dataset.shuffled[:CURVE_ROWS], CURVE_NEIGHBORS)

    def summarise(neighbors: Neighbors) -> tuple[Array, ...]:
        absent = rows[neighbors.queries]
        others = leaving.others(neighbors, absent, ks[-1])
        return answers_at(voters, neighbors, ks) + answers_at(voters, others, ks, absent)

    answers = voters.index.search(voters.index.rows[rows], ks[-1] + leaving.extra_depth, summarise)
    labels = dataset.labels
    if dataset.classes:
        seen, unseen = np.mean(np.equal(answers, labels[rows, None]), axis=1)
        baseline = dataset.classes.counts.max() / len(labels)
        # Below every other k, but in their own order, in case each k gives up some class.
        merit = np.where(_gives_up_a_class(answers[1], labels[rows]), unseen - 2, unseen)
    else:
        seen, unseen = np.sqrt(np.mean(np.subtract(answers, labels[rows, None]) ** 2, axis=1))
        baseline, merit = labels.std(), -unseen
    # Among equally good values of k, the middle one is farthest from doing worse.
    best = np.flatnonzero(merit == merit.max())
    is_sample = dataset.classes is not None and len(rows) < len(labels)
    return KCurve(
        ks=np.array(ks),
        training=seen,
        held_out=unseen,
        interval=np.array(wilson_interval(unseen, len(rows))) if is_sample else None,
        baseline=float(baseline),
        best_k=ks[best[(len(best) - 1) // 2]],
        rows=len(rows),
        is_error=dataset.classes is None,
    )


def _gives_up_a_class(answers: Integers, labels: Integers) -> Flags:
    """For each k, whether it never finds a class that another k finds at least half the time.

    A k above a class's size can raise the accuracy by outvoting that class everywhere.
    """
    found = pd.DataFrame(answers == labels[:, None]).groupby(labels).mean().to_numpy()
    is_lost = (found == 0) & (found.max(axis=1, keepdims=True) >= 0.5)
    gives_up: Flags = is_lost.any(axis=0)
    return gives_up
