import pytest

from sopguard import InputError, read_configs


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    return write


@pytest.fixture
def read(write):
    """Every item of one file: a RawConfig, or the text of its error."""

    def read(name, content, **options):
        items = read_configs(write(name, content), **options)
        return [str(item) if isinstance(item, InputError) else item.raw for item in items]

    return read
