"""A range around a predicted number that holds nine true values in ten.

This is conformal prediction. Each held-out error is divided by the error that one would expect
there, and the range is as many expected errors wide as nine tenths of those ratios need.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from knn_core.arrays import Floats
from knn_core.messages import Message
from knn_core.voting import Average

COVERAGE = 0.9
FEWEST_ROWS = 20  # with fewer, the range would rest on the one largest error
TOO_FEW_FOR_A_RANGE = Message("There are too few rows to give a range that can be trusted.")
BAND_ROWS, MOST_BANDS = 60, 8  # a band's mean error is then good to about a tenth


@dataclass(frozen=True)
class Ranges:
    """An error is expected to be like others at that size of answer, and larger where the
    neighbours disagree. Each counts half: a few neighbours can agree by luck."""

    levels: Floats  # the middle answer of each band of answers
    errors: Floats  # the mean error there
    error_per_spread: float
    floor: float  # 0 where no label is negative, as with prices and counts
    width: float = 1.0

    @classmethod
    def around(cls, average: Average, held_out: Average, truth: Floats) -> Floats:
        """The lows and the highs, (2, queries), going by predictions for rows that did not vote
        on them. They are blank if those rows are too few."""
        if len(truth) < FEWEST_ROWS:
            return np.full((2, len(average.answers)), np.nan)
        return cls._calibrated(held_out, truth)._around(average)

    @classmethod
    def _calibrated(cls, held_out: Average, truth: Floats) -> Self:
        errors, count = np.abs(held_out.answers - truth), len(truth)
        bands = np.array_split(
            held_out.answers.argsort(kind="stable"),
            min(max(count // BAND_ROWS, 1), MOST_BANDS),
        )
        least = errors.mean() / 100  # a band with no error at all must not be trusted for ever
        ranges = cls(
            np.array([np.median(held_out.answers[band]) for band in bands]),
            np.array([max(errors[band].mean(), least) for band in bands]),
            errors.mean() / (held_out.spreads.mean() or np.inf),
            0.0 if truth.min() >= 0 else -np.inf,
        )
        ratios = np.sort(errors / ranges._expected(held_out).clip(min=np.finfo(float).tiny))
        return replace(ranges, width=ratios[math.ceil((count + 1) * COVERAGE) - 1])

    def _around(self, average: Average) -> Floats:
        half = self.width * self._expected(average)
        floor = np.minimum(self.floor, average.answers)
        return np.array([np.maximum(average.answers - half, floor), average.answers + half])

    def _expected(self, average: Average) -> Floats:
        by_level = np.interp(average.answers, self.levels, self.errors)
        expected: Floats = by_level + self.error_per_spread * average.spreads
        return expected
