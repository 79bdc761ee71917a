"""Everything that Undo brings back: the workspace, and where its tables came from."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any, Self

import numpy as np
import pandas as pd

from knn_core import Workspace
from knn_core.cells.spelling import distinct_names
from knn_core.reading import Table
from knn_core.reading.result import PERCENT_COLUMNS
from knn_core.samples import SAMPLES
from knn_core.table.roles import NameFinder


class Supplied(Enum):
    """Queries that the page chose itself, for want of the visitor's own."""

    EXAMPLE = auto()
    UNLABELLED = auto()


@dataclass(frozen=True, eq=False)
class Upload:
    """A file's bytes, kept so that it can be read again in another way."""

    name: str
    data: bytes
    options: dict[str, Any] = field(default_factory=dict)
    is_reread: bool = False  # it is in use already, so the choices made about it stay


@dataclass(frozen=True, eq=False)
class Origin:
    """Where a table came from."""

    title: str
    frame: pd.DataFrame  # as it first was
    upload: Upload | None = None
    reading: Table | None = None
    sample: str | None = None


@dataclass(frozen=True, eq=False)
class Snapshot:
    workspace: Workspace
    training_origin: Origin
    query_origin: Origin | None = None  # None unless the queries are from a file
    test: Origin | None = None
    supplied: Supplied | None = None
    original_names: Mapping[str, str] = field(default_factory=dict)  # of renamed columns
    role_before_grouping: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of_sample(cls, name: str) -> Self:
        workspace = Workspace.of_sample(name).settled()
        return cls(workspace, Origin(SAMPLES[name].title, workspace.training, sample=name))

    @property
    def has_own_queries(self) -> bool:
        """Whether the queries are the visitor's, and not the page's or a sample's."""
        sample = SAMPLES.get(self.training_origin.sample or "")
        if sample and not (self.query_origin or self.supplied):
            return not np.array_equal(self.workspace.queries, sample.queries())
        return self.supplied is None

    @property
    def original_label(self) -> str | None:
        """The label column, by the name that it had before any renaming."""
        label = self.workspace.guesses.label
        return label and self.original_names.get(label, label)

    def with_workspace(self, **fields: Any) -> Self:
        if "training" in fields:
            is_original = fields["training"] is self.training_origin.frame
            fields["sample"] = self.training_origin.sample if is_original else None
        return replace(self, workspace=replace(self.workspace, **fields))

    def with_columns(self, training: pd.DataFrame, names: Mapping[str, str]) -> Self:
        """With another training table, in which each column that stays has its name in `names`.

        Whatever names a column follows it: the settings, the guesses, the queries and the test.
        """
        workspace, test = self.workspace, self.test
        query_names = following(workspace.queries, names)
        every_name = query_names | {old: new for old, new in names.items() if old != new}
        original_names = dict(self.original_names)
        moved = {new: original_names.pop(old, old) for old, new in every_name.items()}
        return replace(
            self.with_workspace(
                training=training,
                queries=renamed(workspace.queries, query_names),
                settings=workspace.settings.renamed(names),
                guesses=workspace.guesses.renamed(names),
            ),
            test=test and replace(test, frame=renamed(test.frame, following(test.frame, names))),
            original_names=original_names | moved,
            role_before_grouping={
                names[name]: role
                for name, role in self.role_before_grouping.items()
                if name in names
            },
        )

    def has_edits(self, table: str) -> bool:
        """Whether the cells of the "training" or "queries" table differ from its file's."""
        frame = getattr(self.workspace, table)
        origin = self.training_origin if table == "training" else self.query_origin
        if origin is None or frame is origin.frame:
            return False
        if table == "training":
            first = origin.frame.reindex(columns=[self.original_names.get(n, n) for n in frame])
        else:
            first = origin.frame
        return first.shape != frame.shape or not first.set_axis(frame.columns, axis=1).equals(frame)


def following(frame: pd.DataFrame, names: Mapping[str, str]) -> dict[str, str]:
    """New names for the frame's columns, so that they follow the renamed training columns.

    A column that holds a wanted name already is numbered, to make way.
    """
    finder = NameFinder(frame.columns)
    moves = {}
    for old, new in names.items():
        found = finder.find(old)
        # In another spelling, it may well be the column for a training column of that very name.
        if old != new and found is not None and (found == old or found not in names):
            moves[found] = new
    staying = [name for name in frame.columns if name not in moves]
    free_names = distinct_names([*moves.values(), *staying])[len(moves) :]
    return moves | {old: new for old, new in zip(staying, free_names, strict=True) if old != new}


def renamed(frame: pd.DataFrame, names: Mapping[str, str]) -> pd.DataFrame:
    """The very same frame if no name changes, since results are cached by identity."""
    if all(old == new for old, new in names.items()):
        return frame
    frame = frame.rename(columns=names)
    if PERCENT_COLUMNS in frame.attrs:
        frame.attrs[PERCENT_COLUMNS] = [names.get(n, n) for n in frame.attrs[PERCENT_COLUMNS]]
    return frame
