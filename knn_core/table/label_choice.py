"""Which column is the label, and whether it is a class or a number to predict."""

import re
from collections.abc import Sequence

import numpy as np

from knn_core.table.profile import Profile

ENOUGH_ROWS = 20  # fewer rows are no evidence for leaving a column out
MOST_CODED_CLASSES = 20

_SURELY = re.compile(
    r"(.* )?(class|classe|klasse|clase|label|target|outcome|diagnosis|species|survived|churn"
    r"|类别|标签|分类)( (name|id|code|variable))?"
)
_LIKELY = re.compile(
    r"y|(is|has) .*|(.* )?(category|type|kind|variety|cultivar|result|response|status|quality"
    r"|grade)"
)
_OFTEN_PREDICTED = re.compile(r"(.* )?(price|mpg|yield|sales|salary|charges|strength)")
_UNLIKELY = re.compile(r"(.* )?(sex|gender|age|year|month|day|notes?|comments?|remarks?)")


def choose_label(candidates: Sequence[Profile]) -> tuple[Profile, str]:
    """The likeliest label among the columns that are not ids, dates or constants; and why."""

    def evidence(place: int) -> float:
        column = candidates[place]
        score = {0: 2.0, len(candidates) - 1: 3.0}.get(place, 0)
        score += 6 * column.is_named(_SURELY) + 2 * column.is_named(_LIKELY)
        score += 4 * column.is_named(_OFTEN_PREDICTED) - 3 * column.is_named(_UNLIKELY)
        # Looking through a wide table's numbers is slow, and could not lift one from the middle.
        if score <= 0 and column.numbers:
            return score
        if holds_classes(column):
            score += 2.5 + 0.75 * (not column.numbers) + 0.5 * (len(column.counts) == 2)
            score += 1.25 * _comes_in_runs(column) - 2 * (column.counts.max() == 1)
            beside = candidates[place - 1 if place else min(1, len(candidates) - 1)]
            score -= 1.5 * _is_one_of_a_series(column, beside)
        return score

    place = max(reversed(range(len(candidates))), key=evidence)
    label = candidates[place]
    if label.numbers:
        for other in candidates:
            if not other.numbers and is_recoding(other, label):
                return other, "the text form of the label's code"
    if label.is_named(_SURELY) or label.is_named(_LIKELY) or label.is_named(_OFTEN_PREDICTED):
        return label, "its name suggests a label"
    where = {0: "the first usable column", len(candidates) - 1: "the last usable column"}
    return label, where.get(place, "the column that most looks like classes")


def holds_classes(column: Profile) -> bool:
    """Whether a label column holds classes, as opposed to a number to predict."""
    if column.chosen_type is not None or not column.numbers:
        return column.chosen_type != "number"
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
    """Small whole numbers are more likely a rating than a class beside others of the same range."""
    if not column.numbers or not beside.is_whole or beside is column:
        return False
    return bool(len(column.counts) > 10 or np.ptp(column.known) == np.ptp(beside.known) > 1)
