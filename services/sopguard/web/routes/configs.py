"""Saving, loading and comparing configs."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Header, Query, Request, Response
from fastapi.routing import APIRoute
from pydantic import Field

from sopguard.configs.errors import ConflictError, NotFoundError, VersionConflictError
from sopguard.configs.fleet import Chatbot
from sopguard.configs.service import ConfigService
from sopguard.diff.compare import diff_result, diff_versions
from sopguard.diff.shapes import Diff
from sopguard.web import openapi
from sopguard.web.auth.access import identify
from sopguard.web.body import Body, documented, json_object, parse
from sopguard.web.context import (
    ADMIN,
    CHATBOT_HELP,
    TENANT_HELP,
    ChatbotId,
    Running,
    Seconds,
    Tenant,
    TenantFilter,
    Wait,
    chatbot_named,
    runtime_of,
    tenant_of,
)
from sopguard.web.problems import Problem
from sopguard.web.responses import AsciiJson, encode, version_tag, versions_in
from sopguard.web.telemetry.traces import describe_result
from sopguard_pipeline.offload import offload, offload_json
from sopguard_validators.contract.config import DEFAULT_CHATBOT, DEFAULT_TENANT, RawConfig
from sopguard_validators.contract.shape import Shape

router = APIRouter(tags=["Configs"])

Refresh = Annotated[bool, Query(description="Enhance again, whatever is cached. Needs an admin key.")]
Revision = Annotated[
    int | None, Query(ge=0, lt=2**63, description="Answer 409 if someone has changed the chatbot since this revision.")
]


async def _if_match(
    if_match: Annotated[
        list[str] | None, Header(description="Answer 412 unless this `ETag`'s version is current.")
    ] = None,
) -> list[str] | None:
    return None if if_match is None else versions_in(",".join(if_match))


IfMatch = Annotated[list[str] | None, Depends(_if_match)]


class _LoadOptions(Shape, extra="ignore"):
    wait: Seconds = None
    refresh: Refresh = False


_AS_IT_IS = _LoadOptions()


async def load_config(request: Request) -> Response:
    """The Result of a saved config, enhanced on a miss. Send its `ETag` back as `If-None-Match` to get 304."""
    runtime = await runtime_of(request)
    caller = await identify(request, runtime.keyring)
    options = parse(_LoadOptions, dict(request.query_params)) if request.scope["query_string"] else _AS_IT_IS
    if options.refresh:
        caller.require("admin")
    result = await runtime.service.load_by_id(
        chatbot_named(request.path_params["chatbot_id"]),
        tenant_id=tenant_of(request, caller) or DEFAULT_TENANT,
        wait=runtime.bounded(options.wait),
        refresh=options.refresh,
    )
    describe_result(result)
    return await runtime.results.respond(result, request.headers.get("if-none-match"))


def load_route(prefix: str) -> APIRoute:
    """`load_config` reads its own parameters, since solving dependencies would cost more than the rest of it."""
    text = {"type": "string"}
    options = _LoadOptions.model_json_schema()["properties"]
    parameters = [
        {"name": "chatbot_id", "in": "path", "required": True, "description": CHATBOT_HELP, "schema": text},
        *({"name": n, "in": "query", "description": s["description"], "schema": s} for n, s in options.items()),
        {"name": "X-Tenant-ID", "in": "header", "description": TENANT_HELP, "schema": text},
        {"name": "If-None-Match", "in": "header", "description": "The `ETag` of the Result you hold.", "schema": text},
    ]
    return APIRoute(
        f"{prefix}/config/{{chatbot_id}}",
        load_config,
        tags=router.tags,
        operation_id=load_config.__name__,
        response_model=openapi.Result,
        responses={304: {"description": "The Result has not changed."}},
        openapi_extra={"parameters": parameters},
    )


@router.put(
    "/config/{chatbot_id}",
    dependencies=ADMIN,
    response_model=Chatbot | openapi.Result,
    openapi_extra=documented(openapi.RawConfig),
)
async def save_config(
    request: Request,
    runtime: Running,
    chatbot_id: ChatbotId,
    tenant: TenantFilter,
    body: Body,
    wait: Wait,
    replaces: IfMatch,
    revision: Revision = None,
    if_none_match: Annotated[Literal["*"] | None, Header(description="Answer 412 if the chatbot exists.")] = None,
) -> Response:
    """Save a raw config, which is then enhanced. With `wait`, return its Result."""
    raw = await _raw_config(request, body, tenant, chatbot_id)
    if raw.chatbot_id != chatbot_id:
        raise Problem(422, "invalid-input", "the body's chatbot_id is not the one in the path")
    try:
        chatbot = await runtime.service.save(raw, revision=0 if if_none_match else revision, replaces=replaces)
    except ConflictError as error:
        raise VersionConflictError(error.cause) if if_none_match else error from None
    if wait is None:
        return AsciiJson(chatbot.model_dump(mode="json"), headers={"etag": f"W/{version_tag(raw.config_hash)}"})
    result = await runtime.service.history.result(chatbot_id, raw.config_hash, tenant_id=raw.tenant_id, wait=wait)
    describe_result(result)
    return await runtime.results.respond(result)


@router.delete("/config/{chatbot_id}", dependencies=ADMIN, status_code=204)
async def delete_config(
    runtime: Running,
    tenant: Tenant,
    chatbot_id: ChatbotId,
    replaces: IfMatch,
    purge: Annotated[bool, Query(description="Erase its history too.")] = False,
    revision: Revision = None,
) -> None:
    """Stop serving a chatbot. Its versions can be restored, unless `purge` is set."""
    await runtime.service.delete(chatbot_id, tenant_id=tenant, purge=purge, revision=revision, replaces=replaces)


@router.post("/enhance", dependencies=ADMIN, response_model=openapi.Result, openapi_extra=documented(openapi.RawConfig))
async def enhance_config(
    request: Request, runtime: Running, tenant: TenantFilter, body: Body, wait: Wait, refresh: Refresh = False
) -> Response:
    """The Result for a raw config that the caller keeps, through the same cache."""
    raw = await _raw_config(request, body, tenant, DEFAULT_CHATBOT)
    result = await runtime.service.load(raw, wait=wait, refresh=refresh)
    describe_result(result)
    return await runtime.results.respond(result)


async def _raw_config(request: Request, body: bytes, tenant: str | None, chatbot_id: str) -> RawConfig:
    """A body may name its tenant, but not against the key or the header."""
    raw = await offload_json(len(body), _parse_config, body, tenant or DEFAULT_TENANT, chatbot_id)
    request.scope["sopguard.tenant"] = request.scope["sopguard.caller"].tenant(raw.tenant_id)
    if tenant not in (None, raw.tenant_id):
        raise Problem(422, "invalid-input", "the body's tenant_id is not the one in X-Tenant-ID")
    return raw


def _parse_config(body: bytes, tenant_id: str, chatbot_id: str) -> RawConfig:
    return RawConfig.from_dict(json_object(body, is_config=True), tenant_id=tenant_id, chatbot_id=chatbot_id)


@router.get("/config/{chatbot_id}/diff", response_model=Diff)
async def diff_config(
    runtime: Running,
    tenant: Tenant,
    chatbot_id: ChatbotId,
    wait: Wait,
    version: Annotated[str | None, Query(description="A config hash, or its start. Default: the current one.")] = None,
    against: Annotated[str | None, Query(description="An earlier version to compare with.")] = None,
) -> Response:
    """Raw against enhanced; or, with `against`, one version against another."""
    make_diff = await stored_diff(runtime.service, tenant, chatbot_id, version, against, wait)
    return AsciiJson(await offload(_encoded, make_diff))


def _encoded(make_diff: Callable[[], Diff]) -> bytes:
    return encode(make_diff().to_dict())


async def stored_diff(
    service: ConfigService, tenant: str, chatbot_id: str, version: str | None, against: str | None, wait: float | None
) -> Callable[[], Diff]:
    """The call that makes the diff, to be run off the event loop."""
    after = await service.history.result(chatbot_id, version or None, tenant_id=tenant, wait=wait)
    if not against:
        return partial(diff_result, after)
    before = await service.history.result(chatbot_id, against, tenant_id=tenant, wait=wait)
    return partial(diff_versions, before, after)


class AgentConfig(Shape):
    instruction: str
    skills: Any


class Performance(Shape):
    tenant_id: str
    chatbot_id: str
    config_hash: str
    original: AgentConfig = Field(alias="originalAgentConfig")


@router.get("/performance/{chatbot_id}", response_model=Performance)
async def original_agent_config(runtime: Running, tenant: Tenant, chatbot_id: ChatbotId) -> Response:
    """The agent as its author wrote it, derived from `basic_settings.instruction` and `skills`."""
    try:
        raw = (await runtime.service.load_by_id(chatbot_id, tenant_id=tenant, wait=0)).raw
    except NotFoundError:  # not saved, but it may have been loaded by value
        raw = await runtime.service.history.raw(chatbot_id, tenant_id=tenant)
    return AsciiJson(await offload_json(len(raw.json_text), _performance, raw))


def _performance(raw: RawConfig) -> bytes:
    skills = raw.to_dict().get("skills")
    original = {"instruction": raw.instruction, "skills": [] if skills is None else skills}
    ids = {"tenant_id": raw.tenant_id, "chatbot_id": raw.chatbot_id, "config_hash": raw.config_hash}
    return encode(ids | {"originalAgentConfig": original})
