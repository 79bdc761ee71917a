"""The axes of a flat view: where rows fall along one, and what a place on it means."""

from abc import ABC, abstractmethod
from dataclasses import replace
from itertools import combinations

import numpy as np

from knn_core.arrays import Array, Floats, Integers
from knn_core.evaluation.relevance import relevance
from knn_core.messages import Message
from knn_core.space import SpaceSettings
from knn_core.table import TableModel
from knn_core.table.categories import EMPTY, UNSEEN
from knn_core.table.dataset import Dataset
from knn_core.table.fit import Fit
from knn_core.table.leaving_out import LeavingOut
from knn_core.table.queries import Queries

MOST_TICKS = 24
MARGIN = 0.08
SAMPLED_CELLS = 400_000


class Axis(ABC):
    title: str
    range: tuple[float, float]
    ticks: list[str] | None = None  # the names at 0, 1, 2 and so on, for categories
    moves: tuple[int, ...] = ()  # the features that change along it

    def marks(self) -> dict[float, str]:
        """Places and their names, where the numbers themselves would mean nothing to a reader."""
        return {}

    @abstractmethod
    def place_rows(self, rows: Integers) -> Floats:
        """Where these voting rows fall."""

    @abstractmethod
    def place_queries(self, queries: Queries, positions: Integers) -> Floats:
        """Where these queries fall."""

    @abstractmethod
    def place_anchor(self) -> float:
        """Where the query that the view passes through falls."""

    @abstractmethod
    def move(self, values: list[Array], places: Floats) -> None:
        """Move copies of the anchor, which are an array for each feature, to these places."""

    def cells(self, count: int) -> Floats:
        """The middles of equal cells that cover the range."""
        count = len(self.ticks) if self.ticks else count
        low, high = self.range
        return low + (np.arange(count) + 0.5) * (high - low) / count


class FeatureAxis(Axis):
    def __init__(
        self, model: TableModel, name: str, anchor: Floats, queries: Queries | None
    ) -> None:
        features, self._scaling = model.dataset.features, model.fitted.space.scaling
        self.column = [feature.name for feature in features].index(name)
        self._feature, self._anchor, self.title = features[self.column], anchor[self.column], name
        self.moves = (self.column,)
        if self._feature.is_category:
            counts = np.bincount(self._feature.values - EMPTY)
            common = (
                np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), MOST_TICKS)]
                + EMPTY
            )
            crowded = np.count_nonzero(counts) > MOST_TICKS
            self._codes = np.union1d(common, [int(self._anchor), *([UNSEEN] if crowded else [])])
            self.ticks = [
                str(self._feature.spelled(code) or Message("(blank)")) for code in self._codes
            ]
            self.range = -0.5, len(self._codes) - 0.5
            return
        low, *_, high = self._scaling.extremes[self.column]
        self.range = _padded(low, high, self.place_anchor())
        if queries is not None:  # take in the other queries too, unless they are far out
            others = self.place_queries(queries, np.arange(min(len(queries.frame), 500)))
            near = others[np.abs(others - (low + high) / 2) <= high - low]
            self.range = _padded(low, high, self.place_anchor(), *near)

    def marks(self) -> dict[float, str]:
        notation = self._feature.notation
        return notation.marks(*self.range) if notation else {}

    def place_rows(self, rows: Integers) -> Floats:
        return self._placed(self._feature.values[rows])

    def place_queries(self, queries: Queries, positions: Integers) -> Floats:
        return self._placed(queries.values[self.column][positions])

    def place_anchor(self) -> float:
        return float(self._placed(np.array([self._anchor]))[0])

    def move(self, values: list[Array], places: Floats) -> None:
        if self.ticks:
            places = self._codes.take(np.rint(places).astype(int), mode="clip").astype(np.float64)
        values[self.column] = places

    def _placed(self, values: Floats) -> Floats:
        if not self._feature.is_category:
            return self._scaling.filled(values, self.column)
        places = np.searchsorted(self._codes, values).clip(max=len(self._codes) - 1)
        elsewhere = 0 if self._codes[0] == UNSEEN else np.nan
        return np.where(self._codes[places] == values, places, elsewhere).astype(np.float64)


class ComponentAxis(Axis):
    """A principal component of the scaled number columns."""

    def __init__(self, model: TableModel, title: str, direction: Floats, anchor: Floats) -> None:
        self._dataset, self._scaling = model.dataset, model.fitted.space.scaling
        self.title, self._direction, self._anchor = title, direction, anchor
        self.moves = tuple(range(len(direction)))
        places = self.place_rows(model.dataset.shuffled[: SAMPLED_CELLS // len(direction) + 2])
        self.range = _padded(places.min(), places.max(), self.place_anchor())

    @classmethod
    def pair(cls, model: TableModel, anchor: Floats) -> tuple["ComponentAxis", "ComponentAxis"]:
        scaling = model.fitted.space.scaling
        count = len(scaling.medians)
        rows = model.dataset.shuffled[: SAMPLED_CELLS // count + 2]
        sample = scaling.apply(model.dataset.values(rows))[:, :count]
        sample -= sample.mean(axis=0)
        _, sizes, directions = np.linalg.svd(sample, full_matrices=len(sample) < 2)
        shares = np.append(sizes, 0) ** 2 / ((sizes**2).sum() or 1)
        title = Message("component {number} ({share:.0%} of the variation)")
        first, second = (
            cls(
                model,
                title.filled(number=n + 1, share=shares[n]),
                np.sign(each.sum() or 1) * each,
                anchor,
            )
            for n, each in enumerate(directions[:2])
        )
        return first, second

    def place_rows(self, rows: Integers) -> Floats:
        return self._placed(self._dataset.values(rows))

    def place_queries(self, queries: Queries, positions: Integers) -> Floats:
        return self._placed([column[positions] for column in queries.values])

    def place_anchor(self) -> float:
        return float(self._placed(list(self._anchor[:, None]))[0])

    def move(self, values: list[Array], places: Floats) -> None:
        scaling, shifts = self._scaling, places - self.place_anchor()
        for n in np.flatnonzero(scaling.weights[: len(self.moves)]).tolist():
            step = self._direction[n] * scaling.spreads[n] / scaling.weights[n]
            values[n] = scaling.filled(values[n], n) + shifts * step

    def _placed(self, values: list[Array]) -> Floats:
        return self._scaling.apply(values[: len(self.moves)]) @ self._direction


class LabelAxis(Axis):
    """Spreads the rows of a one-feature table out by label. It plays no part in distance."""

    def __init__(self, model: TableModel) -> None:
        self._labels, self.title = model.dataset.labels, model.target_
        if classes := model.dataset.classes:
            self.ticks = [*classes.names, Message("query")]
            self.range = -0.5, len(self.ticks) - 0.5
        else:
            self.range = _padded(self._labels.min(), self._labels.max())

    def place_rows(self, rows: Integers) -> Floats:
        return self._labels[rows].astype(np.float64)

    def place_queries(self, queries: Queries, positions: Integers) -> Floats:
        return np.full(len(positions), self.place_anchor())

    def place_anchor(self) -> float:
        return len(self.ticks) - 1.0 if self.ticks else sum(self.range) / 2

    def move(self, values: list[Array], places: Floats) -> None:
        """Nothing moves: the regions are the same at every height."""

    def cells(self, count: int) -> Floats:
        return np.array([self.place_anchor()])


def best_axes(dataset: Dataset) -> tuple[str, ...]:
    """The pair of features on which a small kNN does best, among the most relevant few."""
    features = dataset.features
    if len(features) <= 2:
        return tuple(dataset.feature_names)
    merits = relevance(dataset, dataset.shuffled[:2000])
    shortlist = np.sort(np.argsort(-merits, kind="stable")[:6])
    sample, task = dataset.only(dataset.shuffled[:300]), dataset.task
    k = min(5, len(sample.rows) - 1)
    usual = task.errors(np.array(task.constant_guess(sample.labels)), sample.labels).mean() or 1

    def error(pair: tuple[int, int]) -> float:
        chosen = [sample.features[n] for n in pair]
        fit = Fit.of(replace(sample, features=chosen), SpaceSettings())
        errors = task.errors(LeavingOut(fit.voters).answers(k), sample.labels)
        # Numbers make the clearer picture, so a category has to earn its place.
        handicap = 0.05 * sum(feature.is_category for feature in chosen)
        tie_break = 1e-3 * merits[list(pair)].sum()
        return float(errors.mean() / usual + handicap - tie_break)

    pairs = list(combinations(shortlist.tolist(), 2))
    return tuple(features[n].name for n in (min(pairs, key=error) if k else pairs[0]))


def _padded(*values: float) -> tuple[float, float]:
    low, high = float(min(values)), float(max(values))
    margin = MARGIN * (high - low) or abs(low) * MARGIN or 1
    return low - margin, high + margin
