import asyncio
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sopguard import (
    InputError,
    Tool,
    ToolCall,
    ToolCallsLimitExceeded,
    ToolContext,
    ToolFailed,
    ToolLimiter,
    ToolPolicy,
    ToolRunner,
    ToolsPolicy,
)
from tests.support.server import eventually


async def search(fail: bool = False):
    await asyncio.sleep(0)
    if fail:
        raise ToolFailed("The index is busy.")
    return "found"


def fetch():
    return "page"


SEARCH, FAILING, FETCH = ToolCall("search"), ToolCall("search", {"fail": True}), ToolCall("fetch")


async def statuses(runner, *calls):
    return " ".join(result.status for result in await runner.run(calls))


def offered(runner):
    return [definition["function"]["name"] for definition in runner.definitions]


async def test_three_of_five_calls_run_and_the_used_up_tool_is_no_longer_offered(concurrent):
    runner = ToolRunner([Tool(search, policy=ToolPolicy(max_uses=3)), fetch], concurrent=concurrent)
    results = await runner.run([SEARCH] * 5)
    assert [result.status for result in results] == ["ok"] * 3 + ["refused"] * 2
    assert "search has reached its limit of 3" in json.loads(results[3].content)["error"]
    assert offered(runner) == ["fetch"]


@pytest.mark.parametrize("limit", ["max_uses", "max_uses_per_step"])
@pytest.mark.parametrize("level", ["tool", "per_tool", "inherited", "all tools"])
async def test_without_partial_acceptance_none_runs(limit, level, concurrent):
    whole = {limit: 3, "partial_acceptance": False}
    own, shared = {
        "tool": (whole, {}),
        "per_tool": ({}, {"per_tool": {"search": whole}}),
        "inherited": ({limit: 3}, {"partial_acceptance": False}),
        "all tools": ({}, whole),
    }[level]
    tools = [Tool(search, policy=ToolPolicy(**own))]
    runner = ToolRunner(tools, tools_policy=ToolsPolicy(**shared), concurrent=concurrent)
    results = await runner.run([SEARCH] * 5)
    assert {result.status for result in results} == {"refused"}
    assert "Ask for at most 3" in results[0].content
    assert await statuses(runner, *[SEARCH] * 3) == "ok ok ok"


async def test_a_batch_refused_whole_takes_only_the_calls_under_its_limit():
    own = ToolsPolicy(partial_acceptance=False, per_tool={"search": ToolPolicy(max_uses=1)})
    assert await statuses(ToolRunner([search, fetch], tools_policy=own), SEARCH, FETCH, SEARCH) == "refused ok refused"
    shared = ToolsPolicy(partial_acceptance=False, max_uses=1)
    assert await statuses(ToolRunner([search, fetch], tools_policy=shared), SEARCH, FETCH) == "refused refused"


async def test_a_tool_that_must_run_whole_is_not_split_by_the_shared_limit():
    policy = ToolsPolicy(max_uses=2, per_tool={"search": ToolPolicy(partial_acceptance=False)})
    runner = ToolRunner([search, fetch], tools_policy=policy)
    assert await statuses(runner, SEARCH, FETCH, SEARCH) == "refused ok refused"


async def test_a_per_step_limit_starts_again_with_each_step():
    runner = ToolRunner([search, fetch], tools_policy=ToolsPolicy(max_uses_per_step=2, max_uses=3))
    assert await statuses(runner, SEARCH, FETCH, SEARCH) == "ok ok refused"
    assert offered(runner) == ["search", "fetch"]
    assert await statuses(runner, FETCH, SEARCH) == "ok refused"
    assert offered(runner) == []


async def test_per_tool_overrides_only_the_fields_it_gives():
    tool = Tool(search, policy=ToolPolicy(max_uses=1, max_uses_per_step=2))
    runner = ToolRunner([tool], tools_policy=ToolsPolicy(per_tool={"search": ToolPolicy(max_uses=3)}))
    assert await statuses(runner, *[SEARCH] * 3) == "ok ok refused"
    assert await statuses(runner, *[SEARCH] * 2) == "ok refused"


def test_a_limit_on_an_unknown_tool_is_an_error():
    with pytest.raises(InputError, match="'serach', but the tools are: search"):
        ToolRunner([search], tools_policy=ToolsPolicy(per_tool={"serach": ToolPolicy(max_uses=1)}))


async def test_only_successful_calls_count(concurrent):
    runner = ToolRunner([Tool(search, policy=ToolPolicy(max_uses=1))], concurrent=concurrent)
    assert await statuses(runner, ToolCall("search", "{"), FAILING, SEARCH, SEARCH) == "error error ok refused"
    assert runner.uses == {"search": 1}


async def test_a_tool_can_read_the_counts():
    def count(context: ToolContext):
        return {"search": context.uses["search"], "own": context.uses[context.tool_name]}

    runner = ToolRunner([search, count])
    await runner.run([SEARCH, FAILING, SEARCH, ToolCall("count")])
    [result] = await runner.run([ToolCall("count")])
    assert json.loads(result.content) == {"search": 2, "own": 1}
    assert runner.definitions[1]["function"]["parameters"]["properties"] == {}


async def test_the_hard_limit_raises_before_any_call_of_the_step_runs():
    runner = ToolRunner([search], tool_calls_limit=3)
    assert await statuses(runner, SEARCH, FAILING, SEARCH) == "ok error ok"
    with pytest.raises(ToolCallsLimitExceeded, match="tool_calls_limit of 3"):
        await runner.run([SEARCH, SEARCH])
    assert runner.uses == {"search": 2}


async def test_calls_that_a_soft_limit_refuses_do_not_reach_the_hard_limit():
    runner = ToolRunner([search], tools_policy=ToolsPolicy(max_uses=2), tool_calls_limit=2)
    assert await statuses(runner, *[SEARCH] * 3) == "ok ok refused"


async def test_a_tool_can_withdraw_itself():
    def pay():
        raise ToolFailed("The gateway is closed.", disable=True)

    runner = ToolRunner([pay, fetch])
    [result] = await runner.run([ToolCall("pay")])
    assert json.loads(result.content) == {"error": "The gateway is closed. pay is no longer available."}
    assert offered(runner) == ["fetch"]
    assert await statuses(runner, ToolCall("pay"), FETCH) == "refused ok"


def test_threads_sharing_a_limiter_cannot_overshoot():
    limiter = ToolLimiter(ToolsPolicy(max_uses=7))
    with ThreadPoolExecutor(8) as pool:
        refusals = list(pool.map(limiter.acquire, ["search"] * 200))
    assert refusals.count(None) == 7
    limiter.release("search", ok=False)
    assert limiter.acquire("search") is None


def test_a_limiter_alone_enforces_the_hard_limit_and_pairs_its_calls():
    limiter = ToolLimiter(tool_calls_limit=1)
    with pytest.raises(InputError, match="must follow an acquire"):
        limiter.release("search", ok=True)
    assert limiter.acquire("search") is None
    with pytest.raises(ToolCallsLimitExceeded):
        limiter.acquire("search")


@pytest.mark.parametrize("left_by", ["timeout", "cancellation"])
@pytest.mark.parametrize(("late", "then"), [("refunded", "refused"), ({"error": "declined"}, "ok")])
async def test_a_sync_call_that_is_still_running_keeps_its_use(left_by, late, then):
    threads, may_end = [], threading.Event()

    def refund(blocks: bool = False):
        threads.append(threading.current_thread())
        return late if blocks and may_end.wait() else "refunded"

    tool = Tool(refund, policy=ToolPolicy(max_uses=1), timeout_seconds=0.01 if left_by == "timeout" else None)
    runner, again = ToolRunner([tool]), ToolCall("refund")
    first = asyncio.create_task(runner.run([ToolCall("refund", {"blocks": True})]))
    await asyncio.to_thread(eventually, lambda: threads)
    if left_by == "cancellation":
        first.cancel()
    await asyncio.wait([first])
    tool.timeout_seconds = None

    assert (await statuses(runner, again), runner.uses) == ("refused", {})
    may_end.set()
    await asyncio.to_thread(threads[0].join)
    assert (await statuses(runner, again), runner.uses) == (then, {"refund": 1})


LIMITS = {"max_uses": st.none() | st.integers(0, 6), "max_uses_per_step": st.none() | st.integers(0, 4)}
OWN = st.builds(ToolPolicy, partial_acceptance=st.none() | st.booleans(), **LIMITS)
POLICIES = st.builds(
    ToolsPolicy, partial_acceptance=st.booleans(), per_tool=st.fixed_dictionaries({"search": OWN}), **LIMITS
)
STEPS = st.lists(st.lists(st.sampled_from([SEARCH, FAILING, FETCH, ToolCall("unknown")]), max_size=8), max_size=4)


@given(POLICIES, STEPS)
@settings(max_examples=150, derandomize=True, deadline=None, database=None)
def test_concurrent_calls_end_exactly_as_sequential_ones_and_within_every_limit(policy, steps):
    together, in_turn = (ToolRunner([search, fetch], tools_policy=policy, concurrent=flag) for flag in (True, False))
    own = policy.per_tool["search"]
    for calls in steps:
        before = together.uses
        results = together.run_sync(calls)
        assert results == in_turn.run_sync(calls)
        assert [result.name for result in results] == [call.name for call in calls]
        now, step = together.uses, together.uses - before
        counts = [now.total(), step.total(), now["search"], step["search"]]
        limits = [policy.max_uses, policy.max_uses_per_step, own.max_uses, own.max_uses_per_step]
        assert all(limit is None or count <= limit for count, limit in zip(counts, limits, strict=True))


@pytest.mark.parametrize("ticks", range(5))
async def test_a_step_that_is_cancelled_at_any_point_gives_its_uses_back(ticks):
    async def wait(forever: bool):
        return await asyncio.Event().wait() if forever else "done"

    runner = ToolRunner([wait], tools_policy=ToolsPolicy(max_uses=2))
    step = asyncio.create_task(runner.run([ToolCall("wait", {"forever": True})] * 2))
    for _ in range(ticks):
        await asyncio.sleep(0)
    step.cancel()
    await asyncio.wait([step])
    results = await runner.run([ToolCall("wait", {"forever": False})] * 3)
    assert [result.status for result in results] == ["ok", "ok", "refused"]


async def test_an_async_call_that_outlasts_its_cancelling_keeps_its_use_and_counts():
    paid, ended = asyncio.Event(), asyncio.Event()

    async def refund():
        with suppress(asyncio.CancelledError):
            await paid.wait()
        await paid.wait()
        ended.set()

    runner = ToolRunner([refund], tools_policy=ToolsPolicy(max_uses=1), timeout_seconds=0.01)
    results = await runner.run([ToolCall("refund")] * 2)
    paid.set()
    await ended.wait()
    assert ([result.status for result in results], runner.uses["refund"]) == (["error", "refused"], 1)
