"""The job that every kind of space does."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np

from knn_core.arrays import Array, Floats, Integers
from knn_core.errors import KNNError
from knn_core.messages import Message
from knn_core.search import Metric
from knn_core.space.contents import Contents
from knn_core.space.scaling import Scaling

if TYPE_CHECKING:
    from knn_core.space.learned.learnt_map import LearntMap


@dataclass(frozen=True)
class SpaceSettings:
    """The settings that decide which rows are near."""

    scaling: str = "standard"
    _: KW_ONLY
    metric: str = "euclidean"
    p: float = 2
    column_weights: Mapping[str, float] = field(default_factory=dict)


class Training(NamedTuple):
    """All that a space may learn from: an array for each feature, the numbers first."""

    numbers: Sequence[Floats]  # NaN where blank
    codes: Sequence[Array]  # each row's category
    weights: Floats  # (features,)
    labels: Array  # class codes, which are integers; or numbers to predict, which are floats
    groups: Integers | None = None  # rows of one group say nothing about each other
    coordinates: int = 0  # how many of the last numbers are a vector's, and share one scale
    teachers: Integers | None = None  # for a quick trial, the only rows whose labels may be used
    known: "LearntMap | None" = None  # learnt earlier, and to be used as it is
    contents: Mapping[int, Contents] = {}  # by position, the features that are texts or vectors

    def scaled_by(self, method: str) -> Scaling:
        return Scaling.learn(self.numbers, self.codes, method, self.weights, self.coordinates)


class Placement(NamedTuple):
    """How the search is to see some rows: `place` gives points, and `metric` compares them."""

    metric: Metric
    place: Callable[[Any], Floats]


class Wording(NamedTuple):
    """How a person gets from the gaps to the distance, and reads each column's part of it."""

    step: Message
    total: Message
    combine: Message
    root: Message
    parts: Message
    subtract: Message = Message("Take each training row from the query, column by column.")


@dataclass(frozen=True)
class Space(ABC):
    scaling: Scaling
    metric: Metric

    title: ClassVar[Message]
    wording: ClassVar[Wording]
    is_linear: ClassVar[bool] = False  # whether twice the step in a number is twice the distance
    learns_from_labels: ClassVar[bool] = False  # if so, it must not be scored on its own rows

    @classmethod
    @abstractmethod
    def learn(cls, training: Training, settings: SpaceSettings) -> Self:
        """The space for these training rows."""

    @abstractmethod
    def points(self, values: Sequence[Array]) -> Floats:
        """A point for each row, from an array for each feature."""

    @property
    def learnt(self) -> "LearntMap | None":
        """What was learnt from the labels, if anything."""
        return None

    @classmethod
    def of_numbers(cls, p: float) -> Placement:
        """The same distance on a matrix of numbers, taken as they are."""
        raise KNNError("This metric needs a table. Use TableModel.")

    def gaps(self, point: Floats, points: Floats) -> Floats:
        """How far apart they are in each feature, or learnt direction: (points, features)."""
        return self.metric.gaps(point, points)

    def terms(self, gaps: Floats) -> Floats:
        """What each gap puts into the total."""
        with np.errstate(over="ignore"):
            return np.abs(gaps) ** self.metric.power

    def totals(self, terms: Floats) -> Floats:
        totals: Floats = terms.sum(axis=1)
        return totals

    def parts(self, values: Sequence[Array], others: Sequence[Array]) -> Floats:
        """Each feature's part of the distance, (others, features). A row adds up to it.

        Both have an array for each feature. `values` holds one row, or one for each of the others.
        """
        sizes = self._sizes(values, others)
        largest = sizes.max(axis=1, keepdims=True)
        shares = self._shares(np.divide(sizes, largest, out=np.ones_like(sizes), where=largest > 0))
        distances = self.metric.distances(
            self.metric.between(self.points(values), self.points(others))
        )
        parts: Floats = distances[:, None] * shares / shares.sum(axis=1, keepdims=True)
        return parts

    def sliced(self, points: Floats, anchor: Floats, shown: list[int]) -> tuple[Floats, Placement]:
        """Training points, and a way to place rows, that give the same distances for rows which
        differ from the point `anchor` only in the features `shown`. Some spaces have a quicker."""
        return points, Placement(self.metric, self.points)

    def sklearn_options(self) -> dict[str, Any] | None:
        """The arguments that give scikit-learn this distance, if there are any."""
        return None

    def _sizes(self, values: Sequence[Array], others: Sequence[Array]) -> Floats:
        """How far each feature alone puts the rows apart."""
        return np.abs(self.gaps(self.points(values), self.points(others)))

    def _shares(self, gaps: Floats) -> Floats:
        """In proportion to each feature's part, for gaps of which the largest is 1."""
        return self.terms(gaps)
