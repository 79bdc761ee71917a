"""Lets a caller watch long work, and stop it by raising from the watcher."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from knn_core.threads import in_threads

Step = TypeVar("Step")
Result = TypeVar("Result")
Watcher = Callable[[float], object]

_watcher: ContextVar[Watcher] = ContextVar("watcher", default=lambda _done: None)


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    """Inside this block, long work calls `watcher` on this thread with the fraction done."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def report(done: float) -> None:
    """Tell the present watcher how far the work is."""
    _watcher.get()(done)


def reported(results: Iterable[Result], total: int) -> Iterator[Result]:
    """Pass on `total` results, telling the present watcher as each arrives."""
    for number, result in enumerate(results, start=1):
        yield result
        report(number / total)


@contextmanager
def part(start: float, end: float) -> Iterator[None]:
    """Count the work inside this block as the stretch from `start` to `end` of the whole."""
    outer = _watcher.get()
    with watching(lambda done: outer(start + done * (end - start))):
        yield
    outer(end)


def each(steps: Sequence[Step], work: Callable[[Step], Result]) -> list[Result]:
    """Do `work` on every step, each counting as an equal part of the whole."""
    results = []
    for number, step in enumerate(steps):
        with part(number / len(steps), (number + 1) / len(steps)):
            results.append(work(step))
    return results


def each_at_once(steps: Sequence[Step], work: Callable[[Step], Result]) -> list[Result]:
    """The same on all cores. The watcher hears only of whole steps, unless there is just one."""
    return (
        list(reported(in_threads(work, steps), len(steps))) if len(steps) > 1 else each(steps, work)
    )
