"""No test reaches a real provider, or the store and settings of whoever runs it."""

import pytest


def pytest_addoption(parser):
    parser.addoption("--entailment", action="store_true", help="also run the tests that download a 560 MB model")


@pytest.fixture(autouse=True)
def _own_environment(tmp_path_factory, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL", "FORCE_COLOR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("SOPGUARD_STORE", f"sqlite:///{tmp_path_factory.mktemp('store')}/store.db")
