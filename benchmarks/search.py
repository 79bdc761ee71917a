"""Fit plus predict, beside the fastest exact peer on each shape."""

import argparse
import contextlib
import os

import numpy as np
from llvmlite.binding import get_host_cpu_features

from benchmarks.measuring import (
    MB,
    best_of,
    geometric_mean,
    heading,
    in_new_process,
    ms,
    row,
    seconds,
    watching_memory,
)
from benchmarks.shapes import CHOSEN, Shape, drawn, public_tables
from knn_core import KNNClassifier

RUNS = 3
HELD_TO_AVX2 = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx2,+fma",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "OPENBLAS_CORETYPE": "Haswell",
    "FAISS_SIMD_LEVEL": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
}
# The OpenBLAS inside faiss takes a CPU newer than itself for a very old one, unless it is told.
WITH_AVX512 = {"OPENBLAS_CORETYPE": "SkylakeX"}


def peers(shape, X, y):
    """Functions of the queries, the likeliest winners first. Three of them hold no vote."""
    import faiss
    from pykdtree.kdtree import KDTree
    from scipy.spatial import cKDTree
    from sklearn.neighbors import KNeighborsClassifier

    def flat_index(Q):
        index = faiss.IndexFlatL2(X.shape[1])
        index.add(X.astype(np.float32))
        index.search(Q.astype(np.float32), shape.k)

    options = {"weights": shape.weights, "n_jobs": -1}
    options |= {"metric": "chebyshev"} if shape.p == np.inf else {"p": shape.p}
    trees, others = {}, {}
    if shape.p == 2:
        others["faiss"] = flat_index
        # pykdtree takes at most 127 columns, and overflows the stack on identical rows.
        if X.shape[1] <= 127 and shape.kind != "identical":
            trees["pykdtree"] = lambda Q: KDTree(X).query(Q, shape.k)
    trees["cKDTree"] = lambda Q: cKDTree(X, balanced_tree=False).query(
        Q, shape.k, p=shape.p, workers=-1
    )
    with contextlib.suppress(ImportError):
        from sklearnex.neighbors import KNeighborsClassifier as Intelex

        others["intelex"] = lambda Q: Intelex(shape.k, **options).fit(X, y).predict(Q)
    others["scikit-learn"] = lambda Q: KNeighborsClassifier(shape.k, **options).fit(X, y).predict(Q)
    return trees | others if X.shape[1] <= 8 else others | trees


def timed(search, Q, time_to_beat=np.inf):
    """Every contender's protocol: warm up on more and more of the queries, then the best of RUNS.

    One that takes twice `time_to_beat` while warming up cannot be the fastest, and is stopped.
    """
    for part in (64, 16, 4, 1):
        some = Q[: max(len(Q) // part, 1)]
        if seconds(lambda some=some: search(some)) > 2 * time_to_beat + 0.02:
            return np.inf
    return best_of(lambda: search(Q), RUNS, budget=np.inf)


def first_call(shape):
    """Seconds, and MB beyond the data, in a new process whose kernels are cached on disk."""
    X, y, Q = shape.data()
    with watching_memory() as memory:
        duration = seconds(lambda: shape.ours(X, y, Q))
    return duration, max(memory.peak - memory.before, 0), (X.nbytes + Q.nbytes) / MB


def contest(shape):
    """Our time, and the fastest peer's name and time."""
    X, y, Q = shape.data()
    ours, winner, theirs = timed(lambda Q: shape.ours(X, y, Q), Q), None, np.inf
    for name, search in peers(shape, X, y).items():
        if (time := timed(search, Q, theirs)) < theirs:
            winner, theirs = name, time
    return ours, winner, theirs


def compare(shapes):
    names = "Ours, ms", "Fastest peer, ms", "× peer", "First call, ms", "Peak MB (data)"
    heading("Rows × queries × columns", *names)
    contest(Shape(5_000, 2_000, 8))  # so that no contender is stopped for loading its libraries
    ratios = []
    for shape in shapes:
        ours, winner, theirs = contest(shape)
        first, peak, size = in_new_process(first_call, shape)
        ratios.append(theirs / ours)
        memory = f"{peak:.0f} ({size:.0f})"
        row(shape, ms(ours), f"{ms(theirs)} {winner}", f"{ratios[-1]:.2f}", ms(first), memory)
    print(f"\nGeometric mean {geometric_mean(ratios):.2f}, least {min(ratios):.2f}.")


def extremes():
    X, y, Q = Shape(1_000_000, 1_000_000, 8).data()
    model = KNNClassifier(10)
    with watching_memory() as memory:
        duration = seconds(lambda: model.fit(X, y).predict(Q))
    peak = memory.peak - memory.before
    print(f"\nA million by a million by 8: {duration:.1f} s, peak {peak:.0f} MB.")
    print(f"One query against that fitted million: {ms(best_of(lambda: model.predict(Q[:1])))} ms.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, help="draw shapes from it; else use the chosen ones")
    parser.add_argument("--first", type=int, default=1, help="the first shape to run")
    parser.add_argument("--last", type=int, help="the last shape to run; 20 of a draw by default")
    parser.add_argument("--avx2", action="store_true", help="hold every contender to AVX2")
    options = parser.parse_args()
    # Libraries read these as they load, so the contest runs in a new process.
    if options.avx2:
        os.environ.update(HELD_TO_AVX2)
    elif get_host_cpu_features().get("avx512f"):
        os.environ.update(WITH_AVX512)
    if options.seed is not None:
        in_new_process(compare, drawn(options.seed, options.last or 20)[options.first - 1 :])
        return
    shapes = CHOSEN[options.first - 1 : options.last]
    in_new_process(compare, [shape for shape in shapes if not shape.is_public or public_tables()])
    if options.last is None:
        in_new_process(extremes)


if __name__ == "__main__":
    main()
