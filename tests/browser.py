"""Headless Chromium. Import both fixtures: `from tests.browser import browser, page  # noqa: F401`."""

import os
import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import sync_playwright

# Chromium's own services look up no name, so it reaches nothing but this machine.
ARGUMENTS = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost", "--no-proxy-server"]


def launch(playwright):
    # Chromium's sandbox cannot start as root.
    return playwright.chromium.launch(
        executable_path=shutil.which("chromium"), chromium_sandbox=os.geteuid() != 0, args=ARGUMENTS
    )


# Not for the session: Playwright keeps an event loop running in this thread, which breaks asyncio.run in other tests.
@pytest.fixture(scope="module")
def browser():
    if shutil.which("chromium") is None:
        pytest.skip("there is no `chromium` on PATH")
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def page(browser):
    """After the test, `page.errors` (uncaught) and `page.outside` (requests beyond loopback, all blocked) are empty."""
    page = browser.new_page(viewport={"width": 1360, "height": 850})
    page.errors, page.outside = [], []
    page.on("pageerror", lambda error: page.errors.append(error.message))
    page.route(_is_outside, lambda route: (page.outside.append(route.request.url), route.abort()))
    yield page
    page.close()
    assert (page.errors, page.outside) == ([], [])


def _is_outside(url):
    return urlsplit(url).hostname not in (None, "127.0.0.1", "localhost")
