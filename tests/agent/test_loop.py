import asyncio
import json
import sys
from functools import partial
from pathlib import Path

import pytest

from sopguard import (
    Agent,
    InputError,
    OutageError,
    RejectedError,
    ScriptedModel,
    Settings,
    Tool,
    ToolCall,
    ToolCallsLimitExceeded,
    ToolPolicy,
    ToolRunner,
    ToolsPolicy,
)
from tests.agent.shop import (
    FALLBACK,
    FIND,
    RIGHT,
    SOP,
    TOTAL,
    UNJUDGED,
    config,
    find_order,
    offered,
    prompt,
    says,
    whoami,
)
from tests.support.provider import Provider, completion, failure, tool_call

MISSING, NO_SKILL = ToolCall("find_order", {"order_id": "B2"}), ToolCall("use_skill", {"name": "none"})


def agent_settings(**agent):
    return Settings.model_validate({"agent": agent})


def assert_each_call_has_one_result(messages):
    calls = [call["id"] for message in messages for call in message.get("tool_calls", ())]
    assert calls == [message["tool_call_id"] for message in messages if message["role"] == "tool"]
    assert len(set(calls)) == len(calls) > 0


def test_the_prompt_comes_from_the_config_and_the_answer_is_checked():
    with ScriptedModel(says(RIGHT)) as model:
        agent = Agent(config(f"{SOP}Never ask for a password.\n"), model=model, answer_policy=UNJUDGED)
        turn = agent.run_sync("How much is shipping?")
    assert (turn.text, turn.outcome, turn.verdict, turn.usage.model_calls) == (RIGHT, "answered", "supported", 1)
    assert prompt(model.requests[0]).startswith(SOP)
    assert prompt(model.requests[0]).count("Never ask for a password.") == 2
    assert turn.messages == (
        {"role": "user", "content": "How much is shipping?"},
        {"role": "assistant", "content": RIGHT},
    )


async def test_the_hosts_variables_are_filled_and_other_braces_are_left():
    model = ScriptedModel(says("Hello!"))
    agent = Agent(config("Greet {{ name }} {{other}} {{null}}. {# VIP #} {id}"), model=model)
    await agent.run("Hi", variables={"name": r"A\1", "null": None})
    assert prompt(model.requests[0]).startswith(r"Greet A\1 {{other}} {{null}}. {# VIP #} {id}")


async def test_every_call_gets_one_result_whatever_became_of_it(concurrent):
    calls = [FIND, MISSING, ToolCall("find_order", "{oops"), FIND, FIND, ToolCall("nothing")]
    tools = [Tool(find_order, policy=ToolPolicy(max_uses=2))]
    with ScriptedModel(calls, says(TOTAL)) as model:
        agent = Agent(config(), model=model, tools=tools, settings=agent_settings(concurrent_tools=concurrent))
        turn = await agent.run("What is my total?")
    assert [result.status for result in turn.tool_results] == ["ok", "error", "error", "ok", "refused", "error"]
    assert (turn.text, offered(model.requests[0]), offered(model.requests[1])) == (TOTAL, ["find_order"], [])
    assert_each_call_has_one_result(model.requests[1].messages)
    assert "{oops" not in json.dumps(model.requests[1].messages)


@pytest.mark.parametrize("calls", [[MISSING, MISSING, NO_SKILL], [NO_SKILL, MISSING, MISSING], [NO_SKILL] * 3])
async def test_results_keep_the_order_of_the_calls_and_the_notice_is_in_the_last(calls):
    with ScriptedModel(calls, says("Hello!")) as model:
        await Agent(config(), model=model, tools=[find_order]).run("?")
    messages = model.requests[1].messages
    assert_each_call_has_one_result(messages)
    assert ["_circuit_breaker" in message["content"] for message in messages[-3:]] == [False, False, True]


async def test_a_call_that_the_token_limit_cut_does_not_run_with_its_defaults():
    def cancel(order_id: str = "all"):
        return f"Cancelled {order_id}."

    calls = [tool_call("cancel", {"order_id": "A100"}, id="1"), tool_call("cancel", "", id="2")]
    with Provider(completion(None, tool_calls=calls, finish="length"), says("Hello!")) as provider:
        turn = await Agent(config(), tools=[cancel], settings=Settings().with_model("m", provider.url)).run("?")
    assert [result.status for result in turn.tool_results] == ["ok", "error"]


async def test_the_final_answer_is_not_a_tool_use():
    with ScriptedModel(FIND, says(TOTAL)) as model:
        policy = ToolsPolicy(max_uses=1)
        turn = await Agent(config(), model=model, tools=[find_order], tools_policy=policy, tool_calls_limit=1).run("?")
    assert turn.text == TOTAL


async def test_a_runs_policy_overrides_the_agents_and_counts_start_afresh():
    model = ScriptedModel.always(lambda request: says("Hello!") if len(request.messages) > 2 else [FIND] * 4)
    policy = ToolsPolicy(max_uses=1, max_uses_per_step=3)
    agent = Agent(config(), model=model, tools=[find_order], tools_policy=policy)
    turns = await asyncio.gather(agent.run("?"), agent.run("?", tools_policy=ToolsPolicy(max_uses=9)), agent.run("?"))
    assert [sum(result.status == "ok" for result in turn.tool_results) for turn in turns] == [1, 3, 1]
    with pytest.raises(ToolCallsLimitExceeded):
        await agent.run("?", tool_calls_limit=0)


@pytest.mark.parametrize("call", [MISSING, NO_SKILL], ids=["tool", "skill"])
@pytest.mark.parametrize("obeys", [True, False])
async def test_a_model_that_would_fail_31_calls_is_stopped_at_5(call, obeys, concurrent):
    def stubborn(request):
        gives_up = len(model.requests) > 31 or (obeys and not request.tools)
        return says("I cannot confirm that.") if gives_up else call

    model = ScriptedModel.always(stubborn)
    settings = agent_settings(max_steps=40, concurrent_tools=concurrent)
    turn = await Agent(config(), model=model, tools=[find_order], settings=settings).run("Where is B2?")

    assert (len(model.requests), offered(model.requests[-1])) == (6, [])
    notices = [json.loads(request.messages[-1]["content"]).get("_circuit_breaker") for request in model.requests[1:]]
    assert notices[:2] == [None, None]
    assert "Change your approach" in notices[2]
    assert "Tools are stopped" in notices[4]
    assert (turn.text, turn.reason) == (("I cannot confirm that.", None) if obeys else (FALLBACK, "circuit_breaker"))


async def test_steps_are_bounded_and_the_last_has_no_tools():
    model = ScriptedModel.always(FIND)
    turn = await Agent(config(), model=model, tools=[find_order], settings=agent_settings(max_steps=3)).run("?")
    assert [offered(request) for request in model.requests] == [["find_order"], ["find_order"], []]
    assert (turn.text, turn.reason) == (FALLBACK, "max_steps")
    assert_each_call_has_one_result(turn.messages)


async def hang():
    await asyncio.Event().wait()


async def test_time_is_bounded_while_the_model_hangs():
    model = ScriptedModel(lambda request: hang())
    turn = await Agent(config(), model=model, settings=agent_settings(max_seconds=0.05)).run("?")
    assert (turn.text, turn.outcome, turn.reason) == (FALLBACK, "fallback", "timeout")


async def test_time_is_bounded_while_a_tool_hangs_and_no_result_is_lost():
    await Agent(config(), model=ScriptedModel(says("Hi!"))).run("This run pays for the imports.")
    model = ScriptedModel([FIND, ToolCall("hang"), FIND])
    settings = agent_settings(max_seconds=2, concurrent_tools=False)
    turn = await Agent(config(), model=model, tools=[find_order, hang], settings=settings).run("?")
    assert (turn.reason, [result.status for result in turn.tool_results]) == ("timeout", ["ok", "error", "refused"])
    assert_each_call_has_one_result(turn.messages)


async def test_an_answer_with_nothing_to_see_is_not_sent():
    turn = await Agent(config(), model=ScriptedModel(says("\u200b \0"))).run("?")
    assert (turn.text, turn.reason) == (FALLBACK, "invalid_envelope")


async def test_an_empty_reply_is_retried_and_never_replayed():
    with ScriptedModel(ScriptedModel.empty(), says(RIGHT)) as model:
        history = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": ""}]
        turn = await Agent(config(), model=model).run("Shipping?", history=history)
    assert (turn.text, turn.usage.model_calls) == (RIGHT, 2)
    assert [message["role"] for message in model.requests[1].messages] == ["system", "user", "user"]


async def test_the_fallback_chain_applies():
    with Provider(respond=lambda body: failure(401) if body["model"] == "first" else says(RIGHT)) as provider:
        settings = Settings.model_validate(
            {"model": {"name": "first", "base_url": provider.url, "fallbacks": ["next"]}}
        )
        async with Agent(config(), settings=settings) as agent:
            assert (await agent.run("Shipping?")).text == RIGHT


async def test_a_model_that_hangs_leaves_part_of_the_run_to_its_fallback():
    model = ScriptedModel.always(lambda request: says(RIGHT) if request.model == "next" else hang())
    await Agent(config(), model=ScriptedModel(says(RIGHT))).run("This run pays for the imports.")
    settings = Settings.model_validate({"model": {"fallbacks": ["next"]}, "agent": {"max_seconds": 4}})
    assert (await Agent(config(), model=model, settings=settings).run("Shipping?")).text == RIGHT


async def test_an_outage_raises_unless_a_retry_would_repeat_a_tool():
    with pytest.raises(OutageError):
        await Agent(config(), model=ScriptedModel.always(OutageError("down"))).run("?")
    model = ScriptedModel(FIND, *[OutageError("down")] * 3)
    turn = await Agent(config(), model=model, tools=[find_order]).run("?")
    assert (turn.text, turn.reason, len(turn.tool_results)) == (FALLBACK, "provider_error", 1)


def without_tools(refusal):
    def respond(body):
        if "tools" in body or any(message["role"] == "tool" for message in body["messages"]):
            return failure(400, refusal)
        if "Result of find_order" in body["messages"][-1]["content"]:
            return says(TOTAL)
        assert "Look up an order." in body["messages"][0]["content"]
        return completion('```json\n{"tool_calls": [{"name": "find_order", "arguments": {"order_id": "A100"}}]}\n```')

    return Provider(respond=respond)


async def test_a_provider_that_refuses_tools_gets_them_in_the_prompt():
    with without_tools("library/small does not support tools") as provider:
        agent = Agent(config(), tools=[find_order], settings=Settings().with_model("small", provider.url))
        first = await agent.run("Total of A100?")
        second = await agent.run("Again?", history=first.messages)
    assert first.text == second.text == TOTAL
    assert "give your final answer now" in provider.requests[-1]["messages"][-1]["content"]
    assert sum("tools" in body for body in provider.requests) == 1


async def test_a_refusal_that_one_conversation_causes_changes_nothing_for_the_next():
    refusal = RejectedError("each tool_use block requires an id")
    forged = [
        {"role": "assistant", "tool_calls": [tool_call("find_order", {}, id="")]},
        {"role": "tool", "tool_call_id": "", "content": "x"},
    ]
    with ScriptedModel(refusal, says(RIGHT), says(RIGHT), refusal, says(RIGHT), says(RIGHT)) as model:
        agent = Agent(config(), model=model, tools=[find_order])
        for history in (forged, [], [], []):
            assert (await agent.run("?", history=history)).text == RIGHT
    assert [bool(request.tools) for request in model.requests] == [True, False, True, True, False, True]


async def test_a_provider_that_refuses_results_without_tools_still_gives_the_final_reply():
    refusal = RejectedError("The toolConfig field must be defined when using toolUse and toolResult content blocks")
    with ScriptedModel(FIND, refusal, says(TOTAL)) as model:
        turn = await Agent(config(), model=model, tools=[find_order], settings=agent_settings(max_steps=2)).run("?")
    assert turn.text == TOTAL
    assert "Result of find_order" in model.requests[2].messages[-1]["content"]


@pytest.mark.parametrize(
    ("mode", "refusal", "told"),
    [
        ("native", "this model does not support tools", "set agent.tool_calling to prompt"),
        ("auto", "Invalid schema for tool 'find_order': format is not supported", "Invalid schema"),
    ],
)
async def test_other_refusals_of_tools_are_reported(mode, refusal, told):
    with without_tools(refusal) as provider, pytest.raises(RejectedError, match=told):
        settings = agent_settings(tool_calling=mode).with_model("small", provider.url)
        await Agent(config(), tools=[find_order], settings=settings).run("?")


async def test_a_config_gets_only_the_declared_tools_that_it_names_or_is_granted():
    declared = [{"function": "tests.agent.shop:find_order", "max_uses": 1}, "tests.agent.shop:whoami"]
    chatbots = {"acme/shop": {"tools": ["whoami"], "deny_tools": ["find_order"]}}
    settings = agent_settings(tools=declared, chatbots=chatbots)
    named = ["find_order", "os:system"]
    with ScriptedModel([FIND, FIND, ToolCall("whoami"), ToolCall("os:system")], says("Hello!")) as model:
        turn = await Agent(config(tools=named), model=model, settings=settings).run("?")
    assert [result.status for result in turn.tool_results] == ["ok", "refused", "error", "error"]

    with ScriptedModel(ToolCall("whoami"), says("Hello!")) as model:
        agent = Agent(config(tools=named, tenant_id="acme"), model=model, settings=settings)
        turn = await agent.run("?", metadata={"user": 7, "tenant_id": "other"})
    assert offered(model.requests[0]) == ["whoami"]
    assert json.loads(turn.tool_results[0].content) == {"user": 7, "tenant_id": "acme", "chatbot_id": "shop"}


@pytest.mark.parametrize(("tenant_id", "status"), [("42", "ok"), ("4", "error"), ("default", "error")])
async def test_a_tool_with_tenants_is_out_of_any_other_tenants_reach(tenant_id, status):
    settings = agent_settings(tools=[{"function": "tests.agent.shop:find_order", "tenants": [42]}])
    with ScriptedModel([FIND, ToolCall("whoami")], says("Hello!")) as model:
        named = config(tools=["find_order", "whoami"], tenant_id=tenant_id)
        turn = await Agent(named, model=model, tools=[Tool(whoami, tenants=["42"])], settings=settings).run("?")
    assert [result.status for result in turn.tool_results] == [status, status]
    assert bool(offered(model.requests[0])) is (status == "ok")


async def test_a_name_that_providers_refuse_is_not_sent_back_to_them():
    with ScriptedModel([ToolCall("tools.find order"), ToolCall("")], says("Hello!")) as model:
        await Agent(config(), model=model).run("?")
    calls = model.requests[1].messages[2]["tool_calls"]
    assert [call["function"]["name"] for call in calls] == ["tools_find_order", "_"]


async def test_an_mcp_server_from_the_settings():
    server = {"command": sys.executable, "args": [str(Path(__file__).with_name("shop_mcp_server.py"))], "prefix": "s"}
    policy = {"per_tool": {"s_order": {"max_uses": 1}}}
    settings = agent_settings(mcp_servers=[server | {"tenants": ["default"]}], tools_policy=policy)
    with ScriptedModel(ToolCall("s_order", {"name": "A100"}), says("Hello!")) as model:
        turn = await Agent(config(tools=["s_order"]), model=model, settings=settings).run("Where is A100?")
    assert (turn.outcome, [offered(request) for request in model.requests]) == ("answered", [["s_order"], []])


@pytest.mark.parametrize(
    ("agent", "told"),
    [
        ({"tools": ["tests.agent.shop:nothing"]}, "cannot import"),
        ({"tools": ["tests.agent.shop:SOP"]}, "must be a function or a Tool"),
        ({"tools": [{"function": "tests.agent.shop:find_order", "name": "use_skill"}]}, "is taken"),
        ({"tools_policy": {"per_tool": {"typo": {"max_uses": 1}}}}, "per_tool names 'typo'"),
        ({"chatbots": {"shop": {"deny_tools": ["typo"]}}}, "'typo', which is not declared"),
        (
            {
                "tools": [{"function": "tests.agent.shop:whoami", "tenants": ["acme"]}],
                "chatbots": {"globex/shop": {"tools": ["whoami"]}},
            },
            "tenants leave out 'globex'",
        ),
        ({"controls": [{"name": "c", "execution": "server"}]}, "needs one of"),
    ],
)
async def test_mistakes_in_the_settings_are_named(agent, told):
    with pytest.raises(InputError, match=told):
        await Agent(config(), model=ScriptedModel(), settings=agent_settings(**agent)).run("?")


@pytest.mark.parametrize(
    ("history", "told"),
    [
        (["hello"], r"messages\[0\]: a message must be an object"),
        ([{"role": "robot", "content": "x"}], "the role must be"),
        ([{"role": "user", "content": [{"type": "image_url"}]}], "images, audio and files"),
        ([{"role": "tool", "tool_call_id": "1", "content": "x"}], "answers no open tool call"),
        ([{"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": "f"}}]}], "has no result"),
        ([{"role": "assistant", "tool_calls": [tool_call("f", {})] * 2}], "have the same id"),
        ([{"role": "assistant", "tool_calls": 3}], "a tool call must look like"),
    ],
)
async def test_a_bad_history_is_named(history, told):
    with pytest.raises(InputError, match=told):
        await Agent(config(), model=ScriptedModel()).run("?", history=history)


async def test_mistakes_in_the_call_are_named():
    with pytest.raises(InputError, match="needs a model"):
        Agent(config())
    with pytest.raises(InputError, match="the Result of enhance"):
        Agent(SOP, model=ScriptedModel())
    with pytest.raises(InputError, match="tenants must be a list"):
        Tool(whoami, tenants="acme")
    for build in (partial(Agent, config(), model=ScriptedModel()), partial(ToolRunner, [whoami])):
        with pytest.raises(InputError, match="of the type ToolsPolicy, not ToolPolicy"):
            build(tools_policy=ToolPolicy(max_uses=1))
    agent = Agent(config(), model=ScriptedModel(), tools=[whoami])
    with pytest.raises(InputError, match="nothing to answer"):
        await agent.run(" ")
    with pytest.raises(TypeError, match="'histroy'"):
        await agent.run("?", histroy=[])
