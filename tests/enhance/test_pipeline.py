import asyncio
import json

import pytest

from sopguard import InputError, ScriptedModel, Settings, check_config, enhance, enhance_async, enhance_many
from sopguard_pipeline.models.errors import OutageError
from tests.support.loans import (
    BUSINESS,
    RULE,
    SCHEDULE,
    SKILLS,
    SOP,
    codes,
    enhanced,
    raw,
    reply,
    schedule,
    timer,
)

AMBIGUOUS = BUSINESS + "\nIf the user goes quiet for a while, close the chat."
FAULTS = {
    "leak": (
        {"instructions": BUSINESS + json.dumps({**reply(instructions=None), "skills": SKILLS})},
        "ownership.sibling_serialized",
        "repair.leak_cut",
    ),
    "chain": ({"timers": [timer(1200, "message"), timer(600)]}, "timer.chain_not_summed", "repair.chain_summed"),
    "skills": (
        {"skills": [{"name": "apply", "instruction": "Show a button."}]},
        "skills.changed",
        "repair.field_dropped",
    ),
    "placeholder": (
        {"instructions": BUSINESS.replace("order {order_id}", "the order")},
        "retention.text_lost",
        "repair.text_restored",
    ),
    "rule kept": ({"instructions": SOP}, "retention.rule_kept", "repair.text_restored"),
    "invention": ({"constraints": [RULE, "Loans are free."]}, "constraint.not_a_copy", "repair.constraint_dropped"),
    "negation": ({"constraints": [RULE.removeprefix("Never ")]}, "constraint.cut", "repair.constraint_widened"),
}


def assert_right(result):
    assert (result.status, result.instructions, schedule(result)) == ("ok", BUSINESS, SCHEDULE)
    assert result.constraints[-1] == RULE
    assert all(timer.rule in SOP for timer in result.timers)
    assert json.dumps(result.config).startswith(json.dumps(raw())[:-1])


@pytest.mark.parametrize(("fault", "caught", "repaired"), FAULTS.values(), ids=FAULTS)
def test_each_fault_is_caught_by_check_and_comes_out_right_from_enhance(fault, caught, repaired):
    assert caught in codes(check_config(enhanced(**fault), raw()))
    with ScriptedModel(reply(**fault)) as model:
        result = enhance(raw(), model=model)
    assert_right(result)
    assert (result.engine, result.usage.model_calls) == ("scripted", 1)
    assert result.constraints == (RULE,)
    assert repaired in codes(result)


def test_with_no_model_the_rules_engine_drafts():
    result = enhance(raw())
    assert_right(result)
    assert (result.engine, result.usage.model_calls, result.findings) == ("rules", 0, ())


async def test_the_model_gets_the_sop_unchanged_and_nothing_else_of_the_config():
    with ScriptedModel(reply()) as model:
        assert_right(await enhance_async(raw(), model=model))
    [request] = model.requests
    assert request.messages[-1]["content"] == SOP
    sent = json.dumps([request.messages, request.response_format])
    assert not any(word in sent for word in ("skill", "warm", "acme", '"rule"'))


@pytest.mark.parametrize(
    ("first", "told"),
    [
        (reply(timers=[timer(1200, "message")]), "10 minutes"),
        (json.dumps(reply()) + "\nHope this helps!", "text follows"),
        (json.dumps(reply())[:-1] + ', "timers": []}', '"timers" appears twice'),
        (reply(notes="none"), '"notes" is not a declared field'),
        ("I would be glad to help.", "not a JSON object"),
    ],
)
def test_what_cannot_be_repaired_is_asked_again_with_the_findings(first, told):
    with ScriptedModel(first, reply()) as model:
        result = enhance(raw(), model=model)
    assert_right(result)
    assert (result.engine, result.usage.model_calls) == ("scripted", 2)
    assert told in model.requests[1].messages[-1]["content"]


def test_a_model_that_keeps_to_a_reading_the_source_could_bear_is_not_overruled():
    with ScriptedModel(*[reply(timers=[timer(1200, "message"), timer(1800, "handoff")])] * 3) as model:
        result = enhance(raw(), model=model)
    assert (result.status, result.engine) == ("held", "scripted")
    assert (result.instructions, result.timers, result.constraints) == (SOP, (), (RULE,))
    assert result.draft.timers[1].action == "handoff"


@pytest.mark.parametrize(
    "step", [reply(timers=[timer(7)]), "nonsense", OutageError("down"), ScriptedModel.refusal(), ScriptedModel.empty()]
)
def test_unusable_timers_give_way_to_a_sure_rules_draft_and_otherwise_hold(step):
    result = enhance(raw(), model=ScriptedModel.always(step))
    assert_right(result)
    assert (result.engine, codes(result)) == ("rules", ["enhance.rules_used"])

    held = enhance(raw(AMBIGUOUS), model=ScriptedModel.always(step))
    assert (held.status, held.instructions, held.timers) == ("held", AMBIGUOUS, ())


def test_the_model_can_say_that_the_sop_does_not_settle_the_timers():
    with ScriptedModel(reply(timers=[], instructions=SOP, open_question="From when?")) as model:
        result = enhance(raw(), model=model)
    assert (result.status, result.findings[0].code) == ("held", "enhance.unsettled")
    assert "From when?" in result.findings[0].message


@pytest.mark.parametrize("blank", ["", "null", "None", "N/A"])
def test_a_word_for_null_is_no_question(blank):
    with ScriptedModel(reply(open_question=blank)) as model:
        assert_right(enhance(raw(), model=model))


def test_in_review_every_served_constraint_is_a_copy_of_the_whole_sop():
    sop = f"{RULE}\nYou must:\n- greet\n- If the user is silent for 5 minutes, close the chat.\n- thank"
    result = enhance(raw(sop, timers="mine"))
    assert (result.status, result.instructions, result.constraints) == ("review", sop, (RULE,))


def test_a_fault_of_the_sop_itself_is_not_asked_again():
    with ScriptedModel(reply(timers=[], instructions=AMBIGUOUS)) as model:
        assert enhance(raw(AMBIGUOUS), model=model).status == "held"


def test_an_owned_field_in_the_raw_config_is_replaced_with_a_warning():
    config = raw(timers="mine")
    result = enhance(config)
    assert (result.status, codes(result), schedule(result)) == ("review", ["ownership.field_replaced"], SCHEDULE)
    assert result.instructions == SOP
    strict = enhance(config, settings=Settings(strict=True))
    assert (strict.status, strict.timers) == ("held", ())


def test_a_caller_cannot_change_a_result():
    result = enhance(raw())
    result.config["skills"].clear()
    assert result.config["skills"] == SKILLS


def test_many_configs_come_back_in_order_with_bounded_concurrency():
    running, peak = set(), []

    async def answer(request):
        sop = request.messages[-1]["content"]
        running.add(sop)
        peak.append(len(running))
        await asyncio.sleep(0.01)
        running.remove(sop)
        return {"timers": [], "constraints": [], "instructions": sop}

    sops = [f"Welcome to shop {number}." for number in range(12)]
    results = enhance_many(sops, model=ScriptedModel.always(answer), concurrency=3)
    assert [result.instructions for result in results] == sops
    assert max(peak) <= 3


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"basic_settings": {"instructon": "x"}}, "did you mean 'instructon'"),
        ({"basic_settings": {"instruction": " "}}, "is empty"),
        ({"basic_settings": {"instruction": "a\n\ud83d"}}, "line 2 .* surrogate"),
        (raw(chatbot_id=[1]), "chatbot_id must be text"),
        (raw(limit=float("nan")), "JSON cannot carry"),
        (7, "must be an object"),
        (b"Be kind.", "must be an object, not bytes"),
    ],
)
def test_a_bad_config_is_named_before_anything_is_paid_for(config, cause):
    with ScriptedModel() as model, pytest.raises(InputError, match=rf"configs\[1\]: .*{cause}"):
        enhance_many([raw(), config], model=model)


def test_an_id_with_a_stray_space_is_refused():
    with pytest.raises(InputError, match="tenant_id 'acme ' begins or ends with a space"):
        enhance(raw(tenant_id="acme "))
