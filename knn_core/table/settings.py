"""Everything that a user can choose about a model, as plain data."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from numbers import Real
from typing import Any, Self, TypeVar

import numpy as np
from pandas.api.types import is_dict_like, is_list_like

from knn_core.cells.types import ColumnType
from knn_core.errors import KNNError, check_choice
from knn_core.messages import Message, joined, quoted, readable
from knn_core.space import SPACES, SpaceSettings, space_named
from knn_core.space.scaling import SCALINGS
from knn_core.voting import CLASS_WEIGHTS, VotingSettings
from knn_core.weighting import WEIGHTS

ROLES = ("feature", "label", "id", "group", "ignored")
TYPES = tuple(kind for kind in ColumnType if kind is not ColumnType.ORDERED)  # chosen by name
HEAVIEST = 1e6
PER_COLUMN = ("roles", "types", "literal", "column_weights")

# One of TYPES, or the categories in order from low to high.
TypeChoice = str | Sequence[str]
Part = TypeVar("Part", "ColumnSettings", SpaceSettings, VotingSettings)


@dataclass(frozen=True)
class ColumnSettings:
    """The settings that decide what each column is."""

    target: str | None = None
    features: Sequence[str] | None = None
    _: KW_ONLY
    has_label: bool = True  # without one there is no vote, and only similar rows to find
    roles: Mapping[str, str] = field(default_factory=dict)
    types: Mapping[str, TypeChoice] = field(default_factory=dict)
    literal: Mapping[str, bool] = field(default_factory=dict)


# The settings that are not about any one column.
DIALS = tuple(
    each.name
    for each in (*fields(VotingSettings), *fields(SpaceSettings))
    if each.name not in PER_COLUMN
)


@dataclass(frozen=True)
class Settings(SpaceSettings, VotingSettings, ColumnSettings):
    """See `TableModel` for the meaning of each. A setting is a field of one of the three parts,
    and what is computed from a part stays good until that part changes."""

    def __post_init__(self) -> None:
        """Take NumPy's and pandas' containers and numbers, and names that are not text."""
        plain = {name: _plain(value) for name, value in vars(self).items()}
        plain["target"] = None if self.target is None else str(self.target)
        for kind in PER_COLUMN:
            choices = {} if getattr(self, kind) is None else getattr(self, kind)
            if not is_dict_like(choices):
                raise KNNError(
                    "{setting} must be a dict from column names, not {value}.",
                    setting=kind,
                    value=quoted(choices),
                )
            plain[kind] = {str(name): _plain(choice) for name, choice in choices.items()}
        if plain["p"] == math.inf:  # which neither JSON nor a script can spell
            plain |= {"p": 2, "metric": "chebyshev" if self.metric == "minkowski" else self.metric}
        vars(self).update(plain)

    @property
    def columns(self) -> ColumnSettings:
        return self._part(ColumnSettings)

    @property
    def space(self) -> SpaceSettings:
        return self._part(SpaceSettings)

    @property
    def voting(self) -> VotingSettings:
        return self._part(VotingSettings)

    def check(self) -> None:
        """Refuse what is wrong whatever the table."""
        check_choice("scaling", self.scaling, SCALINGS)
        check_choice("weights", self.weights, WEIGHTS)
        check_choice("class_weight", self.class_weight, CLASS_WEIGHTS)
        is_taught = space_named(self.metric, self.p).learns_from_labels
        if not self.has_label and (is_taught or self.target or "label" in self.roles.values()):
            raise KNNError("Finding similar rows takes no label, and no distance learnt from one.")
        if self.cutoff is not None and not (
            isinstance(self.cutoff, Real) and 0 <= self.cutoff <= 1
        ):
            raise KNNError(
                "cutoff must be a share from 0 to 1, such as 0.2, not {value}.",
                value=quoted(self.cutoff),
            )
        if self.features is not None and not (isinstance(self.features, list) and self.features):
            raise KNNError("features must be a list of at least one column name.")
        for name, role in self.roles.items():
            check_choice(Message("The role of {name}", name=quoted(name)), role, ROLES)
        for name, kind in self.types.items():
            if not (isinstance(kind, list) and any(map(str.strip, kind))):
                check_choice(Message("The type of {name}", name=quoted(name)), kind, TYPES)
        if not all(isinstance(flag, bool) for flag in self.literal.values()):
            raise KNNError("literal must map column names to True or False.")
        for name, weight in self.column_weights.items():
            if not isinstance(weight, Real) or not 0 <= weight <= HEAVIEST:
                raise KNNError(
                    "The weight of {name} must be a number from 0 to {most:,.0f}, not {weight}.",
                    name=quoted(name),
                    most=HEAVIEST,
                    weight=quoted(weight),
                )

    def for_voters(self, count: int) -> Self:
        """These settings, with k lowered if fewer than k rows can vote."""
        return replace(self, k=max(min(self.k, count), 1))

    def with_role(self, column: str, role: str) -> Self:
        """These settings, with one column given a role by the user."""
        roles = {name: old for name, old in self.roles.items() if name != column}
        features = self.features and [name for name in self.features if name != column]
        if role == "label":
            kept = self if column == self.target else replace(self, positive=None, cutoff=None)
            return replace(
                kept, target=column, has_label=True, roles=roles, features=features or None
            )
        if features is not None and role == "feature":
            features = [*features, column]
        target = None if self.target == column else self.target
        return replace(
            self, target=target, roles={**roles, column: role}, features=features or None
        )

    def without_label(self) -> Self:
        """These settings for finding similar rows: a label becomes a column like any other."""
        roles = {name: role for name, role in self.roles.items() if role != "label"}
        is_taught = space_named(self.metric, self.p).learns_from_labels
        metric = SpaceSettings.metric if is_taught else self.metric
        voting = vars(VotingSettings(self.k))
        return replace(self, target=None, has_label=False, roles=roles, metric=metric, **voting)

    def renamed(self, names: Mapping[str, str]) -> Self:
        """These settings for a table whose columns are renamed, and dropped where not listed."""
        features = [names[name] for name in self.features or () if name in names]
        per_column = {
            kind: {
                names[name]: value for name, value in getattr(self, kind).items() if name in names
            }
            for kind in PER_COLUMN
        }
        target = names.get(self.target or "")
        return replace(self, target=target, features=features or None, **per_column)  # type: ignore[arg-type]

    def described(self) -> dict[str, Message]:
        """The settings that shape a prediction, each in a few words; some only when in use."""
        words = {
            "k": Message("k = {k}", k=self.k),
            "metric": Message("{name} distance", name=SPACES[self.metric].title),
            "scaling": SCALINGS[self.scaling],
            "weights": WEIGHTS[self.weights],
        }
        if self.metric == "minkowski":
            words["metric"] = Message("Minkowski (p = {p}) distance", p=readable(self.p))
        if SPACES[self.metric].learns_from_labels:  # it finds its own scales
            del words["scaling"]
        if self.class_weight:
            words["class_weight"] = Message("classes balanced")
        if self.cutoff is not None:
            words["cutoff"] = Message("cut-off {percent}%", percent=readable(100 * self.cutoff))
        if any(weight != 1 for weight in self.column_weights.values()):
            words["column_weights"] = Message("columns weighted")
        return words

    def summary(self) -> Message:
        """The same in one line."""
        return joined(self.described().values(), " · ")

    def _part(self, kind: type[Part]) -> Part:
        return kind(**{each.name: getattr(self, each.name) for each in fields(kind)})


def _plain(value: Any) -> Any:
    if is_list_like(value):
        return [str(item) for item in value]
    return value.item() if isinstance(value, np.generic) else value
