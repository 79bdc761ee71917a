"""One visitor's work: the present snapshot, and the way back."""

import copy
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from knn_core import KNNError, Settings, Workspace
from knn_core.evaluation import Tuning
from knn_core.limits import limits
from knn_core.messages import Message
from knn_core.table.settings import DIALS
from knn_dashboard.state.budget import Account, budget
from knn_dashboard.state.footprint import need_to_work, unshared_cells
from knn_dashboard.state.snapshot import Origin, Snapshot, Upload

MOST_UNDOS = 100
TUNING_UNDONE = Message("Take back the tuning")
FIRST_SAMPLE = "ten_wines"
ABOUT_THE_LABEL = ("positive", "cutoff")


@dataclass(frozen=True)
class Step:
    """An action that can be undone."""

    undoing: Message  # what Undo would do, in words
    before: Snapshot
    chosen_query: int
    settings_after: Settings
    cells: int  # those that are kept only for this step


class Work:
    def __init__(self) -> None:
        self.account = Account()
        self.clear()

    def clear(self) -> None:
        self.account.need = 0
        self.now = Snapshot.of_sample(FIRST_SAMPLE)
        self.saved: Workspace = self.now.workspace
        self.chosen_query = 0
        self.pending: dict[str, Upload] = {}  # files not read yet, by the table they are for
        self.refused: dict[str, tuple[Upload, Message]] = {}  # those that failed, and why
        self.unconfirmed: dict[str, Upload] = {}  # those that would replace edited cells
        self.tuning: tuple[tuple[Any, ...], Tuning] | None = None  # and what it was run on
        self.learnt_from: Workspace | None = None  # this table, when a distance was learnt from it
        self.problem: Message | None = None  # from the last action; it stays until the next
        self.stopped: set[str] = set()  # long tasks that the visitor abandoned
        self.grids: dict[str, Any] = {}
        self.steps: list[Step] = []
        self.has_forgotten = False  # whether steps were let go because their tables were large

    @property
    def chosen_query(self) -> int:
        return self._chosen_query

    @chosen_query.setter
    def chosen_query(self, position: int) -> None:
        self._chosen_query = position
        self.chosen_row: int | None = None  # a training row that is looked at in the query's place

    def dismiss_problem(self) -> None:
        self.problem = None

    def choose_row(self, row: int | None) -> None:
        self.chosen_row = row

    @property
    def workspace(self) -> Workspace:
        return self.now.workspace

    @property
    def settings(self) -> Settings:
        return self.now.workspace.settings

    @property
    def test(self) -> Origin | None:
        return self.now.test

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

    def turn(self, **dials: Any) -> None:
        """Change k or another dial. Turning it back is its own undo."""
        self.now = self.now.with_workspace(settings=replace(self.settings, **dials))
        self.stopped.clear()

    def with_k(self, k: int) -> "Work":
        """A copy to look at, not to change."""
        other = copy.copy(self)
        other.stopped = set()
        other.turn(k=k)
        return other

    def change(self, undoing: Message, **fields: Any) -> None:
        """Change some of the workspace's fields, in a way that can be undone."""
        self.go_to(undoing, self.now.with_workspace(**fields))

    def take_tuning(self, settings: Settings) -> None:
        self.change(TUNING_UNDONE, settings=settings)

    def go_to(self, undoing: Message, snapshot: Snapshot) -> None:
        """Every action ends here, so whatever it left to be guessed is guessed once, and kept."""
        with suppress(KNNError):  # that is reported beside the predictions
            snapshot = replace(snapshot, workspace=snapshot.workspace.settled())
        before, after = self.workspace, snapshot.workspace
        budget.admit(self.account, need_to_work(snapshot))
        cells = unshared_cells(before.training, after.training)
        cells += unshared_cells(before.queries, after.queries)
        self.steps.append(Step(undoing, self.now, self.chosen_query, after.settings, cells))
        if snapshot.training_origin is not self.now.training_origin:
            self.has_forgotten, self.learnt_from = False, None
        if len(after.training) != len(before.training):  # its number may now be another row's
            self.chosen_row = None
        self.now = snapshot
        if not self.pending:  # or one file of two could fail unseen
            self.refused.clear()
        self.unconfirmed.clear()
        self.stopped.clear()
        del self.steps[:-MOST_UNDOS]
        while len(self.steps) > 1 and sum(step.cells for step in self.steps) > limits().cells / 4:
            del self.steps[0]
            self.has_forgotten = True

    def undo(self) -> None:
        """Take back the last action, but not the dials that were turned since."""
        if not self.steps:
            return
        step = self.steps.pop()
        earlier = step.before
        same_table = earlier.training_origin is self.now.training_origin
        turned = {
            dial: getattr(self.settings, dial)
            for dial in DIALS
            if same_table
            and getattr(step.settings_after, dial) == getattr(earlier.workspace.settings, dial)
        }
        if earlier.original_label != self.now.original_label:
            turned |= {dial: getattr(earlier.workspace.settings, dial) for dial in ABOUT_THE_LABEL}
        if earlier.workspace.queries is not self.workspace.queries:
            self.chosen_query = step.chosen_query
        if len(earlier.workspace.training) != len(self.workspace.training):
            self.chosen_row = None
        if not same_table:
            self.learnt_from = None
        self.now = earlier
        self.unconfirmed.clear()
        self.turn(**turned)
        if not self.settings.has_label:
            self.now = self.now.with_workspace(settings=self.settings.without_label())
