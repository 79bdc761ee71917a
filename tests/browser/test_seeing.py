import io

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from knn_core import find_neighbors
from tests.texts import chinese_tickets

STATES = pd.DataFrame(
    {
        "state": ["Avon", "Bute", "Cork", "Down", "Erne", "Fife", "Gwent"],
        "murder": [1.0, 1.1, 1.3, 9.0, 9.5, 5.2, 4.9],
        "theft": [10.5, 90.0, 12.0, 50.0, 52.0, 70.0, 30.0],
    }
)


def pinned(app):
    return app["neighbors"].locator("thead .chosen td").all_inner_texts()


def pick(app, rank):
    with app.rerun():
        app["neighbors"].locator("tbody tr").nth(rank - 1).click()


def link(app):
    app.unfold("Save and share")
    if app["link_table"].count():
        app.press("link_table")
    return app.link()


def report(app):
    """The downloaded report, open in a page of its own."""
    page = app.page.context.new_page()
    page.set_content(app.download("download_report").decode())
    return page


def draw(app, *strokes):
    """Strokes are in hundredths of the pad."""
    pad, mouse = app.page.locator(".knn-pad"), app.page.mouse
    for stroke in strokes:
        app.settle()
        pad.hover()  # which waits until it has stopped moving, and nothing covers it
        box = pad.bounding_box()
        start, *rest = np.array(stroke) * box["width"] / 100 + [box["x"], box["y"]]
        with app.rerun():
            mouse.move(*start)
            mouse.down()
            for point in rest:
                mouse.move(*point, steps=4)
            mouse.up()


def test_a_neighbour_becomes_the_query_without_finding_itself(app):
    assert pinned(app) == ["query", "1", "?", "", "", "12.08", "3.3"]
    pick(app, 2)
    assert pinned(app)[:3] == ["query", "6", "Cabernet Sauvignon"]
    assert [row[1] for row in app.rows("neighbors")[:3]] == ["10", "8", "9"]
    app.press("back_to_queries")
    assert [row[1] for row in app.rows("neighbors")[:3]] == ["8", "6", "10"]
    app.click_chart(13.23, 5.64)
    assert pinned(app)[:3] == ["query", "1", "Pinot Noir"]


def test_similar_rows_need_no_label_and_go_into_a_download_a_report_and_a_link(app, visit):
    app.upload("training_upload", STATES)
    app.choose("label", "Nothing: find similar rows")
    assert pinned(app)[2] == "Avon"
    assert app.rows("neighbors")[0][2] == "Cork"
    pd.testing.assert_frame_equal(app.downloaded_predictions(), find_neighbors(STATES))

    app.choose("like_row", "4 · Down")
    assert app.rows("neighbors")[0][2] == "Erne"
    expect(report(app).locator(".chosen + tr")).to_contain_text("Erne")
    assert visit(link(app)).rows("neighbors") == app.rows("neighbors")


def test_text_is_answered_with_its_shared_words_marked(app, visit):
    app.upload("training_upload", chinese_tickets(60))
    app.paste("内容\n<b>密码</b>忘了，验证码收不到，登录不上", "Use as queries")
    assert app.answers() == ["账号"]
    assert pinned(app)[-1].startswith("<b>密码</b>")
    marks = app["neighbors"].locator("tbody mark").all_inner_texts()
    assert marks
    assert {"密码", "验证码", "登录"} & set(marks)
    sheet = pd.read_excel(io.BytesIO(app.download("download_workbook")), 1, engine="openpyxl")
    assert sheet["row"].astype(str).tolist() == [row[1] for row in app.rows("neighbors")[:5]]
    assert visit(link(app)).rows("neighbors") == app.rows("neighbors")

    app.click("Evaluate", "tab")
    page = report(app)
    assert page.locator("tr:not(.chosen) mark").all_inner_texts() == marks
    expect(page.locator(".chosen")).to_contain_text("<b>密码</b>")


def test_a_drawn_digit_is_answered_beside_its_neighbours_pictures(app, visit):
    app.choose("sample", "Handwritten digits")
    draw(app, [(45, 10), (20, 60), (80, 60)], [(62, 25), (60, 90)])
    assert app.answers() == ["3", "7", "4"]
    app.press("clear_pad")
    draw(app, [(50, 10), (50, 90)])
    assert app.answers() == ["3", "7", "4", "1"]
    expect(app["neighbors"].locator("thead .picture")).to_be_visible()
    assert app["neighbors"].locator("tbody .picture").count() == 2 * len(app.rows("neighbors"))
    assert visit(link(app)).rows("neighbors") == app.rows("neighbors")

    app.click("Evaluate", "tab")
    sizes = report(app).locator("td img").evaluate_all("all => all.map(img => img.naturalWidth)")
    assert sizes == [8] * 17


def test_spectra_are_overlaid_and_offered_one_scale(app):
    random, bands = np.random.default_rng(0), np.arange(400, 700, 5)
    peaks = np.repeat([480, 600], 10) + random.normal(0, 15, 20)
    table = pd.DataFrame(np.exp(-(((bands - peaks[:, None]) / 60) ** 2)).round(3), columns=bands)
    app.upload("training_upload", table.assign(oil=np.repeat(["olive", "palm"], 10)))
    expect(app["neighbor_lines"].locator(".trace.scatter")).to_have_count(6)
    app.press("suggested_distance")
    expect(app["settings_line"]).to_contain_text("unscaled")
    expect(app["suggested_distance"]).to_have_count(0)
