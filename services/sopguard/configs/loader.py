"""Loading: from memory if it is current, else by one flight that all who ask share, for as long as each will wait."""

import asyncio
import time
from dataclasses import replace
from typing import TypeAlias

from sopguard.configs.errors import no_chatbot
from sopguard.configs.health import Counters
from sopguard.configs.ledger import Ledger
from sopguard.configs.memory import Entry, Memory, Watch
from sopguard.configs.resolver import Flight, Resolver
from sopguard.configs.tasks import Tasks
from sopguard.settings import Settings
from sopguard.store.errors import StoreDownError
from sopguard_pipeline.enhance.assemble import assemble
from sopguard_validators.contract.config import RawConfig
from sopguard_validators.contract.errors import InputError, StoreError
from sopguard_validators.contract.result import Outcome, Result

FOREVER = float("inf")
_CLOSED = "the config service is closed"

_FlightKey: TypeAlias = tuple[str, str, str, bool, bool]


class Loader:
    def __init__(
        self, memory: Memory, ledger: Ledger, resolver: Resolver, settings: Settings, counters: Counters
    ) -> None:
        self._memory = memory
        self._ledger = ledger
        self._resolver = resolver
        self._settings = settings
        self._counters = counters
        self._tasks = Tasks()
        self._closed = False
        self._flights: dict[_FlightKey, tuple[Flight, asyncio.Task[Entry]]] = {}

    async def load(
        self, raw: RawConfig, *, wait: float | None = None, refresh: bool = False, by_value: bool = False
    ) -> Result:
        if wait is not None and not wait >= 0:
            raise InputError(f"wait must be 0 or more seconds, not {wait}")
        entry = None if refresh else self._remembered(raw, by_value)
        if entry and entry.made.outcome.final:
            return entry.result
        if entry and entry.recheck_at - time.monotonic() >= (wait or 0):
            result = entry.result
        else:
            deadline = time.monotonic() + (self._settings.service.wait_seconds if wait is None else wait)
            if entry:  # the caller will wait for longer than the back-off has to go
                await asyncio.sleep(entry.recheck_at - time.monotonic())
            result, _ = await self._await_flight(raw, deadline, refresh, by_value)
        self._counters.pending_served += result.status == "pending"
        return result

    async def load_by_id(self, tenant_id: str, chatbot_id: str, *, wait: float | None, refresh: bool) -> Result:
        watch = self._memory.watch(tenant_id, chatbot_id)
        raw = watch.saved
        if raw is None or (watch.saved_generation != watch.generation and self._ledger.store.up):
            raw = await self._read_saved(tenant_id, chatbot_id, watch)
        return await self.load(raw, wait=wait, refresh=refresh)

    async def enhance(self, raw: RawConfig, *, refresh: bool = False, by_value: bool = False) -> tuple[Result, bool]:
        """A result that is never pending, and whether it is final."""
        entry = None if refresh else self._remembered(raw, by_value)
        if entry and entry.made.outcome.final:
            return entry.result, True
        result, outcome = await self._await_flight(raw, FOREVER, refresh, by_value)
        if outcome and result.status == "pending":
            result = assemble(raw, outcome, strict=self._settings.strict)
        return result, outcome is not None and outcome.final

    async def close(self) -> None:
        self._closed = True
        await self._tasks.close()

    async def _read_saved(self, tenant_id: str, chatbot_id: str, watch: Watch) -> RawConfig:
        """From the store; if that is down, as it was last seen."""
        try:
            record = await self._ledger.read(tenant_id, chatbot_id)
            if not record.saved:
                raise no_chatbot(tenant_id, chatbot_id, "saved chatbot")
            raw = watch.saved
            if raw is None or raw.config_hash != record.config_hash:
                raw = await self._ledger.raw(record)
        except StoreDownError:
            if watch.saved is None:
                raise
            return watch.saved
        watch.learn_saved(raw, record.generation)
        return raw

    def _remembered(self, raw: RawConfig, by_value: bool) -> Entry | None:
        entry = self._memory.get(raw)
        if entry is None or entry.generation != entry.watch.generation:
            return None
        if entry.recheck_at <= time.monotonic():
            if not entry.made.outcome.final:
                return None
            self._flight(raw, False, by_value)
        self._counters.memory_hits += 1
        return entry

    async def _await_flight(
        self, raw: RawConfig, deadline: float, refresh: bool, by_value: bool
    ) -> tuple[Result, Outcome | None]:
        """Past the deadline, an interim result and no outcome. The deadline is for the model, not the store."""
        while True:
            flight, task = self._flight(raw, refresh, by_value)
            generation = flight.watch.generation
            await flight.answerable.wait()
            if not task.done() and (remaining := deadline - time.monotonic()) > 0:
                await asyncio.wait([task], timeout=None if remaining == FOREVER else remaining)
            if not task.done():
                return await self._resolver.interim(flight), None
            if task.cancelled():
                raise StoreError(_CLOSED)
            # A flight that was already under way may not know of a change that this caller does.
            if (entry := task.result()).generation >= min(generation, flight.watch.generation):
                return entry.result, entry.made.outcome
            refresh = by_value = False

    def _flight(self, raw: RawConfig, refresh: bool, by_value: bool) -> tuple[Flight, asyncio.Task[Entry]]:
        key = raw.tenant_id, raw.chatbot_id, raw.config_hash, refresh, by_value
        if self._closed:
            raise StoreError(_CLOSED)
        if key not in self._flights:
            watch = self._memory.watch(raw.tenant_id, raw.chatbot_id)
            flight = Flight(raw, watch, self._memory.get(raw), refresh, by_value)
            task = self._tasks.start(self._fly(key, flight))
            task.add_done_callback(lambda _: flight.answerable.set())
            self._flights[key] = flight, task
        return self._flights[key]

    async def _fly(self, key: _FlightKey, flight: Flight) -> Entry:
        try:
            entry = await self._resolver.resolve(flight)
        finally:
            del self._flights[key]
        known = flight.known
        if known and known.result == entry.result:
            entry = replace(entry, result=known.result)
        if entry.made.outcome.final:
            flight.watch.last = entry.result
        if entry.made.outcome.final or not flight.refresh:  # a refresh that fails leaves what there was
            self._memory.put(entry)
        return entry
