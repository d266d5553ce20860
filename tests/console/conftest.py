import os

import pytest

from tests.support.browser import MISSING, chromium, find_chromium, tab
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
    """A tab on the `api` fixture's server."""
    with tab(browser, str(api.base_url)) as page:
        yield page
