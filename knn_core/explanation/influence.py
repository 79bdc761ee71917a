"""What a space makes of each column: how much it counts, and where along it."""

import numpy as np
import pandas as pd

from knn_core.arrays import Array, Floats
from knn_core.table import TableModel

SAMPLED_ROWS = 1000
STEPS = 60  # along a number column
SHOWN_RANGE = (0.01, 0.99)  # quantiles, so that a few outliers do not take the axis
MOST_CATEGORIES = 20


def column_shares(model: TableModel) -> pd.Series:
    """Each feature's share of the distance between two rows taken at random, largest first."""
    dataset = model.dataset
    rows = dataset.shuffled[:SAMPLED_ROWS]
    parts = model.fitted.space.parts(dataset.values(rows), dataset.values(np.roll(rows, 1)))
    shares = pd.Series(parts.sum(axis=0), [feature.name for feature in dataset.features])
    return (shares / (shares.sum() or 1)).sort_values(ascending=False, kind="stable")


def along_number(model: TableModel, place: int) -> pd.Series:
    """How far a row has travelled as this feature rises, by the feature's value.

    Where the curve is steep, a small difference in the feature matters.
    """
    values = model.dataset.features[place].values
    known = values[~np.isnan(values)]
    stops = np.unique(np.quantile(known, np.linspace(*SHOWN_RANGE, STEPS), method="nearest"))
    points = _points_with(model, place, stops)
    strides = model.fitted.space.metric.between(points[1:], points[:-1])
    return pd.Series(np.append(0, strides.cumsum()), stops)


def along_categories(model: TableModel, place: int) -> pd.Series:
    """The commonest categories' places on the line along which they differ most, in order.

    Categories that lie close together count as nearly the same.
    """
    feature = model.dataset.features[place]
    codes = pd.Series(feature.values).value_counts().index[:MOST_CATEGORIES].to_numpy()
    points = _points_with(model, place, codes)
    centred = points - points.mean(axis=0)
    line = centred @ np.linalg.svd(centred, full_matrices=False).Vh[0]
    return pd.Series(line - line.min(), [feature.spelled(code) for code in codes]).sort_values()


def _points_with(model: TableModel, place: int, values: Array) -> Floats:
    """One training row's point, with each of these values in turn for one feature."""
    columns = model.dataset.values(np.repeat(model.dataset.shuffled[0], len(values)))
    columns[place] = values
    return model.fitted.space.points(columns)
