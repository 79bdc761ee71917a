"""Spreads chunks of work over the cores that this process may really use."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache, lru_cache
from typing import Any, TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")

# Each thread holds about 10 MB of working arrays, and the total has to stay bounded.
MOST_THREADS = 16


@cache
def thread_count() -> int:
    """The cores available, counting CPU affinity and a container's quota."""
    with no_fork:
        import joblib  # slow to import, and small jobs never ask

    return min(int(joblib.cpu_count()), MOST_THREADS)


def chunks(total: int, size: int) -> list[slice]:
    """Slices of at most `size` (and at least one) that cover `range(total)`."""
    size = max(size, 1)
    return [slice(start, min(start + size, total)) for start in range(0, total, size)]


def in_threads(work: Callable[[Job], Result], jobs: Sequence[Job]) -> Iterator[Result]:
    """Yield `work(job)` in order. Few jobs run ahead, so stopping early is quick."""
    if len(jobs) < 2 or thread_count() < 2:
        yield from map(work, jobs)
        return
    # A pool per call costs microseconds, and unlike a shared one it survives a fork.
    pool = ThreadPoolExecutor(thread_count())
    running: deque[Future[Result]] = deque()
    try:
        for job in jobs:
            running.append(pool.submit(work, job))
            if len(running) > 2 * thread_count():
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


class _BlasLimit:
    """Keeps matrix products on the thread that asks for them, while any `with` block is open.

    The setting is process-wide, so the first caller in sets it and the last one out restores it.
    """

    def __init__(self) -> None:
        self._lock, self._holders, self._limits = threading.Lock(), 0, ExitStack()
        self._limited: Any = None

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with no_fork, self._lock:
            libraries = _blas_libraries(len(sys.modules))
            if libraries is not self._limited:
                self._on_a_new_thread(lambda: self._limit(libraries))
            self._limited, self._holders = libraries, self._holders + 1
        try:
            yield
        finally:
            with no_fork, self._lock:
                self._holders -= 1
                if not self._holders:
                    self._on_a_new_thread(self._limits.close)
                    self._limited = None

    def _limit(self, libraries: Any) -> None:
        self._limits.callback(libraries.limit(limits=1).restore_original_limits)

    @staticmethod
    def _on_a_new_thread(change: Callable[[], None]) -> None:
        """While a thread that has set the limit is alive, threadpoolctl ignores all others."""
        with ThreadPoolExecutor(1) as pool:
            pool.submit(change).result()


@lru_cache(maxsize=1)
def _blas_libraries(_module_count: int) -> Any:
    """Looked for again after any import, since SciPy brings a BLAS of its own."""
    from threadpoolctl import ThreadpoolController  # small jobs never ask

    return ThreadpoolController().select(user_api="blas")


class _ForkGuard:
    """Makes `os.fork` wait until no thread is inside a `with` block of this guard.

    A child gets none of the other threads, so a lock that one of them held would stay locked for
    ever: ours, numba's, or that of a module which is being imported.
    """

    def __init__(self) -> None:
        self._reset()
        if hasattr(os, "register_at_fork"):  # Windows cannot fork
            os.register_at_fork(
                before=self._close, after_in_parent=self._open, after_in_child=self._reset
            )

    def __enter__(self) -> None:
        with self._change:
            # New work gives way to a fork, but not for ever: the fork may be waiting for it.
            self._change.wait_for(lambda: not self._forks, timeout=1)
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._change:
            self._inside -= 1
            self._change.notify_all()

    def _reset(self) -> None:
        self._change, self._inside, self._forks = threading.Condition(), 0, 0

    def _close(self) -> None:
        self._change.acquire()
        self._forks += 1
        self._change.wait_for(lambda: not self._inside)

    def _open(self) -> None:
        self._forks -= 1
        self._change.notify_all()
        self._change.release()


no_fork = _ForkGuard()
one_blas_thread = _BlasLimit()
