"""The order in which to show a neighbour's columns."""

import numpy as np

from knn_core.evaluation.relevance import relevance
from knn_core.explanation.influence import column_shares
from knn_core.table import TableModel
from knn_core.table.guesses import Role

FEW_FEATURES = 4  # these are all in view, so they keep the table's order
LEAST_RELEVANCE = 0.02  # a column that says nothing about the label still moves the neighbours


def column_order(model: TableModel) -> list[str]:
    """The features, with those that matter most first; then the columns that are not used."""
    dataset = model.dataset
    unused = [
        column.name
        for column in dataset.columns
        if column.role not in (Role.FEATURE, Role.LABEL) and column.name != dataset.id_column
    ]
    return [*_features_by_weight(model), *unused]


def _features_by_weight(model: TableModel) -> list[str]:
    """A feature matters as far as it counts in the distance, and tells the labels apart."""
    dataset = model.dataset
    if len(dataset.features) <= FEW_FEATURES or dataset.form:
        return dataset.feature_names
    shares = column_shares(model)[[feature.name for feature in dataset.features]]
    if not dataset.has_label:
        # Standardised columns count about equally, and then the table's order is easier to read.
        weights = np.rint(shares * len(shares))
    else:
        weights = shares * (relevance(dataset) + LEAST_RELEVANCE)
    return list(weights[dataset.feature_names].sort_values(ascending=False, kind="stable").index)
