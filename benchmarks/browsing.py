"""A browser for the page's benchmarks."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests import server
from tests.browser.driver import Dashboard


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        path = shutil.which("chromium")
        yield playwright.chromium.launch(executable_path=path, args=server.QUIET_CHROMIUM)


def visitor(browser):
    """A new visitor with an empty cache, who has not opened anything yet."""
    dashboard = Dashboard(browser.new_context(viewport={"width": 1440, "height": 900}).new_page())
    dashboard.page.set_default_timeout(300_000)
    return dashboard
