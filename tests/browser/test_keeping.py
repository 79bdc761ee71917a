"""Work outlives the server's session, in the visitor's own tab and nowhere else."""

import io

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests import reference, server
from tests.browser.conftest import in_both_browsers
from tests.browser.driver import Dashboard
from tests.tables import clusters

NUMBERS, CATEGORIES = ["Pclass", "Age", "SibSp", "Parch", "Fare"], ["Sex", "Embarked"]
WINES = ["Cabernet Sauvignon", "Pinot Noir"]
SHORT_SESSIONS = "--server.disconnectedSessionTTL=3"


def passengers(count, seed):
    """A made-up table with the columns of the Titanic's, blanks included."""
    random = np.random.default_rng(seed)
    sex = random.choice(["male", "female"], count)
    return pd.DataFrame(
        {
            "PassengerId": np.arange(count) + 1000 * seed + 1,
            "Survived": ((sex == "female") ^ (random.random(count) < 0.2)).astype(int),
            "Pclass": random.integers(1, 4, count),
            "Sex": sex,
            "Age": np.where(random.random(count) < 0.2, np.nan, random.integers(1, 80, count)),
            "SibSp": random.poisson(0.6, count),
            "Parch": random.poisson(0.4, count),
            "Fare": random.lognormal(3, 1, count).round(2),
            "Embarked": random.choice([*"SCQ"], count),
        }
    )


@pytest.fixture(params=["made up", "public"])
def titanic(request):
    if request.param == "made up":
        return passengers(200, 0), passengers(60, 1).drop(columns="Survived")
    folder = request.getfixturevalue("public")
    return [pd.read_csv(folder / f"titanic_{part}.csv") for part in ("train", "test")]


def survival(training, queries, k):
    """Each query's answer and share, worked out by hand from docs/rules.md."""
    medians = training[NUMBERS].median()
    numbers = training[NUMBERS].fillna(medians)
    for _, query in queries.fillna(medians).iterrows():
        gaps = (numbers - query[NUMBERS].astype(float)) / numbers.std(ddof=0)
        squares = (gaps**2).sum(axis=1) + training[CATEGORIES].ne(query[CATEGORIES]).sum(axis=1)
        winner, shares, _ = reference.classify(np.sqrt(squares.to_numpy()), training["Survived"], k)
        yield winner, shares[1]


def test_the_main_job_survives_a_reload_a_lost_connection_and_a_restart(visit, titanic):
    (training, queries), port = titanic, server.free_port()
    with server.streamlit("app.py", SHORT_SESSIONS, port=port) as (url, _):
        app = visit(url)
        app.upload("training_upload", training)
        app.upload("query_upload", queries)
        app.edit("training_table", 0, 2, "9")
        training.loc[0, "Pclass"] = 9
        app.rename_column("Survived", "Lived")
        app.set_k(6)
        assert app.reload().meta_k() == 6
        app.set_k(7)
        with app.offline():
            app.page.wait_for_timeout(4000)
        assert app.meta_k() == 7
        app.set_k(8)
        runs = app.runs
    with server.streamlit(port=port):
        app.wait_for_run_after(runs)
        expect(app["settings_line"]).to_contain_text("Predicting Lived from 7 features · k = 8")
        assert app.page.get_by_test_id("stAlert").count() == 0
        found = app.downloaded_predictions()
    winners, shares = zip(*survival(training, queries, 8), strict=True)
    assert found["prediction"].tolist() == list(winners)
    assert found["share_1"].tolist() == pytest.approx(shares)


@in_both_browsers
def test_work_stays_in_its_own_tab(app, url):
    app.upload("training_upload", clusters(30))
    answers = app.answers()
    assert Dashboard(app.page.context.new_page()).open(url).answers() == WINES
    with app.page.context.expect_page() as opened:  # which inherits sessionStorage
        app.page.evaluate("void window.open(location.href)")
    assert Dashboard(opened.value).wait_for_chart().answers() == WINES
    opened.value.close()
    app.page.bring_to_front()
    assert app.reload().answers() == answers != WINES


def test_twenty_megabytes_come_back(app, tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).random((110_000, 10))).add_prefix("m")
    table.assign(kind=[*"ab"] * 55_000).to_csv(tmp_path / "large.csv", index=False)
    assert (tmp_path / "large.csv").stat().st_size > 20 * 2**20
    with app.rerun():
        app["training_upload"].locator("input").set_input_files(tmp_path / "large.csv")
    app.edit("training_table", 0, 0, "0.25")
    app.page.wait_for_function("!JSON.parse(sessionStorage['knn ticket /']).loss")
    app.reload().show_table("training_table")
    app.press("table_menu")
    back = pd.read_csv(io.BytesIO(app.download("download_training")))
    table.iloc[0, 0] = 0.25
    pd.testing.assert_frame_equal(back.drop(columns="kind"), table)


def test_work_too_large_to_keep_is_told_before_and_after(visit, tmp_path):
    script = tmp_path / "keeps_little.py"
    script.write_text(
        "from knn_dashboard.page import show\n"
        "from knn_dashboard.state import packing\n"
        "packing.MOST_SEALED_BYTES = 20_000\n"
        "show()"
    )
    with server.streamlit(script) as (url, _):
        app = visit(url)
        app.set_k(4)
        app.upload("training_upload", clusters(3000))
        expect(app["messages"]).to_contain_text("too large for your browser to keep")
        expect(app.reload()["messages"]).to_contain_text("was too large for this tab to keep")


def test_a_reload_keeps_what_was_done_after_following_a_link(app, visit):
    app.unfold("Save and share")
    pupil = visit(app.link())
    pupil.set_k(5)
    assert pupil.reload().meta_k() == 5
    app.set_k(2)
    assert pupil.open(app.link()).meta_k() == 2
