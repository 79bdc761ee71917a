"""Clocks, memory gauges and the tables that benchmarks print."""

import multiprocessing
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import psutil

MB = 2**20


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def best_of(work, repeats=5, budget=2.0):
    """The fastest of a few runs; slow work is run fewer times."""
    time.sleep(0.2)  # the last library's worker threads spin for a while before they sleep
    times = [seconds(work)]
    while len(times) < repeats and sum(times) < budget:
        times.append(seconds(work))
    return min(times)


def in_turns(*works, rounds=9):
    """The median time of each. Taking turns spreads the machine's slow spells evenly."""
    return np.median([list(map(seconds, works)) for _ in range(rounds)], axis=0)


@contextmanager
def watching_memory(process=None):
    """Samples resident memory. Gives `before` and, after the block, `peak`, in MB."""
    process, done = process or psutil.Process(), threading.Event()
    gauge = SimpleNamespace(before=process.memory_info().rss / MB, peak=0)

    def sample():
        while not done.wait(0.002):
            gauge.peak = max(gauge.peak, process.memory_info().rss / MB)

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        yield gauge
    finally:
        done.set()
        sampler.join()


def in_new_process(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def geometric_mean(values):
    return float(np.exp(np.mean(np.log(values))))


def heading(*names):
    print()
    row(*names)
    row(*["---"] * len(names))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def ms(duration):
    return f"{1000 * duration:,.0f}" if duration >= 0.01 else f"{1000 * duration:.1f}"
