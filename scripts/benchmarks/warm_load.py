"""A warm load by id against a `find_one` on a real mongod, and memory at 10 times the cache's capacity."""

import asyncio
import gc
import statistics
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2]))

from motor.motor_asyncio import AsyncIOMotorClient
from pymongo import AsyncMongoClient

from sopguard import ConfigService, Settings
from tests.support.mongo import Mongod
from tests.support.service import bot

CAPACITY, ROUNDS = 300, 9


async def microseconds(call, keys, repeats):
    began = time.perf_counter()
    for key in keys * repeats:
        await call(key)
    return (time.perf_counter() - began) / len(keys) / repeats * 1e6


async def speed(url):
    names = [str(n) for n in range(100)]
    motor = AsyncIOMotorClient(url)
    async with ConfigService.open(store=url) as service, AsyncMongoClient(url) as pymongo:
        for name in names:
            await service.save(bot(name))
            await service.load_by_id(name)
        ids = [{"_id": each} for each in await pymongo.get_default_database().configs.distinct("_id")]
        trials = {
            "load_by_id": (service.load_by_id, names, 300),
            "find_one, Motor": (motor.get_default_database().configs.find_one, ids, 3),
            "find_one, PyMongo": (pymongo.get_default_database().configs.find_one, ids, 3),
        }
        rounds = [{name: await microseconds(*trial) for name, trial in trials.items()} for _ in range(ROUNDS)]
    motor.close()
    medians = {name: statistics.median(each[name] for each in rounds) for name in trials}
    warm = medians.pop("load_by_id")
    print(f"warm load_by_id: {warm:.2f} µs")
    for name, median in medians.items():
        print(f"{name}: {median:.0f} µs, {median / warm:.0f} times as long")
    return min(medians.values()) / warm >= 100


async def memory(url):
    async with ConfigService.open(Settings(service={"cache_size": CAPACITY}), store=url) as service:
        await service.load(bot())
        tracemalloc.start()
        sizes = []
        for n in range(1, 10 * CAPACITY + 1):
            # Each SOP is new but its words are not: the reader has word caches, with bounds of their own.
            rules = f"You work at desk {' / '.join(str(n))}."
            await service.save(bot(str(n), tenant_id=str(n), rules=rules, skills=["x" * 4000]))
            await service.load_by_id(str(n), tenant_id=str(n))
            if n in (CAPACITY, 10 * CAPACITY):
                gc.collect()
                sizes.append(tracemalloc.get_traced_memory()[0])
    full, tenfold = sizes
    print(f"heap at capacity: {full / 1e6:.2f} MB; at 10 times: {tenfold / 1e6:.2f} MB, {tenfold / full:.2f} times")
    return tenfold / full < 1.25


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Mongod(folder) as server:
        passed = [asyncio.run(speed(f"{server.url}/speed")), asyncio.run(memory(f"{server.url}/memory"))]
    sys.exit(0 if all(passed) else "failed")
