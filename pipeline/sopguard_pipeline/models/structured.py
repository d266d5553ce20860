"""Asking for a pydantic model through instructor, which builds the request and parses the reply. Slow to import.

It wraps our own call and makes no retry of its own. It gets no `context`, since it would then render SOPs as templates.
"""

import json
import logging
from collections.abc import Awaitable, Callable, Sequence
from contextvars import ContextVar
from functools import lru_cache
from typing import Any, TypeVar

import instructor
from instructor.core import InstructorRetryException
from openai.types.chat import ChatCompletion
from pydantic import BaseModel, ValidationError

from sopguard_pipeline.models.errors import Cause, UnusableReplyError
from sopguard_pipeline.models.exchange import Message, Parsed, Reply
from sopguard_pipeline.models.wrapping import without_fence
from sopguard_validators.contract.shape import JsonObject
from sopguard_validators.text import strict_json

T = TypeVar("T", bound=BaseModel)

MAX_PROBLEMS = 5

# instructor logs each failure as an error, though our callers recover from most. A host's own use of it still logs.
_asking = ContextVar("asking", default=False)
logging.getLogger("instructor.v2.retry").addFilter(lambda _: not _asking.get())


async def ask(
    call: Callable[[Sequence[Message], JsonObject], Awaitable[Reply]], messages: Sequence[Message], shape: type[T]
) -> Parsed[T]:
    """One `shape` from one `call`, which takes the messages and the response format."""
    reply: Reply

    async def create(messages: Sequence[Message], response_format: JsonObject) -> ChatCompletion:
        nonlocal reply
        reply = await call(_with_schema(messages, response_format["json_schema"]["schema"]), response_format)
        # pydantic reports a lone surrogate only if it is escaped.
        payload = without_fence(reply.text).encode(errors="backslashreplace").decode()
        strict_json.loads(payload)  # instructor would take a repeated key, and keep only its last value
        choice = {"finish_reason": reply.finish_reason, "message": reply.message() | {"content": payload}}
        return ChatCompletion.construct(model=reply.model, choices=[choice])

    asking = _asking.set(True)
    try:
        patched = instructor.patch(create=create, mode=instructor.Mode.JSON_SCHEMA)
        parsed = await patched(_as_declared(shape), max_retries=0, messages=list(messages))
    except InstructorRetryException as wrapped:
        failure = wrapped.__cause__ or wrapped
    else:
        # instructor hangs the whole completion on the value, which would then not equal a plain one.
        fields = {name: getattr(parsed, name) for name in shape.model_fields}
        return Parsed(shape.model_construct(parsed.model_fields_set, **fields), reply)
    finally:
        _asking.reset(asking)
    # Raised out here so that no chained exception carries the reply into a log.
    if isinstance(failure, strict_json.JsonError | ValidationError):
        raise UnusableReplyError(reply.model, reply.text, *_explain(failure))
    raise failure


def _with_schema(messages: Sequence[Message], schema: JsonObject) -> list[Message]:
    """Some providers ignore `response_format`, and others enforce it without showing it to the model."""
    compact = json.dumps(schema, ensure_ascii=False, separators=(",", ":"))
    order = f"Reply with one JSON object that fits this schema, and nothing else:\n{compact}"
    if messages and messages[0]["role"] == "system" and isinstance(system := messages[0]["content"], str):
        return [{**messages[0], "content": f"{system}\n\n{order}"}, *messages[1:]]
    return [{"role": "system", "content": order}, *messages]


@lru_cache(maxsize=64)
def _as_declared(shape: type[T]) -> type[T]:
    """instructor's one `strict` flag makes both the schema and every field strict. Fields should be as declared."""

    def validate(cls: type[T], /, text: str, **_: Any) -> T:
        return shape.model_validate_json(text)

    members = {"model_validate_json": classmethod(validate), "__module__": shape.__module__, "__doc__": shape.__doc__}
    return type(shape.__name__, (shape,), members)


def _explain(error: strict_json.JsonError | ValidationError) -> tuple[Cause, str]:
    if isinstance(error, strict_json.DuplicateKeyError):
        return "duplicate_key", error.cause
    if isinstance(error, strict_json.JsonError):
        return "trailing_text" if isinstance(error, strict_json.TrailingTextError) else "invalid_json", error.cause
    problems = error.errors(include_url=False, include_input=False)
    detail = "; ".join(
        f"{'.'.join(map(str, problem['loc'])) or 'the reply'}: {problem['msg']}" for problem in problems[:MAX_PROBLEMS]
    )
    kinds = {problem["type"] for problem in problems}
    if "json_invalid" in kinds:
        return "invalid_json", detail
    return "unknown_field" if "extra_forbidden" in kinds else "schema_mismatch", detail
