"""From training rows to a learnt map, which gives each value of each column a position."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from knn_core.arrays import Array, Floats, Integers
from knn_core.search.copies import column_fingerprints
from knn_core.space.learned.feature_machine import feature_machine
from knn_core.space.learned.learnt_map import LearntMap
from knn_core.space.learned.linear import FAINTEST, Examples, matrix_power_map
from knn_core.space.learned.pieces import CategoryPieces, NumberPieces, Pieces, mixes
from knn_core.space.learned.refining import refined
from knn_core.space.space import Training
from knn_core.threads import one_blas_thread

# More rows or inputs than these cost time and memory, and the learning has too few steps for them.
MOST_ROWS, MOST_CELLS = 40_000, 8_000_000
INPUT_BUDGET = 400  # shared among the columns, for their pieces and categories
MOST_INPUTS, COMPONENTS = 500, 128  # a wider table is first cut down to principal components
FEWEST_PIECES, MOST_PIECES = 4, 20
FEWEST_CATEGORIES = 8
MOST_DIRECTIONS = 32  # while learning
KEPT_DIRECTIONS = 16  # or one for each class; keeping more gained nothing, and slows the search
# The two maps err in different ways, so their blend beats both. Above this many rows the refined
# one has more evidence: it counts for more, and even a rough map needs it.
EVEN_BLEND_ROWS = 2000


def learn_map(training: Training) -> LearntMap:
    """The same rows give the same map in whatever order they come."""
    import scipy.linalg  # noqa: F401  # loads its BLAS now, for the limit on threads to find
    from scipy.sparse import block_diag

    features = [*training.numbers, *training.codes]
    rows = column_fingerprints([*features, training.labels]).argsort(kind="stable")
    if training.teachers is not None:
        rows = rows[np.isin(rows, training.teachers)]
    rows = rows[:MOST_ROWS]
    values = [column[rows] for column in features]
    pieces = _cut(values, training)
    blocks = [
        column.inputs(column_values) if weight else np.empty((column.anchor_count, 0))
        for column, column_values, weight in zip(pieces, values, training.weights, strict=True)
    ]
    anchor_inputs = block_diag(blocks, format="csr")
    columns = pd.factorize(np.repeat(np.arange(len(blocks)), [b.shape[1] for b in blocks]))[0]
    if not len(columns):  # every column is constant
        return LearntMap(pieces, np.zeros((anchor_inputs.shape[0], 1)))

    rows = rows[: max(MOST_CELLS // len(columns), 1000)]
    mix = mixes(pieces, [column[: len(rows)] for column in values])
    inputs = (mix @ anchor_inputs).astype(np.float32).toarray()
    groups = rows if training.groups is None else training.groups[rows]
    examples = Examples(inputs - inputs.mean(axis=0), columns, _labels(training, rows), groups)
    with one_blas_thread():
        positions = anchor_inputs @ _directions(examples, is_rough=training.teachers is not None)
    return _weighted(LearntMap(pieces, positions), training.weights, mix)


def _cut(values: Sequence[Array], training: Training) -> list[Pieces]:
    """More rows can support more pieces, and more columns leave room for fewer."""
    numbers = len(training.numbers)
    plain_numbers = numbers - training.coordinates
    room = INPUT_BUDGET // max(len(values) - training.coordinates, 1)
    pieces = min(max(int(len(values[0]) ** 0.5 / 4), FEWEST_PIECES), MOST_PIECES, max(room - 1, 1))
    categories = max((INPUT_BUDGET // max(len(training.codes), 1)) // 2, FEWEST_CATEGORIES)
    return [
        *(NumberPieces.cut(column, pieces) for column in values[:plain_numbers]),
        *(NumberPieces.straight() for _ in range(training.coordinates)),
        *(CategoryPieces.cut(column, categories) for column in values[numbers:]),
    ]


def _labels(training: Training, rows: Integers) -> Array:
    """Classes are numbered as they first appear, and numbers are standardised."""
    labels = training.labels[rows]
    if labels.dtype.kind != "f":
        return pd.factorize(labels)[0]
    centred = (labels - labels.mean()) / (np.ptp(labels) or 1)
    standardised: Array = centred / (centred.std() or 1)
    return standardised.astype(np.float32)


def _directions(examples: Examples, is_rough: bool) -> Array:
    """The map from inputs to points, whose coordinates are principal axes, the widest first."""
    inputs = examples.inputs
    if inputs.shape[1] > MOST_INPUTS:
        components = _principal_components(inputs[:2000])
        narrow = replace(examples, inputs=inputs @ components, columns=np.arange(COMPONENTS))
        directions: Array = components @ _directions(narrow, is_rough)
        return directions
    sample = inputs[:2000]
    if not sample.any():
        return np.zeros((inputs.shape[1], 1))
    directions = _unit(feature_machine(examples)[:, :MOST_DIRECTIONS], sample)
    if not is_rough or len(inputs) > EVEN_BLEND_ROWS:
        weight = max(len(inputs) / EVEN_BLEND_ROWS, 1) ** 0.5
        both = np.hstack([directions, weight * _unit(refined(examples, directions), sample)])
        directions = _unit(matrix_power_map(both @ both.T, 0.5, MOST_DIRECTIONS), sample)
    _, spreads, axes = np.linalg.svd(sample @ directions, full_matrices=False)
    classes = examples.labels.max() + 1 if examples.has_classes else 0
    kept = axes[spreads >= FAINTEST * spreads[0]][: max(KEPT_DIRECTIONS, classes)]
    rotated: Array = directions @ kept.T
    return rotated


def _unit(directions: Array, sample: Array) -> Array:
    """The same map at the size at which the points' variances add up to 1."""
    scaled: Array = directions / (np.sqrt((sample @ directions).var(axis=0).sum()) or 1)
    return scaled


def _principal_components(sample: Array) -> Array:
    """Near enough the leading ones, by subspace iteration: (inputs, COMPONENTS)."""
    basis = np.random.default_rng(0).standard_normal((sample.shape[1], COMPONENTS), np.float32)
    for _ in range(3):
        basis = np.linalg.qr(sample.T @ (sample @ basis)).Q
    points = sample @ basis
    components: Array = basis @ np.linalg.eigh(points.T @ points).eigenvectors
    return components


def _weighted(learnt: LearntMap, weights: Floats, mix: Any) -> LearntMap:
    """Each column about its own average, and stretched by the user's weight for it.

    float32 holds all that was learnt, and halves a saved map.
    """
    sizes = [column.anchor_count for column in learnt.pieces]
    shares = np.split(mix.mean(axis=0), np.cumsum(sizes)[:-1])
    columns = [
        weight * (positions - share @ positions)
        for positions, share, weight in zip(learnt.by_column, shares, weights, strict=True)
    ]
    return replace(learnt, positions=np.vstack(columns).astype(np.float32).astype(np.float64))
