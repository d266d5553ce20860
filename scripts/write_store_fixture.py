"""Write the stores of this release to tests/store/released/VERSION, for every later release to open.

Run it once, when releasing. A released folder is never written again.
"""

import asyncio
import json
import sqlite3
import sys
import tempfile
from contextlib import closing
from datetime import UTC, datetime, timedelta
from importlib.metadata import version
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from bson import json_util

from sopguard import ConfigService, Timer
from sopguard.store.keys import ApiKey
from tests.support.mongo import Mongod
from tests.support.service import VAGUE, Drafter, bot

START = datetime(2026, 1, 1, tzinfo=UTC)
SKILLS = [{"$id": "u", "$ref": "#/x", "big": 2**63, "one": 1.0, "名前": "\0\ud800"}]


async def fill(url):
    """Make a record of every kind and in every state. Returns what the store then says through the public API."""
    saves = []  # time moves with them alone, since background work reads the clock too
    options = {"store": url, "clock": lambda: START + timedelta(seconds=len(saves))}
    async with ConfigService.open(**options) as service:
        await service.enhance(bot("by-rules", tenant_id="zeta"))
    async with ConfigService.open(**options, model=Drafter().model) as service:
        saved = [bot(), bot(skills=SKILLS), bot("deleted"), bot("review", timers="mine")]
        for config in [*saved, bot("held", timeout=VAGUE), bot("decided", timeout=VAGUE)]:
            saves.append(config)
            await service.save(config)
            await service.enhance(config)
        await service.delete("deleted")
        await service.review.correct(
            "decided",
            timers=[Timer(mode="idle", delay_seconds=900, action="close")],
            remove=[VAGUE],
            by="admin",
            reason="The author says 15 minutes.",
            revision=(await service.fleet.get("decided")).revision,
        )
        for role, tenant in (("read", "zeta"), ("admin", "default"), ("operator", None)):
            secrets = {"secret_hash": "0" * 64, "cookie_secret": "1" * 64}
            await service.keys.add(ApiKey(key_id=role, role=role, tenant_id=tenant, created_at=START, **secrets))
        await service.keys.revoke("read")
        return await describe(service)


async def describe(service):
    chatbots = [chatbot async for chatbot in service.fleet.scan()]
    names = [*((chatbot.tenant_id, chatbot.chatbot_id) for chatbot in chatbots), ("default", "deleted")]
    versions = [
        {
            "tenant_id": tenant,
            "chatbot_id": name,
            "version": each.model_dump(mode="json"),
            "raw": (await service.history.raw(name, each.config_hash, tenant_id=tenant)).json_text,
        }
        for tenant, name in names
        for each in (await service.history.page(name, tenant_id=tenant)).items
    ]
    served = {name: await service.load_by_id(name) for name in ("loans", "review", "held", "decided")}
    return {
        "chatbots": [chatbot.model_dump(mode="json") for chatbot in chatbots],
        "versions": versions,
        "results": [result.to_dict() for result in served.values()],
        "decision": (await service.review.case("decided")).decision.model_dump(mode="json"),
        "keys": [key.model_dump(mode="json") for key in await service.keys.all()],
    }


def dump_sqlite(file):
    with closing(sqlite3.connect(file)) as db:
        [(number,)] = db.execute("PRAGMA user_version")
        return "\n".join([*db.iterdump(), f"PRAGMA user_version = {number};\n"])


def dump_mongo(database):
    collections = {
        name: {"indexes": list(database[name].list_indexes()), "documents": list(database[name].find())}
        for name in sorted(database.list_collection_names())
    }
    return json_util.dumps(collections, indent=1) + "\n"


def main(folder):
    if folder.exists():
        sys.exit(f"{folder} exists, and a released store is never written again")
    with tempfile.TemporaryDirectory() as scratch, Mongod(Path(scratch, "mongod")) as server, server.client() as client:
        contents = asyncio.run(fill(f"sqlite:///{scratch}/store.db"))
        if asyncio.run(fill(f"{server.url}/store")) != contents:
            sys.exit("the two stores disagree")
        folder.mkdir(parents=True)
        (folder / "contents.json").write_text(json.dumps(contents, indent=1) + "\n")
        (folder / "sqlite.sql").write_text(dump_sqlite(f"{scratch}/store.db"))
        (folder / "mongodb.json").write_text(dump_mongo(client.store))


if __name__ == "__main__":
    main(Path(__file__).parents[1] / "tests" / "store" / "released" / version("sopguard"))
