"""A training table, sorted out into features and labels."""

from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from knn_core.arrays import Array, Floats, Integers
from knn_core.cells.spelling import distinct_names
from knn_core.cells.types import ColumnType
from knn_core.errors import KNNError
from knn_core.limits import limits
from knn_core.messages import Message, listed, plural, quoted
from knn_core.reading import Table
from knn_core.search.copies import fingerprints
from knn_core.space import SpaceSettings
from knn_core.table.categories import Categories
from knn_core.table.content_features import TextFeature, VectorFeature, feature_of
from knn_core.table.features import Feature
from knn_core.table.folds import Groups
from knn_core.table.forms import Form, Kind, recognise
from knn_core.table.guesses import Guesses, Reason, Role
from knn_core.table.label_type import holds_classes
from knn_core.table.profile import Profile
from knn_core.table.repairs import repairs_of
from knn_core.table.roles import Column, NameFinder, assign_roles, resolve_names
from knn_core.table.settings import Settings
from knn_core.table.tasks import Classification, Regression, Task

UNKNOWN_LABEL = "?"
NO_LABEL = ""  # the stand-in label's name, which no column can have


def as_frame(table: Any) -> pd.DataFrame:
    """A DataFrame from any frame, a `Table`, a Series or dict for one row, or a list of rows."""
    if isinstance(table, Table):
        return table.frame
    if isinstance(table, pd.Series) or (
        isinstance(table, dict) and all(map(pd.api.types.is_scalar, table.values()))
    ):
        table = [dict(table)]
    if not isinstance(table, pd.DataFrame) and hasattr(table, "__arrow_c_stream__"):
        table = pa.table(table).to_pandas()  # a polars or Arrow frame, with its column names
    try:
        return table if isinstance(table, pd.DataFrame) else pd.DataFrame(table)
    except (ValueError, TypeError) as error:
        raise KNNError("A table must be a DataFrame. Read a file with read_table first.") from error


def _no_label(frame: pd.DataFrame) -> Column:
    """A stand-in that puts every row in one class, so that rows are searched and drawn as usual."""
    if frame.empty:
        raise KNNError("The table has no rows yet. Add some.")
    cells = pd.Series("row", frame.index, "str")
    return Column(Profile(NO_LABEL, cells, ColumnType.CATEGORY), Role.LABEL, Reason.CHOSEN)


@dataclass(frozen=True)
class Dataset:
    frame: pd.DataFrame
    columns: list[Column]
    label: Column
    rows: Integers  # the frame's rows that have a label, and so can vote
    labels: Array  # for each of those, its class's code or its number
    task: Task[Any, Any]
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
        frame = as_frame(table)
        frame = frame.set_axis(distinct_names(map(str, frame.columns)), axis=1)
        if frame.shape[1] < 2 and settings.has_label:
            raise KNNError("The training table needs two columns or more: a label and a feature.")
        return frame, assign_roles(frame, resolve_names(settings, list(frame.columns)), kept)

    @classmethod
    def from_columns(cls, frame: pd.DataFrame, columns: list[Column]) -> Self:
        label = next((c for c in columns if c.role is Role.LABEL), None) or _no_label(frame)
        profile = label.profile
        task: Task[Any, Any]
        if profile.numbers and not holds_classes(profile):
            labels: Array = profile.measurements
            rows = np.flatnonzero(~np.isnan(labels))
            task = Regression(float(np.sort(labels[rows]).std() or 1) if len(rows) else 1)
        else:
            classes = profile.categories.keeping(profile.categories.names != UNKNOWN_LABEL)
            limits().check_classes(label.name, len(classes.labels))
            labels, rows = classes.codes, np.flatnonzero(classes.codes >= 0)
            task = Classification(classes)
        if not len(rows):
            raise KNNError(
                "No training row has a label yet. Add rows, and fill in {name}.",
                name=quoted(label.name),
            )
        voting = slice(None) if len(rows) == len(frame) else rows
        features = [feature_of(c.profile, voting) for c in columns if c.role is Role.FEATURE]
        if not features:
            raise KNNError("There is no feature to measure distance by. Fill in or choose one.")
        features.sort(key=lambda feature: feature.is_category)
        return cls(frame, columns, label, rows, labels[voting], task, features)

    def only(self, rows: Integers) -> Self:
        """The same table, in which only these of the voting rows vote."""
        rows = np.sort(rows)
        features = [  # `contents` keeps what it last learnt, which differs from part to part
            replace(feature, values=feature.values[rows], contents=copy(feature.contents))
            for feature in self.features
        ]
        return replace(self, rows=self.rows[rows], labels=self.labels[rows], features=features)

    @property
    def has_label(self) -> bool:
        return self.label.name != NO_LABEL

    @property
    def has_contents(self) -> bool:
        """Whether some feature is text or a vector, and so takes many coordinates."""
        return any(feature.contents for feature in self.features)

    @property
    def width(self) -> int:
        """About how many coordinates a row takes, which is what time and memory follow."""
        return sum(feature.contents.width if feature.contents else 1 for feature in self.features)

    @property
    def classes(self) -> Categories | None:
        """None when the label is a number to predict."""
        return self.task.classes

    @cached_property
    def form(self) -> Form | None:
        """The image, series or embedding that the number columns make together, if any."""
        return recognise(
            {
                column.name: column.profile.measurements
                for column in self.columns
                if column.type is ColumnType.NUMBER
                and (column.role is Role.FEATURE or column.why is Reason.CONSTANT)
            }
        )

    @property
    def has_embedding(self) -> bool:
        is_spread_out = self.form is not None and self.form.kind is Kind.EMBEDDING
        return is_spread_out or any(isinstance(f, VectorFeature) for f in self.features)

    @cached_property
    def groups(self) -> Groups:
        return Groups.of(self)

    @property
    def feature_names(self) -> list[str]:
        """In the table's order."""
        return [column.name for column in self.columns if column.role is Role.FEATURE]

    @property
    def id_column(self) -> str | None:
        """The column that best tells a person which row is meant."""
        ids = [column for column in self.columns if column.role in (Role.ID, Role.GROUP)]
        return min(ids, key=lambda column: column.role is not Role.ID).name if ids else None

    @property
    def naming_column(self) -> str | None:
        """The id, or else a text that the rows are compared by."""
        texts = (feature.name for feature in self.features if isinstance(feature, TextFeature))
        return self.id_column or next(texts, None)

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
        return (
            self.frame.take(rows)
            .drop(columns=self.label.name, errors="ignore")
            .reset_index(drop=True)
        )

    def values(self, rows: Integers | None = None) -> list[Array]:
        """Each feature's values, for some or all of the voting rows."""
        return [
            feature.values if rows is None else feature.values[rows] for feature in self.features
        ]

    def column_weights(self, settings: SpaceSettings) -> Floats:
        finder = NameFinder(self.frame.columns)
        chosen = {finder.require(name): each for name, each in settings.column_weights.items()}
        return np.array([chosen.get(feature.name, 1.0) for feature in self.features], np.float64)

    def notices(self) -> list[Message]:
        """What was guessed, left out or repaired on the way from table to numbers."""
        notices: list[Message] = []
        label = quoted(self.label.name)
        if not self.label.is_chosen:
            notices.append(
                Message("The label is {name}: {why}.", name=label, why=self.label.reason)
            )
        if self.label.rivals:
            notices.append(
                Message(
                    "That is an unsure guess. Other likely labels: {names}.",
                    names=listed(self.label.rivals),
                )
            )
        if self.classes is None:
            notices.append(Message("{name} is a number, so predictions are averages.", name=label))
        if texts := [f.name for f in self.features if isinstance(f, TextFeature)]:
            notices.append(
                Message("Compared as text, by their words: {names}.", names=listed(texts))
            )
        if self.has_embedding:
            notices.append(
                Message("Embeddings such as these usually suit cosine distance, with no scaling.")
            )
        left_out: dict[Message, list[str]] = {}
        for column in self.columns:
            if column.role not in (Role.FEATURE, Role.LABEL) and not column.is_chosen:
                left_out.setdefault(column.reason, []).append(column.name)
        for why, names in left_out.items():
            notices.append(Message("Not a feature: {names} ({why}).", names=listed(names), why=why))
        if unlabelled := len(self.frame) - len(self.rows):
            notices.append(
                plural(
                    "Not voting, for lack of a label: {count} row.",
                    "Not voting, for lack of a label: {count:,} rows.",
                    unlabelled,
                )
            )
        return notices + self.repairs()

    def repairs(self) -> list[Message]:
        """Cells that were not used just as they stand."""
        notices: list[Message] = []
        with_blanks = []
        for column in self.columns:
            is_content = column.type in (ColumnType.TEXT, ColumnType.VECTOR)
            if column.role in (Role.FEATURE, Role.LABEL) and not is_content:
                notices += repairs_of(column.profile, is_measured=column.is_measured)
            if column.is_measured and np.isnan(column.profile.measurements)[self.rows].any():
                with_blanks.append(column.name)
        if with_blanks:
            notices.append(
                Message(
                    "Blanks in {names} were filled in with the median.", names=listed(with_blanks)
                )
            )
        return notices
