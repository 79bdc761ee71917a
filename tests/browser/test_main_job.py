import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests import reference
from tests.browser.conftest import in_both_browsers
from tests.browser.driver import PLOT
from tests.conftest import MARKUP
from tests.tables import clusters, workbook

KEYS = """training_upload query_upload k training_table query_table predictions chart neighbors
    download_predictions"""


def test_the_first_screen_shows_the_ten_wines_answered(app):
    for key in KEYS.split():
        expect(app[key]).to_be_in_viewport(ratio=0.99)
    assert app.answers() == ["Cabernet Sauvignon", "Pinot Noir"]
    assert [row[1:5:2] for row in app.rows("neighbors")[:3]] == [
        ["8", "0.4173"],
        ["6", "0.5401"],
        ["10", "0.7011"],
    ]
    with app.rerun():
        app["predictions"].get_by_text("Pinot Noir").click()
    assert [row[1] for row in app.rows("neighbors")[:3]] == ["7", "2", "5"]


@in_both_browsers
def test_upload_edit_change_k_click_and_download(app):
    training = clusters(40, 2, gap=1.5).assign(m1=lambda frame: (frame["m1"] * 100).round(1))
    app.upload("training_upload", training)
    app.upload("query_upload", pd.DataFrame({"ref": ["a", "b"], "M1": [20, 150], "m0": [1.2, 0.1]}))
    app.edit("training_table", 2, 0, "1,25")
    training.loc[2, "m0"] = 1.25
    app.set_k(7)
    app.click_chart(-1.0, -80)

    found = app.downloaded_predictions()
    assert list(found)[:4] == ["ref", "M1", "m0", "prediction"]
    assert found.loc[2, "m0"] == pytest.approx(-1, abs=0.05)
    assert found.loc[2, "M1"] == pytest.approx(-80, abs=4)
    X = training[["m0", "m1"]].to_numpy()
    lengths = [
        reference.distances(X / X.std(axis=0), q / X.std(axis=0))
        for q in found[["m0", "M1"]].to_numpy()
    ]
    expected = [reference.classify(each, training["kind"], 7) for each in lengths]
    assert app.answers() == found["prediction"].tolist() == [winner for winner, _, _ in expected]
    assert found.filter(like="share_").to_numpy() == pytest.approx(
        np.array([s for _, s, _ in expected])
    )
    assert [row[1:4] for row in app.rows("neighbors")] == [
        [str(row + 1), training["kind"][row], f"{lengths[2][row]:.4f}"]
        for row in lengths[2].argsort()[:10]
    ]


def test_public_tables_classify_with_no_setting_touched(app, public):
    app.upload("query_upload", (public / "titanic_test.csv").read_bytes())
    expect(app["predictions"]).to_contain_text("The queries have no column")
    app.upload("training_upload", (public / "titanic_train.csv").read_bytes())
    found = app.downloaded_predictions()
    assert (len(found), set(found["prediction"])) == (418, {0, 1})
    app.upload("training_upload", (public / "penguins.csv").read_bytes())
    expect(app["settings_line"]).to_contain_text("Predicting species from 7 features · k = 5")
    assert app.answers()[0] in ("Adelie", "Chinstrap", "Gentoo")


def test_no_edit_is_lost_or_changed(app):
    app.select_cell("training_table", 0, 0)
    for text in (".9", "2,6", "1.5"):  # Enter moves down a row
        app.type_in_cell(text)
    app.select_cell("training_table", 3, 1)
    app.page.evaluate("navigator.clipboard.writeText('4,5')")
    with app.rerun():
        app.page.keyboard.press("Control+v")
    app.set_k(4)
    app.click("Columns", "tab")
    app.click("Classify", "tab")
    app.edit("training_table", 4, 2, "Merlot")
    app.press("table_menu")
    saved = pd.read_csv(io.BytesIO(app.download("download_training")))
    assert saved.iloc[:5].to_numpy().tolist() == [
        [0.9, 5.64, "Pinot Noir"],
        [2.6, 4.38, "Pinot Noir"],
        [1.5, 4.68, "Pinot Noir"],
        [13.37, 4.5, "Pinot Noir"],
        [13.24, 4.32, "Merlot"],
    ]


def test_rows_are_added_and_deleted_in_the_grid(app):
    app.edit("query_table", 2, 0, "13.3")
    app.edit("query_table", 2, 1, "5")
    assert app.answers() == ["Cabernet Sauvignon", "Pinot Noir", "Pinot Noir"]
    app["query_table"].locator(".dvn-scroller").click(position={"x": 15, "y": 48})
    app.click("Delete row")
    assert app.downloaded_predictions()["alcohol"].tolist() == [12.8, 13.3]


def test_undo_clears_the_grid_too(app):
    app.edit("query_table", 0, 0, "13.3")
    assert app.answers()[0] == "Pinot Noir"
    app.press("undo")
    app.edit("query_table", 1, 1, "2")
    assert app.downloaded_predictions().iloc[:, :2].to_numpy().tolist() == [[12.08, 3.3], [12.8, 2]]


def test_hovering_names_a_row_and_its_class(app):
    app.page.mouse.move(*app.pixel(13.23, 5.64))
    expect(app["chart"].locator(".hovertext")).to_contain_text("row 1: Pinot Noir")


def test_zoom_survives_a_change_of_k(app):
    def ranges():
        return app.page.locator(PLOT).evaluate("plot => plot.layout.xaxis.range")

    app.page.mouse.move(*app.pixel(12.0, 4.5))
    app.page.mouse.down()
    app.page.mouse.move(*app.pixel(12.9, 3.0), steps=5)
    app.page.mouse.up()
    app.set_k(4)
    assert ranges() == pytest.approx([12.0, 12.9], abs=0.02)
    assert len(app.answers()) == 2


def test_markup_stays_text(app):
    names, labels = MARKUP[1:4], [*MARKUP, ":material/home:"]
    values = np.random.default_rng(0).random((len(labels), 2)).round(2)
    app.upload(
        "training_upload",
        pd.DataFrame(values, columns=names[:2]).assign(**{names[2]: labels}),
        "**f**.csv",
    )
    app.set_k(len(labels))
    assert {row[2] for row in app.rows("neighbors")} == set(labels)
    assert set(app["chart"].locator(".legendtext").all_text_contents()) == set(labels)
    assert app["chart"].locator(".xtitle, .ytitle").all_text_contents() == names[:2]
    expect(app["settings_line"]).to_contain_text(names[2])
    app.unfold("Why this answer?")
    expect(app["sentence"]).to_contain_text(app.answers()[0])
    cells = openpyxl.load_workbook(io.BytesIO(app.download("download_workbook")))["neighbours"]
    assert {(c.value, c.data_type) for c in cells["D"][1:]} == {(label, "s") for label in labels}
    for tab in ("Columns", "Evaluate", "How it works", "Classify"):
        app.click(tab, "tab")
        assert (
            app.page.get_by_test_id("stMain").locator("img[src*='x.png'], b, a[href]").count() == 0
        )


def test_a_lab_workbook_goes_in_and_comes_out(app):
    frame = clusters(30, 2, gap=6).astype(object)
    frame.insert(0, "Sample ID", [f"S-{n // 2:02}" for n in range(30)])
    frame.loc[3, "m0"], frame.loc[4, "m1"] = "<0.05", None
    truth = frame["kind"][-3:].tolist()
    frame.loc[27:, "kind"] = None
    rows = [["Assay, week 3"], [], list(frame), *frame.to_numpy().tolist()]
    app.upload("training_upload", workbook(readme=[["Do not edit"]], results=rows), "lab.xlsx")
    assert [row[:2] for row in app.rows("predictions")] == [
        [f"S-{n // 2}", truth[n - 27]] for n in (27, 28, 29)
    ]
    sheets = pd.read_excel(
        io.BytesIO(app.download("download_workbook")), sheet_name=None, engine="openpyxl"
    )
    assert sheets["predictions"]["prediction"].tolist() == truth
    assert "'<0.05' was read as 0.05" in sheets["settings"].to_csv()
