"""Every k from one search."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from knn_core.arrays import Array, Flags, Floats, Integers
from knn_core.errors import KNNError
from knn_core.evaluation.scores import wilson_interval
from knn_core.messages import Message
from knn_core.search import Neighbors
from knn_core.space import space_named
from knn_core.table import TableModel
from knn_core.table.folds import TOO_FEW_TO_SCORE
from knn_core.table.leaving_out import LeavingOut, answers_at
from knn_core.table.tasks import Score
from knn_core.table.tasks.class_scores import ACCURACY, AUC
from knn_core.validation import as_classes, as_labels, as_matrix, check_k
from knn_core.voting import ClassVoters, Voters, crowds_of

MOST_K = 50
# Fading votes suit a larger k and change slowly with it, and each k costs more to count.
FADING_KS = (1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 25, 32, 40, 50, 64, 80, 100, 128, 160, 200, 320)
LARGE_KS = (60, 75, 100, 125, 150, 200)  # it takes many votes to measure the share of a rare class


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
    ks = range(1, check_k(max_k, len(rows) - 1, "max_k", Message("once one is left out")) + 1)
    placement = space_named(metric, p).of_numbers(p)
    voters = ClassVoters.of(placement.place(rows), labels, len(classes), placement.metric)
    voters = voters.weighted(weights, class_weight)
    (answers,) = LeavingOut(voters).measure(
        np.arange(len(rows)), max_k, lambda near, absent: answers_at(voters, near, ks, absent)
    )
    return classes.take(answers)


@dataclass(frozen=True)
class KCurve:
    """The model's headline score against k."""

    score: Score
    ks: Integers
    training: Floats  # each row votes for itself, which flatters
    held_out: Floats
    interval: Floats | None  # (2, ks) 95%, for the accuracy of a sample of rows
    baseline: float
    best_k: int
    rows: int

    def at(self, k: int) -> float | None:
        """The held-out score, if this k is on the curve."""
        return float(self.held_out[self.ks == k][0]) if k in self.ks else None

    def suggestion(self, k: int) -> int:
        """The best k; or this one, if it does just as well."""
        return k if self.at(k) == self.at(self.best_k) else self.best_k


def k_curve(model: TableModel) -> KCurve:
    """Score every k from 1 to 50 on held-out rows, with the scales of the whole table."""
    dataset, held_out, settings = model.dataset, model.fitted.held_out, model.settings
    if held_out.largest_k < 1:
        raise KNNError(TOO_FEW_TO_SCORE)
    score, truth = dataset.task.headline(settings), held_out.truth
    tried = (*range(1, MOST_K + 1), *(LARGE_KS if score is AUC else ()))
    if settings.weights in ("tapered", "centered"):
        tried = FADING_KS
    ks = [k for k in tried if k <= held_out.largest_k]

    def every_answer(voters: Voters, near: Neighbors, absent: Integers | None) -> tuple[Array]:
        return (np.array([score.reads(voters.vote(near, k, absent)) for k in ks]).T,)

    voters = model.voters
    (answers,) = held_out.measure(settings, ks[-1], every_answer)
    (own_answers,) = voters.index.search(
        voters.index.rows[held_out.rows],
        ks[-1],
        lambda near: every_answer(voters, near, None),
        crowds_of(voters),
    )
    unseen, seen = (
        np.array([score.of(at_k, truth) for at_k in each.T]) for each in (answers, own_answers)
    )
    merit = -unseen if score.is_error else unseen
    if score is ACCURACY:  # such a k ranks below all others, which still leaves them in order
        merit = merit - 2 * _gives_up_a_class(answers, truth)
    # Among equally good values of k, the middle one is farthest from doing worse.
    best = np.flatnonzero(merit == merit.max())
    is_sample = score is ACCURACY and len(truth) < len(dataset.rows)
    guess = dataset.task.constant_guess(dataset.labels)
    return KCurve(
        score=score,
        ks=np.array(ks),
        training=seen,
        held_out=unseen,
        interval=np.array(wilson_interval(unseen, len(truth))) if is_sample else None,
        baseline=score.of(np.full(len(dataset.rows), guess), dataset.labels),
        best_k=ks[best[(len(best) - 1) // 2]],
        rows=len(truth),
    )


def _gives_up_a_class(answers: Integers, labels: Integers) -> Flags:
    """For each k, whether it never finds a class that another k finds at least half the time.

    A k above a class's size can raise the accuracy by outvoting that class everywhere.
    """
    found = pd.DataFrame(answers == labels[:, None]).groupby(labels).mean().to_numpy()
    is_lost = (found == 0) & (found.max(axis=1, keepdims=True) >= 0.5)
    gives_up: Flags = is_lost.any(axis=0)
    return gives_up
