"""A first map, from a recursive feature machine (Radhakrishnan and others, 2024).

Fit a smooth function to the labels, stretch the directions in which it changes most, and repeat.
The constants were chosen on the working tables of benchmarks/accuracy.py, where halving or
doubling any one of them moves the error by about 1%.
"""

import numpy as np

from knn_core.arrays import Array
from knn_core.space.learned.linear import Examples, distances_between, matrix_power_map

ROUNDS = 3
ROWS_PER_ROUND = 1000  # a round's time grows as the cube of this
WIDTH = 3  # of the kernel, in median distances
RIDGE_FOR_CLASSES, RIDGE_FOR_NUMBERS = 0.05, 0.02
POWER = 0.4  # 0.5 would follow the slopes fully; less stays nearer to the plain distance
ACROSS_COLUMNS = 0.5  # how far to trust that two columns act together, which is easily chance
WORKING_DIRECTIONS = 64
MOST_TARGETS = 12  # more classes are mixed down to this many, as each costs a matrix product
ENOUGH_SLOPES = 3000  # each row gives one for each target, so many targets need few rows


def feature_machine(examples: Examples) -> Array:
    """The map after a few rounds, each on rows of its own if there are enough."""
    inputs, targets = examples.inputs, _targets(examples)
    ridge = RIDGE_FOR_CLASSES if examples.has_classes else RIDGE_FOR_NUMBERS
    trust = np.where(examples.columns[:, None] == examples.columns, 1, ACROSS_COLUMNS)
    size = min(ROWS_PER_ROUND, len(inputs))
    directions = np.eye(inputs.shape[1], dtype=np.float32)
    for first_row in range(0, ROUNDS * size, size):
        rows = np.arange(first_row, first_row + size) % len(inputs)
        slopes = _slopes(inputs[rows] @ directions, targets[rows], ridge)
        outer_product = directions @ (slopes.T @ slopes) @ directions.T
        directions = matrix_power_map(outer_product * trust, POWER, WORKING_DIRECTIONS)
    return directions


def _targets(examples: Examples) -> Array:
    """What the smooth function is to fit, (rows, targets)."""
    labels = examples.labels
    if not examples.has_classes or labels.max() == 1:
        return labels[:, None].astype(np.float32)
    classes = labels.max() + 1
    if classes <= MOST_TARGETS:
        return np.eye(classes, dtype=np.float32)[labels]
    mixing = np.linalg.qr(np.random.default_rng(0).normal(size=(classes, MOST_TARGETS))).Q
    return mixing.astype(np.float32)[labels]


def _slopes(points: Array, targets: Array, ridge: float) -> Array:
    """The gradients of kernel ridge regression at some of the points, (slopes, coordinates).

    The function is f(x) = sum of a[j] * exp(-|x - points[j]| / width).
    """
    from scipy.linalg import cho_factor, cho_solve  # slow to import

    distances = distances_between(points, points)
    sample = distances[:64]
    # The mean stands in where most rows are alike, and the median distance is next to nothing.
    width = WIDTH * max(float(np.median(sample)), float(sample.mean()) / 2) or 1.0
    kernel = np.exp(distances / -width)
    # The kernel has a cusp at distance 0, so a row and its copies give each other no slope.
    sampled = slice(ENOUGH_SLOPES // targets.shape[1])
    pulls = kernel[sampled] / np.where(distances[sampled] < width / 500, np.inf, distances[sampled])
    np.fill_diagonal(kernel, 1 + ridge)
    try:
        factor = cho_factor(kernel.T, lower=True, overwrite_a=True, check_finite=False)
    except np.linalg.LinAlgError:  # rounding outweighed the ridge, among many near copies
        return _slopes(points, targets, 10 * ridge)
    coefficients = cho_solve(factor, targets - targets.mean(axis=0), check_finite=False)

    weighted = coefficients[:, :, None] * points[:, None, :]
    towards = (pulls @ weighted.reshape(len(points), -1)).reshape(-1, *weighted.shape[1:])
    slopes: Array = towards - (pulls @ coefficients)[:, :, None] * points[sampled, None, :]
    return slopes.reshape(-1, points.shape[1]) / width
