"""Cuts a column into pieces, so that each stretch of it can be given its own importance.

A value is a mix of two of its column's *anchors*: a number lies between two knots, and a category
is wholly its own anchor. What is learnt in the end is a position for every anchor.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from knn_core.arrays import Array, Floats, Integers

if TYPE_CHECKING:
    from scipy.sparse import csr_array

IQR_OF_NORMAL = 1.35
SOFTENED_BEYOND = 3  # standard deviations from the median; farther values grow as a logarithm
FARTHEST = 1e300  # keeps the softening finite


class Mix(NamedTuple):
    """Each row is `1 - share` of anchor `lower` and `share` of anchor `upper`."""

    lower: Integers
    upper: Integers
    share: Floats


@dataclass(frozen=True)
class NumberPieces:
    """The anchors are the knots, and then one for a blank."""

    median: float
    spread: float  # 0 for a column that is not softened
    knots: Floats  # rising, on the softened scale

    @classmethod
    def cut(cls, values: Floats, pieces: int) -> Self:
        """Pieces that hold about equally many rows."""
        known = np.sort(values[~np.isnan(values)])
        if not len(known) or known[0] == known[-1]:
            return cls(float(known[0]) if len(known) else 0.0, 1.0, np.zeros(1))
        low, median, high = np.quantile(known, [0.25, 0.5, 0.75], method="nearest")
        extent = known[-1] - known[0]
        deviation = (high - low) / IQR_OF_NORMAL or extent * ((known - median) / extent).std()
        uncut = cls(float(median), float(SOFTENED_BEYOND * deviation), np.zeros(1))
        return cls(uncut.median, uncut.spread, _knots(uncut.softened(known), pieces))

    @classmethod
    def straight(cls) -> Self:
        """For a coordinate that is already on a fit scale, such as one of a text's."""
        return cls(0.0, 0.0, np.array([0.0, 1.0]))

    @property
    def anchor_count(self) -> int:
        return len(self.knots) + 1

    def softened(self, values: Floats) -> Floats:
        """Nearly the same around the median, but an outlier is drawn in."""
        if not self.spread:
            return values
        with np.errstate(over="ignore"):
            deviations = (values - self.median) / self.spread
        softened: Floats = np.arcsinh(deviations.clip(-FARTHEST, FARTHEST))
        return softened

    def mix(self, values: Floats) -> Mix:
        """A value beyond the outer knots carries on along the last piece."""
        blank, knots = np.isnan(values), self.knots
        lower, share = np.zeros(len(values), np.intp), np.zeros(len(values))
        if len(knots) > 1:
            softened = self.softened(values)
            lower = np.searchsorted(knots[1:-1], softened, side="right")
            share = (softened - knots[lower]) / np.diff(knots)[lower]
        lower[blank], share[blank] = len(knots), 0
        return Mix(lower, np.minimum(lower + 1, len(knots)), share)

    def inputs(self, values: Floats) -> Floats:
        """What the learner sees of each anchor, (anchors, inputs): the value itself, how far it
        reaches into each piece, and whether it is blank. A blank otherwise counts as the median."""
        at_anchors = np.append(self.knots, 0.0)
        if len(self.knots) == 1 or not self.spread:
            columns = at_anchors[:, None] if len(self.knots) > 1 else np.empty((2, 0))
        else:
            softened = np.nan_to_num(self.softened(values))
            columns = at_anchors[:, None] / softened.std()
            if len(self.knots) > 2:
                spread = np.sqrt(self._reach(softened).var(axis=0).sum())
                columns = np.hstack([columns, self._reach(at_anchors) / spread]) / np.sqrt(2)
        if 0 < np.isnan(values).sum() < len(values):
            columns = np.column_stack([columns, np.arange(self.anchor_count) == len(self.knots)])
        return columns

    def _reach(self, softened: Floats) -> Floats:
        """Dividing by a root of its width lets a short piece, where rows crowd, count for more."""
        starts, ends = self.knots[:-1], self.knots[1:]
        reach: Floats = (softened[:, None].clip(starts, ends) - starts) / np.sqrt(ends - starts)
        return reach


@dataclass(frozen=True)
class CategoryPieces:
    """The anchors are the common categories, and then one for any other."""

    codes: Integers

    @classmethod
    def cut(cls, codes: Integers, most: int) -> Self:
        present, counts = np.unique_counts(codes)
        return cls(np.sort(present[np.argsort(-counts, kind="stable")[:most]]))

    @property
    def anchor_count(self) -> int:
        return len(self.codes) + 1

    def mix(self, codes: Array) -> Mix:
        order = self.codes.argsort()
        nearest = order.take(np.searchsorted(self.codes[order], codes), mode="clip")
        anchors = np.where(self.codes[nearest] == codes, nearest, len(self.codes))
        return Mix(anchors, anchors, np.zeros(len(codes)))

    def inputs(self, codes: Array) -> Floats:
        """One input for each common category. Any other lies at their average."""
        counts = np.bincount(self.mix(codes).lower, minlength=self.anchor_count)[:-1]
        one_hot: Floats = np.vstack([np.eye(len(counts)), counts / counts.sum()])
        if len(counts) <= 2:  # the second input would only mirror the first
            one_hot = one_hot[:, 1:] * np.sqrt(2)
        return one_hot


Pieces = NumberPieces | CategoryPieces


def mixes(pieces: Sequence[Pieces], values: Sequence[Array]) -> "csr_array":
    """How much of every column's anchors each row is, (rows, anchors).

    A product with this matrix adds up each row by itself and in one order, so a row's point does
    not depend on its batch, as it would with BLAS.
    """
    from scipy.sparse import csr_array  # slow to import

    rows, width = len(values[0]), 2 * len(pieces)
    anchors, shares = np.empty((width, rows), np.int32), np.empty((width, rows))
    first = 0
    for place, (column, column_values) in enumerate(zip(pieces, values, strict=True)):
        mix = column.mix(column_values)
        anchors[2 * place], anchors[2 * place + 1] = first + mix.lower, first + mix.upper
        shares[2 * place], shares[2 * place + 1] = 1 - mix.share, mix.share
        first += column.anchor_count
    starts = np.arange(rows + 1) * width
    return csr_array((shares.T.ravel(), anchors.T.ravel(), starts), shape=(rows, first))


def _knots(ranked: Floats, pieces: int) -> Floats:
    """Quantiles; where many rows share a value, the spare knots go among the distinct values."""
    distinct = np.unique(ranked.round(9))  # values closer than this differ by rounding alone
    if len(distinct) <= pieces + 1:
        return distinct
    knots = np.unique(_evenly(ranked, pieces + 1).round(9))
    return np.union1d(knots, _evenly(distinct, pieces + 3 - len(knots)))


def _evenly(ranked: Floats, count: int) -> Floats:
    places: Integers = np.linspace(0, len(ranked) - 1, count).round().astype(int)
    return ranked[places]
