"""A training table, sorted out into features and labels, and fitted on any of its rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from knn_core.arrays import Array, Floats, Integers
from knn_core.cells.spelling import distinct_names
from knn_core.errors import KNNError, counted
from knn_core.limits import limits
from knn_core.messages import listed, quoted
from knn_core.reading import Table
from knn_core.search import Metric
from knn_core.search.copies import fingerprints
from knn_core.table.categories import Categories
from knn_core.table.features import Feature
from knn_core.table.guesses import Guesses
from knn_core.table.label_choice import holds_classes
from knn_core.table.roles import Column, assign_roles, label_of, resolve_names
from knn_core.table.scaling import Scaling
from knn_core.table.settings import Settings
from knn_core.voting import ClassVoters, NumberVoters, Voters

UNKNOWN_LABEL = "?"


def as_frame(table: Any, what: str) -> pd.DataFrame:
    """A DataFrame from a DataFrame, a `Table`, a Series or dict for one row, or a list of rows."""
    if isinstance(table, Table):
        return table.frame
    if isinstance(table, pd.Series) or (
        isinstance(table, dict) and all(map(pd.api.types.is_scalar, table.values()))
    ):
        table = [dict(table)]
    try:
        return table if isinstance(table, pd.DataFrame) else pd.DataFrame(table)
    except (ValueError, TypeError) as error:
        raise KNNError(f"{what} must be a DataFrame. Read a file with read_table first.") from error


@dataclass(frozen=True)
class Fit:
    scaling: Scaling
    voters: Voters


@dataclass(frozen=True)
class Dataset:
    frame: pd.DataFrame
    columns: list[Column]
    label: Column
    rows: Integers  # the frame's rows that have a label, and so can vote
    labels: Array  # for each of those, its class's code or its number
    classes: Categories | None  # None when the label is a number to predict
    features: list[Feature]  # numbers first, then categories

    @classmethod
    def of(cls, table: Any, settings: Settings) -> Self:
        frame, columns = cls.survey(table, settings)
        return cls.from_columns(frame, columns)

    @staticmethod
    def survey(
        table: Any, settings: Settings, kept: Guesses | None = None
    ) -> tuple[pd.DataFrame, list[Column]]:
        """The table and its columns' roles, which exist even if it cannot be fitted yet."""
        settings.check()
        frame = as_frame(table, "The training table")
        frame = frame.set_axis(distinct_names(map(str, frame.columns)), axis=1)
        if frame.shape[1] < 2:
            raise KNNError("The training table needs two columns or more: a label and a feature.")
        return frame, assign_roles(frame, resolve_names(settings, list(frame.columns)), kept)

    @classmethod
    def from_columns(cls, frame: pd.DataFrame, columns: list[Column]) -> Self:
        label = label_of(columns)
        profile, classes = label.profile, None
        if profile.numbers and not holds_classes(profile):
            labels: Array = profile.numbers.values
            rows = np.flatnonzero(~np.isnan(labels))
        else:
            classes = profile.categories.keeping(profile.categories.names != UNKNOWN_LABEL)
            limits().check_classes(label.name, len(classes.labels))
            labels, rows = classes.codes, np.flatnonzero(classes.codes >= 0)
        if not len(rows):
            raise KNNError(
                f"No training row has a label yet. Add rows, and fill in {quoted(label.name)}."
            )
        voting = slice(None) if len(rows) == len(frame) else rows
        features = [Feature.of(c.profile, voting) for c in columns if c.role == "feature"]
        if not features:
            raise KNNError("There is no feature to measure distance by. Fill in or choose one.")
        features.sort(key=lambda feature: feature.is_category)
        return cls(frame, columns, label, rows, labels[voting], classes, features)

    @property
    def feature_names(self) -> list[str]:
        """In the table's order."""
        return [column.name for column in self.columns if column.role == "feature"]

    @property
    def id_column(self) -> str | None:
        """The column that best tells a person which row is meant."""
        ids = [column for column in self.columns if column.role in ("id", "group")]
        return min(ids, key=lambda column: column.role != "id").name if ids else None

    @cached_property
    def shuffled(self) -> Integers:
        """The voting rows in an order that looks random, but depends on their content alone."""
        hashes: Integers = np.zeros(len(self.rows), np.uint64)
        for values in (
            *(feature.values for feature in self.features[:: len(self.features) // 32 + 1]),
            self.labels,
        ):
            hashes = fingerprints(np.where(np.isnan(values), 0.0, values)[:, None], hashes)
        return hashes.argsort()

    def unlabelled(self) -> pd.DataFrame:
        """The rows that have no label, as queries."""
        rows = np.delete(np.arange(len(self.frame)), self.rows)
        return self.frame.take(rows).drop(columns=self.label.name).reset_index(drop=True)

    def values(self, rows: Integers | None = None) -> list[Array]:
        """Each feature's values, for some or all of the voting rows."""
        return [
            feature.values if rows is None else feature.values[rows] for feature in self.features
        ]

    def column_weights(self, settings: Settings) -> Floats:
        chosen = resolve_names(settings, list(self.frame.columns)).column_weights
        return np.array([chosen.get(feature.name, 1.0) for feature in self.features], np.float64)

    def fit(self, settings: Settings, rows: Integers | None = None) -> Fit:
        """Learn scales from these voting rows alone, and make them the voters."""
        values, labels = self.values(rows), self.labels if rows is None else self.labels[rows]
        numbers = sum(not feature.is_category for feature in self.features)
        weights = self.column_weights(settings)
        scaling = Scaling.learn(values[:numbers], values[numbers:], settings.scaling, weights)
        metric = Metric.named(
            settings.metric, settings.p, tuple(scaling.weights[numbers:].tolist())
        )
        points = scaling.apply(values)
        voters: Voters = (
            ClassVoters.of(points, labels, len(self.classes.labels), metric)
            if self.classes
            else NumberVoters.of(points, labels, metric)
        )
        return Fit(scaling, voters.weighted(settings.weights, settings.class_weight))

    def as_labels(self, answers: Array) -> pd.Series:
        """Class codes or numbers as the user would write them. A code of -1 is a blank."""
        if self.classes is None:
            return pd.Series(answers)
        labels = pd.Series(self.classes.labels)
        if (answers < 0).any() and labels.dtype.kind in "iub":
            labels = labels.convert_dtypes()
        elif labels.dtype.kind == "f":
            labels = labels.astype(object)  # so that a class written 1.0 is not shortened to 1
        taken = labels.array.take(answers, allow_fill=True)
        return pd.Series(taken, dtype=labels.dtype)

    def notices(self) -> list[str]:
        """What was guessed, left out or repaired on the way from table to numbers."""
        notices = []
        if not self.label.is_chosen:
            notices.append(f"The label is {quoted(self.label.name)}: {self.label.reason}.")
        if self.classes is None:
            notices.append(f"{quoted(self.label.name)} is a number, so predictions are averages.")
        left_out: dict[str, list[str]] = {}
        for column in self.columns:
            if column.role not in ("feature", "label") and not column.is_chosen:
                left_out.setdefault(column.reason, []).append(column.name)
        notices += [f"Not a feature: {listed(names)} ({why})." for why, names in left_out.items()]
        if unlabelled := len(self.frame) - len(self.rows):
            notices.append(f"Not voting, for lack of a label: {counted(unlabelled, 'row')}.")
        return notices + self.repairs()

    def repairs(self) -> list[str]:
        """Cells that were not used just as they stand."""
        notices, with_blanks = [], []
        for column in self.columns:
            profile = column.profile
            if column.role not in ("feature", "label"):
                continue
            if profile.unit:
                notices.append(f"{quoted(column.name)} holds numbers in {quoted(profile.unit)}.")
            if profile.numbers:
                notices += profile.numbers.notices(column.name, lambda row: f"row {row + 1}")
                if column.role == "feature" and np.isnan(profile.numbers.values)[self.rows].any():
                    with_blanks.append(column.name)
            elif respelled := profile.categories.respelled:
                pairs = ", ".join(f"{quoted(a)} as {quoted(b)}" for a, b in respelled[:4])
                notices.append(
                    f"In {quoted(column.name)}, counted {pairs}{', …' * (len(respelled) > 4)}."
                )
        if with_blanks:
            notices.append(f"Blanks in {listed(with_blanks)} were filled in with the median.")
        return notices
