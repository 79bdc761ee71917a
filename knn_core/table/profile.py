"""What one column holds, worked out only as far as anyone asks."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

import numpy as np
import pandas as pd

from knn_core.arrays import Array, Floats
from knn_core.cells.blanks import BLANK
from knn_core.cells.codes import names_a_code, padded_width, spells_a_number_twice
from knn_core.cells.dates import mostly_dates
from knn_core.cells.durations import mostly_durations
from knn_core.cells.missing_codes import missing_codes
from knn_core.cells.numbers import Numbers, are_whole, has_digit, numbers_if_meant
from knn_core.cells.spelling import is_placeholder, words
from knn_core.cells.text import Cells, column_text, matching, trimmed
from knn_core.cells.types import ColumnType
from knn_core.cells.units import unit_in_name, unit_of
from knn_core.cells.vectors import holds_vectors, read_vectors
from knn_core.errors import KNNError
from knn_core.reading.result import DECIMAL_MARK
from knn_core.search.copies import fingerprints
from knn_core.space.scaling import varies
from knn_core.table.categories import EMPTY, Categories
from knn_core.table.notation import (
    DateNotation,
    DurationNotation,
    Notation,
    NumberNotation,
    in_percent,
    numbers_in,
)
from knn_core.text.terms import word_count

POSTCODE_NAME = re.compile(r"(.* )?(zip( ?code)?|post(al)? ?code|plz|邮编|邮政编码)")
_QUANTITY_NAME = re.compile(
    r"(.* )?(time|hour|minute|day|week|age|count|amount|degree|year)s?( .*)?"
)
_DATE_NAME = re.compile(r"(.* )?(?<!\bto )date|date of .*|.*日期")
USUAL_SERIAL_DATES = (10_000, 60_000)  # from 1927 to 2064
PHRASE_WORDS = 3  # fewer are a name, a place or a code


class Profile:
    """`chosen_type` is the type that the user gave the column, if any. The cells of a literal
    column, and of queries for it, are never taken for a code or for another spelling."""

    def __init__(
        self,
        name: str,
        cells: pd.Series,
        chosen_type: str | Sequence[str] | None,
        *,
        is_literal: bool = False,
    ) -> None:
        self.name = name
        self.cells = cells
        self.chosen_type = chosen_type
        self.is_literal = is_literal

    @cached_property
    def words(self) -> list[str]:
        """Those of its name."""
        return [] if is_placeholder(self.name) else words(self.name)

    @cached_property
    def order(self) -> list[str] | None:
        """The categories from low to high, if they have an order."""
        dtype = self.cells.dtype
        if self.chosen_type is None and isinstance(dtype, pd.CategoricalDtype) and dtype.ordered:
            return list(map(str, dtype.categories))
        if self.chosen_type is None or isinstance(self.chosen_type, str):
            return None
        return list(map(str, self.chosen_type))

    @cached_property
    def unit(self) -> str | None:
        """The unit that is written beside the numbers, if they have one."""
        if self.cells.dtype.kind != "O" or self._is_categorical or self.is_vector or self.times:
            return None
        return unit_of(self.cells) if self.chosen_type in (None, ColumnType.NUMBER) else None

    @cached_property
    def times(self) -> DateNotation | DurationNotation | None:
        """How the column writes its dates, times or durations, if it holds them."""
        if self.chosen_type == ColumnType.DATE:
            is_part_of_day = self.cells.dtype.kind == "f" and self.cells.max() <= 1
            holds_durations = is_part_of_day or mostly_durations(self._sample)
        elif not self.chosen_type and self._holds_serial_dates():
            holds_durations = False
        elif self.chosen_type or not self._may_hold_times():
            return None
        else:
            holds_durations = mostly_durations(self._sample)
            if not holds_durations and not mostly_dates(self._sample):
                return None
        if holds_durations:
            return DurationNotation.of(self.cells, self.words)
        return DateNotation.of(self.cells)

    def _holds_serial_dates(self) -> bool:
        """A spreadsheet exports a date as a count of days if the cell has lost its format."""
        if self.cells.dtype.kind not in "iuf" or not self.is_named(_DATE_NAME):
            return False
        first, last = USUAL_SERIAL_DATES
        return bool(self.cells.notna().any() and self.cells.dropna().between(first, last).all())

    def _may_hold_times(self) -> bool:
        is_text = self.cells.dtype.kind not in "iufb" and not self._is_categorical
        return is_text and not self.is_vector and has_digit(self._sample)

    @cached_property
    def _sample(self) -> Cells:
        """Up to a hundred cells from all over the column, none of them blank."""
        known = self.cells.dropna()
        sample = trimmed(column_text(known.iloc[:: len(known) // 100 + 1]))
        return sample.filter(~matching(sample, BLANK))

    @property
    def _is_categorical(self) -> bool:
        return isinstance(self.cells.dtype, pd.CategoricalDtype)

    @cached_property
    def numbers(self) -> Numbers | None:
        """The column as numbers, which dates and durations are too; None if it holds text."""
        dtype = self.cells.dtype
        if self.times:
            return self.times.read(self.cells)
        if self.chosen_type == ColumnType.NUMBER or self.unit:
            return numbers_in(self.cells, self.unit)
        if self.chosen_type is not None or self._is_categorical or self.is_named(POSTCODE_NAME):
            return None
        if dtype.kind in "iuf":
            return numbers_in(self.cells)
        if dtype.kind != "O" or self.is_vector:
            return None
        return numbers_if_meant(column_text(self.cells), widest_padded=self._widest_padded)

    @property
    def _widest_padded(self) -> int:
        """Two digits, as in 03, are how hours and months are written. 007 is a code."""
        if names_a_code(self.name):
            return 0
        return 4 if self.is_named(_QUANTITY_NAME) else 2

    @cached_property
    def missing_codes(self) -> tuple[float, ...]:
        """The numbers that look like codes for "not measured", even where that is overruled."""
        return () if self.times else missing_codes(self.known)

    @cached_property
    def measurements(self) -> Floats:
        """Each row's number, or NaN for a blank or a code for one."""
        values = self.numbers.values if self.numbers else np.full(len(self.cells), np.nan)
        if self.is_literal or not self.missing_codes:
            return values
        return np.where(np.isin(values, self.missing_codes), np.nan, values)

    @cached_property
    def notation(self) -> Notation:
        """How to read another table's cells as this column's numbers."""
        if self.times:
            return self.times
        unit = self.unit or unit_in_name(self.name)
        if self.is_literal or not self.numbers:
            return Notation(self.known, unit)
        signs = in_percent(self.cells, self.numbers)
        return NumberNotation(
            self.known[~np.isin(self.known, self.missing_codes)]
            if self.missing_codes
            else self.known,
            unit,
            decimal=self.cells.attrs.get(DECIMAL_MARK),
            is_percent=bool(signs.any()),
            missing_codes=self.missing_codes,
        )

    @cached_property
    def categories(self) -> Categories:
        if self.is_vector:  # a digest of each is much quicker to compare than its text
            with suppress(KNNError):  # a faulty list matters only if the column is a feature
                digests = pd.Series(fingerprints(self.vectors)).astype("str")
                return Categories.of(digests.mask(np.isnan(self.vectors[:, 0])))
        numbers = self.numbers
        if numbers is None or numbers.cells is None:
            return Categories.of(self.cells)
        # Numbers held as text: blanks and strays are blanks, and the rest keep their spelling.
        return Categories.of(self.cells.mask(np.isnan(numbers.values)))

    @cached_property
    def known(self) -> Floats:
        """The numbers that are not blank."""
        values = self.numbers.values if self.numbers else np.empty(0)
        return values[~np.isnan(values)] if np.isnan(values).any() else values

    @cached_property
    def filled(self) -> int:
        return len(self.known) if self.numbers else int((self.categories.codes != EMPTY).sum())

    @cached_property
    def is_whole(self) -> bool:
        return len(self.known) > 0 and are_whole(self.known)

    @cached_property
    def is_spelled_as_codes(self) -> bool:
        """Whether its numbers are written as names are: 01 and 02, or 1.10 beside 1.1."""
        numbers = self.numbers
        if numbers is None or numbers.cells is None or self.times:
            return False
        if self.is_whole and padded_width(numbers.cells):
            return True
        return spells_a_number_twice(numbers.cells)

    @cached_property
    def counts(self) -> Array:
        """How often each different value occurs."""
        return np.unique_counts(self.known).counts if self.numbers else self.categories.counts

    @cached_property
    def is_constant(self) -> bool:
        if self.numbers and len(self.known) and varies(self.known.min(), self.known.max()):
            return False
        if self.numbers:
            return not self.is_spelled_as_codes or len(self.categories.names) <= 1
        return len(self.counts) + (self.filled < len(self.cells)) <= 1

    @property
    def distinct_share(self) -> float:
        return len(self.counts) / max(self.filled, 1)

    @property
    def type(self) -> ColumnType:
        if self.numbers:
            return ColumnType.DATE if self.times else ColumnType.NUMBER
        if self.order:
            return ColumnType.ORDERED
        if self.is_vector:
            return ColumnType.VECTOR
        return ColumnType.TEXT if self.is_text else ColumnType.CATEGORY

    @cached_property
    def is_vector(self) -> bool:
        if self.chosen_type is None:
            return holds_vectors(self.cells)
        return self.chosen_type == ColumnType.VECTOR

    @cached_property
    def vectors(self) -> Floats:
        """(rows, numbers in a cell), for a column of vectors."""
        return read_vectors(self.cells)

    @cached_property
    def is_text(self) -> bool:
        if self.chosen_type is None:
            return self.is_wordy and self.distinct_share > 0.5
        return self.chosen_type == ColumnType.TEXT

    @property
    def is_wordy(self) -> bool:
        """Whether its cells are phrases or sentences, and not names or codes."""
        return self.words_per_cell >= PHRASE_WORDS

    @cached_property
    def words_per_cell(self) -> float:
        """The median; 0 in a column of numbers."""
        if self.cells.dtype.kind != "O" or self.numbers or self.is_vector or not self.filled:
            return 0
        names = self.categories.names
        sample = names[:: len(names) // 50 + 1]
        return float(np.median([word_count(text[:200]) for text in sample]))

    def is_named(self, pattern: re.Pattern[str]) -> bool:
        return bool(pattern.fullmatch(" ".join(self.words)))

    def has_values_of(self, other: "Profile") -> bool:
        """Whether two columns are made of the same values, as two yes/no columns are."""
        if bool(self.numbers) != bool(other.numbers) or len(self.counts) != len(other.counts):
            return False
        return np.array_equal(self.categories.names, other.categories.names)
