"""What every request passes through: it gets an id and workers, is timed and logged, and never ends in a bare 500."""

import logging
import os
import re
from time import perf_counter
from urllib.parse import unquote

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sopguard.web.context import tenant_at_work
from sopguard.web.problems import problem_for
from sopguard.web.telemetry.logs import place_of
from sopguard.web.telemetry.metrics import Metrics
from sopguard.web.telemetry.traces import trace_id
from sopguard.web.workers import Workers
from sopguard_pipeline.offload import runner

log = logging.getLogger("sopguard.requests")

_REQUEST_ID = re.compile(rb"[\w.:=-]{1,128}")
_ROUTINE = frozenset({"load_config", "health", "metrics", "static_file"})
"""Routes that are read all day long, so a success is logged only at `debug`."""


class Gateway:
    """Plain ASGI middleware, since a warm read costs little more than this does."""

    def __init__(self, app: ASGIApp, metrics: Metrics, workers: Workers) -> None:
        self.app = app
        self._metrics = metrics
        self._workers = workers

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        started = perf_counter()
        scope = {**scope, "path": _routing_path(scope), "route": None}
        request_id = _request_id(scope)
        status = 0

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message.get("headers", ()), (b"x-request-id", request_id)]
            await send(message)

        outer_runner = runner.set(lambda call: self._workers.run(tenant_at_work(scope), call))
        try:
            await self.app(scope, receive, send_with_id)
        except Exception as error:
            log.error("request failed", extra={"request_id": request_id.decode(), **place_of(error)})
            if not status:
                await problem_for(error).response()(scope, receive, send_with_id)
        finally:
            runner.reset(outer_runner)
            self._record(scope, request_id, status, perf_counter() - started)

    def _record(self, scope: Scope, request_id: bytes, status: int, seconds: float) -> None:
        route = scope["route"].name if scope["route"] else "unmatched"
        self._metrics.count_request(scope["method"], route, status, seconds)
        routine = status < 400 and route in _ROUTINE
        level = logging.DEBUG if routine else logging.WARNING if status >= 500 else logging.INFO
        if not log.isEnabledFor(level):
            return
        # The path and query are left out: a caller may have put anything there, a key included.
        caller = scope.get("sopguard.caller")
        chatbot = scope.get("path_params", {}).get("chatbot_id") if caller else None
        fields = {
            "method": scope["method"],
            "route": route,
            "status": status,
            "ms": round(seconds * 1000, 1),
            "problem": scope.get("sopguard.problem"),
            "key_id": caller and caller.key_id,
            "tenant_id": scope.get("sopguard.tenant"),
            "chatbot_id": chatbot and unquote(chatbot),
            "request_id": request_id.decode(),
            "trace_id": trace_id(),
        }
        log.log(level, "request", extra=fields)


def _routing_path(scope: Scope) -> str:
    """The path with `%2F` and `%25` still escaped. Decoded, the chatbot `a/diff` would be the diff of `a`."""
    path: str = scope["path"]
    if b"%" not in (raw := scope.get("raw_path") or b""):
        return path
    segments = [unquote(segment) for segment in raw.split(b"/")]
    if "/".join(segments) != path:  # a host has rewritten it
        segments = path.split("/")
    return "/".join(segment.replace("%", "%25").replace("/", "%2F") for segment in segments)


def _request_id(scope: Scope) -> bytes:
    for name, value in scope["headers"]:
        if name == b"x-request-id" and _REQUEST_ID.fullmatch(value):
            return bytes(value)
    return os.urandom(8).hex().encode()
