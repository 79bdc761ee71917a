"""Whether a label is a class to vote on or a number to average."""

import re

import numpy as np

from knn_core.cells.spelling import LABEL_WORDS
from knn_core.cells.types import ColumnType
from knn_core.table.profile import Profile

LABEL_NAME = re.compile(rf"(.* )?({LABEL_WORDS})( (name|id|code|variable))?")
MOST_CODED_CLASSES = 20  # as many as a mark out of 20 has; more need evidence of being codes
MOST_NAMED_CLASSES = 1000  # under a name such as "class"; the largest common benchmarks have 1,000


def holds_classes(column: Profile) -> bool:
    """Whether a label column holds classes, as opposed to a number to predict."""
    if column.chosen_type is not None or not column.numbers:
        return column.chosen_type not in (ColumnType.NUMBER, ColumnType.DATE)
    distinct, rows = len(column.counts), column.filled
    is_few = distinct <= MOST_CODED_CLASSES
    if column.is_spelled_as_codes and (distinct <= 5 or (is_few and distinct <= rows / 2)):
        return True
    if not column.is_whole:
        return distinct <= min(5, rows // 3)
    span = np.ptp(column.known) + 1
    if column.is_named(LABEL_NAME) and column.words[-1] not in ("target", "outcome"):
        # Classes repeat, and where there are hundreds they are numbered with few gaps.
        is_numbering = distinct <= 100 or (distinct <= MOST_NAMED_CLASSES and span <= 2 * distinct)
        return bool(is_few or (is_numbering and distinct <= rows / 2))
    if is_few:
        return bool(distinct <= max(0.6 * rows, 2) or span == distinct)
    # Many codes count from 0 or 1 and are all used about as often, which measurements are not.
    coded = column.known.min() in (0, 1) and span == distinct
    return bool(coded and column.counts.min() >= max(3, column.counts.mean() / 4))
