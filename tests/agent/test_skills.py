import pytest

from sopguard import Agent, ScriptedModel, Settings, Tool, ToolCall, ToolPolicy
from tests.agent.shop import (
    FIND,
    ONLY_LOG,
    SKILLS,
    TOTAL,
    TRACK,
    TRACKING,
    UNJUDGED,
    config,
    find_order,
    offered,
    prompt,
    says,
    whoami,
)

EXPRESS = "Express delivery costs $12."


async def test_the_model_chooses_by_description_and_gets_the_instruction_word_for_word():
    with ScriptedModel(TRACK, FIND, says(TOTAL)) as model:
        agent = Agent(config(skills=SKILLS), model=model, tools=[find_order, whoami], tool_calls_limit=1)
        turn = await agent.run("Where is A100?")
    before, after, _ = model.requests
    assert "- tracking: Where an order is.\n- gifts: Gift wrapping." in prompt(before)
    assert (TRACKING in prompt(before), TRACKING in prompt(after), "$3" in prompt(after)) == (False, True, False)
    assert (offered(before), offered(after)) == (["use_skill", "whoami"], ["use_skill", "find_order", "whoami"])
    assert (turn.text, turn.skill) == (TOTAL, "tracking")
    assert "use_skill" not in str(turn.messages)


@pytest.mark.parametrize(
    ("chosen", "verdict"), [("tracking", "supported"), ("gifts", "unsupported"), (None, "unsupported")]
)
async def test_only_a_chosen_skill_is_a_source(chosen, verdict):
    model = ScriptedModel(*([ToolCall("use_skill", {"name": chosen})] if chosen else []), says(EXPRESS))
    turn = await Agent(config(skills=SKILLS), model=model, answer_policy=ONLY_LOG).run("?")
    assert (turn.skill, turn.verdict) == (chosen, verdict)


async def test_a_skills_tool_runs_only_after_the_model_has_read_the_skill():
    with ScriptedModel(FIND, TRACK, FIND, says(TOTAL)) as model:
        turn = await Agent(config(skills=SKILLS), model=model, tools=[find_order]).run("?")
    assert [result.status for result in turn.tool_results] == ["error", "ok"]
    assert "first call use_skill for tracking" in turn.tool_results[0].content


@pytest.mark.parametrize("step", [[TRACK, *[FIND] * 5], [*[FIND] * 5, TRACK]])
async def test_tools_asked_for_beside_their_skill_wait_a_step_and_do_not_trip_the_breaker(step):
    with ScriptedModel(step, FIND, says(TOTAL)) as model:
        turn = await Agent(config(skills=SKILLS), model=model, tools=[find_order]).run("?")
    assert [result.status for result in turn.tool_results] == [*["refused"] * 5, "ok"]
    assert "then call it again" in turn.tool_results[0].content
    assert turn.text == TOTAL


@pytest.mark.parametrize(
    ("fields", "allowed"),
    [
        ({"tools": ["find_order"], "max_uses": 1}, 1),
        ({"tools": "find_order, other", "max_uses": "2"}, 2),
        ({"tools": ["find_order"], "max_uses": {"find_order": 1.0}}, 1),
        ({"tools": [{"name": "find_order", "max_uses": 1}], "max_uses": 2}, 1),
        ({"tools": {"find_order": {"max_uses": 2}}}, 2),
        ({"tools": [{"type": "function", "function": {"name": "find_order"}}], "max_uses": 99}, 3),
        ({"allowed-tools": "find_order", "max_uses": "many"}, 3),
        ({"tools": [None, 7, "find_order"], "max_uses": True}, 3),
    ],
)
async def test_a_skill_can_lower_the_operators_limit_but_not_raise_it(fields, allowed):
    skills = [{"name": "tracking", "instruction": "Look it up."} | fields]
    with ScriptedModel(TRACK, [FIND] * 4, says(TOTAL)) as model:
        tools = [Tool(find_order, policy=ToolPolicy(max_uses=3))]
        turn = await Agent(config(skills=skills), model=model, tools=tools).run("?")
    assert offered(model.requests[0]) == ["use_skill"]
    assert sum(result.status == "ok" for result in turn.tool_results) == allowed


@pytest.mark.parametrize(
    ("skills", "name"),
    [
        ([{"title": "快递 查询", "when": "Asked.", "content": EXPRESS}], "快递 查询"),
        ([{"id": 7, "instructions": ["Be brief.", EXPRESS]}], "7"),
        ([None, 3, EXPRESS], "skill_3"),
        ({"express": {"prompt": EXPRESS}}, "express"),
        ({"express": EXPRESS}, "express"),
        ({"name": "express", "instruction": EXPRESS}, "express"),
        ([{"name": "a", "instruction": "First."}, {"name": "a", "instruction": EXPRESS}], "a_2"),
        ([{"name": "a", "description": EXPRESS}], "a"),
        ([{"name": "a", "instruction": "Follow the steps.", "steps": ["Greet.", EXPRESS]}], "a"),
    ],
)
async def test_skills_are_read_in_the_forms_that_customers_write(skills, name):
    with ScriptedModel(ToolCall("use_skill", {"name": name}), says(EXPRESS)) as model:
        turn = await Agent(config(skills=skills), model=model, answer_policy=UNJUDGED).run("?")
    assert (turn.skill, turn.verdict) == (name, "supported")


@pytest.mark.parametrize(
    "skills", [None, [], {}, "", [{"type": "endCall"}], [{"name": "a", "instruction": "b", "enabled": False}]]
)
async def test_without_skills_none_is_offered(skills):
    model = ScriptedModel(says("Hello!"))
    await Agent(config(skills=skills), model=model).run("Hi")
    assert offered(model.requests[0]) == []


@pytest.mark.parametrize(
    "entry",
    [
        "find_order",
        {"type": "function", "function": {"name": "find_order", "description": "Look it up."}},
        {"type": "tool", "title": "Orders", "tool_name": "find_order", "tool_parameters": {}},
        {"name": "find_order", "description": "Look it up.", "parameters": {}},
    ],
)
async def test_a_tool_among_the_skills_names_a_tool(entry):
    model, settings = ScriptedModel(says("Hello!")), Settings(agent={"tools": ["tests.agent.shop:find_order"]})
    await Agent(config(skills=[entry]), model=model, settings=settings).run("Hi")
    assert offered(model.requests[0]) == ["find_order"]


@pytest.mark.parametrize(
    "entry",
    [
        {"type": "apiRequest", "name": "find_order", "description": "Look up.", "body": {"type": "object"}},
        {"type": "find_order", "messages": []},
    ],
)
async def test_vapis_own_kinds_of_tool_are_not_taken_for_skills(entry):
    model, settings = ScriptedModel(says("Hello!")), Settings(agent={"tools": ["tests.agent.shop:find_order"]})
    await Agent(config(skills=[entry]), model=model, settings=settings).run("Hi")
    assert offered(model.requests[0]) == ["find_order"]


async def test_the_words_that_narrow_an_allowed_tool_name_no_tool(caplog):
    skills = [{"name": "tracking", "content": "Look it up.", "allowed-tools": "Bash(run whoami now), find_order"}]
    settings = Settings(agent={"tools": ["tests.agent.shop:find_order", "tests.agent.shop:whoami"]})
    model = ScriptedModel(TRACK, says("Hello!"))
    await Agent(config(skills=skills), model=model, settings=settings).run("Hi")
    assert offered(model.requests[1]) == ["find_order"]
    assert "'Bash(run whoami now)'" in caplog.text


async def test_what_the_config_asks_for_in_vain_is_logged_once(caplog):
    agent = Agent(config(skills=[*SKILLS, 3]), model=ScriptedModel.always(says("Hello!")))
    await agent.run("Hi")
    await agent.run("Hi")
    [record] = caplog.records
    assert "names the tool 'find_order'" in record.message
    assert "skill 3 is neither" in record.message
