"""Enhancing, judging and a tool turn through each provider's mock, with the settings that the manual gives for it."""

import json
import re
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import yaml

import sopguard
from sopguard_pipeline.models import routes
from tests.agent import shop
from tests.models.mocks import KEY, MOCKS, Asked
from tests.support import loans
from tests.support.provider import Provider, tool_call

MANUAL = (Path(__file__).parents[2] / "docs/models.md").read_text("utf-8")
DOCUMENTED = {name: yaml.safe_load(line) for name, line in re.findall(r"(?m)^\| (\w+) \| `model: (.+)` \|", MANUAL)}
SOURCE = "Members may bring one guest to the pool."
CLAIM = "A friend can swim with any member."

every_provider = pytest.mark.parametrize("name", MOCKS)


@pytest.fixture
def connect(monkeypatch):
    """Starts a mock in the place of a provider's host, and gives it with the documented settings."""

    def start(name, think, **changes):
        def respond(body):
            return MOCKS[name](Asked(body, provider.headers[-1], provider.paths[-1]), think)

        provider = stack.enter_context(Provider(respond=respond))
        model = DOCUMENTED[name] | {"max_output_tokens": 4000} | changes
        if "base_url" in model:
            address = urlsplit(model["base_url"])._replace(scheme="http", netloc=urlsplit(provider.url).netloc)
            model["base_url"] = address.geturl()
        else:
            monkeypatch.setattr(routes, "OPENAI_URL", provider.url)
        monkeypatch.setenv(model.get("api_key_env", "OPENAI_API_KEY"), KEY)
        return provider, sopguard.Settings(model=model)

    with ExitStack() as stack:
        yield start


def track_an_order(asked):
    if asked.body["messages"][-1]["role"] == "user":
        return [tool_call("use_skill", {"name": "tracking"})]
    if asked.body["messages"][-1]["tool_call_id"] == "call_use_skill":
        return [tool_call("find_order", {"order_id": "A100"})]
    return shop.says(shop.TOTAL)


def agent_of(settings, instruction=shop.SOP):
    return sopguard.Agent(shop.config(instruction, skills=shop.SKILLS), settings=settings, tools=[shop.find_order])


def copy_the_sop(asked):
    return {"timers": [], "constraints": [], "instructions": asked.body["messages"][1]["content"]}


def test_the_manual_has_a_line_for_each_mock():
    assert list(DOCUMENTED) == list(MOCKS)


@every_provider
def test_enhancing_takes_one_request(connect, name):
    provider, settings = connect(name, lambda _: loans.reply())
    result = sopguard.enhance(loans.raw(), settings=settings)
    assert (result.status, result.engine, loans.schedule(result)) == ("ok", settings.model.name, loans.SCHEDULE)
    assert len(provider.requests) == 1


@every_provider
def test_judging_takes_one_request(connect, name):
    ruling = {"sentences": [1], "reason": "A guest may come.", "quotes": [SOURCE], "verdict": "supported"}
    provider, settings = connect(name, lambda _: {"rulings": [ruling], "broken_constraints": [], "wrong_skill": None})
    judge = sopguard.ModelClient(settings.model)
    checked = sopguard.check_answer(CLAIM, [{"kind": "knowledge", "text": SOURCE}], judge=judge)
    assert (checked.verdict, [claim.tier for claim in checked.claims]) == ("supported", ["judge"])
    assert len(provider.requests) == 1


@every_provider
async def test_a_tool_turn_and_the_next_take_one_request_a_step(connect, name):
    provider, settings = connect(name, track_an_order)
    agent = agent_of(settings)
    first = await agent.run("What is the total of A100?")
    second = await agent.run("Say that again?", history=json.loads(json.dumps(first.messages)))
    assert [(turn.outcome, turn.text) for turn in (first, second)] == [("answered", shop.TOTAL)] * 2
    assert len(provider.requests) == 6
    assert all(request["tools"] for request in provider.requests)


async def test_reasoning_goes_back_as_it_came_and_a_hosts_fields_stay_home(connect):
    provider, settings = connect("DeepSeek", track_an_order)
    agent = agent_of(settings)
    history = [message | {"trace_id": "private"} for message in (await agent.run("Total of A100?")).messages]
    await agent.run("Say that again?", history=history)
    callers = Asked(provider.requests[-1], {}, "").callers
    assert [message["reasoning_content"] for message in callers] == ["Let me think."] * 3
    assert "private" not in str(provider.requests)


@pytest.mark.parametrize(("first", "second"), [("OpenAI", "DeepSeek"), ("DeepSeek", "OpenAI")])
async def test_a_conversation_moves_to_another_provider_for_one_rejected_request(connect, first, second):
    turn = await agent_of(connect(first, track_an_order)[1]).run("What is the total of A100?")
    provider, settings = connect(second, track_an_order)
    assert (await agent_of(settings).run("Again?", history=turn.messages)).text == shop.TOTAL
    assert len(provider.requests) == 3 + 1


@pytest.mark.parametrize("name", ["Azure", "DeepSeek"])
async def test_what_the_settings_do_not_say_is_learned_from_one_rejection(connect, name):
    provider, settings = connect(name, lambda _: loans.reply(), refuses=[])
    async with sopguard.ModelClient(settings.model) as client:
        for _ in range(2):
            assert (await sopguard.enhance_async(loans.raw(), model=client)).engine == settings.model.name
    assert len(provider.requests) == 2 + 1


@pytest.mark.parametrize(("name", "mistake"), [("OpenAI", {"temperature": 0}), ("DashScope", {"extra_body": {}})])
async def test_a_refused_parameter_is_not_tried_in_another_format(connect, name, mistake):
    provider, settings = connect(name, lambda _: loans.reply(), **mistake)
    result = await sopguard.enhance_async(loans.raw(), settings=settings)
    assert re.search("temperature|enable_thinking", result.findings[0].message)
    assert len(provider.requests) == 1


async def test_thinking_that_shows_only_in_the_total_is_counted(connect):
    _, settings = connect("Gemini", lambda _: loans.reply())
    assert (await sopguard.enhance_async(loans.raw(), settings=settings)).usage.output_tokens == 350


@pytest.mark.parametrize("name", ["vLLM", "Ollama"])
async def test_an_sop_that_does_not_fit_is_split(connect, name):
    sop = "\n".join(f"Shelf {number} holds the novels whose authors wrote about the sea." for number in range(300))
    _, settings = connect(name, copy_the_sop)
    settings = sopguard.Settings(model=settings.model, enhance={"part_characters": 50_000, "concurrent_parts": 1})
    result = await sopguard.enhance_async(sop, settings=settings)
    assert (result.status, result.engine, result.instructions) == ("ok", settings.model.name, sop)


@pytest.mark.parametrize("lines", [300, 900], ids=["just too long", "far too long"])
async def test_a_bot_never_answers_from_an_sop_that_was_cut(connect, lines):
    sop = "\n".join(f"Shelf {number} holds the novels whose authors wrote about the sea." for number in range(lines))
    _, settings = connect("Ollama", track_an_order)
    with pytest.raises(sopguard.ProviderError, match="read only 4,096 tokens"):
        await agent_of(settings, sop).run("Hello")
