"""Twenty visitors at once on a 1 GB budget, while another uploads a huge and a broken file."""

import time

import psutil

from benchmarks import inputs
from benchmarks.browsing import chromium, visitor
from benchmarks.measuring import MB, watching_memory
from knn_core import TableModel
from knn_core.writing import to_csv
from tests import server

VISITORS, ROWS, RECONNECT_SECONDS = 20, 5000, 5


def own_tables(number):
    """Each visitor's labels carry their number, so an answer from another's table would show."""
    training, queries = (inputs.table(rows, 8, 2, seed=number + rows) for rows in (ROWS, 40))
    return training.assign(kind=training["kind"] + f" {number}"), queries.drop(columns="kind")


def main(browser, url, process):
    tables = list(map(own_tables, range(VISITORS)))
    with watching_memory(process) as memory:
        rude = visitor(browser).open(url)
        rude.page.wait_for_timeout(4000)
        idle = process.memory_info().rss / MB
        apps = [visitor(browser).open(url) for _ in range(VISITORS)]
        for key, which, unwelcome in (
            ("training_upload", 0, b"1,2\n" * 6_000_000),
            ("query_upload", 1, b"PK\x03\x04" + bytes(range(256)) * 9000),
        ):
            rude.send(key, unwelcome)
            for app, pair in zip(apps, tables, strict=True):
                app.send(key, to_csv(pair[which]))
            for number, app in enumerate(apps):
                app["predictions"].get_by_text(f" {number}").first.wait_for()
        for app in apps:
            app["predictions"].get_by_text("40 rows").wait_for()
            app["k"].get_by_role("slider").press("ArrowRight")
        right = 0
        for app, (training, queries) in zip(apps, tables, strict=True):
            app["settings_line"].get_by_text("k = 6").wait_for()
            app.settle()
            right += (
                app.answers()
                == TableModel(k=6).fit(training).predict(queries)["prediction"].tolist()
            )
        refusal = rude["messages"].inner_text()
    for app in (rude, *apps):
        app.page.context.close()
    time.sleep(RECONNECT_SECONDS + 10)
    print(f"\n{right} of {VISITORS} visitors got their own right answers.")
    after = process.memory_info().rss / MB
    print(
        f"Server: {idle:.0f} MB before, {memory.peak:.0f} at the peak, {after:.0f} after they left."
    )
    print(f"The other visitor was told: {refusal.splitlines()[0]}")


if __name__ == "__main__":
    flag = f"--server.disconnectedSessionTTL={RECONNECT_SECONDS}"
    with (
        chromium() as launched,
        server.streamlit("app.py", flag, KNN_MEMORY_MB="1024") as (address, started),
    ):
        main(launched, address, psutil.Process(started.pid))
