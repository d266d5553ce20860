"""The chat completions format, as the many servers that imitate it actually speak it."""

import json
import math
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Annotated, Any

from pydantic import BaseModel, Field, OnErrorOmit, ValidationError

from sopguard_pipeline.models.errors import FormatRejectedError, OutageError, RejectedError
from sopguard_pipeline.models.exchange import Completion, Request, Tokens, ToolCall
from sopguard_pipeline.models.routes import Route
from sopguard_validators.contract.errors import ProviderError
from sopguard_validators.contract.findings import quote
from sopguard_validators.contract.shape import JsonObject

_REFUSALS = frozenset({"content_filter", "refusal", "safety", "prohibited_content"})
_CUTS = frozenset({"length", "max_tokens", "model_length"})
_NO_QUOTA = re.compile(r"insufficient_quota|billing_hard_limit")
_FILTERED = re.compile(r"content_filter|content_policy_violation")
_TOO_LONG = re.compile(r"context.(length|window|size)", re.IGNORECASE)
_ABOUT_FORMAT = re.compile(r"response.?format|json.?(schema|object|mode)|structured.?output", re.IGNORECASE)

_Count = Annotated[int, Field(ge=0, lt=2**40)]


class _Function(BaseModel):
    name: str | None = None
    arguments: Any = None


class _ToolCall(BaseModel):
    id: str | int | None = None
    function: _Function


class _TextPart(BaseModel):
    type: str = "text"
    text: str


class _Message(BaseModel):
    content: str | list[OnErrorOmit[_TextPart]] | None = None
    tool_calls: list[_ToolCall] | None = None
    refusal: Any = None
    reasoning: Any = None
    reasoning_content: Any = None


class _Choice(BaseModel):
    message: _Message | None = None
    finish_reason: str | None = None


class _Details(BaseModel):
    cached_tokens: _Count | None = None
    reasoning_tokens: _Count | None = None


class _Usage(BaseModel):
    prompt_tokens: _Count
    completion_tokens: _Count
    prompt_tokens_details: _Details | None = None
    completion_tokens_details: _Details | None = None


class _Body(BaseModel):
    choices: list[_Choice] | None
    model: Any = None
    provider: Any = None
    usage: Any = None


def encode(route: Route, request: Request) -> bytes:
    """The body of a request, in ASCII, which carries any string that Python can hold."""
    tools = [
        {"type": "function", "function": {"name": t.name, "description": t.description, "parameters": t.parameters}}
        for t in request.tools
    ]
    # OpenAI's reasoning models refuse the old name, and many other servers ignore the new one.
    limit = "max_completion_tokens" if route.host.endswith((".openai.com", ".azure.com")) else "max_tokens"
    body = {
        "model": request.model,
        "messages": [dict(message) for message in request.messages],
        "tools": tools or None,
        "tool_choice": request.tool_choice if tools else None,
        "response_format": request.response_format,
        "temperature": request.temperature,
        limit: request.max_output_tokens,
    }
    return json.dumps({key: value for key, value in body.items() if value is not None}).encode()


def decode(route: Route, status: int, headers: Mapping[str, str], content: bytes) -> Completion:
    """The completion in a response, or the ProviderError that the response amounts to."""
    try:
        body = json.loads(content)
    except (ValueError, RecursionError):
        body = None
    if status >= 300 or (isinstance(body, dict) and body.get("error") and not body.get("choices")):
        text = content.decode(errors="replace")
        if status < 500 and _FILTERED.search(text):
            return Completion(finish_reason="content_filter", refused=True)
        raise _failure(route, status, headers, body, text)
    try:
        return _completion(route, _Body.model_validate(body))
    except ValidationError:
        raise OutageError(f"{route.model} at {route.host} sent something that is not a chat completion") from None


def _completion(route: Route, body: _Body) -> Completion:
    choice = body.choices[0] if body.choices else _Choice()
    message = choice.message or _Message()
    finish = (choice.finish_reason or "stop").lower()
    if finish == "error":
        raise OutageError(f"{route.model} at {route.host} failed in the middle of its reply")
    content = message.content or ""
    return Completion(
        text=content if isinstance(content, str) else "".join(part.text for part in content if part.type == "text"),
        tool_calls=tuple(_tool_call(call, cut=finish in _CUTS) for call in message.tool_calls or ()),
        finish_reason="length" if finish in _CUTS else finish,
        refused=bool(message.refusal) or finish in _REFUSALS,
        reasoned=bool(message.reasoning or message.reasoning_content),
        tokens=_tokens(body.usage),
        served_by=(str(body.model or ""), str(body.provider or "")),
    )


def _tool_call(call: _ToolCall, *, cut: bool) -> ToolCall:
    # A call that the token limit cut before its arguments must fail, not run with its defaults.
    given = call.function.arguments or ("{" if cut else "{}")
    arguments = given if isinstance(given, str) else json.dumps(given)
    return ToolCall(call.function.name or "", arguments, id=str(call.id or ""))


def _tokens(reported: object) -> Tokens | None:
    try:
        usage = _Usage.model_validate(reported)
    except ValidationError:
        return None
    reasoning = (usage.completion_tokens_details or _Details()).reasoning_tokens or 0
    # Some providers count reasoning beside the completion instead of within it.
    output = usage.completion_tokens + (reasoning if reasoning > usage.completion_tokens else 0)
    cached = (usage.prompt_tokens_details or _Details()).cached_tokens or 0
    return Tokens(usage.prompt_tokens, output, cached) if usage.prompt_tokens or output else None


def _failure(route: Route, status: int, headers: Mapping[str, str], body: object, text: str) -> ProviderError:
    error = _error_of(body)
    reason = str(error.get("message") or text)
    reason = quote(reason.replace(route.key, "[key]") if route.key else reason, 300)
    message = f"{route.model} at {route.host} answered HTTP {status}: {reason}"
    if status < 300 and isinstance(error.get("code"), int):
        status = error["code"]  # A router that has already sent 200 passes on its upstream's status here.
    if status in (401, 403):
        hint = f"check {route.key_env}" if route.key_env else "name the variable with its key in api_key_env"
        return RejectedError(f"{message}; {hint}", status=status)
    if _NO_QUOTA.search(text) or _TOO_LONG.search(text):
        return RejectedError(message, status=status)
    if status in (400, 422) or (status != 429 and _ABOUT_FORMAT.search(text)):
        return FormatRejectedError(message, status=status)
    if status in (408, 409, 425, 429) or status >= 500:
        return OutageError(message, retry_after=_retry_after(headers))
    return RejectedError(message, status=status)


def _error_of(body: object) -> JsonObject:
    if not isinstance(body, dict):
        return {}
    error = body.get("error", body)
    return error if isinstance(error, dict) else {"message": error}


def _retry_after(headers: Mapping[str, str]) -> float | None:
    """Seconds to wait, from a number or a date."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        value = headers.get(name, "")
        try:
            seconds = float(value) * unit
        except ValueError:
            try:
                seconds = (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds()
            except (ValueError, TypeError):
                continue
        if math.isfinite(seconds):
            return max(seconds, 0.0)
    return None
