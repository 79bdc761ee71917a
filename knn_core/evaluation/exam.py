"""Scores that do not flatter: whatever is learnt sees the training part alone."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from knn_core import progress
from knn_core.arrays import Array, Floats
from knn_core.cells.text import column_text
from knn_core.errors import KNNError
from knn_core.evaluation.overlap import overlap_notices, shared_with_training
from knn_core.evaluation.scores import ClassEvaluation, Evaluation, NumberEvaluation, ScoredFold
from knn_core.limits import limits
from knn_core.messages import Message, listed, plural, quoted
from knn_core.table import Settings, TableModel
from knn_core.table.categories import UNSEEN
from knn_core.table.dataset import Dataset, as_frame
from knn_core.table.fit import Fit
from knn_core.table.folds import Fold, standard_folds
from knn_core.table.held_out import CrossFitted, FittedFold
from knn_core.table.lesson import Lesson
from knn_core.table.ranges import Ranges
from knn_core.table.roles import NameFinder
from knn_core.table.tasks import Classification, Trial
from knn_core.validation import check_k
from knn_core.voting import Average, Election, Outcome

# Each fold holds its own copy of the rows, and in a larger table one search fills the cores.
MOST_CELLS_AT_ONCE = 500_000

Split = tuple[str, Collection[Any]]


def evaluate(model: TableModel, *, test: Any = None, split: Split | None = None) -> Evaluation:
    """Score a fitted model's settings on rows that they have not seen.

    By default these are stratified folds of its own table. `test` is another table with labels;
    `split=("Year", [2005])` holds out the rows that have those values in that column.
    """
    return Exam(model, test, split).score()


class Exam:
    """The rows to hold out, fixed so that different settings face the same test."""

    def __init__(self, model: TableModel, test: Any = None, split: Split | None = None) -> None:
        self.dataset = dataset = model.dataset
        self._settings = model.settings
        self._fitted: list[Fit] = []  # the model's own fit for each fold, where it has them
        self._test = None if test is None else as_frame(test)
        self._notices: tuple[Message, ...] = ()
        self._is_standard = test is None and split is None
        if test is not None and split is not None:
            raise KNNError("Give a test table or a split, not both.")
        if self._test is not None:
            self.folds = [Fold(dataset.shuffled, np.arange(0))]
            self._fitted = [model.fitted]
            self._method = Message("the test table")
        elif split is not None:
            name, values = split[0], split[1] if is_list_like(split[1]) else [split[1]]
            self.folds = [_split(dataset, name, values)]
            self._method = Message(
                "the rows where {name} is {values}", name=quoted(name), values=listed(values)
            )
            ids, fold = dataset.groups.ids, self.folds[0]
            self._notices = overlap_notices(np.isin(ids[fold.test], ids[fold.train]))
        else:
            own = _own_folds(model)
            self.folds = [each.fold for each in own] or standard_folds(dataset, model.settings.k)
            self._fitted = [each.fit for each in own]
            self._method = _folds_in_words(dataset, self.folds)
            self._notices = dataset.groups.notices

    def score(self) -> Evaluation:
        """Score the model's own settings."""
        return self.score_each(self._settings, [self._settings] * len(self.folds), self._fitted)

    def score_each(
        self, settings: Settings, chosen: Sequence[Settings], fitted: Sequence[Fit] = ()
    ) -> Evaluation:
        """Score each fold with the settings chosen for it, and report that under `settings`."""
        dataset = self.dataset

        def model_for(number: int) -> TableModel:
            model, train = TableModel.from_settings(chosen[number]), self.folds[number].train
            model.fitted = (
                fitted[number] if fitted else Fit.of(dataset.only(train), model.settings.space)
            )
            return model

        if self._test is not None:
            return self._score_table(self._test, model_for(0))

        trials: list[Callable[[], Trial]] = []
        lessons: dict[int, Lesson | None] = {}

        def predict(number: int) -> Outcome:
            fold, rows_are = self.folds[number], Message("left to vote while some are held out")
            check_k(chosen[number].k, len(fold.train), rows_are=rows_are)
            model = model_for(number)
            lessons[number] = model.fitted.lesson
            if len(self.folds) == 1:
                trials.append(model.trial)
            return model.vote(model.fitted.space.points(dataset.values(fold.test)))

        is_small = len(dataset.rows) * dataset.width <= MOST_CELLS_AT_ONCE
        each = progress.each_at_once if is_small else progress.each
        outcomes = each(range(len(self.folds)), predict)
        rows = np.concatenate([fold.test for fold in self.folds])
        return self._evaluation(
            type(outcomes[0])(*map(np.concatenate, zip(*outcomes, strict=True))),
            dataset.classes.labels if dataset.classes else None,
            settings,
            trials[0] if trials else None,
            source=dataset.frame,
            rows=dataset.rows[rows],
            actual=dataset.labels[rows],
            independent_rows=len(np.unique(dataset.groups.ids[rows])),
            notices=self._notices,
            is_flattered=bool(self._notices) and not self._is_standard,
            folds=tuple(
                ScoredFold(fold.train, len(fold.test), chosen[number], lessons[number])
                for number, fold in enumerate(self.folds)
            ),
        )

    def _evaluation(
        self,
        outcome: Outcome,
        classes: Any,
        settings: Settings,
        trial: Callable[[], Trial] | None,
        **facts: Any,
    ) -> Evaluation:
        """`trial` is that of the one model that answered all the rows, if one did."""
        task = self.dataset.task
        trained = self.folds[0].train if len(self.folds) == 1 else self.dataset.shuffled
        facts |= {
            "method": self._method,
            "predicted": outcome.answers,
            "baseline": task.constant_guess(self.dataset.labels[trained]),
            "settings": settings,
            "headline": task.headline(settings),
        }
        if isinstance(outcome, Election):
            assert isinstance(task, Classification)
            positive = task.positive(settings) if task.is_binary else None
            return ClassEvaluation(
                classes=classes, shares=outcome.shares, positive=positive, **facts
            )
        if trial:
            lows, highs = Ranges.around(outcome, *trial())
        else:
            lows, highs = _ranges_from_other_folds(outcome, facts["actual"], self.folds)
        return NumberEvaluation(lows=lows, highs=highs, **facts)

    def _score_table(self, test: pd.DataFrame, model: TableModel) -> Evaluation:
        dataset, settings = self.dataset, model.settings
        queries = model.read(test)
        if (place := queries.places.get(dataset.label.name)) is None:
            raise KNNError(
                "The test table has no column {name}. Add it.", name=quoted(dataset.label.name)
            )
        actual, classes = _true_labels(dataset, test.iloc[:, place])
        labelled = ~np.isnan(actual) if classes is None else actual >= 0
        if not len(rows := np.flatnonzero(labelled & ~queries.blank)):
            raise KNNError("No row of the test table has both a label and a feature. Fill them in.")
        notices: list[Message] = []
        if skipped := len(test) - len(rows):
            notices.append(
                plural(
                    "Not scored, having no label or no features: {count} row.",
                    "Not scored, having no label or no features: {count:,} rows.",
                    skipped,
                )
            )
        if (
            dataset.classes
            and classes is not None
            and len(new := classes[len(dataset.classes.labels) :])
        ):
            notices.append(
                Message(
                    "No training row is labelled {names}; those count as wrong.", names=listed(new)
                )
            )
        overlap = overlap_notices(shared_with_training(model, queries, rows))
        return self._evaluation(
            model.vote(queries.points[rows]),
            classes,
            settings,
            model.trial,
            source=test,
            rows=rows,
            actual=actual[rows],
            independent_rows=len(rows),
            notices=(*notices, *overlap),
            is_flattered=bool(overlap),
            folds=(ScoredFold(dataset.shuffled, len(rows), settings, model.fitted.lesson),),
        )


def _own_folds(model: TableModel) -> list[FittedFold]:
    """So that the headline, the k curve and the verdicts' record rest on the same learning."""
    if not model.fitted.space.learns_from_labels:
        return []
    held_out = model.fitted.held_out
    if isinstance(held_out, CrossFitted) and model.settings.k <= held_out.largest_k:
        return held_out.folds
    return []


def _ranges_from_other_folds(average: Average, truth: Floats, folds: list[Fold]) -> Floats:
    """So that a range is never judged by the errors that it was calibrated on."""
    numbers = np.repeat(np.arange(len(folds)), [len(fold.test) for fold in folds])
    both, ranges = np.array(average), []
    for own in numbers == np.arange(len(folds))[:, None]:
        ranges.append(Ranges.around(Average(*both[:, own]), Average(*both[:, ~own]), truth[~own]))
    return np.hstack(ranges)


def _folds_in_words(dataset: Dataset, folds: list[Fold]) -> Message:
    words = Message("{count} stratified folds", count=len(folds))
    if len(folds) == 1:
        words = Message("one stratified fold")
    if sum(len(fold.test) for fold in folds) == len(dataset.rows):
        return words
    return Message("a sample of rows from {folds}", folds=words)


def _split(dataset: Dataset, name: str, values: Collection[Any]) -> Fold:
    name = NameFinder(dataset.frame.columns).require(name)
    categories = next(
        column for column in dataset.columns if column.name == name
    ).profile.categories
    wanted = categories.lookup(pd.Series(list(values), dtype=object))
    held = np.isin(categories.codes[dataset.rows], wanted)[dataset.shuffled]
    if held.all() or not held.any():
        raise KNNError(
            "{count:,} of {rows:,} rows have {values} in {name}. "
            "Choose values that some rows have and others do not.",
            count=held.sum(),
            rows=len(held),
            values=listed(values),
            name=quoted(name),
        )
    return Fold(dataset.shuffled[~held], dataset.shuffled[held])


def _true_labels(dataset: Dataset, cells: pd.Series) -> tuple[Array, Array | None]:
    """A test table's labels as numbers, or as class codes with any new classes added."""
    if dataset.classes is None:
        return dataset.label.profile.notation.read(cells).values, None
    codes = dataset.classes.lookup(cells)
    is_new = codes == UNSEEN
    new_codes, new_labels = pd.factorize(column_text(cells[is_new]).to_pandas())
    codes[is_new] = len(dataset.classes.labels) + new_codes
    limits().check_classes(dataset.label.name, len(dataset.classes.labels) + len(new_labels))
    return codes, np.append(dataset.classes.labels.astype(object), new_labels.to_numpy(object))
