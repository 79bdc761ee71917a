"""The one kind of error that bad input raises."""

import errno
import sys
from collections.abc import Collection
from typing import Any

from knn_core.messages import Message, listed, quoted


class KNNError(ValueError):
    """Bad input. The message says what is wrong, where, and what to do."""

    def __init__(self, template: str, /, **values: Any) -> None:
        self.message = template if isinstance(template, Message) else Message(template, **values)
        super().__init__(self.message)


class CellTypeError(KNNError, TypeError):
    """A cell holds an object that cannot be a number."""


class MissingColumnsError(KNNError):
    """The queries lack features that the model uses; `columns` names them."""

    def __init__(self, message: str, columns: Collection[str] = ()) -> None:
        super().__init__(message)
        self.columns = tuple(columns)


class NotFittedError(KNNError):
    """A model was used before `fit`. Raise it through `not_fitted`."""

    def __reduce__(self) -> tuple[Any, ...]:
        return not_fitted, self.args


def not_fitted(message: str) -> NotFittedError:
    """Where scikit-learn is in use, this is its error too, which pipelines expect."""
    theirs = getattr(sys.modules.get("sklearn.exceptions"), "NotFittedError", AttributeError)
    error: NotFittedError = type("NotFittedError", (NotFittedError, theirs), {})(message)
    return error


def os_reason(error: OSError) -> str:
    """The system's reason for a failure, as a message where it is one of the usual ones."""
    reasons: dict[int | None, str] = {
        errno.ENOENT: Message("No such file or directory"),
        errno.EACCES: Message("Permission denied"),
        errno.EISDIR: Message("Is a directory"),
        errno.ENOSPC: Message("No space left on device"),
    }
    return reasons.get(error.errno, error.strerror or str(error))


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    """Refuse a setting that is not one of its choices."""
    if not isinstance(value, str | None) or value not in choices:
        raise KNNError(
            "{name} must be one of {choices}, not {value}.",
            name=name,
            choices=listed(choices, 10),
            value=quoted(value),
        )
