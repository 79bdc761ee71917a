"""One visitor's work: the workspace, where it came from, and the way back."""

import copy
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from knn_core import Settings, Workspace
from knn_core.evaluation import Tuning
from knn_core.limits import limits
from knn_core.reading import Table
from knn_core.samples import SAMPLES
from knn_core.table.settings import DIALS

MOST_UNDOS = 100
EXAMPLE, UNLABELLED = "example", "unlabelled"
FIRST_SAMPLE = "ten_wines"


@dataclass(frozen=True, eq=False)
class Upload:
    """A file's bytes, kept so that it can be read again in another way."""

    name: str
    data: bytes
    options: dict[str, Any] = field(default_factory=dict)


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
    supplied: str | None = None  # EXAMPLE or UNLABELLED, while the page chose the queries itself
    first_names: dict[str, str] = field(default_factory=dict)  # of renamed columns, for a reset

    @classmethod
    def of_sample(cls, name: str) -> "Snapshot":
        workspace = Workspace.of_sample(name)
        return cls(workspace, Origin(SAMPLES[name].title, workspace.training, sample=name))


class Work:
    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self.now = Snapshot.of_sample(FIRST_SAMPLE)
        self.saved: Workspace = self.now.workspace
        self.chosen_query = 0
        self.pending: dict[str, Upload] = {}  # files not read yet, by the table they are for
        self.refused: dict[str, tuple[Upload, str]] = {}  # those that failed, and why
        self.tuning: tuple[tuple[Any, ...], Tuning] | None = None  # and what it was run on
        self.test: Origin | None = None
        self.problem: str | None = None  # from the last action, to be shown once
        self.stopped: set[str] = set()  # long tasks that the visitor abandoned
        self.grids: dict[str, Any] = {}
        self._undo: list[tuple[str, Snapshot, Settings]] = []

    @property
    def workspace(self) -> Workspace:
        return self.now.workspace

    @property
    def settings(self) -> Settings:
        return self.now.workspace.settings

    @property
    def is_unsaved(self) -> bool:
        """Whether closing the page would lose a table, a query or a choice about columns."""
        now, saved = self.workspace, self.saved
        choices = replace(now.settings, **{dial: getattr(saved.settings, dial) for dial in DIALS})
        return (
            now.training is not saved.training
            or now.queries is not saved.queries
            or choices != saved.settings
        )

    @property
    def last_action(self) -> str | None:
        return self._undo[-1][0] if self._undo else None

    def turn(self, **dials: Any) -> None:
        """Change k or another dial. Turning it back is its own undo."""
        settings = replace(self.settings, **dials)
        self.now = replace(self.now, workspace=replace(self.workspace, settings=settings))
        self.stopped.clear()

    def with_k(self, k: int) -> "Work":
        """A copy to look at, not to change."""
        other = copy.copy(self)
        other.stopped = set()
        other.turn(k=k)
        return other

    def change(self, action: str, **fields: Any) -> None:
        """Change some of the workspace's fields, in a way that can be undone."""
        if "training" in fields:
            is_original = fields["training"] is self.now.training_origin.frame
            fields["sample"] = self.now.training_origin.sample if is_original else None
        same_queries = fields.get("queries", self.workspace.queries) is self.workspace.queries
        supplied = self.now.supplied if same_queries else None
        workspace = replace(self.workspace, **fields)
        self.go_to(action, replace(self.now, workspace=workspace, supplied=supplied))

    def supply(self, kind: str, queries: pd.DataFrame) -> None:
        """Set the queries as part of the last action."""
        workspace = replace(self.workspace, queries=queries)
        self.now = replace(self.now, workspace=workspace, query_origin=None, supplied=kind)

    def go_to(self, action: str, snapshot: Snapshot) -> None:
        self._undo.append((action, self.now, snapshot.workspace.settings))
        if snapshot.training_origin is not self.now.training_origin:
            self.test = None
        if (
            snapshot.training_origin is not self.now.training_origin
            or snapshot.query_origin is not self.now.query_origin
        ):
            self.chosen_query = 0
        self.now = snapshot
        if not self.pending:  # or one file of two could fail unseen
            self.refused.clear()
        self.stopped.clear()
        while len(self._undo) > MOST_UNDOS or (
            len(self._undo) > 1 and self._remembered_cells() > limits().cells / 4
        ):
            del self._undo[0]

    def undo(self) -> None:
        """Take back the last action, but not the dials that were turned since."""
        if not self._undo:
            return
        _, earlier, just_after = self._undo.pop()
        same_table = earlier.training_origin is self.now.training_origin
        turned = {
            dial: getattr(self.settings, dial)
            for dial in DIALS
            if same_table and getattr(just_after, dial) == getattr(earlier.workspace.settings, dial)
        }
        self.now = earlier
        self.turn(**turned)

    def _remembered_cells(self) -> int:
        workspaces = [snapshot.workspace for _, snapshot, _ in self._undo]
        frames = {id(f): f.size for w in workspaces for f in (w.training, w.queries)}
        return sum(frames.values())
