"""A step of k, and a cold start, beside the usual page and a near-empty one."""

import statistics
import tempfile
import time
from pathlib import Path

from benchmarks import inputs
from benchmarks.browsing import chromium, visitor
from benchmarks.measuring import heading, ms, row
from knn_core.search.warming import warm_up
from knn_core.writing import to_csv
from tests import server
from tests.browser.driver import PLOT

PAGES = Path(__file__).parent / "pages"
# The page's own clock, from the key press to the frame after Plotly holds the new figure.
TIME_A_STEP = """(plot) => {
  const k = () => document.querySelector(plot)?.layout?.meta?.k;
  const before = k();
  window.step = new Promise((resolve) => addEventListener("keydown", () => {
    const start = performance.now();
    const done = () => resolve((performance.now() - start) / 1000);
    const look = () => requestAnimationFrame(k() > before ? done : look);
    look();
  }, {once: true, capture: true}));
}"""


def median_step(app, steps=11):
    """Every step goes to a k that the page has not shown before."""
    times = []
    app.page.wait_for_timeout(3000)
    for _ in range(steps):
        app.page.evaluate(TIME_A_STEP, PLOT)
        with app.rerun():
            app["k"].get_by_role("slider").press("ArrowRight")
            times.append(app.page.evaluate("window.step"))
        app.page.wait_for_timeout(300)
    app.page.context.close()
    return statistics.median(times)


def cold_start(browser, script, **environment):
    app, start = visitor(browser), time.perf_counter()
    with server.streamlit(script, **environment) as (url, _):
        app.page.goto(url)
        app.page.wait_for_selector(f"{PLOT} .scatterlayer .point", state="attached")
        duration = time.perf_counter() - start
        app.page.context.close()
    return duration


def main(browser, file):
    with server.streamlit(PAGES / "near_empty.py") as (url, _):
        floor = median_step(visitor(browser).open(url))
    print(f"\nA near-empty page takes {ms(floor)} ms.")
    heading("Rows × features", "Ours, ms", "Ours ÷ near-empty", "Usual page, ms", "Usual ÷ ours")
    for rows, numbers, categories in [
        (300, 2, 0),
        (30_000, 2, 0),
        (200_000, 2, 0),
        (200_000, 20, 3),
    ]:
        file.write_bytes(to_csv(inputs.table(rows, numbers, categories)))
        with server.streamlit() as (url, _):
            app = visitor(browser).open(url)
            app.upload("training_upload", file.read_bytes())
            ours = median_step(app)
        beside = "", ""
        if rows <= 30_000:
            with server.streamlit(PAGES / "usual.py", TABLE=str(file)) as (url, _):
                usual = median_step(visitor(browser).open(url), 5)
            beside = ms(usual), f"{usual / ours:.1f}"
        row(f"{rows:,} × {numbers + categories}", ms(ours), f"{ours / floor:.2f}", *beside)

    file.write_bytes(to_csv(inputs.table(10, 2)))
    ours, usual = (
        statistics.median(cold_start(browser, script, TABLE=str(file)) for _ in range(3))
        for script in ("app.py", PAGES / "usual.py")
    )
    print(f"\nLaunch to first chart, ten rows: {ms(ours)} ms; the usual page: {ms(usual)} ms.")


if __name__ == "__main__":
    warm_up()
    with chromium() as launched, tempfile.TemporaryDirectory() as folder:
        main(launched, Path(folder, "table.csv"))
