"""A flat view of the data, and what the real model answers at every spot on it.

With more than two features the view is a slice through one query: the axes vary, and every other
feature keeps that query's value.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from knn_core.arrays import Array, Floats, Integers
from knn_core.explanation.axes import Axis, ComponentAxis, FeatureAxis, LabelAxis
from knn_core.search import KeptSearch, Metric
from knn_core.search.kept import KEPT_NEIGHBORS
from knn_core.table import TableModel
from knn_core.table.queries import Queries
from knn_core.threads import chunks
from knn_core.voting import Voters

ACROSS, DOWN = 208, 120
MOST_GAPS = 2e10  # about a tenth of a second, where every column has to be searched
MOST_PINNED = 500


@dataclass(frozen=True)
class Grid:
    shape: tuple[int, int]
    search: KeptSearch


class Plane:
    """`features` names one or two axes; None asks for the two principal components.

    The axes cover the data, and also the ranges in `at_least`.
    """

    def __init__(
        self,
        model: TableModel,
        queries: Queries | None,
        position: int | None,
        features: tuple[str, ...] | None,
        at_least: tuple[tuple[float, float], ...] = (),
    ) -> None:
        self.model = model
        self.queries = queries
        self.position = position
        if queries is None or position is None:
            self.values = np.array([feature.typical() for feature in model.dataset.features])
        else:
            self.values = np.array([column[position] for column in queries.values], np.float64)
        self.anchor: Floats = model.fitted.scaling.apply(list(self.values[:, None]))[0]
        self.x: Axis
        self.y: Axis
        if features is None:
            self.x, self.y = ComponentAxis.pair(model, self.anchor)
        else:
            self.x = FeatureAxis(model, features[0], self.values, queries)
            self.y = (
                FeatureAxis(model, features[1], self.values, queries)
                if features[1:]
                else LabelAxis(model)
            )
        self.is_slice = len(self.values) > (len(features) if features else 2)
        for axis, (low, high) in zip((self.x, self.y), at_least, strict=False):
            axis.range = min(axis.range[0], low), max(axis.range[1], high)
        self._grids: dict[int, Grid] = {}

    def answers(self, model: TableModel) -> Array:
        """Class codes or numbers over the axes' ranges, (rows from the bottom, columns).

        `model` is this plane's model, or a copy of it that counts votes differently.
        """
        settings = model.settings
        voters = self._voters.weighted(settings.weights, settings.class_weight)
        # More neighbours make smoother regions, which need fewer pixels.
        coarseness = self._least_coarseness
        while coarseness < 16 and ACROSS * DOWN * settings.k > KEPT_NEIGHBORS * coarseness**2:
            coarseness *= 2
        if coarseness not in self._grids:
            # The last one stays too, or stepping k to and fro would search each time.
            self._grids = dict(list(self._grids.items())[-1:]) | {
                coarseness: self._grid(coarseness)
            }
        grid = self._grids[coarseness]
        (answers,) = grid.search.search(
            settings.k, lambda block: voters.vote(block, settings.k)[:1]
        )
        return answers.reshape(grid.shape)

    def outline(self, radius: float) -> tuple[Floats, Floats] | None:
        """The closed curve at `radius` from the query, where the axes can show one."""
        metric = self.model.fitted.voters.index.metric
        x, y = self.x.unit_step, self.y.unit_step
        # On slanted axes, only a Euclidean ball holds the shadows of everything inside it.
        if x is None or not x.any() or (isinstance(self.x, ComponentAxis) and metric.power != 2):
            return None
        centre = self.x.place_anchor(), self.y.place_anchor()
        if isinstance(self.y, LabelAxis):
            half, (low, high) = radius / float(metric.length(x[None])[0]), self.y.range
            return centre[0] + half * np.array([-1, 1, 1, -1, -1]), np.array(
                [low, low, high, high, low]
            )
        if y is None or not y.any():
            return None
        angles = np.linspace(0, 2 * np.pi, 97)
        across, up = np.cos(angles) / np.abs(x).max(), np.sin(angles) / np.abs(y).max()
        reach = radius / metric.length(across[:, None] * x + up[:, None] * y)
        return centre[0] + reach * across, centre[1] + reach * up

    def row_at(self, x: float, y: float) -> dict[str, Any]:
        """The features, in original units, of the spot that was clicked."""
        values = self.values.copy()
        self.x.set_value(values, x)
        self.y.set_value(values, y)
        features = self.model.dataset.features
        return {f.name: f.spelled(value) for f, value in zip(features, values, strict=True)}

    @cached_property
    def _shown(self) -> list[int] | None:
        """The features on the axes, if all the rest can be folded into one column."""
        if not self.is_slice or isinstance(self.x, ComponentAxis):
            return None
        return sorted(axis.column for axis in (self.x, self.y) if isinstance(axis, FeatureAxis))

    @cached_property
    def _voters(self) -> Voters:
        """On a slice, the other features add a fixed amount to each row's distance. So the same
        distances come from three columns: that amount, and the two on the axes."""
        voters, shown = self.model.fitted.voters, self._shown
        if shown is None:
            return voters
        rows, metric = voters.index.rows, voters.index.metric
        folded = np.empty((len(rows), 1 + len(shown)))
        folded[:, 1:] = rows[:, shown]
        for chunk in chunks(len(rows), 100_000 // rows.shape[1]):
            gaps = metric.gaps(rows[chunk], self.anchor)
            gaps[:, shown] = 0
            folded[chunk, 0] = metric.length(gaps)
        numbers = rows.shape[1] - len(metric.category_gaps)
        category_gaps = tuple(metric.category_gaps[n - numbers] for n in shown if n >= numbers)
        return voters.moved_to(folded, Metric(metric.power, category_gaps))

    @property
    def _least_coarseness(self) -> int:
        rows = self._voters.index.rows
        if rows.shape[1] <= 3:
            return 1
        pixels = min(MOST_GAPS / rows.size, 1e6 / rows.shape[1])
        return next((n for n in (1, 2, 4) if ACROSS * DOWN / n**2 <= pixels), 8)

    def _grid(self, coarseness: int) -> Grid:
        xs, ys = self.x.cells(ACROSS // coarseness), self.y.cells(DOWN // coarseness)
        across, up = (places.ravel() for places in np.meshgrid(xs, ys))
        columns = slice(None) if self._shown is None else self._shown
        points = np.tile(self.anchor[columns], (len(across), 1))
        self.x.move(points, across, self._shown)
        self.y.move(points, up, self._shown)
        if self.queries is not None and self.position is not None:
            # A pixel that holds a query is judged at the query, so that it cannot contradict it.
            others = np.flatnonzero(~self.queries.blank[: 0 if self.is_slice else MOST_PINNED])
            pinned = np.append(others, self.position)
            column = _cell_of(self.x, self.x.place_queries(self.queries, pinned), len(xs))
            row = _cell_of(self.y, self.y.place_queries(self.queries, pinned), len(ys))
            inside = (column >= 0) & (column < len(xs)) & (row >= 0) & (row < len(ys))
            points[(row * len(xs) + column)[inside]] = self.queries.points[pinned[inside]][
                :, columns
            ]
        if self._shown is not None:
            points = np.column_stack([np.zeros(len(points)), points])
        return Grid((len(ys), len(xs)), KeptSearch(self._voters.index, points))


def _cell_of(axis: Axis, places: Floats, count: int) -> Integers:
    low, high = axis.range
    return np.floor(np.clip((places - low) / (high - low), -1, 2) * count).astype(np.intp)
