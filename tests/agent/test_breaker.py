import json

import pytest

from sopguard import CircuitBreaker, InputError, ToolCall, ToolRunner, ToolsPolicy


def raises():
    raise ConnectionError("no route")


def reports():
    return {"error": "not found", "code": 404}


def works():
    return {"error": None, "status": "shipped"}


RAISES, REPORTS, WORKS = map(ToolCall, ("raises", "reports", "works"))


def notices(results):
    return [json.loads(result.content).get("_circuit_breaker") for result in results]


async def test_the_third_error_across_tools_puts_a_notice_in_the_last_result(concurrent):
    runner = ToolRunner([raises, reports], concurrent=concurrent)
    assert notices(await runner.run([RAISES])) == [None]
    first, last = await runner.run([ToolCall("unknown"), REPORTS])
    assert notices([first]) == [None]
    assert "Change your approach" in notices([last])[0]
    assert json.loads(last.content)["code"] == 404
    assert len(runner.definitions) == 2


async def test_any_success_resets_the_count(concurrent):
    runner = ToolRunner([raises, works], concurrent=concurrent)
    results = await runner.run([*[RAISES] * 4, WORKS, RAISES, RAISES])
    assert notices(results) == [None] * 7
    assert runner.breaker.consecutive_errors == 2


async def test_31_failing_calls_in_one_step_are_stopped_at_5(concurrent):
    ran = []

    def flaky():
        ran.append(1)
        raise OSError

    runner = ToolRunner([flaky, works], concurrent=concurrent)
    results = await runner.run([ToolCall("flaky")] * 31)
    assert len(ran) == 5
    assert [result.status for result in results] == ["error"] * 5 + ["refused"] * 26
    assert "Tools are stopped" in notices(results)[-1]
    assert runner.definitions == []
    assert [result.status for result in await runner.run([WORKS])] == ["refused"]


async def test_refusals_neither_count_nor_reset():
    runner = ToolRunner([raises, works], tools_policy=ToolsPolicy(per_tool={"works": {"max_uses": 0}}))
    await runner.run([RAISES, *[WORKS] * 6, RAISES])
    assert runner.breaker.consecutive_errors == 2


async def test_both_thresholds_can_be_set():
    runner = ToolRunner([raises], breaker=CircuitBreaker(warn_at=1, stop_at=2))
    assert "Change your approach" in notices(await runner.run([RAISES]))[0]
    assert "Tools are stopped" in notices(await runner.run([RAISES]))[0]
    with pytest.raises(InputError, match="1 or more"):
        CircuitBreaker(stop_at=0)


@pytest.mark.parametrize("content", ["Error: timeout", "[1, 2]", '"text"', '{"broken": ', ""])
def test_the_notice_is_appended_to_anything_but_an_object_and_can_be_taken_out(content):
    breaker = CircuitBreaker(warn_at=1)
    assert breaker.annotate(content) == content
    breaker.record(ok=False)
    annotated = breaker.annotate(content)
    assert annotated.startswith(content)
    assert annotated.endswith(breaker.notice)
    assert CircuitBreaker.strip(annotated) == content


def test_the_notice_is_a_key_of_an_object_and_can_be_taken_out():
    breaker = CircuitBreaker(warn_at=1)
    breaker.record(ok=False)
    annotated = breaker.annotate('{"状态": "失败"}')
    assert json.loads(annotated) == {"状态": "失败", "_circuit_breaker": breaker.notice}
    assert CircuitBreaker.strip(annotated) == '{"状态": "失败"}'
