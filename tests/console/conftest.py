import os

import pytest

from tests.support.browser import MISSING, chromium, find_chromium
from tests.support.mongo import mongo_url, mongod  # noqa: F401
from tests.support.server import api, client  # noqa: F401


@pytest.fixture(scope="module")  # Playwright runs an event loop in this thread, which must end before async tests
def browser():
    if find_chromium() is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(MISSING)
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser, api):  # noqa: F811
    """A tab on the `api` fixture's server. A script error, a dialog, a policy breach or a foreign request fails."""
    mishaps = []
    with browser.new_context(base_url=str(api.base_url)) as context:
        context.set_default_timeout(120_000)
        page = context.new_page()
        page.on("pageerror", mishaps.append)
        page.on("dialog", lambda dialog: (mishaps.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda line: "Content Security Policy" in line.text and mishaps.append(line.text))
        page.on("request", lambda sent: sent.url.startswith((str(api.base_url), "file:")) or mishaps.append(sent.url))
        yield page
    assert mishaps == []
