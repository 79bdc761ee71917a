"""How a training column writes its quantities, so that a query spelt another way means the same.

Where a cell can be read in two ways, the reading nearer to the training values is taken.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from knn_core.arrays import Flags, Floats
from knn_core.cells.dates import (
    days_from_numbers,
    numbers_from_days,
    read_dates,
    shows_day_first,
    spelled_date,
)
from knn_core.cells.durations import (
    DAY,
    HOUR,
    MINUTE,
    are_short_clocks,
    read_durations,
    spelled_duration,
)
from knn_core.cells.numbers import Numbers, are_either_way, are_percents, read_numbers
from knn_core.cells.text import Cells, as_array, column_text, matching, trimmed
from knn_core.cells.truth import truth_of
from knn_core.cells.units import without_unit
from knn_core.reading.result import PERCENT_COLUMNS
from knn_core.search.distance import LARGEST_SAFE

MOST_MARKS = 6  # along an axis; dates take room
_MINUTES_NAME = re.compile(r"\b(laps?|pace|split|song|track|mile|mm ss|min sec)\b")


def numbers_in(
    column: pd.Series, unit: str | None = None, *, decimal: str | None = None, insist: bool = False
) -> Numbers:
    """Every cell that can be read as a number, whatever the column's dtype."""
    if column.dtype.kind not in "iufb":
        cells = column_text(column)
        return read_numbers(without_unit(cells, unit) if unit else cells, decimal, insist=insist)
    values = column.to_numpy(np.float64, na_value=np.nan)
    if len(strays := np.flatnonzero(np.abs(values) > LARGEST_SAFE)):
        values = np.where(np.abs(values) > LARGEST_SAFE, np.nan, values)
        return Numbers(column_text(column), values, plain=False, strays=strays)
    return Numbers(None, values)


def in_percent(column: pd.Series, numbers: Numbers) -> Flags:
    """Which cells have a % sign, or had one in the file."""
    had_signs = column.name in column.attrs.get(PERCENT_COLUMNS, ())
    if numbers.plain or had_signs:
        return np.full(len(column), had_signs)
    return are_percents(numbers.cells)


@dataclass(frozen=True, eq=False)
class Notation:
    """Plain numbers, each taken just as it is written."""

    known: Floats = field(repr=False)  # the training values
    unit: str | None = None  # which a cell may have beside its number

    def read(self, column: pd.Series) -> Numbers:
        # A query's answer must not depend on its batch, so 1,234 is never read by its company.
        return numbers_in(column, self.unit, insist=True)

    def spelled(self, value: float) -> float | str:
        """A value as a user would write it."""
        return value

    def marks(self, low: float, high: float) -> dict[float, str]:
        """Round values to name along an axis. Plain numbers name themselves."""
        return {}

    def _round_marks(self, low: float, high: float, steps: Sequence[float]) -> dict[float, str]:
        least = (high - low) / MOST_MARKS
        step = next(
            (step for step in steps if step >= least), np.ceil(least / steps[-1]) * steps[-1]
        )
        places = np.arange(np.ceil(low / step), high / step) * step
        return {place: str(self.spelled(place)) for place in places.tolist()}

    @cached_property
    def _usual_range(self) -> Floats:
        """Of the training values, less the extremes, and zeros, which are alike in any unit."""
        nonzero = self.known[self.known != 0]
        return np.quantile(nonzero, [0.05, 0.95]) if len(nonzero) else np.zeros(2)

    def _gap(self, values: Floats) -> Floats:
        low, high = self._usual_range
        return np.nan_to_num(np.abs(values - np.clip(values, low, high)), nan=np.inf)

    def _nearest(self, readings: Sequence[Floats]) -> Floats:
        """For each cell, the reading nearest to the training values; the first, if level."""
        stacked = np.array(readings)
        nearest: Floats = np.choose(self._gap(stacked).argmin(axis=0), stacked)
        return nearest


@dataclass(frozen=True, eq=False)
class NumberNotation(Notation):
    decimal: str | None = None
    is_percent: bool = False
    missing_codes: tuple[float, ...] = ()

    def read(self, column: pd.Series) -> Numbers:
        numbers = numbers_in(column, self.unit, decimal=self.decimal, insist=True)
        if numbers.cells is not None and not numbers.plain:
            numbers = self._with_other_kinds(self._with_other_mark(numbers))
        numbers = self._with_percents(numbers, column)
        if self.missing_codes:
            is_code = np.isin(numbers.values, self.missing_codes)
            numbers = numbers.reread(np.where(is_code, np.nan, numbers.values), doubtful=is_code)
        return numbers

    def _with_other_mark(self, numbers: Numbers) -> Numbers:
        """1.250 beside decimal commas, or 1,250 beside points, may be thousands or a decimal."""
        foreign_mark = "." if self.decimal == "," else ","
        doubtful = are_either_way(numbers.cells, foreign_mark)
        if not doubtful.any():
            return numbers
        as_decimals = np.where(doubtful, numbers.values / 1000, np.nan)
        return numbers.reread(self._nearest([numbers.values, as_decimals]), doubtful=doubtful)

    def _with_other_kinds(self, numbers: Numbers) -> Numbers:
        """True where training has 0 and 1; a date or a time where it has them as numbers."""
        if not len(rows := numbers.strays):
            return numbers
        cells, values = trimmed(numbers.cells.take(rows)), numbers.values.copy()
        if np.isin(self.known, (0, 1)).all():
            values[rows] = np.array(list(map(truth_of, cells.to_pylist())), np.float64)
            return numbers.reread(values)
        seconds = np.where(matching(cells, ".*:.*"), read_durations(cells), np.nan)
        days = read_dates(cells, day_first=bool(shows_day_first(cells)))
        times = [seconds / unit for unit in (1, MINUTE, HOUR, DAY)]
        found = self._nearest([*numbers_from_days(days), *times])
        # Far from every training value, it is more likely a cell in the wrong column.
        values[rows] = np.where(self._gap(found) <= self._usual_range[1] / 2, found, np.nan)
        return numbers.reread(values, doubtful=np.isnan(numbers.values) & ~np.isnan(values))

    def _with_percents(self, numbers: Numbers, column: pd.Series) -> Numbers:
        """85% is 0.85 where training has fractions, and 0.85 is 85 where it has percentages."""
        values, has_sign = numbers.values, in_percent(column, numbers)
        if self.is_percent:
            found = self._nearest([values, np.where(has_sign, np.nan, np.round(values * 100, 12))])
            return numbers.reread(found, doubtful=np.abs(found) > np.abs(values))
        if not has_sign.any():
            return numbers
        fractions = np.where(has_sign, values / 100, values)
        holds_fractions = np.abs(self._usual_range).max() <= 1
        return numbers.reread(fractions if holds_fractions else self._nearest([values, fractions]))


@dataclass(frozen=True, eq=False)
class DateNotation(Notation):
    """Dates, as days since 1970."""

    day_first: bool | None = None  # None where no training cell shows the order

    @classmethod
    def of(cls, column: pd.Series) -> Self:
        return cls(np.empty(0), day_first=shows_day_first(_text(column)))

    def read(self, column: pd.Series) -> Numbers:
        """03/04/2024 follows its own column, or else the training column; or else it is named."""
        cells = _text(column)
        shown = shows_day_first(cells)
        day_first = self.day_first if shown is None else shown
        days = read_dates(cells, day_first=bool(day_first))
        doubtful = None
        if day_first is None or self.day_first not in (None, day_first):
            doubtful = np.abs(days - read_dates(cells, day_first=not day_first)) > 0
        if len(rest := np.flatnonzero(np.isnan(days))):
            days[rest] = days_from_numbers(read_numbers(cells.take(rest)).values)
        return Numbers.of(cells, days).reread(days, doubtful=doubtful)

    def spelled(self, value: float) -> str:
        return spelled_date(value)

    def marks(self, low: float, high: float) -> dict[float, str]:
        return self._round_marks(low, high, (1 / 24, 1 / 4, 1, 7))


@dataclass(frozen=True, eq=False)
class DurationNotation(Notation):
    """Durations and times of day, as seconds."""

    # Where every training cell is like 3:05, the seconds that its first part counts.
    short_unit: int | None = None

    @classmethod
    def of(cls, column: pd.Series, name_words: Sequence[str]) -> Self:
        cells = _text(column).unique()
        seconds, is_short = read_durations(cells), are_short_clocks(cells)
        if len(known := seconds[~is_short & ~np.isnan(seconds)]) or not is_short.any():
            return cls(known)
        is_minutes = (
            (seconds[is_short] > DAY).any()
            or matching(cells, r".*:\d\d[.,]\d+").any()
            or _MINUTES_NAME.search(" ".join(name_words))
        )
        unit = MINUTE if is_minutes else HOUR
        return cls(seconds[is_short] * unit / HOUR, short_unit=unit)

    def read(self, column: pd.Series) -> Numbers:
        encoded = _text(column).fill_null("").dictionary_encode()
        cells, rows = encoded.dictionary, as_array(encoded.indices)
        written, is_short = read_durations(cells), are_short_clocks(cells)
        if self.short_unit is None:
            seconds = self._nearest([written, np.where(is_short, written / 60, np.nan)])
            doubtful = np.zeros(len(cells), bool)
        else:
            # The training's 3:05 may have been meant the other way: as 0:03:05, not 3:05:00.
            other_way = written * 60 if self.short_unit == HOUR else written / 60
            other_way[matching(cells, r"(?i).*[ap]\.?m\.?") | (self._gap(written) == 0)] = np.nan
            nearest = self._nearest([written, other_way])
            seconds = np.where(is_short, written / (HOUR / self.short_unit), nearest)
            doubtful = ~is_short & (np.abs(nearest - written) > 0)
        if (is_bare := ~np.isnan(bare := read_numbers(cells).values)).any():
            units = (DAY, 1, MINUTE, HOUR)  # a spreadsheet stores a time as a part of a day
            seconds[is_bare] = self._nearest([bare[is_bare] * unit for unit in units])
        numbers = Numbers.of(cells.take(rows), seconds[rows])
        return numbers.reread(numbers.values, doubtful=(doubtful | is_bare)[rows])

    def spelled(self, value: float) -> str:
        text = spelled_duration(value)
        if self.short_unit == HOUR:
            return text.removesuffix(":00")
        return re.sub("^0:0?", "", text) if self.short_unit == MINUTE else text

    def marks(self, low: float, high: float) -> dict[float, str]:
        return self._round_marks(low, high, (1, 5, 15, 30, MINUTE, 300, 900, 1800, HOUR))


def _text(column: pd.Series) -> Cells:
    return trimmed(column_text(column))
