"""The first tab on a phone, on a projector, inside another page, and with a large table."""

import pytest
from playwright.sync_api import expect

from tests.browser.driver import PLOT
from tests.tables import clusters


def screen(width, height):
    return {"viewport": {"width": width, "height": height}}


def test_a_batch_gives_its_room_to_the_answers_and_the_neighbours(app):
    app.upload("training_upload", clusters(1200, 22))
    app.upload("query_upload", clusters(1500, 22).drop(columns="kind"))
    expect(app["predictions"].locator("tbody tr").nth(8)).to_be_in_viewport(ratio=0.9)
    expect(app["neighbors"].locator("tbody tr").nth(4)).to_be_in_viewport()
    expect(app["neighbors"].locator("th").nth(11)).to_be_in_viewport()
    expect(app["training_table"]).to_have_count(0)
    app.show_table("training_table")
    expect(app["training_table"]).to_be_in_viewport()


@pytest.mark.parametrize("size", [(1280, 720), (1024, 768)])
def test_a_projector_shows_the_verdict_and_the_neighbours(visit, url, size):
    app = visit(url, **screen(*size))
    expect(app["predictions"].get_by_text("contested")).to_be_in_viewport(ratio=0.99)
    expect(app["neighbors"].locator("tbody tr").nth(3)).to_be_in_viewport()


def test_embedded_it_has_a_wide_chart_and_k_in_view(visit, url):
    app = visit(f"{url}?embed=true", **screen(800, 600))
    assert app["chart"].locator(".nsewdrag").bounding_box()["width"] > 300
    expect(app["k"]).to_be_in_viewport(ratio=0.99)
    app.set_k(4)


def test_on_a_phone_k_is_in_view_a_swipe_scrolls_and_a_tap_asks(visit, url):
    app = visit(url, **screen(390, 844), has_touch=True, is_mobile=True)
    expect(app["k"]).to_be_in_viewport(ratio=0.99)
    app.settle()
    plot = app.page.locator(PLOT)
    whole, (x, y) = plot.evaluate("plot => plot.layout.xaxis.range"), app.pixel(12.5, 5)
    touch = app.page.context.new_cdp_session(app.page)
    touch.send(
        "Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [{"x": x, "y": y}]}
    )
    for step in range(1, 11):
        finger = {"x": x + 2 * step, "y": y - 30 * step}
        touch.send("Input.dispatchTouchEvent", {"type": "touchMove", "touchPoints": [finger]})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    app.page.wait_for_timeout(1000)
    assert app.pixel(12.5, 5)[1] < y - 100
    assert plot.evaluate("plot => plot.layout.xaxis.range") == whole
    assert len(app.answers()) == 2
    with app.rerun():
        app.page.touchscreen.tap(*app.pixel(13, 3))
    assert len(app.answers()) == 3
