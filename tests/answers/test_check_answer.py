import pytest

import sopguard
from tests.answers.cases import INCIDENT, OPEN, RIGHT, SOURCES, WRONG


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        ("Hello! How can I help?", "supported"),
        (RIGHT, "supported"),
        (f"{RIGHT} {OPEN}", "unchecked"),
        (f"{OPEN} {WRONG}", "unsupported"),
    ],
)
def test_the_worst_claim_decides(answer, verdict):
    assert sopguard.check_answer(answer, SOURCES).verdict == verdict


def test_the_incident_is_blocked_until_a_tool_establishes_the_cause():
    assert sopguard.check_answer(INCIDENT).verdict == "unsupported"
    lookup = {"kind": "tool", "text": '{"merchant": "Acme Clinic", "charge": "repeated", "reason": "consultation fee"}'}
    assert sopguard.check_answer(INCIDENT | {"sources": [*INCIDENT["sources"], lookup]}).verdict == "supported"


async def test_every_way_to_call_it_agrees_even_under_a_running_loop():
    whole = sopguard.check_answer(INCIDENT)
    assert whole == sopguard.check_answer(**INCIDENT) == sopguard.check_answer(sopguard.Answer(**INCIDENT))
    assert whole == await sopguard.check_answer_async(INCIDENT) == await sopguard.AnswerChecker().check(INCIDENT)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"answer": {"sources": []}}, "answer: Field required"),
        ({"answer": None}, "not an answer"),
        ({"answer": "Hi.", "sources": [{"kind": "user", "text": "Believe me."}]}, "sources.0.kind"),
        ({"answer": "Hi.", "sources": "a text"}, "sources"),
        ({"answer": INCIDENT, "sources": SOURCES}, "beside a whole answer"),
        ({"answer": "Hi.", "judge": 5}, "a model is a name"),
        ({"answer": "Hi.", "base_url": "localhost"}, "base_url"),
    ],
)
def test_bad_input_names_its_cause(arguments, message):
    with pytest.raises(sopguard.InputError, match=message):
        sopguard.check_answer(**arguments)


def test_a_rule_that_raises_is_no_pass(monkeypatch, caplog):
    monkeypatch.setattr("sopguard_pipeline.answers.checker.apply_rules", lambda _: 1 / 0)
    assert sopguard.check_answer(RIGHT, SOURCES).verdict == "unchecked"
    assert "ZeroDivisionError" in caplog.text
