"""The playground agrees with the live bot."""

import html
import re

from fastapi.testclient import TestClient

import sopguard
from sopguard.web.console.trace import play
from sopguard_validators.contract.config import Timer
from tests.support.fleet import CLOSE, HELD_SOP, UNSETTLED, save
from tests.support.server import open_app

CLOSES = "Be brief.\nClose the chat after 10 minutes of inactivity."
REFUNDS = {"name": "refunds", "instruction": "A refund takes 5 business days."}


def text_of_run(client, chatbot="", **typed):
    url = f"/console/playground?chatbot={chatbot}"
    client.get(url)
    page = client.post(url, data={"form_token": client.cookies["sopguard_form"], **typed})
    assert page.status_code == 200
    return " ".join(html.unescape(re.sub("<[^>]*>", "", page.text.partition('id="results"')[2])).split())


def test_try_it_uses_the_chatbots_skills_and_decision_even_after_an_edit(client):
    save(client, "returns", HELD_SOP, skills=[REFUNDS])
    revision = client.get("/api/v1/review/returns").json()["chatbot"]["revision"]
    decision = {"revision": revision, "timers": [CLOSE], "remove": [UNSETTLED], "reason": "Agreed."}
    client.post("/api/v1/review/returns/correct", json=decision).raise_for_status()

    for sop, served in ((HELD_SOP, "is served as"), (f"Be kind.\n{HELD_SOP}", "would be served as")):
        shown = text_of_run(client, "returns", sop=sop, activity="2", answer=REFUNDS["instruction"])
        assert "An admin decided" in shown and served in shown and "12 min Close" in shown
        assert "It would be sent." in shown and "It rests on the skill “refunds”" in shown

    pasted = text_of_run(client, sop=HELD_SOP, answer=REFUNDS["instruction"])
    assert "This config is held" in pasted and "It would not be sent." in pasted and "What to change:" in pasted


def test_a_served_timer_is_a_source(client):
    right = text_of_run(client, sop=CLOSES, answer="This chat closes after 10 minutes of inactivity.")
    assert "It would be sent." in right and "It rests on a timer" in right
    assert "would not be sent" in text_of_run(client, sop=CLOSES, answer="This chat closes after 15 minutes.")


def test_the_verdict_follows_the_answer_policy():
    for remedy, told in (("handoff", "goes to a person"), ("log", "It would be sent. The answer policy only logs")):
        settings = sopguard.Settings(agent={"answer_policy": {"on_unsupported": remedy}})
        with TestClient(open_app(settings)) as client:
            assert told in text_of_run(client, sop=CLOSES, answer="Your refund of $40 has been approved.")


def test_only_a_certain_ending_ends_a_trace():
    timers = [
        Timer(mode="idle", delay_seconds=60, action="task"),
        Timer(mode="idle", delay_seconds=120, action="close", when=("unless a ticket is open",)),
        Timer(mode="idle", delay_seconds=180, action="message", clock="business"),
        Timer(mode="idle", delay_seconds=600, action="close"),
    ]
    trace = play(timers, "3 min")
    assert trace.ended_at == 780 and not any(event.too_late for event in trace.events)
    assert "no opening hours" in trace.notes[0]
