"""The axes of a flat view: where rows fall along one, and what a place on it means."""

import math
from abc import ABC, abstractmethod
from dataclasses import replace
from itertools import combinations

import numpy as np

from knn_core.arrays import Floats, Integers
from knn_core.evaluation.column_weights import relevance
from knn_core.evaluation.leaving_out import LeavingOut
from knn_core.table import Settings, TableModel
from knn_core.table.categories import EMPTY, UNSEEN
from knn_core.table.dataset import Dataset
from knn_core.table.queries import Queries

MOST_TICKS = 24
MARGIN = 0.08


class Axis(ABC):
    title: str
    range: tuple[float, float]
    ticks: list[str] | None = None  # the names at 0, 1, 2 and so on, for categories
    unit_step: Floats | None = None  # what one unit along the axis adds to the coordinates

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
    def move(self, points: Floats, places: Floats, columns: list[int] | None) -> None:
        """Move copies of the anchor (of just `columns`, if given) to these places."""

    @abstractmethod
    def set_value(self, values: Floats, place: float) -> None:
        """Move the anchor's original values to a place."""

    def cells(self, count: int) -> Floats:
        """The middles of equal cells that cover the range."""
        count = len(self.ticks) if self.ticks else count
        low, high = self.range
        return low + (np.arange(count) + 0.5) * (high - low) / count

    def _rounded(self, value: float, span: float) -> float:
        """To about a pixel, so that a click gives 12.84 and not 12.8391627."""
        return round(value, 2 - math.floor(math.log10(span or 1)))


class FeatureAxis(Axis):
    def __init__(
        self, model: TableModel, name: str, anchor: Floats, queries: Queries | None
    ) -> None:
        features, self._scaling = model.dataset.features, model.fitted.scaling
        self.column = [feature.name for feature in features].index(name)
        self._feature, self._anchor, self.title = features[self.column], anchor[self.column], name
        if self._feature.is_category:
            counts = np.bincount(self._feature.values - EMPTY)
            common = (
                np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), MOST_TICKS)]
                + EMPTY
            )
            crowded = np.count_nonzero(counts) > MOST_TICKS
            self._codes = np.union1d(common, [int(self._anchor), *([UNSEEN] if crowded else [])])
            self.ticks = [str(self._feature.spelled(code) or "(blank)") for code in self._codes]
            self.range = -0.5, len(self._codes) - 0.5
            return
        self.unit_step = np.zeros(len(features))
        self.unit_step[self.column] = (
            self._scaling.weights[self.column] / self._scaling.spreads[self.column]
        )
        low, *_, high = self._scaling.extremes[self.column]
        self.range = _padded(low, high, self.place_anchor())
        if queries is not None:  # take in the other queries too, unless they are far out
            others = self.place_queries(queries, np.arange(min(len(queries.frame), 500)))
            near = others[np.abs(others - (low + high) / 2) <= high - low]
            self.range = _padded(low, high, self.place_anchor(), *near)

    def place_rows(self, rows: Integers) -> Floats:
        return self._placed(self._feature.values[rows])

    def place_queries(self, queries: Queries, positions: Integers) -> Floats:
        return self._placed(queries.values[self.column][positions])

    def place_anchor(self) -> float:
        return float(self._placed(np.array([self._anchor]))[0])

    def move(self, points: Floats, places: Floats, columns: list[int] | None) -> None:
        target = self.column if columns is None else columns.index(self.column)
        if self.ticks:
            points[:, target] = self._codes[np.rint(places).astype(int)]
        else:
            points[:, target] = self._scaling.scaled(places, self.column)

    def set_value(self, values: Floats, place: float) -> None:
        if self.ticks:
            values[self.column] = self._codes[min(max(round(place), 0), len(self._codes) - 1)]
        else:
            values[self.column] = self._rounded(place, self.range[1] - self.range[0])

    def _placed(self, values: Floats) -> Floats:
        if not self._feature.is_category:
            return self._scaling.filled(values, self.column)
        places = np.searchsorted(self._codes, values).clip(max=len(self._codes) - 1)
        elsewhere = 0 if self._codes[0] == UNSEEN else np.nan
        return np.where(self._codes[places] == values, places, elsewhere).astype(np.float64)


class ComponentAxis(Axis):
    """A principal component of the scaled number columns."""

    def __init__(self, model: TableModel, title: str, direction: Floats, anchor: Floats) -> None:
        self._rows, self._scaling = model.fitted.voters.index.rows, model.fitted.scaling
        self.title, self.unit_step, self._direction, self._anchor = (
            title,
            direction,
            direction,
            anchor,
        )
        places = np.einsum("rc,c->r", self._rows, direction)
        self.range = _padded(places.min(), places.max(), self.place_anchor())

    @classmethod
    def pair(cls, model: TableModel, anchor: Floats) -> tuple["ComponentAxis", "ComponentAxis"]:
        count = len(model.fitted.scaling.medians)
        sample = model.fitted.voters.index.rows[
            model.dataset.shuffled[: 400_000 // count + 2], :count
        ]
        _, sizes, directions = np.linalg.svd(
            sample - sample.mean(axis=0), full_matrices=len(sample) < 2
        )
        shares = np.append(sizes, 0) ** 2 / ((sizes**2).sum() or 1)
        first, second = (
            cls(
                model,
                f"component {n + 1} ({shares[n]:.0%} of the variation)",
                np.pad(directions[n] * np.sign(directions[n].sum() or 1), (0, len(anchor) - count)),
                anchor,
            )
            for n in (0, 1)
        )
        return first, second

    def place_rows(self, rows: Integers) -> Floats:
        return self._rows[rows] @ self._direction

    def place_queries(self, queries: Queries, positions: Integers) -> Floats:
        return queries.points[positions] @ self._direction

    def place_anchor(self) -> float:
        return float(self._anchor @ self._direction)

    def move(self, points: Floats, places: Floats, columns: list[int] | None) -> None:
        points += (places - self.place_anchor())[:, None] * self._direction

    def set_value(self, values: Floats, place: float) -> None:
        scaling, count = self._scaling, len(self._scaling.medians)
        weights = np.where(scaling.weights[:count] > 0, scaling.weights[:count], np.inf)
        shift = (place - self.place_anchor()) * self._direction[:count] * scaling.spreads / weights
        moved = scaling.filled(values[:count]) + shift
        spans = 0.1 * np.ptp(scaling.extremes, axis=1)
        values[:count] = list(map(self._rounded, moved, spans))


class LabelAxis(Axis):
    """Spreads the rows of a one-feature table out by label. It plays no part in distance."""

    def __init__(self, model: TableModel) -> None:
        self._labels, self.title = model.dataset.labels, model.target_
        if classes := model.dataset.classes:
            self.ticks = [*classes.names, "query"]
            self.range = -0.5, len(self.ticks) - 0.5
        else:
            self.range = _padded(self._labels.min(), self._labels.max())

    def place_rows(self, rows: Integers) -> Floats:
        return self._labels[rows].astype(np.float64)

    def place_queries(self, queries: Queries, positions: Integers) -> Floats:
        return np.full(len(positions), self.place_anchor())

    def place_anchor(self) -> float:
        return len(self.ticks) - 1.0 if self.ticks else sum(self.range) / 2

    def move(self, points: Floats, places: Floats, columns: list[int] | None) -> None:
        """Nothing moves: the regions are the same at every height."""

    def set_value(self, values: Floats, place: float) -> None:
        """Nothing is set: the height of a click means nothing."""

    def cells(self, count: int) -> Floats:
        return np.array([self.place_anchor()])


def best_axes(dataset: Dataset) -> tuple[str, ...]:
    """The pair of features on which a small kNN does best, among the most relevant few."""
    features = dataset.features
    if len(features) <= 2:
        return tuple(dataset.feature_names)
    merits = relevance(dataset, dataset.shuffled[:2000])
    shortlist = np.sort(np.argsort(-merits, kind="stable")[:6])
    rows = dataset.shuffled[:300]
    k = min(5, len(rows) - 1)

    def error(pair: tuple[int, int]) -> float:
        chosen = [features[n] for n in pair]
        errors = LeavingOut(replace(dataset, features=chosen).fit(Settings(), rows).voters).errors(
            k
        )
        # Numbers make the clearer picture, so a category has to earn its place.
        handicap = 0.03 * sum(feature.is_category for feature in chosen)
        unit = 1 if dataset.classes else dataset.labels.std() or 1
        return float(errors.mean() / unit + handicap - 1e-3 * merits[list(pair)].sum())

    pairs = list(combinations(shortlist.tolist(), 2))
    return tuple(features[n].name for n in (min(pairs, key=error) if k else pairs[0]))


def _padded(*values: float) -> tuple[float, float]:
    low, high = float(min(values)), float(max(values))
    margin = MARGIN * (high - low) or abs(low) * MARGIN or 1
    return low - margin, high + margin
