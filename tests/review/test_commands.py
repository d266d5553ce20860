"""`sopguard review` and `sopguard history`."""

import asyncio

import pytest

from sopguard import ConfigService
from tests.support.command import sopguard
from tests.support.service import RULES, VAGUE, bot


def load(*configs):
    async def run():
        async with ConfigService.open() as service:
            return [await service.load(config) for config in configs]

    return asyncio.run(run())


def test_from_the_queue_to_a_decision_for_every_twin():
    twin = bot("twin", tenant_id="other", timeout=VAGUE)
    load(bot(timeout=VAGUE), twin, bot("fine"))
    assert [line["chatbot_id"] for line in sopguard("review", "list", "--json").objects] == ["loans", "twin"]
    timers = ("--timer", "idle:90:message:Wait: are you there?", "--timer", "idle:1h30m:close")
    command = ("review", "correct", "loans", *timers, "--remove", VAGUE, "--reason", "asked", "--by", "admin", "--json")

    [result] = sopguard(*command).objects

    assert result["config"]["instructions"] == RULES
    served = [(timer["delay_seconds"], timer["message"]) for timer in result["config"]["timers"]]
    assert served == [(90, "Wait: are you there?"), (5400, None)]
    again = sopguard(*command)
    assert (again.code, "admin has already decided" in again.err) == (2, True)
    assert "Settled 1 of 1." in sopguard("review", "alike", "loans", "--settle", "--all-tenants").out
    assert load(twin)[0].status == "ok"


def test_show_prints_a_customers_text_as_text_and_the_revision_to_decide_on():
    load(bot("[bold]x", timeout=VAGUE.replace("close", "[red]\x1b[K close")))

    shown = sopguard("review", "show", "[bold]x").out
    assert "default/[bold]x" in shown
    assert "[red]\\x1b[K" in shown
    assert "\x1b" not in shown

    revision = int(shown.split()[-1])
    assert sopguard("review", "approve", "[bold]x", "--reason", "fine", "--revision", revision).code == 0
    [case] = sopguard("review", "show", "[bold]x", "--json").objects
    withdrawn = sopguard("review", "withdraw", "[bold]x", "--revision", case["chatbot"]["revision"], "--json")
    assert withdrawn.objects[0]["status"] == "held"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["show", "nobody"], 'no chatbot "nobody"'),
        (["correct", "loans"], "--no-timers"),
        (["correct", "loans", "--timer", "idle:soon:close"], "MODE:DELAY:ACTION"),
    ],
)
def test_bad_usage_is_named(arguments, cause):
    ran = sopguard("review", *arguments)

    assert (ran.code, cause in ran.err) == (2, True)


def test_history_lists_shows_and_restores():
    old, new = load(bot(skills=["old"]), bot(skills=["new"]))

    _, newest, oldest = sopguard("history", "list", "loans").out.splitlines()
    assert (new.config_hash.startswith(newest.split()[0]), "current" in newest) == (True, True)
    assert sopguard("history", "show", "loans", oldest.split()[0], "--json").objects == [bot(skills=["old"])]

    [restored] = sopguard("history", "restore", "loans", oldest.split()[0], "--json").objects
    assert (restored["config_hash"], restored["saved"]) == (old.config_hash, True)
