import asyncio
import json
import sys
import threading
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import partial
from typing import Annotated

import pytest
from pydantic import BaseModel, Field

from sopguard import InputError, Tool, ToolCall, ToolFailed, ToolRunner


class Address(BaseModel):
    city: str


def ship(order_id: Annotated[str, Field(description="As printed.")], to: Address, on: date, json: bool = False):
    """Ship an order."""
    return f"{order_id!r} to {to.city} on {on:%A}, {json}"


async def run_one(tool, arguments="{}", **options):
    runner = ToolRunner([tool], **options)
    [result] = await runner.run([ToolCall(runner.offered[0].name, arguments, id="call_1")])
    assert result.message == {"role": "tool", "tool_call_id": "call_1", "content": result.content}
    return result


def test_a_function_is_described_by_its_signature_and_docstring():
    [definition] = ToolRunner([ship]).definitions
    function = definition["function"]
    assert (definition["type"], function["name"], function["description"]) == ("function", "ship", "Ship an order.")
    assert function["parameters"]["required"] == ["order_id", "to", "on"]
    assert function["parameters"]["properties"]["order_id"]["description"] == "As printed."


async def test_arguments_arrive_as_their_annotated_types():
    result = await run_one(ship, {"order_id": 7, "to": {"city": "Lima"}, "on": "2026-03-02"})
    assert result.content == "'7' to Lima on Monday, False"
    assert result.source.text == result.content


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        ('{"order_id": ', "invalid JSON"),
        ("[1]", "one JSON object"),
        ('{"on": 1, "on": 2}', "appears twice"),
        ("", "order_id: Field required"),
        ('{"order_id": "7", "to": {}, "on": "soon", "speed": 1}', "to.city: Field required"),
        ("[" * 5000, "levels deep"),
    ],
    ids=range(6),
)
async def test_malformed_arguments_become_a_result(arguments, told):
    result = await run_one(ship, arguments)
    assert (result.status, result.source) == ("error", None)
    assert told in result.content


async def test_every_kind_of_callable_is_a_tool():
    class Shop:
        def stock(self, sku: str, /, *, store: str = Field("main", description="Which one.")):
            return f"{sku}@{store}"

        async def __call__(self, sku: str):
            return sku

    assert (await run_one(Shop().stock, {"sku": "a"})).content == "a@main"
    assert (await run_one(Shop(), {"sku": "a"})).content == "a"
    assert (await run_one(Tool(lambda sku: sku, name="echo"), {"sku": "a"})).content == "a"


async def test_the_model_cannot_override_what_a_partial_fixed():
    def balance(currency: str, account: str):
        return account

    tool = partial(balance, account="mine")
    assert (await run_one(tool, {"currency": "EUR"})).content == "mine"
    assert (await run_one(tool, {"currency": "EUR", "account": "theirs"})).status == "error"


def test_a_function_that_cannot_be_a_tool_is_refused_with_the_cause():
    def locked(lock: threading.Thread): ...

    with pytest.raises(InputError, match="give it a name"):
        Tool(lambda: 1)
    with pytest.raises(InputError, match="'locked' cannot be described"):
        Tool(locked)
    with pytest.raises(InputError, match="two tools are named 'ship'"):
        ToolRunner([ship, Tool(ship)])


@pytest.mark.parametrize(
    "error", [KeyError("sku"), TimeoutError(), StopIteration(), SystemExit(3), asyncio.CancelledError()]
)
@pytest.mark.parametrize("is_async", [False, True])
async def test_whatever_a_tool_raises_becomes_a_result(error, is_async):
    def broken():
        raise error

    async def broken_async():
        raise error

    result = await run_one(broken_async if is_async else broken)
    assert result.status == "error"
    assert json.loads(result.content)["error"].startswith("The tool raised")


async def test_a_tool_that_hangs_becomes_a_result():
    released, freed = threading.Event(), asyncio.Event()

    def blocks():
        released.wait()

    async def resists():
        try:
            await freed.wait()
        except asyncio.CancelledError:
            await freed.wait()

    results = [await run_one(blocks, timeout_seconds=0.01), await run_one(Tool(resists, timeout_seconds=0.01))]
    released.set()
    freed.set()
    assert ["timed out" in result.content for result in results] == [True, True]


async def test_a_hung_tool_does_not_keep_the_program_from_exiting():
    program = (
        "import threading, sopguard\n"
        "def hang(): threading.Event().wait()\n"
        "print(sopguard.ToolRunner([hang], timeout_seconds=0.01).run_sync([sopguard.ToolCall('hang')])[0].status)"
    )
    process = await asyncio.create_subprocess_exec(sys.executable, "-c", program, stdout=asyncio.subprocess.PIPE)
    assert (await process.communicate())[0].strip() == b"error"


async def test_calls_overlap_only_when_concurrent(concurrent):
    events = []

    async def slow(number: int):
        events.append(f"start {number}")
        for _ in range(20):
            await asyncio.sleep(0)
        events.append(f"end {number}")

    await ToolRunner([slow], concurrent=concurrent).run([ToolCall("slow", {"number": n}) for n in (1, 2)])
    assert events[1] == ("start 2" if concurrent else "end 1")


async def test_any_return_value_becomes_text_that_a_provider_accepts():
    @dataclass
    class Order:
        total: Decimal
        to: Address
        tags: set

    def order():
        return [Order(Decimal("9.90"), Address(city="上海"), {"gift"}), float("nan"), b"ok", "\ud800"]

    expected = '[{"total": "9.90", "to": {"city": "上海"}, "tags": ["gift"]}, "nan", "ok", "?"]'
    assert (await run_one(order)).content == expected


async def test_a_long_result_is_cut_and_a_long_error_stays_an_error():
    result = await run_one(Tool(lambda: "x" * 99, name="long"), max_result_chars=10)
    assert result.content == "x" * 10 + "\n[the rest is cut off]"
    result = await run_one(Tool(lambda: {"error": "x" * 99}, name="long"), max_result_chars=20)
    assert "error" in json.loads(result.content)


@pytest.mark.parametrize(
    ("output", "status", "is_source"),
    [
        ({"success": False, "reason": "Outside the 30-day window."}, "error", True),
        ({"status": "ERROR"}, "error", True),
        ({"isError": True}, "error", True),
        ("Error: no connection", "error", False),
        ({"success": True, "error": None, "status": "failed"}, "ok", True),
        ("Error 41 means that the filter is full.", "ok", True),
    ],
)
async def test_a_returned_failure_is_no_success(output, status, is_source):
    result = await run_one(Tool(lambda: output, name="act"))
    assert (result.status, result.source is not None) == (status, is_source)


async def test_a_cut_leaves_no_part_of_a_number():
    result = await run_one(Tool(lambda: "Item 12 costs $4,700.", name="long"), max_result_chars=18)
    assert result.content == "Item 12 costs $\n[the rest is cut off]"


async def rows():
    yield "row"


@pytest.mark.parametrize(
    ("function", "told"),
    [
        (lambda: ToolFailed("No such order."), "No such order."),
        (lambda: KeyError("sku"), "KeyError"),
        (lambda: map(str, [1]), "such as a list"),
        (rows, "such as a list"),
    ],
)
async def test_a_returned_exception_or_iterator_is_no_success_and_no_source(function, told):
    result = await run_one(Tool(function, name="lookup"))
    assert (result.status, result.source) == ("error", None)
    assert told in result.content


async def test_the_text_of_an_exception_goes_to_the_log_and_not_to_the_model(caplog):
    def lookup():
        raise ConnectionError("cannot reach the database with the password swordfish")

    result = await run_one(Tool(lookup))
    assert json.loads(result.content) == {"error": "The tool raised ConnectionError."}
    assert "swordfish" in caplog.text
