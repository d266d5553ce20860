"""Kill the primary of a 3-node replica set under load. No acknowledged save may be lost; no cached load may fail."""

import asyncio
import itertools
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2]))

from sopguard import ConfigService, NotFoundError, Settings, StoreError
from tests.support.mongo import replica_set
from tests.support.service import bot

WRITERS, SAVES_EACH_SIDE = 8, 400


def kill_primary(members):
    for member in members:
        with member.client() as client:
            primary = client.admin.command("hello")["isWritablePrimary"]
        if primary:
            member.kill()
            return member
    raise RuntimeError("the set has no primary")


class Load:
    def __init__(self, writer, reader):
        self.writer, self.reader = writer, reader
        self.acknowledged = {}
        self.times = []
        self.refused = self.loads = 0
        self.numbers = itertools.count()

    async def write(self):
        for n in self.numbers:
            try:
                saved = await self.writer.save(bot(str(n), skills=[n]))
            except StoreError:
                self.refused += 1
            else:
                self.acknowledged[saved.chatbot_id] = saved.config_hash
                self.times.append(time.monotonic())

    async def read(self):
        while True:
            await self.reader.load_by_id("cached")
            self.loads += 1
            await asyncio.sleep(0.005)

    async def saves(self, count):
        count += len(self.acknowledged)
        async with asyncio.timeout(120):
            for _ in iter(lambda: len(self.acknowledged) >= count, True):
                await asyncio.sleep(0.05)


async def seconds_to_reach(writer, reader):
    saved = await writer.save(bot("cached", skills=["changed"]))
    began = time.monotonic()
    for _ in range(3000):
        if (await reader.load_by_id("cached")).config_hash == saved.config_hash:
            break
        await asyncio.sleep(0.01)
    return time.monotonic() - began


async def count_lost(url, acknowledged):
    lost = 0
    async with ConfigService.open(store=url) as service:
        for name, config_hash in acknowledged.items():
            try:
                lost += (await service.history.raw(name)).config_hash != config_hash
            except NotFoundError:
                lost += 1
    return lost


async def trial(members, url, driver):
    settings = Settings(store={"driver": driver}, service={"recheck_seconds": 1})
    async with ConfigService.open(settings, store=url) as writer, ConfigService.open(settings, store=url) as reader:
        await writer.save(bot("cached"))
        await reader.load_by_id("cached")
        load = Load(writer, reader)
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(load.read()), *(group.create_task(load.write()) for _ in range(WRITERS))]
            await load.saves(SAVES_EACH_SIDE)
            killed = await asyncio.to_thread(kill_primary, members)
            await load.saves(SAVES_EACH_SIDE)
            for task in tasks:
                task.cancel()
        reached = await seconds_to_reach(writer, reader)
    lost = await count_lost(url, load.acknowledged)
    await asyncio.to_thread(killed.start)
    stall = max(later - earlier for earlier, later in itertools.pairwise(load.times))
    print(
        f"{driver}: {len(load.acknowledged)} saves acknowledged, {lost} lost, {load.refused} refused in a stall of "
        f"{stall:.1f} s; {load.loads} cached loads, none failed; a later save reached a replica in {reached:.2f} s"
    )
    return lost == 0 and reached < 2


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, replica_set(folder) as (members, url):
        passed = [
            asyncio.run(trial(members, url.replace("/sopguard?", f"/{name}?"), name)) for name in ("motor", "pymongo")
        ]
    sys.exit(0 if all(passed) else "failed")
