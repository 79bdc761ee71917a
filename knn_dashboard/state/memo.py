"""A cache of one visitor's latest results."""

from collections.abc import Callable
from typing import Any, TypeVar

from knn_core.space import SpaceSettings
from knn_core.table.settings import ColumnSettings
from knn_core.voting import VotingSettings

Value = TypeVar("Value")
_PLAIN = (str, int, float, tuple, list, dict, ColumnSettings, SpaceSettings, VotingSettings)


class Memo:
    """Keeps the latest value under each name, so its size is bounded.

    Tables and models are never changed in place, so they are compared by identity: unlike a
    sampled hash, that cannot miss an edit, and unlike a full one it costs nothing.
    """

    def __init__(self) -> None:
        self._slots: dict[str, tuple[tuple[Any, ...], Any]] = {}

    def get(self, name: str, inputs: tuple[Any, ...], compute: Callable[[], Value]) -> Value:
        slot = self._slots.get(name)
        if slot is None or not all(map(same, slot[0], inputs)):
            slot = self._slots[name] = inputs, compute()
        value: Value = slot[1]
        return value

    def copy(self) -> "Memo":
        other = Memo()
        other._slots.update(self._slots)
        return other

    def clear(self, but: str | None = None) -> None:
        self._slots = {name: slot for name, slot in self._slots.copy().items() if name == but}


def same(a: Any, b: Any) -> bool:
    return a is b or (isinstance(a, _PLAIN) and isinstance(b, _PLAIN) and a == b)
