"""The label and the other roles, where names, places and content must be weighed together."""

import json

import numpy as np
import pandas as pd
import pytest

from knn_core import KNNError, Settings, TableModel, Workspace, read_table
from knn_core.table.roles import label_of
from knn_dashboard.cli import main
from tests.core.test_table import columns_like, roles, table

RANDOM = np.random.default_rng(0)


def label(frame):
    return label_of(Workspace(frame, pd.DataFrame(), Settings()).columns())


@pytest.mark.parametrize(
    "description",
    ["a:number,b:number,c:words", "species:words,x:number,z:binary", "x:number,y:binary"],
)
def test_a_plain_label_is_sure(description):
    assert label(columns_like(description)).rivals == ()


@pytest.mark.parametrize(
    ("description", "truth"),
    [
        ("Age:large,Attrition:binary,Rate:large,Level:six,Tenure:number", "Attrition"),
        ("a:number,b:words,c:number,d:number", "b"),
        ("a:words,b:words,c:words,d:words,e:words,f:number", "f"),
        ("a:number,sick:binary,b:number,online:binary", "sick"),
    ],
)
def test_an_unsure_guess_offers_the_true_label(description, truth):
    found = label(columns_like(description))
    assert 1 <= len(found.rivals) <= 2
    assert truth in (found.name, *found.rivals)


def test_of_many_yes_no_columns_the_one_that_follows_a_measurement_is_offered():
    income = RANDOM.normal(size=300)
    flags = {name: RANDOM.integers(2, size=300) for name in ("cards", "online", "shares", "app")}
    frame = pd.DataFrame({"income": income, "took it": (income > 0.5) * 1, **flags})
    assert "took it" in label(frame).rivals


def test_rivals_follow_a_rename_and_a_save_and_go_with_a_choice():
    work = Workspace(
        columns_like("a:number,b:words,c:number"), pd.DataFrame(), Settings()
    ).settled()
    assert {work.guesses.label, *work.guesses.rivals} == set("abc")
    assert Workspace.open(work.to_bytes()).guesses == work.guesses
    assert set(work.guesses.renamed({n: n.upper() for n in "abc"}).rivals) < set("ABC")
    chosen = Workspace(
        work.training, work.queries, Settings(work.guesses.label), None, work.guesses
    )
    assert chosen.settled().guesses.rivals == ()


MIDDLE = "width,hue,height,kind\n1.5,red,2,p\n2.5,red,3,q\n8.5,blue,9,p\n9.5,blue,8,q\n"


@pytest.mark.parametrize(
    ("queries", "settings", "expected"),
    [
        ("width,height,kind\n9,9,p\n", {}, "hue"),
        ("HUE,height,kind,note\nred,9,p,x\n", {}, "width"),
        ("width,hue,height\n9,red,9\n", {}, "kind"),
        ("width,height\n9,9\n", {}, "kind"),
        ("9,red,9\n", {}, "kind"),
        ("width,height,kind\n9,9,p\n", {"target": "kind"}, "kind"),
        ("width,height,kind\n9,9,p\n", {"features": ["hue"]}, "kind"),
    ],
)
def test_the_one_column_that_the_queries_lack_is_the_label(queries, settings, expected):
    work = Workspace(table(MIDDLE), table(queries), Settings(k=1, **settings))
    assert label_of(work.asking_for(work.queries).columns()).name == expected


def test_a_column_that_is_empty_in_the_queries_settles_an_unsure_guess():
    frame = columns_like("a:number,sick:binary,b:number,online:binary")
    work = Workspace(frame, frame.assign(sick=np.nan), Settings())
    assert work.asking_for(work.queries).model().target_ == "sick"


def test_the_command_line_takes_the_label_from_the_queries(tmp_path, capsys):
    (tmp_path / "t.csv").write_text(MIDDLE)
    (tmp_path / "q.csv").write_text("width,height,kind\n9,9,p\n")
    assert main(["predict", str(tmp_path / "t.csv"), str(tmp_path / "q.csv"), "-k", "1"]) == 0
    out, err = capsys.readouterr()
    assert out.splitlines()[1].startswith("9,9,p,blue,")
    assert "The label is 'hue': the only usable column that the queries lack." in err


def test_the_command_line_reads_dates_and_literal_columns(tmp_path, capsys):
    rows = "".join(f"{45300 + n},{h},{n % 2}\n" for n, h in enumerate([150, 160, 170, -999]))
    (tmp_path / "t.csv").write_text(f"day,height,y\n{rows}")
    for flags, is_named in (([], True), (["--literal", "height"], False)):
        assert main(["inspect", str(tmp_path / "t.csv"), "--json", "--dates", "day", *flags]) == 0
        facts = json.loads(capsys.readouterr().out)
        assert facts["columns"][0]["type"] == "date"
        assert any("-999" in notice for notice in facts["notices"]) == is_named


@pytest.mark.parametrize("rows", [3000, 9000])
def test_thousands_of_amounts_named_label_are_a_number(rows):
    frame = pd.DataFrame({"x": RANDOM.normal(size=rows), "label": np.arange(rows) % 3000 * 7})
    assert TableModel().fit(frame).classes_ is None


def test_text_that_never_repeats_names_the_rows_unless_it_is_all_there_is():
    frame = pd.DataFrame({"Point": [*"ABCDEF"], "x": [1, 2, 3, 4, 5, 7.5], "c": [*"aaabbb"]})
    assert roles(frame) == {"Point": "id", "x": "feature", "c": "label"}
    assert roles(frame.drop(columns="x"))["Point"] == "feature"
    assert roles(frame.assign(c=frame["x"] ** 2))["c"] == "label"
    assert roles(table("u,v,fruit\n1,2,fig\n3,5,pear\n4,1,plum\n"))["fruit"] == "label"


def test_reference_numbers_surnames_and_a_second_index_are_not_features():
    frame = columns_like("x:number,Amount:large,y:binary")
    others = {
        "Unnamed: 0.1": np.arange(60),
        "Unnamed: 0": RANDOM.permutation(900)[:60],
        "CLIENTNUM": RANDOM.permutation(10**6)[:60] + 7 * 10**8,
        "EmployeeNumber": np.arange(60) * 3,
        "Surname": RANDOM.choice([f"Name{letter}" for letter in "abcdefghijkl"], 60),
    }
    assert TableModel().fit(pd.DataFrame(others).join(frame)).features_ == ["x", "Amount"]


def test_a_postcode_is_a_category_and_a_padded_code_stays_one():
    frame = table("ZIP Code,region_code,y\n10001,01,a\n10001,01,b\n94110,12,a\n")
    assert [c.type for c in TableModel(k=1).fit(frame).dataset.columns] == ["category"] * 3


def test_more_public_tables_read_as_their_manifest_says(public):
    for entry in json.loads((public / "more" / "manifest.json").read_text()):
        path = public / "more" / entry["file"]
        if "refused" in entry["awkward"]:
            with pytest.raises(KNNError, match="LIBSVM"):
                read_table(path)
            continue
        frame = read_table(path).frame
        found = label(frame)
        if entry["target"] and "is a choice" not in entry["awkward"]:
            assert frame.shape == (entry["rows"], entry["columns"])
            assert entry["target"] in (found.name, *found.rivals)
            assert (found.type == "number") == (entry["task"] == "regression")
