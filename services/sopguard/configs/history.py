"""Every raw config that a chatbot has had."""

import re
from collections.abc import Collection
from contextlib import suppress
from datetime import datetime

from sopguard.configs.errors import NotFoundError, no_chatbot
from sopguard.configs.fleet import PAGE_SIZE, Chatbot, Page, read_page
from sopguard.configs.ledger import Expected, Ledger, versions_of
from sopguard.configs.loader import Loader
from sopguard.store.protocol import Query
from sopguard.store.records import ChatbotRecord, VersionHead, VersionRecord, record_id
from sopguard_validators.contract.config import DEFAULT_TENANT, RawConfig
from sopguard_validators.contract.errors import InputError
from sopguard_validators.contract.findings import Status, quote
from sopguard_validators.contract.result import Result
from sopguard_validators.contract.shape import Shape

_LOOKED_AT = 50
"""Versions from before a purge may lie between those that start alike."""
_HASH_PREFIX = re.compile("[0-9a-f]{4,64}")


class Version(Shape):
    config_hash: str
    first_seen: datetime
    status: Status
    """As it was last served."""
    current: bool
    size: int
    """Of the raw config, in bytes of JSON."""


class History:
    """`ConfigService.history`. A `version` is a config hash, or its first four or more characters."""

    def __init__(self, ledger: Ledger, loader: Loader) -> None:
        self._ledger = ledger
        self._loader = loader

    async def page(
        self, chatbot_id: str, *, tenant_id: str = DEFAULT_TENANT, after: str | None = None, limit: int = PAGE_SIZE
    ) -> Page[Version]:
        """Newest first. A deleted chatbot still has its history, unless it was purged."""
        record = await self._ledger.read(tenant_id, chatbot_id)

        def show(version: VersionRecord) -> Version | None:
            if version.purges != record.purges:  # a purge is about to remove it
                return None
            extra = {"current": version.config_hash == record.config_hash, "size": len(version.raw)}
            return Version.model_validate(version.model_dump() | extra, extra="ignore")

        query = versions_of(tenant_id, chatbot_id, limit)
        page = await read_page(self._ledger.store, VersionRecord, query, after, show)
        if not (page.items or after):
            raise no_chatbot(tenant_id, chatbot_id)
        return page

    async def raw(self, chatbot_id: str, version: str | None = None, *, tenant_id: str = DEFAULT_TENANT) -> RawConfig:
        """By default the current version, whether it was saved or loaded by value."""
        record = await self._ledger.read(tenant_id, chatbot_id)
        return await self._ledger.raw(record, await self._hash(record, version))

    async def result(
        self, chatbot_id: str, version: str | None = None, *, tenant_id: str = DEFAULT_TENANT, wait: float | None = None
    ) -> Result:
        """What that version would be served as today. Which version is current does not change."""
        record = await self._ledger.read(tenant_id, chatbot_id)
        return await self._loader.load_stored(record, await self._hash(record, version), wait=wait)

    async def restore(
        self,
        chatbot_id: str,
        version: str,
        *,
        tenant_id: str = DEFAULT_TENANT,
        revision: int | None = None,
        replaces: Collection[str] | None = None,
    ) -> Chatbot:
        """Save that version again, as `ConfigService.save` does. It also undoes a delete, but not a purge."""
        record = await self._ledger.read(tenant_id, chatbot_id)
        raw = await self._ledger.raw(record, await self._hash(record, version))
        saved = await self._loader.save(raw, Expected(revision, replaces, record.purges))
        with suppress(NotFoundError):  # it was restored, and then deleted by someone else
            await self._loader.load(raw, saved.purges, wait=0)
            saved = await self._ledger.existing(tenant_id, chatbot_id)
        return Chatbot.of(saved)

    async def _hash(self, record: ChatbotRecord, version: str | None) -> str | None:
        if version is None:
            return None
        missing = NotFoundError(f"{quote(record.chatbot_id)} has no version {quote(version)}")
        if not _HASH_PREFIX.fullmatch(version):
            raise missing
        # One character is left off, since a page starts after its cursor and `version` may be a whole hash.
        query = Query(_LOOKED_AT, after=record_id(record.id, version[:-1]))
        start = record_id(record.id, version)
        following = await self._ledger.store.find(VersionHead, query)
        matches = [each.config_hash for each in following if each.id.startswith(start) and each.purges == record.purges]
        if len(matches) > 1:
            raise InputError(f"several versions start with {version}; give more of the hash")
        if not matches:
            raise missing
        return matches[0]
