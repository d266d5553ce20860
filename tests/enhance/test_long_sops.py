import json

import pytest

from sopguard import ScriptedModel, Settings, enhance
from tests.support.loans import SCHEDULE, TIMEOUT, codes, schedule, timer
from tests.support.provider import Provider, completion

STEPS = TIMEOUT.split("\n")[-1]
CHARACTERS_IN_2000_TOKENS = 7000


def sections(first, last):
    rule = "Never ship item {0}-{1} without a signed order form. The depot of region {0} packs it within 2 days."
    return "".join(
        f"\n## Region {region}\n" + "\n".join(rule.format(region, item) for item in range(7)) + "\n"
        for region in range(first, last)
    )


BUSINESS = sections(0, 21) + sections(21, 44)
LONG = sections(0, 21) + TIMEOUT + "\n" + sections(21, 44)


def right_reply(part):
    timers = [timer(1200, "message"), timer(1800)] if STEPS in part else []
    constraints = [line.split(". ")[0] + "." for line in part.split("\n") if line.startswith("Never")]
    return {"timers": timers, "constraints": constraints, "instructions": part.replace(STEPS, "")}


def parts_asked(model):
    return [request.messages[1]["content"] for request in model.requests]


def test_30000_characters_come_out_right_through_a_model_cut_at_2000_tokens():
    cut = []

    def respond(body):
        text = json.dumps(right_reply(body["messages"][1]["content"]))
        cut.append(len(text) > CHARACTERS_IN_2000_TOKENS)
        return completion(text[:CHARACTERS_IN_2000_TOKENS], finish="length" if cut[-1] else "stop")

    with Provider(respond=respond) as provider:
        result = enhance(LONG, settings=Settings().with_model("m", provider.url))
    assert len(LONG) > 30_000
    assert any(cut)
    assert (result.status, result.engine, schedule(result)) == ("ok", "m", SCHEDULE)
    assert result.instructions.replace("# Timeout", "").split() == BUSINESS.split()
    assert len(result.constraints) == 44 * 7
    assert result.usage.model_calls == len(cut)


def test_parts_start_at_sections_and_cover_the_sop():
    model = ScriptedModel.always(lambda request: right_reply(request.messages[1]["content"]))
    assert enhance(LONG, model=model).status == "ok"
    parts = sorted(parts_asked(model), key=LONG.index)
    assert "".join(parts) == LONG
    assert all(part.lstrip().startswith("#") and len(part) <= 6000 for part in parts)


@pytest.mark.parametrize("before", range(25, 50, 3))
def test_a_timeout_sequence_is_never_cut_through(before):
    filler = [f"We sell size {number}." for number in range(60)]
    sop = " ".join([*filler[:before], STEPS, *filler[before:]])
    model = ScriptedModel.always(lambda request: right_reply(request.messages[1]["content"]))
    result = enhance(sop, model=model, settings=Settings(enhance={"part_characters": 600}))
    assert (result.status, schedule(result)) == ("ok", SCHEDULE)
    assert len(model.requests) > 1


def test_only_the_part_at_fault_is_asked_again():
    def respond(request):
        reply = right_reply(request.messages[1]["content"])
        return reply if len(request.messages) > 2 else reply | {"timers": reply["timers"][:1]}

    model = ScriptedModel.always(respond)
    assert schedule(enhance(LONG, model=model)) == SCHEDULE
    [again] = [request for request in model.requests if len(request.messages) > 2]
    assert STEPS in again.messages[1]["content"]


def test_a_model_that_is_always_cut_is_given_up_on():
    model = ScriptedModel.always(ScriptedModel.cut('{"timers": ['))
    result = enhance(LONG, model=model)
    assert (result.engine, codes(result), schedule(result)) == ("rules", ["enhance.rules_used"], SCHEDULE)
    assert len(model.requests) < 200
