"""What a route can ask for: the runtime, the caller, the tenant, the chatbot."""

from collections.abc import Awaitable
from contextlib import suppress
from typing import Annotated
from urllib.parse import unquote

from fastapi import Depends, Header, Path, Query, Request
from fastapi.dependencies.models import Dependant
from starlette.types import Scope

from sopguard.web.auth.access import Caller, checked_id, identify
from sopguard.web.lazy import LazyContext
from sopguard.web.problems import Problem
from sopguard.web.runtime import Runtime
from sopguard_validators.contract.config import DEFAULT_TENANT, MAX_ID_LENGTH
from sopguard_validators.contract.findings import quote

__all__ = ["ADMIN", "ChatbotId", "Running", "Runtime", "Tenant", "TenantFilter", "Wait", "Who"]


def runtime_of(request: Request) -> Awaitable[Runtime]:
    lazy: LazyContext[Runtime] = request.app.state.runtime
    return lazy.get()


def tenant_of(request: Request, caller: Caller) -> str | None:
    """The key's tenant, or else the one in `X-Tenant-ID`, if any."""
    named = request.headers.get("x-tenant-id") or None
    if named and not named.isascii():  # headers are read as Latin-1, which some clients mean, while others send UTF-8
        with suppress(UnicodeError):
            named = named.encode("latin-1").decode()
    request.scope["sopguard.tenant"] = tenant = caller.tenant(named)
    return tenant


def tenant_at_work(scope: Scope) -> str:
    """Whose share of the server a request uses, as far as it is known yet. Nobody's, before a key has been checked."""
    caller = scope.get("sopguard.caller")
    return scope.get("sopguard.tenant") or (caller.tenant_id or DEFAULT_TENANT if caller else "")


def chatbot_named(segment: str) -> str:
    """The id in a path, where the gateway has left `%2F` and `%25` escaped."""
    return checked_id(unquote(segment), "the chatbot id")


async def _runtime(request: Request) -> Runtime:
    return await runtime_of(request)


Running = Annotated[Runtime, Depends(_runtime)]


async def authenticate(request: Request, runtime: Running) -> Caller:
    caller = await identify(request, runtime.keyring)
    tenant_of(request, caller)
    return caller


Who = Annotated[Caller, Depends(authenticate)]


async def _require_admin(caller: Who) -> None:
    caller.require("admin")


async def _refuse_stray_parameters(request: Request) -> None:
    """A misspelt `purge` or `revision` must not pass for a request without it."""
    known = _query_parameters(request.scope["route"].dependant)
    for name in request.query_params if request.method != "GET" else ():
        if name not in known:
            takes = ", ".join(sorted(known)) or "none"
            raise Problem(422, "invalid-input", f"there is no parameter {quote(name)}; this route takes {takes}")
        if len(request.query_params.getlist(name)) > 1:
            raise Problem(422, "invalid-input", f"{name} is given twice")


def _query_parameters(route: Dependant) -> set[str]:
    return {field.alias for field in route.query_params}.union(*map(_query_parameters, route.dependencies))


ADMIN = (Depends(_require_admin), Depends(_refuse_stray_parameters))
"""The `dependencies` of a route that a read key may not call, which every write is."""

TENANT_HELP = "The tenant, for an operator key or an open server. Any other key has its own."


async def _tenant_filter(
    request: Request, caller: Who, _: Annotated[str | None, Header(alias="X-Tenant-ID", description=TENANT_HELP)] = None
) -> str | None:
    return tenant_of(request, caller)


TenantFilter = Annotated[str | None, Depends(_tenant_filter)]
"""The tenant, or None for an operator who named none."""


async def _tenant(tenant: TenantFilter) -> str:
    return tenant or DEFAULT_TENANT


Tenant = Annotated[str, Depends(_tenant)]

CHATBOT_HELP = "Percent-encoded: a slash is `%2F`."


async def _chatbot_id(chatbot_id: Annotated[str, Path(description=CHATBOT_HELP)]) -> str:
    return chatbot_named(chatbot_id)


ChatbotId = Annotated[str, Depends(_chatbot_id)]

Seconds = Annotated[
    float | None, Query(ge=0, allow_inf_nan=False, description="Seconds to wait for a model, before `pending`.")
]


async def _wait(runtime: Running, wait: Seconds = None) -> float | None:
    return runtime.bounded(wait)


Wait = Annotated[float | None, Depends(_wait)]

Search = Annotated[
    str, Query(max_length=MAX_ID_LENGTH, description="Part of a tenant's or a chatbot's id, in any case or accents.")
]
After = Annotated[str | None, Query(description="The `next` or `previous` of another page.")]
Limit = Annotated[int, Query(ge=1, le=500, description="The most items to return.")]
