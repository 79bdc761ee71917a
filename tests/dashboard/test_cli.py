import gzip
import io
import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from knn_core import TableModel, Workspace, find_neighbors, progress
from knn_core.evaluation import Tuning
from knn_dashboard.cli import main
from knn_dashboard.cli.terminal import progress_bar
from tests.conftest import ROOT
from tests.tables import clusters


@pytest.fixture
def knn(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    clusters(60, gap=2).assign(batch=[*"pq"] * 30)[["batch", "m0", "m1", "m2", "kind"]].to_csv(
        "train.csv", index=False
    )
    Path("new.csv").write_text("ref;M2;m1;m0;batch\n=好;0,5;0;3;p\n-2;3;0;0;q\n", encoding="utf-8")

    def run(command):
        try:
            status = main(command.split())
        except SystemExit as stop:
            status = stop.code
        return status, *capfd.readouterr()

    return run


def test_neighbors_lists_the_pairs_for_every_row_some_rows_or_a_query_file(knn):
    every = pd.read_csv(io.StringIO(knn("neighbors train.csv --k 2")[1]))
    pd.testing.assert_frame_equal(every, find_neighbors(pd.read_csv("train.csv"), k=2))
    some = pd.read_csv(io.StringIO(knn("neighbors train.csv --k 2 --row 60 --row 1")[1]))
    assert some["row"].tolist() == every["row"].iloc[[118, 119, 0, 1]].tolist()
    status, _, err = knn("neighbors train.csv new.csv --features m0,m1,m2 -o pairs.xlsx")
    assert status == 0, err
    assert pd.read_excel("pairs.xlsx", engine="openpyxl")["query"].tolist() == [1] * 5 + [2] * 5


def test_neighbors_says_which_column_the_queries_lack(knn):
    status, _, err = knn("neighbors train.csv new.csv")
    assert status == 0
    assert "Not a feature: 'kind' (the only usable column that the queries lack)" in err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--row 61", "no row '61'"),
        ("--k 60", "from 1 to 59"),
        ("new.csv --row 1", "not both"),
        ("new.csv --features m0,kind", "no column 'kind'"),
        ("--metric learned", "no label"),
    ],
)
def test_neighbors_refuses_what_it_cannot_do(knn, options, message):
    status, out, err = knn(f"neighbors train.csv {options}")
    assert (status, out) == (2, "")
    assert message in err


def test_predict_prints_the_querys_columns_then_those_of_predict(knn):
    status, out, err = knn("predict train.csv new.csv --k 3 --metric manhattan")
    found = pd.read_csv(io.StringIO(out), keep_default_na=False)
    expected = (
        TableModel(k=3, metric="manhattan").fit(pd.read_csv("train.csv")).predict(found.iloc[:, :5])
    )
    assert (status, found["ref"].tolist()) == (0, ["=好", "-2"])
    pd.testing.assert_frame_equal(found.iloc[:, 5:], expected, check_dtype=False)
    assert "The label is 'kind'" in err


def test_files_open_safely_in_a_spreadsheet(knn):
    assert knn("predict train.csv new.csv -o out.csv")[:2] == (0, "")
    assert Path("out.csv").read_text(encoding="utf-8").startswith("\ufeffref,")
    assert pd.read_csv("out.csv")["ref"].tolist() == ["'=好", "-2"]
    knn("predict train.csv new.csv -o out.xlsx")
    assert list(pd.read_excel("out.xlsx", engine="openpyxl", sheet_name=None)) == [
        "predictions",
        "neighbours",
        "settings",
        "scores",
        "held-out predictions",
    ]


def test_a_failed_run_leaves_an_existing_output_whole(knn, monkeypatch):
    Path("out.csv").write_text("precious")
    assert knn("predict train.csv new.csv --k 999 -o out.csv")[0] == 2

    def full_disk(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    assert "No space left" in knn("predict train.csv new.csv -o out.csv")[2]
    assert Path("out.csv").read_text() == "precious"
    assert len(list(Path().iterdir())) == 3


def test_unlabelled_rows_are_the_queries_and_the_default_k_fits_a_tiny_table(knn):
    Path("lab.csv").write_text("x,y\n1.5,a\n2,a\n9,b\n1.7,\n")
    _, out, err = knn("predict lab.csv")
    assert out.splitlines()[1].startswith("1.7,a,0.666")
    assert "k is 3" in err


def test_inspect(knn):
    facts = json.loads(knn("inspect train.csv --json --categories m2 --features m0,m2")[1])
    assert (facts["rows"], facts["target"], facts["classes"]) == (60, "kind", ["ash", "elm", "oak"])
    assert [(c["type"], c["role"]) for c in facts["columns"][1:4]] == [
        ("number", "feature"),
        ("number", "ignored"),
        ("category", "feature"),
    ]
    assert "separated by semicolons, decimal commas" in knn("inspect new.csv")[1]


def test_evaluate(knn):
    def scores(options):
        return json.loads(knn(f"evaluate train.csv --json {options}")[1])

    assert scores("")["baseline_accuracy"] == pytest.approx(1 / 3)
    assert scores("--k 1 --test train.csv")["accuracy"] == 1
    assert scores("--split batch=q")["rows"] == 30
    assert scores("--group batch")["method"] == "2 stratified folds"
    assert {"rmse", "mae", "r2", "settings", "notices"} <= scores("--target m0").keys()
    assert "Balanced accuracy" in knn("evaluate train.csv")[1]


def test_settings_that_scored_worse_are_not_saved(knn, monkeypatch):
    monkeypatch.setattr(Tuning, "helps", False)
    found = json.loads(knn("evaluate train.csv --k 2 --tune --json --save tuned.json")[1])
    assert found["accuracy"] == found["before_tuning"]["accuracy"]
    assert found["settings"]["k"] == Workspace.open("tuned.json").settings.k == 2
    assert "the settings stay" in knn("evaluate train.csv --k 2 --tune")[1]


def test_the_tuned_model_is_the_one_that_is_audited(knn):
    clusters(90).assign(m1=lambda frame: 1000 * frame["m1"]).to_csv("wide.csv", index=False)
    assert "of the distance" in knn("evaluate wide.csv --scaling none")[2]
    assert "of the distance" not in knn("evaluate wide.csv --scaling none --tune")[2]


def test_tuned_settings_can_be_saved_and_used(knn):
    tuned = json.loads(knn("evaluate train.csv --tune --json --save tuned.json")[1])
    assert json.loads(knn("evaluate tuned.json --json")[1])["settings"] == tuned["settings"]
    assert knn("predict tuned.json new.csv")[0] == 0


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("predict gone.csv new.csv", "gone.csv"),
        ("predict train.csv", "nothing to predict"),
        ("predict train.csv new.csv --k 61", "1 to 60"),
        ("predict train.csv new.csv --k two", "--k"),
        ("predict train.csv new.csv --target nope", "no column 'nope'"),
        ("predict train.csv new.csv --scaling log", "'standard'"),
        ("predict new.csv train.csv --target batch --features ref", "no column 'ref'"),
        ("predict train.csv new.csv -o train.csv", "is an input"),
        ("predict train.csv new.csv -o no/folder.csv", "folder that exists"),
        ("evaluate train.csv --test new.csv", "no column 'kind'"),
        ("evaluate train.csv --split batch", "Year=2005"),
        ("inspect .", "directory"),
        ("inspect train.csv --bogus", "--bogus"),
    ],
)
def test_bad_input_is_one_message_and_status_2(knn, command, message):
    status, out, err = knn(command)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_a_terminal_gets_a_progress_bar(monkeypatch):
    terminal, clock = io.StringIO(), iter(range(1000))
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", terminal)
    monkeypatch.setattr("tqdm.std.time", lambda: next(clock))
    with progress_bar("Predicting"):
        list(progress.reported("ab", 2))
    assert "Predicting  50%" in terminal.getvalue()


def in_a_shell(script):
    command = f"{shlex.quote(sys.executable)} -m knn_dashboard.cli predict train.csv train.csv"
    return subprocess.run(
        ["sh", "-c", script.format(knn=command)],
        env=os.environ | {"PYTHONPATH": str(ROOT), "PYTHONUNBUFFERED": "1"},
        capture_output=True,
        text=True,
    )


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
def test_status_0_means_that_all_the_results_were_written(knn):
    cut_short = in_a_shell("ulimit -f 1; {knn} > out.csv")
    assert (cut_short.returncode, "Cannot write the results" in cut_short.stderr) == (2, True)
    assert in_a_shell("{knn} >&-").returncode == 2
    unheard = in_a_shell("{knn} 2>&-")
    assert (unheard.returncode, unheard.stdout) == (0, knn("predict train.csv train.csv")[1])


def test_a_workspace_that_could_not_be_opened_again_is_not_saved(knn, monkeypatch):
    monkeypatch.setenv("KNN_MEMORY_MB", "512")
    rows = "".join(f"{n},{'ab'[n % 2] * 50_000}\n" for n in range(100))
    Path("long.csv.gz").write_bytes(gzip.compress(f"x,y\n{rows}".encode()))
    status, _, err = knn("evaluate long.csv.gz --features x --save big.json")
    assert (status, "was not saved" in err, Path("big.json").exists()) == (2, True, False)


def test_an_output_file_has_the_permissions_of_any_new_file(knn):
    knn("predict train.csv new.csv -o out.csv")
    assert Path("out.csv").stat().st_mode == Path("train.csv").stat().st_mode


def test_inspect_aligns_wide_characters_and_can_turn_a_table(knn):
    Path("瓜.csv").write_text("色泽深浅,1,2,3,4\nx,5,6,7,9\n好瓜,是,否,是,否\n", encoding="utf-8")
    lines = knn("inspect 瓜.csv --transpose")[1].splitlines()
    assert [line[:12].rstrip("numberty") for line in lines[3:6:2]] == ["name      ", "x         "]
    assert lines[4].startswith("色泽深浅  number")


def test_the_command_speaks_chinese_but_its_data_stays_the_same(knn, monkeypatch):
    for command in (
        "predict train.csv new.csv",
        "inspect train.csv --json",
        "evaluate train.csv --json",
    ):
        assert knn(f"{command} --lang zh")[1] == knn(command)[1]
    assert "标签是“kind”" in knn("--lang zh predict train.csv new.csv")[2]
    assert "用法：" in knn("predict --help --lang zh")[1]
    assert "缺少必需的参数：TRAIN" in knn("predict --lang zh")[2]
    monkeypatch.setenv("LANGUAGE", "zh_CN")
    assert "准确率" in knn("evaluate train.csv")[1]
    assert "Accuracy" in knn("evaluate train.csv --lang en")[1]
