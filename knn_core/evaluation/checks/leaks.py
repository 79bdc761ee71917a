"""Columns that give the label away."""

from dataclasses import replace
from functools import reduce

import numpy as np

from knn_core.arrays import Flags, Integers
from knn_core.evaluation.checks.finding import Finding, Kind, Results, Unchecked
from knn_core.evaluation.relevance import relevance
from knn_core.evaluation.scores import Evaluation
from knn_core.messages import Message, listed, plural
from knn_core.space import SpaceSettings
from knn_core.table import TableModel
from knn_core.table.dataset import Dataset
from knn_core.table.features import Feature
from knn_core.table.fit import Fit
from knn_core.table.guesses import Role
from knn_core.table.leaving_out import LeavingOut

FEWEST_ROWS = 30  # in fewer, some column is often perfect by chance
SUSPECTS, SAMPLED_ROWS = 8, 2000
# Errors are shares of the error from always guessing the same.
PERFECT, VERY_GOOD, FAIR, POOR = 0.02, 0.1, 0.3, 0.5
WRONG_LABELS = 4  # even a leak errs on this many rows, where labels were mistyped


def leaks(model: TableModel, evaluation: Evaluation) -> Results:
    dataset = model.dataset
    if len(dataset.features) < 2:
        return
    if len(dataset.rows) < FEWEST_ROWS:
        yield Unchecked(
            Message("Leaks were not looked for: that takes {count} rows.", count=FEWEST_ROWS)
        )
        return
    sample = dataset.only(dataset.shuffled[:SAMPLED_ROWS])
    together = _one_hot_label(sample)
    for features in [together] if together else [[feature] for feature in _leaking_alone(sample)]:
        names = [feature.name for feature in features]
        yield Finding(
            Kind.LEAK,
            plural(
                "{names} alone predicts the label almost perfectly. If it is only known once the "
                "label is, this is a leak, and the score is too good to be true.",
                "{names} together spell out the label. If they are only known once the label is, "
                "this is a leak, and the score is too good to be true.",
                len(names),
                names=listed(names),
            ),
            plural("Leave it out", "Leave them out", len(names)),
            reduce(
                lambda settings, name: settings.with_role(name, Role.IGNORED), names, model.settings
            ),
        )


def _leaking_alone(dataset: Dataset) -> list[Feature]:
    task, labels = dataset.task, dataset.labels
    usual = task.errors(np.array(task.constant_guess(labels)), labels).sum()
    if not usual:
        return []

    def error_of(feature: Feature) -> float:
        """At k = 5 a mistyped label misleads no other row; at k = 1 small categories count."""
        leaving = LeavingOut(Fit.of(replace(dataset, features=[feature]), SpaceSettings()).voters)
        return float(min(task.errors(leaving.answers(k), labels).sum() for k in (1, 5)) / usual)

    suspects = [dataset.features[n] for n in np.argsort(-relevance(dataset))[:SUSPECTS]]
    errors = np.array(list(map(error_of, suspects)))
    slips = WRONG_LABELS / (usual if dataset.classes else len(labels))
    found = []
    for place, error in enumerate(errors):
        others = np.delete(errors, place)
        # Where other columns do about as well, the classes are simply easy to tell apart.
        is_nearly_perfect = error <= min(PERFECT + slips, VERY_GOOD)
        stands_out = others.min() >= 2 * error + slips or np.median(others) > POOR
        if (
            (error <= PERFECT and np.median(others) > FAIR)
            or (is_nearly_perfect and stands_out)
            or (error <= VERY_GOOD and others.min() > POOR)
        ):
            found.append(suspects[place])
    return found


def _one_hot_label(dataset: Dataset) -> list[Feature]:
    """Two-valued columns that each mark out rows of one class, and leave just one class over."""
    if dataset.classes is None:
        return []
    labels = dataset.labels
    marks = [(f, rows) for f in dataset.features if (rows := _marked_rows(f, labels)) is not None]
    chosen, covered = [], np.zeros(len(labels), bool)
    for feature, rows in sorted(marks, key=lambda mark: -mark[1].sum()):
        if (rows & covered).sum() <= WRONG_LABELS // 2:
            chosen.append(feature)
            covered |= rows
    is_whole = _is_one_class(labels[~covered]) and not _is_one_class(labels)
    return chosen if len(chosen) > 1 and is_whole else []


def _marked_rows(feature: Feature, labels: Integers) -> Flags | None:
    """The rows with one of its two values, the rarer if both will do, that are all of one class."""
    if feature.values.dtype.kind not in "if" or len(values := np.unique(feature.values)) != 2:
        return None
    sides = sorted((feature.values == value for value in values), key=np.count_nonzero)
    pure = (side for side in sides if side.sum() > WRONG_LABELS and _is_one_class(labels[side]))
    return next(pure, None)


def _is_one_class(labels: Integers) -> bool:
    strays = len(labels) - np.bincount(labels).max(initial=0)
    return bool(strays <= min(WRONG_LABELS, len(labels) // 15))
