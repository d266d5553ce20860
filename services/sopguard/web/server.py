"""Running the app under uvicorn, in one process or several."""

import asyncio
import logging
import os
import signal
import socket
import sys
from functools import partial
from tempfile import TemporaryDirectory

import uvicorn
from fastapi import FastAPI
from uvicorn.config import STARTUP_FAILURE
from uvicorn.supervisors import Multiprocess

from sopguard.settings import Settings
from sopguard.web.app import create_app
from sopguard.web.auth.access import is_loopback
from sopguard.web.telemetry.logs import configure_logging
from sopguard.web.telemetry.metrics import SHARED_FOLDER_VARIABLE
from sopguard.web.telemetry.traces import export_spans
from sopguard_validators.contract.errors import InputError, RunError

log = logging.getLogger(__name__)


def serve(settings: Settings, store: str | None) -> None:
    """Serve until SIGTERM or Ctrl-C, then let requests in flight finish."""
    server = settings.server
    for stop in (signal.SIGINT, signal.SIGTERM):  # uvicorn raises the signal again once it has shut down
        signal.signal(stop, lambda *_: sys.exit(0))
    if server.open and not is_loopback(server.host):
        raise InputError(f"an open server listens on loopback only, not on {server.host or 'every address'}")
    app = _app_for_process(settings, store)
    config = uvicorn.Config(
        partial(_app_for_process, settings, store) if server.workers > 1 else lambda: app,
        factory=True,
        workers=server.workers,
        log_config=None,
        access_log=False,
        server_header=False,
        ws="none",
        lifespan="on",
        forwarded_allow_ips=list(server.trusted_proxies),
        timeout_graceful_shutdown=server.shutdown_seconds,
        timeout_worker_healthcheck=60,  # a worker's imports take seconds, and longer on a busy machine
    )
    with _bind(server.host, server.port) as listener:
        host = f"[{server.host}]" if ":" in server.host else server.host
        url = app.state.url = f"http://{host}:{listener.getsockname()[1]}"
        asyncio.run(_rehearse(app))
        listener.listen()
        log.info("listening", extra={"url": url, "console": f"{url}/console", "workers": server.workers})
        try:
            if server.workers > 1:
                _supervise(config, listener)
            else:
                _run(config, listener)
        finally:
            log.info("stopped")


def _app_for_process(settings: Settings, store: str | None) -> FastAPI:
    configure_logging(settings.server.log_level)
    if settings.server.traces_endpoint:
        export_spans(settings.server.traces_endpoint)
    return create_app(settings, store=store)


async def _rehearse(app: FastAPI) -> None:
    """Start the app once before listening: migrations then run once, and a bad setting is one line, not a crash."""
    async with app.router.lifespan_context(app):
        pass


def _bind(host: str, port: int) -> socket.socket:
    # asyncio turns Nagle's algorithm off only on a socket that names TCP, which `socket.create_server` does not.
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    if os.name == "posix":
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        raise InputError(f"cannot listen on {host} port {port}: {error.strerror}") from None
    return listener


def _run(config: uvicorn.Config, listener: socket.socket) -> None:
    server = uvicorn.Server(config)
    server.run([listener])
    if not server.started:
        raise RunError("the server could not start; the log says why")


def _supervise(config: uvicorn.Config, listener: socket.socket) -> None:
    with TemporaryDirectory(prefix="sopguard-metrics-") as folder:
        os.environ.setdefault(SHARED_FOLDER_VARIABLE, folder)  # the library reads it when a worker imports it
        supervisor = Multiprocess(config, sockets=[listener])
        supervisor.run()
    if any(worker.exitcode == STARTUP_FAILURE for worker in supervisor.processes):
        raise RunError("a worker could not start; the log says why")
