"""Getting the outcome for an instruction text, with the model paid once per tenant and text across the fleet."""

import asyncio
from contextlib import suppress
from typing import NamedTuple

from sopguard.configs.health import Counters
from sopguard.configs.lease import Lease
from sopguard.configs.outcomes import Made, digest, usable
from sopguard.configs.recent import Recent
from sopguard.configs.settings import ServiceSettings
from sopguard.configs.tasks import Tasks
from sopguard.configs.throttle import Throttle
from sopguard.store.monitor import MonitoredStore
from sopguard.store.records import WorkRecord
from sopguard_pipeline.enhance.enhancer import Enhancer
from sopguard_validators.contract.config import RawConfig
from sopguard_validators.contract.errors import StoreError
from sopguard_validators.contract.result import CONFIG_CACHE_VERSION, Outcome

_FIRST_PAUSE, _LONGEST_PAUSE = 0.02, 0.25
_TRIALS_KEPT, _TRIAL_BYTES_KEPT = 64, 10_000_000


class _Job(NamedTuple):
    tenant_id: str
    instruction: str
    refresh: bool
    spoiled: str | None
    """A run of the model whose outcome will not do."""


class Work:
    def __init__(
        self, store: MonitoredStore, enhancer: Enhancer, has_model: bool, settings: ServiceSettings, counters: Counters
    ) -> None:
        self.enhancer = enhancer
        self.has_model = has_model
        self.throttle = Throttle(settings, counters)
        self._store = store
        self._settings = settings
        self._counters = counters
        self._tasks = Tasks()
        self._jobs: dict[_Job, asyncio.Task[Made]] = {}
        self._tried = Recent[tuple[str, str], Outcome](_TRIALS_KEPT, _TRIAL_BYTES_KEPT)

    @property
    def running(self) -> int:
        return len(self._jobs)

    async def obtain(self, raw: RawConfig, *, refresh: bool = False, spoiled: str | None = None) -> Made:
        job = _Job(raw.tenant_id, raw.instruction, refresh, spoiled)
        if (task := self._jobs.get(job)) is None:
            task = self._jobs[job] = self._tasks.start(self._run(job))
        return await asyncio.shield(task)

    async def try_out(self, raw: RawConfig) -> Outcome:
        """Work that stays out of the store. The latest is remembered, so that looking at it again costs nothing."""
        key = raw.tenant_id, raw.instruction
        if (outcome := self._tried.get(key)) is None:
            async with self.throttle.slot(raw.tenant_id):
                outcome = self._tried.get(key) or await self._enhance(raw.instruction)
            if outcome.final:
                self._tried.put(key, outcome, 2 * len(raw.instruction))
        return outcome

    async def stored(self, raw: RawConfig) -> Made | None:
        """The outcome that `obtain` would reuse."""
        return await usable(await self._read(raw.tenant_id, raw.instruction), raw.instruction)

    async def close(self) -> None:
        await self._tasks.close()

    async def _run(self, job: _Job) -> Made:
        lease = Lease(self._store, self._settings.lease_seconds)
        try:
            if self._store.up:
                with suppress(StoreError):
                    return await self._share(job, lease)
            # With no store there is no lease: paying once in each process is better than serving nothing.
            async with self.throttle.slot(job.tenant_id):
                return await self._make(job, lease)
        finally:
            del self._jobs[job]

    async def _share(self, job: _Job, lease: Lease) -> Made:
        record = await self._read(job.tenant_id, job.instruction)
        spoiled = record.work_id if job.refresh else job.spoiled
        pause = _FIRST_PAUSE
        while True:
            if record.work_id != spoiled and (made := await usable(record, job.instruction)):
                return made
            if not self.has_model:
                return await self._make(job, lease)
            if lease.free(record) and (made := await self._enhance_under(lease, record, job)):
                return made
            await asyncio.sleep(pause)
            pause = min(pause * 2, _LONGEST_PAUSE)
            record = await self._read(job.tenant_id, job.instruction)

    async def _enhance_under(self, lease: Lease, record: WorkRecord, job: _Job) -> Made | None:
        """None if another process won the lease, or took it over. The slot comes first: a queue holds no leases."""
        async with self.throttle.slot(job.tenant_id), lease.take(record) as won:
            if not won:
                return None
            made = await self._make(job, lease)
            with suppress(StoreError):
                if made.outcome.final and not await lease.release(record.id, made.fields(job.instruction)):
                    return None
            return made

    async def _make(self, job: _Job, lease: Lease) -> Made:
        return Made(await self._enhance(job.instruction), lease.holder if self.has_model else None)

    async def _enhance(self, instruction: str) -> Outcome:
        outcome = await self.enhancer.enhance(instruction, gate=self.throttle.gate)
        self._counters.enhancements += 1
        self._counters.model_calls += outcome.usage.model_calls
        self._counters.input_tokens += outcome.usage.input_tokens
        self._counters.output_tokens += outcome.usage.output_tokens
        return outcome

    async def _read(self, tenant_id: str, instruction: str) -> WorkRecord:
        blank = work_record(tenant_id, instruction)
        return await self._store.get(WorkRecord, blank.id) or blank


def work_record(tenant_id: str, instruction: str) -> WorkRecord:
    """The cache version is part of the key, so that two releases in one fleet do not undo each other's work."""
    return WorkRecord(tenant_id=tenant_id, instruction_hash=digest(instruction), cache_version=CONFIG_CACHE_VERSION)
