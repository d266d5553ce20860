"""A conversation's tool results as sources, each with the call that gave it."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from sopguard_pipeline.agent.tools.breaker import CircuitBreaker
from sopguard_pipeline.agent.tools.results import is_error
from sopguard_pipeline.agent.values import as_text, json_object
from sopguard_validators.claims.shapes import Source
from sopguard_validators.contract.shape import JsonObject
from sopguard_validators.text import strict_json


def tool_sources(messages: Iterable[JsonObject]) -> Iterator[Source]:
    """Failed and empty calls are kept: a reply may report them, and must not report the opposite."""
    functions: dict[str, JsonObject] = {}
    for message in messages:
        functions |= {call["id"]: call["function"] for call in message.get("tool_calls", ())}
        if message["role"] == "tool":
            function, content = functions[message["tool_call_id"]], CircuitBreaker.strip(message["content"])
            call = {"tool": function["name"], "arguments": json_object(function["arguments"])}
            yield Source(kind="tool", text=as_text(call | _outcome(content)))


def _outcome(content: str) -> JsonObject:
    if is_error(content):
        return {"error": (json_object(content) or {}).get("error", content)}
    with suppress(strict_json.JsonError):
        return {"result": strict_json.loads(content, max_depth=strict_json.MAX_DEPTH - 1)}
    return {"result": content}
