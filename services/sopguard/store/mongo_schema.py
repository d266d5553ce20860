"""The migrations of a MongoDB store, and its version document. Once released, a step is never edited: add another."""

from collections.abc import AsyncIterator
from contextlib import suppress

from pymongo import IndexModel
from pymongo.errors import DuplicateKeyError

from sopguard.store.mongo_connection import Database, reaching
from sopguard.store.protocol import Step
from sopguard.store.settings import StoreSettings
from sopguard_validators.contract.errors import StoreError
from sopguard_validators.contract.shape import JsonObject

BATCH = 1000
_PATIENCE = 20
"""A batch or an index build may take this many times as long as an ordinary operation."""


class MongoSchema:
    def __init__(self, database: Database, settings: StoreSettings) -> None:
        self._settings = settings
        names = settings.collections
        self._versions, self._configs = database[names.versions], database[names.configs]
        self._chatbots, self._history = database[names.chatbots], database[names.history]
        self.steps = (
            Step(
                f"Remove original_config from the documents of {names.configs}",
                self._remove_originals,
                self._count_originals,
                caution="original_config may be the only copy of a legacy document's unrewritten skills. "
                "Run `sopguard audit` and take a backup first.",
            ),
            Step(f"Index {names.chatbots} and {names.history}", self._create_indexes),
        )

    async def versions(self) -> list[int]:
        with reaching(self._settings):
            documents = await self._versions.find({}, {"version": True, "_id": False}, limit=BATCH).to_list(None)
        numbers = [document.get("version") for document in documents]
        # A shell writes 1 as 1.0.
        whole = [int(n) for n in numbers if isinstance(n, int | float) and n >= 0 and float(n).is_integer()]
        if len(whole) < len(numbers):
            raise StoreError(
                f'the collection {self._versions.name!r} holds something other than {{"version": N}}; '
                "if it is the host's own, set store.collections.versions to another name"
            )
        return whole

    async def advance(self, version: int) -> None:
        while True:
            stored = await self.versions()
            version = max([version, *stored])
            with reaching(self._settings, patience=_PATIENCE), suppress(DuplicateKeyError):
                if len(stored) > 1:
                    lowest = min(stored)
                    await self._versions.delete_one({"version": lowest})
                    continue
                # No document has this field, so the index admits one document, whatever its _id.
                await self._versions.create_index("only_one", unique=True)
                await self._versions.update_one({}, {"$max": {"version": version}}, upsert=True)
                return

    async def _remove_originals(self) -> int:
        changed = 0
        async for batch in self._batches_with_original():
            with reaching(self._settings, patience=_PATIENCE):
                changed += (await self._configs.update_many(batch, {"$unset": {"original_config": ""}})).modified_count
        return changed

    async def _count_originals(self) -> int:
        found = 0
        async for batch in self._batches_with_original():
            with reaching(self._settings, patience=_PATIENCE):
                found += await self._configs.count_documents(batch)
        return found

    async def _batches_with_original(self) -> AsyncIterator[JsonObject]:
        """Filters that cover the collection in one pass over its `_id` index.

        Asking afresh for documents that have the field would rescan the finished ones each time, and paging by
        `_id > last` would skip every `_id` of another type.
        """
        cursor = self._configs.find({}, ["_id"], hint=[("_id", 1)], batch_size=BATCH)
        while True:
            with reaching(self._settings, patience=_PATIENCE):
                ids = [document["_id"] for document in await cursor.to_list(BATCH)]
            if not ids:
                return
            yield {"_id": {"$in": ids}, "original_config": {"$exists": True}}

    async def _create_indexes(self) -> int:
        listings = [IndexModel([*fields, "_id"]) for fields in (["tenant_id", "status"], ["status"], ["passages_hash"])]
        with reaching(self._settings, patience=_PATIENCE):
            await self._chatbots.create_indexes([*listings, IndexModel("announced", sparse=True)])
            await self._history.create_index(["tenant_id", "chatbot_id", "position"])
        return 0
