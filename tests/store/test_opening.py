"""Naming a store, and opening a SQLite one."""

import asyncio
import sqlite3
import traceback
from contextlib import closing

import pytest
from pymongo import MongoClient

from sopguard import ConfigService, InputError, NewerStoreError, StoreError
from tests.support.command import sopguard
from tests.support.service import bot, delays, settings_with


@pytest.mark.parametrize(
    "url",
    [
        "postgres://admin:hunter2@localhost/db",
        "admin:hunter2@localhost",
        "mongodb://admin:hunter2/x@127.0.0.1/db",
        "mongodb://admin:hunter2@x@127.0.0.1/db",
        "mongodb://admin:hunter2",
        "mongodb://127.0.0.1/db?pasword=hunter2",
        "sqlite://hunter2",
        "sqlite:///",
    ],
)
async def test_a_bad_url_is_refused_without_its_password(url):
    with pytest.raises(InputError, match="URL") as refusal:
        async with ConfigService.open(store=url):
            pass

    assert "hunter2" not in "".join(traceback.format_exception(refusal.value))


async def test_a_wrong_password_is_in_no_error_log_or_health(mongo_url, caplog):
    async with ConfigService.open(settings_with(), store=mongo_url.replace("//", "//admin:hunter2@")) as service:
        with pytest.raises(StoreError) as refusal:
            await service.save(bot())
        said = f"{refusal.value} {caplog.text} {service.health()}"

    assert "Authentication failed" in said
    assert "hunter2" not in said


async def test_a_blocking_handle_is_refused(mongo_url):
    with MongoClient(mongo_url) as client, pytest.raises(InputError, match="Motor or AsyncMongoClient, not Database"):
        async with ConfigService.open(store=client.get_default_database()):
            pass


async def test_the_default_store_is_a_private_file_in_the_users_data_folder(tmp_path, monkeypatch):
    monkeypatch.delenv("SOPGUARD_STORE")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))

    async with ConfigService.open() as service:
        await service.save(bot())

    [file] = tmp_path.rglob("sopguard/store.sqlite3")
    assert file.stat().st_mode & 0o077 == 0


async def test_concurrent_first_opens_all_succeed(tmp_path):
    async def start(path):
        async with ConfigService.open(settings_with(), store=f"sqlite:///{path}") as service:
            return service.health().store, service.health().migration.error

    for n in range(10):
        assert await asyncio.gather(*(start(tmp_path / f"{n}.db") for _ in range(8))) == [("up", None)] * 8


async def test_a_file_of_a_newer_release_gets_no_write(tmp_path, monkeypatch):
    file = tmp_path / "store.db"
    with closing(sqlite3.connect(file)) as db:
        db.execute("PRAGMA user_version = 99")
    before = file.read_bytes()
    monkeypatch.setenv("SOPGUARD_STORE", f"sqlite:///{file}")

    with pytest.raises(NewerStoreError):
        async with ConfigService.open():
            pass
    ran = sopguard("migrate")

    assert (ran.code, "upgrade sopguard" in ran.err) == (2, True)
    assert file.read_bytes() == before


async def test_a_file_that_is_no_database_is_left_alone_and_configs_are_served(tmp_path, caplog):
    file = tmp_path / "notes.txt"
    file.write_text("my notes\n" * 100)

    async with ConfigService.open(settings_with(), store=f"sqlite:///{file}") as service:
        assert delays(await service.load(bot())) == [600]
        assert service.health().store == "down"
        with pytest.raises(StoreError, match=r"notes\.txt cannot be used: file is not a database"):
            await service.save(bot())

    assert caplog.text.count("the store is down") == 1
    assert file.read_text() == "my notes\n" * 100
