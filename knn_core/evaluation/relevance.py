"""How much each column, taken alone, says about the label."""

import numpy as np

from knn_core.arrays import Floats, Integers
from knn_core.table.dataset import Dataset


def relevance(dataset: Dataset, rows: Integers | None = None) -> Floats:
    """Each feature's between-class share of variance, 0 to 1, less what chance would give.

    A category counts as its one-hot columns, and a number label as ten equal bands.
    """
    rows = dataset.shuffled[:20_000] if rows is None else rows
    classes = _bands(dataset, rows)
    sizes = np.bincount(classes)
    shares = []
    for feature, values in zip(dataset.features, dataset.values(rows), strict=True):
        if feature.is_category:
            codes = np.unique_inverse(values).inverse_indices
            cells, counts = np.unique_counts(codes * len(sizes) + classes)
            grand = (np.bincount(codes) ** 2).sum() / len(rows)
            between, total = (
                (counts**2 / sizes[cells % len(sizes)]).sum() - grand,
                len(rows) - grand,
            )
        else:
            known = values[~np.isnan(values)]
            centred = (
                np.nan_to_num(values - known.mean()) / (np.ptp(known) or 1)
                if len(known)
                else np.zeros(len(rows))
            )
            between, total = (np.bincount(classes, centred) ** 2 / sizes).sum(), centred @ centred
        shares.append(between / total if total > 1e-12 else 0)
    by_chance: float = (len(sizes) - 1) / max(len(rows) - 1, 1)
    beyond_chance: Floats = np.clip(shares, by_chance, 1) - by_chance
    return beyond_chance


def _bands(dataset: Dataset, rows: Integers) -> Integers:
    labels = dataset.labels[rows]
    if dataset.classes is None:
        labels = np.searchsorted(np.quantile(labels, np.linspace(0.1, 0.9, 9)), labels)
    return np.unique_inverse(labels).inverse_indices
