"""Every feature through Python, the command line and the page. Arguments choose among those."""

import subprocess
import sys
import tempfile
from pathlib import Path

import knn_core as knn
from benchmarks import inputs
from benchmarks.browsing import chromium, visitor
from benchmarks.measuring import heading, ms, row, seconds
from knn_core.explanation import report
from knn_core.explanation.steps import steps
from knn_core.search.warming import warm_up
from knn_core.writing import to_csv, to_xlsx
from tests import server

# Rows, number columns, text columns. The queries are a tenth as many as the rows.
SHAPES = [
    (10, 4, 0),
    (1000, 4, 3),
    (1000, 300, 0),
    (100_000, 5, 3),
    (100_000, 100, 0),
    (1_000_000, 6, 0),
    (1_000_000, 4, 3),
]


def in_python(train, query):
    made = {}

    def timed(name, work):
        return name, seconds(lambda: made.update({name: work()}))

    yield timed("read", lambda: knn.read_table(train).frame)
    queries = knn.read_table(query).frame
    yield timed("fit", lambda: knn.TableModel().fit(made["read"]))
    model = made["fit"]
    yield timed("predict", lambda: model.predict(queries))
    yield timed("explain", lambda: steps(knn.explain(model, queries[:1])))
    yield timed("every k", lambda: knn.k_curve(model))
    yield timed("evaluate", lambda: knn.evaluate(model))
    yield timed("audit", lambda: knn.audit(model, made["evaluate"]))
    yield timed("tune", lambda: knn.tune(model))
    yield timed("learn", lambda: knn.TableModel(metric="learned").fit(made["read"]))
    yield timed(
        "cosine", lambda: knn.TableModel(metric="cosine").fit(made["read"]).predict(queries)
    )
    yield timed("similar", lambda: knn.find_neighbors(made["read"], queries))
    yield timed(".xlsx", lambda: to_xlsx(report(model, queries)))
    yield timed("save", knn.Workspace(made["read"], queries, model.settings).to_bytes)
    yield timed("open", lambda: knn.Workspace.open(made["save"]))


def on_the_command_line(train, query):
    for name, arguments in {
        "inspect": ["inspect", train],
        "predict": ["predict", train, query],
        "evaluate": ["evaluate", train],
        "--report": ["evaluate", train, "--report", train.with_suffix(".html")],
        "neighbors": ["neighbors", train, query],
    }.items():
        command = [sys.executable, "-m", "knn_dashboard.cli", *arguments]
        yield name, seconds(lambda c=command: subprocess.run(c, check=True, capture_output=True))


def in_the_page(train, query):
    """To the end of the run, with the 150 ms that the driver then waits."""
    with chromium() as browser, server.streamlit() as (url, _):
        app = visitor(browser).open(url)
        app.page.wait_for_timeout(2500)

        def upload(key, path):
            with app.rerun():
                app[key].locator("input[type=file]").set_input_files(path)

        def edit():
            with app.rerun():
                app.type_in_cell("1.5")

        yield "upload", seconds(lambda: upload("training_upload", train))
        yield "queries", seconds(lambda: upload("query_upload", query))
        yield "step k", seconds(lambda: app.set_k(6))
        app.select_cell("training_table", 0, 0)
        yield "edit", seconds(edit)
        yield "download", seconds(lambda: app.download("download_predictions"))
        yield "why", seconds(lambda: app.unfold("Why this answer?"))
        for tab in ("Columns", "How it works", "Evaluate"):
            yield tab, seconds(lambda tab=tab: app.click(tab, "tab"))
        yield "report", seconds(lambda: app.download("download_report"))
        yield "tune", seconds(lambda: app.press("tune"))


INTERFACES = {"python": in_python, "cli": on_the_command_line, "page": in_the_page}

if __name__ == "__main__":
    warm_up()
    with tempfile.TemporaryDirectory() as folder:
        files = {shape: [Path(folder, f"{shape} {part}.csv") for part in "tq"] for shape in SHAPES}
        for (rows, *columns), paths in files.items():
            for path, count in zip(paths, (rows, rows // 10), strict=True):
                path.write_bytes(to_csv(inputs.table(count, *columns, seed=count + 7)))
        for interface in sys.argv[1:] or INTERFACES:
            for number, ((rows, numbers, texts), paths) in enumerate(files.items()):
                times = dict(INTERFACES[interface](*paths))
                if number == 0:
                    heading(f"{interface}, ms", *times)
                row(
                    f"{rows:,} × {numbers + texts}{' mixed' * bool(texts)}",
                    *map(ms, times.values()),
                )
