"""The main job, with no mouse."""

import pandas as pd
from playwright.sync_api import expect

from tests import reference
from tests.browser.conftest import in_both_browsers
from tests.tables import clusters

MOST_TABS = 90


def tab_to(app, selector, key="Tab"):
    for _ in range(MOST_TABS):
        if app.page.evaluate("selector => document.activeElement.matches(selector)", selector):
            return
        app.page.keyboard.press(key, delay=20)
    raise AssertionError(f"{key} never reached {selector}")


def press(app, key):
    with app.rerun():
        app.page.keyboard.press(key)


@in_both_browsers
def test_the_main_job_by_keyboard_alone(app, tmp_path):
    keyboard, training = app.page.keyboard, clusters(12, 2, gap=1.5).round(1)
    queries = pd.DataFrame({"m0": [0.2, 1.4], "m1": [0.1, 1.1]})
    queries.to_csv(tmp_path / "queries.csv", index=False)

    tab_to(app, ".st-key-paste_menu button")
    keyboard.press("Enter")
    expect(app["pasted"].locator("textarea")).to_be_focused()
    keyboard.type(training.to_csv(index=False))
    press(app, "Tab")
    press(app, "Enter")
    keyboard.press("Escape")
    expect(app["settings_line"]).to_contain_text("Predicting kind from 2 features")

    tab_to(app, ".st-key-k input")
    press(app, "ArrowRight")
    press(app, "ArrowRight")

    tab_to(app, ".st-key-query_upload button")
    with app.rerun():
        with app.page.expect_file_chooser() as chooser:
            keyboard.press("Enter")
        chooser.value.set_files(tmp_path / "queries.csv")

    tab_to(app, ".st-key-predictions tr")
    keyboard.press("ArrowDown")
    press(app, "Enter")
    expect(app["bar_neighbors"]).to_contain_text("query 2")
    expect(app["predictions"].locator("tr[aria-current]")).to_be_focused()

    tab_to(app, ".st-key-training_table :is(canvas, canvas *)")
    for key in ("Control+Home", "ArrowRight"):
        keyboard.press(key, delay=100)
    with app.rerun():
        app.type_in_cell("1.41")
    training.loc[0, "m0"] = 1.41

    tab_to(app, ".st-key-download_predictions button", "Shift+Tab")
    with app.page.expect_download() as download:
        keyboard.press("Enter")
    found = pd.read_csv(download.value.path())

    points = training[["m0", "m1"]].to_numpy()
    scale = points.std(axis=0)
    lengths = [reference.distances(points / scale, row / scale) for row in queries.to_numpy()]
    expected = [reference.classify(each, training["kind"], 7)[0] for each in lengths]
    assert found["prediction"].tolist() == expected
    assert app.rows("neighbors")[0][3] == f"{lengths[1].min():.4f}"
