"""What the server does about visitors who are impatient, or leave."""

import itertools
import re
import subprocess
import time

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import Route, expect

from knn_core import Settings, Workspace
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
        expect(app.page.get_by_text("Predicting: stopped.")).to_be_visible()
        app.settle()
        assert app["predictions"].count() == 0
        app.click("Resume")
        expect(app["predictions"]).to_contain_text("120,000 rows")


UPLOAD_ONCE_READING = """([key, text]) => void new MutationObserver((_, observer) => {
  if (!document.body.textContent.includes("Reading the file")) return;
  observer.disconnect();
  const files = new DataTransfer();
  files.items.add(new File([text], "second.csv"));
  const input = document.querySelector(`.st-key-${key} input`);
  input.files = files.files;
  input.dispatchEvent(new Event("change", { bubbles: true }));
}).observe(document.body, { childList: true, subtree: true })"""
CLICK_ONCE_READING = """target => void new MutationObserver((_, observer) => {
  if (!document.body.textContent.includes("Reading the file")) return;
  observer.disconnect();
  target.click();
}).observe(document.body, { childList: true, subtree: true })"""


@pytest.fixture
def slow_to_read(tmp_path):
    path = tmp_path / "first.txt"
    path.write_text(clusters(2000, 40).to_csv(sep=" ", index=False, header=False) * 40)
    return path


@pytest.mark.parametrize("arrives_late", [False, True])
def test_an_upload_made_while_another_is_being_read_wins(app, arrives_late, slow_to_read):
    held = []

    def hold_the_second(route):
        is_second = route.request.method == "PUT" and next(uploads) == 2
        (held.append if is_second else Route.continue_)(route)

    if arrives_late:
        uploads = itertools.count(1)
        app.page.route("**/upload_file/**", hold_the_second)
    app.page.evaluate(UPLOAD_ONCE_READING, ["training_upload", clusters(30, 3).to_csv(index=False)])
    app["training_upload"].locator("input").set_input_files(slow_to_read)
    if arrives_late:
        expect(app["settings_line"]).to_contain_text("from 40 features")
        app.settle()
        held[0].continue_()
    expect(app["settings_line"]).to_contain_text("from 3 features")
    app.settle()
    app.set_k(6)
    expect(app["settings_line"]).to_contain_text("from 3 features · k = 6")


def test_a_second_query_or_workspace_file_sent_during_a_read_wins(app, slow_to_read):
    app.page.evaluate(UPLOAD_ONCE_READING, ["query_upload", "alcohol,color intensity\n13.3,5\n"])
    app["query_upload"].locator("input").set_input_files(slow_to_read)
    expect(app["predictions"].locator("tbody tr")).to_have_text([re.compile("Pinot Noir")])
    app.unfold("Save and share")
    iris = Workspace.of_sample("iris").to_bytes()
    app.page.evaluate(UPLOAD_ONCE_READING, ["workspace_upload", iris.decode()])
    large = Workspace(clusters(60_000, 40), clusters(2, 40), Settings())  # so that the read shows
    app.send("workspace_upload", large.to_bytes())
    expect(app["settings_line"]).to_contain_text("Predicting species")


def test_a_change_of_tab_during_a_read_loses_nothing(app, slow_to_read):
    app.page.get_by_role("tab", name="Columns").evaluate(CLICK_ONCE_READING)
    with app.rerun():
        app["training_upload"].locator("input").set_input_files(slow_to_read)
    expect(app.page.get_by_role("tab", selected=True)).to_have_text("Columns")
    app.click("Classify", "tab")
    expect(app["settings_line"]).to_contain_text("from 40 features")


def test_a_message_is_in_view_on_a_scrolled_page(app):
    app.page.set_viewport_size({"width": 1440, "height": 500})
    app.page.get_by_text("Why this answer?").scroll_into_view_if_needed()
    app.upload("training_upload", b"PK\x03\x04 is no workbook")
    expect(app["messages"].get_by_text("was not used")).to_be_in_viewport(ratio=1)


def test_a_visitor_sees_no_traceback_whatever_the_host_sets(browser, tmp_path):
    faulty = tmp_path / "faulty.py"
    faulty.write_text("from knn_dashboard.page import show\nshow()\nraise KeyError('private')")
    with (
        server.streamlit(faulty, stderr=subprocess.DEVNULL) as (url, _),
        browser.new_page() as page,
    ):
        page.goto(url)
        assert "faulty.py" not in page.get_by_test_id("stException").inner_text()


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
