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
# The page's own clock, from the key press to the frame after a reading of k has gone up.
TIME_A_STEP = """([plot, reading]) => {
  const k = () => eval(reading)(document.querySelector(plot));
  const before = k();
  window.step = new Promise((resolve) => addEventListener("keydown", () => {
    const start = performance.now();
    const done = () => resolve((performance.now() - start) / 1000);
    const look = () => requestAnimationFrame(k() > before ? done : look);
    look();
  }, {once: true, capture: true}));
}"""
DRAWN, CONFIRMED = "plot => plot?.layout?.meta?.k", "plot => plot.latest.k"


def step_times(app, reading=DRAWN, steps=11, pause_ms=500):
    """Every step goes to a k that the page has not shown before."""
    times = []
    app.page.wait_for_timeout(3000)
    for _ in range(steps):
        app.page.evaluate(TIME_A_STEP, [PLOT, reading])
        app["k"].get_by_role("slider").press("ArrowRight")
        times.append(app.page.evaluate("window.step"))
        app.page.wait_for_timeout(pause_ms)
    return times


def median_step(browser, script, steps=11, **environment):
    with server.streamlit(script, **environment) as (url, _):
        app = visitor(browser).open(url)
        times = step_times(app, steps=steps)
        app.page.context.close()
    return statistics.median(times)


def our_steps(browser, table):
    """The median step; the mean of steps with no pause; and the median wait for the server."""
    with server.streamlit() as (url, _):
        app = visitor(browser).open(url)
        app.upload("training_upload", table)
        times = (
            statistics.median(step_times(app)),
            statistics.mean(step_times(app, pause_ms=0)),
            statistics.median(step_times(app, CONFIRMED)),
        )
        app.page.context.close()
    return times


def cold_start(browser, script, **environment):
    app, start = visitor(browser), time.perf_counter()
    with server.streamlit(script, **environment) as (url, _):
        app.page.goto(url)
        app.page.wait_for_selector(f"{PLOT} .scatterlayer .point", state="attached")
        duration = time.perf_counter() - start
        app.page.context.close()
    return duration


def main(browser, file):
    floor = median_step(browser, PAGES / "near_empty.py")
    print(f"\nA near-empty page takes {ms(floor)} ms.")
    heading(
        "Rows × features",
        "Sent ahead, ms",
        "No pause, ms",
        "Confirmed, ms",
        "Usual page, ms",
        "Usual ÷ confirmed",
    )
    for rows, numbers, categories in [
        (300, 2, 0),
        (30_000, 2, 0),
        (200_000, 2, 0),
        (200_000, 20, 3),
    ]:
        file.write_bytes(to_csv(inputs.table(rows, numbers, categories)))
        *sent_ahead, confirmed = our_steps(browser, file.read_bytes())
        beside = "", ""
        if rows <= 30_000:
            usual = median_step(browser, PAGES / "usual.py", 5, TABLE=str(file))
            beside = ms(usual), f"{usual / confirmed:.1f}"
        row(f"{rows:,} × {numbers + categories}", *map(ms, sent_ahead), ms(confirmed), *beside)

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
