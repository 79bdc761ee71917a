"""What a column is for, judged by its own name and values: a feature, an id, or nothing."""

import re

import numpy as np
import pandas as pd

from knn_core.cells.types import ColumnType
from knn_core.table.guesses import Guess, Reason, Role
from knn_core.table.label_choice import ENOUGH_ROWS
from knn_core.table.notation import DateNotation
from knn_core.table.profile import Profile

_SUBJECT = "patient|subject|specimen|participant|sample|animal|person|donor|customer|user|student"
SUBJECT_NAME = re.compile(rf"({_SUBJECT})( (id|no|nr|number|code|name|#))?")
_ID_NAME = re.compile(
    r"(.* )?(id|uid|uuid|guid|identifier)|id .*|\w*(passenger|customer|patient|user|row|sample)id"
    r"|(row|record|case|serial|obs|observation|s|sl|sr)( ?(no|nr|num|number|names?|#))"
    r"|#|编号|序号|学号"
)
# Such a number is an id only where it never repeats: an order number can also be a count.
_REFERENCE_NAME = re.compile(
    rf"(.* )?({_SUBJECT}|client|cust|employee|emp|staff|member|account|acct|order|invoice|policy"
    r"|transaction|ticket|roll|reg|registration|respondent|applicant|application|booking|loan"
    r"|product|item|ref|reference|phone|card) ?(id|no|nr|num|number|key|#)"
)
_PERSON_NAME = re.compile(
    r"(sur|first|last|family|given|fore|full) ?name|nachname|vorname|prenom|apellidos?"
)
_NUMBERING_NAME = re.compile(r"row|obs|index|idx|no|nr")
_NAME_NAME = re.compile(r"(.* )?name|nom|姓名|名称")
_REPLICATE_NAME = re.compile(r"(rep|repl|replicate)( (no|nr|number|id|#))?")
_PROSE_NAME = re.compile(r"notes?|comments?|remarks?|description|备注")


def guess_role(column: Profile, table: list[Profile]) -> Guess:
    if not column.filled:
        return Guess(Role.IGNORED, Reason.EMPTY)
    if column.is_constant:
        return Guess(Role.IGNORED, Reason.CONSTANT)
    if column.chosen_type is not None:
        return Guess(Role.FEATURE, Reason.GIVEN_A_TYPE)
    if column.is_vector:
        return Guess(Role.FEATURE, Reason.VECTORS)
    if isinstance(column.times, DateNotation):
        return Guess(Role.IGNORED, Reason.DATES)
    if column.times:
        return Guess(Role.FEATURE, Reason.DURATIONS)
    if column.numbers and not (column.is_whole or column.is_spelled_as_codes):
        return Guess(Role.FEATURE, Reason.NUMBERS)
    if guess := _by_name(column, is_first=column is table[0]) or _by_values(column, table):
        return guess
    return Guess(Role.FEATURE, Reason.NUMBERS if column.numbers else Reason.CATEGORIES)


def _by_name(column: Profile, *, is_first: bool) -> Guess | None:
    is_subject, is_id = column.is_named(SUBJECT_NAME), column.is_named(_ID_NAME)
    if column.is_named(_NUMBERING_NAME):  # NO is a gas too, and an index can be measured
        is_id = is_first or bool(column.is_whole and np.ptp(column.known) < 2 * column.filled)
    if is_id or is_subject or (column.is_named(_NAME_NAME) and not column.numbers):
        if column.distinct_share > (0.9 if is_subject else 0.7):
            return Guess(Role.ID, Reason.NAMED_AS_ID)
        if (is_subject or column.words == ["id"]) and len(column.counts) >= 5:
            return Guess(Role.GROUP, Reason.SHARED_ID)
    if column.is_named(_REFERENCE_NAME) and column.distinct_share > 0.9:
        return Guess(Role.ID, Reason.NAMED_AS_ID)
    if column.is_named(_PERSON_NAME) and not column.numbers:
        return Guess(Role.ID, Reason.NAMED_AS_ID)
    if column.is_named(_REPLICATE_NAME):
        return Guess(Role.IGNORED, Reason.REPLICATES)
    if column.is_named(_PROSE_NAME) and not column.numbers:
        return Guess(Role.IGNORED, Reason.NAMED_AS_TEXT)
    return None


def _by_values(column: Profile, table: list[Profile]) -> Guess | None:
    unnamed_first = column is table[0] and not column.words
    has_header = any(profile.words for profile in table)
    # Each time that pandas saves a table, it adds one more column of row numbers.
    is_index = not column.words and (column is table[0] or column.name.startswith("Unnamed: 0"))
    if is_index and has_header and column.distinct_share > (0.2 if column.numbers else 0.99):
        return Guess(Role.ID, Reason.ROW_NAMES)
    if _names_each_row(column):
        return Guess(Role.ID, Reason.ALL_DIFFERENT)
    if column.filled < ENOUGH_ROWS or (column.numbers and not column.is_whole):
        return None
    if not column.numbers:
        if column.distinct_share > 0.95:
            return Guess(Role.ID, Reason.ALL_DIFFERENT)
        return Guess(Role.IGNORED, Reason.MOSTLY_DIFFERENT) if column.distinct_share > 0.5 else None
    # A counter stays one when rows are shuffled, or a few are deleted.
    if (
        column.filled <= np.ptp(column.known) + 1 <= 1.25 * column.filled
        and column.distinct_share == 1
    ):
        return Guess(Role.ID, Reason.ROW_COUNTER)
    if (
        column is table[0]
        and column.distinct_share > 0.9
        and _is_serial(column, table, unnamed_first)
    ):
        return Guess(Role.ID, Reason.SERIAL_NUMBERS)
    return None


def _names_each_row(column: Profile) -> bool:
    """Text in which nothing repeats is as far from one row as from any other."""
    if column.type not in (ColumnType.CATEGORY, ColumnType.TEXT):
        return False
    return column.distinct_share == 1 and column.filled >= max(3, len(column.cells) / 2)


def _is_serial(column: Profile, table: list[Profile], unnamed: bool) -> bool:
    """Whole numbers that only ever rise; or long unnamed ones that track no other column."""
    if len(column.known) == len(column.cells) and (np.diff(column.known) > 0).all():
        return unnamed or bool(np.ptp(column.known) < 5 * column.filled)
    if not unnamed or np.median(column.known) < 1e5:
        return False
    numeric = [profile.numbers.values[:2000] for profile in table[:50] if profile.numbers]
    correlations = pd.DataFrame(np.column_stack(numeric)).corr("spearman").iloc[0, 1:]
    return not (correlations.abs() > 0.4).any()
