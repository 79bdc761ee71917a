"""The panels follow the slider before the server has answered, and never disagree with it."""

import pandas as pd
from playwright.sync_api import expect

from knn_core import TableModel
from tests.browser.driver import PLOT
from tests.tables import clusters


def panels(app):
    figure = app.page.locator(PLOT).evaluate("plot => plot.input.spec")
    return app.rows("predictions"), app.rows("neighbors"), figure


def wait_for_k(app, k):
    app.page.wait_for_function(f"document.querySelector('{PLOT}').layout.meta.k === {k}")


def drag_to(app, k, steps=1):
    """On the ten wines' slider, which runs from 1 to 10. The button stays down."""
    track = app["k"].locator("[data-orientation=horizontal]").last.bounding_box()
    place = track["x"] + track["width"] * (k - 1) / 9, track["y"] + track["height"] / 2
    app.page.mouse.move(*place, steps=steps)
    app.page.mouse.down()
    wait_for_k(app, k)


def test_a_drag_shows_what_the_server_then_confirms(app):
    at_three, runs = panels(app), app.runs
    drag_to(app, 4)
    assert panels(app) != at_three
    drag_to(app, 3)
    assert panels(app) == at_three
    drag_to(app, 2)
    foreseen = panels(app)
    assert app.runs == runs
    with app.rerun():
        app.page.mouse.up()
    expect(app["settings_line"]).to_contain_text("k = 2")
    assert panels(app) == foreseen
    assert app.downloaded_predictions()["tied"].tolist() == [False, True]


def test_a_quick_drag_away_and_back_ends_where_it_began(app):
    at_three = panels(app)
    drag_to(app, 3)
    for steps in (3, 10):
        track = app["k"].bounding_box()
        app.page.mouse.move(track["x"] + track["width"] * 0.8, track["y"], steps=steps)
        drag_to(app, 3, steps)
    app.page.mouse.up()
    assert panels(app) == at_three
    assert len(app.downloaded_predictions()) == 2


def test_a_step_after_an_edit_shows_the_edited_table(app):
    app.edit("query_table", 0, 0, "13.3")
    drag_to(app, 4)
    assert app.answers() == ["Pinot Noir", "Pinot Noir"]


def test_a_download_straight_after_quick_steps_is_for_the_k_shown(app):
    training, queries = clusters(300, 2, gap=1), clusters(30, 2, gap=1, seed=1)
    app.upload("training_upload", training)
    app.upload("query_upload", queries)
    for steps, k in ((1, 6), (3, 9), (12, 21)):
        for _ in range(steps):
            app["k"].get_by_role("slider").press("ArrowRight")
        wait_for_k(app, k)
        expected = TableModel(k=k).fit(training).predict(queries)
        assert app.answers() == expected["prediction"].tolist()
        found = app.downloaded_predictions()
        pd.testing.assert_series_equal(found["vote_share"], expected["vote_share"])
