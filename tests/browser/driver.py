"""Drives the page as a person would."""

import io
import re
from contextlib import contextmanager

import pandas as pd
from playwright.sync_api import expect

expect.set_options(timeout=60_000)
PLOT = ".st-key-chart .js-plotly-plot"
COUNT_RUNS = """
window.finishedRuns = 0;
new MutationObserver((changes) => {
  if (changes[0].target.dataset.testScriptState === "notRunning") window.finishedRuns += 1;
}).observe(document, { subtree: true, attributeFilter: ["data-test-script-state"] });
"""
LIST_SOCKETS = """
window.sockets = [];
window.WebSocket = class extends WebSocket {
  constructor(...given) { super(...given); window.sockets.push(this); }
};
"""
# Frames are counted too, since a busy machine can let time pass with nothing drawn.
UNTIL_QUIET = """async () => {
  const busy = "[data-knn-restoring], .stApp:not([data-test-script-state=notRunning])";
  const deadline = performance.now() + 180_000;
  for (let frames = 0, since = performance.now(); frames < 6 || performance.now() - since < 150; ) {
    await new Promise(requestAnimationFrame);
    frames += 1;
    if (document.querySelector(busy)) [frames, since] = [0, performance.now()];
    if (since > deadline) throw new Error("the page did not come to rest");
  }
}"""


class Dashboard:
    def __init__(self, page):
        self.page = page
        page.set_default_timeout(60_000)
        page.add_init_script(COUNT_RUNS + LIST_SOCKETS)

    @property
    def runs(self):
        return self.page.evaluate("window.finishedRuns")

    def open(self, url):
        self.page.goto(url)
        return self.wait_for_chart()

    def reload(self):
        """Agrees to leave, if the browser asks."""
        agree = lambda dialog: dialog.accept()  # noqa: E731
        self.page.on("dialog", agree)
        self.page.reload()
        self.page.remove_listener("dialog", agree)
        return self.wait_for_chart()

    @contextmanager
    def offline(self):
        """Cuts the connection until the block ends, and waits for the page to run again."""
        with self.rerun():
            self.page.context.set_offline(True)
            self.page.evaluate("window.sockets.forEach((socket) => socket.close())")
            yield
            self.page.context.set_offline(False)

    def wait_for_chart(self):
        self.page.wait_for_selector(f"{PLOT} .main-svg")
        self.settle()
        return self

    def __getitem__(self, key):
        return self.page.locator(f'.st-key-{key}, [class*="st-key-{key}--"]')

    def settle(self):
        self.page.evaluate(UNTIL_QUIET)

    @contextmanager
    def rerun(self):
        """Waits for the run of the script that the block starts."""
        runs = self.runs
        yield
        self.wait_for_run_after(runs)

    def wait_for_run_after(self, runs):
        self.page.wait_for_function("runs => window.finishedRuns > runs", arg=runs, timeout=180_000)
        self.settle()

    def click(self, text, role="button"):
        with self.rerun():
            self.page.get_by_role(role, name=text).first.click()

    def press(self, key):
        with self.rerun():
            self[key].locator("button:visible, label").first.click()

    def unfold(self, title):
        with self.rerun():
            self.page.locator("summary").filter(has_text=title).click()

    def choose(self, key, option):
        self[key].scroll_into_view_if_needed()
        self.settle()  # scrolling would close the list again
        self[key].locator("input").click()
        self.click(option, "option")

    def upload(self, key, content, name="table.csv"):
        with self.rerun():
            self.send(key, content, name)

    def send(self, key, content, name="table.csv"):
        """Starts an upload, and does not wait for the page."""
        data = (
            content.to_csv(index=False).encode() if isinstance(content, pd.DataFrame) else content
        )
        file = {"name": name, "mimeType": "application/octet-stream", "buffer": data}
        self[key].locator("input[type=file]").first.set_input_files(file)

    def paste(self, text, use):
        self.page.get_by_role("button", name="Or paste cells").click()
        with self.rerun():
            self["pasted"].locator("textarea").fill(text)
            self["pasted"].locator("textarea").blur()
        self.click(use)
        self.page.keyboard.press("Escape")

    def download(self, key):
        with self.page.expect_download() as download:
            self[key].locator("button:visible").click()
        return download.value.path().read_bytes()

    def downloaded_predictions(self):
        return pd.read_csv(io.BytesIO(self.download("download_predictions")))

    def link(self):
        """Streamlit loads its code block on first use, so the text comes after the run ends."""
        expect(self["link"]).to_contain_text("?w=", use_inner_text=True)
        return self["link"].inner_text().strip()

    def meta_k(self):
        return self.page.locator(PLOT).evaluate("plot => plot.layout.meta.k")

    def set_k(self, k):
        while (now := self.meta_k()) != k:
            with self.rerun():
                self["k"].get_by_role("slider").press("ArrowRight" if k > now else "ArrowLeft")

    def show_table(self, key):
        """A large table takes turns with the neighbours, under the chart."""
        if not self[key].count():
            place = {"neighbors": 0, "query_table": 1, "training_table": -1}[key]
            with self.rerun():
                self["lower_table"].get_by_role("radio").nth(place).click()

    def select_cell(self, key, row, column):
        """Row and column count from 0. The grid is a canvas, so the keyboard finds the cell."""
        self.show_table(key)
        grid, place = self[key].locator(".dvn-scroller"), {"x": 60, "y": 48}
        grid.hover(position=place)  # a grid ignores a click that no movement came before
        self.page.wait_for_timeout(150)
        grid.click(position=place)
        self.page.wait_for_timeout(150)
        for name in ["Control+Home", *["ArrowDown"] * row, *["ArrowRight"] * (column + 1)]:
            self.page.keyboard.press(name, delay=25)

    def start_typing(self, text):
        """In the selected cell. Returns its editor, which is left open."""
        self.page.keyboard.press("Enter")
        editor = self.page.locator(".gdg-input")
        editor.press("Control+a")
        editor.press_sequentially(text)  # in Firefox, the grid does not notice a `fill`
        self.page.wait_for_timeout(50)
        return editor

    def type_in_cell(self, text):
        editor = self.start_typing(text)
        editor.press("Enter")
        editor.wait_for(state="detached")

    def edit(self, key, row, column, text):
        self.select_cell(key, row, column)
        with self.rerun():
            self.type_in_cell(text)

    def rename_column(self, old, new):
        self.show_table("training_table")
        self.press("table_menu")
        self.choose("changed_column", old)
        with self.rerun():
            self["new_name"].locator("input").fill(new)
            self["new_name"].locator("input").blur()
        self.press("rename_column")
        self.page.keyboard.press("Escape")
        self.settle()

    def pixel(self, x, y):
        return self.page.locator(PLOT).evaluate(
            """(plot, [x, y]) => {
              const box = plot.querySelector(".nsewdrag").getBoundingClientRect();
              const part = (value, [low, high]) => (value - low) / (high - low);
              return [box.left + box.width * part(x, plot.layout.xaxis.range),
                      box.bottom - box.height * part(y, plot.layout.yaxis.range)];
            }""",
            [x, y],
        )

    def click_chart(self, x, y):
        self.page.mouse.move(*self.pixel(x, y))
        self.page.wait_for_timeout(350)  # sooner, and Plotly would take it for a double click
        with self.rerun():
            self.page.mouse.click(*self.pixel(x, y))

    def rows(self, key):
        """A read-only table's cells, without the class markers."""
        texts = (
            self[key]
            .locator("tbody tr")
            .evaluate_all("rows => rows.map(row => [...row.cells].map(cell => cell.textContent))")
        )
        return [[re.sub("^[●■▲◆✚▼✖►]", "", text) for text in row] for row in texts]

    def answers(self):
        return [row[1].partition("was ")[0] for row in self.rows("predictions")]
