"""The records of chatbots and their versions. Every change to one goes through here."""

import asyncio
import json
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from typing import TypeAlias

from sopguard.configs.errors import ConflictError, no_chatbot
from sopguard.configs.memory import Memory
from sopguard.configs.outcomes import digest
from sopguard.configs.work import work_record
from sopguard.store.errors import RecordRefusedError
from sopguard.store.monitor import MonitoredStore
from sopguard.store.protocol import Query
from sopguard.store.records import CachedRecord, ChatbotRecord, VersionRecord, WorkRecord, record_id
from sopguard_pipeline.enhance.assemble import timeout_passages
from sopguard_validators.contract.config import RawConfig
from sopguard_validators.contract.errors import InputError, StoreError
from sopguard_validators.contract.findings import Status, quote
from sopguard_validators.contract.result import Result

Clock: TypeAlias = Callable[[], datetime]
Edit: TypeAlias = Callable[[ChatbotRecord], ChatbotRecord]

_PURGE_BATCH = 50


class Ledger:
    def __init__(self, store: MonitoredStore, memory: Memory, clock: Clock) -> None:
        self.store = store
        self.clock = clock
        self._memory = memory

    async def read(self, tenant_id: str, chatbot_id: str) -> ChatbotRecord:
        """The chatbot's record: a blank one if there is none."""
        if not (isinstance(tenant_id, str) and isinstance(chatbot_id, str)):
            raise InputError(f"a tenant id and a chatbot id must be text, not {tenant_id!r} and {chatbot_id!r}")
        if not (tenant_id + chatbot_id).isprintable():
            raise no_chatbot(tenant_id, chatbot_id)
        watch = self._memory.watch(tenant_id, chatbot_id)
        known = watch.generation
        record = await self.store.get(ChatbotRecord, record_id(tenant_id, chatbot_id)) or ChatbotRecord(
            tenant_id=tenant_id,
            chatbot_id=chatbot_id,
            search_text=f"{tenant_id}/{chatbot_id}".casefold(),
            updated_at="",
        )
        watch.learn(record, known)
        return record

    async def existing(self, tenant_id: str, chatbot_id: str) -> ChatbotRecord:
        return require(await self.read(tenant_id, chatbot_id))

    async def raw(self, record: ChatbotRecord, config_hash: str | None = None) -> RawConfig:
        """One of the chatbot's versions: by default the current one."""
        config_hash = config_hash or require(record).config_hash
        version = await self.store.get(VersionRecord, record_id(record.id, config_hash or ""))
        if version is None or (raw := _parse(version)) is None:
            raise StoreError(
                f"version {config_hash} of {quote(record.chatbot_id)} is damaged or missing; save it again"
            )
        return raw

    async def update(self, tenant_id: str, chatbot_id: str, edit: Edit, *, announce: bool = False) -> ChatbotRecord:
        """Apply `edit` to the latest record. With `announce`, every replica drops what it has of the chatbot."""
        watch = self._memory.watch(tenant_id, chatbot_id)
        async with watch.writing:
            while True:
                record = await self.read(tenant_id, chatbot_id)
                edited = edit(record)
                if edited == record and not announce:
                    return record
                if announce or edited.config_hash != record.config_hash:
                    edited = edited.changed(edited=record.revision + 1)
                edited = edited.changed(updated_at=self._now(), generation=record.generation + announce)
                if written := await self.store.swap(edited, announce=announce):
                    watch.learn(written, record.generation)
                    return written

    async def keep_version(self, raw: RawConfig, status: Status | None = None, *, rewrite: bool = False) -> bool:
        """Make sure that the history has this config. True for the one caller, fleet-wide, who changes its status."""
        while True:
            version = await self.store.get(VersionRecord, record_id(raw.tenant_id, raw.chatbot_id, raw.config_hash))
            version = version or self._new_version(raw)
            edited = version.changed(raw=raw.json_text, status=status or version.status)
            if (version.revision and edited == version and not rewrite) or await self.store.swap(edited):
                return edited.status != version.status

    async def save(self, raw: RawConfig, revision: int | None) -> ChatbotRecord:
        """Both records are written even if they look right: an earlier, failed attempt may yet be rolled back."""

        def edit(record: ChatbotRecord) -> ChatbotRecord:
            return make_current(_unedited(record, revision), raw).changed(saved=True)

        # A version that comes back is pending like a new one, so that the hooks hear if it is held again.
        returns = _unedited(await self.read(raw.tenant_id, raw.chatbot_id), revision).config_hash != raw.config_hash
        try:
            await self.keep_version(raw, "pending" if returns else None, rewrite=True)
        except RecordRefusedError as error:
            raise InputError(f"the config cannot be saved: {error}") from None
        watch = self._memory.watch(raw.tenant_id, raw.chatbot_id)  # held, or what the update learns dies with it
        record = await self.update(raw.tenant_id, raw.chatbot_id, edit, announce=True)
        self._memory.keep_saved(watch, raw, record.generation)
        return record

    async def delete(self, tenant_id: str, chatbot_id: str, *, purge: bool) -> None:
        def edit(record: ChatbotRecord) -> ChatbotRecord:
            if not (purge and record.revision):  # what was deleted can still be purged
                require(record)
            gone = unsettled(record).changed(saved=False, config_hash=None, settled_hash=None, status=None)
            return gone.changed(decision=None) if purge else gone

        await self.update(tenant_id, chatbot_id, edit, announce=True)
        if purge:
            query = Query(_PURGE_BATCH, {"tenant_id": [tenant_id], "chatbot_id": [chatbot_id]}, order="position")
            async for version in self.store.scan(VersionRecord, query):
                if raw := _parse(version):
                    await self.store.remove(WorkRecord, work_record(tenant_id, raw.instruction).id)
                await self.store.remove(CachedRecord, version.id)
                await self.store.remove(VersionRecord, version.id)
                self._memory.discard(tenant_id, chatbot_id, version.config_hash)

    def _new_version(self, raw: RawConfig) -> VersionRecord:
        now = self._now()
        return VersionRecord(
            tenant_id=raw.tenant_id,
            chatbot_id=raw.chatbot_id,
            config_hash=raw.config_hash,
            first_seen=now,
            position=f"{now} {raw.config_hash}",
            status="pending",
            raw=raw.json_text,
        )

    def _now(self) -> str:
        return self.clock().astimezone(UTC).isoformat(timespec="microseconds")


def require(record: ChatbotRecord) -> ChatbotRecord:
    if record.config_hash is None:
        raise no_chatbot(record.tenant_id, record.chatbot_id)
    return record


def expect(record: ChatbotRecord, revision: int | None) -> ChatbotRecord:
    if revision is not None and revision != record.revision:
        raise ConflictError(
            f"{quote(record.chatbot_id)} has changed since revision {revision}, and is now at {record.revision}; "
            "look at it again"
        )
    return record


def _unedited(record: ChatbotRecord, revision: int | None) -> ChatbotRecord:
    """Unlike a decision, a save does not rest on what enhancing came to, so it overlooks those revisions."""
    is_new = revision == 0 and record.config_hash is None
    return (
        record
        if revision is None or is_new or record.edited <= revision < record.revision
        else expect(record, revision)
    )


def make_current(record: ChatbotRecord, raw: RawConfig) -> ChatbotRecord:
    same = record.config_hash == raw.config_hash
    return record if same else unsettled(record).changed(config_hash=raw.config_hash)


async def listing(result: Result, *, decided: bool, by_model: bool = False) -> dict[str, object]:
    """The fields of a chatbot's record that follow from its current version's final result."""
    queued = result.status != "ok"
    # An admin's command runs with no model. What it makes must not displace the timers that the fleet falls back on.
    settled = {"settled_hash": result.config_hash} if decided or by_model else {}
    return {
        **settled,
        "status": result.status,
        "engine": result.engine,
        "codes": " ".join(dict.fromkeys(found.code for found in result.findings if found.severity != "info")),
        "passages_hash": await passages_hash(result.raw.instruction) if queued else None,
        "decided": decided,
    }


def unsettled(record: ChatbotRecord) -> ChatbotRecord:
    return record.changed(status="pending", engine=None, codes="", passages_hash=None, decided=False)


async def passages_hash(instruction: str) -> str | None:
    passages = await asyncio.to_thread(timeout_passages, instruction)
    return digest(*passages) if passages else None


def _parse(version: VersionRecord) -> RawConfig | None:
    try:
        raw = RawConfig.from_dict(json.loads(version.raw))
    except ValueError:
        return None
    whole = raw.config_hash == version.config_hash
    return replace(raw, tenant_id=version.tenant_id, chatbot_id=version.chatbot_id) if whole else None
