"""One call: its way down the chain of models, within one deadline and one retry budget."""

import asyncio
import logging
import math
import random
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from sopguard_pipeline.models.empty_guard import EmptyStreak
from sopguard_pipeline.models.errors import (
    EmptyReplyError,
    FormatRejectedError,
    OutageError,
    RefusalError,
    RejectedError,
    TruncatedError,
)
from sopguard_pipeline.models.exchange import Completion, Request, Transport
from sopguard_pipeline.models.meter import Meter
from sopguard_pipeline.models.prices import usage_of
from sopguard_pipeline.models.routes import Route
from sopguard_pipeline.models.settings import EmptyResponseGuardSettings, ModelSettings
from sopguard_pipeline.models.wrapping import without_thinking
from sopguard_validators.contract.errors import ProviderError
from sopguard_validators.contract.result import Usage

logger = logging.getLogger("sopguard.models")

FIRST_BACKOFF_SECONDS = 0.5
LONGEST_BACKOFF_SECONDS = 8.0


@dataclass(frozen=True, slots=True)
class Chain:
    """What the calls of one client share."""

    routes: tuple[Route, ...]
    transport: Transport
    settings: ModelSettings
    guard: EmptyResponseGuardSettings
    takes_format: dict[tuple[Route, str], bool] = field(default_factory=dict)
    """The first answer stands: once a format has worked, a rejection is about that one request."""


class Call:
    """`forms` are the same request in ever plainer response formats. With `whole`, a cut reply is an error."""

    def __init__(self, chain: Chain, forms: Sequence[Request], meter: Meter | None, *, whole: bool = False) -> None:
        self._chain = chain
        self._forms = forms
        self._meter = Meter(within=meter)
        self._whole = whole
        self._retries_used = 0

    @property
    def usage(self) -> Usage:
        return self._meter.usage

    async def run(self, within_seconds: float = math.inf) -> tuple[Route, Completion]:
        routes, clock = self._chain.routes, asyncio.get_running_loop().time
        await self._chain.transport.prepare(routes[0])
        deadline = clock() + min(self._chain.settings.deadline_seconds, within_seconds)
        failures: list[ProviderError] = []
        for index, route in enumerate(routes):
            if failures:
                logger.warning("%s; trying %s", failures[-1], route.model)
            # An even share of what is left, so that a model that hangs cannot starve its fallbacks.
            share = (deadline - clock()) / (len(routes) - index)
            try:
                async with asyncio.timeout(share):
                    return route, await self._ask(route, clock() + share)
            except TimeoutError:
                failures.append(OutageError(f"{route.model} did not answer within the deadline ({share:.3g} s)"))
            except (OutageError, RejectedError, EmptyReplyError) as failure:
                failures.append(failure)
        # If any model may come back, the call is worth making again later, and the caller should know.
        raise next((failure for failure in failures if isinstance(failure, OutageError)), failures[-1])

    async def _ask(self, route: Route, deadline: float) -> Completion:
        streak = EmptyStreak(self._chain.guard)
        while True:
            try:
                completion, cost = await self._send_in_accepted_form(route)
            except OutageError as outage:
                streak.interrupt()
                await self._wait_out(outage, deadline)
                continue
            if completion.refused:
                raise RefusalError(route.model)
            if self._whole and completion.finish_reason == "length" and completion.generated:
                raise TruncatedError(route.model, completion.text)
            if completion.tool_calls or without_thinking(completion.text).strip():
                if streak.attempts:
                    logger.warning("%s, then answered", EmptyReplyError(route.model, streak.attempts, streak.cost_usd))
                return completion
            if not streak.allows_retry(completion, cost):
                raise EmptyReplyError(route.model, streak.attempts, streak.cost_usd)

    async def _wait_out(self, outage: OutageError, deadline: float) -> None:
        """Wait for the next try, or raise the outage if the budget or the deadline leaves none."""
        backoff = min(FIRST_BACKOFF_SECONDS * 2 ** min(self._retries_used, 16), LONGEST_BACKOFF_SECONDS)
        wait = backoff * random.uniform(0.5, 1) if outage.retry_after is None else outage.retry_after
        if self._retries_used >= self._chain.settings.retries or asyncio.get_running_loop().time() + wait >= deadline:
            raise outage
        self._retries_used += 1
        logger.info("%s; trying again in %.1f s", outage, wait)
        await self._chain.transport.pause(wait)

    async def _send_in_accepted_form(self, route: Route) -> tuple[Completion, float | None]:
        *preferred, plainest = self._forms
        takes_format = self._chain.takes_format
        refused = []
        for form in preferred:
            key = route, (form.response_format or {})["type"]
            if takes_format.get(key, True):
                try:
                    answer = await self._send(route, form)
                except FormatRejectedError:
                    refused.append(key)
                else:
                    takes_format[key] = True
                    return answer
        answer = await self._send(route, plainest)
        # Only a plainer request that works shows that the format was the cause.
        for key in refused:
            takes_format.setdefault(key, False)
        return answer

    async def _send(self, route: Route, form: Request) -> tuple[Completion, float | None]:
        usage = Usage(model_calls=1)
        try:
            completion = await self._chain.transport.send(route, replace(form, model=route.model))
            usage = await asyncio.to_thread(usage_of, route, completion.tokens)
        finally:
            self._meter.add(usage)
        return completion, usage.cost_usd
