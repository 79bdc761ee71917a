"""What one column holds, worked out only as far as anyone asks."""

import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from knn_core.arrays import Array, Floats
from knn_core.cells.numbers import Numbers, are_whole, has_digit, numbers_if_meant, read_numbers
from knn_core.cells.spelling import is_placeholder, words
from knn_core.cells.text import column_text, matching
from knn_core.cells.types import ColumnType
from knn_core.cells.units import unit_of, without_unit
from knn_core.search.distance import LARGEST_SAFE
from knn_core.table.categories import EMPTY, Categories

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = "|".join(
    (
        r"\d{4}[-/.年]\d{1,2}[-/.月]\d{1,2}日?",
        r"\d{1,2}[-/.]\d{1,2}[-/.](?:\d{4}|\d\d)",
        rf"\d{{1,2}}[- ]{_MONTH}[- ,]+\d{{2,4}}",
        rf"{_MONTH} \d{{1,2}},? \d{{4}}",
    )
)
_DATE = rf"(?i)(?:{_DAY})(?:[ T,]+\d{{1,2}}:\d\d.*)?|\d{{1,2}}:\d\d:\d\d.*"


def numbers_in(column: pd.Series, unit: str | None = None, *, insist: bool = False) -> Numbers:
    """Every cell that can be read as a number, whatever the column's dtype."""
    if column.dtype.kind not in "iufb":
        cells = column_text(column)
        return read_numbers(without_unit(cells, unit) if unit else cells, insist=insist)
    values = column.to_numpy(np.float64, na_value=np.nan)
    if len(strays := np.flatnonzero(np.abs(values) > LARGEST_SAFE)):
        values = np.where(np.abs(values) > LARGEST_SAFE, np.nan, values)
        return Numbers(column_text(column), values, plain=False, strays=strays)
    return Numbers(None, values)


class Profile:
    """`chosen_type` is the type that the user gave the column, if any."""

    def __init__(
        self, name: str, cells: pd.Series, chosen_type: str | Sequence[str] | None
    ) -> None:
        self.name = name
        self.cells = cells
        self.chosen_type = chosen_type
        self.words = [] if is_placeholder(name) else words(name)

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
        dtype = self.cells.dtype
        if dtype.kind != "O" or isinstance(dtype, pd.CategoricalDtype):
            return None
        return unit_of(self.cells) if self.chosen_type in (None, ColumnType.NUMBER) else None

    @cached_property
    def numbers(self) -> Numbers | None:
        """The column as numbers; None if it holds categories or other text."""
        if self.chosen_type == ColumnType.NUMBER or self.unit:
            return numbers_in(self.cells, self.unit)
        if self.chosen_type is not None or isinstance(self.cells.dtype, pd.CategoricalDtype):
            return None
        if self.cells.dtype.kind in "iuf":
            return numbers_in(self.cells)
        return numbers_if_meant(column_text(self.cells)) if self.cells.dtype.kind == "O" else None

    @cached_property
    def categories(self) -> Categories:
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
    def counts(self) -> Array:
        """How often each different value occurs."""
        return np.unique_counts(self.known).counts if self.numbers else self.categories.counts

    @cached_property
    def is_constant(self) -> bool:
        if self.numbers:
            return not len(self.known) or bool(self.known.min() == self.known.max())
        return len(self.counts) + (self.filled < len(self.cells)) <= 1

    @cached_property
    def is_date(self) -> bool:
        if self.numbers or self.chosen_type:
            return False
        if self.cells.dtype.kind in "mM":
            return True
        sample = pa.array(self.categories.names[:: max(len(self.counts) // 50, 1)], pa.string())
        return has_digit(sample) and bool(matching(sample, _DATE).mean() >= 0.9)

    @property
    def distinct_share(self) -> float:
        return len(self.counts) / max(self.filled, 1)

    @property
    def type(self) -> ColumnType:
        if self.numbers:
            return ColumnType.NUMBER
        if self.order:
            return ColumnType.ORDERED
        return ColumnType.DATE if self.is_date else ColumnType.CATEGORY

    def is_named(self, pattern: re.Pattern[str]) -> bool:
        return bool(pattern.fullmatch(" ".join(self.words)))
