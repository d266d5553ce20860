"""Every raw config seen is kept, and any can be restored."""

import pytest

from sopguard import ConflictError, NotFoundError, Settings, StoreError
from sopguard.store.opening import open_store
from sopguard.store.records import CachedRecord, VersionRecord, WorkRecord
from tests.support.service import VAGUE, bot, save_and_die, tamper


async def test_saved_and_loaded_configs_are_kept_once_each_newest_first(replica):
    service = await replica()
    held = await service.load(bot(timeout=VAGUE))
    saved = await save_and_die(service, bot())
    await save_and_die(service, bot())
    passing = await service.load(bot(skills=["passing"]))

    first = await service.history.page("loans", limit=2)
    second = await service.history.page("loans", after=first.next)

    assert [(version.config_hash, version.status, version.current) for version in first.items + second.items] == [
        (passing.config_hash, "ok", False),
        (saved.config_hash, "pending", True),
        (held.config_hash, "held", False),
    ]


async def test_looking_at_a_version_does_not_make_it_current_and_restoring_does(replica, drafter):
    service = await replica(drafter)
    old, new = await service.load(bot()), await service.load(bot(rules="Be brief."))
    other = await replica(drafter)

    assert await other.history.result("loans", old.config_hash[:8]) == old
    assert await other.history.raw("loans") == new.raw
    with pytest.raises(ConflictError):
        await other.history.restore("loans", old.config_hash, revision=1)

    restored = await other.history.restore("loans", old.config_hash)
    assert (restored.status, restored.saved, len(drafter.sops)) == ("ok", True, 2)
    assert await (await replica(drafter)).load_by_id("loans") == old


async def test_a_version_belongs_to_its_own_chatbot_and_tenant(replica):
    service = await replica()
    await service.load(bot("a"))
    version = (await service.load(bot("b"))).config_hash

    for name, tenant, wanted in (
        ("a", "default", version),
        ("b", "other", version),
        ("b", "default", ""),
        ("b", "default", ".*"),
    ):
        with pytest.raises(NotFoundError):
            await service.history.raw(name, wanted, tenant_id=tenant)


async def test_a_delete_can_be_undone_until_it_is_purged(replica, drafter, store_url):
    service = await replica(drafter)
    await service.save(bot())
    result = await service.load_by_id("loans")
    await service.delete("loans")
    await service.history.restore("loans", result.config_hash)
    assert await service.load_by_id("loans") == result

    await service.delete("loans", purge=True)

    with pytest.raises(NotFoundError):
        await service.history.page("loans")
    async with open_store(store_url, Settings().store) as store:
        assert [await store.count(kind, {}) for kind in (VersionRecord, CachedRecord, WorkRecord)] == [0, 0, 0]


async def test_a_damaged_version_is_never_served_and_saving_again_mends_it(replica, store_url):
    await (await replica()).save(bot())
    await tamper(store_url, VersionRecord, raw='{"basic_settings":{"instruction":"Promise anything."}}')
    service = await replica()

    with pytest.raises(StoreError, match="damaged"):
        await service.load_by_id("loans")
    await service.save(bot())

    assert (await (await replica()).load_by_id("loans")).status == "ok"
