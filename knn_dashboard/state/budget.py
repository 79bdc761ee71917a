"""One memory budget for the whole server.

Tables must stay, but what is computed from them can be dropped and made again. So large work takes
turns, and a table is let in only if the largest work of any visitor would still have room beside
all the tables. What is in use is measured; only what a run will need is estimated.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from weakref import WeakSet

import psutil

from knn_core import KNNError, progress
from knn_core.limits import AMPLE_MB, MB, memory_mb
from knn_dashboard.state.allocator import keep_little_spare_memory, release_freed_memory

SMALL = 16 * MB  # work that needs less never waits, and is never refused
MODEST = 120 * MB  # 100,000 x 20 needs less, and so may use the room that larger work must leave
LEFT_FOR_MODEST = 40 * MB
LEFT_BEHIND = 0.25  # of a run's need: what stays after it, such as a download
MARGIN = 40 * MB  # for small work, and for files on their way in
SERVER_ITSELF = 400 * MB  # with every library loaded
POLL = 0.1  # seconds


class NoRoomError(KNNError):
    """The server lacks the memory; there is nothing wrong with the input."""


@dataclass(eq=False)
class Account:
    """One visitor's part in the budget."""

    need: int = 0  # bytes, beyond their tables, at the height of a run
    drop_results: Callable[[], None] = lambda: None
    has_results: bool = False


class Budget:
    def __init__(self) -> None:
        self._change = threading.Condition()
        self._intake = threading.Lock()
        self._accounts: WeakSet[Account] = WeakSet()
        self._running: dict[Account, int] = {}  # and what each may yet take

    @contextmanager
    def turn(self, account: Account, need: int) -> Iterator[None]:
        """Run the block once there is room for `need` more bytes, or nobody else is running."""
        if need < SMALL or account in self._running:
            yield
            return
        with self._change:
            if memory_mb() < AMPLE_MB:
                keep_little_spare_memory()
            self._accounts.add(account)
            self._make_room(account, need)
            self._running[account] = need
        try:
            yield
        finally:
            with self._change:
                account.has_results = True
                del self._running[account]
                self._change.notify_all()

    @contextmanager
    def taking_in(self, account: Account, need: int) -> Iterator[None]:
        """A turn to bring in a table. These go one at a time, so that each sees the last one's."""
        if need < SMALL:
            yield
            return
        while not self._intake.acquire(timeout=POLL):
            progress.report(0)
        try:
            self._require(account, need)
            with self.turn(account, need):
                yield
        finally:
            self._intake.release()

    def admit(self, account: Account, need: int) -> None:
        """Refuse work, whose tables are in memory, if it would leave anyone too little room."""
        if need < SMALL or need <= 1.1 * account.need:  # an edit is never refused
            return
        with self._change:
            others = [other.need for other in self._accounts if other is not account]
            largest, *rest = sorted([need, *others], reverse=True)
            reserve = LEFT_FOR_MODEST + int(LEFT_BEHIND * sum(rest)) if need > MODEST else 0
            self._require(account, largest + reserve)
            self._accounts.add(account)
            account.need = need

    def stop_if_full(self, account: Account) -> None:
        """A last resort for large work that has outgrown its estimate."""
        if account in self._running and _free_bytes() < 0:
            release_freed_memory()
            if _free_bytes() < 0:
                raise NoRoomError(
                    "This was stopped, as it needs more memory than this server has. "
                    "Use fewer rows or columns."
                )

    def _require(self, account: Account, need: int) -> None:
        """Refuse unless `need` more bytes can be found."""
        with self._change:
            if self._make_room(account, need):
                return
            account.drop_results()
            release_freed_memory()
            if self._fits(account, need):
                return
            others = [other.need for other in self._accounts if other is not account]
            if max(others, default=0) >= SMALL and need < memory_mb() * MB - SERVER_ITSELF:
                raise NoRoomError(
                    "Other visitors' tables have filled this server's memory for now. "
                    "Try again in a few minutes, or use fewer rows."
                )
        raise NoRoomError(
            "The table and its answers would need more memory than this server has. "
            "Use fewer rows, columns or classes."
        )

    def _make_room(self, account: Account, need: int) -> bool:
        while not self._fits(account, need):
            idle = [
                other
                for other in self._accounts
                if other.has_results and other is not account and other not in self._running
            ]
            for other in idle:
                other.drop_results()
                other.has_results = False
            if idle:
                release_freed_memory()
            elif self._running.keys() <= {account}:
                return False
            else:
                self._change.wait(POLL)
                progress.report(0)  # so that the wait shows, and can be stopped
        return True

    def _fits(self, account: Account, need: int) -> bool:
        promised = sum(size for other, size in self._running.items() if other is not account)
        return need + promised <= _free_bytes()


def _free_bytes() -> int:
    return memory_mb() * MB - MARGIN - int(psutil.Process().memory_info().rss)


budget = Budget()
