import json
import subprocess
import sys

import pytest

from tests.answers.cases import OPEN, POLICY, RIGHT, SOURCES, WRONG, opinion, rulings
from tests.support.command import sopguard
from tests.support.provider import Provider, completion


def log(*answers, **fields):
    return "".join(json.dumps({"answer": answer, "sources": SOURCES, **fields}) + "\n" for answer in answers)


def test_json_keeps_the_order_and_a_bad_item_loses_no_other(tmp_path):
    path = tmp_path / "log.jsonl"
    path.write_text(log(RIGHT) + "{broken\n" + '{"sources": []}\n' + log(WRONG, OPEN) * 20)
    ran = sopguard("ground", path, "--json", "--concurrency", 1)
    assert ran.code == 2
    assert [line.get("verdict") for line in ran.objects] == [
        "supported",
        None,
        None,
        *["unsupported", "unchecked"] * 20,
    ]
    assert ran.objects[2] == {"error": "not an answer to check: answer: Field required", "source": f"{path}:3"}
    assert {"text", "verdict", "reason", "source"} <= ran.objects[3]["claims"][0].keys()


@pytest.mark.parametrize(("answer", "code"), [(OPEN, 0), (f"\x1b[2J[red]{WRONG}", 1)])
def test_only_an_unsupported_answer_fails_and_its_text_stays_text(answer, code):
    ran = sopguard("ground", "-", stdin=log(answer))
    assert ran.code == code
    assert ["unchecked", "unsupported"][code] in ran.out
    assert "\x1b" not in ran.out


def test_the_summary_counts_by_chatbot_and_reason():
    lines = log(RIGHT, OPEN, chatbot_id="calm") + log(WRONG, f"{WRONG} {WRONG}", RIGHT, chatbot_id="wild")
    ran = sopguard("ground", "-", "--summary", "--json", stdin=lines)
    (summary,) = ran.objects
    assert (ran.code, summary["answers"], summary["blocked"], summary["unchecked"]) == (1, 5, 2, 1)
    assert [(bot["chatbot_id"], bot["blocked"]) for bot in summary["chatbots"]] == [("wild", 2), ("calm", 0)]
    (reason,) = summary["chatbots"][0]["reasons"]
    assert (reason["answers"], [example["source"] for example in reason["examples"]]) == (2, ["<stdin>:3"])
    text = sopguard("ground", "-", "--summary", stdin=lines).out
    assert "wild: 2 of 3 would be blocked (67%)" in text
    assert reason["code"] in text and "$9" in text


@pytest.mark.parametrize("flag", ["--judge", "--model"])
def test_a_judge_over_http(flag):
    with Provider(rulings(opinion("supported", POLICY))) as server:
        ran = sopguard("ground", "-", "--json", flag, "wise", "--base-url", server.url, stdin=log(OPEN))
    assert (ran.objects[0]["verdict"], ran.objects[0]["usage"]["model_calls"]) == ("supported", 1)
    assert server.requests[0]["model"] == "wise"


def test_the_summary_shows_the_cost_of_judging():
    lines = log(RIGHT, OPEN, OPEN, WRONG)
    assert "2 of 4 would take a model call" in sopguard("ground", "-", "--summary", stdin=lines).out
    with Provider(respond=lambda _: completion(rulings(opinion("none")), usage=(2000, 100))) as server:
        flags = ["ground", "-", "--summary", "--judge", "gpt-4o-mini", "--base-url", server.url]
        text, (summary,) = sopguard(*flags, stdin=lines).out, sopguard(*flags, "--json", stdin=lines).objects
    assert "2 judged, 0 failed; 2 call(s), 4,000 tokens in and 200 out" in text
    assert summary["judging"]["usd_per_1000_answers"] == pytest.approx(250 * summary["usage"]["cost_usd"])
    assert summary["usage"]["cost_usd"] > 0


def test_the_model_of_the_settings_file_is_not_a_judge_unless_named_as_one(tmp_path):
    with Provider() as server:
        (tmp_path / "sopguard.yaml").write_text(f"model: {{name: writer, base_url: '{server.url}'}}")
        assert sopguard("ground", "-", "--json", stdin=log(OPEN), cwd=tmp_path).objects[0]["verdict"] == "unchecked"
    assert server.requests == []


def test_a_missing_extra_fails_with_the_install_command():
    program = "import sys; sys.modules['tokenizers'] = None; from sopguard.cli import main; main()"
    command = [sys.executable, "-c", program, "ground", "-", "--entailment"]
    ran = subprocess.run(command, input=log(OPEN), capture_output=True, text=True)
    assert ran.returncode == 2
    assert 'pip install ".[entailment]"' in ran.stderr
