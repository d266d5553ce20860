"""What a load does when memory cannot answer: read the store, get the work done, and record what came of it."""

import asyncio
import logging
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

from sopguard.configs.decision import Decision
from sopguard.configs.health import Counters
from sopguard.configs.hooks import Hooks
from sopguard.configs.ledger import Ledger, listing, make_current
from sopguard.configs.memory import Entry, Watch
from sopguard.configs.outcomes import Made, cached_record, causes, read, usable
from sopguard.configs.work import Work
from sopguard.settings import Settings
from sopguard.store.errors import RecordRefusedError, StoreDownError
from sopguard.store.records import CachedRecord, ChatbotRecord, record_id
from sopguard_pipeline.enhance.assemble import assemble, pending
from sopguard_pipeline.enhance.codes import PENDING
from sopguard_validators.contract.config import RawConfig
from sopguard_validators.contract.errors import StoreError
from sopguard_validators.contract.findings import Status
from sopguard_validators.contract.result import Outcome, Result

log = logging.getLogger(__name__)

_LONGEST_RETRY_SECONDS = 300
_MOST_AT_THE_STORE = 16
"""When a whole fleet misses at once, flights take turns, so that saves and lease renewals do not queue behind them."""


@dataclass(slots=True)
class Flight:
    """One resolution, shared by every load that waits for it."""

    raw: RawConfig
    watch: Watch
    known: Entry | None
    """What memory had."""
    refresh: bool
    by_value: bool
    """The caller brought the config, so it is recorded, and is the current one unless another is saved."""
    made: Made | None = None
    spoiled: str | None = None
    """The run of the model behind a stored result that will not do."""
    last: Result | None = None
    """What was served for the chatbot before."""
    interim: tuple[int, Result] | None = None
    """A generation, and what to serve at it while the model works."""
    answerable: asyncio.Event = field(default_factory=asyncio.Event)
    """Set once there is an interim result, or the flight is over."""


class Resolver:
    def __init__(self, ledger: Ledger, work: Work, hooks: Hooks, settings: Settings, counters: Counters) -> None:
        self._ledger = ledger
        self._store = ledger.store
        self._work = work
        self._hooks = hooks
        self._strict = settings.strict
        self._settings = settings.service
        self._counters = counters
        self._turns = asyncio.Semaphore(_MOST_AT_THE_STORE)

    async def resolve(self, flight: Flight) -> Entry:
        if flight.known and not flight.known.stored and not flight.refresh and flight.known.made.outcome.final:
            flight.made = flight.known.made
        try:
            while True:
                async with self._turns:
                    if not self._store.up:
                        break
                    if entry := await self._through_store(flight):
                        return entry
                if flight.made is None:
                    flight.made = await self._work.obtain(flight.raw, refresh=flight.refresh, spoiled=flight.spoiled)
        except StoreError as error:
            if not isinstance(error, StoreDownError):
                log.error("%s/%s is served without the store: %s", *_names(flight.raw), error)
        return await self._without_store(flight)

    async def stored(self, raw: RawConfig) -> tuple[CachedRecord | None, Made | None]:
        """The store's record of a config, and its outcome if that will do."""
        cached = await self._store.get(CachedRecord, record_id(*_names(raw), raw.config_hash))
        made = await usable(cached, raw.instruction)
        return cached, None if made and made.work_id is None and self._work.has_model else made

    async def interim(self, flight: Flight) -> Result:
        """What to serve while the model works. An admin may decide meanwhile."""
        if flight.interim is None or flight.interim[0] != flight.watch.generation:
            if flight.interim and self._store.up:
                with suppress(StoreError):
                    await self._ledger.read(*_names(flight.raw))
            generation, stored = flight.watch.generation, flight.watch.decision
            flight.interim = generation, await asyncio.to_thread(self._make_interim, flight, stored)
        return flight.interim[1]

    async def would_hold(self, raw: RawConfig, outcome: Outcome) -> bool:
        result, _ = await _serve(raw, outcome, (await self._ledger.read(*_names(raw))).decision)
        return self._as_served(result, Made(outcome)).status == "held"

    async def _through_store(self, flight: Flight) -> Entry | None:
        """None if the work has yet to be done, or another process wrote first. Then this must run again."""
        raw = flight.raw
        # In this order, an entry is never of a later generation than its content.
        record = await self._ledger.read(*_names(raw))
        if record.saved and record.config_hash == raw.config_hash:
            flight.watch.learn_saved(raw, record.generation)
        cached, made = await self.stored(raw)
        if made and not flight.refresh:
            self._counters.store_hits += flight.made is None
        elif (made := flight.made) is None:
            self._counters.misses += 1
            if self._work.has_model:
                await self._record(flight, record, None, {})
                await self._prepare_interim(flight, await self._last_settled(record) or flight.watch.last)
            flight.spoiled = cached.work_id if cached else None
            return None

        if not made.outcome.final:
            return await self._unfinished(flight, made, record.generation)
        result, decided = await _serve(raw, made.outcome, record.decision)
        if (flight.by_value or record.config_hash) and not await self._cache(result, made, cached, decided):
            return None
        if flight.refresh:
            record = await self._announce_refresh(raw, record)
        served = self._as_served(result, made)
        fields = await listing(result, decided=decided, by_model=made.work_id is not None)
        if await self._record(flight, record, result.status, fields) and result.status != "ok":
            self._hooks.flagged(served)
        return Entry(served, made, flight.watch, record.generation, time.monotonic() + self._settings.recheck_seconds)

    async def _without_store(self, flight: Flight) -> Entry:
        """Serve what memory has, or else make it here. Either way, look at the store again soon."""
        watch, known = flight.watch, flight.known
        generation, recheck_at = watch.generation, time.monotonic() + self._settings.poll_seconds
        if known and known.made.outcome.final and known.generation == generation and not flight.refresh:
            return replace(known, recheck_at=recheck_at)
        if flight.made:
            made = flight.made
        elif known and known.made.outcome.final and not flight.refresh:
            made = known.made
        else:
            self._counters.misses += 1
            if self._work.has_model:
                await self._prepare_interim(flight, watch.last)
            made = await self._work.obtain(flight.raw, refresh=flight.refresh)
        if not made.outcome.final:
            return await self._unfinished(flight, made, generation)
        result, _ = await _serve(flight.raw, made.outcome, watch.decision)
        return Entry(self._as_served(result, made), made, watch, generation, recheck_at, stored=False)

    async def _unfinished(self, flight: Flight, made: Made, generation: int) -> Entry:
        """A failure of the provider waits for the provider; one of this text alone waits longer each time."""
        result = await self.interim(flight)
        if result.status == "pending":
            result = replace(result, findings=(*result.findings, *map(PENDING.found, causes(made.outcome.findings))))
        failures = flight.known.failures + 1 if flight.known else 1
        pause = min(self._settings.backoff_seconds * 2 ** min(failures - 1, 30), _LONGEST_RETRY_SECONDS)
        if self._work.throttle.backing_off:
            failures, pause = 0, min(self._work.throttle.pause, self._settings.max_backoff_seconds)
        else:
            log.warning("the model failed on %s/%s; its result's findings say why", *_names(flight.raw))
        return Entry(result, made, flight.watch, generation, time.monotonic() + pause, failures=failures)

    async def _prepare_interim(self, flight: Flight, last: Result | None) -> None:
        flight.last = last
        await self.interim(flight)
        flight.answerable.set()

    def _make_interim(self, flight: Flight, stored: str | None) -> Result:
        decision = Decision.standing(stored, flight.raw.instruction, None)
        return decision.serve(flight.raw, None) if decision else pending(flight.raw, flight.last, strict=self._strict)

    async def _last_settled(self, record: ChatbotRecord) -> Result | None:
        """What was served before, even if it was made under an earlier cache version."""
        if record.settled_hash is None:
            return None
        raw = await self._ledger.raw(record, record.settled_hash)
        made = read(await self._store.get(CachedRecord, record_id(record.id, raw.config_hash)), raw.instruction)
        if made is None:
            return None
        result, _ = await _serve(raw, made.outcome, record.decision)
        return self._as_served(result, made)

    async def _cache(self, result: Result, made: Made, cached: CachedRecord | None, decided: bool) -> bool:
        """False if another process wrote first."""
        wanted = cached_record(result, made, cached.revision if cached else 0, decided=decided)
        try:
            return wanted == cached or await self._store.swap(wanted) is not None
        except RecordRefusedError as error:
            log.warning("the result of %s/%s is not cached: %s", *_names(result.raw), error)
            return True

    async def _announce_refresh(self, raw: RawConfig, record: ChatbotRecord) -> ChatbotRecord:
        """The record as the result in hand knows it: up to date only if nothing else was announced meanwhile."""
        announced = await self._ledger.update(*_names(raw), lambda latest: latest, announce=True)
        return announced if announced.generation == record.generation + 1 else record

    async def _record(
        self, flight: Flight, seen: ChatbotRecord, status: Status | None, fields: Mapping[str, object]
    ) -> bool:
        """Bring the history and the listing up to date. True if this changed the version's status."""
        raw, by_value = flight.raw, flight.by_value
        if not by_value and seen.config_hash is None:  # deleted meanwhile
            return False

        def edit(record: ChatbotRecord) -> ChatbotRecord:
            if by_value and not record.saved:
                record = make_current(record, raw)
            if record.config_hash == raw.config_hash and record.generation == seen.generation:
                return record.changed(**fields)
            return record

        turned = await self._ledger.keep_version(raw, status)
        if edit(seen) != seen:
            await self._ledger.update(*_names(raw), edit)
        flight.by_value = False  # a slow flight must not make its config the current one again when it ends
        return turned

    def _as_served(self, result: Result, made: Made) -> Result:
        """`strict` is applied here and never stored, so that replicas may differ on it."""
        return assemble(result.raw, made.outcome, strict=True) if self._strict and result.status == "review" else result


async def _serve(raw: RawConfig, outcome: Outcome, stored: str | None) -> tuple[Result, bool]:
    """The result, and whether a decision shaped it."""
    if stored and (decision := await asyncio.to_thread(Decision.standing, stored, raw.instruction, outcome)):
        return await asyncio.to_thread(decision.serve, raw, outcome), True
    return assemble(raw, outcome), False


def _names(raw: RawConfig) -> tuple[str, str]:
    return raw.tenant_id, raw.chatbot_id
