"""Scores that do not flatter: whatever is learnt sees the training part alone."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from knn_core import progress
from knn_core.arrays import Array, Floats, Integers
from knn_core.cells.text import column_text
from knn_core.errors import KNNError, counted
from knn_core.evaluation.folds import Fold, Groups
from knn_core.evaluation.scores import Evaluation
from knn_core.limits import limits
from knn_core.messages import listed, quoted
from knn_core.search.copies import fingerprints
from knn_core.table import Settings, TableModel
from knn_core.table.categories import UNSEEN
from knn_core.table.dataset import Dataset, Fit, as_frame
from knn_core.table.profile import numbers_in
from knn_core.table.queries import Queries
from knn_core.table.roles import NameFinder
from knn_core.validation import check_k

MOST_SCORED = 20_000
SMALL_TABLE_CELLS = 10_000
LARGE_TABLE = 100_000  # one fold of this is a better test than ten folds of most tables

Split = tuple[str, Collection[Any]]
Chooser = Callable[[Integers], Settings]  # settings, chosen from these training rows alone


def evaluate(model: TableModel, *, test: Any = None, split: Split | None = None) -> Evaluation:
    """Score a fitted model's settings on rows that they have not seen.

    By default these are stratified folds of its own table. `test` is another table with labels;
    `split=("Year", [2005])` holds out the rows that have those values in that column.
    """
    return Exam(model.dataset, model.settings.k, test, split).score(model.settings)


class Exam:
    """The rows to hold out, fixed so that different settings face the same test."""

    def __init__(self, dataset: Dataset, k: int, test: Any, split: Split | None) -> None:
        self.dataset, self.groups = dataset, Groups.of(dataset)
        self._test = None if test is None else as_frame(test, "The test table")
        self._notices: tuple[str, ...] = ()
        if test is not None and split is not None:
            raise KNNError("Give a test table or a split, not both.")
        if self._test is not None:
            self.folds, self._method = [Fold(dataset.shuffled, np.arange(0))], "the test table"
        elif split is not None:
            name, values = split[0], split[1] if is_list_like(split[1]) else [split[1]]
            self.folds = [_split(dataset, name, values)]
            self._method = f"the rows where {quoted(name)} is {listed(values)}"
            ids, fold = self.groups.ids, self.folds[0]
            self._notices = _flattery(np.isin(ids[fold.test], ids[fold.train]).sum())
        else:
            self.folds, self._method = self._stratified(k)
            self._notices = self.groups.notices

    def score(self, settings: Settings, choose: Chooser | None = None) -> Evaluation:
        dataset = self.dataset
        if self._test is not None:
            return self._score_table(self._test, choose(dataset.shuffled) if choose else settings)

        def predict(fold: Fold) -> Sequence[Array]:
            chosen = choose(fold.train) if choose else settings
            check_k(chosen.k, len(fold.train), rows_are="left to vote while some are held out")
            fit = dataset.fit(chosen, np.sort(fold.train))
            return _outcomes(fit, chosen.k, fit.scaling.apply(dataset.values(fold.test)))

        answers, shares = map(np.concatenate, zip(*progress.each(self.folds, predict), strict=True))
        rows = np.concatenate([fold.test for fold in self.folds])
        trained = self.folds[0].train if len(self.folds) == 1 else dataset.shuffled
        return Evaluation(
            self._method,
            dataset.frame,
            dataset.rows[rows],
            dataset.labels[rows],
            answers,
            shares if dataset.classes else None,
            dataset.classes.labels if dataset.classes else None,
            _baseline(dataset, trained),
            len(np.unique(self.groups.ids[rows])),
            settings,
            self._notices,
        )

    def _stratified(self, k: int) -> tuple[list[Fold], str]:
        dataset, rows = self.dataset, len(self.dataset.rows)
        count = 5 if rows * len(dataset.features) > SMALL_TABLE_CELLS else 10
        folds = self.groups.folds(dataset, dataset.shuffled, count)
        if k > min(len(fold.train) for fold in folds):  # smaller folds leave more rows to vote
            folds = self.groups.folds(dataset, dataset.shuffled, 50)
        method = f"{len(folds)} stratified folds"
        if rows >= LARGE_TABLE and len(folds[0].test) >= MOST_SCORED / 2:
            folds, method = folds[:1], "one stratified fold"
        size = MOST_SCORED // len(folds)
        if rows > MOST_SCORED:
            method = f"a sample of rows from {method}"
        return [
            Fold(fold.train, fold.test[:size] if rows > MOST_SCORED else fold.test)
            for fold in folds
        ], method

    def _score_table(self, test: pd.DataFrame, settings: Settings) -> Evaluation:
        dataset = self.dataset
        fit = dataset.fit(settings)
        queries = Queries.of(test, dataset, fit)
        if (place := queries.places.get(dataset.label.name)) is None:
            raise KNNError(f"The test table has no column {quoted(dataset.label.name)}. Add it.")
        actual, classes = _true_labels(dataset, test.iloc[:, place])
        labelled = ~np.isnan(actual) if classes is None else actual >= 0
        if not len(rows := np.flatnonzero(labelled & ~queries.blank)):
            raise KNNError("No row of the test table has both a label and a feature. Fill them in.")
        notices: list[str] = []
        if skipped := len(test) - len(rows):
            notices.append(
                f"Not scored, having no label or no features: {counted(skipped, 'row')}."
            )
        if (
            classes is not None
            and dataset.classes
            and len(new := classes[len(dataset.classes.labels) :])
        ):
            notices.append(f"No training row is labelled {listed(new)}; those count as wrong.")
        index = fit.voters.index
        if not index.merged:  # where rows often coincide, an exact match is no sign of a copy
            matches = np.isin(fingerprints(queries.points[rows]), fingerprints(index.rows))
            notices += _flattery(matches.sum() if matches.mean() > 0.5 else 0)
        answers, shares = _outcomes(fit, settings.k, queries.points[rows])
        return Evaluation(
            self._method,
            test,
            rows,
            actual[rows],
            answers,
            None if classes is None else shares,
            classes,
            _baseline(dataset, dataset.shuffled),
            len(rows),
            settings,
            tuple(notices),
        )


def _flattery(shared_rows: int) -> tuple[str, ...]:
    notice = (
        f"This score flatters: for {counted(shared_rows, 'scored row')}, a copy or a row of the "
        "same group is among the training rows."
    )
    return (notice,) if shared_rows else ()


def _outcomes(fit: Fit, k: int, points: Floats) -> Sequence[Array]:
    return fit.voters.index.search(points, k, lambda block: fit.voters.vote(block, k)[:2])


def _baseline(dataset: Dataset, rows: Integers) -> float:
    labels = dataset.labels[rows]
    return float(np.bincount(labels).argmax() if dataset.classes else labels.mean())


def _split(dataset: Dataset, name: str, values: Collection[Any]) -> Fold:
    name = NameFinder(dataset.frame.columns).require(name)
    categories = next(
        column for column in dataset.columns if column.name == name
    ).profile.categories
    wanted = categories.lookup(pd.Series(list(values), dtype=object))
    held = np.isin(categories.codes[dataset.rows], wanted)[dataset.shuffled]
    if held.all() or not held.any():
        raise KNNError(
            f"{'Every' if held.any() else 'No'} row has {listed(values)} in {quoted(name)}. "
            "Choose values that some rows have and others do not."
        )
    return Fold(dataset.shuffled[~held], dataset.shuffled[held])


def _true_labels(dataset: Dataset, cells: pd.Series) -> tuple[Array, Array | None]:
    """A test table's labels as numbers, or as class codes with any new classes added."""
    if dataset.classes is None:
        return numbers_in(cells, dataset.label.profile.unit).values, None
    codes = dataset.classes.lookup(cells)
    is_new = codes == UNSEEN
    new_codes, new_labels = pd.factorize(column_text(cells[is_new]).to_pandas())
    codes[is_new] = len(dataset.classes.labels) + new_codes
    limits().check_classes(dataset.label.name, len(dataset.classes.labels) + len(new_labels))
    return codes, np.append(dataset.classes.labels.astype(object), new_labels.to_numpy(object))
