"""The axes of a flat view: where rows fall along one, and what a place on it means."""

from abc import ABC, abstractmethod
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from knn_core.arrays import Array, Floats, Integers
from knn_core.evaluation.relevance import relevance
from knn_core.explanation.space_map import SpaceMap
from knn_core.messages import Message, quoted
from knn_core.space import SpaceSettings
from knn_core.table import TableModel
from knn_core.table.categories import EMPTY, UNSEEN
from knn_core.table.dataset import Dataset
from knn_core.table.fit import Fit
from knn_core.table.leaving_out import LeavingOut
from knn_core.table.queries import Queries

MOST_TICKS = 24
MARGIN = 0.08
FEW_FEATURES = 4  # two columns show half of these; with more, a slice is mostly one colour
SAMPLED_ROWS = 5000
FEWEST_TO_TRIM = 30  # in a smaller table, every row stays in view
RANKED_ROWS, MOST_RANKED_COLUMNS = 500, 200
CLOSE_CORRELATION = 0.6  # Spearman's; a weaker one is hard to see on the chart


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
        least, *_, greatest = self._scaling.extremes[self.column]
        sample = self.place_rows(model.dataset.shuffled[:SAMPLED_ROWS])
        low, high = _ordinary_range(np.append(sample, [least, greatest]))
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


class MapAxis(Axis):
    """One of the two leading directions of the model's space."""

    def __init__(self, fit: Fit, space_map: SpaceMap, number: int, anchor: Floats) -> None:
        self._fit, self._map, self._number, self._anchor = fit, space_map, number, anchor
        self.moves = tuple(range(len(fit.space.scaling.medians)))
        places = self.place_rows(space_map.rows)
        self.range = _padded(*_ordinary_range(places), self.place_anchor())
        self.title = self._title(places)

    def place_rows(self, rows: Integers) -> Floats:
        return self._placed(self._fit.voters.index.rows[rows])

    def place_queries(self, queries: Queries, positions: Integers) -> Floats:
        return self._placed(queries.points[positions])

    def place_anchor(self) -> float:
        return float(self._placed(self._anchor[None])[0])

    def move(self, values: list[Array], places: Floats) -> None:
        """For a linear space alone, where each number is one coordinate."""
        assert self._map.steps is not None
        scaling, shifts = self._fit.space.scaling, places - self.place_anchor()
        for n in np.flatnonzero(scaling.weights[: len(self.moves)]).tolist():
            step = self._map.steps[self._number, n] * scaling.spreads[n] / scaling.weights[n]
            values[n] = scaling.filled(values[n], n) + shifts * step

    def _placed(self, points: Floats) -> Floats:
        return self._map.places(points)[:, self._number]

    def _title(self, places: Floats) -> Message:
        """Names the number column that follows the direction most closely, if any follows it."""
        number = self._number + 1
        features, rows = self._fit.dataset.features[: len(self.moves)], self._map.rows[:RANKED_ROWS]
        if 0 < len(features) <= MOST_RANKED_COLUMNS and len(rows) > 2:
            columns = np.column_stack([places[:RANKED_ROWS], *(f.values[rows] for f in features)])
            ranks = pd.DataFrame(columns).rank(pct=True).fillna(0.5).to_numpy()
            ranks = ranks - ranks.mean(axis=0)
            ranks /= np.linalg.norm(ranks, axis=0).clip(min=1e-9)
            correlations = ranks[:, 0] @ ranks[:, 1:]
            closest = int(np.abs(correlations).argmax())
            name = quoted(features[closest].name, 18)
            if correlations[closest] >= CLOSE_CORRELATION:
                return Message("PC{number}: more {name}", number=number, name=name)
            if correlations[closest] <= -CLOSE_CORRELATION:
                return Message("PC{number}: less {name}", number=number, name=name)
        return Message("PC{number}", number=number)


class LabelAxis(Axis):
    """Spreads the rows of a one-feature table out by label. It plays no part in distance."""

    def __init__(self, model: TableModel) -> None:
        self._labels, self.title = model.dataset.labels, model.target_
        if classes := model.dataset.classes:
            self.ticks = [*classes.names, Message("query")]
            self.range = -0.5, len(self.ticks) - 0.5
        else:
            self.range = _padded(*_ordinary_range(self._labels))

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


def suits_a_map(dataset: Dataset) -> bool:
    """Whether a map of the model's space shows this table better than two of its columns do."""
    return dataset.has_contents or len(dataset.features) > FEW_FEATURES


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


def _ordinary_range(places: Floats) -> tuple[float, float]:
    """The least and the greatest, less a few so far out that they would squash the others."""
    if len(places) >= FEWEST_TO_TRIM:
        ranked, few = np.sort(places), max(len(places) // 50, 2)
        low, high = ranked[few], ranked[-1 - few]
        if low < high:
            places = places[np.abs(places - (low + high) / 2) <= high - low]
    return places.min(), places.max()


def _padded(*values: float) -> tuple[float, float]:
    low, high = float(min(values)), float(max(values))
    margin = MARGIN * (high - low) or abs(low) * MARGIN or 1
    return low - margin, high + margin
