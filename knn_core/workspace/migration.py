"""Keeps a saved workspace's answers when a later release would read its table differently."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from knn_core.cells.types import ColumnType
from knn_core.errors import KNNError
from knn_core.table.features import Feature, match_columns
from knn_core.table.guesses import Role
from knn_core.table.profile import Profile
from knn_core.table.roles import Column

if TYPE_CHECKING:
    from knn_core.workspace.workspace import Workspace

Decisions = dict[str, list[Any]]  # each column's [role, type]


def decisions(workspace: Workspace) -> Decisions:
    """Each column's role and type, guesses included."""
    return {c.name: [c.role, c.profile.order or c.type] for c in _columns(workspace)}


def as_decided(workspace: Workspace, saved: Decisions) -> Workspace:
    """Make a choice of any saved guess that this release would guess differently."""
    # One choice can move another guess: a label settles its twin, and a type suggests a feature.
    for _ in range(3):
        settings, today = workspace.settings, decisions(workspace)
        for name in (name for name in saved if name in today):
            (role, kind), (role_today, kind_today) = saved[name], today[name]
            if role != role_today:
                settings = settings.with_role(name, role)
            elif kind != kind_today and role in (Role.FEATURE, Role.LABEL):
                settings = replace(settings, types={**settings.types, name: kind})
        if settings == workspace.settings:
            break
        settings.check()
        workspace = replace(workspace, settings=settings)
    return workspace


def from_version_1(workspace: Workspace, saved: Decisions) -> Workspace:
    """Version 1 measured no dates or times, and took every cell literally."""
    saved = {
        name: [role, ColumnType.CATEGORY if kind == ColumnType.DATE else kind]
        for name, (role, kind) in saved.items()
    }
    workspace = as_decided(workspace, saved)
    types, literal = dict(workspace.settings.types), {}
    columns = _columns(workspace)
    for column in columns:
        profile = column.profile
        if column.role is Role.LABEL and column.type is ColumnType.CATEGORY:
            if profile.times or (profile.is_spelled_as_codes and profile.is_whole):
                types[column.name] = ColumnType.CATEGORY  # so that a stray word is still a class
        elif column.role in (Role.FEATURE, Role.LABEL) and profile.missing_codes:
            literal[column.name] = True
    literal |= dict.fromkeys(_read_differently(workspace, columns), True)
    return replace(workspace, settings=replace(workspace.settings, types=types, literal=literal))


def _read_differently(workspace: Workspace, columns: list[Column]) -> list[str]:
    """The features in which some saved query is no longer taken literally."""
    try:
        places = match_columns(workspace.queries, columns)
        return [
            column.name
            for column in columns
            if column.role is Role.FEATURE
            and column.name in places
            and not _reads_literally(column.profile, workspace.queries.iloc[:, places[column.name]])
        ]
    except KNNError:  # these queries had no answers to keep
        return []


def _reads_literally(profile: Profile, cells: Any) -> bool:
    literal = Profile(profile.name, profile.cells, profile.chosen_type, is_literal=True)
    now, then = (Feature.of(each, slice(None)).read(cells).values for each in (profile, literal))
    return np.array_equal(now, then, equal_nan=True)


def _columns(workspace: Workspace) -> list[Column]:
    try:
        return workspace.columns()
    except KNNError:  # unfinished work is saved too
        return []
