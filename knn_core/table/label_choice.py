"""Which column is the label, and which others might be."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from knn_core.table.guesses import Reason
from knn_core.table.label_evidence import Candidate
from knn_core.table.label_type import LABEL_NAME
from knn_core.table.profile import Profile

ENOUGH_ROWS = 20  # in fewer rows, a pattern in the values may be chance
SURE_LEAD = 2  # points over the next column: more than the end of a table has over its start
MOST_RIVALS = 2


@dataclass(frozen=True)
class LabelChoice:
    label: Profile
    reason: Reason
    rivals: tuple[str, ...] = ()  # the next likeliest columns; none if the choice is sure


def choose_label(columns: Sequence[Profile], *, ends_table: bool) -> LabelChoice:
    """The likeliest label among the columns that are not ids, dates or constants."""
    candidates = [Candidate(columns, place, ends_table) for place in range(len(columns))]
    # Of two that are level, the later column wins.
    best, *others = sorted(candidates, key=lambda c: (c.points, c.place), reverse=True)
    label, reason = best.column, _reason(best)
    if label.numbers:
        for other in columns:
            if not other.numbers and is_recoding(other, label):
                label, reason = other, Reason.TEXT_OF_CODE
                break
    others = [other for other in others if other.column is not label]
    if not others or _is_sure(best, others):
        return LabelChoice(label, reason)
    # The last column is always offered, as an amount to predict has little else to show for it.
    rivals = sorted(others, key=lambda other: other is not others[0] and not other.is_last)
    return LabelChoice(label, reason, tuple(rival.column.name for rival in rivals[:MOST_RIVALS]))


def _reason(best: Candidate) -> Reason:
    if best.has_telling_name:
        return Reason.NAMED_AS_LABEL
    if best.is_last:
        return Reason.LAST_USABLE
    return Reason.FIRST_USABLE if best.is_first else Reason.LIKE_CLASSES


def _is_sure(best: Candidate, others: Sequence[Candidate]) -> bool:
    """Place alone cannot tell one yes/no column from another, unless no column has a name."""
    if best.points - others[0].points < SURE_LEAD:
        return False
    if best.has_telling_name or not best.column.words:
        return True
    return not any(best.column.has_values_of(other.column) for other in others if other.points > 0)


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
    return label.filled >= ENOUGH_ROWS or bool(shared_word) or column.is_named(LABEL_NAME)
