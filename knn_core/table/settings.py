"""Everything that a user can choose about a model, as plain data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any, Self

import numpy as np
from pandas.api.types import is_dict_like, is_list_like

from knn_core.errors import KNNError, check_choice
from knn_core.messages import quoted
from knn_core.search import Metric
from knn_core.voting import CLASS_WEIGHTS, WEIGHTS

SCALINGS = {
    "standard": "standardised",
    "minmax": "scaled 0 to 1",
    "robust": "scaled by IQR",
    "none": "unscaled",
}
ROLES = ("feature", "label", "id", "group", "ignored")
TYPES = ("number", "category")
HEAVIEST = 1e6
# The settings that mean the same for any table.
DIALS = ("k", "scaling", "metric", "p", "weights", "class_weight")
PER_COLUMN = ("roles", "types", "column_weights")

# One of TYPES, or the categories in order from low to high.
ColumnType = str | Sequence[str]


@dataclass(frozen=True)
class Settings:
    """See `TableModel` for the meaning of each."""

    target: str | None = None
    features: Sequence[str] | None = None
    k: int = 5
    scaling: str = "standard"
    metric: str = "euclidean"
    p: float = 2
    weights: str = "uniform"
    class_weight: str | None = None
    roles: Mapping[str, str] = field(default_factory=dict)
    types: Mapping[str, ColumnType] = field(default_factory=dict)
    column_weights: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        """Take NumPy's and pandas' containers and numbers, and names that are not text."""
        plain: dict[str, Any] = {"k": _plain(self.k), "p": _plain(self.p)}
        plain["target"] = None if self.target is None else str(self.target)
        if is_list_like(self.features):
            plain["features"] = _plain(self.features)
        for kind in PER_COLUMN:
            if not is_dict_like(choices := getattr(self, kind)):
                raise KNNError(f"{kind} must be a dict from column names, not {quoted(choices)}.")
            plain[kind] = {str(name): _plain(choice) for name, choice in choices.items()}
        vars(self).update(plain)

    def check(self) -> None:
        """Refuse what is wrong whatever the table."""
        check_choice("scaling", self.scaling, SCALINGS)
        check_choice("weights", self.weights, WEIGHTS)
        check_choice("class_weight", self.class_weight, CLASS_WEIGHTS)
        Metric.named(self.metric, self.p)
        if self.features is not None and not (isinstance(self.features, list) and self.features):
            raise KNNError("features must be a list of at least one column name.")
        for name, role in self.roles.items():
            check_choice(f"The role of {quoted(name)}", role, ROLES)
        for name, kind in self.types.items():
            if not (isinstance(kind, list) and any(map(str.strip, kind))):
                check_choice(f"The type of {quoted(name)}", kind, TYPES)
        for name, weight in self.column_weights.items():
            if not isinstance(weight, Real) or not 0 <= weight <= HEAVIEST:
                raise KNNError(
                    f"The weight of {quoted(name)} must be a number from 0 to {HEAVIEST:,.0f}, "
                    f"not {quoted(weight)}."
                )

    def with_role(self, column: str, role: str) -> Self:
        """These settings, with one column given a role by the user."""
        roles = {name: old for name, old in self.roles.items() if name != column}
        features = self.features and [name for name in self.features if name != column]
        if role == "label":
            return replace(self, target=column, roles=roles, features=features or None)
        if features is not None and role == "feature":
            features = [*features, column]
        target = None if self.target == column else self.target
        return replace(
            self, target=target, roles={**roles, column: role}, features=features or None
        )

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

    def described(self) -> dict[str, str]:
        """The settings that shape a prediction, each in a few words."""
        metric = (
            f"Minkowski (p = {self.p:g})" if self.metric == "minkowski" else self.metric.title()
        )
        is_weighted = any(weight != 1 for weight in self.column_weights.values())
        return {
            "k": f"k = {self.k}",
            "metric": f"{metric} distance",
            "scaling": SCALINGS[self.scaling],
            "weights": "equal votes" if self.weights == "uniform" else "nearer rows count more",
            "class_weight": "classes balanced" if self.class_weight else "",
            "column_weights": "columns weighted" if is_weighted else "",
        }

    def summary(self) -> str:
        """The same in one line."""
        return " · ".join(filter(None, self.described().values()))


def _plain(value: Any) -> Any:
    if is_list_like(value):
        return [str(item) for item in value]
    return value.item() if isinstance(value, np.generic) else value
