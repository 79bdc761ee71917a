"""What a check reports."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from knn_core.messages import Message
from knn_core.table import Settings


class Kind(StrEnum):
    LEAK = "leak"
    DOMINANCE = "dominance"
    NO_GAIN = "no gain"
    RARE_CLASS = "rare class"
    CONFLICT = "conflict"
    COPIES = "copies"
    MISLABEL = "mislabel"


@dataclass(frozen=True)
class Finding:
    """The fix is new `settings`; new `labels` by table row, where None clears one; table rows to
    be `removed`; or else tuning."""

    kind: Kind
    message: Message
    fix: Message
    settings: Settings | None = None
    labels: Mapping[int, Any] = field(default_factory=dict)
    removed: Sequence[int] = ()


class Unchecked(NamedTuple):
    """A check that could not be made, which is not the same as one that found nothing."""

    message: Message


Results = Iterator[Finding | Unchecked]
