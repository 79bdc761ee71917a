"""Notices about the cells of a column that were not used just as they stand."""

import numpy as np

from knn_core.cells.numbers import Numbers
from knn_core.messages import Message, joined, plural, quoted
from knn_core.table.notation import DateNotation, Notation
from knn_core.table.profile import Profile

MOST_SPELLINGS = 4


def repairs_of(column: Profile, *, is_measured: bool) -> list[Message]:
    """`is_measured` is false for a label's classes, among which -1 or 99 is just a class."""
    name, numbers = quoted(column.name), column.numbers
    if not numbers:
        return _respellings(column)
    if column.times:
        return _time_notices(column, column.times, numbers, is_measured=is_measured)
    notices = numbers.notices(column.name, _place)
    if column.unit:
        notices.insert(
            0, Message("{name} holds numbers in {unit}.", name=name, unit=quoted(column.unit))
        )
    if is_measured and column.missing_codes and not column.is_literal:
        notices.append(missing_code_notice(column))
    return notices


def missing_code_notice(column: Profile) -> Message:
    return plural(
        "In {name}, {codes} looks like a code for a missing value, so {count} cell was read as a "
        "blank. Read the column literally to keep it.",
        "In {name}, {codes} looks like a code for a missing value, so {count:,} cells were read as "
        "blanks. Read the column literally to keep them.",
        int(np.isin(column.known, column.missing_codes).sum()),
        name=quoted(column.name),
        codes=joined([f"{code:.15g}" for code in column.missing_codes], " / "),
    )


def _time_notices(
    column: Profile, notation: Notation, numbers: Numbers, *, is_measured: bool
) -> list[Message]:
    name = quoted(column.name)
    if isinstance(notation, DateNotation):
        unit = Message("{name} holds dates, counted in days since 1970.", name=name)
        doubt = Message("no date in the column shows whether the day or the month comes first")
    else:
        unit = Message("{name} holds times, counted in seconds.", name=name)
        doubt = Message("it has no unit")
    notices: list[Message] = [unit] if is_measured else []
    if len(rows := numbers.strays):
        why = Message("it is not a date or a time")
        notices.append(numbers.notice(column.name, rows, _place, Message("a blank"), why))
    if is_measured and len(rows := numbers.guesses):
        reading = str(notation.spelled(numbers.values[rows[0]]))
        notices.append(numbers.notice(column.name, rows, _place, reading, doubt))
    return notices


def _respellings(column: Profile) -> list[Message]:
    if not (respelled := column.categories.respelled):
        return []
    pairs: list[str] = [
        Message("{a} as {b}", a=quoted(a), b=quoted(b)) for a, b in respelled[:MOST_SPELLINGS]
    ]
    if len(respelled) > MOST_SPELLINGS:
        pairs.append("…")
    return [
        Message("In {name}, counted {pairs}.", name=quoted(column.name), pairs=joined(pairs, ", "))
    ]


def _place(row: int) -> Message:
    return Message("row {row}", row=row + 1)
