"""Tries settings on some rows, each of which is predicted without its own label."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from knn_core import progress
from knn_core.arrays import Array, Floats, Integers
from knn_core.search import Neighbors
from knn_core.table import Settings
from knn_core.table.dataset import Dataset
from knn_core.table.fit import Fit, learn_space
from knn_core.table.folds import Fold
from knn_core.table.held_out import MOST_NEIGHBORS
from knn_core.table.leaving_out import LeavingOut
from knn_core.table.tasks.class_scores import AUC, BALANCED_ACCURACY

# For each way of weighting, the values of k to try. Fading votes need more seats, and the score
# changes slowly with k, so finer steps would only fit noise.
KS = {
    "uniform": (1, 3, 5, 9, 15, 27),
    "tapered": (3, 5, 8, 12, 20, 32, 50, 80, 128, 200, 320),
    "centered": (10, 20, 40, 80, 160),  # for numbers; it gained nothing for classes
}
MOST_CENTRED_COORDINATES = 32  # centring takes the cube of this, and helps little beyond it
MOST_VOTERS, MOST_CELLS = 50_000, 3_000_000
# Every setting faces the same rows, so their differences show on few.
ENOUGH_SCORED, MOST_SCORED = 600, 1000
FEWEST_TO_LEARN_FROM = 20
INNER_FOLDS = 3
FEWEST_ALIKE = 16  # number columns, before one scale for them all is worth trying
ALIKE_RANGES = 3  # columns in one unit have ranges within about this factor of each other


class Choice(NamedTuple):
    """The settings that tuning chooses."""

    metric: str
    scaling: str
    weights: str
    k: int

    def applied_to(self, settings: Settings) -> Settings:
        return replace(settings, **self._asdict())


def try_settings(dataset: Dataset, start: Settings, rows: Integers) -> dict[Choice, float]:
    """Each choice's loss on these rows alone, the simplest first. Guessing has a loss of 1."""
    part = dataset.only(rows[: min(MOST_VOTERS, max(MOST_CELLS // dataset.width, 2000))])
    if not np.ptp(part.groups.ids):
        return {}
    folds = part.groups.folds(part, INNER_FOLDS)
    folds = folds[: math.ceil(ENOUGH_SCORED / len(folds[0].test))]
    folds = [
        replace(fold, test=_sample(part, fold.test, MOST_SCORED // len(folds))) for fold in folds
    ]
    scored = np.concatenate([fold.test for fold in folds])

    def losses_in(space: Settings) -> dict[Choice, float]:
        if space.metric != "learned":
            return _losses(Fit.of(part, space.space), space, scored)
        return pooled([_losses(_taught_by(part, space, fold), space, fold.test) for fold in folds])

    tables = progress.each(list(_spaces(part, start)), losses_in)
    return {choice: loss for table in tables for choice, loss in table.items()}


def pooled(tables: list[dict[Choice, float]]) -> dict[Choice, float]:
    """The mean loss of the choices that all of these tables have."""
    shared = [choice for choice in tables[0] if all(choice in table for table in tables)]
    return {choice: sum(table[choice] for table in tables) / len(tables) for choice in shared}


def _spaces(dataset: Dataset, start: Settings) -> Iterator[Settings]:
    """The ways to measure distance that are worth trying, the present one first."""
    spaces = [(start.metric, start.scaling), ("euclidean", "standard")]
    numbers = [feature.values for feature in dataset.features if not feature.is_category]
    if len(numbers) > 1:
        spaces.append(("manhattan", "standard"))
    if _are_alike(numbers):
        spaces += [("euclidean", "none"), ("cosine", "none")]
    for metric, scaling in dict.fromkeys(spaces):
        if metric != "learned":
            yield replace(start, metric=metric, scaling=scaling)
    if len(dataset.rows) >= FEWEST_TO_LEARN_FROM:
        yield replace(start, metric="learned")


def _are_alike(numbers: list[Floats]) -> bool:
    """Whether the columns seem to share one unit, as pixels, spectra and embeddings do."""
    if len(numbers) < FEWEST_ALIKE:
        return False
    sample = pd.DataFrame(np.transpose([column[:2000] for column in numbers]))
    middle, wide = (sample.max() - sample.min()).quantile([0.5, 0.95])
    return bool(wide <= ALIKE_RANGES * middle)


def _taught_by(dataset: Dataset, settings: Settings, fold: Fold) -> Fit:
    """Every row votes, in a space that was learnt without the held-out rows' labels."""
    space = learn_space(dataset, settings.space, teachers=fold.train)
    return Fit.placed(dataset, settings.space, space)


def _sample(dataset: Dataset, rows: Integers, size: int) -> Integers:
    """About `size` of these rows, the classes taking turns so that a rare one is seen."""
    if dataset.classes is None:
        return rows[:size]
    turns = pd.Series(rows).groupby(dataset.labels[rows]).cumcount().to_numpy()
    return rows[turns.argsort(kind="stable")[:size]]


def _losses(fit: Fit, settings: Settings, rows: Integers) -> dict[Choice, float]:
    """The leave-one-out loss on these rows, for each way of counting votes."""
    dataset = fit.dataset
    can_centre = not dataset.classes and fit.voters.index.rows.shape[1] <= MOST_CENTRED_COORDINATES
    voters = {weights: fit.counting(replace(settings.voting, weights=weights)) for weights in KS}
    # One search serves every weighting, and centred votes need tied rows listed one by one.
    leaving = LeavingOut(voters["centered"] if can_centre else fit.voters, dataset.groups.ids_of())
    rows = leaving.affordable(rows, MOST_NEIGHBORS)
    choices = [
        Choice(settings.metric, settings.scaling, weights, k)
        for weights, ks in KS.items()
        for k in ks
        if k <= max(leaving.largest_k * 2 // 3, 1) and (can_centre or weights != "centered")
    ]

    score = dataset.task.headline(settings.voting)

    def measure(neighbors: Neighbors, absent: Integers) -> tuple[Array, Array]:
        outcomes = [voters[each.weights].vote(neighbors, each.k, absent) for each in choices]
        errors = [dataset.task.losses(each, dataset.labels[absent]) for each in outcomes]
        return np.transpose(errors), np.transpose([score.reads(each) for each in outcomes])

    errors, readings = leaving.measure(rows, max(choice.k for choice in choices), measure)
    truth = dataset.labels[rows]
    losses = _against_guessing(errors, truth, dataset, is_balanced=bool(settings.class_weight))
    # Squared error alone hardly feels a rare class, so half of the loss goes to one that does.
    if score is AUC:
        misranked = np.array([1 - AUC.of(shares, truth) for shares in readings.T])
        losses = (losses + misranked / 0.5) / 2
    elif score is BALANCED_ACCURACY:
        losses = (losses + _against_guessing(errors, truth, dataset, is_balanced=True)) / 2
    return dict(zip(choices, losses.tolist(), strict=True))


def _against_guessing(errors: Floats, truth: Array, dataset: Dataset, is_balanced: bool) -> Floats:
    """Each choice's mean squared error, as a share of that from always guessing the same.

    The classes count as they do in the whole table, or if `is_balanced` all alike.
    """
    if dataset.classes is None:
        in_variances: Floats = errors.mean(axis=0)
        return in_variances
    sizes = np.bincount(dataset.labels)
    shares = (sizes > 0) / np.count_nonzero(sizes) if is_balanced else sizes / sizes.sum()
    means: Floats = np.average(errors, axis=0, weights=shares[truth] / np.bincount(truth)[truth])
    return means / (float(1 - shares @ shares) or 1)
