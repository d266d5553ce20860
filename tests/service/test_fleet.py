"""Listing chatbots, and keeping API keys."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest
from pymongo import MongoClient

from sopguard import ConfigService, ConflictError, InputError, NotFoundError
from sopguard.store.keys import ApiKey
from sopguard.store.records import record_id
from tests.support.service import VAGUE, bot, save_and_die, settings_with

LISTINGS = [{}, {"tenant_id": "t4"}, {"status": ["held", "review"]}, {"tenant_id": "t4", "status": ["held", "review"]}]


async def test_chatbots_are_listed_by_tenant_status_and_search_a_page_at_a_time(replica):
    service = await replica()
    for config in (bot("Straße"), bot("a"), bot("vague", timeout=VAGUE), bot("gone"), bot("z", tenant_id="zeta")):
        await service.load(config)
    await save_and_die(service, bot("new"))
    await service.delete("gone")

    async def names(**query):
        return [chatbot.chatbot_id for chatbot in (await service.fleet.page(**query)).items]

    first = await service.fleet.page(limit=3)
    second = await service.fleet.page(limit=2, after=first.next)
    assert [chatbot.chatbot_id for chatbot in first.items + second.items] == ["Straße", "a", "new", "vague", "z"]
    assert second.next is None
    assert await names(tenant_id="zeta") == await names(search="ZETA") == ["z"]
    assert await names(tenant_id="zeta", search="a", after=first.next) == ["z"]
    assert await names(search="strasse") == ["Straße"]
    assert await names(status=("held", "pending")) == ["new", "vague"]
    assert await service.fleet.counts(tenant_id="default") == {"ok": 2, "review": 0, "held": 1, "pending": 1}
    assert (await service.fleet.get("vague")).codes


async def test_a_bad_query_is_refused(replica):
    service = await replica()
    for query in ({"limit": 0}, {"after": "?"}, {"after": "é"}, {"status": ["good"]}, {"search": "\0"}):
        with pytest.raises(InputError):
            await service.fleet.page(**query)


async def test_keys_are_shared_and_stay_listed_when_revoked(replica):
    made, revoked = datetime(2026, 1, 1, tzinfo=UTC), datetime(2026, 2, 1, tzinfo=UTC)
    service, other = await replica(clock=lambda: revoked), await replica()
    key = ApiKey(key_id="k1", secret_hash="digest", role="admin", tenant_id="acme", name="ci", created_at=made)
    await service.keys.add(key)
    assert await other.keys.all() == (key,)
    with pytest.raises(ConflictError):
        await other.keys.add(key.model_copy(update={"secret_hash": "another"}))

    await service.keys.revoke("k1")
    await other.keys.revoke("k1")

    assert await other.keys.all() == (key.model_copy(update={"revoked_at": revoked}),)
    with pytest.raises(NotFoundError):
        await service.keys.revoke("k2")


@pytest.mark.parametrize(("role", "tenant"), [("operator", "acme"), ("admin", None)])
def test_only_an_operators_key_has_no_tenant(role, tenant):
    with pytest.raises(ValueError, match="operator's key has no tenant"):
        ApiKey(key_id="k", secret_hash="h", role=role, tenant_id=tenant, created_at=datetime.now(UTC))


async def test_with_ten_thousand_chatbots_a_page_reads_one_page(mongo_url):
    async with ConfigService.open(settings_with(poll_seconds=3600), store=mongo_url) as service:
        await service.save(bot())
        with MongoClient(mongo_url) as client:
            database = client.get_default_database()
            database.sopguard_chatbots.insert_many(fleet_like(database.sopguard_chatbots.find_one(), "_id"))
            database.command("profile", 2)
            await read_pages(service)
            reads = list(database.system.profile.find({"command.sort": {"$exists": True}}))

    assert len(reads) == 2 * len(LISTINGS)
    assert max(max(read["docsExamined"], read["keysExamined"]) for read in reads) < 100


async def test_with_ten_thousand_chatbots_in_sqlite_a_page_reads_one_page(tmp_path, monkeypatch):
    steps, connect = [], sqlite3.connect

    def counting(*arguments, **options):
        db = connect(*arguments, **options)
        db.set_progress_handler(lambda: steps.append(1000), 1000)
        return db

    monkeypatch.setattr(sqlite3, "connect", counting)
    async with ConfigService.open(settings_with(poll_seconds=3600), store=f"sqlite:///{tmp_path}/store.db") as service:
        await service.save(bot())
        with closing(connect(tmp_path / "store.db")) as db, db:
            db.row_factory = sqlite3.Row
            row = dict(db.execute("SELECT * FROM chatbots").fetchone())
            db.executemany(f"INSERT INTO chatbots VALUES (:{', :'.join(row)})", fleet_like(row, "id"))
        await service.fleet.page(search="nobody")
        whole_fleet = sum(steps)
        steps.clear()
        await read_pages(service)

    assert sum(steps) / (2 * len(LISTINGS)) < whole_fleet / 10


def fleet_like(record, id_field):
    for n in range(10_000):
        tenant, name, status = f"t{n % 5}", f"bot{n}", "ok" if n % 23 > 1 else ("held", "review")[n % 23]
        yield record | {id_field: record_id(tenant, name), "tenant_id": tenant, "chatbot_id": name, "status": status}


async def read_pages(service):
    for query in LISTINGS:
        first = await service.fleet.page(**query, limit=20)
        assert len((await service.fleet.page(**query, limit=20, after=first.next)).items) == 20
