"""The FastAPI app: the routes, the console, and how both report errors."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import partial
from importlib.metadata import version
from typing import TYPE_CHECKING

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from sopguard.configs.service import ConfigService
from sopguard.settings import Settings
from sopguard.store.keys import ApiKey
from sopguard.web.console import routes as console
from sopguard.web.console.signin import print_first_key
from sopguard.web.console.visit import Pages
from sopguard.web.context import authenticate
from sopguard.web.disconnects import StopOnDisconnect
from sopguard.web.gateway import Gateway
from sopguard.web.lazy import LazyContext
from sopguard.web.openapi import complete
from sopguard.web.problems import problem_for
from sopguard.web.responses import AsciiJson
from sopguard.web.routes import chat, configs, evaluation, ground, health, history, review
from sopguard.web.runtime import Runtime, open_runtime
from sopguard.web.shortcut import Shortcut
from sopguard.web.telemetry.metrics import Metrics
from sopguard.web.workers import Workers
from sopguard_pipeline.agent.controls.control import Control
from sopguard_pipeline.agent.tools.tool import ToolLike
from sopguard_pipeline.models.client import Model
from sopguard_validators.contract.errors import InputError, SopguardError
from sopguard_validators.contract.shape import JsonObject

if TYPE_CHECKING:
    from sopguard.store.opening import StoreAddress

PREFIX = "/api/v1"


def create_app(
    settings: Settings | None = None,
    *,
    store: "StoreAddress | None" = None,
    model: Model | None = None,
    service: ConfigService | None = None,
    tools: Sequence[ToolLike] = (),
    controls: Sequence[Control] = (),
    open: bool = False,
) -> FastAPI:
    """The app that `sopguard serve` runs, for any ASGI server or to mount in another app.

    `store` and `model` are as for `ConfigService.open`. A host that has a service open already passes it as `service`,
    and closes it itself. `tools` and `controls` join those that the settings declare.
    It needs a key, and on a store that has none it makes one and prints it. `open` is the setting `server.open`.
    """
    if service is not None and store is not None:
        raise InputError("pass `service` or `store`, not both: a service has its store")
    settings = settings or (service.settings if service else Settings())
    if open:
        settings = settings.model_copy(update={"server": settings.server.model_copy(update={"open": True})})
    metrics, workers = Metrics(), Workers(settings.server)
    app = _App(
        title="sopguard",
        summary="The bot runs the SOP as written, or someone is told why it cannot.",
        description="Send a key as `Authorization: Bearer KEY`. Errors are RFC 9457 problem documents.",
        version=version("sopguard"),
        lifespan=_lifespan,
        default_response_class=AsciiJson,
        generate_unique_id_function=lambda route: route.name,
        docs_url=None,  # FastAPI's pages load scripts from other hosts; the console has its own /docs
        redoc_url=None,
        telemetry={"logs": False, "operation_spans": False},  # both record errors' text, which may quote an SOP
    )
    app.state.url = ""  # where the app is reached, if whoever runs it knows

    def announce(key: ApiKey, secret: str) -> None:
        print_first_key(key, secret, app.state.url)

    opening = partial(open_runtime, service=service, store=store, model=model, tools=tools, controls=controls)
    app.state.runtime = LazyContext(partial(opening, settings, metrics, workers, announce))
    load_route = configs.load_route(PREFIX)
    app.router.routes.append(load_route)
    app.add_middleware(StopOnDisconnect)
    app.add_middleware(Shortcut, route=load_route, refuse=_refuse)
    app.add_middleware(Gateway, metrics=metrics, workers=workers)
    for kind in (SopguardError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _refuse)

    for module in (configs, history, review, ground, chat, evaluation):
        app.include_router(module.router, prefix=PREFIX, dependencies=[Depends(authenticate)])
    app.include_router(health.router, prefix=PREFIX)
    app.include_router(health.metrics_router)
    app.include_router(console.router, include_in_schema=False)
    return app


class _App(FastAPI):
    def openapi(self) -> JsonObject:
        return complete(super().openapi())


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    lazy: LazyContext[Runtime] = app.state.runtime
    try:
        runtime = await lazy.get()
        await runtime.part(chat.open_agents)  # a bad tool or control stops the start, not the first conversation
        yield
    finally:
        await lazy.close()


async def _refuse(request: Request, error: Exception) -> Response:
    problem = problem_for(error)
    request.scope["sopguard.problem"] = problem.code
    if request.scope["path"].endswith("/chat/completions"):  # where OpenAI's clients look for the cause
        return problem.response(error={"message": problem.detail, "code": problem.code})
    return console.error_page(request, problem) if Pages(request).is_console else problem.response()
