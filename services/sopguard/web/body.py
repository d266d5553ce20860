"""Request bodies. FastAPI's own parser accepts duplicate keys and fails on NaN, so no route uses it."""

import asyncio
from typing import Annotated, Any, TypeVar

from fastapi import Depends, Request
from pydantic import BaseModel, ValidationError
from starlette.requests import ClientDisconnect

from sopguard.web.context import Running
from sopguard.web.problems import Problem, invalid
from sopguard_validators.contract.shape import JsonObject
from sopguard_validators.text import strict_json

ModelT = TypeVar("ModelT", bound=BaseModel)

_LARGE = 200_000
"""A longer body is parsed off the event loop, so that other requests do not wait for it."""


async def read_text(request: Request, limit: int) -> str:
    """The body as text. One over the limit is refused as soon as that is known, and never held whole."""
    if request.headers.get("content-encoding", "identity").lower() != "identity":
        raise Problem(415, "unsupported-encoding", "send the body without Content-Encoding")
    too_large = Problem(413, "body-too-large", f"the body is over the limit of {limit:,} bytes (server.max_body_bytes)")
    declared = request.headers.get("content-length", "")
    if declared.isdecimal() and float(declared) > limit:
        raise too_large
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > limit:
                raise too_large
        return body.decode("utf-8-sig")
    except ClientDisconnect:
        raise Problem(400, "malformed-body", "the connection closed before the body was complete") from None
    except UnicodeDecodeError as error:
        raise Problem(400, "malformed-body", f"the body is not UTF-8, at byte {error.start}") from None


async def _json_object(request: Request, runtime: Running) -> JsonObject:
    text = await read_text(request, runtime.settings.server.max_body_bytes)
    if not text.strip():
        raise Problem(400, "malformed-body", "the body is empty; send a JSON object")
    try:
        value = await asyncio.to_thread(strict_json.loads, text) if len(text) > _LARGE else strict_json.loads(text)
    except strict_json.JsonError as error:
        raise Problem(400, "malformed-body", f"line {error.line} of the body: {error.cause}") from None
    if not isinstance(value, dict):
        raise Problem(422, "invalid-input", "the body must be a JSON object")
    return value


JsonBody = Annotated[JsonObject, Depends(_json_object)]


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
