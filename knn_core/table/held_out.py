"""Training rows, each with neighbours that were found without its label.

The k curve and the verdicts' record both ask these, so one search serves them at every k.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
import pandas as pd

from knn_core import progress
from knn_core.arrays import Array, Integers
from knn_core.search import KeptSearch, Neighbors
from knn_core.table.dataset import Dataset
from knn_core.table.folds import MOST_SCORED, Fold, standard_folds
from knn_core.table.leaving_out import LeavingOut
from knn_core.table.lesson import FoldLesson, row_keys
from knn_core.table.tasks import Trial
from knn_core.voting import Voters, VotingSettings

if TYPE_CHECKING:
    from knn_core.table.fit import Fit

MOST_ROWS = 2000  # a share of this many is good to about one point
MOST_FOLD_ROWS = 5000  # more, so that on most tables they are the very rows of the headline
ENOUGH_RARE = 40  # rows of the rarer of two classes, for which the sample grows
MOST_NEIGHBORS = 500_000  # bounds the search where each row leaves a large group out with it

# From voters, a block of neighbours, and the training row that each query is, if it is one.
Measure = Callable[[Voters, Neighbors, Integers | None], tuple[Array, ...]]


@dataclass(frozen=True)
class HeldOut(ABC):
    fit: "Fit"
    rows: Integers  # positions among the voting rows
    largest_k: int

    @property
    def truth(self) -> Array:
        labels: Array = np.take(self.fit.dataset.labels, self.rows)
        return labels

    def trial(self, settings: VotingSettings) -> Trial:
        """Every row's answer. The last is kept, since each batch's ranges and verdicts ask."""
        if not (k := min(settings.k, self.largest_k)):
            return Trial(None, self.truth[:0])
        if (trial := self._last_trial.get(settings)) is None:
            arrays = self.measure(
                settings, k, lambda voters, near, absent: voters.vote(near, k, absent).brief()
            )
            trial = Trial(self.fit.voters.outcome(*arrays), self.truth)
            self._last_trial.clear()
            self._last_trial[settings] = trial
        return trial

    @cached_property
    def _last_trial(self) -> dict[VotingSettings, Trial]:
        return {}

    @abstractmethod
    def measure(self, settings: VotingSettings, depth: int, measure: Measure) -> tuple[Array, ...]:
        """Measure every row, whose neighbours will reach to the edge of `depth` seats."""


def held_out_rows(fit: "Fit") -> HeldOut:
    """Leaving a row out is enough only if its label had no say in the space."""
    can_fold = fit.space.learns_from_labels and np.ptp(fit.dataset.groups.ids) > 0
    if can_fold:
        return CrossFitted.of(fit)
    return LeftOut.of(fit, fit.dataset.shuffled[: _sample_size(fit.dataset, MOST_ROWS)])


def _sample_size(dataset: Dataset, usual: int) -> int:
    """A usual sample may hold no row at all of a very rare class of interest."""
    if dataset.classes is None or len(counts := dataset.classes.counts) != 2:
        return usual
    return int(np.clip(ENOUGH_RARE * counts.sum() / counts.min(), usual, MOST_SCORED))


@dataclass(frozen=True)
class LeftOut(HeldOut):
    """Leave-one-out: a row is never its own neighbour, nor are its copies and its group."""

    leaving: LeavingOut
    search: KeptSearch

    @classmethod
    def of(cls, fit: "Fit", rows: Integers) -> Self:
        leaving, index = LeavingOut(fit.voters, fit.dataset.groups.ids_of()), fit.voters.index
        rows = leaving.affordable(rows, MOST_NEIGHBORS)
        return cls(fit, rows, leaving.largest_k, leaving, KeptSearch(index, index.rows[rows]))

    def measure(self, settings: VotingSettings, depth: int, measure: Measure) -> tuple[Array, ...]:
        voters, leaving = self.fit.counting(settings), self.leaving

        def summarise(neighbors: Neighbors) -> tuple[Array, ...]:
            absent = self.rows[neighbors.queries]
            return measure(voters, leaving.others(neighbors, absent, depth), absent)

        return self.search.search(depth + leaving.extra_depth, summarise, leaving.crowds(voters))


class FittedFold(NamedTuple):
    fold: Fold
    fit: "Fit"  # on the fold's training rows
    search: KeptSearch  # for its first held-out rows


@dataclass(frozen=True)
class CrossFitted(HeldOut):
    """Cross-validation: the space is learnt again for each fold, without that fold's rows."""

    folds: list[FittedFold]

    @classmethod
    def of(cls, fit: "Fit") -> Self:
        dataset, lesson = fit.dataset, fit.lesson
        assert lesson is not None
        keys = row_keys(dataset)
        kept = _kept_folds(fit, keys, lesson.folds)
        plans = kept or [(fold, None) for fold in standard_folds(dataset)]
        size = _sample_size(dataset, MOST_FOLD_ROWS) // len(plans)

        def fitted(plan: tuple[Fold, FoldLesson | None]) -> FittedFold:
            fold, earlier = plan
            part = fit.of(dataset.only(fold.train), fit.settings, earlier and earlier.lesson)
            points = part.space.points(dataset.values(fold.test[:size]))
            return FittedFold(fold, part, KeptSearch(part.voters.index, points))

        folds = progress.each_at_once(plans, fitted)
        if not kept:
            lesson.folds[:] = [
                FoldLesson(part.lesson, keys[fold.test]) for fold, part, _ in folds if part.lesson
            ]
        rows = np.concatenate([each.fold.test[:size] for each in folds])
        return cls(fit, rows, min(len(each.fold.train) for each in folds), folds)

    def measure(self, settings: VotingSettings, depth: int, measure: Measure) -> tuple[Array, ...]:
        def measured(fold: FittedFold) -> tuple[Array, ...]:
            voters = fold.fit.counting(settings)
            return fold.search.search(depth, lambda near: measure(voters, near, None))

        return tuple(map(np.concatenate, zip(*progress.each(self.folds, measured), strict=True)))


def _kept_folds(
    fit: "Fit", keys: Integers, lessons: list[FoldLesson]
) -> list[tuple[Fold, FoldLesson | None]]:
    """The earlier folds, after edits. A row that changed only votes: as it was, it taught them."""
    dataset, groups = fit.dataset, fit.dataset.groups.ids
    plans: list[tuple[Fold, FoldLesson | None]] = []
    for lesson in lessons:
        test = pd.Index(keys).get_indexer(pd.Index(lesson.unseen))
        test = test[test >= 0]
        train = dataset.shuffled[~np.isin(groups, groups[test])[dataset.shuffled]]
        if len(test) and len(train):
            plans.append((Fold(train, test), lesson))
    return plans
