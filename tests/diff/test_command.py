import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.command import sopguard

EXAMPLES = Path(__file__).parents[2] / "examples"
SOP = (EXAMPLES / "loans.md").read_text()


def test_a_raw_config_in_the_terminal():
    ran = sopguard("diff", EXAMPLES / "loans.json")
    words = " ".join(ran.out.split())
    assert ran.code == 0
    assert "11 | [-After another 10 minutes, close the conversation.-]" in words
    assert "idle 30 min +10 min close line 11: After another" in words
    assert "copy of line 5 Never promise that an application will be approved." in words
    assert "You are the assistant" not in words


def test_an_enhanced_config_is_checked_as_it_is_and_no_store_is_made(tmp_path, monkeypatch):
    monkeypatch.setenv("SOPGUARD_STORE", f"sqlite:///{tmp_path}/store.db")
    ran = sopguard("diff", EXAMPLES / "loans.faulty.json", "--raw", EXAMPLES / "loans.json")
    assert ran.code == 1
    for code in ("ownership.sibling_serialized", "timer.chain_not_summed", "skills.changed"):
        assert ran.out.count(code) >= 1
    assert "{+" in ran.out
    assert not list(tmp_path.iterdir())


def test_json_keeps_a_line_for_each_item(tmp_path):
    ran = sopguard("diff", "--json", EXAMPLES / "loans.md", tmp_path / "gone.md", EXAMPLES / "loans.faulty.json")
    assert (ran.code, [line.get("status") for line in ran.objects]) == (2, ["ok", None, "held"])


def test_a_stored_chatbot_and_two_of_its_versions(tmp_path):
    hashes = []
    for text in (SOP, SOP.replace("20 minutes", "15 minutes")):
        (tmp_path / "loans.md").write_text(text)
        hashes += [sopguard("enhance", "--json", "--tenant", "acme", tmp_path / "loans.md").objects[0]["config_hash"]]
    stored = ("diff", "--chatbot", "loans", "--tenant", "acme")
    assert "for [-20-]{+15+} minutes" in sopguard(*stored, "--from", hashes[0][:8]).out
    assert sopguard(*stored, "--json", "--to", hashes[0]).objects[0]["timers"][0]["total"] == "20 min"
    assert sopguard(*stored, "--json").objects[0]["after_hash"] == hashes[1]
    other_tenant = sopguard("diff", "--chatbot", "loans")
    assert (other_tenant.code, other_tenant.out) == (2, "")


def test_a_customers_text_stays_text():
    text = "Say <script>alert(1)</script> [bold]你好\x1b[2J"
    config = json.dumps(
        {"basic_settings": {"instruction": text}, "instructions": "Say", "constraints": [], "timers": []}
    )
    assert "[bold]你好\\x1b[2J" in sopguard("diff", "-", stdin=config).out
    page = sopguard("diff", "-", "--html", stdin=config).out
    assert page.lower().startswith("<!doctype html>")
    assert "&lt;script&gt;" in page
    assert "<script" not in page


def test_a_reader_that_leaves_early_causes_no_traceback():
    command = [sys.executable, "-m", "sopguard", "diff", EXAMPLES / "loans.md"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ((), "give either PATH or --chatbot ID"),
        (("loans.md", "--from", "abc"), "add --chatbot ID"),
        (("loans.md", "--json", "--html"), "choose one of"),
        (("loans.md", "--raw", "loans.json"), "--raw goes with an enhanced config"),
        (("loans.faulty.json", "--raw", "gone.json"), "gone.json: cannot be read"),
    ],
)
def test_bad_usage(flags, cause):
    ran = sopguard("diff", *flags, cwd=EXAMPLES)
    assert (ran.code, cause in ran.err) == (2, True)
