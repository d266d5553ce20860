import pytest


@pytest.fixture(params=[True, False], ids=["concurrent", "sequential"])
def concurrent(request):
    return request.param
