"""Which column is the label, and whether it is a class or a number to predict."""

import re
from collections.abc import Sequence

import numpy as np

from knn_core.cells.spelling import LABEL_WORDS
from knn_core.cells.types import ColumnType
from knn_core.table.guesses import Reason
from knn_core.table.profile import Profile

ENOUGH_ROWS = 20  # fewer rows are no evidence for leaving a column out
MOST_CODED_CLASSES = 20

_SURELY = re.compile(rf"(.* )?({LABEL_WORDS})( (name|id|code|variable))?")
_LIKELY = re.compile(
    r"y|(.* )?(result|response|quality|satisfaction|failure|fraud|purchased|approved|passed)"
)
_PERHAPS = re.compile(r"category|type|kind|variety|cultivar|status|grade")
_OFTEN_PREDICTED = re.compile(r"(.* )?(price|mpg|yield|sales|profit|salary|charges|strength)")
_TRAIT = re.compile(r"sex|gender")
_UNLIKELY = re.compile(r"(.* )?(age|year|month|day|notes?|comments?|remarks?)")
_NAME_EVIDENCE = {_SURELY: 5, _OFTEN_PREDICTED: 4.2, _LIKELY: 2, _PERHAPS: 0.9, _UNLIKELY: -3}


def choose_label(candidates: Sequence[Profile], *, ends_table: bool) -> tuple[Profile, Reason]:
    """The likeliest label among the columns that are not ids, dates or constants; and why.

    `ends_table` is false where constant numbers follow the last candidate, as blank pixels do.
    """
    last = len(candidates) - 1

    def evidence(place: int) -> float:
        column = candidates[place]
        score = 3.0 if place == last and ends_table else 2.0 if place == 0 else -0.5
        score += sum(worth for name, worth in _NAME_EVIDENCE.items() if column.is_named(name))
        score += 2.5 * (column.is_named(_LIKELY) and place == last and holds_classes(column))
        score -= 1.5 * (column.is_named(_TRAIT) and place != last)
        # Looking through a wide table's numbers is slow, and could not lift one from the middle.
        if (score <= 0 and column.numbers) or not holds_classes(column):
            return score
        if column.numbers and not column.is_whole and place != last:
            return score  # a few fractions are an experiment's settings more often than classes
        score += 2.5 + 0.75 * (not column.numbers) + 0.5 * (len(column.counts) == 2)
        score += 0.9 * _comes_in_runs(column) - 2 * (column.counts.max() == 1 < len(column.counts))
        beside = candidates[place - 1 if place else min(1, last)]
        return float(score - 1.5 * _is_one_of_a_series(column, beside))

    place = max(reversed(range(len(candidates))), key=evidence)
    label = candidates[place]
    if label.numbers:
        for other in candidates:
            if not other.numbers and is_recoding(other, label):
                return other, Reason.TEXT_OF_CODE
    if any(label.is_named(name) for name, worth in _NAME_EVIDENCE.items() if worth > 0):
        return label, Reason.NAMED_AS_LABEL
    where = {0: Reason.FIRST_USABLE, len(candidates) - 1: Reason.LAST_USABLE}
    return label, where.get(place, Reason.LIKE_CLASSES)


def holds_classes(column: Profile) -> bool:
    """Whether a label column holds classes, as opposed to a number to predict."""
    if column.chosen_type is not None or not column.numbers:
        return column.chosen_type != ColumnType.NUMBER
    distinct, rows = len(column.counts), column.filled
    if not column.is_whole:
        return distinct <= min(5, rows // 3)
    if column.is_named(_SURELY) and column.words[-1] not in ("target", "outcome"):
        return True
    span = np.ptp(column.known) + 1
    if distinct <= MOST_CODED_CLASSES:
        return bool(distinct <= max(0.6 * rows, 2) or span == distinct)
    # Many codes count from 0 or 1 and are all used about as often, which measurements are not.
    coded = column.known.min() in (0, 1) and span == distinct
    return bool(coded and column.counts.min() >= max(3, column.counts.mean() / 4))


def is_recoding(column: Profile, label: Profile) -> bool:
    """Whether two columns sort the rows into just the same classes."""
    if column.numbers and not (
        column.is_whole and len(np.unique(column.known[:2000])) <= len(label.counts)
    ):
        return False
    classes = len(label.counts)
    if not 2 <= classes == len(column.counts) <= label.filled / 2:
        return False
    codes, labels = column.categories.codes, label.categories.codes
    codes, labels = codes[labels >= 0], labels[labels >= 0]
    if (codes < 0).any() or len(np.unique(codes * classes + labels)) != classes:
        return False
    shared_word = {word for word in column.words if len(word) > 2} & set(label.words)
    return label.filled >= ENOUGH_ROWS or bool(shared_word) or column.is_named(_SURELY)


def _comes_in_runs(column: Profile) -> bool:
    """Tables are often sorted by their label."""
    codes = column.categories.codes
    codes = codes[codes >= 0]
    return bool(
        len(codes) >= 6 and np.count_nonzero(np.diff(codes)) < len(column.counts) <= len(codes) / 3
    )


def _is_one_of_a_series(column: Profile, beside: Profile) -> bool:
    """Beside another column with the same values, a column is more likely a rating or a vote."""
    if beside is column:
        return False
    if not column.numbers:
        return (
            not beside.numbers
            and len(column.counts) > 2
            and np.array_equal(column.categories.names, beside.categories.names)
        )
    same_range = beside.is_whole and np.ptp(column.known) == np.ptp(beside.known) > 1
    return bool(same_range or (beside.is_whole and len(column.counts) > 10))
