"""How hard one process may press the provider: two caps, and one back-off for all its work."""

import asyncio
import logging
import random
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from weakref import WeakValueDictionary

from sopguard.configs.health import Counters
from sopguard.configs.settings import ServiceSettings
from sopguard_pipeline.models.errors import OutageError, RejectedError
from sopguard_validators.contract.errors import ProviderError

log = logging.getLogger(__name__)

_PATIENCE = 3
"""After this many failures in a row, requests fail at once instead of waiting out the pause."""
_LONGEST_RETRY_AFTER = 600
_FAULTS_OF_ONE_REQUEST = (400, 413, 422)


class Throttle:
    def __init__(self, settings: ServiceSettings, counters: Counters) -> None:
        self._settings = settings
        self._counters = counters
        self._slots = asyncio.Semaphore(settings.max_model_calls)
        self._tenant_slots: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()
        self._probe = asyncio.Lock()
        self._failures = 0
        self._until = 0.0
        self._cause = ""

    @property
    def backing_off(self) -> bool:
        return self._failures > 0

    @property
    def pause(self) -> float:
        """Seconds until the provider may be tried again."""
        return max(0.0, self._until - time.monotonic())

    @asynccontextmanager
    async def slot(self, tenant_id: str) -> AsyncIterator[None]:
        """The tenant's own queue comes first, so that its backlog takes no place in everyone's."""
        own = self._tenant_slots.setdefault(tenant_id, asyncio.Semaphore(self._settings.max_model_calls_per_tenant))
        async with own, self._slots:
            yield

    @asynccontextmanager
    async def gate(self) -> AsyncIterator[None]:
        """Around one model request. After a failure, one request at a time finds out if the provider is back."""
        if self._failures:
            async with self._probe:
                if self._failures:
                    await self._wait_out_pause()
                    with self._watching():
                        yield
                    return
        with self._watching():
            yield

    async def _wait_out_pause(self) -> None:
        pause = self.pause
        if pause and (self._failures >= _PATIENCE or pause > self._settings.max_backoff_seconds):
            raise OutageError(self._cause, retry_after=pause)
        await asyncio.sleep(pause)

    @contextmanager
    def _watching(self) -> Iterator[None]:
        failures = self._failures
        try:
            yield
        except ProviderError as error:
            if not _concerns_all(error):
                self._recover(failures)
            else:
                self._counters.provider_failures += 1
                if self._failures == failures:  # requests that fail together count once
                    self._back_off(error)
            raise
        self._recover(failures)

    def _recover(self, failures_at_start: int) -> None:
        """A request that began before the failure says nothing of the time after it."""
        if self._failures == failures_at_start:
            self._failures, self._until = 0, 0.0

    def _back_off(self, error: ProviderError) -> None:
        doubled = self._settings.backoff_seconds * 2 ** min(self._failures, 30)
        pause = min(doubled, self._settings.max_backoff_seconds) * random.uniform(0.75, 1)
        if isinstance(error, OutageError) and error.retry_after:
            pause = max(pause, min(error.retry_after, _LONGEST_RETRY_AFTER))
        self._failures += 1
        self._until = time.monotonic() + pause
        self._cause = _summary(error)
        log.warning("%s; backing off for %.1f s", self._cause, pause)


def _summary(error: ProviderError) -> str:
    """For the log and for every tenant, so without the provider's own message, which may quote one tenant's SOP."""
    if isinstance(error, RejectedError):
        return f"the provider refuses requests (HTTP {error.status}): check its key, its quota and the model's name"
    return "the provider is down, busy or too slow"


def _concerns_all(error: ProviderError) -> bool:
    if isinstance(error, RejectedError):
        return error.status not in _FAULTS_OF_ONE_REQUEST
    return isinstance(error, OutageError)
