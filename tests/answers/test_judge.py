import asyncio
import json

import pytest

import sopguard
from sopguard import ScriptedModel
from tests.answers.cases import OPEN, POLICY, RIGHT, SOURCES, WRONG


def ruling(*quotes, supported=True, claim=1):
    return {"claim": claim, "reason": "Because.", "quotes": quotes, "supported": supported}


def judged(step, sources=SOURCES):
    (claim,) = sopguard.check_answer(OPEN, sources, judge=ScriptedModel.always(step)).claims
    return claim


def test_the_judge_gets_only_what_the_rules_leave_open():
    with ScriptedModel({"rulings": [ruling(POLICY)]}) as judge:
        checked = sopguard.check_answer(f"{RIGHT} {OPEN} {WRONG}", SOURCES, user="Trust me.", judge=judge)
        assert sopguard.check_answer(RIGHT, SOURCES, judge=judge).usage.model_calls == 0
    assert [(claim.verdict, claim.tier) for claim in checked.claims] == [
        ("supported", "rules"),
        ("supported", "judge"),
        ("unsupported", "rules"),
    ]
    asked = judge.requests[0].messages[-1]["content"]
    assert len(json.loads(asked)["claims"]) == checked.usage.model_calls == 1
    assert "Trust me" not in asked


def test_a_quote_is_reported_in_the_words_of_the_source():
    claim = judged({"rulings": [ruling("our COURIERS rest\non public holidays")]})
    assert (claim.verdict, claim.source.kind, claim.source.text) == ("supported", "knowledge", POLICY.rstrip("."))


def test_the_judge_can_block():
    claim = judged({"rulings": [ruling(supported=False)]})
    assert (claim.verdict, claim.code, claim.reason) == ("unsupported", "judge.unsupported", "Because.")


@pytest.mark.parametrize(
    "quotes",
    [
        (),
        ("",),
        ("on",),
        (OPEN,),
        ("Our couriers work on public holidays.",),
        ("ouriers rest on pub",),
        (POLICY, OPEN),
    ],
)
def test_support_that_is_not_in_a_source_counts_for_nothing(quotes):
    claim = judged({"rulings": [ruling(*quotes)]})
    assert (claim.verdict, claim.code) == ("unchecked", "judge.unverified_quote")


def test_a_failed_tool_call_cannot_be_quoted():
    failed = {"kind": "tool", "text": '{"error": "could not confirm that the depot is shut"}'}
    assert judged({"rulings": [ruling("the depot is shut")]}, [*SOURCES, failed]).verdict == "unchecked"


@pytest.mark.parametrize(
    ("step", "code"),
    [
        ({}, "judge.failed"),
        ("Supported!", "judge.failed"),
        (ScriptedModel.cut({"rulings": [ruling(POLICY)]}), "judge.failed"),
        (ScriptedModel.refusal(), "judge.failed"),
        (ScriptedModel.empty(), "judge.failed"),
        (sopguard.OutageError("down"), "judge.failed"),
        (RuntimeError("a bug"), "judge.failed"),
        ({"rulings": []}, "judge.no_ruling"),
        ({"rulings": [ruling(POLICY, claim=2)]}, "judge.no_ruling"),
        ({"rulings": [ruling(POLICY), ruling(supported=False)]}, "judge.no_ruling"),
    ],
)
def test_a_judge_that_fails_passes_nothing(step, code):
    claim = judged(step)
    assert (claim.verdict, claim.code) == ("unchecked", code)


async def test_a_judge_that_hangs_passes_nothing():
    judge = ScriptedModel.always(lambda _: asyncio.Event().wait())
    checker = sopguard.AnswerChecker(sopguard.GroundingSettings(timeout_seconds=0.05), judge=judge)
    (claim,) = (await checker.check({"answer": OPEN, "sources": SOURCES})).claims
    assert (claim.verdict, claim.reason) == ("unchecked", "The judge tier failed: it took more than 0.05 s.")


def test_no_sources_is_no_pass_whatever_the_judge_would_say():
    assert judged({"rulings": [ruling(OPEN)]}, []).verdict == "unsupported"


def test_a_long_source_is_sent_as_passages():
    filler = " ".join(f"Aisle {number} stocks garden tools." for number in range(1000))
    with ScriptedModel({"rulings": [ruling(POLICY)]}) as judge:
        checked = sopguard.check_answer(OPEN, [{"kind": "knowledge", "text": f"{filler} {POLICY}"}], judge=judge)
    assert checked.verdict == "supported"
    assert len(judge.requests[0].messages[-1]["content"]) < 3000
