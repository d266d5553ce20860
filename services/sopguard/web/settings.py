"""Settings of the HTTP server."""

from typing import Annotated, Literal

from pydantic import Field

from sopguard_validators.contract.shape import Shape


class ServerSettings(Shape):
    """The `server` section of the settings file."""

    host: str = "127.0.0.1"
    """The address to listen on."""
    open: bool = False
    """Make every caller on this machine an operator, with no key. Loopback only, and never behind a proxy."""
    port: Annotated[int, Field(ge=0, le=65535)] = 8000
    """The port to listen on. With 0, the system picks one, and the log names it."""
    workers: Annotated[int, Field(ge=1)] = 1
    """How many processes serve. Each has a memory cache of its own."""
    work_processes: Annotated[int, Field(ge=0)] = 2
    """Each of those checks small inputs in this many processes, and large ones in as many more. With 0, in threads."""
    work_seconds: Annotated[float, Field(gt=0, allow_inf_nan=False)] = 120
    """A computation that takes longer is stopped."""
    trusted_proxies: tuple[str, ...] = ("127.0.0.1", "::1")
    """The addresses or networks whose `X-Forwarded-For` and `X-Forwarded-Proto` headers are believed."""
    max_body_bytes: Annotated[int, Field(ge=1)] = 8 * 1024 * 1024
    """A larger request body is refused with 413."""
    max_answer_characters: Annotated[int, Field(ge=1)] = 100_000
    """A longer answer is not checked, but refused with 413."""
    max_source_characters: Annotated[int, Field(ge=1)] = 1_000_000
    """The same for its sources, the user's message and the history together."""
    max_wait_seconds: Annotated[float, Field(ge=0)] = 300
    """A longer `?wait=` is cut to this."""
    shutdown_seconds: Annotated[int, Field(ge=0)] = 20
    """How long requests in flight may take to finish after SIGTERM."""
    public_metrics: bool = False
    """Serve `/metrics` without an operator key. The metrics name no tenant or chatbot."""
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    """At `info`, every request is logged but for successful config reads, health checks and scrapes."""
    traces_endpoint: str | None = None
    """Where to send spans by OTLP over HTTP, such as `http://localhost:4318/v1/traces`. Needs the `otel` extra."""
