import os
import shutil
import subprocess
import sys

from playwright.sync_api import expect

from knn_dashboard.cli import main
from tests import server
from tests.browser.conftest import program
from tests.conftest import ROOT
from tests.tables import clusters


def test_a_link_carries_the_sample_the_queries_and_the_settings(app, visit):
    app.click_chart(12.6, 3.0)
    app.set_k(6)
    app.unfold("Save and share")
    pupil = visit(app.link())
    assert pupil.meta_k() == 6
    assert pupil.download("download_predictions") == app.download("download_predictions")


def test_a_visitors_table_goes_into_a_link_only_when_asked(app, visit):
    app.upload("training_upload", clusters(20))
    app.unfold("Save and share")
    expect(app["link"]).to_have_count(0)
    app.press("link_table")
    assert visit(app.link()).rows("neighbors") == app.rows("neighbors")


def test_a_workspace_opens_whole_in_the_page_and_on_the_command_line(app, visit, url, tmp_path):
    app.upload("training_upload", clusters(60))
    app.upload("query_upload", clusters(9, seed=1))
    app.set_k(4)
    app.unfold("Save and share")
    saved, expected = app.download("download_workspace"), app.download("download_predictions")

    other = visit(url)
    other.unfold("Save and share")
    other.upload("workspace_upload", saved[:-20])
    expect(other["messages"]).to_contain_text("damaged")
    assert other.answers() == ["Cabernet Sauvignon", "Pinot Noir"]
    other.upload("workspace_upload", saved)
    assert other.download("download_predictions") == expected

    (tmp_path / "saved.json").write_bytes(saved)
    assert main(["predict", str(tmp_path / "saved.json"), "-o", str(tmp_path / "out.csv")]) == 0
    assert (tmp_path / "out.csv").read_bytes() == expected


def test_a_damaged_link_gets_a_message(visit, url):
    expect(visit(f"{url}/?w=abc")["messages"]).to_contain_text("This link is damaged")


def test_leaving_asks_first_only_when_work_is_unsaved(app):
    asked = []
    app.page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.accept()))
    app.set_k(4)
    app.open(app.page.url)
    app.edit("training_table", 0, 0, "13")
    app.download("download_predictions")
    assert asked == []
    app.page.reload()
    assert asked == ["beforeunload"]


def test_behind_nginx_under_a_sub_path(visit, tmp_path):
    nginx, port = program("nginx", "/usr/sbin/nginx"), server.free_port()
    documented = (ROOT / "docs" / "hosting.md").read_text(encoding="utf-8")
    location = documented.partition("```nginx\n")[2].partition("```")[0]
    with server.streamlit("app.py", "--server.baseUrlPath=knn") as (address, _):
        folders = "".join(
            f"{kind}_temp_path {tmp_path};"
            for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        (tmp_path / "nginx.conf").write_text(
            f"daemon off; master_process off; pid {tmp_path}/pid; events {{}}"
            f"http {{ access_log off; {folders} server {{ listen 127.0.0.1:{port};"
            f"{location.replace('http://127.0.0.1:8501', address)} }} }}"
        )
        with server.listening([nginx, "-c", tmp_path / "nginx.conf", "-e", "stderr"], port):
            app = visit(f"http://127.0.0.1:{port}/knn/")
            app.upload("training_upload", clusters(30, 2, gap=9))
            app.click_chart(1, 8)
            assert app.downloaded_predictions()["prediction"].iloc[-1] == "elm"
            app.unfold("Save and share")
            app.press("link_table")
            assert visit(app.link()).answers() == app.answers()


def test_installed_outside_the_checkout(visit, tmp_path):
    source, site, port = tmp_path / "source", tmp_path / "site", server.free_port()
    shutil.copytree(
        ROOT, source, ignore=shutil.ignore_patterns(".venv", ".git", "*cache*", "*.egg-info")
    )
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "-w", tmp_path, source], check=True)
    subprocess.run(
        [*pip, "install", "--no-deps", "--target", site, *tmp_path.glob("*.whl")], check=True
    )
    elsewhere = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    knn, wines = site / "bin" / "knn", site / "knn_core" / "samples" / "ten_wines.csv"
    predicted = subprocess.run(
        [knn, "predict", wines, "-"], input=b"12.08,3.3", capture_output=True, **elsewhere
    )
    assert b"12.08,3.3,Cabernet Sauvignon," in predicted.stdout
    with server.listening(
        [knn, "app", f"--port={port}", "--server.headless=true"], port, **elsewhere
    ):
        app = visit(f"http://127.0.0.1:{port}")
        expect(app.page.get_by_test_id("stSidebar")).to_have_css(
            "background-color", "rgb(244, 245, 248)"
        )
        assert app.meta_k() == 3
        assert app.open(f"http://127.0.0.1:{port}/?lang=zh").answers() == ["赤霞珠", "黑皮诺"]
