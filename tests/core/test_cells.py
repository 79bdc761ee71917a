"""Cells mean what the user sees, in the training table and in the queries."""

import datetime as dt

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from knn_core import Settings, TableModel, Workspace, read_table
from knn_core.cells.dates import read_dates, spelled_date
from knn_core.cells.durations import read_durations
from knn_core.cells.missing_codes import missing_codes
from knn_core.explanation.scripts import knn_script
from knn_core.table.model import with_queries
from knn_core.writing import to_csv
from tests.tables import workbook


def lines(header, *columns, separator=","):
    rows = (separator.join(map(str, row)) for row in zip(*columns, strict=True))
    return "\n".join([header, *rows, ""]).encode()


def fitted(cells, name="x", separator=",", **settings):
    """A model of one feature, in which each row's class is its own: r0, r1 and so on."""
    labels = [f"r{row}" for row in range(len(cells))]
    data = lines(f"{name}{separator}y", cells, labels, separator=separator)
    return TableModel("y", k=1, **settings).fit(read_table(data).frame)


def asked(model, *cells):
    """The answers for these cells, which are the same from a file as from Python."""
    name = model.features_[0]
    data = lines(f"{name}\tref", cells, ["a"] * len(cells), separator="\t")
    from_file = model.predict(read_table(data, like=model.dataset.frame).frame)
    typed = model.predict({name: list(cells)})
    assert from_file["prediction"].tolist() == typed["prediction"].tolist()
    return from_file


@pytest.mark.parametrize("types", [{}, {"y": "category"}])
@pytest.mark.parametrize(
    "labels",
    [
        "1.1 1.10 1.2",
        "1.10 2.50 3.00",
        "+1 -1",
        "1e3 1000 5",
        "10% 20%",
        "01 02 10",
        "1.0 1.5",
        "1.1 1.10",
    ],
)
def test_classes_stay_as_written(labels, types):
    labels = labels.split() * 3
    frame = read_table(lines("x,y", np.arange(len(labels)) + 0.5, labels)).frame
    model = TableModel(k=1, types=types).fit(frame)
    assert model.predict(frame[["x"]])["prediction"].tolist() == labels


def test_a_column_can_be_named_to_stay_as_written():
    data = lines("Diagnosed As,x", ["250.10", "250.20", "401.90"], [1, 2, 3])
    assert read_table(data).frame.iloc[0, 0] == 250.1
    assert read_table(data, as_written=["diagnosed as"]).frame.iloc[0, 0] == "250.10"


def test_ids_stay_as_written_and_measurements_are_numbers():
    ids, phones = ["1.10", "2.20", "3E5"], ["+4915112345678", "+4915112345679", "+14155550123"]
    frame = read_table(lines("id,tel,x", ids, phones, ["1.10", "2.20", "3E5"])).frame
    assert frame.to_dict("list") == {"id": ids, "tel": phones, "x": [1.1, 2.2, 3e5]}


def test_a_column_that_stays_text_keeps_the_files_decimal_mark():
    data = lines(
        "dose;x;y", ["1,250", "2,500"] * 2, ["0,5", "1,5", "2,5", "3,5"], "abab", separator=";"
    )
    assert TableModel(k=1).fit(read_table(data).frame).dataset.values()[0].tolist()[:2] == [
        1.25,
        2.5,
    ]


@pytest.mark.parametrize(
    "cell", ["+4915112345678", "1.10", "1E5", "007", "1.0", "NA", "-0", "4915112345678", "5%", "7"]
)
@pytest.mark.parametrize("rows_before", [0, 9000])
def test_a_carried_cell_comes_back_unchanged(cell, rows_before, monkeypatch):
    monkeypatch.setattr("knn_core.reading.reader.SMALLEST_FILE", 100_000)
    model, padding = fitted([1.5, 2.5]), ["12345678"] * rows_before
    refs = [*padding, "3", cell, "", *padding]
    queries = read_table(lines("x,ref", [1.25] * len(refs), refs), like=model.dataset.frame).frame
    written = to_csv(with_queries(queries, model.predict(queries)), for_spreadsheets=False)
    assert [line.split(",")[1] for line in written.decode().splitlines()[1:]] == refs


def test_a_rare_spelling_in_the_middle_of_a_large_file_is_a_class(monkeypatch):
    monkeypatch.setattr("knn_core.reading.reader.SMALLEST_FILE", 100_000)
    labels = ["1.1"] * 15_001 + ["1.10"] + ["1.2"] * 15_000
    frame = read_table(lines("x,y", np.arange(len(labels)) / 8, labels)).frame
    assert TableModel().fit(frame).classes_.tolist() == ["1.1", "1.10", "1.2"]


def test_a_workbooks_carried_number_gains_no_zero():
    queries = read_table(workbook(s=[["x", "ref"], [1, 1.234]]), like=fitted([1, 2]).dataset.frame)
    assert queries.frame["ref"].tolist() == [1.234]


DATE = {"types": {"x": "date"}}
DAYS = ["2024-01-15", "2024-03-04", "2024-04-03"]
LAPS = ["3:05", "4:05", "7:05"]


@pytest.mark.parametrize(
    ("training", "settings", "same_as_the_second"),
    [
        (["10%", "85%", "95%"], {}, ["85%", "85", "0.85", "85 %"]),
        (["0%", "5%", "85%"], {}, ["0.05", "5%", "5"]),
        ([0.1, 0.85, 0.95], {}, ["85%", "0.85"]),
        ([0.001, 0.01, 0.95], {}, ["1%"]),
        (["0.1%", "0.5%", "0.9%"], {}, ["0.5%", "0.5"]),
        ([10, 85, 95], {}, ["85%"]),
        (["10%", 0.85, "95%"], {}, ["85%"]),
        ([0, 1], {}, ["True", "TRUE", "yes", "1.0"]),
        (["no", "yes"], {}, ["True", "1", "T"]),
        (["no", "yes", "unknown"], {}, ["True"]),
        (["9 AM", "2 PM", "9 PM"], {}, ["15:00"]),
        (["5 kg", "6.5 kg", "9 kg"], {}, ["7 kg", "7"]),
        (["FALSE", "TRUE"], {}, ["yes", "1", "true"]),
        (["01", "03", "23"], {}, ["04", "4", "3"]),
        (LAPS, {}, ["4:08", "04:08", "0:04:08", "4:08:00", "4:08.5", "4m 8s", "248"]),
        (["0:03:05", "0:04:05", "0:07:05"], {}, ["4:08", "PT4M8S", "0 days 00:04:08", "0.00287"]),
        (["45:10", "59:30", "1:20:00"], {}, ["1:01:00", "61:00", "1h 1m"]),
        (["08:00", "14:30", "22:00"], {}, ["2:30 PM", "2pm", "14h30", "14:30:00", "0.6042"]),
        (["45m", "1h 30m", "3h"], {}, ["90 min", "1:30"]),
        ([185, 245, 425], {}, ["0:04:08"]),
        (DAYS, DATE, ["2024-03-06", "45355", "4 Mar 2024", "March 4th, 2024", "20240304"]),
        (DAYS, DATE, ["04.03.2024", "2024/3/4", "2024年3月4日", "2024-03-04T10:00:00+01:00"]),
        (DAYS, {"features": ["x"]}, ["2024-03-10"]),
        ([45306, 45355, 45385], {}, ["2024-03-05"]),
        ([45306, 45355, 45385], DATE, ["2024-03-05", "45356"]),
        ([20240115, 20240229, 20240320], DATE, ["2024-03-01"]),
        (["15/01/2024", "04/03/2024", "03/04/2024"], DATE, ["04/03/2024", "2024-03-04"]),
        (["01/15/2024", "03/04/2024", "04/03/2024"], DATE, ["03/04/2024", "2024-03-04"]),
    ],
    ids=str,
)
def test_the_same_value_spelt_another_way(training, settings, same_as_the_second):
    model = fitted(training, **settings)
    for cell in same_as_the_second:
        assert (cell, asked(model, cell)["prediction"][0]) == (cell, "r1")


def test_a_guess_at_a_spelling_is_noted_and_a_certain_one_is_not():
    assert asked(fitted(["10%", "85%"]), "0.85", "85%")["notes"].tolist() == [
        "'x': '0.85' was read as 85",
        "",
    ]
    assert asked(fitted([0, 1]), "True")["notes"][0] == ""
    assert asked(fitted([1.5, 7.5]), "True")["verdict"][0] == "unanswered"
    assert asked(fitted([1.5, 7.5]), "2024-03-04")["verdict"][0] == "unanswered"
    assert asked(fitted(["F", "M"]), "0")["notes"][0] == "'x' is a new category"


@pytest.mark.parametrize(
    ("training", "reading"), [(["900,5", "1300,5"], "1250"), (["0,9", "1,3"], "1.25")]
)
def test_a_point_beside_decimal_commas_is_read_by_the_training_values(training, reading):
    found = asked(fitted(training, separator=";"), "1.250")
    assert found.loc[0, ["prediction", "notes"]].tolist() == [
        "r1",
        f"'x': '1.250' was read as {reading}",
    ]


def test_decimal_commas_count_where_codes_with_points_outnumber_them():
    frame = read_table(b"x;y\n900,5;1.1\n950;1.1\n1300;1.10\n").frame
    assert asked(TableModel(k=1).fit(frame), "1.250")["prediction"][0] == "1.10"


def test_how_a_file_wrote_its_numbers_is_kept_by_workspaces_and_scripts(capsys):
    training = read_table(b"x;z;y\n10%;900,5;a\n85%;1300,5;b\n").frame
    work = Workspace(training, pd.DataFrame({"x": [0.85], "z": ["1.250"]}), Settings(k=1))
    opened = Workspace.open(work.to_bytes())
    assert opened.model().read(opened.queries).values == [85, 1250]
    scope = {}
    exec(knn_script(work.model(), work.queries), scope)
    assert scope["predictions"]["prediction"].tolist() == ["b"]


def test_an_ambiguous_date_follows_its_column_or_is_named():
    model = fitted(DAYS, **DATE)
    by_column = model.predict({"x": ["03/04/2024", "25/12/2023"]})
    assert by_column.loc[0, ["prediction", "notes"]].tolist() == ["r2", ""]
    assert asked(model, "03/04/2024")["notes"][0] == "'x': '03/04/2024' was read as 2024-03-04"
    notices = " ".join(fitted(["03/04/2024", "05/06/2024"], **DATE).notices_)
    assert "'03/04/2024' was read as 2024-03-04: no date in the column shows" in notices


@pytest.mark.parametrize(
    ("column", "role"),
    [
        (pd.to_datetime(DAYS), "ignored"),
        (pd.to_datetime(DAYS).tz_localize("Asia/Tokyo"), "ignored"),
        (pd.to_datetime(DAYS).date, "ignored"),
        (pd.to_datetime(DAYS).to_period("M"), "ignored"),
        (["20141013T000000", "20141209T000000", "20150225T000000"], "ignored"),
        (pd.to_timedelta([-5, 245, 200_000], unit="s"), "feature"),
        ([dt.time(8), dt.time(9, 30), dt.time(22)], "feature"),
        (LAPS, "feature"),
    ],
    ids=lambda value: str(value)[:25],
)
def test_times_are_features_and_dates_wait_to_be_chosen(column, role):
    frame = pd.DataFrame({"t": column, "x": [1.5, 2.5, 3.5], "y": [*"aab"]})
    found = TableModel(k=1).fit(frame).dataset.columns[0]
    assert (found.type, found.role) == ("date", role)
    model = TableModel("y", ["t"], k=1).fit(frame)
    assert (np.diff(model.dataset.values()[0]) > 0).all()
    assert model.predict(frame)["prediction"].tolist() == [*"aab"]


@pytest.mark.parametrize("cells", [["1.2.10", "1.3.11"], ["45m", "50m"], ["1:100", "1:200"]])
def test_what_only_resembles_a_time_is_none(cells):
    assert fitted(cells * 2).dataset.columns[0].type == "category"


def test_impossible_dates_and_times_are_blanks_that_are_named():
    assert np.isnan(read_dates(pa.array(["2024-02-30", "31/31/2024", None]), day_first=True)).all()
    assert np.isnan(read_durations(pa.array(["3:75", "DNF", None]))).all()
    notices = fitted([*LAPS, "DNF"]).notices_
    assert "In 'x', row 4, 'DNF' was read as a blank: it is not a date or a time." in notices


def test_a_time_that_is_spelled_out_reads_back_the_same():
    for model in (fitted(LAPS), fitted(LAPS, "lap"), fitted(DAYS, **DATE)):
        feature = model.dataset.features[0]
        assert list(map(feature.spelled, feature.values)) in (LAPS, DAYS)
    assert spelled_date(19_786.5) == "2024-03-04 12:00:00"


def test_an_axis_names_round_times_and_dates():
    laps, days = (
        m.dataset.features[0].notation for m in (fitted(LAPS, "lap"), fitted(DAYS, **DATE))
    )
    assert laps.marks(170, 310) == {180: "3:00", 210: "3:30", 240: "4:00", 270: "4:30", 300: "5:00"}
    assert days.marks(0.5, 2.6)[2] == "1970-01-03"


def test_a_label_of_times_holds_classes_or_seconds():
    shifts = read_table(lines("x,y", np.arange(6) / 2, ["08:00", "16:00"] * 3)).frame
    assert TableModel(k=1).fit(shifts).classes_.tolist() == ["08:00", "16:00"]
    model = TableModel(k=1).fit(read_table(lines("x,lap", [1.5, 2.5, 3.5], LAPS)).frame)
    assert model.predict({"x": 1})["prediction"][0] == 185
    assert "'lap' holds times, counted in seconds." in model.notices_


HEIGHTS = [150, 158, 163, 171, 180, 188, 196]


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        ([*HEIGHTS, -999, -999], (-999,)),
        ([*HEIGHTS, 9999, -1], (-1, 9999)),
        ([1, 2, 3, 4, 5, 99, 99], (99,)),
        ([1, 2, 3, 4, 5, 99], ()),
        ([0, 20_000, 90_000, -999], (-999,)),
        ([3, 6, 10, *[999] * 9], ()),
        ([-1, 0, 1, 2, 3], ()),
        ([5, 40, 70, 99], ()),
        ([0, 500, 41_310, 99_999], ()),
        ([*HEIGHTS, 5000], ()),
    ],
)
def test_which_numbers_are_codes_for_a_missing_value(values, codes):
    assert missing_codes(np.array(values, float)) == codes


def test_a_missing_code_is_a_named_blank_unless_overruled():
    model = fitted([*HEIGHTS, -999, -999])
    assert np.isnan(model.dataset.values()[0]).tolist() == [False] * 7 + [True] * 2
    assert any("-999 looks like a code" in notice for notice in model.notices_)
    assert asked(model, "-999")["verdict"][0] == "unanswered"
    literal = fitted([*HEIGHTS, -999], literal={"x": True})
    assert asked(literal, "-999")["prediction"][0] == "r7"
    assert literal.notices_ == []


def test_a_missing_code_is_no_amount_to_average_but_can_be_a_class():
    frame = pd.DataFrame({"x": np.arange(8) / 2, "y": [*np.array(HEIGHTS) + 0.5, -999]})
    assert TableModel(k=1).fit(frame).predict({"x": 9})["prediction"][0] == 196.5
    assert 99 in TableModel(k=1).fit(frame.assign(y=[1, 1, 2, 2, 3, 3, 99, 99])).classes_


def test_a_column_that_differs_only_by_rounding_is_constant():
    frame = pd.DataFrame({"c": [1, 1, 0.9999999999999999], "x": [1.5, 2, 3], "y": [*"aab"]})
    assert TableModel(k=1).fit(frame).features_ == ["x"]


PIECES = [
    "2024",
    "03",
    "4",
    "99999",
    "1e30",
    "-999",
    "Mar",
    "PM",
    "True",
    "h",
    " days ",
    *"-/.,:%T+ ",
]
scraps = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)
odd_cells = scraps | st.sampled_from([*DAYS, *LAPS, "0000-00-00", "9999-12-31", "9999999999 days"])


@given(
    st.sampled_from(
        [DAYS, LAPS, ["0:03:05", "1h 2m"], ["10%", "85%"], ["0", "1"], ["45306"], [""]]
    ),
    st.lists(odd_cells, max_size=2),
    st.lists(odd_cells, min_size=1, max_size=20),
    st.sampled_from([{}, {"x": "date"}, {"x": "number"}]),
)
def test_any_cells_get_an_answer_or_a_reason(usual, odd, queries, types):
    frame = pd.DataFrame({"x": usual * 3 + odd, "z": 0.5, "y": "a"})
    model = TableModel("y", ["x", "z"], k=1, types=types).fit(frame)
    assert all(model.notices_)
    assert (model.predict({"x": queries, "z": 0.5})["prediction"] == "a").all()


@pytest.mark.parametrize(("name", "is_feature"), [("order_date", False), ("sales to date", True)])
def test_serial_numbers_under_a_dates_name_stay_out_as_dates_do(name, is_feature):
    table = pd.DataFrame({name: [45365, 45400, 45371], "x": [1.5, 2, 9], "kind": [*"aab"]})
    assert (name in TableModel(k=1).fit(table).features_) == is_feature
