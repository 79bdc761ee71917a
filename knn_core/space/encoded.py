"""Any space, for a table with text or vector columns, each of which takes many coordinates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from knn_core.arrays import Array, Floats, Integers
from knn_core.space import space_named
from knn_core.space.contents import Encoder
from knn_core.space.learned.learnt_map import LearntMap
from knn_core.space.scaling import Scaling
from knn_core.space.space import Space, SpaceSettings, Training, Wording


@dataclass(frozen=True)
class Encoded(Space):
    """`inner` sees the numbers, then the encoded columns' coordinates, then the categories."""

    inner: Space
    encoders: dict[int, Encoder]  # by the feature's position
    sources: Integers  # the feature that each of the inner space's columns comes from

    @classmethod
    def learn(cls, training: Training, settings: SpaceSettings) -> Self:
        values, numbers = [*training.numbers, *training.codes], len(training.numbers)
        encoders = {}
        for feature, contents in training.contents.items():
            codes = np.unique(values[feature])
            encoders[feature] = contents.encoder(codes[codes >= 0], settings.scaling)
        columns, sources = _expanded(values, encoders, numbers)
        coordinates = int(np.isin(sources, list(encoders)).sum())
        expanded = training._replace(
            numbers=columns[: numbers + coordinates],
            codes=columns[numbers + coordinates :],
            weights=training.weights[sources],
            coordinates=coordinates,
            contents={},
        )
        inner = space_named(settings.metric, settings.p).learn(expanded, settings)
        scaling = Scaling.learn(
            training.numbers, training.codes, settings.scaling, training.weights
        )
        return cls(scaling, inner.metric, inner, encoders, sources)

    @property
    def wording(self) -> Wording:  # type: ignore[override]
        return self.inner.wording

    @property
    def learns_from_labels(self) -> bool:  # type: ignore[override]
        return self.inner.learns_from_labels

    @property
    def learnt(self) -> LearntMap | None:
        return self.inner.learnt

    def points(self, values: Sequence[Array]) -> Floats:
        return self.inner.points(self._columns(values))

    def gaps(self, point: Floats, points: Floats) -> Floats:
        """An encoded column's gap is the length of its coordinates' gaps."""
        inner = self.inner.gaps(point, points)
        if self.learnt:
            return inner
        gaps = np.empty((len(inner), len(self.scaling.weights)))
        gaps[:, self.sources] = inner
        for feature in self.encoders:
            gaps[:, feature] = self.metric.length(inner[:, self.sources == feature])
        return gaps

    def terms(self, gaps: Floats) -> Floats:
        return self.inner.terms(gaps)

    def totals(self, terms: Floats) -> Floats:
        return self.inner.totals(terms)

    def parts(self, values: Sequence[Array], others: Sequence[Array]) -> Floats:
        inner = self.inner.parts(self._columns(values), self._columns(others))
        features = range(len(values))
        return np.column_stack([inner[:, self.sources == each].sum(axis=1) for each in features])

    def _columns(self, values: Sequence[Array]) -> list[Array]:
        columns, _ = _expanded(values, self.encoders, len(self.scaling.medians))
        return columns


def _expanded(
    values: Sequence[Array], encoders: Mapping[int, Encoder], numbers: int
) -> tuple[list[Array], Integers]:
    """The inner space's columns, and the feature that each comes from."""
    categories = [feature for feature in range(numbers, len(values)) if feature not in encoders]
    columns: list[Array] = []
    sources: list[int] = []
    for feature in [*range(numbers), *encoders, *categories]:
        if feature in encoders:
            own = list(encoders[feature].coordinates(values[feature]).T)
        else:
            own = [values[feature]]
        columns += own
        sources += [feature] * len(own)
    return columns, np.array(sources)
