"""The scores that a classifier can aim at."""

from typing import NamedTuple

import numpy as np

from knn_core.arrays import Flags, Floats, Integers
from knn_core.messages import Message
from knn_core.table.tasks.task import Score
from knn_core.voting import Election


class Roc(NamedTuple):
    false_positive_rates: Floats
    true_positive_rates: Floats
    area: float


def roc(shares: Floats, is_positive: Flags) -> Roc | None:
    """The curve as the cut-off falls from 1 to 0; None unless there are rows of both kinds."""
    if is_positive.all() or not is_positive.any():
        return None
    levels = np.unique_inverse(-shares).inverse_indices
    false, true = (
        np.append(0, np.bincount(levels, side).cumsum() / side.sum())
        for side in (~is_positive, is_positive)
    )
    return Roc(false, true, float(np.trapezoid(true, false)))


def _accuracy(answers: Integers, truth: Integers) -> float:
    return float(np.mean(answers == truth))


def _balanced_accuracy(answers: Integers, truth: Integers) -> float:
    sizes, found = np.bincount(truth), np.bincount(truth, answers == truth)
    return float(np.mean(found[sizes > 0] / sizes[sizes > 0]))


def _auc(shares: Floats, truth: Integers) -> float:
    curve = roc(shares, truth == 1)
    return curve.area if curve else 0.5


def _second_share(election: Election) -> Floats:
    """Either of two classes gives the same AUC."""
    return election.shares[:, 1]


ACCURACY = Score("accuracy", Message("accuracy"), _accuracy)
BALANCED_ACCURACY = Score("balanced_accuracy", Message("balanced accuracy"), _balanced_accuracy)
AUC = Score("auc", Message("AUC"), _auc, "{:.3f}".format, reads=_second_share)
