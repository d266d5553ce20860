"""What a running app holds: the service, the model client, the answer checker and the keys."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, Self, TypeVar

from sopguard.configs.bounded import FairSlots
from sopguard.configs.service import ConfigService
from sopguard.settings import Settings
from sopguard.store.keys import ApiKey
from sopguard.web.auth.keyring import Keyring
from sopguard.web.lazy import LazyContext
from sopguard.web.responses import ResultResponses
from sopguard.web.telemetry.metrics import Metrics
from sopguard.web.workers import Workers
from sopguard_pipeline.agent.controls.control import Control
from sopguard_pipeline.agent.tools.tool import ToolLike
from sopguard_pipeline.answers.checker import AnswerChecker
from sopguard_pipeline.models.client import Model, ModelClient, connect
from sopguard_pipeline.offload import runner

if TYPE_CHECKING:
    from sopguard.store.opening import StoreAddress

T = TypeVar("T")
log = logging.getLogger(__name__)

_POLL_SECONDS = 0.5
"""How soon a revoked key stops working, and how old a worker's gauges can be."""


@dataclass(frozen=True, slots=True)
class Runtime:
    settings: Settings
    service: ConfigService
    client: ModelClient | None
    checker: AnswerChecker
    keyring: Keyring
    metrics: Metrics
    tools: Sequence[ToolLike]
    controls: Sequence[Control]
    results: ResultResponses = field(default_factory=ResultResponses)
    large_bodies: FairSlots = field(default_factory=lambda: FairSlots(32, 4))
    _parts: dict[object, LazyContext[Any]] = field(default_factory=dict)

    async def part(self, open_part: Callable[[Self], AbstractAsyncContextManager[T]]) -> T:
        """State that some routes keep for the life of the app. `open_part` is entered once, on first use."""
        if open_part not in self._parts:
            self._parts[open_part] = LazyContext(lambda: open_part(self))
        part: LazyContext[T] = self._parts[open_part]
        return await part.get()

    def bounded(self, wait: float | None) -> float | None:
        return None if wait is None else min(wait, self.settings.server.max_wait_seconds)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        await self.keyring.refresh()
        polling = asyncio.create_task(self._poll())
        try:
            yield
        finally:
            polling.cancel()
            await asyncio.wait([polling])
            async with AsyncExitStack() as closing:
                for part in self._parts.values():
                    closing.push_async_callback(part.close)

    async def _poll(self) -> None:
        while True:
            try:
                self.metrics.sample(self.service)
                await self.keyring.refresh()
            except Exception:  # if this loop ended, a revoked key would work for ever
                log.exception("the keys could not be read")
            await asyncio.sleep(_POLL_SECONDS)


@asynccontextmanager
async def open_runtime(
    settings: Settings,
    metrics: Metrics,
    workers: Workers,
    on_first_key: Callable[[ApiKey, str], None],
    *,
    service: ConfigService | None,
    store: "StoreAddress | None",
    model: Model | None,
    tools: Sequence[ToolLike],
    controls: Sequence[Control],
) -> AsyncIterator[Runtime]:
    """Opens what the host did not pass in, and closes only that."""
    async with AsyncExitStack() as stack:
        await stack.enter_async_context(workers.running())
        runner.set(partial(workers.run, ""))  # for what the service does unasked
        guard = settings.agent.empty_response_guard
        client = connect(model, settings.model, guard)
        if client is not None and client is not model:
            stack.push_async_callback(client.aclose)
        if service is None:
            service = await stack.enter_async_context(ConfigService.open(settings, store=store, model=client))
        checker = AnswerChecker(settings.grounding, model_settings=settings.model, guard=guard)
        await stack.enter_async_context(checker)
        await checker.prepare()
        keyring = Keyring(service, on_first_key, may_be_open=settings.server.open)
        runtime = Runtime(settings, service, client, checker, keyring, metrics, tools, controls)
        async with runtime.running():
            yield runtime
