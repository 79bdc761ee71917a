"""The memory budget, with a pretended gauge. benchmarks/memory.py measures the real thing."""

import threading

import pandas as pd
import pytest

from knn_core import KNNError, progress
from knn_core.limits import MB, limits
from knn_core.writing import to_csv
from knn_dashboard.state import actions, editing, sources
from knn_dashboard.state import budget as budgeting
from knn_dashboard.state.analysis import Analysis
from knn_dashboard.state.budget import Account, Budget
from knn_dashboard.state.footprint import need_to_work, unshared_cells
from knn_dashboard.state.snapshot import Upload
from knn_dashboard.state.work import Work
from tests.tables import clusters, mixed
from tests.texts import messages


@pytest.fixture
def free(monkeypatch):
    """Megabytes, by what holds them (negative) or leaves them free."""
    megabytes = {"server": 500}
    monkeypatch.setattr(budgeting, "_free_bytes", lambda: sum(megabytes.values()) * MB)
    return megabytes


def test_a_newcomer_is_refused_if_an_earlier_visitor_could_no_longer_work(free):
    budget, first, second = Budget(), Account(), Account()
    budget.admit(first, 400 * MB)
    free["the second's table"] = -120
    with pytest.raises(KNNError, match="Other visitors"):
        budget.admit(second, 200 * MB)
    budget.admit(first, 401 * MB)  # an edit
    budget.admit(second, 1 * MB)
    first.need = 0  # they have left
    budget.admit(second, 200 * MB)


def test_large_work_leaves_room_for_modest_work(free):
    budget, first, second = Budget(), Account(), Account()
    with pytest.raises(KNNError):
        budget.admit(first, 490 * MB)
    budget.admit(first, 450 * MB)
    free["the second's table"] = -35
    budget.admit(second, 100 * MB)


def test_an_idle_visitors_results_make_way(free):
    budget, idle = Budget(), Account(drop_results=lambda: free.pop("results"))
    with budget.turn(idle, 300 * MB):
        free["results"] = -300
    with budget.turn(Account(), 100 * MB):
        assert "results" in free
    with budget.turn(Account(), 300 * MB):
        assert "results" not in free


def test_large_runs_take_turns_when_both_would_not_fit(free):
    budget, order, is_waiting = Budget(), [], threading.Event()

    def second():
        with progress.watching(lambda _: is_waiting.set()), budget.turn(Account(), 300 * MB):
            order.append("second")

    with budget.turn(Account(), 300 * MB):
        (thread := threading.Thread(target=second)).start()
        assert is_waiting.wait(30)
        order.append("first")
    thread.join()
    assert order == ["first", "second"]


def test_answers_count_so_many_classes_are_refused_where_few_are_not(free):
    free["server"] = 100
    queries = Upload("q.csv", b"m0\n" + b"1\n" * 100_000)
    works = {classes: Work() for classes in (2, 100)}
    for classes, work in works.items():
        table = pd.DataFrame({"m0": 0.5, "kind": [f"c{n % classes}" for n in range(500)]})
        table["m0"] += table.index % 7
        sources.take_upload(work, "training", Upload("t.csv", table.to_csv(index=False).encode()))
    before = works[100].now
    with pytest.raises(KNNError, match="more memory than this server has"):
        sources.take_upload(works[100], "queries", queries)
    assert works[100].now is before
    sources.take_upload(works[2], "queries", queries)
    assert len(works[2].workspace.queries) == 100_000


def test_undo_keeps_only_the_column_that_an_edit_changed():
    work = Work()
    sources.take_upload(work, "training", Upload("t.csv", clusters(50).to_parquet()))
    actions.edit_training(work, editing.with_cells(work.workspace.training, {0: {"m0": "7"}}))
    assert work.steps[-1].cells == 50
    table = mixed().assign(level=pd.Categorical([*"ab"] * 20), day=pd.Timestamp(0))
    assert unshared_cells(table, table.rename(columns=str.upper)) == 0
    assert unshared_cells(table, table[1:]) == table.size


def test_an_edit_reads_only_its_own_column_again():
    work = Work()
    sources.take_upload(work, "training", Upload("t.csv", clusters(50).to_parquet()))
    analysis = Analysis(work)
    for name, text in (("m0", "7"), ("kind", "yew")):
        before = analysis.columns()
        actions.edit_training(work, editing.with_cells(work.workspace.training, {0: {name: text}}))
        pairs = zip(before, analysis.columns(), strict=True)
        assert [new.name for old, new in pairs if new.profile is not old.profile] == [name]
        assert analysis.predictions().equals(Analysis(work).predictions())


def test_a_text_counts_as_its_coordinates():
    work = Work()
    sources.take_upload(work, "training", Upload("t.csv", to_csv(messages(2000))))
    assert need_to_work(work.now) > 2000 * 257 * 8 * 3


def test_a_gene_table_is_within_a_small_hosts_limits(monkeypatch):
    monkeypatch.setenv("KNN_MEMORY_MB", "1024")
    assert limits().columns == 10_000
