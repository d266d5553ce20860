"""Listings and dry runs write nothing, and no command but `serve` and `migrate` migrates a host's database."""

import pytest
from pymongo import MongoClient

from sopguard import ConfigService, StoreError
from tests.store.test_released import RELEASED, restore
from tests.support.command import sopguard
from tests.support.service import VAGUE, bot, everything_in, save_and_die, settings_with

READING = [
    "keys list",
    "review list",
    "review show decided",
    "history list loans",
    "warm --dry-run",
    "migrate --dry-run",
]


def test_reading_a_released_store_changes_nothing(store_url, monkeypatch):
    restore(RELEASED / "0.1.0", store_url)
    monkeypatch.setenv("SOPGUARD_STORE", store_url)
    before = everything_in(store_url)

    for command in READING:
        ran = sopguard(*command.split())
        assert ran.code in (0, 1) and ran.out, (command, ran.err)

    assert everything_in(store_url) == before


async def test_reading_creates_no_store(store_url, tmp_path):
    async with ConfigService.open(settings_with(), store=store_url, access="read") as service:
        assert ((await service.fleet.page()).items, await service.keys.all()) == ((), ())
        assert (await service.load(bot())).status == "ok"
        with pytest.raises(StoreError, match="reading only"):
            await service.save(bot())

    assert everything_in(store_url) in ("", "[]")
    assert list(tmp_path.iterdir()) == []


def test_commands_that_write_leave_a_hosts_documents_alone(mongo_url, monkeypatch, tmp_path):
    monkeypatch.setenv("SOPGUARD_STORE", mongo_url)
    (tmp_path / "loans.md").write_text("Be brief.")
    with MongoClient(mongo_url) as client:
        database = client.get_default_database()
        database.configs.insert_one(document := {"_id": 1, "original_config": bot()})

        for command in (("keys", "create"), ("warm", tmp_path / "loans.md"), ("enhance", tmp_path / "loans.md")):
            assert sopguard(*command).code == 0

        assert (database.configs.find_one({"_id": 1}), database.versions.find_one()) == (document, None)


async def test_the_revision_that_a_read_only_look_gave_will_do_for_a_decision(replica, store_url):
    service = await replica()
    await save_and_die(service, bot(timeout=VAGUE))
    async with ConfigService.open(settings_with(), store=store_url, access="read") as reading:
        seen = await reading.review.case("loans")
    assert (seen.chatbot.status, seen.result.status) == ("pending", "held")

    decided = await service.review.correct("loans", timers=[], by="a", reason="None.", revision=seen.chatbot.revision)

    assert decided.status == "ok"
