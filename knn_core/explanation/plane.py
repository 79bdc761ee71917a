"""A flat view of the data, and what the real model answers at every spot on it.

The axes are two columns, or the two leading directions of the model's space: a *map*. With more
than two features the view is a slice through one query: the axes vary, and all else keeps that
query's value.
"""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from knn_core.arrays import Array, Floats, Integers
from knn_core.explanation.axes import Axis, FeatureAxis, LabelAxis, MapAxis
from knn_core.explanation.space_map import SpaceMap
from knn_core.search import KeptSearch
from knn_core.search.kept import KEPT_NEIGHBORS
from knn_core.table import TableModel
from knn_core.table.queries import Queries
from knn_core.voting import Voters

ACROSS, DOWN = 208, 120
MOST_GAPS = 2e10  # about a tenth of a second, where every column has to be searched
MOST_PINNED = 500
# On a map that shows less of the variation, rows lie far off the slice that would be shaded.
FAITHFUL_SHARE = 0.95


class Slice(NamedTuple):
    voters: Voters
    place: Callable[[list[Array]], Floats]


class Mesh(NamedTuple):
    shape: tuple[int, int]
    search: KeptSearch


class Plane:
    """`features` names one or two axes; None asks for a map.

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
            self.anchor: Floats = model.fitted.space.points(list(self.values[:, None]))[0]
        else:
            self.values = np.array([column[position] for column in queries.values], np.float64)
            self.anchor = queries.points[position]
        self.map = None if features else SpaceMap.of(model.fitted)
        self.x: Axis
        self.y: Axis
        if self.map:
            self.x, self.y = (MapAxis(model.fitted, self.map, n, self.anchor) for n in (0, 1))
        elif features:
            self.x = FeatureAxis(model, features[0], self.values, queries)
            self.y = (
                FeatureAxis(model, features[1], self.values, queries)
                if features[1:]
                else LabelAxis(model)
            )
        self.is_slice = not features or len(self.values) > len(features)
        for axis, (low, high) in zip((self.x, self.y), at_least, strict=False):
            axis.range = min(axis.range[0], low), max(axis.range[1], high)
        self._meshes: dict[int, Mesh] = {}

    @property
    def is_shaded(self) -> bool:
        """Whether `answers` would be a fair background for the rows."""
        space, dataset = self.model.fitted.space, self.model.dataset
        if not self.map or not dataset.has_label:
            return dataset.has_label
        # A plane leaves the sphere on which cosine puts its points, and passes through no text.
        is_flat = (space.is_linear or space.learns_from_labels) and not dataset.has_contents
        is_faithful = self.map.steps is not None and self.map.shares.sum() >= FAITHFUL_SHARE
        return is_flat and bool(is_faithful)

    @property
    def spots_are_rows(self) -> bool:
        """Whether `row_at` can tell the features of a spot."""
        return not self.map or (self.model.fitted.space.is_linear and self.map.steps is not None)

    def answers(self, model: TableModel) -> Array:
        """Class codes or numbers over the axes' ranges, (rows from the bottom, columns).

        `model` is this plane's model, or a copy of it that counts votes differently.
        """
        settings = model.settings
        voters = model.dataset.task.counting(self._slice.voters, settings)
        # More neighbours make smoother regions, which need fewer pixels.
        coarseness = self._least_coarseness
        while coarseness < 16 and ACROSS * DOWN * settings.k > KEPT_NEIGHBORS * coarseness**2:
            coarseness *= 2
        if coarseness not in self._meshes:
            # The last one stays too, or stepping k to and fro would search each time.
            self._meshes = dict(list(self._meshes.items())[-1:]) | {
                coarseness: self._mesh(coarseness)
            }
        mesh = self._meshes[coarseness]
        (answers,) = mesh.search.search(
            settings.k, lambda block: (voters.vote(block, settings.k).answers,)
        )
        return answers.reshape(mesh.shape)

    def outline(self, radius: float) -> tuple[Floats, Floats] | None:
        """The closed curve at `radius` from the query, where the axes can show one."""
        space = self.model.fitted.space
        # On a map it would enclose many rows that only look near.
        if not space.is_linear or self.map or self.x.ticks:
            return None
        (left, right), (bottom, top) = self.x.range, self.y.range
        x, y = self.x.place_anchor(), self.y.place_anchor()
        start, along_x, along_y = space.points(
            self._values_at(np.array([x, x + right - left, x]), np.array([y, y, y + top - bottom]))
        )
        width, height = (
            float(space.metric.between(end[None], start)[0]) for end in (along_x, along_y)
        )
        if width and isinstance(self.y, LabelAxis):
            sides = x + radius / width * (right - left) * np.array([-1, 1, 1, -1, -1])
            return sides, np.array([bottom, bottom, top, top, bottom])
        if self.y.ticks or not width or not height:
            return None
        angles = np.linspace(0, 2 * np.pi, 97)
        across, up = np.cos(angles) / width, np.sin(angles) / height
        reach = radius / space.metric.length(
            np.outer(across, along_x - start) + np.outer(up, along_y - start)
        )
        return x + reach * across * (right - left), y + reach * up * (top - bottom)

    def row_at(self, x: float, y: float) -> dict[str, Any]:
        """The features, in original units, of the spot that was clicked."""
        values = np.concatenate(self._values_at(np.array([x]), np.array([y])))
        corners = self._values_at(*map(np.array, (self.x.range, self.y.range)))
        for n in {*self.x.moves, *self.y.moves}:
            # To about a pixel, so that a click gives 12.84 and not 12.8391627.
            if (span := np.ptp(corners[n])) > 0 and not self.model.dataset.features[n].is_category:
                values[n] = round(values[n], 2 - math.floor(math.log10(span)))
        features = self.model.dataset.features
        return {f.name: f.spelled(value) for f, value in zip(features, values, strict=True)}

    def _values_at(self, across: Floats, up: Floats) -> list[Array]:
        """An array for each feature, for the spots with these places on the axes."""
        values: list[Array] = [np.broadcast_to(value, len(across)) for value in self.values]
        self.x.move(values, across)
        self.y.move(values, up)
        return values

    def _points_at(self, across: Floats, up: Floats) -> Floats:
        if not self.map:
            return self._slice.place(self._values_at(across, up))
        assert self.map.steps is not None
        shifts = np.column_stack([across - self.x.place_anchor(), up - self.y.place_anchor()])
        points = np.tile(self.anchor, (len(shifts), 1))
        points[:, : self.map.steps.shape[1]] += shifts @ self.map.steps
        return points

    @cached_property
    def _slice(self) -> Slice:
        fit, shown = self.model.fitted, sorted({*self.x.moves, *self.y.moves})
        if self.map:
            return Slice(fit.voters, fit.space.points)
        points, placement = fit.space.sliced(fit.voters.index.rows, self.anchor, shown)
        if points is fit.voters.index.rows:
            return Slice(fit.voters, placement.place)
        voters = fit.dataset.task.voters(points, fit.dataset.labels, placement.metric)
        return Slice(voters, placement.place)

    @property
    def _least_coarseness(self) -> int:
        rows = self._slice.voters.index.rows
        if rows.shape[1] <= 3:
            return 1
        pixels = min(MOST_GAPS / rows.size, 1e6 / rows.shape[1])
        return next((n for n in (1, 2, 4) if ACROSS * DOWN / n**2 <= pixels), 8)

    def _mesh(self, coarseness: int) -> Mesh:
        xs, ys = self.x.cells(ACROSS // coarseness), self.y.cells(DOWN // coarseness)
        across, up = (places.ravel() for places in np.meshgrid(xs, ys))
        points = self._points_at(across, up)
        if self.queries is not None and self.position is not None:
            # A pixel that holds a query is judged at the query, so that it cannot contradict it.
            others = np.flatnonzero(~self.queries.blank[: 0 if self.is_slice else MOST_PINNED])
            pinned = np.append(others, self.position)
            column = _cell_of(self.x, self.x.place_queries(self.queries, pinned), len(xs))
            row = _cell_of(self.y, self.y.place_queries(self.queries, pinned), len(ys))
            inside = (column >= 0) & (column < len(xs)) & (row >= 0) & (row < len(ys))
            if inside.any():
                own = self._slice.place([values[pinned[inside]] for values in self.queries.values])
                points[(row * len(xs) + column)[inside]] = own
        return Mesh((len(ys), len(xs)), KeptSearch(self._slice.voters.index, points))


def _cell_of(axis: Axis, places: Floats, count: int) -> Integers:
    low, high = axis.range
    return np.floor(np.clip((places - low) / (high - low), -1, 2) * count).astype(np.intp)
