"""The peak memory of a 1,024 MB server, while one visitor or six do the heaviest things allowed.

Throughout, one more visitor works on a table of 100,000 x 20, and must get the right answers.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from benchmarks import inputs
from benchmarks.browsing import chromium, visitor
from benchmarks.measuring import heading, row, watching_memory
from knn_core import TableModel
from knn_core.writing import to_csv
from tests import server
from tests.texts import messages

BUDGET_MB = 1024


def whole_numbers(rows, columns, below, classes=3):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.integers(below, size=(rows, columns - 1))).add_prefix("m")
    return frame.assign(kind=random.integers(classes, size=rows))


def upload(key, file):
    return lambda app: app[key].locator("input[type=file]").set_input_files(file)


def edit(row_number):
    def step(app):
        app.select_cell("training_table", row_number, 0)
        app.type_in_cell(str(101 + row_number))

    return step


def click(key):
    return lambda app: app[key].locator("button:visible, label").first.click()


def long_table(saved):
    file = saved(whole_numbers(1_700_000, 5, 100))
    return [upload("training_upload", file), edit(0), edit(1), edit(2)]


def wide_table(saved):
    file = saved(whole_numbers(12_000, 714, 10))
    return [upload("training_upload", file), click("all_neighbors"), edit(0)]


def many_classes(saved):
    training = whole_numbers(2000, 3, 1000, classes=100)
    training["kind"] = "class " + training["kind"].astype(str)
    queries = whole_numbers(1_000_000, 3, 1000).drop(columns="kind")
    uploads = upload("training_upload", saved(training)), upload("query_upload", saved(queries))
    return [*uploads, click("download_predictions")]


def workbook(saved):
    training, queries = inputs.table(5000, 20), inputs.table(100_000, 20).drop(columns="kind")
    uploads = upload("training_upload", saved(training)), upload("query_upload", saved(queries))
    return [*uploads, click("download_workbook")]


def large_file(saved):
    return [upload("training_upload", saved(inputs.table(170_000, 20)))]


def tuned_text(saved):
    return [upload("training_upload", saved(messages(20_000))), click("tune")]


SEQUENCES = {
    "long": ("1.7 million x 5 integers, three edits", long_table),
    "wide": ("12,000 x 714, All rows, an edit", wide_table),
    "classes": ("100 classes, a million queries, CSV", many_classes),
    "workbook": ("100,000 x 20 queries, Excel", workbook),
    "file": ("A 25 MB file", large_file),
    "text": ("20,000 messages, tuned", tuned_text),
}


def all_take(step, apps):
    """All start the step together. Gives those who were not refused."""
    runs = [app.runs for app in apps]
    for app in apps:
        step(app)
    for app, before in zip(apps, runs, strict=True):
        app.wait_for_run_after(before)
        app.page.locator(".stDownloadButton button:disabled").wait_for(state="detached")
        app.settle()
    return [app for app in apps if not app.page.locator(".st-key-messages .stAlert").count()]


def works_throughout(app, saved):
    training, queries = inputs.table(100_000, 20), inputs.table(20, 20, seed=1)
    if not all_take(upload("training_upload", saved(training)), [app]):
        return False
    app.upload("query_upload", queries)
    app.set_k(6)
    expected = TableModel(k=6).fit(training).predict(queries)["prediction"]
    return app.downloaded_predictions()["prediction"].tolist() == expected.tolist()


def measure(browser, steps, count, saved):
    with server.streamlit(KNN_MEMORY_MB=str(BUDGET_MB)) as (url, process):
        bystander, *apps = everyone = [visitor(browser).open(url) for _ in range(count + 1)]
        downloads = []
        for app in apps:
            app.page.on("download", lambda download: downloads.append(download))
        with watching_memory(psutil.Process(process.pid)) as memory:
            for step in steps:
                apps = all_take(step, apps)
            # The bystander comes last, when the server is at its fullest.
            is_right = works_throughout(bystander, saved)
        for app in everyone:
            app.page.context.close()
    return f"{memory.peak:,.0f}", count - len(apps), len(downloads), "yes" if is_right else "NO"


def main(names, counts):
    heading("Sequence", "Visitors", "Peak MB", "Refused", "Downloads", "100,000 x 20 works")
    with chromium() as browser, tempfile.TemporaryDirectory() as folder:

        def saved(frame):
            with tempfile.NamedTemporaryFile(suffix=".csv", dir=folder, delete=False) as file:
                file.write(to_csv(frame))
            return Path(file.name)

        for name in names:
            title, sequence = SEQUENCES[name]
            for count in counts:
                row(title, count, *measure(browser, sequence(saved), count, saved))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SEQUENCES, default=list(SEQUENCES))
    parser.add_argument("--visitors", nargs="+", type=int, default=[1, 6])
    options = parser.parse_args()
    main(options.only, options.visitors)
