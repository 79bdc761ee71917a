"""The one kind of error that bad input raises."""

import sys
from collections.abc import Collection, Iterable
from itertools import islice


class KNNError(ValueError):
    """Bad input. The message says what is wrong, where, and what to do."""


class CellTypeError(KNNError, TypeError):
    """A cell holds an object that cannot be a number."""


class MissingColumnsError(KNNError):
    """The queries lack features that the model uses; `columns` names them."""

    def __init__(self, message: str, columns: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.columns = tuple(columns)


def not_fitted(message: str) -> KNNError:
    """The error for using a model before `fit`. Where scikit-learn is in use, it is theirs too."""
    theirs = getattr(sys.modules.get("sklearn.exceptions"), "NotFittedError", AttributeError)
    error: KNNError = type("NotFittedError", (KNNError, theirs), {})(message)
    return error


def quoted(value: object, longest: int = 40) -> str:
    """A user's value as it appears inside a message: in quotes, on one line, and short."""
    text = " ".join(str(value).split())
    return f"'{text}'" if len(text) <= longest else f"'{text[:longest]}…'"


def listed(values: Collection[object], most: int = 6) -> str:
    """A few values for a message.

    >>> listed("abcd", most=2)
    "'a', 'b' and 2 more"
    """
    shown = ", ".join(quoted(value) for value in islice(values, most))
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"


def counted(count: int, noun: str) -> str:
    """A count with its noun.

    >>> counted(1, "row"), counted(1200, "row")
    ('1 row', '1,200 rows')
    """
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    """Refuse a setting that is not one of its choices."""
    if not isinstance(value, str | None) or value not in choices:
        raise KNNError(f"{name} must be one of {listed(choices)}, not {quoted(value)}.")
