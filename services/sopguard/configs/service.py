"""The config service, as a host application uses it."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from datetime import UTC, datetime
from functools import partial
from typing import TYPE_CHECKING, Any, Self

from sopguard.configs.fleet import Chatbot, Fleet
from sopguard.configs.health import Counters, Health
from sopguard.configs.history import History
from sopguard.configs.hooks import Hook, Hooks
from sopguard.configs.ledger import Clock, Ledger
from sopguard.configs.loader import Loader
from sopguard.configs.memory import Memory
from sopguard.configs.resolver import Resolver
from sopguard.configs.review import Review
from sopguard.configs.tasks import Tasks
from sopguard.configs.warming import Estimate, Warmed, Warming
from sopguard.configs.work import Work
from sopguard.settings import Settings
from sopguard.store.errors import NewerStoreError
from sopguard.store.keys import Keys
from sopguard.store.monitor import MonitoredStore
from sopguard.store.opening import open_store
from sopguard.store.protocol import Store
from sopguard_pipeline.enhance.assemble import assemble
from sopguard_pipeline.enhance.enhancer import Enhancer
from sopguard_pipeline.models.client import Model, ModelClient, connect
from sopguard_validators.contract.config import DEFAULT_TENANT, RawConfig
from sopguard_validators.contract.errors import StoreError
from sopguard_validators.contract.result import Result

if TYPE_CHECKING:
    from sopguard.store.opening import StoreAddress


class ConfigService:
    """Enhances configs on load, and caches them in memory and in a store that the whole fleet shares.

    Get one from `open`. It belongs to the event loop that opened it.
    """

    def __init__(
        self, settings: Settings, store: Store, client: ModelClient | None, on_flagged: Hook | None, clock: Clock
    ) -> None:
        self.settings = settings
        self.counters = counters = Counters()
        self._store = MonitoredStore(store, counters.count_store_failure)
        self._memory = Memory(settings.service)
        self._ledger = ledger = Ledger(self._store, self._memory, clock)
        self._hooks = Hooks(on_flagged, settings.service.webhook_url, counters)
        enhancer = Enhancer(client, settings.enhance)
        self._work = Work(self._store, enhancer, client is not None, settings.service, counters)
        resolver = Resolver(ledger, self._work, self._hooks, settings, counters)
        self._loader = loader = Loader(self._memory, ledger, resolver, settings, counters)
        self._tasks = Tasks()
        self.fleet = Fleet(ledger)
        self.history = History(ledger, loader)
        self.review = Review(ledger, loader, self.fleet)
        self.keys = Keys(self._store, clock)
        self._warming = Warming(ledger, self.fleet, loader, resolver, self._work)

    @classmethod
    @asynccontextmanager
    async def open(
        cls,
        settings: Settings | None = None,
        *,
        store: "StoreAddress | None" = None,
        model: Model | None = None,
        on_flagged: Hook | None = None,
        clock: Clock | None = None,
    ) -> AsyncIterator[Self]:
        """Migrate the store and start the service. A store that is down does not stop it; a newer one does.

        `store` is a URL, or a database of Motor or of PyMongo's async client; by default `SOPGUARD_STORE`, or else
        SQLite in the user's data folder. With no `model`, here or in the settings, the rules engine drafts.
        `on_flagged` is called, in one process of the fleet, with each result that turns `held` or `review`.
        """
        settings = settings or Settings()
        async with AsyncExitStack() as stack:
            client = connect(model, settings.model, settings.agent.empty_response_guard)
            if client and client is not model:
                stack.push_async_callback(client.aclose)
            opened = await stack.enter_async_context(open_store(store, settings.store))
            service = cls(settings, opened, client, on_flagged, clock or partial(datetime.now, UTC))
            stack.push_async_callback(service._close)
            await service._start()
            yield service

    async def load(
        self, config: RawConfig | Mapping[str, Any], *, wait: float | None = None, refresh: bool = False
    ) -> Result:
        """The result for a config that the caller keeps. It never replaces a saved config.

        After `wait` seconds (by default `service.wait_seconds`) the result is `pending`, and the work goes on.
        `refresh` has the work done again, whatever is cached.
        """
        return await self._loader.load(_parsed(config), wait=wait, refresh=refresh, by_value=True)

    async def load_by_id(
        self, chatbot_id: str, *, tenant_id: str = DEFAULT_TENANT, wait: float | None = None, refresh: bool = False
    ) -> Result:
        """The result for a saved config. With the store down, only what is in memory can be loaded."""
        if not refresh and (wait is None or wait >= 0) and (result := self._memory.current(tenant_id, chatbot_id)):
            self.counters.memory_hits += 1
            return result
        return await self._loader.load_by_id(tenant_id, chatbot_id, wait=wait, refresh=refresh)

    async def enhance(self, config: RawConfig | Mapping[str, Any], *, refresh: bool = False) -> Result:
        """Like `load`, but never `pending`: it waits, and in an outage uses a sure rules draft or holds."""
        result, _ = await self._loader.enhance(_parsed(config), refresh=refresh, by_value=True)
        return result

    async def preview(self, config: RawConfig | Mapping[str, Any]) -> Result:
        """Like `enhance`, and under the same caps on model calls, but nothing is stored, listed or flagged."""
        raw = _parsed(config)
        return assemble(raw, await self._work.try_out(raw), strict=self.settings.strict)

    async def save(self, config: RawConfig | Mapping[str, Any], *, revision: int | None = None) -> Chatbot:
        """Make this the config that `load_by_id` serves, durably, or raise StoreError. It is enhanced when loaded.

        With `revision`, raise ConflictError if someone has changed the chatbot since; 0 means that it must be new.
        """
        return Chatbot.of(await self._ledger.save(_parsed(config), revision))

    async def delete(self, chatbot_id: str, *, tenant_id: str = DEFAULT_TENANT, purge: bool = False) -> None:
        """Stop serving and listing a chatbot. `purge` also erases its history, results and decision."""
        await self._ledger.delete(tenant_id, chatbot_id, purge=purge)

    def warm(
        self,
        configs: Iterable[RawConfig | Mapping[str, Any]] | None = None,
        *,
        tenant_id: str | None = None,
        save: bool = False,
        refresh: bool = False,
    ) -> AsyncIterator[Warmed]:
        """Enhance these configs, or else the store's chatbots (of `tenant_id`, if given), and yield them in order."""
        raws = None if configs is None else map(_parsed, configs)
        return self._warming.run(raws, tenant_id, save=save, refresh=refresh)

    async def estimate(
        self,
        configs: Iterable[RawConfig | Mapping[str, Any]] | None = None,
        *,
        tenant_id: str | None = None,
        refresh: bool = False,
    ) -> Estimate:
        """What `warm` would take. No model is called, and no result is stored."""
        raws = None if configs is None else map(_parsed, configs)
        return await self._warming.estimate(raws, tenant_id, refresh=refresh)

    def health(self) -> Health:
        """As last seen: this asks nothing of the store or the provider."""
        return Health(
            store="up" if self._store.up else "down",
            store_kind=self._store.kind,
            migration=self._store.migration,
            provider="backing_off" if self._work.throttle.backing_off else "up" if self._work.has_model else "none",
            engine=self._work.enhancer.engine,
            cached=len(self._memory),
            enhancing=self._work.running,
        )

    async def _start(self) -> None:
        cursor = None
        try:
            _, cursor = await self._store.changes(None)
        except NewerStoreError:
            raise
        except StoreError:
            pass  # logged, and shown by health
        self._tasks.start(self._follow_changes(cursor))

    async def _follow_changes(self, cursor: float | None) -> None:
        """This is also how the service learns that the store is down, or back."""
        while True:
            await asyncio.sleep(self.settings.service.poll_seconds)
            with suppress(StoreError):
                changes, cursor = await self._store.changes(cursor)
                for change in changes:
                    self._memory.hear(change)

    async def _close(self) -> None:
        for part in (self._tasks, self._loader, self._work, self._hooks, self._store):
            await part.close()


def _parsed(config: RawConfig | Mapping[str, Any]) -> RawConfig:
    return config if isinstance(config, RawConfig) else RawConfig.from_dict(config)
