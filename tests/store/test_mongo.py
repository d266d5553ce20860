"""MongoDB's migrations, and living in a host's database."""

import asyncio
import json
import subprocess
import sys
import warnings
from contextlib import ExitStack

import pytest
from bson import DBRef, Decimal128, Int64, ObjectId
from motor.motor_asyncio import AsyncIOMotorClient
from pymongo import AsyncMongoClient, MongoClient

from sopguard import CONFIG_CACHE_VERSION, ConfigService, InputError, NewerStoreError, RawConfig
from sopguard.store import mongo_schema
from tests.support.command import sopguard
from tests.support.mongo import Commands, replica_set
from tests.support.service import Drafter, bot, delays, settings_with

LATEST = 2
STARTER = """
import asyncio, sys
from sopguard import ConfigService, Settings
import sopguard.store.mongo
async def main():
    print(flush=True)
    for url in sys.stdin:
        async with ConfigService.open(Settings(store={"timeout_seconds": 60}), store=url.strip()) as service:
            print(service.health().migration.version, flush=True)
asyncio.run(main())
"""


@pytest.fixture
def database(mongo_url):
    with MongoClient(mongo_url) as client:
        yield client.get_default_database()


def legacy(_id, **fields):
    flat = bot() | {"instructions": "leaked", "timers": [], "cache_version": "config_enhance_v1"}
    return {"_id": _id, **flat, "config_hash": "h", "original_config": bot(), **fields}


def versions(database):
    return list(database.versions.find({}, {"_id": False}))


def write_concerns(commands):
    concerns = (command["writeConcern"] for command in commands.on("sopguard_chatbots") if "update" in command)
    return {(concern["w"], concern["j"]) for concern in concerns}


async def start(url, **store):
    async with ConfigService.open(settings_with(store=store), store=url) as service:
        return service.health()


async def test_migration_one_removes_original_config_and_nothing_else(mongo_url, database, monkeypatch):
    monkeypatch.setattr(mongo_schema, "BATCH", 2)
    ids = [1, 2.5, "a", "b", ObjectId(), ObjectId(), {"k": 1}]
    documents = [*map(legacy, ids), legacy(None, original_config=None)]
    database.configs.insert_many(documents)

    migration = (await start(mongo_url)).migration

    assert [step.documents for step in migration.steps] == [8, 0]
    assert versions(database) == [{"version": LATEST}]
    for document in documents:
        del document["original_config"]
        assert database.configs.find_one({"_id": document["_id"]}) == document
    assert list(database.configs.index_information()) == ["_id_"]
    assert "sopguard_originals" not in database.list_collection_names()


@pytest.mark.parametrize("driver", [AsyncIOMotorClient, AsyncMongoClient])
async def test_on_a_hosts_handle_the_second_start_sends_nothing_to_configs(mongo_url, database, driver):
    database.configs.insert_one(legacy(1))
    commands = Commands()
    client = driver(mongo_url, event_listeners=[commands], w=0, readPreference="secondaryPreferred")
    handle = client.get_default_database()

    await start(handle)
    assert commands.on("configs")
    assert all("_id" not in str(command.get("updates")) for command in commands.on("versions"))
    commands.seen.clear()
    await start(handle)
    assert commands.on("versions")
    assert commands.on("configs") == []

    async with ConfigService.open(settings_with(), store=handle) as service:
        await service.save(bot())
        assert delays(await service.load_by_id("loans")) == [600]
    assert write_concerns(commands) == {(1, True)}, "on a standalone server, only this waits for the journal"
    assert await handle.configs.count_documents({}) == 2, "the handle is still open"
    await client.close() if driver is AsyncMongoClient else client.close()


async def test_on_a_replica_set_a_save_waits_for_a_majority(tmp_path):
    commands = Commands()
    with replica_set(tmp_path, size=1) as (_, url):
        client = AsyncMongoClient(url, event_listeners=[commands], w=1)
        async with client, ConfigService.open(settings_with(), store=client.get_default_database()) as service:
            await service.save(bot())

    assert write_concerns(commands) == {("majority", True)}


def test_eight_processes_starting_together_leave_one_version_document(mongo_url, database):
    with ExitStack() as stack:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
        starters = [stack.enter_context(subprocess.Popen([sys.executable, "-c", STARTER], **pipes)) for _ in range(8)]
        for starter in starters:
            starter.stdout.readline()
        for _ in range(3):
            database.client.drop_database(database)
            for starter in starters:
                print(mongo_url, file=starter.stdin)
            assert [starter.stdout.readline() for starter in starters] == [f"{LATEST}\n"] * 8
            assert versions(database) == [{"version": LATEST}]


@pytest.mark.parametrize(
    "own",
    [
        [{"version": 1}],
        [{"version": 3}],
        [{"version": 1}, {"version": 2}],
        [{"app": "billing", "version": "1.2"}, {"app": "chat"}],
    ],
    ids=str,
)
async def test_a_hosts_own_counter_is_neither_written_nor_obeyed(mongo_url, database, own):
    database.versions.insert_many([dict(document) for document in own])
    database.configs.insert_one(legacy(1))

    healths = await asyncio.gather(*(start(mongo_url) for _ in range(4)))

    assert {(health.migration.version, health.migration.error) for health in healths} == {(LATEST, None)}
    assert (versions(database), list(database.versions.index_information())) == (own, ["_id_"])
    assert "original_config" not in database.configs.find_one()
    database.versions.drop()
    assert (await start(mongo_url)).migration.steps == ()
    assert versions(database) == []


async def test_an_original_that_is_the_only_copy_is_kept_exactly_even_if_the_migration_stops(
    mongo_url, database, caplog
):
    odd = [{"ref": DBRef("x", 1), "n": Int64(2), "d": Decimal128("0.10")}]
    originals = {1: bot(skills=odd), 2: bot(rules="You help with LOANS. Never promise approval."), 3: "{}"}
    database.create_collection(
        "configs", validator={"original_config": {"$exists": True}}, collation={"locale": "en", "strength": 1}
    )
    database.configs.insert_many([legacy(n, original_config=originals.get(n, bot())) for n in (1, 2, 3, 4)])

    assert (await start(mongo_url)).migration.version == 0
    database.command("collMod", "configs", validator={})
    assert (await start(mongo_url)).migration.version == LATEST

    assert {kept["_id"]: kept["original_config"] for kept in database.sopguard_originals.find()} == originals
    assert database.configs.count_documents({"original_config": {"$exists": True}}) == 0
    assert "4 documents changed, 3 with a copy kept" in caplog.text


async def test_a_purge_takes_the_kept_originals_of_that_chatbot(mongo_url, database):
    changed = bot(skills=["as written"])
    database.configs.insert_many([legacy(name, chatbot_id=name, original_config=changed) for name in ("loans", "b")])
    async with ConfigService.open(settings_with(), store=mongo_url) as service:
        await service.save(bot())
        await service.delete("loans", purge=True)

    assert (database.sopguard_originals.distinct("_id"), database.configs.distinct("_id")) == (["b"], ["b", "loans"])


async def test_the_drivers_remark_on_a_compatible_service_does_not_refuse_its_url(mongo_url, monkeypatch):
    def remarking_driver(*arguments, **options):
        warnings.warn("You appear to be connected to a DocumentDB cluster.", UserWarning, stacklevel=1)
        return AsyncMongoClient(*arguments, **options)

    monkeypatch.setattr("pymongo.AsyncMongoClient", remarking_driver)

    assert (await start(mongo_url, driver="pymongo")).store == "up"


async def test_a_failed_migration_is_logged_blocks_nothing_and_is_retried(mongo_url, database, caplog):
    database.create_collection(
        "configs", validator={"$or": [{"original_config": {"$exists": True}}, {"seal": {"$exists": True}}]}
    )
    database.configs.insert_one(legacy(1))

    async with ConfigService.open(settings_with(), store=mongo_url) as service:
        assert service.health().migration.version == 0
        assert "validation" in service.health().migration.error
        await service.save(bot())
        assert delays(await service.load_by_id("loans")) == [600]
    assert "the next start tries again" in caplog.text
    assert "Never promise" not in caplog.text
    assert versions(database) == []

    database.command("collMod", "configs", validator={})
    assert (await start(mongo_url)).migration.version == LATEST
    assert "original_config" not in database.configs.find_one({"_id": 1})


async def test_a_store_of_a_newer_release_gets_no_write(mongo_url, database):
    database.versions.create_index("only_one", unique=True)
    database.versions.insert_one({"version": 99})

    with pytest.raises(NewerStoreError, match=r"version 99.*upgrade"):
        await start(mongo_url)

    assert database.list_collection_names() == ["versions"]


@pytest.mark.parametrize("unique", [False, True])
async def test_an_earlier_platforms_document_misses_and_stays(mongo_url, database, caplog, unique):
    config_hash = RawConfig.from_dict(bot()).config_hash
    database.configs.insert_one(legacy(1, config_hash=config_hash, cache_version=CONFIG_CACHE_VERSION))
    database.configs.create_index(["tenant_id", "chatbot_id", "config_hash"], unique=unique)
    drafter = Drafter()

    for _ in range(2):
        async with ConfigService.open(settings_with(), store=mongo_url, model=drafter.model) as service:
            result = await service.load(bot())
        assert delays(result) == [600]

    assert len(drafter.sops) == 1
    assert database.configs.find_one({"_id": 1})["instructions"] == "leaked"
    if unique:
        assert "set store.collections.configs" in caplog.text
    else:
        assert json.loads(database.configs.find_one({"checks_version": {"$exists": True}})["config"]) == result.config


async def test_documents_with_extra_fields_open_and_keep_them(mongo_url, database):
    async with ConfigService.open(settings_with(), store=mongo_url) as service:
        await service.save(bot())
        result = await service.load_by_id("loans")
    for name in database.list_collection_names():
        database[name].update_many({}, {"$set": {"note": {"$ref": "x", "$id": 1}, "original_config": {"a": 1}}})

    async with ConfigService.open(settings_with(), store=mongo_url) as service:
        assert await service.load_by_id("loans") == result
        assert service.counters.store_hits == 1
        await service.save(bot(skills=["new"]))

    assert "original_config" not in result.to_json()
    assert "note" in database.sopguard_chatbots.find_one()


async def test_a_config_too_large_for_mongodb_is_served_but_not_saved(mongo_url):
    huge = bot(skills=["x" * 17_000_000])
    async with ConfigService.open(settings_with(), store=mongo_url) as service:
        with pytest.raises(InputError, match="16 MB"):
            await service.save(huge)

        assert (await service.load(huge)).config["skills"] == huge["skills"]
        assert service.health().store == "up"


def test_the_migrate_command(mongo_url, database, monkeypatch):
    monkeypatch.setenv("SOPGUARD_STORE", mongo_url)
    database.configs.insert_many([legacy(1), legacy(2, skills=["rewritten"]), {"_id": 3}])

    planned = sopguard("migrate", "--dry-run")
    assert "2 documents would change, 1 with a copy kept" in planned.out and "0 documents" not in planned.out
    assert database.list_collection_names() == ["configs"]

    [done] = sopguard("migrate", "--json").objects
    assert (done["version"], done["steps"][0]["documents"]) == (LATEST, 2)
