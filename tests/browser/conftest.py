import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from tests import server
from tests.browser.driver import Dashboard

in_both_browsers = pytest.mark.parametrize("browser", ["chromium", "firefox"], indirect=True)


def pytest_collection_modifyitems(items):
    """On a busy machine a click can miss. So a browser test gets a second try, which is listed."""
    for item in items:
        if item.path.is_relative_to(Path(__file__).parent):
            item.add_marker(pytest.mark.flaky(reruns=1))


def program(*names):
    """A program on PATH. Without it a test is skipped, except in CI."""
    found = next(filter(None, map(shutil.which, names)), None)
    if found is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not on PATH")
    return found


@pytest.fixture(scope="package")
def playwright():
    with sync_playwright() as started:
        yield started


@pytest.fixture(scope="package")
def chromium(playwright):
    path = program("chromium", "chromium-browser", "google-chrome")
    return playwright.chromium.launch(executable_path=path, args=server.QUIET_CHROMIUM)


@pytest.fixture(scope="package")
def firefox(playwright):
    """An ordinary Firefox, which this channel drives through WebDriver BiDi."""
    path = program("firefox-esr", "firefox")
    return playwright.firefox.launch(channel="moz-firefox", executable_path=path)


@pytest.fixture
def browser(request):
    """Chromium, unless the test is marked with `in_both_browsers`."""
    return request.getfixturevalue(getattr(request, "param", "chromium"))


@pytest.fixture(scope="package")
def url():
    with server.streamlit() as (address, _):
        yield address


@pytest.fixture
def visit(browser):
    """Opens an address as a new visitor. No page may crash, or ask another host for anything."""
    visitors, faults = [], []

    def open_page(address, **device):
        context = browser.new_context(**{"viewport": {"width": 1440, "height": 900}} | device)
        if browser.browser_type.name == "chromium":
            context.grant_permissions(["clipboard-read", "clipboard-write"])
        own = ("http://127.0.0.1:", "data:", "blob:")
        context.on("request", lambda r: r.url.startswith(own) or faults.append(r.url))
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        visitors.append(page)
        return Dashboard(page).open(address)

    yield open_page
    for page in visitors:
        faults += page.get_by_test_id("stException").all_inner_texts()
        page.context.close()
    assert faults == []


@pytest.fixture
def app(visit, url):
    return visit(url)
