"""Rule 5: fill-in values and scales, learnt from training rows alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from knn_core.arrays import Array, Floats
from knn_core.messages import Message
from knn_core.search.distance import LARGEST_SAFE
from knn_core.threads import chunks, in_threads

THREADED_CELLS = 400_000
ALL = slice(None)
_AS_THEY_ARE = (0, 0, 1, 0, 0, 0, 0)  # as from `_facts`: a centre of 0 and a spread of 1
SCALINGS = {
    "standard": Message("standardised"),
    "minmax": Message("scaled 0 to 1"),
    "robust": Message("scaled by IQR"),
    "none": Message("unscaled"),
}


@dataclass(frozen=True)
class Scaling:
    """scaled = (value - centre) / spread * weight, for the number columns, which come first."""

    medians: Floats
    centres: Floats
    spreads: Floats
    weights: Floats  # for every column; 0 where it is constant
    extremes: Floats  # (numbers, 4) the two least and the two greatest values

    @classmethod
    def learn(
        cls,
        numbers: Sequence[Array],
        codes: Sequence[Array],
        kind: str,
        weights: Floats,
        coordinates: int = 0,
    ) -> Self:
        """The last few numbers may be `coordinates` of vectors, which are left as they are."""
        numbers = numbers[: len(numbers) - coordinates]
        run = in_threads if sum(map(len, numbers)) > THREADED_CELLS else map
        facts = np.reshape(list(run(lambda values: _facts(values, kind), numbers)), (-1, 7))
        in_use = [
            *varies(facts[:, 3], facts[:, -1]),
            *[True] * coordinates,
            *(np.ptp(each) > 0 for each in codes),
        ]
        facts = np.vstack([facts, np.tile(_AS_THEY_ARE, (coordinates, 1))])
        return cls(facts[:, 0], facts[:, 1], facts[:, 2], weights * in_use, facts[:, 3:])

    def for_gaps(self) -> Self:
        """The same gaps, measured from the median. An outlier can drag the mean so far away that
        the other values round together."""
        return replace(self, centres=np.where(self.centres == 0, 0.0, self.medians))

    def apply(self, columns: Sequence[Array]) -> Floats:
        """Rows of coordinates from columns of values. Category codes pass through as they are."""
        points = np.empty((len(columns[0]), len(columns)))
        count = len(self.medians)

        def scale(rows: slice) -> None:
            block = np.array([column[rows] for column in columns], dtype=np.float64).T
            block[:, :count] = self.scaled(block[:, :count])
            points[rows] = block

        list(in_threads(scale, chunks(len(points), max(100_000 // len(columns), 1024))))
        return points

    def filled(self, numbers: Floats, which: int | slice = ALL) -> Floats:
        """The number columns (the last axis), or just one of them, with blanks filled in."""
        return np.where(np.isnan(numbers), self.medians[which], numbers)

    def scaled(self, numbers: Floats, which: int | slice = ALL) -> Floats:
        """The coordinates for the number columns (the last axis), or for just one of them."""
        scaled: Floats = self.filled(numbers, which) - self.centres[which]
        with np.errstate(over="ignore"):
            scaled /= self.spreads[which]
        np.clip(scaled, -LARGEST_SAFE, LARGEST_SAFE, out=scaled)
        scaled *= self.weights[: len(self.medians)][which]
        return scaled


def varies(low: Any, high: Any) -> Any:
    """Whether values from `low` to `high` differ by more than arithmetic's rounding.

    Spreadsheets keep 15 digits, so that is a few units in the last of them.
    """
    return (high - low >= 1) | (high - low > 4e-15 * np.maximum(np.abs(low), np.abs(high)))


def _facts(values: Array, kind: str) -> tuple[float, ...]:
    """Median, centre, spread and extremes; from sorted values, so row order moves no digit."""
    ranked = np.sort(values)
    known = int(np.searchsorted(ranked, np.nan))
    median = _quantile(ranked[:known], 0.5) if known else 0.0
    if known < len(ranked):
        ranked[known:] = median
        ranked.sort()
    low, high = ranked[0], ranked[-1]
    centre, spread = 0.0, 1.0
    if kind == "minmax":
        centre, spread = low, high - low
    elif kind == "robust":
        centre, spread = median, _quantile(ranked, 0.75) - _quantile(ranked, 0.25)
    elif kind == "standard":
        centre, spread = ranked.mean(), 0.0
    if not spread and low < high:
        spread = (high - low) * ((ranked - low) / (high - low)).std()  # tiny squares would vanish
    inner = min(1, len(ranked) - 1)
    return median, centre, spread or 1.0, low, ranked[inner], ranked[-1 - inner], high


def _quantile(ranked: Floats, share: float) -> float:
    below, fraction = divmod(share * (len(ranked) - 1), 1)
    low, high = ranked[int(below)], ranked[int(below) + (fraction > 0)]
    return float(low + fraction * (high - low))
