"""Migration 1 on a real mongod: time by size, a kill midway through 100,000 documents, and the second start."""

import asyncio
import hashlib
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2]))

import bson
from pymongo import AsyncMongoClient

from sopguard import ConfigService
from tests.support.mongo import Commands, Mongod
from tests.support.service import bot

LARGEST = 100_000
UNMIGRATED = {"original_config": {"$exists": True}}


def fill(database, count):
    raws = (bot(str(n), skills=[{"name": "lookup", "text": "x" * 300}]) for n in range(count))
    flat = {"instructions": "...", "timers": [], "cache_version": "config_enhance_v1"}
    database.configs.insert_many({**raw, "original_config": raw, **flat} for raw in raws)


def digest_of_the_rest(database):
    digest = hashlib.sha256()
    for document in database.configs.find({}, {"original_config": False}, sort=[("_id", 1)]):
        digest.update(bson.encode(document))
    return digest.hexdigest()


async def start(url):
    """Seconds taken, and commands sent to `configs`."""
    commands = Commands()
    async with AsyncMongoClient(url, event_listeners=[commands]) as client:
        began = time.perf_counter()
        async with ConfigService.open(store=client.get_default_database()):
            return time.perf_counter() - began, len(commands.on("configs"))


def examined(client):
    return client.admin.command("serverStatus")["metrics"]["queryExecutor"]["scannedObjects"]


def time_by_size(server, client):
    rates = []
    for count in (LARGEST // 4, LARGEST // 2, LARGEST):
        fill(client[f"size_{count}"], count)
        client.admin.command("fsync")
        before = examined(client)
        seconds, _ = asyncio.run(start(f"{server.url}/size_{count}"))
        rates.append(seconds / count)
        reads = (examined(client) - before) / count
        print(f"{count:>7,} documents: {seconds:.1f} s, {rates[-1] * 1e6:.0f} µs each, each read {reads:.2f} times")
        client.drop_database(f"size_{count}")
    print(f"time per document at 4 times the size: {rates[-1] / rates[0]:.2f} times")
    return rates[-1] / rates[0] < 2


def kill_midway(server, client):
    database, url = client.killed, f"{server.url}/killed"
    fill(database, LARGEST)
    before = digest_of_the_rest(database)
    middle = database.configs.find_one({}, ["_id"], sort=[("_id", 1)], skip=LARGEST // 2)
    with subprocess.Popen(
        [sys.executable, "-m", "sopguard", "migrate"], env=os.environ | {"SOPGUARD_STORE": url}
    ) as run:
        while run.poll() is None and database.configs.find_one(middle | UNMIGRATED):
            time.sleep(0.01)
        run.kill()
    left, versions = database.configs.count_documents(UNMIGRATED), database.versions.count_documents({})
    print(f"killed with {left:,} documents left and {versions} version documents")

    asyncio.run(start(url))
    remaining, unchanged = database.configs.count_documents(UNMIGRATED), digest_of_the_rest(database) == before
    _, commands = asyncio.run(start(url))
    print(f"resumed: {remaining} left; all else unchanged: {unchanged}; next start: {commands} commands on configs")
    return 0 < left < LARGEST and unchanged and versions == remaining == commands == 0


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Mongod(folder, cache_gb=2) as server, server.client() as client:
        passed = [time_by_size(server, client), kill_midway(server, client)]
    sys.exit(0 if all(passed) else "failed")
