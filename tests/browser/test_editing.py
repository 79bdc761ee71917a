"""Clicks, keys and pastes do what they were meant to, and nothing more."""

import pytest
from playwright.sync_api import expect

from tests.browser.driver import PLOT
from tests.tables import clusters

PEOPLE = "170\t65\t30\tF\n182\t85\t41\tM\n165\t58\t25\tF\n"


def paste_in_grid(app, key, text):
    app.select_cell(key, 0, 0)
    app.page.evaluate("text => navigator.clipboard.writeText(text)", text)
    with app.rerun():
        app.page.keyboard.press("Control+v")


def x_range(app):
    return app.page.locator(PLOT).evaluate("plot => plot.layout.xaxis.range")


@pytest.mark.parametrize("header", ["", "height\tweight\tage\tsex\n"])
def test_a_table_pasted_into_the_empty_grid_is_read_whole(app, header):
    app.choose("sample", "Start an empty table")
    paste_in_grid(app, "training_table", header + PEOPLE)
    expect(app["settings_line"]).to_contain_text("from 3 features")
    assert sorted(app["chart"].locator(".legendtext").all_text_contents()) == ["F", "M"]


def test_a_paste_that_is_too_wide_is_refused_and_not_cut(app):
    paste_in_grid(app, "training_table", PEOPLE)
    expect(app["messages"]).to_contain_text("Nothing was pasted")
    expect(app["undo"].locator("button:visible")).to_be_disabled()


def test_queries_pasted_with_their_names_replace_the_samples(app):
    paste_in_grid(app, "query_table", "color intensity\talcohol\n5\t13.3\n")
    assert app.answers() == ["Pinot Noir"]


def test_a_double_click_drops_one_column(app):
    app.upload("training_upload", clusters(20, 4))
    app.press("table_menu")
    app.choose("changed_column", "m2")
    with app.rerun():
        app["drop_column"].locator("button").dblclick(delay=120)
    expect(app["settings_line"]).to_contain_text("from 3 features")
    expect(app["drop_column"].locator("button")).to_be_disabled()


def test_a_double_click_resets_the_zoom_and_closing_a_menu_adds_no_query(app):
    whole = x_range(app)
    app.page.mouse.move(*app.pixel(12.0, 4.5))
    app.page.mouse.down()
    app.page.mouse.move(*app.pixel(12.9, 3.0), steps=5)
    app.page.mouse.up()
    app.page.wait_for_timeout(500)
    app.page.mouse.dblclick(*app.pixel(12.5, 3.5))
    app.page.wait_for_timeout(500)
    assert x_range(app) == pytest.approx(whole)
    app.press("table_menu")
    app.click_chart(13.2, 2.5)
    app.page.wait_for_timeout(500)
    app.settle()
    assert len(app.answers()) == 2


def test_a_clicked_query_is_chosen_and_in_view_among_many(app):
    app.upload("training_upload", clusters(40, 2))
    app.upload("query_upload", clusters(120, 2).assign(m0=0.5, m1=0.5))
    app.click_chart(0.123, 2.5)
    chosen = app["predictions"].locator("tr[aria-current]")
    expect(chosen.locator("td").first).to_have_text("121")
    expect(chosen).to_be_in_viewport(ratio=0.9)
