"""A short way to the one route that a platform calls on every message."""

from collections.abc import Awaitable, Callable

from fastapi import Request, Response
from fastapi.routing import APIRoute
from opentelemetry import trace
from starlette.routing import Match
from starlette.types import ASGIApp, Receive, Scope, Send

from sopguard_validators.contract.errors import SopguardError


class Shortcut:
    """Calls a route that takes only the request, past FastAPI's inner layers, which cost more than a warm load does."""

    def __init__(
        self, app: ASGIApp, route: APIRoute, refuse: Callable[[Request, Exception], Awaitable[Response]]
    ) -> None:
        self.app = app
        self._route = route
        self._refuse = refuse

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        match, matched = self._route.matches(scope)
        if match is not Match.FULL or trace.get_current_span().is_recording():  # it is the router that names a span
            await self.app(scope, receive, send)
            return
        scope.update(matched)
        request = Request(scope, receive)
        try:
            response = await self._route.endpoint(request)
        except SopguardError as error:
            response = await self._refuse(request, error)
        await response(scope, receive, send)
