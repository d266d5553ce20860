"""The Chromium that is installed on this machine, driven by Playwright."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=120_000)

MISSING = "there is no Chromium on PATH; on Debian, `apt-get install chromium`"
_OFFLINE = ("--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update")


def find_chromium():
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


@contextmanager
def chromium():
    if (program := find_chromium()) is None:
        raise RuntimeError(MISSING)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_OFFLINE)
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def tab(browser, url):
    """A page on the server at `url`. A script error, a dialog, a policy breach or a foreign request fails the test."""
    mishaps = []
    with browser.new_context(base_url=url) as context:
        context.set_default_timeout(120_000)
        page = context.new_page()
        page.on("pageerror", mishaps.append)
        page.on("dialog", lambda dialog: (mishaps.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda line: "Content Security Policy" in line.text and mishaps.append(line.text))
        page.on("request", lambda sent: sent.url.startswith((url, "file:", "data:")) or mishaps.append(sent.url))
        yield page
    assert mishaps == []
