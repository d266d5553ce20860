"""What users' programs depend on stays, and importing it stays cheap."""

import subprocess
import sys

import pytest

import sopguard
from tests.release.surface import PINNED, surface


def test_the_api_the_commands_and_the_routes_are_the_pinned_ones():
    pinned, current = set(PINNED.read_text("utf-8").splitlines()), set(surface())
    assert sorted(pinned - current) == [], "these are gone or changed, which breaks users' programs"
    assert sorted(current - pinned) == [], "pin these with: python -m tests.release.surface"


def test_every_listed_name_can_be_imported():
    assert all(getattr(sopguard, name) is not None for name in sopguard.__all__)
    with pytest.raises(AttributeError, match="no attribute 'enhanse'"):
        sopguard.enhanse  # noqa: B018


@pytest.mark.parametrize(
    "arguments",
    [("-c", "import sopguard"), ("-m", "sopguard", "--help"), ("-m", "sopguard", "enhance", "-")],
    ids=" ".join,
)
def test_no_model_or_web_library_is_loaded_until_it_is_needed(arguments):
    program = "import atexit, runpy, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr)); "
    program += arguments[1] if arguments[0] == "-c" else "runpy.run_module('sopguard', run_name='__main__')"
    command = [sys.executable, "-c", program, *arguments[2:]]
    done = subprocess.run(command, input="Be polite.", capture_output=True, text=True, check=True)
    loaded = set(done.stderr.split())
    assert "sopguard" in loaded
    assert loaded & {"instructor", "openai", "fastapi", "torch"} == set()
    assert ("numpy" in loaded) == ("enhance" in arguments)
