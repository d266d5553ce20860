"""Request bodies. FastAPI's own parser accepts duplicate keys and fails on NaN, so no route uses it."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack
from typing import Annotated, Any, TypeVar

from fastapi import Depends, Request
from pydantic import BaseModel, ValidationError
from starlette.requests import ClientDisconnect

from sopguard.web.context import Running, tenant_at_work
from sopguard.web.problems import Problem, invalid
from sopguard_pipeline.offload import offload_json
from sopguard_validators.contract.shape import JsonObject
from sopguard_validators.text import strict_json

ModelT = TypeVar("ModelT", bound=BaseModel)

MAX_VALUES = 100_000
"""In any body but a config. Each becomes an object in the serving process, which a config's values never do."""
_LARGE_BYTES = 1_000_000


async def _read(request: Request, runtime: Running) -> AsyncIterator[bytes]:
    """One over the limit is refused as soon as that is known. A tenant's large bodies take turns, to bound memory."""
    if request.headers.get("content-encoding", "identity").lower() != "identity":
        raise Problem(415, "unsupported-encoding", "send the body without Content-Encoding")
    limit = runtime.settings.server.max_body_bytes
    too_large = Problem(413, "body-too-large", f"the body is over the limit of {limit:,} bytes (server.max_body_bytes)")
    declared = request.headers.get("content-length", "")
    if declared.isdecimal() and float(declared) > limit:
        raise too_large
    chunks, size = [], 0
    async with AsyncExitStack() as turn:
        try:
            async for chunk in request.stream():
                if size <= _LARGE_BYTES < size + len(chunk):
                    await turn.enter_async_context(runtime.large_bodies.take(tenant_at_work(request.scope)))
                if (size := size + len(chunk)) > limit:
                    raise too_large
                chunks.append(chunk)
        except ClientDisconnect:
            raise Problem(400, "malformed-body", "the connection closed before the body was complete") from None
        body, chunks = b"".join(chunks), []
        yield body


Body = Annotated[bytes, Depends(_read)]


def text_of(body: bytes) -> str:
    try:
        return body.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise Problem(400, "malformed-body", f"the body is not UTF-8, at byte {error.start}") from None


def json_object(body: bytes, *, is_config: bool = False) -> JsonObject:
    """A config's numbers are passed through, so one that would be rounded is refused."""
    if not (text := text_of(body)).strip():
        raise Problem(400, "malformed-body", "the body is empty; send a JSON object")
    try:
        value = strict_json.loads(text, exact=is_config)
    except strict_json.JsonError as error:
        raise Problem(400, "malformed-body", f"line {error.line} of the body: {error.cause}") from None
    if not isinstance(value, dict):
        raise Problem(422, "invalid-input", "the body must be a JSON object")
    if not is_config and len(body) > MAX_VALUES and _count_values(value) > MAX_VALUES:
        raise Problem(413, "body-too-large", f"the body holds more than {MAX_VALUES:,} JSON values")
    return value


def _count_values(value: object) -> int:
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return 1 + sum(map(_count_values, parts))


async def _json_body(body: Body) -> JsonObject:
    return await offload_json(len(body), json_object, body)


JsonBody = Annotated[JsonObject, Depends(_json_body)]


def parse(model: type[ModelT], fields: JsonObject) -> ModelT:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        raise invalid(error.errors()) from None


def documented(model: type[BaseModel]) -> JsonObject:
    """The `openapi_extra` of a route whose body is parsed into `model`."""
    schema = model.model_json_schema()
    content = {"application/json": {"schema": _inline(schema, schema.pop("$defs", {}))}}
    return {"requestBody": {"required": True, "content": content}}


def _inline(node: Any, definitions: JsonObject) -> Any:
    """A schema's own `$defs` would not resolve inside the OpenAPI document. One that holds itself is left open."""
    if isinstance(node, list):
        return [_inline(item, definitions) for item in node]
    if not isinstance(node, dict):
        return node
    inlined = {key: _inline(value, definitions) for key, value in node.items() if key not in ("$ref", "discriminator")}
    if "$ref" not in node:
        return inlined
    others = dict(definitions)
    return _inline(others.pop(node["$ref"].rpartition("/")[2], {}), others) | inlined
