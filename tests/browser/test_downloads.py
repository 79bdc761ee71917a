"""A download holds everything done before the click, however soon the click comes."""

import pandas as pd

from knn_core import Workspace

CLICK_ONCE_RUNNING = """button => {
  const app = document.querySelector(".stApp");
  new MutationObserver((_, watch) => {
    if (app.dataset.testScriptState !== "running") return;
    watch.disconnect();
    button.click();
  }).observe(app, { attributes: true });
}"""


def test_a_click_straight_from_a_cell_downloads_what_was_typed(app):
    app.select_cell("query_table", 0, 0)
    app.start_typing("13.3")
    assert app.downloaded_predictions().iloc[0, 0] == 13.3
    app.unfold("Save and share")
    app.select_cell("training_table", 0, 0)
    app.start_typing("11.5")
    assert Workspace.open(app.download("download_workspace")).training.iloc[0, 0] == 11.5


def test_a_click_during_a_run_downloads_that_runs_answers(app):
    queries = app.downloaded_predictions().iloc[:, :2].sample(20_000, replace=True, random_state=0)
    app["download_predictions"].locator("button:visible").evaluate(CLICK_ONCE_RUNNING)
    with app.page.expect_download() as download:
        app.send("query_upload", queries)
    assert len(pd.read_csv(download.value.path())) == len(queries)


def test_saving_lifts_the_reload_warning_until_the_next_edit(app):
    app.unfold("Save and share")
    for value in ("13", "14"):
        app.edit("training_table", 0, 0, value)
        app.page.wait_for_function("window.onbeforeunload !== null")
        saved = Workspace.open(app.download("download_workspace"))
        assert saved.training.iloc[0, 0] == int(value)
        app.page.wait_for_function("window.onbeforeunload === null")
