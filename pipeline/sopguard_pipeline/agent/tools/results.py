"""A model's tool calls as they come in, and their results as they go back."""

from collections.abc import Mapping
from typing import Any, Literal, Self, TypeAlias

from pydantic import BaseModel

from sopguard_pipeline.agent.tools.breaker import CircuitBreaker
from sopguard_pipeline.agent.values import as_text, json_object
from sopguard_pipeline.models.exchange import ToolCall
from sopguard_validators.claims.shapes import Source
from sopguard_validators.contract.errors import InputError
from sopguard_validators.contract.shape import JsonObject, Shape

ToolStatus: TypeAlias = Literal["ok", "error", "refused"]
ToolCallLike: TypeAlias = ToolCall | BaseModel | Mapping[str, Any]
"""Ours, the openai client's, or the same as a dict."""


class ToolResult(Shape):
    """The one result of one tool call."""

    call_id: str
    name: str
    arguments: str
    """As the model wrote them."""
    status: ToolStatus
    """`error` counts toward the circuit breaker. `refused`, by a limit, a control or the breaker, does not."""
    content: str
    """What the model is told."""

    @classmethod
    def of(cls, call: ToolCall, status: ToolStatus, content: str) -> Self:
        return cls(call_id=call.id, name=call.name, arguments=call.arguments, status=status, content=content)

    @classmethod
    def failure(cls, call: ToolCall, status: Literal["error", "refused"], reason: str) -> Self:
        """Always an object with an `error`, so that it is still known for a failure when it comes back as history."""
        return cls.of(call, status, as_text({"error": reason or "The tool failed."}))

    @property
    def message(self) -> JsonObject:
        """The tool message to add to the conversation."""
        return {"role": "tool", "tool_call_id": self.call_id, "content": self.content}

    @property
    def source(self) -> Source | None:
        """This result as evidence for an answer. An error supports nothing; a tool's own `success: false` may."""
        return evidence_in(self.content)


def is_error(content: str) -> bool:
    return content[:6].lower() == "error:" or bool((json_object(content) or {}).get("error"))


def evidence_in(content: str) -> Source | None:
    text = CircuitBreaker.strip(content)
    return None if is_error(text) or not text.strip() else Source(kind="tool", text=text)


def read_call(call: ToolCallLike) -> ToolCall:
    if isinstance(call, ToolCall):
        return call
    fields = call.model_dump() if isinstance(call, BaseModel) else call
    function = fields.get("function") if isinstance(fields, Mapping) else None
    if not isinstance(function, Mapping):
        raise InputError('a tool call must look like {"id": ..., "function": {"name": ..., "arguments": ...}}')
    arguments = as_text(function.get("arguments") or "{}")
    return ToolCall(str(function.get("name") or ""), arguments, id=str(fields.get("id") or ""))
