"""Every raw config that a chatbot has had."""

import re
from datetime import datetime

from sopguard.configs.errors import NotFoundError, no_chatbot
from sopguard.configs.fleet import PAGE_SIZE, Chatbot, Page, read_page
from sopguard.configs.ledger import Ledger
from sopguard.configs.loader import Loader
from sopguard.store.protocol import Query
from sopguard.store.records import ChatbotRecord, VersionRecord, record_id
from sopguard_validators.contract.config import DEFAULT_TENANT, RawConfig
from sopguard_validators.contract.errors import InputError
from sopguard_validators.contract.findings import Status, quote
from sopguard_validators.contract.result import Result
from sopguard_validators.contract.shape import Shape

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

        def show(version: VersionRecord) -> Version:
            extra = {"current": version.config_hash == record.config_hash, "size": len(version.raw)}
            return Version.model_validate(version.model_dump() | extra, extra="ignore")

        query = Query(limit, {"tenant_id": [tenant_id], "chatbot_id": [chatbot_id]}, order="position", descending=True)
        page = await read_page(self._ledger.store, VersionRecord, query, after, show)
        if not (page.items or after):
            raise no_chatbot(tenant_id, chatbot_id)
        return page

    async def raw(self, chatbot_id: str, version: str | None = None, *, tenant_id: str = DEFAULT_TENANT) -> RawConfig:
        """By default the current version, whether it was saved or loaded by value."""
        record = await self._ledger.read(tenant_id, chatbot_id)
        return await self._ledger.raw(record, None if version is None else await self._hash(record, version))

    async def result(
        self, chatbot_id: str, version: str | None = None, *, tenant_id: str = DEFAULT_TENANT, wait: float | None = None
    ) -> Result:
        """What that version would be served as today. Which version is current does not change."""
        return await self._loader.load(await self.raw(chatbot_id, version, tenant_id=tenant_id), wait=wait)

    async def restore(
        self, chatbot_id: str, version: str, *, tenant_id: str = DEFAULT_TENANT, revision: int | None = None
    ) -> Chatbot:
        """Save that version again. It also undoes a delete."""
        raw = await self.raw(chatbot_id, version, tenant_id=tenant_id)
        await self._ledger.save(raw, revision)
        await self._loader.load(raw, wait=0)
        return Chatbot.of(await self._ledger.existing(tenant_id, chatbot_id))

    async def _hash(self, record: ChatbotRecord, version: str) -> str:
        missing = NotFoundError(f"{quote(record.chatbot_id)} has no version {quote(version)}")
        if not _HASH_PREFIX.fullmatch(version):
            raise missing
        start = record_id(record.id, version)
        if await self._ledger.store.get(VersionRecord, start):
            return version
        following = await self._ledger.store.find(VersionRecord, Query(2, after=start))
        matches = [found.config_hash for found in following if found.id.startswith(start)]
        if len(matches) > 1:
            raise InputError(f"several versions start with {version}; give more of the hash")
        if not matches:
            raise missing
        return matches[0]
