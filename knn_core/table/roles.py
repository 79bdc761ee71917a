"""What each column is for: a feature, the label, an id, a group, or nothing."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import pandas as pd

from knn_core.cells.spelling import folded
from knn_core.cells.types import ColumnType
from knn_core.errors import KNNError
from knn_core.messages import Message, listed, quoted
from knn_core.reading.result import DECLARED_ROLES
from knn_core.table.guesses import Guesses, Reason, Role
from knn_core.table.guessing import complete
from knn_core.table.label_type import holds_classes
from knn_core.table.profile import Profile
from knn_core.table.settings import Settings


@dataclass(frozen=True)
class Column:
    profile: Profile
    role: Role
    why: Reason
    rivals: tuple[str, ...] = ()  # for a label that is an unsure guess, the next likeliest

    @property
    def name(self) -> str:
        return self.profile.name

    @property
    def is_chosen(self) -> bool:
        """Whether the user gave it its role."""
        return self.why is Reason.CHOSEN

    @property
    def reason(self) -> Message:
        """Why it has its role, for people."""
        return self.why.value

    @property
    def is_measured(self) -> bool:
        """Whether its cells count as amounts: in the distance, or as a label to average."""
        is_used = self.role in (Role.FEATURE, Role.LABEL)
        return is_used and self.type in (ColumnType.NUMBER, ColumnType.DATE)

    @property
    def type(self) -> ColumnType:
        if self.role is Role.LABEL:
            return ColumnType.CATEGORY if holds_classes(self.profile) else self.profile.type
        is_prose = self.profile.type is ColumnType.CATEGORY and self.profile.distinct_share > 0.5
        is_left_out = self.role in (Role.ID, Role.IGNORED)
        return ColumnType.TEXT if is_prose and is_left_out else self.profile.type


def resolve_names(settings: Settings, names: Sequence[str]) -> Settings:
    """The settings with every column name spelled as the table spells it."""
    named = [*(settings.features if settings.features is not None else ()), *settings.roles]
    named += [*settings.types, *settings.literal, *settings.column_weights]
    if settings.target is not None:
        named.append(settings.target)
    finder = NameFinder(names)
    return settings.renamed({name: finder.require(name) for name in named})


class NameFinder:
    """Finds a column by its exact name, or else by its only other spelling."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = dict.fromkeys(names)
        self._spellings: dict[str, list[str]] = {}
        for name in self._names:
            self._spellings.setdefault(folded(name), []).append(name)

    def find(self, name: object) -> str | None:
        if str(name) in self._names:
            return str(name)
        matches = self._spellings.get(folded(str(name)), [])
        return matches[0] if len(matches) == 1 else None

    def require(self, name: object) -> str:
        if (found := self.find(name)) is None:
            raise KNNError(
                "There is no column {name}. Choose from {names}.",
                name=quoted(name),
                names=listed(self._names, 12),
            )
        return found


def assign_roles(
    frame: pd.DataFrame, settings: Settings, kept: Guesses | None = None
) -> list[Column]:
    """Give every column a role and a type: the user's, else a kept guess, else a new guess."""
    kept = kept or Guesses()
    profiles, chosen = _profiles(frame, settings), _chosen_roles(settings)
    declared = frame.attrs.get(DECLARED_ROLES, {})
    guesses = complete(kept, profiles, chosen, declared, has_label=settings.has_label)
    columns = []
    for profile in profiles:
        name, guess = profile.name, guesses[profile.name]
        if name in chosen:
            role, why = chosen[name], Reason.CHOSEN
        elif settings.features is not None and guess.role is Role.FEATURE:
            role, why = Role.IGNORED, Reason.NOT_LISTED
        else:
            role, why = guess.role, guess.reason
        is_retyped = name in kept.own or (guess.type == ColumnType.TEXT and not profile.is_text)
        if is_retyped and profile.chosen_type is None and guess.type:
            typed = Profile(name, profile.cells, guess.type, is_literal=profile.is_literal)
        else:
            typed = profile
        columns.append(Column(typed, role, why, guesses.rivals if role is Role.LABEL else ()))
    return columns


def guesses_for(frame: pd.DataFrame, settings: Settings, kept: Guesses) -> Guesses:
    """The guesses that `assign_roles` goes by, to be kept and given back to it after a change."""
    declared = frame.attrs.get(DECLARED_ROLES, {})
    profiles, chosen = _profiles(frame, settings), _chosen_roles(settings)
    return complete(kept, profiles, chosen, declared, has_label=settings.has_label)


def label_of(columns: Iterable[Column]) -> Column:
    for column in columns:
        if column.role is Role.LABEL:
            return column
    raise KNNError("This needs a label to predict. Choose a label column.")


def _profiles(frame: pd.DataFrame, settings: Settings) -> list[Profile]:
    columns = {str(name): cells for name, cells in frame.items()}
    return [
        Profile(name, cells, settings.types.get(name), is_literal=settings.literal.get(name, False))
        for name, cells in columns.items()
    ]


def _chosen_roles(settings: Settings) -> dict[str, Role]:
    roles = {name: Role(role) for name, role in settings.roles.items()}
    roles |= dict.fromkeys(settings.features or (), Role.FEATURE)
    if settings.target is not None:
        if settings.target in (settings.features or ()):
            raise KNNError(
                "{name} is the label, so it cannot be a feature too. Take it out of the features.",
                name=quoted(settings.target),
            )
        roles[settings.target] = Role.LABEL
    if len(labels := [name for name, role in roles.items() if role is Role.LABEL]) > 1:
        raise KNNError("Only one column can be the label, not {names}.", names=listed(labels))
    return roles
