"""A store whose state is known without asking it."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TypeVar

from sopguard.store.errors import NewerStoreError, StoreDownError
from sopguard.store.migrations import Migration, migrate
from sopguard.store.protocol import Change, Query, R, Store, Where
from sopguard.store.records import Record
from sopguard_validators.contract.errors import StoreError

T = TypeVar("T")

log = logging.getLogger(__name__)

_MOST_AT_ONCE = 32
"""More would queue inside the driver, where the wait counts against the timeout and looks like an outage."""


class MonitoredStore:
    """It touches no record before it has seen the store's version, even if the store was down at the start."""

    def __init__(self, store: Store, on_failure: Callable[[], None]) -> None:
        self.kind = store.kind
        self.up = True
        self.migration = Migration(version=None, latest=len(store.steps))
        self._store = store
        self._on_failure = on_failure
        self._failures = 0
        self._closed = False
        self._slots = asyncio.Semaphore(_MOST_AT_ONCE)
        self._preparing = asyncio.Lock()

    async def prepare(self) -> None:
        """Migrate, once. Raises only if the store's version cannot be read, or is newer than this release."""
        if self._closed:
            raise StoreError("the config service is closed")
        if self.migration.version is not None:
            return
        failures = self._failures
        async with self._preparing:
            if self._failures > failures:
                raise StoreDownError(self.migration.error)
            if self.migration.version is None:
                await self._migrate()

    async def close(self) -> None:
        """Refuse all further use. Whoever opened the store closes it."""
        self._closed = True

    async def get(self, kind: type[R], record_id: str) -> R | None:
        return await self._call(lambda: self._store.get(kind, record_id))

    async def swap(self, record: R, *, announce: bool = False) -> R | None:
        return await self._call(lambda: self._store.swap(record, announce=announce))

    async def remove(self, kind: type[Record], record_id: str) -> None:
        await self._call(lambda: self._store.remove(kind, record_id))

    async def find(self, kind: type[R], query: Query) -> list[R]:
        return await self._call(lambda: self._store.find(kind, query))

    async def scan(self, kind: type[R], query: Query) -> AsyncIterator[R]:
        """Every match, read `query.limit` at a time."""
        while True:
            records = await self.find(kind, query)
            for record in records:
                yield record
            if len(records) < query.limit:
                return
            query = replace(query, after=getattr(records[-1], query.order))

    async def count(self, kind: type[Record], where: Where) -> int:
        return await self._call(lambda: self._store.count(kind, where))

    async def changes(self, cursor: float | None) -> tuple[list[Change], float]:
        """Ahead of the queue, so that a busy replica still hears of changes in time."""
        await self.prepare()
        with self._watching():
            return await self._store.changes(cursor)

    async def _migrate(self) -> None:
        try:
            self.migration = await migrate(self._store)
        except StoreError as error:
            self.migration = self.migration.model_copy(update={"error": str(error)})
            if not isinstance(error, NewerStoreError) or not self.up:  # at the start, that one stops the caller
                self._failed(error)
            raise

    async def _call(self, operation: Callable[[], Awaitable[T]]) -> T:
        await self.prepare()
        failures = self._failures
        async with self._slots:
            if self._failures > failures and not self.up:
                raise StoreDownError("the store went down while this request waited for it")
            with self._watching(), _honouring_cancellation():
                return await operation()

    @contextmanager
    def _watching(self) -> Iterator[None]:
        try:
            yield
        except StoreDownError as error:
            self._failed(error)
            raise
        if not self.up:
            log.warning("the store is up again")
        self.up = True

    def _failed(self, error: StoreError) -> None:
        if self.up:
            log.warning("the store is down, so nothing is saved or shared until it is back: %s", error)
        self.up = False
        self._failures += 1
        self._on_failure()


@contextmanager
def _honouring_cancellation() -> Iterator[None]:
    """PyMongo's async client can swallow a cancellation on Python 3.11, and a loop that calls it would never end."""
    task = asyncio.current_task()
    before = task.cancelling() if task else 0
    try:
        yield
    finally:
        if task and task.cancelling() > before:
            raise asyncio.CancelledError
