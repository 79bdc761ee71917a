"""What the server does about visitors who are impatient, or leave."""

import time

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from knn_core.samples import SAMPLES
from tests import server
from tests.tables import clusters


def test_long_work_can_be_stopped_and_resumed(visit):
    cells = np.random.default_rng(0).integers(10, size=(200_000, 40), dtype=np.int8)
    table = pd.DataFrame(cells).add_prefix("m")
    # On one core, the search outlasts a click on any machine.
    with server.streamlit(LOKY_MAX_CPU_COUNT="1") as (url, _):
        app = visit(url)
        app.upload("training_upload", table[:80_000].assign(kind=[*"ab"] * 40_000).to_parquet())
        app.send("query_upload", table[80_000:].to_parquet())
        app["stop-Predicting"].locator("button:visible").click()
        expect(app.page.get_by_text("Stopped: predicting.")).to_be_visible()
        app.settle()
        assert app["predictions"].count() == 0
        app.click("Resume")
        expect(app["predictions"]).to_contain_text("120,000 rows")


def test_an_upload_made_while_another_is_being_read_wins(app):
    slow_to_read = clusters(2000, 40).to_csv(sep=" ", index=False, header=False).encode() * 40
    app.send("training_upload", slow_to_read)
    app.page.get_by_text("Reading the file").wait_for()
    app.send("training_upload", clusters(30, 3))
    expect(app["settings_line"]).to_contain_text("from 3 features")
    app.settle()
    app.set_k(6)
    expect(app["settings_line"]).to_contain_text("from 3 features · k = 6")


@pytest.mark.parametrize("pause_ms", [0, 50, 100])
def test_a_click_before_the_page_has_caught_up_brings_back_no_old_choice(app, pause_ms):
    app.choose("sample", SAMPLES["diabetes"].title)
    app["sample"].locator("input").click()
    app.page.get_by_role("option", name=SAMPLES["penguins"].title).click()
    app.page.wait_for_timeout(pause_ms)
    app["k"].first.get_by_role("slider").press("ArrowRight")
    expect(app["settings_line"]).to_contain_text("Predicting species")
    app.unfold("Features")
    assert app.answers()[0] in ("Adelie", "Chinstrap", "Gentoo")
    assert app.page.get_by_test_id("stAlert").count() == 0


def test_a_download_is_forgotten_once_its_visitor_has_left(visit):
    with server.streamlit("app.py", "--server.disconnectedSessionTTL=3") as (url, _):
        app = visit(url)
        with app.page.expect_download() as download:
            app["download_predictions"].locator("button:visible").click()
        address, fetch = download.value.url, app.page.context.request.get
        assert fetch(address).status == 200
        app.page.goto("about:blank")
        deadline = time.monotonic() + 30
        while fetch(address).status == 200 and time.monotonic() < deadline:
            time.sleep(0.2)
        assert fetch(address).status == 404
