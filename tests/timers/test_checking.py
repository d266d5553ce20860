"""A draft's timers against the SOP: held on a contradiction, sent to review on a doubt."""

import json
from pathlib import Path

import pytest

from sopguard import check_config
from tests.support.loans import codes, timer
from tests.timers.notation import checked

CHAIN = "If the user has not replied for 10 minutes, send a follow-up. After another 20 minutes, close the chat."
APART = "Counted from the user's last message: remind them at 5 minutes, and close the chat at 20 minutes."
DUTCH = "Als de klant 10 minuten niet reageert, sluit dan het gesprek en wens hem nog een fijne dag."
SAMPLE = [
    json.loads(line) for line in (Path(__file__).parents[1] / "cases/timers/sample.jsonl").read_bytes().splitlines()
]


@pytest.mark.parametrize(
    ("rule", "draft", "code"),
    [
        (CHAIN, "idle 10 message, idle 20 close", "timer.chain_not_summed"),
        (APART, "idle 5 message, idle 25 close", "timer.wrong_delay"),
        (CHAIN, "idle 10 message, fixed 30 close", "timer.wrong_mode"),
        (CHAIN, "idle 10 message, idle 30 handoff", "timer.wrong_action"),
        (CHAIN, "idle 10 message", "timer.missing"),
        (CHAIN, "idle 10 message, idle 30 close, idle 40 message", "timer.dead"),
        ("Delivery takes 30 minutes.", "idle 30 close", "timer.invented"),
        ("If the user is silent for a while, close the chat.", "idle 10 close", "timer.ambiguous"),
        ("For VIP customers only, close the chat after 5 idle minutes.", "idle 5 close", "timer.condition_dropped"),
    ],
)
def test_a_wrong_timer_is_held(rule, draft, code):
    result = checked(rule, draft)
    assert result.status == "held"
    assert code in codes(result)


def test_one_reader_is_enough_for_a_models_draft():
    table = "| Minutes of silence | Action |\n|---|---|\n| 3 | Send a reminder |\n| 9 | Close the chat |"
    assert checked(table, "idle 3 message, idle 9 close").status == "ok"
    assert checked(table, "idle 3 message, idle 12 close").status != "ok"


def test_the_finding_says_what_is_due():
    (finding,) = checked(CHAIN, "idle 10 message, idle 20 close").findings
    assert finding.line == 2
    assert finding.message.startswith('"After another 20 minutes, close the chat."')
    assert finding.message.endswith("follows a wait of 10 min, so the close is due at 30 min, not 20 min")


def test_a_changed_message_is_held():
    result = checked(
        'After 5 minutes of silence, ask "Still there?"', "", timers=[timer(300, "message", message="Hi?")]
    )
    assert (result.status, codes(result)) == ("held", ["timer.message_changed"])


def test_a_blank_in_a_message_needs_review():
    result = checked('After 5 minutes of silence, ask "Still there, [Name]?"', "idle 5 message")
    assert (result.status, codes(result)) == ("review", ["timer.message_blank"])


def test_a_message_outside_whatsapps_window_is_noted():
    result = checked("After 24 hours of silence, send a follow-up.", "idle 1440 message")
    assert (result.status, codes(result)) == ("ok", ["timer.outside_window"])
    assert codes(checked("After 23 hours of silence, send a follow-up.", "idle 1380 message")) == []


def test_a_language_with_no_table_is_checked_by_its_digits_and_never_ok():
    business = "Je helpt de klanten van een fietsenwinkel en je bent altijd beleefd."
    assert checked(DUTCH, "idle 10 close", business=business).status == "review"
    assert checked(DUTCH, "idle 7.3 close", business=business).status == "held"


@pytest.mark.parametrize("case", [case for case in SAMPLE if case["kind"] == "chained"], ids=lambda case: case["id"])
def test_a_chain_is_never_held_when_summed_and_never_ok_when_not(case):
    text = case["instruction"]
    for passage in case["timeout_text"]:
        text = text.replace(passage, "", 1)
    config = {"basic_settings": {"instruction": case["instruction"]}, "instructions": text, "constraints": []}
    delays = [each["delay_seconds"] for each in case["timers"]]
    waits = [later - earlier for earlier, later in zip([0, *delays], delays, strict=False)]
    unsummed = [each | {"delay_seconds": wait} for each, wait in zip(case["timers"], waits, strict=True)]

    assert check_config(config | {"timers": case["timers"]}).status != "held"
    assert check_config(config | {"timers": unsummed}).status != "ok"
