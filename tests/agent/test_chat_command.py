import json
import re
import subprocess
import sys

import pytest

from sopguard.cli import main
from tests.agent.shop import NUDGE, RAW, RIGHT, SOP, TIMERS, TOTAL, WRONG, rules, says
from tests.agent.test_timers import BUSINESS, HOLD, OFFICE, RULES, TAGGED, WHOLESALE, WORKING, ruled
from tests.agent.test_timers import NUDGE as CONDITIONAL
from tests.support.command import Ran
from tests.support.provider import Provider, completion, failure, tool_call

DRAFT = {
    "timers": [{key: timer.get(key) for key in ("mode", "delay_seconds", "action", "message")} for timer in TIMERS],
    "constraints": [],
    "instructions": SOP,
}
TOOLS = 'def find_order(order_id: str):\n    return {"order_id": order_id, "total": "$47"}\n'


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "shop.json").write_text(json.dumps(RAW))
    (tmp_path / "shop_tools.py").write_text(TOOLS)
    (tmp_path / "sopguard.yaml").write_text("agent:\n  tools: [shop_tools:find_order]\n")
    return tmp_path


@pytest.fixture
def command(folder, monkeypatch, capsys):
    """`sopguard chat` in this process, since a new one spends seconds on its imports."""
    monkeypatch.chdir(folder)
    monkeypatch.setattr(sys, "path", [*sys.path])

    def run(*arguments, stdin=""):
        (folder / "stdin").write_text(stdin, "utf-8")
        monkeypatch.setattr(sys, "argv", ["sopguard", "chat", *map(str, arguments)])
        with (folder / "stdin").open(encoding="utf-8") as lines:
            monkeypatch.setattr(sys, "stdin", lines)
            with pytest.raises(SystemExit) as ended:
                main()
        return Ran(ended.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def chat(command):
    def run(steps, *flags, stdin, draft=DRAFT):
        with Provider(draft, *steps) as provider:
            return command("shop.json", "--model", "m", "--base-url", provider.url, *flags, stdin=stdin)

    return run


def calls(name, /, **arguments):
    return completion(None, tool_calls=[tool_call(name, arguments)])


def test_it_shows_skill_tools_and_verdicts_and_then_fires_the_timers(chat):
    steps = [calls("use_skill", name="tracking"), calls("find_order", order_id="A100"), says(WRONG), says(TOTAL)]
    ran = chat(
        [*steps, says("Goodbye! \x1b[H[bold]"), rules("none")], "--speed", 4000, "--var", "name=Ana", stdin="Total?\n"
    )
    expected = [
        "you> Total?",
        "skill   tracking",
        'tool    find_order {"order_id": "A100"} -> ok',
        "verdict unsupported",
        "verdict supported",
        f"bot> {TOTAL}",
        "timer   message, after 20 min (idle)",
        "bot> Are you still there, Ana?",
        "timer   close, after 30 min (idle)",
        r"bot> Goodbye! \x1b[H[bold]",
        "The conversation is closed.",
    ]
    assert re.search(".*".join(map(re.escape, expected)), ran.out, re.DOTALL), ran.out
    assert ran.code == 0


def test_json_lines_a_failed_turn_and_no_timers_without_speed(folder, chat):
    (folder / "faq.md").write_text("A card costs $2.")
    steps = [failure(401), says("A card costs $2."), says(WRONG), says(WRONG)]
    ran = chat(steps, "--json", "--knowledge", "faq.md", stdin="Hi\n\n卡片?\n运费?\n")
    failed, card, shipping = ran.objects
    assert "401" in failed["error"]
    assert (card["user"], card["verdict"], shipping["text"], ran.code) == (
        "卡片?",
        "supported",
        "抱歉，我目前无法确认这一点。",
        2,
    )


def test_a_message_restarts_idle_timers_and_quit_ends_the_command(folder):
    (folder / "nudge.md").write_text(f"{SOP}\n{NUDGE}\n")
    with Provider(DRAFT | {"timers": DRAFT["timers"][:1]}, says(RIGHT)) as provider:
        flags = ["--model", "m", "--base-url", provider.url, "--json", "--speed", "10000"]
        command = [sys.executable, "-m", "sopguard", "chat", "nudge.md", *flags]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0, cwd=folder) as process:
            first = json.loads(process.stdout.readline())
            process.stdin.write(b"Shipping?\n")
            answer, second = (json.loads(process.stdout.readline()) for _ in range(2))
            process.stdin.write(b"/quit\n")
            assert process.wait() == 0
    assert (first["at"], answer["text"], second["timer"]) == (1200, RIGHT, first["timer"])
    assert second["at"] > 2400


def test_it_says_once_that_the_provider_takes_no_tools(chat):
    ran = chat([failure(400, "m does not support tools"), says(RIGHT), says(RIGHT)], stdin="One\nTwo\n")
    assert (ran.out.count("does not take tools"), ran.out.count(f"bot> {RIGHT}"), ran.code) == (1, 2, 0)


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        (["shop.json"], "needs a model"),
        (["missing.json"], "missing.json"),
        (["-"], "standard input"),
        (["shop.json", "--speed", "0"], "--speed"),
        (["shop.json", "--var", "name"], "NAME=VALUE"),
        (["shop.json", "--chatbot", "other"], "there are: shop"),
    ],
)
def test_bad_usage_is_named(command, arguments, told):
    ran = command(*arguments)
    assert ran.code == 2
    assert told in ran.err


@pytest.fixture
def play(folder, chat):
    def run(text, timers, steps, *flags):
        (folder / "shop.json").write_text(json.dumps({"basic_settings": {"instruction": SOP + text}}))
        draft = {"timers": timers, "constraints": [], "instructions": SOP + text}
        return chat(steps, "--speed", 1e7, *flags, stdin="", draft=draft)

    return run


def test_it_shows_why_a_timer_is_skipped_and_the_tasks_of_one_that_fires(play):
    ran = play(RULES, [CONDITIONAL, TAGGED], [ruled("forbids")])
    expected = [f'skipped it is ruled out by "{WHOLESALE}"', "bot> Goodbye.", "task    tag: dormant", "is closed."]
    assert re.search(".*".join(map(re.escape, expected)), ran.out, re.DOTALL), ran.out
    assert f"bot> {HOLD}" not in ran.out


def test_it_plays_on_to_the_close_after_a_handoff_and_writes_no_goodbye(play):
    text = (
        'If the customer has not replied for 10 minutes, send "One moment." and transfer to a human agent.\n'
        "If the customer has not replied for 30 minutes, close the chat.\n"
    )
    handoff = {"mode": "idle", "delay_seconds": 600, "action": "handoff", "message": "One moment."}
    ran = play(text, [handoff, {"mode": "idle", "delay_seconds": 1800, "action": "close"}], [], "--json")
    assert [(each["at"], each["action"], each["text"]) for each in ran.objects] == [
        (600, "handoff", "One moment."),
        (1800, "close", ""),
    ]


def test_it_counts_working_time_or_says_that_it_cannot(folder, play):
    assert "no opening hours are given" in " ".join(play(WORKING, [BUSINESS], []).out.split())
    (folder / "sopguard.yaml").write_text(json.dumps({"agent": {"hours": OFFICE}}))
    (close,) = play(WORKING, [BUSINESS], [], "--json", "--start", "2026-03-27T16:00+01:00").objects
    assert close["at"] == 65 * 3600
