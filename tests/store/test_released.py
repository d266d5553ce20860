"""A store written by any release opens whole. `scripts/write_store_fixture.py` adds this release's."""

import json
import sqlite3
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

import pytest
from bson import json_util
from pymongo import MongoClient

from sopguard import CHECKS_VERSION, CONFIG_CACHE_VERSION, ConfigService, NotFoundError
from sopguard.store.records import Record
from tests.support.service import Drafter, bot, delays, settings_with

RELEASED = Path(__file__).with_name("released")


def restore(folder, url):
    if url.startswith("sqlite"):
        with closing(sqlite3.connect(url.removeprefix("sqlite:///"))) as db:
            db.executescript((folder / "sqlite.sql").read_text())
        return
    with MongoClient(url) as client:
        database = client.get_default_database()
        for name, collection in json_util.loads((folder / "mongodb.json").read_text()).items():
            database.command("createIndexes", name, indexes=collection["indexes"])
            database[name].insert_many(collection["documents"])


def as_then(now, then):
    """A later release may say more, but nothing else."""
    if isinstance(then, dict):
        return all(as_then(now[name], value) for name, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(as_then, now, then))
    return now == then


def test_this_release_has_a_store_with_every_kind_of_record():
    dump = (RELEASED / version("sopguard") / "sqlite.sql").read_text()

    assert [kind.KIND for kind in Record.__subclasses__() if f'INSERT INTO "{kind.KIND}"' not in dump] == []


@pytest.mark.parametrize("folder", sorted(RELEASED.iterdir()), ids=lambda folder: folder.name)
async def test_a_released_store_opens_whole(folder, store_url):
    contents, drafter = json.loads((folder / "contents.json").read_text()), Drafter("another-model")
    restore(folder, store_url)

    async with ConfigService.open(settings_with(), store=store_url, model=drafter.model) as service:
        assert service.health().migration.version == service.health().migration.latest
        for listed, kind in (((await service.fleet.page()).items, "chatbots"), (await service.keys.all(), "keys")):
            for now, then in zip(listed, contents[kind], strict=True):
                assert as_then(now.model_dump(mode="json"), then)
        for then in contents["versions"]:
            name, tenant, config_hash = then["chatbot_id"], then["tenant_id"], then["version"]["config_hash"]
            listed = {each.config_hash: each for each in (await service.history.page(name, tenant_id=tenant)).items}
            assert as_then(listed[config_hash].model_dump(mode="json"), then["version"])
            assert (await service.history.raw(name, config_hash, tenant_id=tenant)).json_text == then["raw"]
        with pytest.raises(NotFoundError):
            await service.load_by_id("deleted")

        assert as_then((await service.review.case("decided")).decision.model_dump(mode="json"), contents["decision"])
        assert delays(await service.load_by_id("decided")) == [900]
        for then in contents["results"]:
            now = await service.load_by_id(then["chatbot_id"])
            assert (now.config_hash, now.status) == (then["config_hash"], then["status"])
            if (then["cache_version"], then["checks_version"]) == (CONFIG_CACHE_VERSION, CHECKS_VERSION):
                assert (now.config, now.engine) == (then["config"], then["engine"])
                assert (await service.load(bot("reuses-work"))).engine == then["engine"]

        await service.save(bot(skills=["written by a later release"]))
        event, *_ = (await service.history.events("loans")).items
        assert (event.kind, event.summary) == ("saved", '"skills" changed')
        assert (await service.load_by_id("loans")).config["skills"] == ["written by a later release"]
