"""From an upload to a cut-off, a ranked list and a report that opens offline."""

from playwright.sync_api import expect

from knn_core import TableModel
from knn_dashboard.cli import main
from tests.conftest import MARKUP
from tests.tables import houses, loans


def open_offline(browser, path):
    page, faults = browser.new_context(offline=True).new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda r: r.url.startswith(("file:", "data:", "blob:")) or faults.append(r))
    page.goto(path.as_uri())
    expect(page.locator(".js-plotly-plot")).to_have_count(page.locator("figure").count())
    assert faults == []
    return page


def test_a_rare_class_gets_a_cut_off_a_ranked_list_and_a_report(app, browser, tmp_path):
    training, queries = loans(1500), loans(40, 1).drop(columns="loan")
    app.upload("training_upload", training)
    app.upload("query_upload", queries)
    expect(app["trust"]).to_contain_text("not clearly better than always guessing")
    app.press("suggested_cutoff")
    expect(app["settings_line"]).to_contain_text("cut-off 20%")
    expected = TableModel("loan", cutoff=0.2).fit(training).predict(queries)
    assert app.downloaded_predictions()["prediction"].tolist() == expected["prediction"].tolist()
    app.click("Ranked", "radio")
    assert app.rows("predictions")[0][0] == str(expected["share_bad"].idxmax() + 1)

    app.click("Evaluate", "tab")
    counts = app["cutoff_counts"].inner_text()
    with app.rerun():
        app["cutoff"].get_by_role("slider").press("ArrowRight")
    expect(app["scores"]).to_contain_text("cut-off 21%")
    assert app["cutoff_counts"].inner_text() != counts

    (tmp_path / "report.html").write_bytes(app.download("download_report"))
    page = open_offline(browser, tmp_path / "report.html")
    for text in ("AUC", "False alarms", "cut-off 21%", "The neighbours of query 1", "ROC curve"):
        expect(page.locator("body")).to_contain_text(text, use_inner_text=True)
    page.context.close()


def test_users_text_stays_text_in_a_report(browser, tmp_path):
    names = ["</script><script>document.title='x'</script>", *MARKUP[1:4]]
    houses(80).set_axis(names, axis=1).to_csv(tmp_path / "<i>t.csv", index=False)
    options = ["--target", names[-1], "--report", str(tmp_path / "report.html")]
    assert main(["evaluate", str(tmp_path / "<i>t.csv"), *options]) == 0
    page = open_offline(browser, tmp_path / "report.html")
    assert page.title() == "Predicting '%{y}' from '<i>t.csv'"
    assert set(names) <= set(page.locator("td").all_inner_texts())
    expect(page.locator("body")).to_contain_text("The 90% range held", use_inner_text=True)
    assert page.locator("td *, th *, p *, li *, h1 *").count() == 0
    page.context.close()
