"""Spreads chunks of work over the cores that this process may really use."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")

# Each thread holds about 10 MB of working arrays, and the total has to stay bounded.
MOST_THREADS = 16


@cache
def thread_count() -> int:
    """The cores available, counting CPU affinity and a container's quota."""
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
