"""Guesses each column's role and type. A guess that was kept is not made again."""

from collections.abc import Mapping
from dataclasses import replace

from knn_core.cells.types import ColumnType
from knn_core.errors import KNNError
from knn_core.table.guesses import Guess, Guesses, Reason, Role
from knn_core.table.label_choice import ENOUGH_ROWS, LabelChoice, choose_label, is_recoding
from knn_core.table.label_type import LABEL_NAME, holds_classes
from knn_core.table.last_resorts import last_resorts
from knn_core.table.profile import Profile
from knn_core.table.role_rules import guess_role
from knn_core.table.settings import TYPES

ENOUGH_FOR_A_TYPE = 3  # values; the first two typed into a column may be amounts or codes alike


def complete(
    kept: Guesses,
    table: list[Profile],
    chosen: Mapping[str, Role],
    declared: Mapping[str, str],
    *,
    has_label: bool = True,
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
            guess = guess_role(column, table)
        own[column.name] = guess if guess.type else replace(guess, type=_guess_type(column))

    name = kept.label
    rivals: tuple[str, ...]
    if not has_label:
        with_label, rivals = last_resorts(table, own, chosen), ()
    elif name is not None and name in own and _is_still_the_label(name, chosen):
        with_label = {other: guess for other, guess in kept.with_label.items() if other in own}
        rivals = () if name in chosen else kept.rivals
        label = next(column for column in table if column.name == name)
        new = [column for column in table if column.name not in kept.own]
        with_label = _recodings(new, label, own) | with_label
    else:
        choice = _find_label(table, own, chosen, declared)
        with_label, rivals = _guess_with_label(choice, table, own, chosen, declared), choice.rivals
    for column in table:
        if (found := with_label.get(column.name)) and found.type is None:
            kind = _guess_label_type(column) if found.role is Role.LABEL else own[column.name].type
            with_label[column.name] = replace(found, type=kind)
    return Guesses(own, with_label, rivals)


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
        return label.type
    # Beside codes, a word such as NA is a blank. Read as categories, it would become a class.
    return None if label.numbers and label.filled < label.cells.count() else ColumnType.CATEGORY


def _find_label(
    table: list[Profile],
    own: Mapping[str, Guess],
    chosen: Mapping[str, Role],
    declared: Mapping[str, str],
) -> LabelChoice:
    free = [column for column in table if column.name not in chosen]
    for column in table:
        if chosen.get(column.name) is Role.LABEL:
            return LabelChoice(column, Reason.CHOSEN)
    for column in free:
        if declared.get(column.name) == Role.LABEL:
            return LabelChoice(column, Reason.DECLARED)
    if not free:
        raise KNNError("No column is left to be the label. Choose one.")
    ends_table = not all(c.numbers and c.filled and c.is_constant for c in free[-2:])
    return choose_label(_label_candidates(free, own), ends_table=ends_table)


def _guess_with_label(
    choice: LabelChoice,
    table: list[Profile],
    own: Mapping[str, Guess],
    chosen: Mapping[str, Role],
    declared: Mapping[str, str],
) -> dict[str, Guess]:
    """The label, and the roles that follow from it."""
    label, free = choice.label, [column for column in table if column.name not in chosen]
    guesses = {}
    if choice.reason is Reason.DECLARED:
        seconds = [column.name for column in free if declared.get(column.name) == Role.LABEL]
        guesses = dict.fromkeys(seconds, Guess(Role.IGNORED, Reason.SECOND_LABEL))
    guesses[label.name] = Guess(Role.LABEL, choice.reason)

    guesses = _recodings(free, label, own) | guesses
    return guesses | last_resorts(table, {**own, **guesses}, chosen)


def _recodings(
    columns: list[Profile], label: Profile, own: Mapping[str, Guess]
) -> dict[str, Guess]:
    """Those of the columns that would give the label away."""
    used = [c for c in columns if own[c.name].role in (Role.FEATURE, Role.GROUP)]
    return {
        column.name: Guess(Role.IGNORED, Reason.RECODED_LABEL)
        for column in used
        if column is not label and holds_classes(label) and is_recoding(column, label)
    }


def _label_candidates(free: list[Profile], own: Mapping[str, Guess]) -> list[Profile]:
    free = [column for column in free if not column.is_vector] or free
    last = free[-1]
    # In an exercise of a few rows, each may have a class of its own.
    usable = [
        column
        for column in free
        if own[column.name].role is Role.FEATURE
        or (
            own[column.name].reason is Reason.ALL_DIFFERENT
            and column.filled < ENOUGH_ROWS
            and (column is last or column.is_named(LABEL_NAME))
        )
    ]
    if last.filled and not any(map(holds_classes, usable)):
        # With no classes elsewhere, it is one class so far, or classes with an id's name.
        role = own[last.name].role
        is_one_class = last.is_constant and not last.numbers
        is_by_name = role in (Role.ID, Role.GROUP) and last.distinct_share < 1
        if is_one_class or (is_by_name and (not last.numbers or role is Role.GROUP)):
            return [*usable, last]
    return usable if len(usable) > 1 else [p for p in free if p.filled][-1:] + usable or free
