import gc
import json
import weakref
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from streamlit.testing.v1 import AppTest
from streamlit.testing.v1.util import patch_config_options

from knn_core import Workspace
from knn_core.samples import SAMPLES
from knn_dashboard.state import session
from knn_dashboard.views.navigation import TITLES
from tests.conftest import ROOT
from tests.tables import clusters, houses, loans, mixed, workbook


class Page:
    def __init__(self, parameters=()):
        self.test = AppTest.from_file(ROOT / "app.py", default_timeout=60)
        self.test.query_params.update(parameters)
        self.held = {}
        self.run()

    def run(self, **state):
        """AppTest forgets which tabs and folds are open, so they are set again each time."""
        self.held |= {key: value for key, value in state.items() if not key.endswith("_table")}
        for key, value in (self.held | state).items():
            self.test.session_state[key] = value
        self.test.run()
        assert [(error.message, error.stack_trace[-3:]) for error in self.test.exception] == []
        return self

    def widget(self, kind, key):
        return next(w for w in getattr(self.test, kind) if (w.key or "").split("--")[0] == key)

    def set(self, kind, key, value):
        self.widget(kind, key).set_value(value)
        return self.run()

    def click(self, key):
        self.test.button(key=key).click()
        return self.run()

    def upload(self, key, content):
        data = (
            content.to_csv(index=False).encode() if isinstance(content, pd.DataFrame) else content
        )
        next(u for u in self.test.file_uploader if u.key.endswith(key)).upload("table.csv", data)
        return self.run()

    def edit(self, key, edited=(), added=(), deleted=()):
        edits = {
            "edited_rows": dict(edited),
            "added_rows": list(added),
            "deleted_rows": list(deleted),
        }
        return self.run(**{key: edits})

    def components(self):
        found = (element.proto for element in self.test.get("bidi_component"))
        return {proto.id.split("-", 2)[2]: json.loads(proto.json) for proto in found}

    def answers(self):
        return [row["cells"][1]["text"] for row in self.components()["prediction_rows"]["rows"]]

    def text(self):
        kinds = self.test.caption, self.test.info, self.test.warning, self.test.error
        return " ".join(element.value for kind in kinds for element in kind).replace("\\", "")

    @property
    def workspace(self):
        return self.test.session_state["analysis"].work.workspace

    def tour(self):
        """Open everything, and have Plotly check every figure."""
        folds = ["why fold", "features fold", "votes fold", "share fold", "table_menu"]
        self.held |= dict.fromkeys(folds, True)
        for tab in reversed(TITLES.values()):
            for data in self.run(tab=tab).components().values():
                if "spec" in data:
                    spec = data["spec"]
                    for name in ("ink", "paper", "accent"):
                        spec = spec.replace(
                            f'"{name}"', '"black"' if name != "paper" else '"white"'
                        )
                    assert go.Figure(json.loads(spec)).data
        return self


@pytest.fixture
def page(monkeypatch):
    monkeypatch.setattr(session, "warm_up", lambda: None)
    with patch_config_options({"client.showErrorDetails": "full"}):
        yield Page()


@pytest.mark.parametrize("name", SAMPLES)
def test_every_sample_is_answered_on_every_tab(page, name):
    page.set("selectbox", "sample", SAMPLES[name].title).tour()
    assert len(page.answers()) == 2
    assert not page.test.info


AWKWARD = {
    "one feature": clusters(30, 1),
    "one number to predict from one": clusters(30, 2).drop(columns="kind"),
    "all text": mixed().assign(
        size=lambda f: "s" + f["size"].astype(str), mass=lambda f: "m" + f["mass"].astype(str)
    ),
    "one text feature": mixed()[["colour", "kind"]],
    "mixed": mixed(),
    "one class": clusters(9).assign(kind="ash"),
    "one row": clusters(1),
    "two rows": clusters(2),
    "identical rows": pd.DataFrame({"x": [1.5] * 900, "y": ["a", "b", "b"] * 300}),
    "many classes": clusters(400).assign(kind=lambda f: "c" + (f.index % 130).astype(str)),
    "many categories": clusters(400, 1).assign(town=lambda f: "t" + (f.index % 90).astype(str))[
        ["town", "m0", "kind"]
    ],
    "wide": clusters(30, 260),
    "huge numbers": clusters(30).assign(
        m0=lambda f: f["m0"] * 1e140, m1=lambda f: f["m1"] * 1e-200
    ),
    "clashing names": clusters(30, 8).set_axis(
        ["_index", "rank", "row", "distance", "seat", "sum", "label ", "prediction", "vote"], axis=1
    ),
    "true or false": clusters(30).assign(
        m0=lambda f: f["m0"] > 1, kind=lambda f: f["kind"] == "ash"
    ),
}


@pytest.mark.parametrize("shape", AWKWARD)
def test_awkward_tables_get_an_answer_and_a_chart(page, shape):
    page.upload("training_upload", AWKWARD[shape]).tour()
    assert page.answers()[0]
    figure = json.loads(page.components()["chart"]["spec"])
    assert figure["data"][-1]["name"] == "queries"
    # Two directions show too little of these for shading to be fair.
    assert bool(figure["layout"]["images"]) == (shape not in ("wide", "clashing names"))


def test_every_step_and_lesson_draws(page):
    lessons = ["k can be too small, or too large", "Scaling matters", "What a tie does"]
    page.run(tab="How it works", **dict.fromkeys(lessons, True))
    assert {"lesson_k_small", "lesson_scaling_none", "lesson_vote"} <= set(page.components())
    page.run(**dict.fromkeys(lessons, False))
    sizes = [len(page.run(step=step).components()["step_table"]["rows"]) for step in range(7)]
    assert sizes == [11, 10, 10, 10, 10, 3, 1]


def test_new_data_starts_from_the_defaults_and_undo_brings_the_old_back(page):
    page.upload("training_upload", clusters())
    assert "k = 5 · Euclidean distance · standardised" in page.text()
    page.click("undo")
    assert page.answers() == ["Cabernet Sauvignon", "Pinot Noir"]
    assert "k = 3 · Euclidean distance · unscaled" in page.text()


def test_undoing_an_edit_keeps_a_k_chosen_since(page):
    page.edit("training_table", {0: {"alcohol": "1"}}).set("slider", "k", 7).click("undo")
    assert (page.workspace.training["alcohol"][0], page.workspace.settings.k) == (13.23, 7)
    assert page.workspace.sample == "ten_wines"


def test_half_typed_rows_are_kept_and_calmly_handled(page):
    page.edit(
        "training_table",
        added=[
            {"alcohol": "12,5"},
            {},
            {"alcohol": "abc", "color intensity": "99", "grape": "Merlot"},
        ],
    )
    page.edit("query_table", added=[{}, {"alcohol": "13.3"}])
    assert page.answers() == ["Cabernet Sauvignon", "Pinot Noir", "", "Pinot Noir"]
    assert page.workspace.training["alcohol"][10:].fillna("").tolist() == ["12,5", "", "abc"]
    assert "was read as a blank" in page.text()
    page.tour()


def test_a_table_that_shrinks_below_k_and_then_empties(page):
    page.edit("training_table", deleted=range(2, 10))
    assert "k was 3, but the table has only 2 labelled rows" in page.text()
    assert page.answers() == ["Pinot Noir"] * 2
    page.edit("training_table", deleted=[0, 1])
    assert "No training row has a label yet" in page.text()
    page.tour().click("undo").click("undo")
    assert page.test.slider(key="k").value == 3


def test_typing_a_table_from_nothing(page):
    page.set("selectbox", "sample", "Start an empty table")
    rows = [{"x": "1", "y": "2", "label": "1"}, {"x": "8", "y": "1.5", "label": "2"}]
    page.edit("training_table", added=rows).edit("query_table", added=[{"x": "7", "y": "1.6"}])
    assert page.answers() == ["2"]


def test_adding_renaming_and_dropping_columns(page):
    page.run(table_menu=True).set("text_input", "new_column", "acid").click("add_column")
    page.edit("training_table", {row: {"acid": str(row % 3)} for row in range(10)})
    page.set("selectbox", "changed_column", "alcohol")
    page.set("text_input", "new_name", "acid").click("rename_column")
    assert "already a column" in page.text()
    page.set("text_input", "new_name", "strength").click("rename_column")
    page.set("selectbox", "changed_column", "color intensity").click("drop_column")
    assert page.workspace.model().features_ == ["strength", "acid"]
    assert list(page.workspace.queries) == ["strength", "color intensity", "acid"]
    page.click("reset")
    assert page.workspace.training.equals(SAMPLES["ten_wines"].training())
    assert page.answers() == ["Cabernet Sauvignon", "Pinot Noir"]


def test_one_cell_changed_in_a_large_table_flips_the_answer(page):
    table = pd.DataFrame({"x": np.arange(100_000) + 0.5, "kind": "a"})
    page.upload("training_upload", table).upload("query_upload", b"x\n77001.5\n").set(
        "slider", "k", 1
    )
    assert page.answers() == ["a"]
    page.set("segmented_control", "lower_table", "training")
    page.set("number_input", "training_table page", 78).edit("training_table", {1: {"kind": "b"}})
    assert page.answers() == ["b"]
    assert page.components()["prediction_rows"]["rows"][0]["cells"][1]["aside"] == "was a"


def test_unlabelled_rows_as_queries_follow_edits_to_the_table(page):
    page.upload("training_upload", b"x,y\n1.5,a\n2,a\n8,b\n9,b\n1,\n").set("slider", "k", 1)
    assert page.answers() == ["a"]
    assert page.edit("training_table", {4: {"x": "8.5"}}).answers() == ["b"]


def test_tuning_reports_its_gain_and_can_be_undone(page):
    page.upload("training_upload", clusters(120, 12, gap=2.5)).click("tune")
    assert page.workspace.settings.metric == "learned"
    assert any("Held-out accuracy" in each.value.replace("\\", "") for each in page.test.markdown)
    assert {"learnt_columns", "learnt_along"} <= set(
        page.tour().run(tab=TITLES["how"]).components()
    )
    settings = page.click("undo_tuning").workspace.settings
    assert (settings.metric, settings.k) == ("euclidean", 5)


def test_an_edit_keeps_the_learnt_distance_until_tuning_learns_it_again(page):
    page.upload("training_upload", mixed(60)).run(**{"votes fold": True})
    page.set("selectbox", "metric", "learned").tour()
    analysis = page.test.session_state["analysis"]
    lesson = analysis.lesson()
    page.edit("training_table", {4: {"mass": "8.5"}})
    assert analysis.lesson() is lesson
    assert "1 row has changed" in page.run(tab=TITLES["how"]).text()
    page.click("tune")
    assert analysis.lesson() is not lesson


def test_a_reset_after_dropping_a_renamed_column_fits_the_queries_again(page):
    page.run(table_menu=True).set("selectbox", "changed_column", "alcohol")
    page.set("text_input", "new_name", "abv").click("rename_column")
    page.set("selectbox", "changed_column", "abv")
    assert len(page.click("drop_column").click("reset").answers()) == 2


def test_a_missing_query_column_can_be_done_without(page):
    page.upload("query_upload", b"Alcohol\n13.2\n")
    assert "no column ` color intensity `" in page.text()
    assert page.click("do_without").answers() == ["Pinot Noir"]


def test_a_bad_upload_is_explained_and_changes_nothing(page):
    page.upload("training_upload", b"x,y\n1,a\n2,b,c,d\n3,a\n")
    assert "Line 3 has 4 cells" in page.text()
    assert page.answers() == ["Cabernet Sauvignon", "Pinot Noir"]


def test_reading_guesses_and_column_choices_can_be_overruled(page):
    page.upload(
        "training_upload",
        workbook(
            one=[["x", "y"], [1, "a"], [2, "b"], [3, "b"]],
            two=[["u", "v", "w"], [1, 5, "c"], [2, 7, "d"]],
        ),
    )
    page.set("selectbox", "read_training_sheet", "two").run(tab="Columns")
    edits = {0: {"type": "ordered", "weight": 2.0}, 1: {"role": "ignored"}}
    page.test.session_state["column editor 0"] = {
        "edited_rows": edits,
        "added_rows": [],
        "deleted_rows": [],
    }
    settings = page.run().workspace.settings
    assert (settings.types, settings.column_weights, settings.roles) == (
        {"u": ["1", "2"]},
        {"u": 2},
        {"v": "ignored"},
    )
    page.set("selectbox", "read_training_header", 0)
    assert len(page.workspace.training) == 3


def test_a_new_sheet_has_its_own_header_and_asks_before_edits_go(page):
    one = [["Assay"], [], ["x", "y"], [1.5, "a"], [2, "b"], [3, "b"]]
    two = [["u", "kind"], [1.5, "c"], [2, "d"], [3, "c"], [4, "d"]]
    page.upload("training_upload", workbook(one=one, two=two))
    page.set("selectbox", "read_training_sheet", "one").run(tab="Columns")
    page.set("selectbox", "read_training_header", 3).run(tab="Classify")
    page.edit("training_table", {0: {"x": "9"}}).set("selectbox", "read_training_sheet", "two")
    assert "replaces the cells that you edited" in page.text()
    assert page.click("keep_edits_training").workspace.training["x"][0] == 9
    page.set("selectbox", "read_training_sheet", "two").click("reread_training")
    assert (list(page.workspace.training), len(page.workspace.training)) == (["u", "kind"], 4)


def test_an_unsure_label_is_asked_about_until_it_is_chosen(page):
    page.upload("training_upload", clusters(40, 4).drop(columns="kind"))
    rival = page.workspace.guesses.rivals[0]
    assert page.click("likely_label_1").workspace.settings.target == rival
    assert not [button for button in page.test.button if "likely_label" in button.key]


def test_a_missing_value_code_can_be_read_literally(page):
    heights = [-999, -999, *range(150, 196)]
    page.upload("training_upload", pd.DataFrame({"height": heights, "kind": [*"ab"] * 24}))
    assert "looks like a code for a missing value" in page.text()
    assert "looks like a code" not in page.set("checkbox", "literal_height", True).text()
    assert page.workspace.dataset().features[0].values[0] == -999


def test_a_sideways_table_is_turned_from_the_first_screen(page):
    table = clusters(12, 300).rename(index="sample {}".format).rename(columns="gene {}".format)
    page.upload("training_upload", table.T.to_csv().encode())
    page.set("checkbox", "read_training_transpose", True)
    assert (len(page.workspace.training), page.workspace.model().target_) == (12, "gene kind")


def test_a_typed_query_is_chosen_and_rows_typed_past_the_end_keep_their_numbers(page):
    page.edit("query_table", {3: {"alcohol": "13.3", "color intensity": "5"}, 6: {"alcohol": None}})
    rows = page.components()["prediction_rows"]["rows"]
    assert [row["look"] for row in rows] == ["", "", "", "chosen"]
    assert page.answers()[3] == "Pinot Noir"


@pytest.mark.parametrize(
    ("training", "typed"),
    [
        (b"x,kind\n0.1,low\n0.2,low\n0.9,high\n", "85%"),
        (b"x;kind\n200,5;low\n300,5;low\n1300,5;high\n", "1.250"),
    ],
)
def test_a_typed_query_is_read_by_the_training_column(page, training, typed):
    page.upload("training_upload", training).set("slider", "k", 1)
    assert page.edit("query_table", {0: {"x": typed}}).answers() == ["high"]


def test_just_changed_does_not_outlive_its_queries(page):
    page.upload("training_upload", clusters()).upload("query_upload", clusters(9))
    assert page.set("segmented_control", "prediction_filter", "changed").answers() == []
    assert len(page.upload("query_upload", clusters(8)).answers()) == 8


def test_a_typed_tables_chart_fits_its_values(page):
    page.set("selectbox", "sample", "Start an empty table")
    rows = [{"x": "0.02", "y": "0.03", "label": "A"}, {"x": "0.04", "y": "0.01", "label": "B"}]
    spec = page.edit("training_table", added=rows).components()["chart"]["spec"]
    assert json.loads(spec)["layout"]["xaxis"]["range"][1] < 0.1


def test_undo_says_when_it_has_forgotten_steps(page, monkeypatch):
    monkeypatch.setattr("knn_dashboard.state.work.unshared_cells", lambda *_: np.inf)
    page.edit("training_table", {0: {"alcohol": "1"}}).edit("query_table", {0: {"alcohol": "2"}})
    assert "Undo can now take back only 1 step" in page.text()


def test_a_link_carries_the_tab_and_the_chosen_query(page):
    page.edit("query_table", {1: {"alcohol": "13"}}).run(tab="How it works", **{"share fold": True})
    address = urlsplit(page.test.sidebar.code[0].value)
    other = Page(dict(parse_qsl(address.query)))
    assert other.test.session_state["analysis"].work.chosen_query == 1
    assert "step_table" in other.components()


def test_a_number_label_switches_the_product_and_back(page):
    page.set("selectbox", "sample", SAMPLES["diabetes"].title).run(tab="Evaluate")
    assert page.test.metric[0].label == "RMSE"
    page.set("segmented_control", "task", "category")
    assert page.test.metric[0].label == "Accuracy"


def test_a_test_file_is_asked_for_and_then_named(page):
    page.upload("training_upload", clusters()).run(tab="Evaluate", score_method="file")
    assert ("No test file is loaded" in page.text(), list(page.test.metric)) == (True, [])
    rows = clusters(9, seed=1).to_dict("split")
    page.upload("test_upload", workbook(later=[rows["columns"], *rows["data"]]))
    assert "9 held-out rows (the test file ` table.csv `, sheet ` later `)" in page.text()


def test_copies_are_removed_in_one_click(page):
    page.upload("training_upload", pd.concat([clusters(gap=6)] * 2)).run(tab="Evaluate")
    assert page.click("fix_copies_0").workspace.training.equals(clusters(gap=6))


def test_a_large_table_is_sampled_but_keeps_the_true_neighbours(page):
    page.upload("training_upload", clusters(5000, 4))
    traces = json.loads(page.components()["chart"]["spec"])["data"]
    drawn = {row for trace in traces if trace.get("meta") == "row" for row in trace["customdata"]}
    voters = [int(row["cells"][1]) for row in page.components()["neighbor_rows"]["rows"][:5]]
    assert set(voters) <= drawn
    assert len(drawn) < 700


def test_a_closed_tab_computes_nothing(page, monkeypatch):
    for name in ("evaluate", "Audit", "tune"):
        monkeypatch.delattr(f"knn_dashboard.state.analysis.{name}")
    assert "chart" in page.set("slider", "k", 5).components()


@pytest.mark.parametrize("sample", ["Iris", "Diabetes"])
def test_the_panels_sent_ahead_are_those_that_the_next_step_draws(page, sample):
    box = page.widget("selectbox", "sample")
    page.set("selectbox", "sample", next(title for title in box.options if sample in title))
    k = page.workspace.settings.k + 1
    foreseen = json.loads(page.components()["lookahead"]["scenes"])[str(k)]
    assert set(foreseen) == {"chart", "prediction_rows", "neighbor_rows"}
    assert foreseen.items() <= page.set("slider", "k", k).components().items()


def test_a_slow_search_for_another_k_is_given_up(page, monkeypatch):
    monkeypatch.setattr("knn_dashboard.views.internals.lookahead.PATIENCE", 0)
    assert page.set("slider", "k", 4).components()["lookahead"] == {"scenes": "{}"}


def test_the_installed_app_has_the_same_configuration():
    copy = ROOT / "knn_dashboard" / "launch" / ".streamlit" / "config.toml"
    assert copy.read_bytes() == (ROOT / ".streamlit" / "config.toml").read_bytes()


@pytest.mark.parametrize("tab", ["Classify", "Columns", "Evaluate", "How it works"])
def test_no_widget_keeps_a_fit_that_the_analysis_has_dropped(page, tab):
    page.upload("training_upload", clusters(60, gap=1)).tour().run(tab=tab)
    analysis = page.test.session_state["analysis"]
    dataset = weakref.ref(analysis.dataset())
    analysis.memo.clear()
    gc.collect()
    assert dataset() is None


def test_a_stale_cut_off_is_not_saved_with_a_third_class(page):
    page.upload("training_upload", loans(200)).run(tab="Evaluate").click("use_cutoff")
    page.run(tab="Classify").edit("training_table", {0: {"loan": "late"}})
    page.run(**{"share fold": True}).set("checkbox", "link_table", True)
    token = dict(parse_qsl(urlsplit(page.test.sidebar.code[0].value).query))["w"]
    assert Workspace.from_link(token).model().classes_.tolist() == ["bad", "good", "late"]


def test_tuning_scores_on_the_test_file_as_it_is_now(page):
    page.upload("training_upload", clusters()).run(tab="Evaluate", score_method="file")
    page.upload("test_upload", clusters(30, seed=1)).run(tab="Classify", table_menu=True)
    page.set("selectbox", "changed_column", "kind").set("text_input", "new_name", "tree")
    assert "Scored on the test table" in page.click("rename_column").click("tune").text()


def test_a_cell_typed_just_before_a_click_comes_first(page):
    page.widget("selectbox", "sample").set_value(SAMPLES["iris"].title)
    assert page.edit("training_table", {0: {"alcohol": "1"}}).workspace.sample == "iris"
    assert page.click("undo").workspace.training["alcohol"][0] == 1


def test_a_large_table_with_no_query_is_not_called_too_small_for_a_range(page):
    page.upload("training_upload", houses()).edit("query_table", deleted=[0])
    assert "too few rows" not in page.text()
    assert "too few rows" in page.upload("training_upload", houses(15)).text()


def test_the_chosen_axis_outlives_a_change_of_tab(page):
    page.upload("training_upload", clusters(60, 4))
    next(box for box in page.test.selectbox if box.label == "Across").set_value("m3")
    spec = page.run().run(tab="Columns").run(tab="Classify").components()["chart"]["spec"]
    assert json.loads(spec)["layout"]["xaxis"]["title"]["text"] == "m3"


def test_many_features_get_a_map_with_the_neighbours_and_column_axes_a_click_away(page):
    def chart():
        return json.loads(page.components()["chart"]["spec"])

    page.upload("training_upload", clusters(90, 12))
    assert chart()["layout"]["xaxis"]["title"]["text"].startswith("PC1")
    (marked,) = [trace for trace in chart()["data"] if trace.get("name") == "neighbours"]
    voters = [int(row["cells"][1]) for row in page.components()["neighbor_rows"]["rows"][:5]]
    assert marked["customdata"] == voters
    next(toggle for toggle in page.test.toggle if toggle.label == "Column axes").set_value(True)
    page.run()
    assert chart()["layout"]["xaxis"]["title"]["text"] in page.workspace.training


@pytest.mark.parametrize("columns", [2, 12])
def test_an_outlier_takes_neither_the_axes_nor_the_colours(page, columns):
    table = clusters(200, columns).assign(kind=lambda frame: frame["m0"] + frame["m1"] / 2)
    table.loc[0, ["m0", "kind"]] = 1e4
    page.upload("training_upload", table).set("selectbox", "label", "kind")
    figure = json.loads(page.components()["chart"]["spec"])
    rows = next(trace for trace in figure["data"] if trace.get("meta") == "row")
    assert rows["marker"]["cmax"] < 10
    for axis in "xy":
        low, high = figure["layout"][f"{axis}axis"]["range"]
        assert np.subtract(*np.quantile(rows[axis], [0.9, 0.1])) > 0.2 * (high - low)


@pytest.mark.usefixtures("page")
def test_a_message_outlives_runs_that_the_visitor_did_not_start():
    page = Page({"w": "damaged"})
    assert "This link is damaged" in page.run().text()
    assert "This link is damaged" not in page.set("slider", "k", 4).text()
