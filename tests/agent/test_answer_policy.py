import json

import pytest

from sopguard import (
    Agent,
    AnswerChecker,
    AnswerPolicy,
    CircuitBreaker,
    Control,
    OutageError,
    ScriptedModel,
    Settings,
    Timer,
    ToolCall,
    control,
)
from sopguard_validators.claims.shapes import Claim, Grounding
from tests.agent.shop import (
    CLOSE,
    DENIED,
    FALLBACK,
    FIND,
    ONLY_LOG,
    RIGHT,
    TIMERS,
    TOTAL,
    UNJUDGED,
    WRONG,
    config,
    find_order,
    prompt,
    says,
)


class Undecided(AnswerChecker):
    async def check(self, answer, *, meter=None):
        return Grounding(claims=[Claim(text=answer.answer, verdict="unchecked", code="claim.open", reason="Open.")])


async def test_an_unsupported_answer_is_regenerated_with_the_findings():
    with ScriptedModel(says(WRONG), says(RIGHT)) as model:
        turn = await Agent(config(), model=model).run("Shipping?")
    assert (turn.text, turn.outcome) == (RIGHT, "answered")
    assert [attempt.grounding.verdict for attempt in turn.attempts] == ["unsupported", "supported"]
    assert turn.attempts[0].grounding.claims[0].reason in model.requests[1].messages[-1]["content"]
    assert "$9" not in json.dumps(turn.messages)


@pytest.mark.parametrize(
    ("policy", "calls", "outcome", "text"),
    [
        ({}, 2, "fallback", FALLBACK),
        ({"regenerate": False, "fallback_message": "抱歉。"}, 1, "fallback", "抱歉。"),
        ({"on_unsupported": "handoff", "handoff_message": "One moment."}, 2, "handoff", "One moment."),
        ({"on_unsupported": "drop"}, 2, "dropped", f"Hello! {RIGHT}"),
        ({"on_unsupported": "log"}, 1, "answered", f"Hello! Gift wrap costs $8. {RIGHT}"),
    ],
)
async def test_the_policy_is_set_per_chatbot(policy, calls, outcome, text, caplog):
    settings = Settings.model_validate({"agent": {"chatbots": {"shop": {"answer_policy": policy}}}})
    model = ScriptedModel.always(says(f"Hello! Gift wrap costs $8. {RIGHT}"))
    turn = await Agent(config(), model=model, settings=settings).run("Prices?")
    assert (len(model.requests), turn.outcome, turn.text) == (calls, outcome, text)
    assert "unsupported" in caplog.text
    assert "$8" not in caplog.text
    for other in (config(chatbot_id="other"), config(tenant_id="other")):
        assert (await Agent(other, model=model, settings=settings).run("Prices?")).text == FALLBACK


async def test_dropping_keeps_the_paragraphs():
    model = ScriptedModel.always(says(f"Hello!\n\nGift wrap costs $8.\n\n- {RIGHT}\n- A card costs $7."))
    turn = await Agent(config(), model=model, answer_policy=AnswerPolicy(on_unsupported="drop")).run("?")
    assert turn.text == f"Hello!\n\n- {RIGHT}"


async def test_dropping_everything_leaves_the_fallback():
    agent = Agent(config(), model=ScriptedModel.always(says(WRONG)), answer_policy=AnswerPolicy(on_unsupported="drop"))
    assert (await agent.run("?")).text == FALLBACK


async def test_the_policy_still_applies_when_no_second_answer_comes():
    model = ScriptedModel(says(WRONG), *[OutageError("down")] * 3)
    turn = await Agent(config(), model=model, answer_policy=AnswerPolicy(on_unsupported="handoff")).run("?")
    assert (turn.outcome, turn.reason) == ("handoff", "unsupported")


async def test_an_unchecked_answer_is_held_back_unless_the_policy_says_otherwise(caplog):
    model = ScriptedModel.always(says(RIGHT))
    turn = await Agent(config(), model=model, checker=Undecided(), answer_policy=UNJUDGED).run("?")
    assert (turn.text, turn.verdict, len(model.requests)) == (RIGHT, "unchecked", 1)
    assert "sent an unchecked answer: claim.open" in caplog.text
    strict = Agent(config(), model=model, checker=Undecided())
    assert (await strict.run("?")).reason == "unchecked"


def earlier_result(content):
    call = {"id": "1", "function": {"name": "find_order", "arguments": "{}"}}
    return [{"role": "assistant", "tool_calls": [call]}, {"role": "tool", "tool_call_id": "1", "content": content}]


@pytest.mark.parametrize(
    ("options", "trusted"),
    [
        ({"context": {"order_id": "A100", "total": "$47"}}, True),
        ({"context": iter([TOTAL])}, True),
        ({"history": [{"role": "system", "content": TOTAL}]}, True),
        ({"history": earlier_result('{"order_id": "A100", "total": "$47"}')}, True),
        ({"history": earlier_result(json.dumps({"error": TOTAL}))}, False),
        ({"history": earlier_result(json.dumps({"_circuit_breaker": TOTAL}))}, False),
        ({"history": [{"role": "user", "content": TOTAL}, {"role": "assistant", "content": TOTAL}]}, False),
        ({"metadata": {"note": TOTAL}}, False),
    ],
)
async def test_what_counts_as_a_source(options, trusted):
    turn = await Agent(config(), model=ScriptedModel(says(TOTAL)), answer_policy=ONLY_LOG).run("Total?", **options)
    assert (turn.verdict == "supported") is trusted


async def test_knowledge_comes_from_the_config_and_from_the_run():
    model = ScriptedModel(says("Gift wrap costs $3. A card costs $2."))
    turn = await Agent(config(knowledge=["Gift wrap costs $3."]), model=model).run("?", knowledge="A card costs $2.")
    assert turn.verdict == "supported"
    assert "# Knowledge\nGift wrap costs $3.\n\nA card costs $2." in prompt(model.requests[0])


async def test_tool_results_are_sources_in_later_turns_and_failed_calls_prove_nothing():
    model = ScriptedModel(
        [FIND, ToolCall("find_order", {"order_id": "B2"})],
        says("Hello!"),
        says(TOTAL),
        says("The total of order B2 is $99."),
    )
    agent = Agent(config(), model=model, tools=[find_order], answer_policy=ONLY_LOG)
    first = await agent.run("Look them up.")
    later = [await agent.run("Total?", history=first.messages) for _ in range(2)]
    assert [turn.verdict for turn in later] == ["supported", "unchecked"]


async def test_the_breakers_text_is_never_a_source():
    seen = []

    class Recording(AnswerChecker):
        async def check(self, answer, *, meter=None):
            seen.extend(source.text for source in answer.sources)
            return await super().check(answer, meter=meter)

    breaker = CircuitBreaker(warn_at=1)
    breaker.record(ok=False)
    model = ScriptedModel([FIND, *[ToolCall("nothing")] * 3], says("Hello!"))
    agent = Agent(config(), model=model, tools=[find_order], checker=Recording())
    await agent.run("?", history=earlier_result(breaker.annotate("Earlier result.")))
    assert json.dumps(model.requests[1].messages).count("in a row") == 2
    assert any("Earlier result." in text for text in seen)
    assert not any("in a row" in text for text in seen)


@pytest.mark.parametrize(
    ("steps", "text", "reason"),
    [
        ([f'```json\n{{"response": "{RIGHT}",}}\n```'], RIGHT, None),
        ([RIGHT], RIGHT, None),
        (
            ['{"response": "Hello! Shipping', says("Hello! The charge is our consultation fee of $5.")],
            FALLBACK,
            "invalid_envelope",
        ),
        ([ScriptedModel.cut("Shipping is free")], FALLBACK, "truncated"),
        ([ScriptedModel.refusal()], FALLBACK, "refusal"),
    ],
)
async def test_the_reply_goes_through_the_envelope(steps, text, reason):
    with ScriptedModel(*steps) as model:
        turn = await Agent(config(), model=model).run("Shipping?")
    assert (turn.text, turn.reason) == (text, reason)


async def test_a_denied_message_never_reaches_the_model_not_even_as_history():
    with ScriptedModel(says("Hello!")) as model:
        agent = Agent(config(), model=model, controls=[Control(name="card", pattern=r"\d{16}")])
        denied = await agent.run("My card is 4111111111111111")
        await agent.run("Hi", history=denied.messages)
    assert (denied.text, denied.outcome, denied.controls[0].control) == (DENIED, "denied", "card")
    assert "4111" not in json.dumps(model.requests[0].messages)


@pytest.mark.parametrize(
    ("action", "answers", "text"),
    [
        ("deny", ["Hello, dude!"], DENIED),
        ("steer", ["Hello, dude!", "Hello!"], "Hello!"),
        ("steer", ["Hello, dude!", "Hi, dude!"], FALLBACK),
        ("log", ["Hello, dude!"], "Hello, dude!"),
    ],
)
async def test_controls_on_the_answer(action, answers, text):
    scope = {"step_types": ["llm"], "step_names": ["reply"], "stages": ["post"]}
    tone = Control(name="tone", action=action, words=["dude"], message="Be formal.", scope=scope)
    with ScriptedModel(*map(says, answers)) as model:
        turn = await Agent(config(), model=model, controls=[tone], answer_policy=ONLY_LOG).run("Hi dude")
    assert turn.text == text
    assert ("Be formal." in model.requests[-1].messages[-1]["content"]) is (action == "steer")


async def test_a_steer_on_the_users_message_guides_the_model():
    legal = Control(name="legal", action="steer", words=["lawyer"], message="Give no legal advice.")
    model = ScriptedModel(says("Hello!"))
    await Agent(config(), model=model, controls=[legal]).run("I will call my lawyer")
    assert "Give no legal advice." in prompt(model.requests[0])


async def test_a_decorated_function_inside_a_tool_uses_the_agents_controls():
    @control()
    def query(sql): ...

    def purge():
        query("DROP TABLE orders")

    model = ScriptedModel(ToolCall("purge"), says("Hello!"))
    no_drop = Control(name="sql", pattern="^DROP", scope={"step_names": ["query"]})
    turn = await Agent(config(), model=model, tools=[purge], controls=[no_drop]).run("?")
    assert turn.tool_results[0].status == "refused"


def test_a_timers_quoted_message_needs_no_model():
    turn = Agent(config(), model=ScriptedModel()).run_timer_sync(Timer(**TIMERS[0]), variables={"name": "Ana"})
    assert (turn.text, turn.usage.model_calls) == ("Are you still there, Ana?", 0)


@pytest.mark.parametrize(
    ("written", "text"),
    [("I'm closing this conversation now. Goodbye!",) * 2, ("Goodbye! Come back for a 20% discount.", "")],
)
async def test_a_timer_without_one_has_it_written_from_its_rule_and_grounded(written, text):
    model = ScriptedModel.always(says(written))
    turn = await Agent(config(), model=model, tools=[find_order], answer_policy=UNJUDGED).run_timer(Timer(**TIMERS[1]))
    assert turn.text == text
    assert CLOSE in model.requests[0].messages[-1]["content"]
    assert not any(request.tools for request in model.requests)


async def test_a_timer_does_not_show_the_model_a_message_that_a_control_denies():
    agent = Agent(config(), model=ScriptedModel(), controls=[{"name": "card", "pattern": r"\d{16}"}])
    turn = await agent.run_timer(Timer(**TIMERS[1]), history=[{"role": "user", "content": "4111111111111111"}])
    assert (turn.outcome, turn.text, turn.usage.model_calls) == ("denied", "", 0)
