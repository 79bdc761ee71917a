"""The search in a new process: what it loads, its cache on disk, other CPUs, and forks."""

import os
import subprocess
import sys

import pytest

from knn_core.search.warming import warm_up
from tests.conftest import ROOT

SEARCH = """
import numpy as np, knn_core
for columns in (5, 21):
    X = np.random.default_rng(0).normal(size=(3001, columns))
    rows = knn_core.KNNClassifier(9).fit(X, X[:, 0] > 0).kneighbors(X[:500])[1]
    assert (rows[:50] == np.linalg.norm(X - X[:50, None], axis=2).argsort(axis=1)[:, :9]).all()
"""
ONE_KERNEL = """
import numpy as np
from knn_core.search.screen.survey import centred
print(centred(np.full((1, 1), 5.0), np.ones(1), 0.5))
"""
FORKS = """
import os, signal, threading, time
import numpy as np, knn_core
random = np.random.default_rng(0)
X = random.normal(size=(12_000, 3)) @ random.normal(size=(3, 60))

def finds_itself():
    return knn_core.KNNRegressor(1).fit(X, np.arange(len(X))).predict(X[:200])[7] == 7

def keep_searching():
    while not done.is_set():
        finds_itself()

done = threading.Event()
threads = [threading.Thread(target=keep_searching) for _ in range(2)]
for thread in threads:
    thread.start()
statuses = set()
for _ in range(8):
    time.sleep(0.03)
    if not (child := os.fork()):
        signal.alarm(30)
        os._exit(0 if finds_itself() else 1)
    statuses.add(os.waitpid(child, 0)[1])
    if any(statuses):
        break
done.set()
for thread in threads:
    thread.join()
print(statuses)
"""


def run_python(code, **environment):
    command = [sys.executable, "-c", code]
    done = subprocess.run(
        command, cwd=ROOT, env=os.environ | environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_small_tables_never_import_numba():
    code = (
        "import sys, knn_core as knn; work = knn.Workspace.of_sample('breast_cancer');"
        "model = work.model(); model.predict(work.training); knn.evaluate(model);"
        "print({'numba', 'sklearn', 'streamlit'} & set(sys.modules))"
    )
    assert run_python(code) == "set()"


def test_a_wide_job_does_without_numba():
    code = (
        "import sys, numpy as np, knn_core; X = np.random.default_rng(0).normal(size=(6000, 200));"
        "rows = knn_core.KNNClassifier().fit(X, X[:, 0] > 0).kneighbors(X[:900])[1];"
        "print((rows[:, 0] == range(900)).all(), 'numba' in sys.modules)"
    )
    assert run_python(code) == "True False"


def test_warming_leaves_the_kernels_in_the_cache_on_disk():
    warm_up()
    log = run_python(SEARCH, NUMBA_DEBUG_CACHE="1")
    assert "data loaded" in log
    assert "data saved" not in log


def test_the_screen_works_on_a_cpu_with_narrow_vectors_and_nowhere_to_cache():
    log = run_python(
        SEARCH + "from knn_core.search.screen import simd; print(simd.TILE)",
        NUMBA_CPU_NAME="generic",
        NUMBA_CACHE_LOCATOR_CLASSES="UserProvidedCacheLocator",
        NUMBA_CACHE_DIR="",
        NUMBA_DEBUG_CACHE="1",
    )
    assert log == "16"


@pytest.mark.parametrize(("files", "bytes_left"), [("*.nbi", 0), ("*.nbc", 100)])
def test_a_cut_cache_file_is_compiled_again_and_then_replaced(tmp_path, files, bytes_left):
    cache = {"NUMBA_CACHE_DIR": str(tmp_path)}
    run_python(ONE_KERNEL, **cache)
    (file,) = tmp_path.rglob(files)
    os.truncate(file, bytes_left)
    assert run_python(ONE_KERNEL, **cache) == "[[2.]]"
    assert "data saved" in run_python(ONE_KERNEL, NUMBA_DEBUG_CACHE="1", **cache)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="Windows cannot fork")
def test_a_child_forked_during_a_search_can_search():
    assert run_python(FORKS) == "{0}"
