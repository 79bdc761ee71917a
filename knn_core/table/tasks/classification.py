"""Predicting a class."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from knn_core.arrays import Array, Flags, Floats, Integers
from knn_core.messages import Message
from knn_core.search import TOLERANCE, Metric, Neighbors
from knn_core.table.categories import Categories
from knn_core.table.tasks.task import Score, Task
from knn_core.table.verdicts import Cause, Judgements
from knn_core.voting import ClassVoters, Election, VotingSettings

CLEAR_SHARE = 0.8  # four votes of the usual five
LOOK_BACK = 4  # how far k is lowered to see whether the answer holds


def _accuracy(answers: Integers, truth: Integers) -> float:
    return float(np.mean(answers == truth))


def _balanced_accuracy(answers: Integers, truth: Integers) -> float:
    sizes, found = np.bincount(truth), np.bincount(truth, answers == truth)
    return float(np.mean(found[sizes > 0] / sizes[sizes > 0]))


ACCURACY = Score("accuracy", Message("accuracy"), _accuracy)
BALANCED_ACCURACY = Score("balanced_accuracy", Message("balanced accuracy"), _balanced_accuracy)


@dataclass(frozen=True)
class Classification(Task[ClassVoters, Election]):
    classes: Categories

    def voters(self, points: Floats, labels: Array, metric: Metric) -> ClassVoters:
        return ClassVoters.of(points, labels, len(self.classes.labels), metric)

    def counting(self, voters: ClassVoters, settings: VotingSettings) -> ClassVoters:
        return voters.weighted(settings.weights, settings.class_weight)

    def judge(
        self, voters: ClassVoters, neighbors: Neighbors, k: int, depth: int, absent: Integers | None
    ) -> tuple[Election, Judgements]:
        election = voters.vote(neighbors, k, absent)
        share = election.share * (1 + TOLERANCE)
        percent, is_split = np.rint(100 * share), share < CLEAR_SHARE
        judgements = Judgements.of(Cause.AGREED, percent)
        judgements.overrule(is_split, Cause.SPLIT, percent[is_split].clip(max=79))
        judgements.overrule(election.tied, Cause.LEVEL)
        # A unanimous vote stays so with fewer voters, which spares most rows a second vote.
        rows = np.flatnonzero(~is_split & ((share < 1) | (depth > k)))
        for other in _nearby_ks(voters, k, depth):
            if not len(rows):
                break
            again = voters.vote(
                neighbors.only(rows), other, None if absent is None else absent[rows]
            )
            changed = again.answers != election.answers[rows]
            faded = (again.share * (1 + TOLERANCE) < CLEAR_SHARE) & (other >= k - 1)
            judgements.overrule(rows[faded], Cause.FADING, which=other)
            judgements.overrule(rows[changed], Cause.UNSTEADY, which=other)
            rows = rows[~changed & ~faded]
        return election, judgements

    def columns(self, outcome: Election, blank: Flags) -> tuple[dict[str, Any], dict[str, Any]]:
        outcome.share[blank] = outcome.shares[blank] = np.nan
        first = {
            "prediction": self.as_labels(np.where(blank, -1, outcome.answers)),
            "vote_share": outcome.share,
            "tied": outcome.tied & ~blank,
        }
        shares = zip(self.classes.labels, outcome.shares.T, strict=False)
        return first, {f"share_{label}": share for label, share in shares}

    def as_labels(self, answers: Array) -> pd.Series:
        """A code of -1 is a blank."""
        labels = pd.Series(self.classes.labels)
        if (answers < 0).any() and labels.dtype.kind in "iub":
            labels = labels.convert_dtypes()
        elif labels.dtype.kind == "f":
            labels = labels.astype(object)  # so that a class written 1.0 is not shortened to 1
        return pd.Series(labels.array.take(answers, allow_fill=True), dtype=labels.dtype)

    def constant_guess(self, labels: Array) -> float:
        return float(np.bincount(labels).argmax())

    def errors(self, answers: Array, truth: Array) -> Floats:
        return np.where(answers == truth, 0.0, 1.0)

    def losses(self, outcome: Election, truth: Array) -> Floats:
        """Brier's score: the squared error of the vote shares."""
        shares = outcome.shares
        right = shares[np.arange(len(truth)), truth]
        losses: Floats = np.einsum("qc,qc->q", shares, shares) - 2 * right + 1
        return losses

    def headline(self, settings: VotingSettings) -> Score:
        return BALANCED_ACCURACY if settings.class_weight else ACCURACY


def _nearby_ks(voters: ClassVoters, k: int, depth: int) -> list[int]:
    """The other values of k to try, for an answer that has a clear share at k."""
    smaller = range(k - 1, max(k - LOOK_BACK, 1) - 1, -1)
    is_plain = voters.weights == "uniform" and voters.class_weight is None
    # Plain votes that are clear at k - 1 leave dissenters a fifth of those seats at most, and
    # they need half of a smaller k.
    most_dissent = (k - 1) * (1 - CLEAR_SHARE) + 0.01
    upsets = [n for n in smaller if n == k - 1 or not is_plain or n / 2 <= most_dissent]
    return [depth, *upsets] if depth > k else upsets
