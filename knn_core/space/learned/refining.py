"""Refines a map by neighbourhood components analysis (Goldberger and others, 2004).

Each row takes a soft vote of other rows, weighted by exp(-distance), and the map follows the
gradient that makes those votes right. The constants were chosen as in feature_machine.py.
"""

import numpy as np

from knn_core.arrays import Array, Integers
from knn_core.space.learned.linear import Examples, distances_between

QUERIES, CANDIDATES = 128, 1024  # rows in one step
ROWS_PER_STEP = 20  # more steps than a table's rows can support would learn its noise
FEWEST_STEPS, MOST_STEPS = 20, 250
VOTERS_FOR_CLASSES, VOTERS_FOR_NUMBERS = 32, 10  # how many rows share a soft vote at the start
# Step sizes. Stretching a whole input or column at once finds those that do not matter.
MAP_RATE, INPUT_RATE, COLUMN_RATE, OVERALL_RATE = 0.04, 0.02, 0.04, 0.05
LEAST_SHARE = 0.03  # added to the right class's share, so that a wrong label cannot pull hard
LEAST_DISTANCE = 0.01  # the gradient of a distance has no direction at 0
FAINTEST_EXPONENT = -30  # smaller weights become denormal numbers, which are very slow


class _Adam:
    """Adam's descent, with one step size for a whole array so that weak gradients stay weak."""

    def __init__(self, start: Array, rate: float) -> None:
        self.value, self._rate = start.astype(np.float32), rate
        self._momentum, self._mean_square, self._steps = np.zeros_like(self.value), 0.0, 0

    def step(self, gradient: Array, pace: float) -> None:
        self._steps += 1
        self._momentum += 0.2 * (gradient - self._momentum)
        square = float(np.vdot(gradient, gradient)) / gradient.size
        self._mean_square += (square - self._mean_square) / min(self._steps, 30)
        self.value -= pace * self._rate / (self._mean_square**0.5 + 1e-12) * self._momentum


def refined(examples: Examples, start: Array) -> Array:
    """The map after some steps from `start`; more steps for more rows."""
    inputs, columns = examples.inputs, examples.columns
    voters = VOTERS_FOR_CLASSES if examples.has_classes else VOTERS_FOR_NUMBERS
    start = start * _sharpness(inputs[:CANDIDATES] @ start, voters)
    unstretched = _Adam(start, MAP_RATE * float(np.sqrt(np.mean(start**2))))
    by_input = _Adam(np.zeros(len(columns)), INPUT_RATE)
    by_column = _Adam(np.zeros(columns.max() + 1), COLUMN_RATE)
    overall = _Adam(np.zeros(1), OVERALL_RATE)

    def stretch() -> Array:
        return np.exp(by_input.value + by_column.value[columns] + overall.value)[:, None]

    random = np.random.default_rng(0)
    steps = min(max(len(inputs) // ROWS_PER_STEP, FEWEST_STEPS), MOST_STEPS)
    for step in range(steps):
        rows = random.choice(len(inputs), min(CANDIDATES, len(inputs)), replace=False)
        batch, stretches = inputs[rows], stretch()
        directions = unstretched.value * stretches
        gradient = batch.T @ point_gradients(batch @ directions, examples, rows)
        stretch_gradient = np.einsum("id,id->i", gradient, directions)
        pace = min(1, 2 * (1 - step / steps))
        unstretched.step(gradient * stretches, pace)
        by_input.step(stretch_gradient, pace)
        by_column.step(np.bincount(columns, stretch_gradient), pace)
        overall.step(stretch_gradient.sum(keepdims=True), pace)
    final: Array = unstretched.value * stretch()
    return final


def point_gradients(points: Array, examples: Examples, rows: Integers) -> Array:
    """How the loss of the first rows' soft votes changes as each of the points moves.

    The loss is minus the log of the right class's share, or half the squared error of a number.
    """
    queries, labels, groups = points[:QUERIES], examples.labels[rows], examples.groups[rows]
    distances = distances_between(queries, points)
    distances += LEAST_DISTANCE
    np.putmask(distances, groups[:QUERIES, None] == groups, 1e9)
    shares = _soft_votes(distances)
    if examples.has_classes:
        agrees = (labels[:QUERIES, None] == labels).astype(points.dtype)
        right = np.einsum("qr,qr->q", shares, agrees)[:, None]
        pulls = (agrees - right) / (right + LEAST_SHARE)
    else:
        answers = shares @ labels
        errors = labels[:QUERIES] - answers
        limit = 2 * np.sqrt(np.mean(errors**2))  # so that an outlier cannot pull hard
        pulls = (labels - answers[:, None]) * errors.clip(-limit, limit)[:, None]
    pulls *= shares
    pulls /= distances
    gradients: Array = pulls.sum(axis=0)[:, None] * points - pulls.T @ queries
    gradients[:QUERIES] += pulls.sum(axis=1)[:, None] * queries - pulls @ points
    return gradients


def _soft_votes(distances: Array) -> Array:
    shares: Array = distances.min(axis=1, keepdims=True) - distances
    np.exp(np.maximum(shares, FAINTEST_EXPONENT, out=shares), out=shares)
    shares /= shares.sum(axis=1, keepdims=True)
    return shares


def _sharpness(points: Array, voters: int) -> float:
    """The factor on distances at which a typical soft vote is shared by about so many rows."""
    distances = np.sort(distances_between(points[:32], points), axis=1)[:, 1:]
    factor = 1 / (float((distances - distances[:, :1]).mean()) or 1)
    for _ in range(15):
        sharers = 1 / (_soft_votes(factor * distances) ** 2).sum(axis=1)
        if np.median(sharers) < voters:
            break
        factor *= 1.4
    return factor
