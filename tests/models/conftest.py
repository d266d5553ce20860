import pytest

import sopguard


@pytest.fixture(autouse=True)
def no_ambient_key(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)


@pytest.fixture
def client_of():
    def build(provider, name="main", guard=None, **settings):
        return sopguard.ModelClient(
            sopguard.ModelSettings(name=name, base_url=provider.url, **settings),
            guard=sopguard.EmptyResponseGuardSettings.model_validate(guard),
        )

    return build
