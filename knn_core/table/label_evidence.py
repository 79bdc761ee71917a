"""The evidence that a column is the label: a table of tests, and the points that each is worth."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from knn_core.table.label_type import LABEL_NAME, holds_classes
from knn_core.table.profile import POSTCODE_NAME, Profile

_OUTCOME_NAME = re.compile(
    r"y|(.* )?(result|response|decision|quality|satisfaction|failure|fraud|spam|purchased|bought"
    r"|approved|accepted|admit(ted)?|passed|attrition|churned|exited|default(ed)?|died|death"
    r"|survival|disease|winner)( (flag|status))?|.*(等级|结果)"
)
_AMOUNT_NAME = re.compile(r"(.* )?(price|mpg|yield|sales|profit|salary|charges|strength)")
_KIND_NAME = re.compile(r"category|type|kind|variety|cultivar|status|grade")
_TRAIT_NAME = re.compile(r"sex|gender")
_BACKGROUND_NAME = re.compile(r"(.* )?(age|year|month|day|notes?|comments?|remarks?)|years .*")

MOST_COMPARED_COLUMNS, MOST_COMPARED_ROWS = 50, 2000  # so that a large table is guessed quickly


@dataclass(frozen=True)
class Candidate:
    """A column that could be the label, among the others that could."""

    table: Sequence[Profile]
    place: int
    ends_table: bool  # false where constant numbers follow the last candidate, as blank pixels do

    @property
    def column(self) -> Profile:
        return self.table[self.place]

    @property
    def is_first(self) -> bool:
        return self.place == 0

    @property
    def is_last(self) -> bool:
        return self.place == len(self.table) - 1

    @property
    def has_telling_name(self) -> bool:
        names = (LABEL_NAME, _AMOUNT_NAME, _OUTCOME_NAME, _KIND_NAME)
        return any(map(self.column.is_named, names))

    @cached_property
    def points(self) -> float:
        points = self._total(_NAME_AND_PLACE)
        # Counting a wide table's values is slow, and could not lift a number from its middle.
        if points <= 0 and self.column.numbers and len(self.table) > MOST_COMPARED_COLUMNS:
            return points
        return points + self._total(_CLASSES) if self._looks_like_classes() else points

    def _total(self, tests: Sequence["Test"]) -> float:
        return sum(test.points for test in tests if test.passes(self))

    def _looks_like_classes(self) -> bool:
        column = self.column
        if column.numbers and not column.is_whole and not self.is_last:
            return False  # a few fractions are an experiment's settings more often than classes
        return holds_classes(column)


@dataclass(frozen=True)
class Test:
    name: str
    points: float
    passes: Callable[[Candidate], bool]


def _named(pattern: re.Pattern[str]) -> Callable[[Candidate], bool]:
    return lambda candidate: candidate.column.is_named(pattern)


def _is_closing_outcome(candidate: Candidate) -> bool:
    column = candidate.column
    return candidate.is_last and column.is_named(_OUTCOME_NAME) and holds_classes(column)


def _is_inner_number(candidate: Candidate) -> bool:
    is_inner = not (candidate.is_first or candidate.is_last)
    return is_inner and bool(candidate.column.numbers) and not candidate.has_telling_name


def _comes_in_runs(candidate: Candidate) -> bool:
    """Tables are often sorted by their label."""
    codes, classes = candidate.column.categories.codes, len(candidate.column.counts)
    codes = codes[codes >= 0]
    return bool(len(codes) >= 6 and np.count_nonzero(np.diff(codes)) < classes <= len(codes) / 3)


def _is_one_of_a_series(candidate: Candidate) -> bool:
    """Beside another column with the same values, a column is more likely a rating or a vote."""
    if len(candidate.table) == 1:
        return False
    column, beside = candidate.column, candidate.table[abs(candidate.place - 1)]
    if not column.numbers:
        return len(column.counts) > 2 and column.has_values_of(beside)
    same_range = beside.is_whole and np.ptp(column.known) == np.ptp(beside.known) > 1
    return bool(same_range or (beside.is_whole and len(column.counts) > 10))


def _follows_a_measurement(candidate: Candidate) -> bool:
    """Whether two classes differ clearly in some number: a correlation of 0.4 or more."""
    column = candidate.column
    if len(column.counts) != 2 or len(candidate.table) > MOST_COMPARED_COLUMNS:
        return False
    rows = slice(None, None, len(column.cells) // MOST_COMPARED_ROWS + 1)
    codes = column.categories.codes[rows]
    for other in candidate.table:
        if other is not column and other.numbers:
            values = other.numbers.values[rows]
            both = (codes >= 0) & ~np.isnan(values)
            if both.sum() >= 100:  # in fewer rows, chance alone can reach 0.4
                with np.errstate(all="ignore"):
                    if abs(np.corrcoef(codes[both], values[both])[0, 1]) >= 0.4:
                        return True
    return False


# The points are fitted to public tables, and keep this order: a label's name outweighs any place;
# classes at either end outweigh a number at the end; and the end outweighs the start.
_NAME_AND_PLACE = (
    Test("is a candidate", -0.5, lambda _: True),
    Test("comes last", 3.5, lambda c: c.is_last and c.ends_table),
    Test("comes first", 2.5, lambda c: c.is_first and not (c.is_last and c.ends_table)),
    Test("is named as a label", 5, _named(LABEL_NAME)),
    Test("is named as an amount that is often predicted", 4.2, _named(_AMOUNT_NAME)),
    Test("is named as an outcome", 2, _named(_OUTCOME_NAME)),
    Test("is an outcome's classes, and comes last", 2.5, _is_closing_outcome),
    Test("is named as a kind of thing", 0.9, _named(_KIND_NAME)),
    Test("is named as background", -3, _named(_BACKGROUND_NAME)),
    Test("is named as a postcode", -3, _named(POSTCODE_NAME)),
    Test("is a trait, and not last", -1.5, lambda c: _named(_TRAIT_NAME)(c) and not c.is_last),
)
# These are tried only on a column that looks like classes.
_CLASSES = (
    Test("holds classes", 2.5, lambda _: True),
    Test("holds words", 0.75, lambda c: not c.column.numbers),
    Test("has two classes", 0.5, lambda c: len(c.column.counts) == 2),
    Test("comes in runs", 0.9, _comes_in_runs),
    Test("follows a measurement", 0.3, _follows_a_measurement),
    Test("is a number in the middle", -1, _is_inner_number),
    Test("is one of a series", -1.5, _is_one_of_a_series),
    Test("never repeats", -2, lambda c: c.column.counts.max() == 1 < len(c.column.counts)),
)
