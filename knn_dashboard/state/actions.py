"""What a visitor can do to their tables and choices.

Each action can be undone, or raises and changes nothing. It changes no choice but its own.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from knn_core import KNNError, Settings
from knn_core.messages import Message, quoted
from knn_core.table.guesses import Role
from knn_core.table.roles import NameFinder
from knn_dashboard.state import editing
from knn_dashboard.state.snapshot import Snapshot, Supplied, following, renamed
from knn_dashboard.state.supplying import with_supplied_queries
from knn_dashboard.state.work import Work


def edit_training(work: Work, training: pd.DataFrame, undoing: Message | None = None) -> None:
    snapshot = work.now.with_workspace(training=training)
    if snapshot.supplied is Supplied.UNLABELLED:
        snapshot = with_supplied_queries(snapshot, Supplied.UNLABELLED)
    work.go_to(undoing or Message("Take back the edit"), snapshot)


def edit_queries(
    work: Work, queries: pd.DataFrame, typed_in: int | None = None, deleted: Collection[int] = ()
) -> None:
    """The row that was typed in becomes the chosen query. Deleting others does not move it."""
    snapshot = replace(work.now.with_workspace(queries=queries), supplied=None)
    work.go_to(Message("Take back the change to the queries"), snapshot)
    chosen = work.chosen_query if typed_in is None else typed_in
    chosen -= sum(row < chosen for row in deleted)
    work.chosen_query = max(min(chosen, len(queries) - 1), 0)


def add_query(work: Work, values: Mapping[str, Any]) -> None:
    """Append a query, given by training column names, and choose it."""
    queries = work.workspace.queries
    finder = NameFinder(queries.columns)
    row = {finder.find(name) or name: value for name, value in values.items()}
    queries = queries.reindex(columns=list(dict.fromkeys([*queries.columns, *row])))
    edit_queries(work, editing.with_rows(queries, [row]), typed_in=len(queries))


def use_unlabelled_rows(work: Work) -> None:
    snapshot = with_supplied_queries(work.now, Supplied.UNLABELLED)
    work.go_to(Message("Take back the change of queries"), snapshot)
    work.chosen_query = 0


def add_column(work: Work, name: str) -> None:
    """It is a feature from the start, as an empty column would be guessed to be of no use."""
    workspace = work.workspace
    name = editing.checked_name(workspace.training, name)
    blank = {name: np.nan}
    is_in_queries = NameFinder(workspace.queries.columns).find(name) is not None
    work.change(
        Message("Take back the new column"),
        training=workspace.training.assign(**blank),
        queries=workspace.queries if is_in_queries else workspace.queries.assign(**blank),
        settings=workspace.settings.with_role(name, Role.FEATURE),
    )


def rename_column(work: Work, old: str, new: str) -> None:
    training = work.workspace.training
    _check_exists(training, old)
    names = {name: name for name in training.columns} | {old: editing.checked_name(training, new)}
    snapshot = work.now.with_columns(renamed(training, names), names)
    work.go_to(Message("Take back the new name"), snapshot)


def drop_column(work: Work, name: str) -> None:
    """The queries keep theirs, as a column to carry through."""
    _check_exists(work.workspace.training, name)
    training = work.workspace.training.drop(columns=name)
    if training.shape[1] < 2:
        raise KNNError("A table needs two columns or more: a label and a feature.")
    if name == work.workspace.guesses.label:
        raise KNNError("{name} is the label. Choose another label first.", name=quoted(name))
    snapshot = work.now.with_columns(training, {kept: kept for kept in training.columns})
    work.go_to(Message("Take back dropping the column"), snapshot)


def reset_training(work: Work) -> None:
    now, original = work.now, work.now.training_origin.frame
    original_names = {
        name: now.original_names.get(name, name) for name in now.workspace.training.columns
    }
    # A column that was added has no place in the original, even under a dropped column's name.
    names = {name: first for name, first in original_names.items() if first in original}
    queries = now.workspace.queries
    snapshot = now.with_columns(original, names).with_workspace(
        queries=renamed(queries, following(queries, now.original_names))
    )
    if snapshot.supplied is Supplied.UNLABELLED:
        snapshot = with_supplied_queries(snapshot, Supplied.UNLABELLED)
    work.go_to(Message("Take back the reset"), replace(snapshot, original_names={}))


def choose_k(work: Work, k: int) -> None:
    """Unlike a turn of the slider, a k set by a click can be undone."""
    work.change(Message("Take back the change of k"), settings=replace(work.settings, k=k))


def choose_cutoff(work: Work, positive: str, cutoff: float | None) -> None:
    settings = replace(work.settings, positive=positive, cutoff=cutoff)
    work.change(Message("Take back the change of cut-off"), settings=settings)


def set_roles(work: Work, roles: Mapping[str, str]) -> None:
    settings = work.settings
    for name, role in roles.items():
        settings = settings.with_role(name, role)
    set_settings(work, settings)


def do_without_label(work: Work) -> None:
    set_settings(work, work.settings.without_label(), Message("Take back the change of task"))


def group_by(work: Work, name: str | None) -> None:
    """Make one column the group, or none. The old group goes back to what it was before."""
    now, settings = work.now, work.settings
    for old in (column.name for column in now.workspace.columns() if column.role is Role.GROUP):
        role = now.role_before_grouping.get(old, now.workspace.guesses[old].role)
        if role == Role.GROUP:
            settings = settings.with_role(old, Role.ID)
        elif old in now.role_before_grouping:
            settings = settings.with_role(old, role)
        else:  # its guess comes back into force
            settings = replace(
                settings, roles={n: r for n, r in settings.roles.items() if n != old}
            )
    earlier = {c.name: c.role for c in now.workspace.columns() if c.name == name and c.is_chosen}
    if name is not None:
        settings = settings.with_role(name, Role.GROUP)
    snapshot = _with_settings(replace(now, role_before_grouping=earlier), settings)
    work.go_to(Message("Take back the change of group"), snapshot)


def set_settings(work: Work, settings: Settings, undoing: Message | None = None) -> None:
    label = work.workspace.guesses.label
    work.go_to(
        undoing or Message("Take back the change of columns"), _with_settings(work.now, settings)
    )
    if work.now.supplied and work.workspace.guesses.label != label:
        work.chosen_query = 0


def _with_settings(now: Snapshot, settings: Settings) -> Snapshot:
    """The queries keep up with the label and the features."""
    settings.check()
    snapshot = replace(now, workspace=replace(now.workspace, settings=settings).settled())
    if snapshot.supplied and snapshot.workspace.guesses.label != now.workspace.guesses.label:
        return with_supplied_queries(snapshot)
    if snapshot.query_origin:
        return snapshot
    queries = snapshot.workspace.queries
    finder = NameFinder(queries.columns)
    features = [c.name for c in snapshot.workspace.columns() if c.role is Role.FEATURE]
    if not (missing := [name for name in features if finder.find(name) is None]):
        return snapshot
    if snapshot.supplied:
        return with_supplied_queries(snapshot, snapshot.supplied)
    # Typed queries gain an empty column, so that there is a place to type.
    return snapshot.with_workspace(queries=queries.reindex(columns=[*queries.columns, *missing]))


def _check_exists(training: pd.DataFrame, name: str) -> None:
    """A click can arrive after the column that it was meant for has gone."""
    if name not in training.columns:
        raise KNNError("There is no column {name}.", name=quoted(name))
