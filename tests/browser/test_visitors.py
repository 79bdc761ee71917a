"""What the server does about visitors who stop waiting, drop out, or leave."""

import time

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from tests import server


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
