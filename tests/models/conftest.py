import pytest

import sopguard


@pytest.fixture
def client_of():
    def build(provider, name="main", guard=None, **settings):
        return sopguard.ModelClient(
            sopguard.ModelSettings(name=name, base_url=provider.url, **settings),
            guard=sopguard.EmptyResponseGuardSettings.model_validate(guard),
        )

    return build
