"""Guesses each column's role and type. A guess that was kept is not made again."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from knn_core.cells.types import ColumnType
from knn_core.errors import KNNError
from knn_core.table.guesses import Guess, Guesses, Reason, Role
from knn_core.table.label_choice import ENOUGH_ROWS, choose_label, holds_classes, is_recoding
from knn_core.table.profile import Profile
from knn_core.table.settings import TYPES

ENOUGH_FOR_A_TYPE = 3  # values; the first two typed into a column may be amounts or codes alike

_SUBJECT = "patient|subject|specimen|participant|sample|animal|person|donor|customer|user|student"
_SUBJECT_NAME = re.compile(rf"({_SUBJECT})( (id|no|nr|number|code|name|#))?")
_ID_NAME = re.compile(
    r"(.* )?(id|uid|uuid|guid|identifier)|id .*|\w*(passenger|customer|patient|user|row|sample)id"
    r"|(row|record|case|serial|obs|observation|s|sl|sr)( ?(no|nr|num|number|names?|#))"
    r"|#|编号|序号|学号"
)
_NUMBERING_NAME = re.compile(r"row|obs|index|idx|no|nr")
_NAME_NAME = re.compile(r"(.* )?name|nom|姓名|名称")
_REPLICATE_NAME = re.compile(r"(rep|repl|replicate)( (no|nr|number|id|#))?")
_PROSE_NAME = re.compile(r"notes?|comments?|remarks?|description|备注")


def complete(
    kept: Guesses, table: list[Profile], chosen: Mapping[str, Role], declared: Mapping[str, str]
) -> Guesses:
    """The kept guesses, with new ones wherever there were none.

    `chosen` has the roles that the user gave, and `declared` those that the file gave.
    """
    own = {}
    for column in table:
        if column.name in kept.own:
            guess = kept.own[column.name]
        elif declared.get(column.name, Role.LABEL) != Role.LABEL:
            guess = Guess(Role(declared[column.name]), Reason.DECLARED)
        else:
            guess = _guess_role(column, table)
        own[column.name] = guess if guess.type else replace(guess, type=_guess_type(column))

    name = kept.label
    if name is not None and name in own and _is_still_the_label(name, chosen):
        with_label = {other: guess for other, guess in kept.with_label.items() if other in own}
    else:
        with_label = _guess_with_label(table, own, chosen, declared)
    for column in table:
        if (found := with_label.get(column.name)) and found.type is None:
            kind = _guess_label_type(column) if found.role is Role.LABEL else own[column.name].type
            with_label[column.name] = replace(found, type=kind)
    return Guesses(own, with_label)


def _is_still_the_label(name: str, chosen: Mapping[str, Role]) -> bool:
    return chosen[name] is Role.LABEL if name in chosen else Role.LABEL not in chosen.values()


def _guess_type(column: Profile) -> str | None:
    if column.chosen_type is not None or column.filled < ENOUGH_FOR_A_TYPE:
        return None
    return column.type if column.type in TYPES else None


def _guess_label_type(label: Profile) -> str | None:
    if _guess_type(label) is None:
        return None
    if not holds_classes(label):
        return ColumnType.NUMBER
    # Beside codes, a word such as NA is a blank. Read as categories, it would become a class.
    return None if label.numbers and label.filled < label.cells.count() else ColumnType.CATEGORY


def _guess_with_label(
    table: list[Profile],
    own: Mapping[str, Guess],
    chosen: Mapping[str, Role],
    declared: Mapping[str, str],
) -> dict[str, Guess]:
    """The label, and the roles that follow from it."""
    free = [column for column in table if column.name not in chosen]
    declared_labels = [column for column in free if declared.get(column.name) == Role.LABEL]
    guesses = {}
    if Role.LABEL in chosen.values():
        label = next(column for column in table if chosen.get(column.name) is Role.LABEL)
        reason = Reason.CHOSEN
    elif declared_labels:
        label, reason = declared_labels[0], Reason.DECLARED
        guesses = {c.name: Guess(Role.IGNORED, Reason.SECOND_LABEL) for c in declared_labels[1:]}
    elif free:
        ends_table = not all(c.numbers and c.filled and c.is_constant for c in free[-2:])
        label, reason = choose_label(_label_candidates(free, own), ends_table=ends_table)
    else:
        raise KNNError("No column is left to be the label. Choose one.")
    guesses[label.name] = Guess(Role.LABEL, reason)

    if holds_classes(label):
        for column in free:
            is_used = own[column.name].role in (Role.FEATURE, Role.GROUP)
            if is_used and column.name not in guesses and is_recoding(column, label):
                guesses[column.name] = Guess(Role.IGNORED, Reason.RECODED_LABEL)

    roles = {name: guess.role for name, guess in {**own, **guesses}.items()} | dict(chosen)
    spare = [column for column in free if column is not label and column.filled]
    if spare and Role.FEATURE not in roles.values():
        best = max(
            reversed(spare),
            key=lambda c: (not c.is_constant, c.numbers is not None or c.distinct_share < 0.5),
        )
        guesses[best.name] = Guess(Role.FEATURE, Reason.ONLY_FEATURE)
    return guesses


def _label_candidates(free: list[Profile], own: Mapping[str, Guess]) -> list[Profile]:
    usable = [profile for profile in free if own[profile.name].role is Role.FEATURE]
    last = free[-1]
    if last.filled and not any(map(holds_classes, usable)):
        # With no classes elsewhere, it is one class so far, or classes with an id's name.
        role = own[last.name].role
        is_one_class = last.is_constant and not last.numbers
        is_by_name = role in (Role.ID, Role.GROUP) and last.distinct_share < 1
        if is_one_class or (is_by_name and (not last.numbers or role is Role.GROUP)):
            return [*usable, last]
    return usable if len(usable) > 1 else [p for p in free if p.filled][-1:] + usable or free


def _guess_role(column: Profile, table: list[Profile]) -> Guess:
    if not column.filled:
        return Guess(Role.IGNORED, Reason.EMPTY)
    if column.is_constant:
        return Guess(Role.IGNORED, Reason.CONSTANT)
    if column.chosen_type is not None:
        return Guess(Role.FEATURE, Reason.GIVEN_A_TYPE)
    if column.is_date:
        return Guess(Role.IGNORED, Reason.DATES)
    if column.numbers and not column.is_whole:
        return Guess(Role.FEATURE, Reason.NUMBERS)
    if guess := _by_name(column, is_first=column is table[0]) or _by_values(column, table):
        return guess
    return Guess(Role.FEATURE, Reason.NUMBERS if column.numbers else Reason.CATEGORIES)


def _by_name(column: Profile, *, is_first: bool) -> Guess | None:
    is_subject, is_id = column.is_named(_SUBJECT_NAME), column.is_named(_ID_NAME)
    if column.is_named(_NUMBERING_NAME):  # NO is a gas too, and an index can be measured
        is_id = is_first or bool(column.is_whole and np.ptp(column.known) < 2 * column.filled)
    if is_id or is_subject or (column.is_named(_NAME_NAME) and not column.numbers):
        if column.distinct_share > (0.9 if is_subject else 0.7):
            return Guess(Role.ID, Reason.NAMED_AS_ID)
        if (is_subject or column.words == ["id"]) and len(column.counts) >= 5:
            return Guess(Role.GROUP, Reason.SHARED_ID)
    if column.is_named(_REPLICATE_NAME):
        return Guess(Role.IGNORED, Reason.REPLICATES)
    if column.is_named(_PROSE_NAME) and not column.numbers:
        return Guess(Role.IGNORED, Reason.NAMED_AS_TEXT)
    return None


def _by_values(column: Profile, table: list[Profile]) -> Guess | None:
    unnamed_first = column is table[0] and not column.words
    has_header = any(profile.words for profile in table)
    if unnamed_first and has_header and column.distinct_share > (0.2 if column.numbers else 0.99):
        return Guess(Role.ID, Reason.ROW_NAMES)
    if column.filled < ENOUGH_ROWS:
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


def _is_serial(column: Profile, table: list[Profile], unnamed: bool) -> bool:
    """Whole numbers that only ever rise; or long unnamed ones that track no other column."""
    if len(column.known) == len(column.cells) and (np.diff(column.known) > 0).all():
        return unnamed or bool(np.ptp(column.known) < 5 * column.filled)
    if not unnamed or np.median(column.known) < 1e5:
        return False
    numeric = [profile.numbers.values[:2000] for profile in table[:50] if profile.numbers]
    correlations = pd.DataFrame(np.column_stack(numeric)).corr("spearman").iloc[0, 1:]
    return not (correlations.abs() > 0.4).any()
