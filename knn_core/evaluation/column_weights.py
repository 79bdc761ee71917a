"""Learns from the labels how much each column should count in the distance."""

import numpy as np

from knn_core.arrays import Array, Floats, Integers
from knn_core.search import Neighbors
from knn_core.space import SpaceSettings
from knn_core.table.dataset import Dataset
from knn_core.table.fit import Fit

PAIRED_GAPS = 1_500_000
PAIRS_EACH = 40
STEPS, STEP_SIZE = 40, 0.12
PULL = 0.25  # rows' worth of evidence needed to move a weight by a factor of e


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


def neighborhood_weights(dataset: Dataset, rows: Integers, groups: Integers) -> Floats:
    """Weights under which near rows share a label. Columns that only matter together count too.

    This is neighbourhood components analysis with one weight per column: a row picks a neighbour
    with a chance that falls off as exp(-distance), and the weights climb towards right picks.
    """
    fit, firsts = (
        Fit.of(dataset.only(rows), SpaceSettings(metric="manhattan")),
        rows.argsort().argsort(),
    )
    rows = np.sort(rows)
    index, width = fit.voters.index, len(dataset.features)
    count, each = (
        min(len(rows), max(PAIRED_GAPS // (PAIRS_EACH * width), 50), 1500),
        min(PAIRS_EACH, len(rows)),
    )

    def nearest(neighbors: Neighbors) -> tuple[Array, ...]:
        return index.nearest_rows(neighbors, each)

    (others,) = index.search(index.rows[firsts[:count]], each, nearest)
    gaps = np.abs(index.metric.gaps(index.rows[firsts[:count], None], index.rows[others]))
    gaps = np.ascontiguousarray(gaps, np.float32)
    labels, groups = dataset.labels[rows], groups[rows]
    allowed = groups[others] != groups[firsts[:count], None]
    if dataset.classes:
        reward = (labels[others] == labels[firsts[:count], None]) * 1.0
    else:
        reward = -np.abs(labels[others] - labels[firsts[:count], None]) / (labels.std() or 1)

    logs = np.full(width, np.log(4 / np.sqrt(width)))
    pace = np.zeros(width)
    for step in range(STEPS):
        distances = np.where(
            allowed, np.einsum("rnc,c->rn", gaps, np.exp(logs, dtype=np.float32)), 1e30
        )
        chances = np.exp(distances.min(axis=1, keepdims=True) - distances) * allowed
        chances /= np.maximum(chances.sum(axis=1, keepdims=True), 1)
        regret = chances * ((chances * reward).sum(axis=1, keepdims=True) - reward)
        slope = np.einsum("rn,rnc->c", regret.astype(np.float32), gaps) * np.exp(logs)
        slope -= PULL * (logs - logs.mean()) + 0.01 * count * np.exp(2 * logs) / width / 4
        pace += (slope**2 - pace) / min(step + 1, 10)
        logs += STEP_SIZE * slope / (np.sqrt(pace) + 1e-9)
    weights: Floats = np.exp(logs)
    return weights


def _bands(dataset: Dataset, rows: Integers) -> Integers:
    labels = dataset.labels[rows]
    if dataset.classes is None:
        labels = np.searchsorted(np.quantile(labels, np.linspace(0.1, 0.9, 9)), labels)
    return np.unique_inverse(labels).inverse_indices
