"""1,000 concurrent loads of one new config across 4 processes, on a real mongod; then with the holder killed."""

import asyncio
import multiprocessing
import sys
import tempfile
import threading
import time
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2]))

from sopguard import ConfigService, Settings
from tests.support.mongo import Mongod
from tests.support.provider import Provider
from tests.support.service import bot, draft_of

PROCESSES, LOADS = 4, 1000


def replica(number, store, provider, start, reports):
    async def run():
        # The model's name tells the provider which process is calling.
        async with ConfigService.open(Settings().with_model(f"replica-{number}", provider), store=store) as service:
            await asyncio.to_thread(start.wait)
            results = await asyncio.gather(*(service.load(bot(), wait=120) for _ in range(LOADS // PROCESSES)))
            reports.put(Counter((result.status, result.engine) for result in results))

    asyncio.run(run())


def trial(store, *, kill_holder):
    context = multiprocessing.get_context("spawn")
    start, reports, first_call = context.Barrier(PROCESSES + 1), context.Queue(), threading.Lock()

    def respond(body):
        time.sleep(1)
        if kill_holder and first_call.acquire(blocking=False):
            replicas[int(body["model"].removeprefix("replica-"))].kill()
        return draft_of(body["messages"][1]["content"])

    with Provider(respond=respond) as provider:
        replicas = [
            context.Process(target=replica, args=(n, store, provider.url, start, reports)) for n in range(PROCESSES)
        ]
        for process in replicas:
            process.start()
        start.wait(120)
        began = time.monotonic()
        answers = sum((reports.get(timeout=180) for _ in range(PROCESSES - kill_holder)), Counter())
        seconds = time.monotonic() - began
        for process in replicas:
            process.join()
    callers = [body["model"] for body in provider.requests]
    print(f"holder {'killed' if kill_holder else 'alive'}: calls by {callers}; {dict(answers)}; {seconds:.1f} s")
    expected = {("ok", callers[-1]): LOADS // PROCESSES * (PROCESSES - kill_holder)}
    return len(callers) == 1 + kill_holder and answers == expected


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Mongod(folder) as server:
        passed = [trial(f"{server.url}/trial_{kill}", kill_holder=kill) for kill in (False, True)]
    sys.exit(0 if all(passed) else "failed")
